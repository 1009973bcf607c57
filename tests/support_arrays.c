/* Making and reading arrays for tests, and assertions about them. */
#include "support.h"

#include <inttypes.h>

static int64_t size_of(int ndim, const int64_t *shape) {
    int64_t size = 1;
    for (int d = 0; d < ndim; d++) size *= shape[d];
    return size;
}

static void check_valid(source_line at, kn_array *x) {
    if (kn_array_status(x) != KN_OK)
        fail_at(at, "%s: %s", kn_status_name(kn_array_status(x)), kn_array_message(x));
}

static void *room_for(kn_dtype dtype, int64_t count) { return scratch((size_t)count * kn_dtype_size(dtype)); }

static kn_array *uploaded(kn_dtype dtype, int ndim, const int64_t *shape, const void *data) {
    kn_array *x = kn_from_host(s, NULL, dtype, ndim, shape, data);
    check_valid(HERE, x);
    return x;
}

kn_array *array_of(kn_dtype dtype, int ndim, const int64_t *shape, int64_t count, const double *values) {
    assert_int_equal(count, size_of(ndim, shape));
    void *data = room_for(dtype, count);
    for (int64_t i = 0; i < count; i++) element_set(dtype, data, i, values[i]);
    return uploaded(dtype, ndim, shape, data);
}

kn_array *array_of_numbers(kn_dtype dtype, int ndim, const int64_t *shape, const number *values) {
    const int64_t count = size_of(ndim, shape);
    void *data = room_for(dtype, count);
    for (int64_t i = 0; i < count; i++) element_set(dtype, data, i, values[i]);
    return uploaded(dtype, ndim, shape, data);
}

kn_array *counting(kn_dtype dtype, int ndim, const int64_t *shape) {
    const int64_t count = size_of(ndim, shape);
    void *data = room_for(dtype, count);
    for (int64_t i = 0; i < count; i++) element_set(dtype, data, i, cast_to(dtype, KN_INT64, (long double)i));
    return uploaded(dtype, ndim, shape, data);
}

kn_array *random_array(kn_dtype dtype, int ndim, const int64_t *shape, double low, double high) {
    const int64_t count = size_of(ndim, shape);
    void *data = room_for(dtype, count);
    for (int64_t i = 0; i < count * (is_complex(dtype) ? 2 : 1); i++) {
        const double above_low = (high - low + is_exact(dtype)) * random_fraction();
        element_set(part_type(dtype), data, i, low + (is_exact(dtype) ? floor(above_low) : above_low));
    }
    return uploaded(dtype, ndim, shape, data);
}

static size_t bytes_in(const kn_array *x) {
    return (size_t)kn_array_size(x) * kn_dtype_size(kn_array_dtype(x));
}

void *bytes_at(source_line at, kn_array *x) {
    check_valid(at, x);
    void *data = scratch(bytes_in(x));
    check_status(at, kn_to_host(x, data, bytes_in(x)), KN_OK, "");
    return data;
}

double *doubles_at(source_line at, kn_array *x) {
    const void *data = bytes_at(at, x);
    const int64_t count = kn_array_size(x);
    double *values = scratch((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (double)real_of(element_get(kn_array_dtype(x), data, i));
    return values;
}

number *numbers_at(source_line at, kn_array *x) {
    const void *data = bytes_at(at, x);
    const int64_t count = kn_array_size(x);
    number *values = scratch((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = element_get(kn_array_dtype(x), data, i);
    return values;
}

static void check_outcome(source_line at, kn_status status, const char *message, kn_status expected,
                          const char *fragment) {
    if (status != expected || !strstr(message, fragment))
        fail_at(at, "expected %s \"%s\", got %s \"%s\"", kn_status_name(expected), fragment,
                kn_status_name(status), status == KN_OK ? "" : message);
}

void check_status(source_line at, kn_status status, kn_status expected, const char *fragment) {
    check_outcome(at, status, kn_last_error(), expected, fragment);
}

void check_failure(source_line at, kn_array *x, kn_status expected, const char *fragment) {
    if (kn_array_status(x) != KN_OK)
        check_outcome(at, kn_array_status(x), kn_array_message(x), expected, fragment);
    else check_status(at, kn_to_host(x, scratch(bytes_in(x)), bytes_in(x)), expected, fragment);
}

void check_dtype(source_line at, kn_array *x, kn_dtype expected) {
    check_valid(at, x);
    if (kn_array_dtype(x) != expected)
        fail_at(at, "the type is %s, not %s", kn_dtype_name(kn_array_dtype(x)), kn_dtype_name(expected));
}

void check_shape(source_line at, kn_array *x, int ndim, const int64_t *expected) {
    check_valid(at, x);
    if (kn_array_ndim(x) != ndim) fail_at(at, "there are %d dimensions, not %d", kn_array_ndim(x), ndim);
    for (int d = 0; d < ndim; d++)
        if (kn_array_shape(x)[d] != expected[d])
            fail_at(at, "axis %d has extent %" PRId64 ", not %" PRId64, d, kn_array_shape(x)[d], expected[d]);
}

void check_element(source_line at, kn_dtype dtype, const void *data, int64_t position, double tolerance,
                   number expected) {
    const number got = element_get(dtype, data, position);
    if (same_number(got, is_exact(dtype) ? expected : rounded_to(dtype, expected))) return;
    const long double error = hypotl(real_of(got - expected), imaginary_of(got - expected));
    if (isfinite(error) && error <= tolerance * fmaxl(1, hypotl(real_of(expected), imaginary_of(expected))))
        return;
    if (is_complex(dtype))
        fail_at(at, "element %" PRId64 " is %.17Lg%+.17Lgi, not %.17Lg%+.17Lgi", position, real_of(got),
                imaginary_of(got), real_of(expected), imaginary_of(expected));
    fail_at(at, "element %" PRId64 " is %.20Lg, not %.20Lg", position, real_of(got), real_of(expected));
}

static const void *counted_bytes(source_line at, kn_array *x, int64_t count) {
    const void *data = bytes_at(at, x);
    if (kn_array_size(x) != count)
        fail_at(at, "there are %" PRId64 " elements, not %" PRId64, kn_array_size(x), count);
    return data;
}

void check_doubles(source_line at, kn_array *x, double tolerance, int64_t count, const double *expected) {
    const void *data = counted_bytes(at, x, count);
    for (int64_t i = 0; i < count; i++) check_element(at, kn_array_dtype(x), data, i, tolerance, expected[i]);
}

void check_numbers(source_line at, kn_array *x, double tolerance, int64_t count, const number *expected) {
    const void *data = counted_bytes(at, x, count);
    for (int64_t i = 0; i < count; i++) check_element(at, kn_array_dtype(x), data, i, tolerance, expected[i]);
}

void check_same(source_line at, kn_array *x, kn_array *expected) {
    check_valid(at, expected);
    check_dtype(at, x, kn_array_dtype(expected));
    check_shape(at, x, kn_array_ndim(expected), kn_array_shape(expected));
    check_numbers(at, x, 0, kn_array_size(expected), numbers_at(at, expected));
}
