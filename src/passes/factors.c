/* The factors of a product, as a library or a tiled kernel reads them. */
#include "passes/factors.h"

#include "backends/cpu/loops_product.h"
#include "graph/layout.h"

bool describe_factor(const shape *s, const int64_t *strides, int64_t largest, gemm_operand *out) {
    const int64_t *extents = s->extents;
    out->batch_stride = extents[0] > 1 ? strides[0] : 0, out->is_transposed = false;
    for (int along = 2; along >= 1; along--, out->is_transposed = true) {
        out->leading = extents[3 - along] > 1 ? strides[3 - along] : extents[along];
        if ((extents[along] == 1 || strides[along] == 1) && out->leading >= extents[along] &&
            out->leading <= largest)
            return out->batch_stride >= 0;
    }
    return false;
}

/* No library takes a leading stride past 32 bits. */
bool accepts_factor(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device;
    return input < 2 && describe_factor(s, strides, INT32_MAX, &(gemm_operand){0});
}

node *as_stack(call *c, node *x, kn_dtype dtype) {
    const int rows = x->shape.ndim - 2;
    bool is_repeated = x->primitive == &view_primitive || x->primitive == &input_primitive;
    for (int d = 0; x->primitive == &view_primitive && d < x->inputs[0]->shape.ndim; d++)
        is_repeated &= x->view.follows[d] < 0 || x->view.follows[d] >= rows;
    for (int d = 0; x->primitive == &input_primitive && d < rows; d++)
        is_repeated &= !x->layout.strides[d] || x->shape.extents[d] == 1;
    for (int d = 0; is_repeated && d < rows; d++) x = sliced(c, x, d, 0, 1, 1);
    if (!x) return NULL;
    const shape s = {3, {shape_span(&x->shape, 0, rows), x->shape.extents[rows], x->shape.extents[rows + 1]}};
    return reshaped(c, as_type(c, x, dtype), &s);
}

static bool is_widening(const node *x) {
    return x->primitive == &apply_primitive && x->op == OP_cast && !x->marks &&
           x->inputs[0]->size == x->size && product_widens(x->inputs[0]->dtype, x->dtype);
}

node *before_widening(call *c, node *x) {
    if (!is_widening(beneath_views(x))) return x;
    if (!node_is_view(x)) return x->inputs[0];
    node *narrow = before_widening(c, x->inputs[0]);
    return x->primitive == &view_primitive ? viewed(c, narrow, &x->shape, &x->view)
                                           : reshaped(c, narrow, &x->shape);
}

static kn_dtype stored_type(const compiler *k, node *factor) {
    const node *x = beneath_views(factor);
    return k->target->blas_widens_factors && is_widening(x) ? x->inputs[0]->dtype : factor->dtype;
}

gemm_problem problem_of(const compiler *k, const node *product) {
    const shape *a = &product->inputs[0]->shape;
    const int last = a->ndim - 1;
    gemm_problem p = {.batch = shape_span(a, 0, last - 1),
                      .m = a->extents[last - 1],
                      .n = product->shape.extents[last],
                      .k = a->extents[last],
                      .allows_tf32 = product->allows_tf32};
    gemm_set_types(&p, stored_type(k, product->inputs[0]), stored_type(k, product->inputs[1]),
                   product->dtype);
    return p;
}
