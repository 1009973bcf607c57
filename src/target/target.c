/* What the targets share. */
#include "target/target.h"

#include "base/util.h"

const target *target_of(const kn_device *device) {
    static const target *const targets[] = {
        [LANGUAGE_NEST] = &cpu_target, [LANGUAGE_CUDA] = &cuda_target, [LANGUAGE_OPENCL] = &opencl_target};
    return targets[device->backend->language];
}

bool library_is_installed(kn_status (*load)(void), atomic_bool *is_missing) {
    const kn_status status = *is_missing ? KN_OK : load();
    if (status != KN_OK && status != KN_ERROR_MEMORY) *is_missing = true;
    return !*is_missing;
}

const gemm_library *gemm_library_for(const kn_device *device, gemm_problem *p) {
    return target_of(device)->blas(&device->facts, p);
}

int count_passes(const lowering *l) {
    const builder *b = &l->builder;
    int deepest = 0;
    for (int i = 0; i < b->store_count; i++)
        deepest = (int)max_i64(deepest, b->values[b->stores[i].value].stage);
    return deepest + (l->column_loop != NO_STEP);
}

double work_per_row(const kernel *k) {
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

static int residence(const target *t, const lowering *l) {
    const builder *b = &l->builder;
    const value *only = NULL;
    for (int i = 0; i < b->loop_count; i++) {
        const value *loop = &b->values[b->loops[i]];
        if (loop->cooperative && only) return 0;
        if (loop->cooperative) only = loop;
    }
    if (!only || only->a != NO_STEP) return 0;
    if (l->column_loop != NO_STEP && !b->values[l->column_loop].cooperative) return 0;
    return t->residence(l, only);
}

/* Each pass over a row that is not resident has its own copy of the steps that it needs. */
static bool repeats_too_much(const lowering *l, const nest *n) {
    enum { CODE_OF_A_REPEAT = 12 };
    const int repeats = n->step_count - l->builder.value_count;
    return !l->prices->is_interpreted && count_passes(l) > 2 &&
           l->builder.code + repeats * CODE_OF_A_REPEAT > l->prices->most_code;
}

bool schedule_nest(const kn_device *device, sequencer *s, const lowering *l, kernel *k) {
    const target *t = target_of(device);
    if (!sequence(s, l, residence(t, l), k) || repeats_too_much(l, k->nest)) return false;
    k->nest->rows = kernel_add_word(k, l->space.rows);
    k->nest->tile_width = l->space.tile_width ? kernel_add_word(k, l->space.tile_width) : SLOT_ZERO;
    t->schedule(device, l, k);
    /* A cell for faults takes a buffer and a word, and a further nest one more word. */
    return k->word_count + 2 <= LAUNCH_MAX_WORDS &&
           l->buffer_count + k->word_count + 3 <= LAUNCH_MAX_ARGUMENTS;
}
