/* How the CPU's threads share a nest's rows, and cut them into blocks. Nothing decided here changes a result.
 */
#include "target/target.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "base/util.h"
#include "vendor/gemm_routines.h"
#include "vendor/openblas.h"

enum {
    SHORT_ROW = 256,
    RESIDENT_ROW = 8192,
    RESIDENT_VALUES = 100,
    NARROWEST_PRODUCT = 8,    /* that Kiln's own loops take */
    REPAYS_PART_VECTORS = 64, /* a depth at which they beat generated kernels on a narrower one */
    REPAYS_PACKING = 1000,    /* extents from which OpenBLAS, whose threads share what they pack, is faster */
    FEW_VALUES = 14,          /* which fit in the scratch memory at the longest, whatever their type */
    LONGEST_RESIDENT = 63 << 10,
    TASK_WORK = 1 << 16, /* in steps: about what sharing a kernel costs */
    TASK_ELEMENTS = 1 << 13,
    BRIEF_WORK = 1 << 20,  /* for each thread */
    TASKS_PER_THREAD = 32, /* the threads end up to one task apart */
    SHORTEST_PERIOD = 48,  /* for less, listing addresses costs less than cutting blocks short */
    ROW_MULTIPLE = 256,
    FEWEST_COLUMNS = 4,
    FEWEST_STORED_COLUMNS = 8
};

_Static_assert((int)CPU_LANES == (int)STRIP, "a cooperative loop's lanes are a strip's");

/* Then its elements take no room in the cache, and pauses between blocks are all that slows it. */
static bool is_only_folded(const builder *d, const value *loop) {
    bool is_plain = d->value_count <= FEW_VALUES;
    for (const value *v = d->values; v < d->values + d->value_count; v++)
        is_plain &= v->kind <= STEP_SCALE || v->kind == STEP_LOAD || !(v->loops & loop->loops);
    return is_plain;
}

/* A norm's terms: along a row on its own, the interpreter forms them and adds them up in one loop. */
static bool has_guarded_squares(const builder *d) {
    for (const value *v = d->values; v < d->values + d->value_count; v++) {
        if (v->kind != STEP_APPLY || v->dtype != KN_FLOAT64) continue;
        const value *x = &d->values[v->a];
        const bool is_widened =
            x->kind == STEP_APPLY && x->op == OP_cast && d->values[x->a].dtype == KN_FLOAT32;
        if (v->op == OP_scaled_square || (v->op == OP_multiply && v->a == v->b && is_widened)) return true;
    }
    return false;
}

/* Short rows are taken many at a time, as the lines of a block, if their elements' indices are plain sums. */
static bool has_plain_lines(const lowering *l, const value *loop) {
    const builder *d = &l->builder;
    for (const value *v = d->values; v < d->values + d->value_count; v++)
        if (v->kind == STEP_SCAN || v->kind == STEP_PICK || (v->kind == STEP_DIGIT && v->loops & loop->loops))
            return false;
    return l->space.rows >= 4;
}

static int batch_size(const lowering *l, const value *loop, int passes) {
    const builder *d = &l->builder;
    if (d->loop_count > 1 || !has_plain_lines(l, loop)) return 0;
    if (passes < 2 && loop->x <= RESIDENT_ROW && is_only_folded(d, loop)) return LONGEST_RESIDENT;
    if (loop->x > (passes > 1 || has_guarded_squares(d) ? 512 : 1024)) return 0;
    return passes < 2 ? 4096 : loop->x > 256 ? 2048 : 1024;
}

/* A longer row spills into the outer caches, which still beats taking a function such as exp twice. */
static bool is_worth_spilling(const builder *d, const value *loop) {
    int64_t bytes = 0;
    bool is_costly = false;
    for (const value *v = d->values; v < d->values + d->value_count; v++) {
        bytes += v->dtype == KN_COMPLEX128 ? 16 : 8;
        is_costly |= v->kind == STEP_APPLY && v->op != OP_cast && v->loops & loop->loops &&
                     op_is_from_library(v->op, v->dtype);
    }
    return is_costly && bytes * LONGEST_RESIDENT < CPU_SCRATCH_BYTES;
}

