/* Floats as text, in NumPy's style. */
#ifndef KILN_IO_PRINT_NUMBER_H
#define KILN_IO_PRINT_NUMBER_H

#include <kiln/base.h>

enum { NUMBER_ROOM = 64 };

/* What the numbers of one array have in common, so that their points line up. */
typedef struct real_format {
    kn_dtype dtype;
    int precision;
    bool always_signed, is_scientific;
    int left, right; /* the characters before the point, and the digits after it */
    int exponent_digits;
} real_format;

/* Completes a format whose first three fields are set. The values are `stride` apart, and of its type. */
void real_format_fit(real_format *format, const double *values, int64_t count, int stride);

/* The suffix goes between the number and its padding. */
void real_format_apply(const real_format *format, double value, const char *suffix, char out[NUMBER_ROOM]);

/* A number that stands alone, in the fewest digits that identify it within its type. */
void format_lone_real(double value, kn_dtype dtype, bool always_signed, const char *after_whole_number,
                      char out[NUMBER_ROOM]);

#endif
