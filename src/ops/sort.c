/* Sorting, and the greatest few. */
#include "sort/sort.h"
#include "base/util.h"
#include "ops/build.h"
#include "primitives/call.h"

#include <inttypes.h>
#include <kiln/sort.h>

/* The results are those that are wanted, in this order. */
typedef struct sort_arguments {
    int64_t descending, wants_sorted, wants_positions;
} sort_arguments;

static kn_status run_sort(kn_device *device, const void *arguments, const tensor *keys,
                          const tensor *results) {
    sort_arguments a;
    memcpy(&a, arguments, sizeof a);
    const int64_t length = keys->shape.extents[keys->shape.ndim - 1];
    const sort_request request = {.dtype = keys->dtype,
                                  .rows = shape_size(&keys->shape) / length,
                                  .length = length,
                                  .descending = a.descending,
                                  .keys = keys->buffer,
                                  .sorted = a.wants_sorted ? results[0].buffer : NULL,
                                  .positions = a.wants_positions ? results[a.wants_sorted].buffer : NULL};
    return sort_rows(device, &request);
}

static const callee sort_callee = {.name = "sort", .run = run_sort};

static void build(call *c, const application *whole, node **results) {
    const sort_arguments *a = whole->attributes;
    node *x = whole->operands[0];
    const result_type types[] = {{.dtype = a->wants_sorted ? x->dtype : KN_INT64, .shape = x->shape},
                                 {.dtype = KN_INT64, .shape = x->shape}};
    /* The kernels read each key twice, so no one else may be able to change it in between. */
    node *keys = x->taints & READS_SHARED_MEMORY ? in_own_memory(c, x) : x;
    const call_request r = {.callee = &sort_callee,
                            .device = x->device,
                            .input_count = 1,
                            .result_count = whole->result_count,
                            .inputs = &keys,
                            .results = types,
                            .arguments = a,
                            .argument_bytes = sizeof *a};
    if (x->size) called(c, &r, results);
    for (int i = 0; i < r.result_count; i++)
        results[i] = x->size ? read_in_time(c, results[i])
                             : filled(c, x->device, i ? KN_INT64 : types[0].dtype, &x->shape, weak_int(c, 0));
}

/* Each tangent goes where its element does, so equal ones keep their order. */
static void forward(call *c, const application *whole, node *const *tangents, node **of_results) {
    const sort_arguments *a = whole->attributes;
    node *x = whole->operands[0],
         *order = a->wants_positions ? whole->results[whole->result_count - 1] : NULL;
    if (!order) sort_last_axis(c, x, a->descending, NULL, &order);
    *of_results = gathered(c, *tangents, order, x->shape.ndim - 1, BOUNDS_CLAMP);
}

static void sort_real(call *c, node *x, bool descending, node **sorted, node **positions) {
    static const operation sort = {"sort", build, .forward = forward, .batch = batch_as_stack};
    const sort_arguments a = {descending, sorted != NULL, positions != NULL};
    node *results[2] = {0};
    perform(c,
            &(application){&sort, 1, (int)(a.wants_sorted + a.wants_positions), &x, &a,
                           .attribute_bytes = sizeof a},
            results);
    if (sorted) *sorted = results[0];
    if (positions) *positions = results[a.wants_sorted];
}

void sort_last_axis(call *c, node *x, bool descending, node **sorted, node **positions) {
    if (x && !dtype_is_complex(x->dtype)) {
        sort_real(c, x, descending, sorted, positions);
        return;
    }
    node *order = NULL;
    if (x) { /* by the lesser key, and then stably by the greater */
        const int last = x->shape.ndim - 1;
        node *by_real = NULL;
        sort_last_axis(c, unary(c, OP_imag, x), descending, NULL, &order);
        sort_last_axis(c, gathered(c, unary(c, OP_real, x), order, last, BOUNDS_CLAMP), descending, NULL,
                       &by_real);
        order = gathered(c, order, by_real, last, BOUNDS_CLAMP);
    }
    if (sorted) *sorted = x ? read_in_time(c, gathered(c, x, order, x->shape.ndim - 1, BOUNDS_CLAMP)) : NULL;
    if (positions) *positions = order;
}

node *first_of_each_line(call *c, node *x, int64_t count) {
    if (!x) return NULL;
    const int last = x->shape.ndim - 1;
    node *first = sliced(c, x, last, 0, count, 1);
    return count < x->shape.extents[last] / 4 ? in_own_memory(c, first) : first;
}