static int residence(const lowering *l, const value *loop) {
    const int passes = count_passes(l);
    if (loop->x > LONGEST_RESIDENT || l->builder.value_count > RESIDENT_VALUES) return 0;
    if (loop->x > RESIDENT_ROW)
        return passes > 1 && is_worth_spilling(&l->builder, loop) ? LONGEST_RESIDENT : 0;
    const int batch = batch_size(l, loop, passes);
    if (batch || passes < 2) return batch;
    return loop->x <= RESIDENT_ROW / 8 ? RESIDENT_ROW / 8 : RESIDENT_ROW;
}

static bool is_per_line(const step *s) {
    return !(s->flags & STEP_VARIES) && s->kind != STEP_START && s->kind != STEP_FOLD && s->kind != STEP_END;
}

/* What was the same for a whole row now differs between lines, and is repeated where their elements need it.
 * A result takes over its fold's operand, and the width of that loop. */
static void make_batch(nest *n) {
    step old[2 * RESIDENT_VALUES + BUILDER_MAX_STORES];
    int16_t place[LENGTH(old)], repeated[LENGTH(old)], folded[LENGTH(old)] = {0};
    const int count = n->step_count;
    memcpy(old, n->steps, (size_t)count * sizeof(step));
    n->step_count = 0;
    bool is_in_row = false;
    int16_t width = SLOT_ZERO, widths[LENGTH(old)] = {0};
    for (int i = 0; i < count; i++) {
        step s = old[i];
        for (int j = 0; s.kind == STEP_LOOP && j < i; j++) repeated[j] = NO_STEP;
        if (s.kind == STEP_LOOP) width = s.x;
        is_in_row |= s.kind == STEP_ROW;
        int16_t *const operands[] = {&s.a, &s.b, &s.c};
        for (int j = 0; j < LENGTH(operands); j++) {
            const int from = *operands[j];
            if (from == NO_STEP) continue;
            *operands[j] = place[from];
            if (is_per_line(&s) || !(n->steps[place[from]].flags & STEP_PER_LINE)) continue;
            if (repeated[from] == NO_STEP)
                n->steps[repeated[from] = n->step_count++] =
                    (step){.kind = step_is_index(&old[from]) ? STEP_REPEAT_INDEX : STEP_REPEAT,
                           .dtype = old[from].dtype,
                           .flags = STEP_VARIES,
                           .a = place[from],
                           .b = NO_STEP,
                           .c = NO_STEP};
            *operands[j] = repeated[from];
        }
        if (s.kind == STEP_FOLD) folded[old[i].a] = s.b, widths[old[i].a] = width;
        if (s.kind == STEP_RESULT) s.b = folded[old[i].a], s.x = widths[old[i].a];
        if (is_in_row && is_per_line(&s)) s.flags |= STEP_VARIES | STEP_PER_LINE;
        repeated[i] = NO_STEP;
        n->steps[place[i] = n->step_count++] = s;
    }
}

/* An index as base + slope * row, at the first turn of any loop. */
static address linear_part(const kernel *k, const step *s, const address *earlier) {
    if (s->kind == STEP_LITERAL) return (address){.base = s->x};
    if (s->kind == STEP_OFFSET) return (address){.base = slot_value(k->words, s->x)};
    if (s->kind != STEP_SCALE) return (address){.slope = s->kind == STEP_ROW};
    const address a = earlier[s->a], b = s->b == NO_STEP ? (address){0} : earlier[s->b];
    const int64_t factor = slot_value(k->words, s->x);
    return (address){NULL, a.base * factor + b.base, a.slope * factor + b.slope};
}

static bool is_column_near(const step *s, const step *first, const address *indices) {
    if (s->kind != STEP_LOAD || s->x != first->x || s->flags & STEP_PACKED) return false;
    const address at = indices[s->a], from = indices[first->a];
    return at.slope == from.slope && at.base >= from.base &&
           at.base < from.base + min_i64(at.slope, TRANSPOSE_ROWS);
}

/* Whether an index moves to the next element with each turn of some loop. */
static bool walks_columns(const kernel *k, int index) {
    if (index == NO_STEP) return false;
    const step *s = &k->nest->steps[index];
    if (s->kind != STEP_SCALE) return s->kind == STEP_LOOP;
    return (slot_value(k->words, s->x) == 1 && walks_columns(k, s->a)) || walks_columns(k, s->b);
}

static bool is_transposable(const step *s, const address *indices) {
    return indices[s->a].slope <= SHORT_AXIS && dtype_bytes(s->dtype) >= 4 && dtype_bytes(s->dtype) <= 8;
}

