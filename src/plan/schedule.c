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
    GPU_MOST_RESIDENT = 28 /* elements in a thread */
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
    const int64_t held =
        round_up(divide_up(only->x, l->frame.order.lanes), l->frame.order.interleaves ? 1 : GPU_PACK);
    return held <= GPU_MOST_RESIDENT && l->frame.rows * only->x >= SMALL_WORK
               ? (int)held * l->frame.order.lanes
               : 0;
}

double work_per_row(const planned_kernel *k) {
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
    const int64_t multiple = f->tile_width        ? TRANSPOSE_ROWS * f->tile_width
                             : f->order.lanes > 1 ? 1
                                                  : CPU_ROW_MULTIPLE;
    const int64_t fair_share = l->is_ordered ? f->rows : f->rows / (8 * (int64_t)device->facts.processors);
    const int64_t share = round_up(max_i64(fair_share, 1 + (int64_t)(CPU_TASK_WORK / per_row)), multiple);
    const int64_t period = f->order.lanes == 1 ? cpu_period(k, f->period) : 0;
    k->nest->period = period ? kernel_add_word(k, period) : SLOT_ZERO;
    k->nest->rows_per_task = kernel_add_word(k, share);
    k->blocks = divide_up(f->rows, share);
    k->work = per_row * (double)f->rows;
    k->brief = k->work < 4.0 * CPU_TASK_WORK;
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
