/* Prepares a loop nest for the interpreter, packing its registers so that they stay in the first-level cache.
 */
#include "backends/cpu/program.h"

#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    CACHE_BUDGET = 28 << 10,
    OUTER_CACHE_BUDGET = 256 << 10,
    SMALLEST_BLOCK = 256,
    USUAL_BLOCK = 1024,
    LARGEST_BLOCK = 4096,
    STREAMING_BLOCK = 65536,
    TILE_BLOCK = 256
};

/* A value made outside a loop, and used in it, must last until that ends. */
static void find_last_uses(const nest *n, int16_t *last_use) {
    for (int16_t i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        last_use[i] = i;
        if (s->a != NO_STEP) last_use[s->a] = i;
        if (s->b != NO_STEP) last_use[s->b] = i;
        if (s->c != NO_STEP) last_use[s->c] = i;
        if (s->kind == STEP_END)
            for (int j = 0; j < s->a; j++)
                if (last_use[j] > s->a) last_use[j] = i;
    }
    /* A search's result is its accumulator's own register, and so is any result that varies. */
    for (int i = n->step_count - 1; i >= 0; i--)
        if (n->steps[i].kind == STEP_RESULT && n->steps[i].a >= 0 && last_use[i] > last_use[n->steps[i].a])
            last_use[n->steps[i].a] = last_use[i];
}

static bool needs_full_register(const step *s) {
    return (s->flags & STEP_VARIES) && !step_is_index(s) && s->kind != STEP_RESULT && s->kind < STEP_FOLD;
}

/* Sets `home` to an offset in bytes per lane, reusing the registers of dead values. Returns the total. */
static uint32_t share_registers(program *p, const nest *n, const int16_t *last_use) {
    int16_t holders[NEST_MAX_STEPS];
    int registers = 0;
    uint32_t total = 0;
    for (int i = 0; i < p->count; i++) {
        instruction *in = &p->instructions[i];
        if (!needs_full_register(&n->steps[i])) continue;
        int r = in->recurs ? registers : 0;
        while (r < registers && (last_use[holders[r]] >= i || p->instructions[holders[r]].size != in->size))
            r++;
        if (r < registers) {
            in->home = p->instructions[holders[r]].home;
        } else {
            in->home = total;
            total += in->size;
            registers += !in->recurs;
        }
        holders[r] = (int16_t)i;
    }
    return total;
}

static int16_t keeper_of(const nest *n, int i) {
    int16_t first = 0;
    while (first < i &&
           !(n->steps[first].flags & n->steps[i].flags & STEP_PACKED && n->steps[first].y == n->steps[i].y))
        first++;
    return first;
}

/* It keeps nothing in registers, and each pause between blocks sets the hardware's prefetcher back. */
static bool folds_straight_from_memory(const program *p) {
    bool is_straight = p->is_cooperative;
    for (const instruction *in = p->instructions; in < p->instructions + p->count;
         in += max_i64(in->summed_steps, 1))
        is_straight &= !(in->step.flags & STEP_VARIES) || in->summed_steps || in->step.kind == STEP_LOAD ||
                       in->step.kind == STEP_LOOP || in->step.kind == STEP_SCALE;
    return is_straight;
}

static int choose_block(const program *p, const nest *n, uint32_t bytes_per_lane) {
    if (p->streams) return STREAMING_BLOCK;
    if (n->tile_width != SLOT_ZERO) return TILE_BLOCK;
    bool has_serial_loop = false; /* it jumps through memory, so each visit should read as much as it can */
    size_t column_bytes = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        has_serial_loop |= s->kind == STEP_LOOP && n->lanes == 1;
        if (s->flags & STEP_PACKED && keeper_of(n, i) == i)
            column_bytes += TRANSPOSE_ROWS * (size_t)dtype_bytes(s->dtype);
    }
    if (column_bytes && !has_serial_loop) return TILE_BLOCK;
    /* A loop over columns has so many steps to interpret that the second-level cache is the lesser cost. */
    const size_t budget = column_bytes ? OUTER_CACHE_BUDGET : CACHE_BUDGET,
                 per_lane = bytes_per_lane + column_bytes;
    int block = !column_bytes && (has_serial_loop || per_lane * LARGEST_BLOCK <= budget) ? LARGEST_BLOCK
                                                                                         : USUAL_BLOCK;
    while (block > SMALLEST_BLOCK && (size_t)block * per_lane > budget) block /= 2;
    return block;
}

