/* How a device's threads share a nest's rows. Nothing decided here changes a result. */
#include "plan/plan.h"

#include "base/util.h"
#include "graph/order.h"
#include "runtime/device.h"

enum { GPU_MOST_RESIDENT = 28 /* elements in a thread */ };

int count_passes(const lowering *l) {
    const draft *d = &l->draft;
    int deepest = 0;
    for (int i = 0; i < d->store_count; i++)
        deepest = (int)max_i64(deepest, d->values[d->stores[i].value].stage);
    return deepest + (l->column_loop != NO_STEP);
}

int schedule_residence(const kn_device *device, const lowering *l) {
    const draft *d = &l->draft;
    const value *only = NULL;
    for (int i = 0; i < d->loop_count; i++) {
        const value *loop = &d->values[d->loops[i]];
        if (loop->cooperative && only) return 0;
        if (loop->cooperative) only = loop;
    }
    if (!only || only->a != NO_STEP) return 0;
    if (l->column_loop != NO_STEP && !d->values[l->column_loop].cooperative) return 0;
    if (device_is_cpu(device)) return cpu_residence(l, only);
    const fold_order order = l->frame.order;
    const int64_t held = round_up(divide_up(only->x, order.lanes), order.interleaves ? 1 : GPU_PACK);
    const bool has_something_to_keep = count_passes(l) > 1 && l->frame.rows * only->x >= SMALL_WORK;
    return has_something_to_keep && held <= GPU_MOST_RESIDENT ? (int)held * order.lanes : 0;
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
