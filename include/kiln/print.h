/* Arrays as text, laid out as NumPy's print does and whatever the locale. Of a large array, only the elements
 * shown are fetched. An array with no dimensions is a bare number, in the fewest digits that read back as the
 * same value of its type. */
#ifndef KILN_PRINT_H
#define KILN_PRINT_H

#include <kiln/base.h>
#include <stdio.h>

typedef struct kn_print_options {
    size_t size KN_ZERO;
    int64_t threshold KN_ZERO; /* an array of more elements is cut short with "..."; the default is 1000 */
    int edge_items KN_ZERO;    /* how many then remain at each end of an axis; 3 */
    int line_width KN_ZERO;    /* 75 */
    int precision KN_ZERO;     /* the most digits after the point; 8. Negative: all that a round trip needs */
    bool commas KN_ZERO;       /* put commas between elements, as NumPy's repr does */
    int indent KN_ZERO;        /* columns that the caller has filled on the first line, as with "array(" */
} kn_print_options;
#define KN_PRINT(...) KN_OPTIONS(kn_print_options, __VA_ARGS__)

/* Writes x and a newline to a stream, which is not flushed. If x fails, nothing is written. */
KN_API kn_status kn_print(FILE *stream, kn_array *x, const kn_print_options *options);

/* Writes the same text, without the newline, as snprintf would: at most `size` bytes, the last of them a
 * terminator. `length`, unless NULL, gets the length of the whole text, so the text was cut short if that is
 * `size` or more. With a size of 0, the buffer may be NULL. */
KN_API kn_status kn_format(char *buffer, size_t size, size_t *length, kn_array *x,
                           const kn_print_options *options);

#endif