static bool reads(const step *s, int i) { return s->a == i || s->b == i || s->c == i; }

static bool feeds_only_next(const nest *n, int i, step_kind kind, op o) {
    const step *s = &n->steps[i], *next = s + 1;
    if (s->kind != STEP_APPLY || !(s->flags & STEP_VARIES) || i + 1 == n->step_count) return false;
    for (const step *later = next + 1; later < n->steps + n->step_count; later++)
        if (reads(later, i)) return false;
    return next->kind == kind && next->op == o && next->b == i;
}

static bool loads_from(const nest *n, int buffer) {
    for (const step *s = n->steps; s < n->steps + n->step_count; s++)
        if (s->kind == STEP_LOAD && s->x == buffer) return true;
    return false;
}

/* Another reader would go on to the end of a strip, which may be past the output's. A loop's result must not
 * lie where its operands do. */
static bool writes_in_place(const nest *n, int i) {
    const step *s = &n->steps[i];
    return feeds_only_next(n, i, STEP_STORE, OP_where) && s[1].c == NO_STEP && s[1].flags == s->flags &&
           !loads_from(n, s[1].x);
}

static bool is_only_summed(const nest *n, int i) {
    return i < n->step_count && feeds_only_next(n, i, STEP_FOLD, OP_add);
}

/* Whether the step is this op of real floats, and only adds to a sum. */
static bool is_summed_term(const nest *n, int i, op o) {
    const step *s = &n->steps[i];
    return is_only_summed(n, i) && s->op == o && (s->dtype == KN_FLOAT32 || s->dtype == KN_FLOAT64);
}

static bool is_scaled_square_of(const nest *n, int i, int x) {
    return is_summed_term(n, i, OP_scaled_square) && n->steps[i].a == x &&
           n->steps[n->steps[i].b].kind == STEP_SCALAR;
}

/* How many steps from here one loop does, or 0: a sum of float16s, of products, or of a norm's squares. */
static int summed_steps(const nest *n, int i) {
    const step *s = &n->steps[i];
    if (is_summed_term(n, i, OP_multiply)) {
        const bool is_norm = s->dtype == KN_FLOAT64 && s->a == s->b && is_scaled_square_of(n, i + 2, s->a) &&
                             is_scaled_square_of(n, i + 4, s->a);
        return is_norm ? 6 : 2;
    }
    if (s->kind != STEP_APPLY || s->op != OP_cast) return 0;
    if (n->steps[s->a].dtype == KN_FLOAT16) return is_only_summed(n, i) ? 2 : 0;
    const bool is_widened_square =
        n->steps[s->a].dtype == KN_FLOAT32 && feeds_only_next(n, i, STEP_APPLY, OP_multiply) && s[1].a == i;
    return is_widened_square && is_summed_term(n, i + 1, OP_multiply) ? 3 : 0;
}

/* Whether an index depends on nothing but the place within a line, as a broadcast row's does. */
static bool is_within_line(const nest *n, int i) {
    if (i == NO_STEP) return true;
    const step *s = &n->steps[i];
    if (s->kind == STEP_SCALE) return is_within_line(n, s->a) && is_within_line(n, s->b);
    return s->kind == STEP_OFFSET || s->kind == STEP_LITERAL || (s->kind == STEP_DIGIT && s->x == SLOT_ONE) ||
           (s->kind == STEP_LOOP && s->flags & STEP_COOPERATIVE);
}

static size_t lay_out(program *p, const nest *n, int longest_block) {
    int16_t last_use[NEST_MAX_STEPS] = {0};
    find_last_uses(n, last_use);
    const uint32_t bytes_per_lane = share_registers(p, n, last_use);
    p->block = n->resident ? n->resident : (int)min_i64(choose_block(p, n, bytes_per_lane), longest_block);
    const size_t block = (size_t)p->block, first = (size_t)round_up(p->count * (int64_t)sizeof(result), 64);
    size_t end = first + bytes_per_lane * block;
    for (int i = 0; i < p->count; i++) {
        instruction *in = &p->instructions[i];
        const step *s = &in->step;
        const size_t lanes = s->flags & STEP_VARIES ? block : STRIP;
        if (needs_full_register(&n->steps[i])) {
            in->home = (uint32_t)(first + in->home * block);
        } else if (s->kind < STEP_FOLD) {
            in->home = (uint32_t)end;
            end += (size_t)round_up((int64_t)(lanes * in->size), 64);
        }
        const bool transposes =
            s->flags & STEP_VARIES &&
            (s->flags & STEP_PACKED || (s->kind == STEP_LOAD && n->tile_width != SLOT_ZERO));
        in->keeper = keeper_of(n, i);
        in->second_home = in->keeper == i ? (uint32_t)end : p->instructions[in->keeper].second_home;
        if (transposes && in->keeper == i) end += TRANSPOSE_ROWS * (size_t)column_pitch(p) * in->size;
        if (s->kind == STEP_START && fold_finds_position(s->op)) end += lanes * sizeof(int64_t);
    }
    return end;
}

