/* The types, shapes and inputs of random programs. */
#include "programs/generator.h"

kn_dtype random_dtype(void) {
    const kn_dtype dtype = one_in(3) ? (kn_dtype)(KN_BOOL + random_below(KN_COMPLEX128))
                                     : ONE_OF(kn_dtype, KN_FLOAT32, KN_FLOAT32, KN_FLOAT64, KN_INT32);
    /* The two modes round differently. */
    return program.parameters && !is_exact(dtype) ? kn_result_type(dtype, KN_FLOAT64) : dtype;
}

/* On or beside one of the planner's thresholds, and at most `room`. */
int64_t random_extent(int64_t room) {
    for (;;) {
        int64_t extent = 1 + random_below(6);
        if (one_in(2))
            extent = ONE_OF(int, 4, 8, 12, 16, 32, 48, 64, 128, 256, 512, 1024, 4096, 8192, 16384, 65536) +
                     ONE_OF(int, -1, 0, 0, 1, 4);
        if (extent <= room || extent == 1) return extent;
    }
}

static extents random_shape(void) {
    const bool is_large = program.most_elements > 10000;
    extents shape = {is_large ? ONE_OF(int, 1, 2, 2, 2, 3, 3, 4) : (int)random_below(MOST_DIMS), {0}};
    int64_t room = program.most_elements;
    for (int d = 0; d < shape.ndim; d++) room /= shape.of[d] = d == shape.ndim - 1 ? 1 : random_extent(room);
    if (shape.ndim) { /* the last takes up the room */
        const int64_t rest = is_large     ? room - random_below(room / 3 + 1)
                             : one_in(40) ? 0
                                          : random_extent(room);
        shape.of[shape.ndim - 1] = rest > 4 && one_in(2) ? rest / 4 * 4 : rest;
    }
    shuffle(shape.of, shape.ndim);
    return shape;
}

value *stored_input(kn_dtype dtype, const extents *shape) {
    const dense x = dense_new(dtype, shape);
    const int reach = ONE_OF(int, 2, 5, 5, 100);
    const int64_t lowest = is_unsigned(dtype) ? 0 : -reach, count = reach - lowest + 1;
    const double unit = is_exact(dtype) ? 1 : ONE_OF(double, 1, 1, 0.25, 0.1);
    const bool has_nan = one_in(12) && x.size && is_real_float(dtype) && !program.is_in_loop;
    const uint64_t structure = begin_data();
    for (int64_t i = 0; i < x.size; i++) {
        const double real = unit * (double)(lowest + random_below(count));
        x.at[i] = dtype == KN_BOOL
                      ? one_in(2)
                      : rounded_to(dtype, number_of(real, (long double)(lowest + random_below(count))));
    }
    if (has_nan) x.at[random_below(x.size)] = NAN;
    random_seed(structure);
    kn_array *stored = uploaded_dense(&x), *p = program.parameters, *i = p ? kn_int(s, program.names) : NULL;
    if (p && (dtype == KN_FLOAT64 || dtype == KN_COMPLEX128))
        stored = KN_FORMULA(
            s, "stored - p[i % len(p)] * reshape(2 + cos(arange(stored.size * 1.0)), stored.shape)", stored,
            p, i);
    return made(stored, x, "from_host");
}

value *cast(value *x, kn_dtype dtype) {
    return carrying(
        made(kn_astype(s, x->kiln, dtype), dense_cast(&x->host, dtype), scratch_text("astype(v%d)", x->name)),
        x);
}

dense positions_in(const extents *shape) {
    const dense x = dense_new(KN_INT64, shape);
    for (int64_t i = 0; i < x.size; i++) x.at[i] = (long double)i;
    return x;
}

value *input(kn_dtype dtype, const extents *shape) {
    switch (random_below(12)) {
    case 0: {
        const dense x = dense_new(dtype, shape);
        for (int64_t i = 0; i < x.size; i++) x.at[i] = 1;
        return made(kn_ones(s, NULL, dtype, shape->ndim, shape->of), x, "ones");
    }
    case 1: {
        kn_array *counted = kn_arange_i64(s, NULL, KN_INT64, 0, extents_size(shape), 1);
        return cast(
            made(kn_reshape(s, counted, shape->ndim, shape->of), positions_in(shape), "reshape(arange)"),
            dtype);
    }
    case 2:
    case 3: { /* column-major */
        extents reversed = *shape;
        int64_t axes[MOST_DIMS] = {0};
        for (int d = 0; d < shape->ndim; d++)
            axes[d] = shape->ndim - 1 - d, reversed.of[d] = shape->of[axes[d]];
        return with_axes(stored_input(dtype, &reversed), axes);
    }
    default: return stored_input(dtype, shape);
    }
}

/* A weak scalar, with the type on the host that it takes beside one of that type. */
value *weak(kn_dtype beside, double x) {
    const bool is_whole = x == floor(x);
    const dense host = dense_new(is_whole           ? (beside == KN_BOOL ? KN_INT64 : beside)
                                 : is_exact(beside) ? KN_FLOAT64
                                                    : beside,
                                 &(extents){0});
    host.at[0] = rounded_to(host.dtype, x);
    value *result = made(kn_zeros(s, NULL, host.dtype, 0, NULL), host, scratch_text("weak %g", x));
    result->kiln = is_whole ? kn_int(s, (int64_t)x) : kn_float(s, x);
    result->is_stand_in = true;
    return result;
}

value *new_input(void) {
    const extents shape = random_shape();
    return input(random_dtype(), &shape);
}

value *random_scalar(kn_dtype beside) {
    static const double wholes[] = {1, 2, 3, 0, 2}, fractions[] = {0.5, 0.3, 1.5};
    if (one_in(3)) return weak(beside, fractions[varying_below(COUNT_OF(fractions))]);
    return weak(beside, wholes[varying_below(COUNT_OF(wholes))]);
}
