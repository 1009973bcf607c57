/* How a device's threads share a nest's rows. Nothing decided here changes a result. */
#include "plan/plan.h"

#include "backends/cpu/loops.h"
#include "base/util.h"
#include "graph/order.h"
#include "runtime/device.h"

enum {
    CPU_RESIDENT_ROW = 8192,
    CPU_RESIDENT_VALUES = 100,
    CPU_TASK_WORK = 1 << 17, /* in steps: about what waking a thread costs */
    CPU_SHORTEST_RUN = 48,   /* for less, listing addresses costs less than cutting blocks short */
    CPU_ROW_MULTIPLE = 256,
    GPU_MOST_HELD = 16,
    GPU_FILLING_THREADS = 1 << 17
};

_Static_assert((int)CPU_LANES == (int)STRIP, "a cooperative loop's lanes are a strip's");

int schedule_residence(const kn_device *device, const lowering *l) {
    const draft *d = &l->draft;
    const value *only = NULL;
    int stages = l->column_loop != NO_STEP;
    for (int i = 0; i < d->loop_count; i++) {
        const value *loop = &d->values[d->loops[i]];
        if (loop->cooperative && only) return 0;
        if (loop->cooperative) only = loop;
    }
    int deepest = 0;
    for (int i = 0; i < d->store_count; i++)
        deepest = (int)max_i64(deepest, d->values[d->stores[i].value].stage);
    if (!only || only->a != NO_STEP || stages + deepest < 2) return 0; /* one pass has nothing to keep */
    if (l->column_loop != NO_STEP && !d->values[l->column_loop].cooperative) return 0;
    if (device_is_cpu(device)) {
        if (only->x > CPU_RESIDENT_ROW || d->value_count > CPU_RESIDENT_VALUES) return 0;
        return only->x <= CPU_RESIDENT_ROW / 8 ? CPU_RESIDENT_ROW / 8 : CPU_RESIDENT_ROW;
    }
    const int64_t held = round_up(divide_up(only->x, l->frame.lanes), GPU_PACK);
    return held <= GPU_MOST_HELD && l->frame.rows * only->x >= SMALL_WORK ? (int)held * l->frame.lanes : 0;
}

/* The steps that one row takes. */
static double work_per_row(const planned_kernel *k) {
    double work = 0, times = 1;
    for (const step *s = k->nest->steps; s < k->nest->steps + k->nest->step_count; s++) {
        if (s->kind == STEP_LOOP) times *= (double)slot_value(k->words, s->x);
        else if (s->kind == STEP_END) times /= (double)slot_value(k->words, k->nest->steps[s->a].x);
        else if (s->kind == STEP_APPLY) work += times * op_cost(s->op, k->nest->steps[s->a].dtype);
        else if (s->kind == STEP_DRAW) work += times * sampler_cost(s->op);
        else if (s->kind >= STEP_POSITION) work += times;
    }
    return work;
}

/* The shortest run of rows, if long enough, within which the indices that come from the row stay lines. */
static int64_t cpu_period(const planned_kernel *k, int64_t required) {
    int64_t period = required;
    for (const step *s = k->nest->steps; s < k->nest->steps + k->nest->step_count; s++) {
        if (s->kind != STEP_DIGIT || k->nest->steps[s->a].kind != STEP_ROW) continue;
        const int64_t run = slot_value(k->words, s->x == SLOT_ONE ? s->y : s->x);
        if (run >= CPU_SHORTEST_RUN && (!period || period % run == 0)) period = run;
    }
    return period;
}

static void schedule_cpu(const kn_device *device, const lowering *l, planned_kernel *k) {
    const frame *f = &l->frame;
    const double per_row = work_per_row(k);
    const int64_t multiple = f->tile_width  ? TRANSPOSE_ROWS * f->tile_width
                             : f->lanes > 1 ? 1
                                            : CPU_ROW_MULTIPLE;
    const int64_t fair_share = l->is_ordered ? f->rows : f->rows / (8 * (int64_t)device->facts.processors);
    const int64_t share = round_up(max_i64(fair_share, 1 + (int64_t)(CPU_TASK_WORK / per_row)), multiple);
    const int64_t period = f->lanes == 1 ? cpu_period(k, f->period) : 0;
    k->nest->period = period ? kernel_add_word(k, period) : SLOT_ZERO;
    k->nest->rows_per_task = kernel_add_word(k, share);
    k->blocks = divide_up(f->rows, share);
    k->work = per_row * (double)f->rows;
    k->brief = k->work < 4.0 * CPU_TASK_WORK;
}

