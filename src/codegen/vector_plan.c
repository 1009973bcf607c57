/* Laying a nest out as sweeps. */
#include "codegen/vector_plan.h"

#include "backends/cpu/kernel.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    FIRST_CACHE_BYTES = 24 << 10, /* what a block's arrays may take of it */
    CACHE_LINE = 64,
    SHORTEST_BLOCK = 256,
    LONGEST_BLOCK = 4096,
    MOST_STREAMS = 8, /* that a processor's prefetcher follows for one access */
    DEEP_CHAIN = 24,  /* a processor cannot look past so many dependent steps to the next vector */
    SHORT_BODY = 12,  /* of a loop, which then waits for its accumulator */
    REGISTERS = 16,   /* for vectors, which a set of columns needs all at once */
    MOST_COPIED = 800 /* steps, over all copies, which keeps compiling quick */
};

static bool is_cooperative(const step *s) { return s->flags & STEP_COOPERATIVE; }

static bool is_flagged_varying(const step *s) {
    return (s->flags & (STEP_VARIES | STEP_PER_LINE)) == STEP_VARIES;
}

/* The size of the lanes that a step computes in. A wider value that is only moved, converted or the same in
 * all lanes may take two registers. */
static int working_bytes(const nest *n, const step *s) {
    if (s->kind == STEP_FOLD || s->kind == STEP_SCAN) return dtype_bytes(n->steps[s->a].dtype);
    if (step_is_index(s) || s->kind == STEP_END) return 1;
    if (s->kind != STEP_APPLY || !is_flagged_varying(s)) return dtype_bytes(s->dtype) / 2;
    const kn_dtype operands = operand_type(n, s);
    const bool compares =
        s->op != OP_cast || s->dtype == KN_BOOL || (dtype_is_exact(s->dtype) && !dtype_is_exact(operands));
    return (int)max_i64(dtype_bytes(operands) / (compares ? 1 : 2), dtype_bytes(s->dtype) / 2);
}

/* The first nest is the largest, so its short loops decide. */
int choose_vector_width(const nest *first, const vector_request *request) {
    const step *const first_end = first->steps + first->step_count;
    int widest = 1;
    for (const nest *n = first; n; n = nest_next(n))
        for (const step *s = n->steps; s < n->steps + n->step_count; s++)
            widest = (int)max_i64(widest, working_bytes(n, s));
    int width = (int)min_i64(request->register_bytes / widest, STRIP);
    for (const step *s = first->steps; s < first_end; s++)
        while (s->kind == STEP_LOOP && is_cooperative(s) && width > 4 &&
               width > slot_value(request->words, s->x))
            width /= 2;
    return width;
}