/* Groups the loads that take neighbouring columns of short rows, which one transposition can serve. */
static void mark_columns(kernel *k, bool is_fresh) {
    step *steps = k->nest->steps, *end = steps + k->nest->step_count;
    address indices[NEST_MAX_STEPS];
    for (const step *s = steps; s < end; s++) indices[s - steps] = linear_part(k, s, indices);
    for (step *first = steps; first < end; first++) {
        if (first->kind != STEP_LOAD || first->flags & STEP_PACKED || !is_transposable(first, indices))
            continue;
        int64_t columns = walks_columns(k, first->a) ? indices[first->a].slope : 0;
        for (const step *s = first; s < end; s++) columns += is_column_near(s, first, indices);
        for (step *s = first; columns >= FEWEST_COLUMNS && s < end; s++)
            if (is_column_near(s, first, indices)) s->flags |= STEP_PACKED, s->y = (int16_t)(first - steps);
    }
    /* So can one serve all the stores into an output's short rows. */
    for (step *s = steps; is_fresh && s < end; s++)
        if (s->kind == STEP_STORE && s->flags & STEP_VARIES && is_transposable(s, indices) &&
            indices[s->a].slope >= FEWEST_STORED_COLUMNS)
            s->flags |= STEP_PACKED, s->y = (int16_t)(-1 - s->x);
}

/* The shortest run of rows, of at least `least`, within which some digit of the row is regular; or 0. */
static int64_t shortest_run(const kernel *k, int64_t least) {
    int64_t shortest = 0;
    for (const step *s = k->nest->steps; s < k->nest->steps + k->nest->step_count; s++) {
        if (s->kind != STEP_DIGIT || k->nest->steps[s->a].kind != STEP_ROW) continue;
        const int64_t run = slot_value(k->words, s->x == SLOT_ONE ? s->y : s->x);
        if (run >= least && (!shortest || run < shortest)) shortest = run;
    }
    return shortest;
}

static int16_t word_unless_zero(kernel *k, int64_t number) {
    return number ? kernel_add_word(k, number) : SLOT_ZERO;
}

/* Short rows with loops of several widths, as where a norm feeds a concat, can be batched too. Gives the
 * widest of those loops, or 0. */
static int64_t widest_of_short_loops(const lowering *l, const nest *n) {
    const builder *d = &l->builder;
    int64_t widest = 0;
    if (d->loop_count < 2 || n->step_count > RESIDENT_VALUES) return 0;
    for (int i = 0; i < d->loop_count; i++) {
        const value *loop = &d->values[d->loops[i]];
        if (!loop->cooperative || loop->a != NO_STEP || !has_plain_lines(l, loop)) return 0;
        widest = max_i64(widest, loop->x);
    }
    return widest <= SHORT_ROW ? widest : 0;
}

/* Whether the nest gathers or scatters whole lines: it has picks, and none changes along a line. */
static bool picks_lines(const nest *n) {
    bool changes[NEST_MAX_STEPS] = {0}, has_pick = false;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        const int16_t operands[] = {s->a, s->b, s->c};
        changes[i] = s->kind == STEP_ROW;
        for (int j = 0; j < LENGTH(operands); j++)
            changes[i] |= operands[j] != NO_STEP && changes[operands[j]];
        if (s->kind == STEP_DIGIT && s->x != SLOT_ONE && n->steps[s->a].kind == STEP_ROW) changes[i] = false;
        if (s->kind == STEP_PICK && changes[i]) return false;
        has_pick |= s->kind == STEP_PICK;
    }
    return has_pick;
}

static void cut_blocks(const lowering *l, kernel *k) {
    nest *n = k->nest;
    int64_t line = 0, period = 0;
    if (n->lanes == 1) {
        line = shortest_run(k, 2);
        period = l->space.period ? l->space.period : shortest_run(k, max_i64(line + 1, SHORTEST_PERIOD));
        /* Alone in its block, such a line needs one pick, and no list of addresses. */
        if (!l->space.period && line >= SHORTEST_PERIOD && picks_lines(n)) period = line;
        if (!l->space.tile_width) mark_columns(k, l->fills_outputs);
    } else if (n->resident && batch_size(l, &l->builder.values[l->builder.loops[0]], count_passes(l))) {
        line = l->builder.values[l->builder.loops[0]].x;
        period = shortest_run(k, 2);
        make_batch(n);
    } else if ((line = widest_of_short_loops(l, n))) {
        n->resident = 8 * SHORT_ROW, period = shortest_run(k, 2);
        make_batch(n);
    }
    n->line = word_unless_zero(k, line);
    n->period = word_unless_zero(k, period);
}