/* What an index or value does across a pack of neighbouring rows or elements that starts at a multiple of 4.
 */
typedef enum pattern { PATTERN_ALIGNED, PATTERN_UNIFORM, PATTERN_RUN, PATTERN_OTHER } pattern;

static bool is_multiple(const planned_kernel *k, int slot) {
    return slot_value(k->words, slot) % GPU_PACK == 0;
}

static pattern pattern_of(const planned_kernel *k, const step *s, const pattern *known) {
    const pattern a = s->a == NO_STEP ? PATTERN_ALIGNED : known[s->a],
                  b = s->b == NO_STEP ? PATTERN_ALIGNED : known[s->b];
    switch (s->kind) {
    case STEP_ROW:
    case STEP_LOOP: return s->flags & STEP_VARIES ? PATTERN_RUN : PATTERN_UNIFORM;
    case STEP_LITERAL: return s->x % GPU_PACK ? PATTERN_UNIFORM : PATTERN_ALIGNED;
    case STEP_OFFSET: return is_multiple(k, s->x) ? PATTERN_ALIGNED : PATTERN_UNIFORM;
    case STEP_SCALE: {
        pattern term = a == PATTERN_RUN && s->x != SLOT_ONE ? PATTERN_OTHER : a;
        if (term == PATTERN_UNIFORM && is_multiple(k, s->x)) term = PATTERN_ALIGNED;
        if (term == PATTERN_ALIGNED || b == PATTERN_ALIGNED) return term > b ? term : b;
        return term == PATTERN_UNIFORM && b == PATTERN_UNIFORM ? PATTERN_UNIFORM : PATTERN_OTHER;
    }
    case STEP_DIGIT:
        if (a != PATTERN_OTHER && s->x == SLOT_ONE && is_multiple(k, s->y)) return a;
        return a <= PATTERN_UNIFORM || (a == PATTERN_RUN && is_multiple(k, s->x)) ? PATTERN_UNIFORM
                                                                                  : PATTERN_OTHER;
    case STEP_START:
    case STEP_RESULT:
    case STEP_SCAN: return s->flags & STEP_VARIES ? PATTERN_OTHER : PATTERN_UNIFORM;
    default: {
        const bool uniform = a <= PATTERN_UNIFORM && b <= PATTERN_UNIFORM &&
                             (s->c == NO_STEP || known[s->c] <= PATTERN_UNIFORM);
        return uniform ? PATTERN_UNIFORM : PATTERN_OTHER;
    }
    }
}

static bool draws_pack(const step *s, const pattern *known) {
    return s->kind == STEP_DRAW && s->op == SAMPLER_BITS && known[s->a] == PATTERN_RUN;
}

static bool moves_pack(const lowering *l, const step *s, const pattern *known) {
    if (s->kind != STEP_LOAD && s->kind != STEP_STORE) return false;
    const node *n = l->walk->entries[l->buffers[s->x]].node;
    return known[s->a] == PATTERN_RUN && s->c == NO_STEP &&
           (n->kind != NODE_STORED || buffer_is_aligned(n->buffer));
}

/* Marks the steps that gain from packs, if packs pay. Among rows, most accesses must gain. A ragged last pack
 * is worth its trouble only to random bits, which cost a quarter in packs. */
static packing choose_packing(const lowering *l, planned_kernel *k) {
    nest *n = k->nest;
    const frame *f = &l->frame;
    pattern known[NEST_MAX_STEPS];
    bool is_full = n->lanes > 1 || f->rows % GPU_PACK == 0, has_bits = false;
    int gain = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        known[i] = pattern_of(k, s, known);
        const pattern first = s->a == NO_STEP ? PATTERN_ALIGNED : known[s->a];
        if (s->kind == STEP_LOOP && (s->flags & STEP_COOPERATIVE))
            is_full &= is_multiple(k, s->x) && first == PATTERN_ALIGNED;
        else if (s->kind == STEP_LOOP && first > PATTERN_UNIFORM) return PACKS_NONE;
        if ((s->kind == STEP_LOAD || s->kind == STEP_STORE) && first > PATTERN_UNIFORM)
            gain += moves_pack(l, s, known) ? 1 : -1;
        has_bits |= draws_pack(s, known);
    }
    const bool pays = has_bits || (is_full && (n->lanes > 1 || f->tile_width || gain > 0));
    if (!pays || f->tile_width % GPU_PACK) return PACKS_NONE;
    for (int i = 0; i < n->step_count; i++) {
        step *s = &n->steps[i];
        if (draws_pack(s, known) || (moves_pack(l, s, known) && (is_full || s->kind == STEP_STORE)))
            s->flags |= STEP_PACKED;
        if (s->kind < STEP_FOLD && (s->flags & STEP_VARIES) && known[i] <= PATTERN_UNIFORM)
            s->flags |= STEP_PER_PACK;
    }
    return is_full ? PACKS_FULL : PACKS_RAGGED;
}

