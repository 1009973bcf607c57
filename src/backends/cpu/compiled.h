/* What a nest that has been compiled whole is given, and how the interpreter's program comes to call it. */
#ifndef KILN_BACKENDS_CPU_COMPILED_H
#define KILN_BACKENDS_CPU_COMPILED_H

#include "backends/backend.h"
#include "backends/cpu/strip.h"

/* An output this large will have left the caches before anything reads it, so its stores bypass them. */
enum { STREAM_FROM_BYTES = 32 << 20 };

/* kernels/dialect_vectors.h repeats it. */
typedef struct nest_call {
    const bytes *buffers;
    const int64_t *words;
    char *scratch;
    /* Does an op, a cast or a draw with the interpreter's loop. A draw's index is base + slope * lane. */
    void (*assist)(const struct nest_call *call, int step, void *out, const operand *in, int64_t base,
                   int64_t slope, size_t count);
    const void *program;
    bool may_stream;
} nest_call;

#define COMPILED_NEST_NAME "nest_%d"

/* Its code takes the rows from `first` up to `end`. It needs `span` of them at a time within each `line`. */
typedef struct compiled_nest {
    void (*run)(const nest_call *call, int64_t first, int64_t end); /* NULL: it is interpreted */
    int64_t line, span;                                             /* a line of 0 is all the rows */
} compiled_nest;

#endif
