/* The same bits as another type. */
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/elementwise.h>

static node *joined_last(call *c, int count, node **parts) {
    shape s = parts[0] ? parts[0]->shape : (shape){0};
    for (int i = 0; i < count; i++) parts[i] = with_unit_axes(c, parts[i], 1U << s.ndim);
    if (c->status != KN_OK) return NULL;
    s.extents[s.ndim - 1] *= count;
    return reshaped(c, concatenated(c, count, parts, s.ndim), &s);
}

static node *every(call *c, node *x, int first, int step) {
    if (!x) return NULL;
    const int last = x->shape.ndim - 1;
    return sliced(c, x, last, first, x->shape.extents[last] / step, step);
}

/* Unsigned integers, cut or joined along the last axis, the low bytes first. */
static node *regrouped(call *c, node *words, kn_dtype dtype) {
    if (!words || words->dtype == dtype) return words;
    const int64_t from = dtype_bytes(words->dtype), to = dtype_bytes(dtype);
    node *parts[sizeof(uint64_t)] = {0}, *whole = NULL;
    for (int i = 0; i < from / to; i++)
        parts[i] = converted(c, binary(c, OP_bitwise_right_shift, words, WHOLE(8 * to * i)), dtype);
    for (int i = 0; i < to / from; i++)
        whole = plus(c, whole,
                     binary(c, OP_bitwise_left_shift,
                            converted(c, every(c, words, i, (int)(to / from)), dtype), WHOLE(8 * from * i)));
    return from > to ? joined_last(c, (int)(from / to), parts) : whole;
}

static node *reinterpreted(call *c, node *x, kn_dtype dtype) {
    if (!x || x->dtype == dtype) return x;
    if (dtype_is_complex(x->dtype) && !x->shape.ndim)
        return without_unit_axes(c, reinterpreted(c, flattened(c, x), dtype), 1);
    if (dtype_is_complex(x->dtype))
        return reinterpreted(c, joined_last(c, 2, (node *[]){OF(real, x), OF(imag, x)}), dtype);
    if (dtype_is_complex(dtype)) {
        node *parts = reinterpreted(c, x->shape.ndim ? x : flattened(c, x), dtype_part(dtype));
        return without_unit_axes(c, binary(c, OP_pair, every(c, parts, 0, 2), every(c, parts, 1, 2)),
                                 !x->shape.ndim);
    }
    node *words = dtype_is_exact(x->dtype) ? converted(c, x, dtype_of_bits(x->dtype)) : OF(to_bits, x);
    words = regrouped(c, words, dtype_of_bits(dtype));
    if (dtype_is_exact(dtype)) return converted(c, words, dtype);
    return dtype == KN_BFLOAT16 || dtype == KN_FLOAT8_E5M2 ? OF(from_coarse_bits, words)
                                                           : OF(from_bits, words);
}

kn_array *kn_bitcast(kn_scope *scope, kn_array *x, kn_dtype dtype) {
    BEGIN_CALL(scope, "bitcast");
    node *n = call_array(c, x);
    if (!n || !call_dtype(c, &dtype, n->dtype)) return call_result(c, NULL);
    const int from = dtype_bytes(n->dtype), to = dtype_bytes(dtype), last = n->shape.ndim - 1;
    if (from != to && last < 0)
        call_record_failure(c, KN_ERROR_VALUE, "a single %s has not the size of a %s",
                            kn_dtype_name(n->dtype), kn_dtype_name(dtype));
    else if (from < to && n->shape.extents[last] % (to / from))
        call_record_failure(c, KN_ERROR_VALUE,
                            "a last axis of %" PRId64 " %s does not hold a whole number of %s",
                            n->shape.extents[last], kn_dtype_name(n->dtype), kn_dtype_name(dtype));
    return call_result(c, c->status == KN_OK ? detached(c, reinterpreted(c, n, dtype)) : NULL);
}
