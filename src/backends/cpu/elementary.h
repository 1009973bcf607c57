/* The elementary functions of the C library, over strips of float32 or float64, within 4 ULP. */
#ifndef KILN_BACKENDS_CPU_ELEMENTARY_H
#define KILN_BACKENDS_CPU_ELEMENTARY_H

#include "backends/cpu/strip.h"

#include <kiln/base.h>

typedef struct elementary elementary;
struct elementary {
    /* Computes `count` elements, and may fill the rest of the last strip. `out` overlaps no operand. */
    void (*run)(const elementary *self, void *out, const operand *in, size_t count);
    void (*function)(void); /* the library function that `run` calls, if it calls one */
};

/* `name` is the C library's name for the double form, such as "atan2". */
elementary elementary_find_baseline(const char *name, kn_dtype dtype);
elementary elementary_find_avx2(const char *name, kn_dtype dtype);
elementary elementary_find_avx512(const char *name, kn_dtype dtype);

#endif
