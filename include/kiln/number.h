/* Single elements by value, for loops that take them one at a time. A number has no handle and no scope.
 *
 * Each kn_try_ function is a short cut that gives the very bits of the call that it stands for. It never
 * waits, allocates or fails. It returns false, having changed nothing, unless the elements are at hand on the
 * CPU and the call could not be refused: then make that call. In a step that is being recorded, it always
 * does. */
#ifndef KILN_NUMBER_H
#define KILN_NUMBER_H

#include <kiln/base.h>

typedef struct kn_number {
    kn_device *device; /* NULL: a weak scalar, which is a bool, an int64, a float64 or a complex128 */
    kn_dtype dtype;
    union {
        bool boolean;
        int8_t int8;
        int16_t int16;
        int32_t int32;
        int64_t int64;
        uint8_t uint8;   /* also the bits of an 8-bit float */
        uint16_t uint16; /* also the bits of a 16-bit float */
        uint32_t uint32;
        uint64_t uint64;
        float float32, complex64[2];
        double float64, complex128[2];
    } as;
} kn_number;

/* Reads x[position] now. It takes an index for each axis, and a negative one counts from the end:
 * kn_try_get(x, KN_INTS(i, -1), &number). */
KN_API bool kn_try_get(kn_array *x, int count, const int64_t *position, kn_number *out);

/* Writes x[position], as kn_assign does. */
KN_API bool kn_try_set(kn_array *x, int count, const int64_t *position, const kn_number *value);

/* As kn_elementwise. An operand must have a device. `out` may be one of them. */
KN_API bool kn_try_elementwise(int position, int count, const kn_number *operands, kn_number *out);

/* An array without dimensions, or a weak scalar. A step that is being recorded takes it for an array from
 * outside. */
KN_API kn_array *kn_from_number(kn_scope *scope, const kn_number *value);

#endif
