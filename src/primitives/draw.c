/* A random draw: a pure function of a stream and a position. */
#include "primitives/primitives.h"

#include "base/util.h"
#include "graph/recorder.h"
#include "lower/lower.h"

static int64_t *describe(const node *n, int64_t *words) {
    *words++ = n->sampler * 4 + n->phase;
    return words;
}

static const int64_t *parameters(const node *n, int *count) {
    *count = sizeof n->stream / sizeof(int64_t);
    return (const int64_t *)&n->stream;
}

static element_cost cost(const node *n, const costs *prices) {
    (void)prices;
    return (element_cost){sampler_cost(n->sampler), sampler_code(n->sampler)};
}

static value_id lower(lowering *l, const node *n, const position *at) {
    value_id in[2] = {NO_STEP, NO_STEP};
    for (int i = 0; i < n->input_count; i++) in[i] = lower_input(l, n, i, at);
    int64_t strides[KN_MAX_DIMS];
    shape_dense_strides(&n->shape, strides);
    l->largest_index = max_i64(l->largest_index, n->size);
    const value draw = {.kind = STEP_DRAW, .dtype = n->dtype, .op = n->sampler, .x = use_parameters(l, n)};
    return builder_add(&l->builder, draw, index_sum(&l->builder, n->phase, n->shape.ndim, at->at, strides),
                       in[0], in[1]);
}

const primitive draw_primitive = {.name = "draw",
                                  .fuses_as = CLASS_ELEMENTWISE,
                                  .map = map_by_broadcasting,
                                  .describe = describe,
                                  .parameters = parameters,
                                  .cost = cost,
                                  .lower = lower};

node *node_draw(kn_device *device, kn_dtype dtype, const shape *s, sampler how, random_stream from, int phase,
                node *const *operands) {
    node *n = node_new(&draw_primitive, device, dtype, s, how == SAMPLER_BITS ? 0 : 2, operands);
    if (!n) return NULL;
    if (recorder_knows_key(from.key)) n->taints |= READS_STEP_INPUT;
    n->sampler = how, n->stream = from, n->phase = phase;
    n->footprint = max_i64(n->footprint, min_i64(n->size, GENERATED_FOOTPRINT));
    return n;
}