/* The first `count` of each line, or all if that is negative. */
static void sort_axis(call *c, kn_array *x, int64_t axis, bool descending, int64_t count, node **sorted,
                      node **positions) {
    node *n = call_array(c, x), **results[] = {sorted, positions};
    int along = 0;
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return;
    const int last = n->shape.ndim - 1;
    if (count > n->shape.extents[along])
        call_record_failure(c, KN_ERROR_VALUE, "axis %d of shape %s has fewer than %" PRId64 " elements",
                            along, SHAPE_TEXT(&n->shape), count);
    sort_last_axis(c, axis_moved(c, n, along, last), descending, sorted, positions);
    for (int i = 0; i < LENGTH(results); i++) {
        if (results[i] && count >= 0) *results[i] = first_of_each_line(c, *results[i], count);
        if (results[i]) *results[i] = axis_moved(c, *results[i], last, along);
    }
}

kn_array *kn_sort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options) {
    BEGIN_CALL(scope, "sort");
    kn_sort_options o;
    node *sorted = NULL;
    if (call_options(c, options, &o, sizeof o)) sort_axis(c, x, axis, o.descending, -1, &sorted, NULL);
    return call_result(c, sorted);
}

kn_array *kn_argsort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options) {
    BEGIN_CALL(scope, "argsort");
    kn_sort_options o;
    node *positions = NULL;
    if (call_options(c, options, &o, sizeof o)) sort_axis(c, x, axis, o.descending, -1, NULL, &positions);
    return call_result(c, positions);
}

/* Sorts are stable, so each key orders what the ones before it have. */
kn_array *kn_lexsort(kn_scope *scope, int count, kn_array *const *keys, int64_t axis) {
    BEGIN_CALL(scope, "lexsort");
    node *first = count > 0 && keys ? call_array(c, keys[0]) : REFUSE(c, KN_ERROR_VALUE, "there are no keys"),
         *order = NULL;
    int along = 0;
    if (!first || !call_axis(c, axis, first->shape.ndim, &along)) return call_result(c, NULL);
    const int last = first->shape.ndim - 1;
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        node *key = call_array(c, keys[i]), *next = NULL;
        if (key && !shape_equal(&key->shape, &first->shape))
            key = REFUSE(c, KN_ERROR_VALUE, "the keys have shapes %s and %s", SHAPE_TEXT(&first->shape),
                         SHAPE_TEXT(&key->shape));
        key = axis_moved(c, key, along, last);
        sort_last_axis(c, order ? gathered(c, key, order, last, BOUNDS_CLAMP) : key, false, NULL, &next);
        order = order ? gathered(c, order, next, last, BOUNDS_CLAMP) : next;
    }
    return call_result(c, axis_moved(c, order, last, along));
}

/* A sorted line is partitioned at every place. */
static node *partitioned(call *c, kn_array *x, int count, const int64_t *places, int64_t axis,
                         bool wants_positions) {
    node *n = call_array(c, x), *result = NULL;
    int along = 0;
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return NULL;
    if (count < 0 || (count && !places))
        return REFUSE(c, KN_ERROR_VALUE, "a list of %d places is not valid", count);
    const int64_t extent = n->shape.extents[along];
    for (int i = 0; i < count && n->size; i++)
        if (places[i] < -extent || places[i] >= extent)
            return REFUSE(c, KN_ERROR_VALUE, "place %" PRId64 " is out of range for an extent of %" PRId64,
                          places[i], extent);
    sort_axis(c, x, axis, false, -1, wants_positions ? NULL : &result, wants_positions ? &result : NULL);
    return result;
}

kn_array *kn_partition(kn_scope *scope, kn_array *x, int count, const int64_t *places, int64_t axis) {
    BEGIN_CALL(scope, "partition");
    return call_result(c, partitioned(c, x, count, places, axis, false));
}

kn_array *kn_argpartition(kn_scope *scope, kn_array *x, int count, const int64_t *places, int64_t axis) {
    BEGIN_CALL(scope, "argpartition");
    return call_result(c, partitioned(c, x, count, places, axis, true));
}

kn_array *kn_top_k(kn_scope *scope, kn_array *x, int64_t k, int64_t axis, const kn_top_k_options *options) {
    BEGIN_CALL(scope, "top_k");
    kn_top_k_options o;
    node *values = NULL, *positions = NULL;
    if (call_options(c, options, &o, sizeof o) && k < 0)
        call_record_failure(c, KN_ERROR_VALUE, "k is %" PRId64, k);
    sort_axis(c, x, axis, !o.smallest, k, &values, o.indices ? &positions : NULL);
    if (o.indices) *o.indices = call_extra_result(c, positions);
    return call_result(c, values);
}