static instruction prepare(const cpu_loops *loops, const nest *n, const step *s) {
    instruction in = {.step = *s,
                      .size = step_is_index(s) ? sizeof(int64_t) : (uint8_t)dtype_bytes(s->dtype)};
    if (s->kind == STEP_APPLY) {
        in.operand_dtype = n->steps[s->op == OP_where ? s->b : s->a].dtype;
        if (s->op == OP_cast) return in;
        in.apply = in.operand_dtype == KN_FLOAT16 ? loops->apply_float16[s->op] : NULL;
        if (!in.apply) in.apply = loops->apply[s->op];
        const operand none[3] = {{&in, 0}, {&in, 0}, {&in, 0}};
        const char *library_name = in.apply(in.operand_dtype, &in, none, 0);
        if (library_name) in.elementary = loops->find_elementary(library_name, in.operand_dtype);
    } else if (s->kind == STEP_FOLD || s->kind == STEP_SCAN || s->kind == STEP_RESULT) {
        in.operand_dtype = n->steps[s->a].dtype;
        in.apply = loops->apply[s->op];
    }
    return in;
}

static kn_status prepare_nest(program *p, const nest *n) {
    *p = (program){.kernel = {interpret},
                   .loops = cpu_loops_chosen(),
                   .count = n->step_count,
                   .is_cooperative = n->lanes > 1,
                   .rows = n->rows,
                   .rows_per_task = n->rows_per_task,
                   .period = n->period,
                   .line = n->line,
                   .is_batched = n->lanes > 1 && n->line != SLOT_ZERO,
                   .tile_width = n->tile_width,
                   .fault_buffer = n->fault_buffer,
                   .word_count = n->word_count};
    for (int i = 0; i < n->step_count; i++) {
        p->instructions[i] = prepare(p->loops, n, &n->steps[i]);
        p->instructions[i].writes_in_place = writes_in_place(n, i);
        p->instructions[i].summed_steps = (uint8_t)summed_steps(n, i);
        p->instructions[i].recurs =
            n->line != SLOT_ZERO && n->steps[i].kind == STEP_LOAD && is_within_line(n, n->steps[i].a);
        if (n->steps[i].kind == STEP_ROW) p->row_step = i;
        if (n->steps[i].kind == STEP_STORE && n->steps[i].flags & STEP_PACKED && keeper_of(n, i) == i)
            p->column_stores[p->column_store_count++] = (int16_t)i;
    }
    p->streams = !n->resident && folds_straight_from_memory(p);
    for (int block = STREAMING_BLOCK; block >= STRIP; block /= 2)
        if ((p->scratch_bytes = lay_out(p, n, block)) <= CPU_SCRATCH_BYTES) return KN_OK;
    return FAIL(KN_ERROR_COMPILE, "a kernel needs more than %d bytes of registers", CPU_SCRATCH_BYTES);
}

kn_status program_new(const nest *first, backend_kernel **kernel) {
    size_t size = sizeof(program) + (size_t)first->step_count * sizeof(instruction);
    for (const nest *n = nest_next(first); n; n = nest_next(n))
        size += sizeof(program) + (size_t)n->step_count * sizeof(instruction);
    program *all = malloc(size), *p = all;
    if (!all) return FAIL_HOST_MEMORY();
    for (const nest *n = first; n; n = nest_next(n)) {
        const kn_status status = prepare_nest(p, n);
        if (status != KN_OK) {
            free(all);
            return status;
        }
        program *next = (program *)&p->instructions[p->count];
        if (n->is_followed) p->next = next, p = next;
    }
    *kernel = &all->kernel;
    return KN_OK;
}
