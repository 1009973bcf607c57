/* Between Kiln and the reference: the same operation on either, and comparing their results. */
#include "support_reference.h"

#include <inttypes.h>

kn_array *kiln_apply(function f, kn_array *a, kn_array *b) {
    int position = 0;
    while (kn_elementwise_name(position, NULL) &&
           strcmp(kn_elementwise_name(position, NULL), function_name(f)) != 0)
        position++;
    if (f == POW && is_integer(kn_array_dtype(b)) &&
        is_integer(promoted(kn_array_dtype(a), kn_array_dtype(b))))
        b = kn_maximum(s, b, kn_int(s, 0));
    return kn_elementwise(s, position, function_arity(f), (kn_array *[]){a, b});
}

static const struct {
    const char *name;
    kn_array *(*call)(kn_scope *, kn_array *, const kn_reduce_options *);
} reductions[REDUCTION_COUNT] = {
    [SUM] = {"sum", kn_sum},          [PROD] = {"prod", kn_prod},
    [MIN] = {"min", kn_min},          [MAX] = {"max", kn_max},
    [MEAN] = {"mean", kn_mean},       [ARGMIN] = {"argmin", kn_argmin},
    [ARGMAX] = {"argmax", kn_argmax}, [ALL] = {"all", kn_all},
    [ANY] = {"any", kn_any},          [COUNT_NONZERO] = {"count_nonzero", kn_count_nonzero},
};

const char *reduction_name(reduction r) { return reductions[r].name; }

kn_array *kiln_reduce(reduction r, kn_array *x, uint32_t axes, bool keepdims) {
    int64_t list[KN_MAX_DIMS];
    int count = 0;
    for (int d = 0; d < KN_MAX_DIMS; d++)
        if (axes >> d & 1) list[count++] = d;
    return reductions[r].call(s, x, KN_REDUCE(.axis_count = count, .axes = list, .keepdims = keepdims));
}

const char *dense_description(const dense *x) {
    const char *text = "";
    for (int d = 0; d < x->shape.ndim; d++)
        text = scratch_text("%s%s%" PRId64, text, d ? ", " : "", x->shape.of[d]);
    return scratch_text("%s(%s)", kn_dtype_name(x->dtype), text);
}

static size_t bytes_in(const dense *x) { return (size_t)x->size * kn_dtype_size(x->dtype); }

static void *room_for(const dense *x) {
    void *data = malloc(bytes_in(x) + 1);
    if (!data) fail_because("out of memory");
    return data;
}

kn_array *uploaded_dense(const dense *x) {
    void *data = room_for(x);
    for (int64_t i = 0; i < x->size; i++) element_set(x->dtype, data, i, x->at[i]);
    kn_array *result = kn_from_host(s, NULL, x->dtype, x->shape.ndim, x->shape.of, data);
    free(data);
    return result;
}

void check_dense(source_line at, kn_array *x, const dense *expected) {
    check_dtype(at, x, expected->dtype);
    check_shape(at, x, expected->shape.ndim, expected->shape.of);
    void *data = room_for(expected);
    check_status(at, kn_to_host(x, data, bytes_in(expected)), KN_OK, "");
    for (int64_t i = 0; i < expected->size; i++)
        check_element(at, expected->dtype, data, i, 0, expected->at[i]);
    free(data);
}

static int list_awkward_integers(kn_dtype t, number *values) {
    static const int64_t common[] = {0, 1, 2, 3, 5, 7, 8, 15, 16, 31, 32, 40, 63, 64, 100, 255, 256, 257,
                                     2049, 65519, 65520, -1, -2, -3, -7, -9, -128, -129,
                                     /* just past a tie, where rounding in two steps goes wrong */
                                     (1 << 24) + 1, (1LL << 53) + 1, (1LL << 60) + (1LL << 36) + 1};
    int count = 0;
    for (int i = 0; i < COUNT_OF(common); i++)
        if (common[i] >= lowest_of(t) && common[i] <= highest_of(t)) values[count++] = (long double)common[i];
    for (int i = 0; i < 2; i++) values[count++] = lowest_of(t) + i, values[count++] = highest_of(t) - i;
    values[count++] = (highest_of(t) + 1) / 2;
    return count;
}

static int list_awkward_reals(kn_dtype t, number *values) {
    const long double least = spacing_at(t, 0), epsilon = spacing_at(t, 1);
    const long double sizes[] = {0,
                                 0.5,
                                 1,
                                 2,
                                 INFINITY,
                                 0.1,
                                 0.75,
                                 1.5,
                                 2.5,
                                 3,
                                 M_PI / 2,
                                 M_PI,
                                 7,
                                 20,
                                 88.5,
                                 104,
                                 128,
                                 709.5,
                                 1e-5,
                                 12345.678,
                                 65519,
                                 0x1p31,
                                 0x1p63,
                                 1e22,
                                 least,
                                 least / epsilon,
                                 highest_of(t),
                                 1 - epsilon / 2,
                                 1 + epsilon,
                                 1 + 0x1p-11 + 0x1p-40,
                                 1 + 0x1p-8 + 0x1p-40};
    int count = 0;
    values[count++] = NAN;
    for (int i = 0; i < COUNT_OF(sizes); i++) values[count++] = sizes[i], values[count++] = -sizes[i];
    return count;
}

static int list_awkward_complexes(number *values) {
    const long double parts[] = {0.0, -0.0, 1, -1, 0.3, -2.5, 1e-5, 20, INFINITY, -INFINITY, NAN};
    int count = 0;
    for (int i = 0; i < COUNT_OF(parts); i++)
        for (int j = 0; j < COUNT_OF(parts); j++) values[count++] = number_of(parts[i], parts[j]);
    return count;
}

dense awkward_values(kn_dtype dtype) {
    number values[128];
    const int count = is_exact(dtype)     ? list_awkward_integers(dtype, values)
                      : is_complex(dtype) ? list_awkward_complexes(values)
                                          : list_awkward_reals(dtype, values);
    const dense x = dense_new(dtype, &(extents){1, {count}});
    for (int i = 0; i < count; i++) x.at[i] = rounded_to(dtype, values[i]);
    return x;
}