/* A task's rows are a multiple of this. Those whose stores may meet stay together. */
static int64_t row_multiple(const lowering *l) {
    const space *f = &l->space;
    const int64_t own = f->tile_width        ? TRANSPOSE_ROWS * f->tile_width
                        : f->order.lanes > 1 ? 1
                                             : ROW_MULTIPLE;
    if (!l->is_ordered) return own;
    int64_t rows = f->rows;
    for (int i = 0; !f->tile_width && i < f->row_axis_count && f->row_axes[i] < l->unshared_axes; i++)
        rows /= f->shape.extents[f->row_axes[i]];
    return rows < f->rows ? rows : round_up(rows, own);
}

static int64_t elements_of(const lowering *l) {
    int64_t widest = 1;
    for (int i = 0; i < l->builder.loop_count; i++)
        widest = max_i64(widest, l->builder.values[l->builder.loops[i]].x);
    return saturating_product(l->space.rows, widest);
}

static void schedule(const kn_device *device, const lowering *l, kernel *k) {
    const space *f = &l->space;
    const double per_row = work_per_row(k);
    const int64_t multiple = row_multiple(l);
    const double work = per_row * (double)f->rows;
    k->work += work;
    const int64_t threads = clamp_i64(divide_up(f->rows, multiple), 1, device->facts.processors);
    k->brief = k->work < (double)BRIEF_WORK * (double)threads;
    /* A thread that gets the same elements of each brief kernel finds them in its own cache, so cheap
     * kernels are shared as widely as costly ones. */
    const int64_t worth = (int64_t)(work / TASK_WORK),
                  tasks = worth > 1 ? max_i64(worth, elements_of(l) / TASK_ELEMENTS) : 1;
    const int64_t most = k->brief || threads == 1 ? threads : TASKS_PER_THREAD * threads;
    const int64_t share = round_up(divide_up(f->rows, min_i64(tasks, most)), multiple);
    cut_blocks(l, k);
    k->nest->rows_per_task = kernel_add_word(k, share);
    k->blocks = max_i64(k->blocks, divide_up(f->rows, share)); /* a task takes its share of every nest */
}

static bool can_follow(const nest *first, const lowering *next) {
    (void)first, (void)next;
    return true;
}

/* Kiln's own loops and generated kernels read narrow factors as they lie, which OpenBLAS cannot. */
static const gemm_library *blas(const device_facts *facts, gemm_problem *p) {
    (void)facts;
    static atomic_bool is_missing;
    const kn_dtype sums = dtype_worked_in((kn_dtype)p->dtype);
    if (dtype_is_exact(sums)) return NULL;
    gemm_set_types(p, gemm_type_of(p, p->a), gemm_type_of(p, p->b), sums);
    const bool has_loops = !dtype_is_complex(sums) && cpu_loops_chosen()->product_float32->run;
    const bool is_served = has_loops && (p->n == 1 ? p->m : p->n) >= NARROWEST_PRODUCT;
    if (has_loops && (p->a.narrow_dtype || p->b.narrow_dtype))
        return is_served || (p->m >= NARROWEST_PRODUCT && p->k >= REPAYS_PART_VECTORS) ? &gemm_cpu : NULL;
    const bool is_slower =
        min_i64(min_i64(p->m, p->n), p->k) >= REPAYS_PACKING || (p->n == 1 && p->batch == 1);
    if (is_served && !is_slower) return &gemm_cpu;
    if (library_is_installed(openblas_load, &is_missing)) return gemm_widen(p), &gemm_openblas;
    return is_served ? &gemm_cpu : NULL;
}

const target cpu_target = {.prices = {.byte = 2.5,
                                      .cache = 8 << 20,
                                      .launch = 1 << 17,
                                      .code = 1 << 13,
                                      .wrap = 12,
                                      .wide_function = 64,
                                      .rows_sharing_uniforms = 256,
                                      .most_code = 8192,
                                      .is_interpreted = true},
                           .residence = residence,
                           .schedule = schedule,
                           .can_follow = can_follow,
                           .blas = blas,
                           .blas_widens_factors = true,
                           .solver = &lapack_routine};