/* More rows to a thread put more loads in flight and share the uniform ones, but take registers and threads.
 */
static void hold_rows(const lowering *l, planned_kernel *k, bool is_small) {
    nest *n = k->nest;
    const frame *f = &l->frame;
    bool has_limit = false, has_loop = false, has_sampler = false, has_bits = false, has_float64 = false;
    int loads = 0;
    for (const step *s = n->steps; s < n->steps + n->step_count; s++) {
        has_loop |= s->kind == STEP_LOOP;
        has_bits |= s->kind == STEP_DRAW;
        has_float64 |= s->dtype == KN_FLOAT64;
        has_sampler |= s->kind == STEP_DRAW && s->op > SAMPLER_BELOW;
        has_limit |= s->kind == STEP_LOOP && s->a != NO_STEP;
        loads += s->kind == STEP_LOAD && (s->flags & STEP_VARIES);
    }
    const bool has_room = !is_small && !has_sampler && loads <= 32 && f->rows >= GPU_FILLING_THREADS;
    n->packed = (int16_t)(has_room || f->tile_width ? choose_packing(l, k) : PACKS_NONE);
    /* Random bits come with a schedule of keys, which several packs can share. */
    if (n->packed && has_bits && !f->tile_width && !has_loop && n->step_count <= 64 &&
        f->rows >= 16 * (int64_t)GPU_FILLING_THREADS)
        n->held = has_float64 ? GPU_MOST_HELD / 2 : GPU_MOST_HELD;
    else if (n->packed || f->tile_width) n->held = GPU_PACK;
    else if (!has_room || has_limit) n->held = 1;
    else if (has_loop) n->held = f->rows >= 4 * (int64_t)GPU_FILLING_THREADS ? 2 : 1;
    else n->held = loads <= 8 ? GPU_PACK : 1;
}

static void schedule_gpu(const kn_device *device, const lowering *l, planned_kernel *k) {
    nest *n = k->nest;
    const frame *f = &l->frame;
    const bool is_small = work_per_row(k) * (double)f->rows < 4.0 * SMALL_WORK;
    n->wide = (int16_t)(l->largest_index > INT32_MAX / 2);
    k->threads = (int)max_i64(GPU_BLOCK, n->lanes);
    while (k->threads > device->facts.max_block_threads) k->threads /= 2;
    n->threads = (int16_t)k->threads;
    if (n->lanes > 1) {
        n->packed = (int16_t)(is_small ? PACKS_NONE : choose_packing(l, k));
        n->held = (int16_t)(n->resident                      ? n->resident / n->lanes
                            : is_small || n->step_count > 64 ? GPU_PACK
                                                             : 2 * GPU_PACK);
        k->blocks = divide_up(f->rows, k->threads / n->lanes);
        return;
    }
    if (k->threads != GPU_BLOCK) n->tile_width = SLOT_ZERO;
    hold_rows(l, k, is_small);
    if (n->tile_width == SLOT_ZERO || !f->tile_width)
        k->blocks = divide_up(f->rows, (int64_t)k->threads * n->held);
    else k->blocks = divide_up(f->tile_width, GPU_TILE) * divide_up(f->rows / f->tile_width, GPU_TILE);
}

bool schedule(const kn_device *device, const lowering *l, planned_kernel *k) {
    nest *n = k->nest;
    n->rows = kernel_add_word(k, l->frame.rows);
    n->tile_width = l->frame.tile_width ? kernel_add_word(k, l->frame.tile_width) : SLOT_ZERO;
    if (device_is_cpu(device)) schedule_cpu(device, l, k);
    else schedule_gpu(device, l, k);
    if (n->fault_buffer >= 0) {
        n->buffer_count++;
        kernel_add_word(k, 0);
    }
    return n->word_count <= LAUNCH_MAX_WORDS;
}
