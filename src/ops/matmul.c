/* Matrix products. */
#include "ops/build.h"

#include <kiln/matmul.h>

node *multiplied(call *c, node *a, node *b) {
    if (!a || !b) return NULL;
    const bool is_row = a->shape.ndim == 1, is_column = b->shape.ndim == 1;
    if (!a->shape.ndim || !b->shape.ndim ||
        a->shape.extents[a->shape.ndim - 1] != b->shape.extents[b->shape.ndim - 2 + is_column])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not fit", SHAPE_TEXT(&a->shape),
                      SHAPE_TEXT(&b->shape));
    const kn_dtype dtype = kn_result_type(a->dtype, b->dtype),
                   wide = dtype_is_half(dtype) ? KN_FLOAT32 : dtype;
    a = with_unit_axes(c, converted(c, a, wide), is_row),
    b = with_unit_axes(c, converted(c, b, wide), 2 * is_column);
    if (!a || !b) return NULL;
    node *terms = binary(c, OP_multiply, with_unit_axes(c, a, 1U << a->shape.ndim),
                         with_unit_axes(c, b, 1U << (b->shape.ndim - 2)));
    if (!terms) return NULL;
    const int last = terms->shape.ndim - 2;
    return without_unit_axes(c, converted(c, reduced(c, terms, OP_add, 1U << last, false), dtype),
                             is_row << (last - 1) | is_column << last);
}

kn_array *kn_matmul(kn_scope *scope, kn_array *a, kn_array *b, const kn_matmul_options *options) {
    BEGIN_CALL(scope, "matmul");
    kn_matmul_options o;
    call_options(c, options, &o, sizeof o);
    node *left = call_array(c, a);
    return call_result(c, multiplied(c, left, call_array(c, b)));
}