int operands_of(const vector_plan *p, int i, int operands[3]) {
    const step *s = &p->nest->steps[i];
    const bool folds = s->kind == STEP_FOLD || s->kind == STEP_SCAN;
    const int all[] = {s->kind == STEP_END ? NO_STEP : s->a, s->kind == STEP_RESULT ? NO_STEP : s->b,
                       folds ? NO_STEP : s->c};
    int count = 0;
    for (int j = 0; j < LENGTH(all); j++)
        if (all[j] != NO_STEP) operands[count++] = p->steps[all[j]].source;
    return count;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* The rows within which a digit of the row's number is constant or linear, or 0 if it is no such digit. */
static int64_t run_of(const vector_plan *p, const step *s) {
    if (s->kind != STEP_DIGIT || s->a != p->row || p->nest->lanes > 1) return 0;
    return constant_of(p, constant_of(p, s->x) > 1 ? s->x : s->y);
}

static void find_line(vector_plan *p) {
    for (const step *s = p->nest->steps; s < p->nest->steps + p->nest->step_count; s++) {
        const int64_t line = common_divisor(run_of(p, s), p->line);
        if (line >= p->width) p->line = line;
    }
}

static void vary_index(const vector_plan *p, const step *s, step_plan *own) {
    static const step_plan none;
    const step_plan *a = s->a == NO_STEP ? &none : &p->steps[s->a],
                    *b = s->b == NO_STEP ? &none : &p->steps[s->b];
    const int64_t run = run_of(p, s);
    if (s->kind == STEP_ROW) own->slope = p->nest->lanes == 1 && !p->is_scalar;
    else if (s->kind == STEP_LOOP) own->slope = is_cooperative(s);
    else if (s->kind == STEP_SCALE) own->slope = a->slope * constant_of(p, s->x) + b->slope;
    else if (run && p->line && run % p->line == 0) own->slope = constant_of(p, s->x) == 1 && a->slope;
    else if (a->variation != SAME) own->variation = ARBITRARY;
    if (s->kind == STEP_SCALE && (a->variation == ARBITRARY || b->variation == ARBITRARY))
        own->variation = ARBITRARY;
    if (own->variation == SAME && own->slope) own->variation = LINEAR;
}

static void vary_value(const vector_plan *p, int i, step_plan *own) {
    const step *s = &p->nest->steps[i];
    int operands[3];
    bool varies = (s->kind == STEP_START || s->kind == STEP_STORE) && is_flagged_varying(s) && !p->is_scalar;
    for (int j = operands_of(p, i, operands); j--;) varies |= p->steps[operands[j]].variation != SAME;
    if (s->kind == STEP_FOLD) varies |= is_cooperative(&p->nest->steps[s->a]);
    own->variation = varies ? ARBITRARY : SAME;
    own->is_assisted = s->kind == STEP_DRAW || (s->kind == STEP_APPLY && !has_vector_form(p, s));
}

static bool can_be_written(const vector_plan *p, const step *s) {
    if (dtype_is_complex(s->dtype) && !step_is_index(s)) return false;
    const step_plan *a = s->a == NO_STEP ? NULL : &p->steps[s->a];
    switch (s->kind) {
    case STEP_LOOP:
        return (!a || a->variation == SAME) && (!is_cooperative(s) || constant_of(p, s->x) >= p->width);
    case STEP_DIGIT: /* a short chunk's counter starts below 0 */
        return p->nest->steps[s->a].kind != STEP_LOOP || p->nest->steps[s->a].a == NO_STEP;
    case STEP_DRAW: return a && a->variation != ARBITRARY;
    case STEP_SCAN: return !is_cooperative(&p->nest->steps[s->a]);
    case STEP_START: return s->op != OP_scan_add && !(s->dtype == KN_BOOL && fold_finds_position(s->op));
    case STEP_STORE: return s->op == OP_where || !dtype_is_narrow(s->dtype);
    default: return true;
    }
}

static bool find_variations(vector_plan *p) {
    for (int i = 0; i < p->nest->step_count; i++) {
        const step *s = &p->nest->steps[i];
        step_plan *own = &p->steps[i];
        *own = (step_plan){.source = i, .last = i};
        if (s->kind == STEP_REPEAT || s->kind == STEP_REPEAT_INDEX) own->source = s->a;
        else if (s->kind == STEP_END) p->steps[s->a].last = i;
        else if (step_is_index(s)) vary_index(p, s, own);
        else vary_value(p, i, own);
        if (s->kind == STEP_FOLD || s->kind == STEP_SCAN) p->steps[s->a].loop = s->c;
        if (!can_be_written(p, s)) return false;
    }
    return true;
}

/* A cooperative loop takes one vector at a time, and so waits on a long chain. Where its values pass through
 * arrays anyway, a polynomial is quicker in a loop of its own. */
static void assist_polynomials(vector_plan *p) {
    bool has_arrays = false;
    for (int i = 0; i < p->nest->step_count; i++)
        has_arrays |= p->steps[i].is_assisted && p->steps[i].variation != SAME;
    for (int i = 0; has_arrays && i < p->nest->step_count; i++) {
        const step *s = &p->nest->steps[i];
        p->steps[i].is_assisted |= s->kind == STEP_APPLY && op_is_from_library(s->op, s->dtype);
    }
}

int64_t stride_along(const vector_plan *p, int index, int loop) {
    if (index == NO_STEP || p->steps[index].source == loop) return index != NO_STEP;
    const step *s = &p->nest->steps[p->steps[index].source];
    return s->kind == STEP_SCALE
               ? stride_along(p, s->a, loop) * constant_of(p, s->x) + stride_along(p, s->b, loop)
               : 0;
}

static bool jumps_far(const vector_plan *p, const step *s, int loop) {
    if ((s->kind != STEP_LOAD && s->kind != STEP_STORE) || p->steps[s->a].variation != LINEAR) return false;
    const int64_t turns = constant_of(p, p->nest->steps[loop].x), stride = llabs(stride_along(p, s->a, loop));
    return turns > MOST_STREAMS && stride > llabs(p->steps[s->a].slope) &&
           turns * stride * dtype_bytes(s->dtype) > FIRST_CACHE_BYTES;
}

static bool loop_varies(const vector_plan *p, int loop) {
    for (int i = loop; i < p->steps[loop].last; i++)
        if (p->steps[i].variation != SAME) return true;
    return false;
}

static void find_loops_with_sweeps(vector_plan *p) {
    for (int loop = p->nest->step_count - 1; loop >= 0; loop--) {
        step_plan *own = &p->steps[loop];
        own->has_sweeps = p->nest->steps[loop].kind == STEP_LOOP && is_cooperative(&p->nest->steps[loop]);
        for (int i = loop + 1; i < own->last; i++)
            own->has_sweeps |= p->steps[i].has_sweeps ||
                               (p->steps[i].is_assisted && p->steps[i].variation != SAME) ||
                               jumps_far(p, &p->nest->steps[i], loop);
    }
}

static bool lies_in_sweep(const vector_plan *p, int i) {
    const step_plan *own = &p->steps[i];
    if (own->last > i) return !own->has_sweeps && loop_varies(p, i);
    return own->variation == ARBITRARY && !own->is_assisted;
}

/* Each step or inner loop goes as early as its operands allow. Stores keep their order. */
static int assign_phases(vector_plan *p, int first, int end) {
    int latest_store = 0, highest = 0, operands[3];
    for (int i = first; i < end; i = p->steps[i].last + 1) {
        int phase = 0;
        bool stores = false;
        for (int j = i; j <= p->steps[i].last; j++) {
            stores |= p->nest->steps[j].kind == STEP_STORE;
            for (int k = operands_of(p, j, operands); k--;)
                if (operands[k] >= first && operands[k] < i)
                    phase = (int)max_i64(phase, p->steps[operands[k]].phase);
        }
        if (stores) phase = (int)max_i64(phase, latest_store);
        p->steps[i].phase = phase += phase % 2 != lies_in_sweep(p, i);
        if (stores) latest_store = phase;
        highest = (int)max_i64(highest, phase);
        /* An accumulator that lies in registers begins with its loop. A result has to wait for it in any
         * case. */
        for (int j = i; j <= p->steps[i].last; j++) {
            const step *s = &p->nest->steps[j];
            if ((s->kind == STEP_FOLD || s->kind == STEP_SCAN) && s->a >= first && s->a < i)
                p->steps[s->a].phase = phase;
        }
    }
    return highest;
}

static void assign_sweeps(vector_plan *p, int first, int end) {
    const int highest = assign_phases(p, first, end), before = p->sweep_count;
    p->sweep_count += (highest + 1) / 2;
    for (int i = first; i < end; i = p->steps[i].last + 1) {
        const int phase = p->steps[i].phase;
        for (int j = i; j <= p->steps[i].last; j++)
            p->steps[j].sweep = phase % 2 ? before + (phase + 1) / 2 : 0;
        if (p->steps[i].has_sweeps) assign_sweeps(p, i + 1, p->steps[i].last);
    }
}

bool is_redone(const vector_plan *p, int i) {
    const step *s = &p->nest->steps[i];
    if (p->steps[i].variation != ARBITRARY) return false;
    if (s->kind == STEP_LOAD)
        return s->x >= p->nest->output_count && p->steps[s->a].variation == LINEAR &&
               p->steps[s->a].slope == 1;
    return step_is_index(s) || s->kind == STEP_POSITION;
}

static void note_use(vector_plan *p, int i, int sweep, bool needs_array) {
    step_plan *own = &p->steps[i];
    int operands[3];
    if (step_is_index(&p->nest->steps[i]) || !needs_array) {
        if (own->variation != ARBITRARY || (own->sweep == sweep && !own->is_assisted)) return;
        for (int j = is_redone(p, i) ? operands_of(p, i, operands) : 0; j--;)
            note_use(p, operands[j], sweep, false);
        if (is_redone(p, i)) return;
    }
    own->is_kept = true;
}

static int64_t find_kept_bytes(vector_plan *p) {
    int operands[3];
    int64_t bytes = 0;
    for (int i = 0; i < p->nest->step_count; i++) {
        step_plan *own = &p->steps[i];
        own->is_kept |= own->is_assisted;
        for (int j = own->source == i ? operands_of(p, i, operands) : 0; j--;)
            note_use(p, operands[j], own->sweep, own->is_assisted);
    }
    for (int i = 0; i < p->nest->step_count; i++) {
        const step *s = &p->nest->steps[i];
        if (p->steps[i].is_kept && p->steps[i].variation != SAME) bytes += dtype_bytes(s->dtype);
        p->changes_what_it_reads |= (s->kind == STEP_LOAD && s->x < p->nest->output_count) ||
                                    (s->kind == STEP_START && p->steps[i].is_kept);
    }
    return bytes;
}

/* A row whose later steps need a fold among its lanes is one block. */
static int64_t longest_whole_row(const vector_plan *p) {
    int64_t longest = 0;
    for (int i = 0; i < p->nest->step_count; i++) {
        const step *s = &p->nest->steps[i];
        const int loop = s->kind == STEP_RESULT ? p->steps[s->a].loop : 0;
        if (loop && i < p->steps[loop].last)
            longest = max_i64(longest, constant_of(p, p->nest->steps[loop].x));
    }
    return longest;
}

/* An array has room for a block that takes in a short remainder, for a vector that starts before it, and for
 * the padding of a strip. */
static bool lay_out_arrays(vector_plan *p, int64_t bytes_per_lane) {
    const int64_t span = (int64_t)p->width * p->copies;
    bool has_outer_loop = false;
    for (int i = 0; i < p->nest->step_count; i++)
        has_outer_loop |= p->steps[i].has_sweeps && !is_cooperative(&p->nest->steps[i]);
    for (p->block = bytes_per_lane || has_outer_loop ? LONGEST_BLOCK : 0;
         p->block > SHORTEST_BLOCK && p->block * bytes_per_lane > FIRST_CACHE_BYTES;)
        p->block /= 2;
    if (longest_whole_row(p)) p->block = round_up(longest_whole_row(p), STRIP);
    int64_t end = 0;
    for (int i = 0; i < p->nest->step_count; i++) {
        step_plan *own = &p->steps[i];
        const step *s = &p->nest->steps[i];
        const int64_t lanes = own->variation == SAME ? STRIP : p->block + span + STRIP,
                      before = STRIP * (int64_t)sizeof(int64_t);
        if (!own->is_kept) continue;
        own->home = end + before, end = own->home + round_up(lanes * dtype_bytes(s->dtype), 64);
        if (s->kind == STEP_START && fold_finds_position(s->op))
            own->positions_home = end + before, end = own->positions_home + round_up(lanes * 8, 64);
    }
    return end <= CPU_SCRATCH_BYTES;
}

/* Several vectors at once give the processor something to do while one waits. */
static int choose_copies(const vector_plan *p) {
    int depths[NEST_MAX_STEPS], operands[3], deepest = 0, copies = 1, arithmetic = 0, columns = 0;
    for (int i = 0; i < p->nest->step_count; i++) {
        const step_plan *own = &p->steps[i];
        const bool is_work = p->nest->steps[i].kind == STEP_APPLY && own->variation != SAME;
        depths[i] = 0, arithmetic += is_work, columns = (int)max_i64(columns, own->columns);
        for (int j = operands_of(p, i, operands); j--;)
            depths[i] = (int)max_i64(depths[i], depths[operands[j]]);
        deepest = (int)max_i64(
            deepest, depths[i] += is_work ? op_is_from_library(p->nest->steps[i].op, KN_FLOAT32) ? 8 : 1 : 0);
        if (own->last > i && own->sweep) copies = (int)max_i64(copies, own->last - i <= SHORT_BODY ? 4 : 2);
    }
    if (deepest >= DEEP_CHAIN) copies = (int)max_i64(copies, arithmetic < 2 * deepest ? 4 : 2);
    /* A streamed cache line should be filled at once, since few can be open. */
    for (const step *s = p->nest->steps;
         p->request->has_large_output && s < p->nest->steps + p->nest->step_count; s++)
        if (s->kind == STEP_STORE)
            copies = (int)max_i64(copies, min_i64(CACHE_LINE / (p->width * dtype_bytes(s->dtype)), 4));
    const int64_t shortest = p->line ? p->line : constant_of(p, p->nest->rows);
    while (copies > 1 && (copies * arithmetic > MOST_COPIED || copies * columns > REGISTERS ||
                          2 * (int64_t)copies * p->width > shortest))
        copies /= 2;
    return p->nest->lanes == 1 ? copies : 1;
}

/* The interpreter transposes tiles through the cache, which loads lane by lane could not match. */
bool plan_vectors(vector_plan *p) {
    const nest *n = p->nest;
    for (p->row = 0; n->steps[p->row].kind != STEP_ROW;) p->row++;
    p->is_scalar = n->lanes == 1 && constant_of(p, n->rows) < p->width, p->line = 0, p->sweep_count = 0,
    p->changes_what_it_reads = false;
    if (!p->is_scalar) find_line(p);
    if (n->tile_width != SLOT_ZERO || !find_variations(p)) return false;
    if (n->lanes > 1) assist_polynomials(p);
    find_loops_with_sweeps(p);
    if (n->lanes == 1) assign_sweeps(p, p->row + 1, n->step_count);
    for (int i = p->row; n->lanes > 1 && i < n->step_count; i = p->steps[i].last + 1)
        if (p->steps[i].has_sweeps) assign_sweeps(p, i + 1, p->steps[i].last);
    const int64_t bytes_per_lane = find_kept_bytes(p);
    find_column_sets(p);
    p->copies = choose_copies(p);
    return lay_out_arrays(p, bytes_per_lane);
}
