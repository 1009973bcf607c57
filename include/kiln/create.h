/* Making arrays. A shape is a count and a pointer, which KN_INTS(3, 4) writes; (0, NULL) is a scalar's. */
#ifndef KILN_CREATE_H
#define KILN_CREATE_H

#include <kiln/base.h>

/* Weak scalars behave as Python's numbers do in NumPy: they have no device, and take the type of the array
 * that they meet if it is of their kind or a higher one. An elementwise operation on weak scalars alone gives
 * a weak scalar. */

/* A weak truth value. */
KN_API kn_array *kn_bool(kn_scope *scope, bool value);
/* A weak integer. */
KN_API kn_array *kn_int(kn_scope *scope, int64_t value);
/* A weak integer that may exceed INT64_MAX. */
KN_API kn_array *kn_uint(kn_scope *scope, uint64_t value);
/* A weak real number. */
KN_API kn_array *kn_float(kn_scope *scope, double value);
/* A weak complex number. */
KN_API kn_array *kn_complex(kn_scope *scope, double real, double imaginary);

/* Copies row-major data from the host. */
KN_API kn_array *kn_from_host(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim,
                              const int64_t *shape, const void *data);

typedef struct kn_wrap_options {
    size_t size KN_ZERO;
    kn_device *device KN_ZERO;      /* whose memory it is. Here alone, NULL means the CPU */
    const int64_t *strides KN_ZERO; /* in elements, of any sign; NULL means row-major */
    int64_t offset KN_ZERO;         /* in elements, from `data` to the first one */
    bool read_only KN_ZERO;         /* refuse writes */
    /* Called once, on any thread, when Kiln is done with the memory: also if wrapping fails. If work
     * on it is still queued when the last array goes, that is at a later call on the device, such as a wait.
     */
    void (*deleter)(void *context) KN_ZERO;
    void *context KN_ZERO;
} kn_wrap_options;
#define KN_WRAP(...) KN_OPTIONS(kn_wrap_options, __VA_ARGS__)

/* Uses the caller's memory without copying: a pointer aligned for the type, or on OpenCL a cl_mem.
 * Expressions read it when they are evaluated, and a write to the returned handle lands in it. */
KN_API kn_array *kn_wrap(kn_scope *scope, kn_dtype dtype, int ndim, const int64_t *shape, void *data,
                         const kn_wrap_options *options);

/* Every element is `value`, which has no dimensions and must fit the type, as in kn_assign. The default type
 * is the value's. */
KN_API kn_array *kn_full(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *shape,
                         kn_array *value);

/* Every element is 0. Here and below, the default type is float64 unless said otherwise. */
KN_API kn_array *kn_zeros(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *shape);

/* Every element is 1. */
KN_API kn_array *kn_ones(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *shape);

/* start, start + step, ... up to but without stop. */
KN_API kn_array *kn_arange(kn_scope *scope, kn_device *device, kn_dtype dtype, double start, double stop,
                           double step);

/* The same in exact integer arithmetic. The default type is int64. */
KN_API kn_array *kn_arange_i64(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t start,
                               int64_t stop, int64_t step);

/* `count` evenly spaced values from start; the last is stop itself if `endpoint` is set. */
KN_API kn_array *kn_linspace(kn_scope *scope, kn_device *device, kn_dtype dtype, double start, double stop,
                             int64_t count, bool endpoint);

/* Ones on one diagonal, above the main one if `offset` is positive, and zeros elsewhere. */
KN_API kn_array *kn_eye(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t rows, int64_t columns,
                        int64_t offset);

/* A new handle with the same value, which later writes to x do not reach. Only shared memory is really
 * copied. */
KN_API kn_array *kn_copy(kn_scope *scope, kn_array *x);

/* The same value on a device. Between two devices, it waits for x to be computed. */
KN_API kn_array *kn_to_device(kn_scope *scope, kn_array *x, kn_device *device);

#endif
