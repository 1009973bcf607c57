/* What evaluating arrays would run, as text for people. Its wording may change from one release to the next.
 *
 *     cpu: 1 kernel, 4000 bytes of new memory
 *     1. kernel: multiply, exp
 *        reads 4000 bytes
 *        stores float32 (1000,), 4000 bytes: it was asked for
 */
#ifndef KILN_EXPLAIN_H
#define KILN_EXPLAIN_H

#include <kiln/base.h>

/* The stages to show. With none chosen, the tasks are shown. With several, each has a heading. */
typedef struct kn_explain_options {
    size_t size KN_ZERO;
    bool graph KN_ZERO;   /* a line for each node, after the graph has been simplified */
    bool tasks KN_ZERO;   /* each kernel or call: what it fuses, its bytes, and why each value is stored */
    bool program KN_ZERO; /* the slots of memory, and which of them each task reads and writes */
    bool nests KN_ZERO;   /* the program, with the loop nests of each kernel */
} kn_explain_options;
#define KN_EXPLAIN(...) KN_OPTIONS(kn_explain_options, __VA_ARGS__)

/* Describes what kn_eval would do with these arrays, which must be on one device. It builds and launches no
 * kernel, and leaves the arrays as they are. An array that needs no work gets a line that says why.
 *
 * Writes as snprintf would: at most `size` bytes, the last of them a terminator. `length`, unless NULL, gets
 * the length of the whole text, so the text was cut short if that is `size` or more. With a size of 0, the
 * buffer may be NULL. The text does not end in a newline, and is empty after a failure. */
KN_API kn_status kn_explain(char *buffer, size_t size, size_t *length, int count, kn_array *const *arrays,
                            const kn_explain_options *options);

#endif
