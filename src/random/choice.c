/* Permutations, and choice without replacement. */
#include "random/draw.h"

#include <inttypes.h>
#include <stdlib.h>

/* The first `count` positions in the order of these keys. */
static node *first_by(call *c, node *keys, int64_t count) {
    node *order = NULL;
    sort_last_axis(c, keys, false, NULL, &order);
    return first_of_each_line(c, order, count);
}

/* With so few among so many, a draw with replacement mostly has no repeats, and is then as good as one
 * without. */
static node *few_among_many(call *c, draw d, int64_t n, int64_t count) {
    const kn_key key = d.key;
    d.shape.extents[0] = count, d.dtype = KN_INT64;
    d.parameters[0] = weak_int(c, 0), d.parameters[1] = weak_int(c, n);
    for (uint64_t attempt = 0; c->status == KN_OK; attempt++) {
        if (attempt) d.key = kn_key_skip(derived_key(key, attempt, DOMAIN_CHOICE), key.offset);
        node *chosen = converted(c, draw_integers(c, &d), KN_INT64), *sorted = NULL;
        if (count < 2) return chosen;
        sort_last_axis(c, chosen, false, &sorted, NULL);
        node *repeats =
            binary(c, OP_equal, sliced(c, sorted, 0, 1, count - 1, 1), sliced(c, sorted, 0, 0, count - 1, 1));
        if (!integer_value(c, reduced(c, repeats, OP_add, 1, false))) return chosen;
    }
    return NULL;
}

/* Each takes an exponential time, at the rate of its weight, and the first to arrive are chosen. */
static node *chosen_by_weight(call *c, const draw *d, node *weights, int64_t count) {
    double *on_host = weights_on_host(c, weights);
    int64_t positive = 0;
    for (int64_t i = 0; on_host && i < weights->size; i++) positive += on_host[i] > 0;
    node *rates = on_host ? table_of(c, d->device, KN_FLOAT64, &weights->shape, on_host) : NULL;
    if (weights->size != d->shape.extents[0])
        return REFUSE(c, KN_ERROR_VALUE, "there are %" PRId64 " weights, but n is %" PRId64, weights->size,
                      d->shape.extents[0]);
    if (positive < count)
        return REFUSE(c, KN_ERROR_VALUE, "count is %" PRId64 ", but only %" PRId64 " weights are positive",
                      count, positive);
    return first_by(
        c, binary(c, OP_subtract, unary(c, OP_log, standard_exponential(c, d)), unary(c, OP_log, rates)),
        count);
}

kn_array *kn_permutation(kn_scope *scope, kn_device *device, int64_t n, kn_key key) {
    BEGIN_CALL(scope, "permutation");
    draw d = {.device = device, .key = key};
    if (n < 0) call_record_failure(c, KN_ERROR_VALUE, "n is %" PRId64, n);
    const bool valid = call_shape(c, 1, &n, &d.shape) && call_device(c, &d.device);
    return call_result(c, valid ? first_by(c, random_bits(c, &d, KN_UINT64), n) : NULL);
}

kn_array *kn_permuted(kn_scope *scope, kn_array *x, int64_t axis, kn_key key) {
    BEGIN_CALL(scope, "permuted");
    node *n = call_array(c, x), *order = NULL;
    int along = 0;
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return call_result(c, NULL);
    const int last = n->shape.ndim - 1;
    const draw d = {.device = n->device, .shape = n->shape, .key = key};
    sort_last_axis(c, axis_moved(c, random_bits(c, &d, KN_UINT64), along, last), false, NULL, &order);
    return call_result(c, gathered(c, n, axis_moved(c, order, last, along), along, BOUNDS_CLAMP));
}

kn_array *kn_choice(kn_scope *scope, kn_device *device, int64_t n, int64_t count, kn_array *weights,
                    kn_key key) {
    BEGIN_CALL(scope, "choice");
    node *rates = weights ? call_operand(c, weights) : NULL;
    draw d = {.device = device || !rates ? device : rates->device,
              .dtype = KN_FLOAT64,
              .shape = {1, {n}},
              .key = key};
    if (count < 0 || count > n)
        call_record_failure(c, KN_ERROR_VALUE, "count is %" PRId64 ", but n is %" PRId64, count, n);
    if (!call_device(c, &d.device)) return call_result(c, NULL);
    if (!rates && n > 0 && (count == 0 || count <= n / count))
        return call_result(c, few_among_many(c, d, n, count));
    if (!call_check(c, shape_check(&d.shape))) return call_result(c, NULL);
    return call_result(c, rates ? chosen_by_weight(c, &d, rates, count)
                                : first_by(c, random_bits(c, &d, KN_UINT64), count));
}
