/* A CPU kernel as C, with explicit vectors, for the system's compiler. It gives the interpreter's bits. */
#ifndef KILN_CODEGEN_VECTORS_H
#define KILN_CODEGEN_VECTORS_H

#include "backends/cpu/compiled.h"
#include "ir/nest.h"

/* All that its code depends on, besides the nests. */
typedef struct vector_request {
    /* Extents, strides and offsets become constants. Words that vary between launches are 0 here, except that
     * a nest's number of rows is only cut down to MOST_ROWS_TOLD. */
    int64_t words[LAUNCH_MAX_WORDS];
    bool varies[LAUNCH_MAX_WORDS];
    int32_t register_bytes; /* on x86-64, 16 stands for any processor, and then no instruction is named */
    int32_t has_large_output;
} vector_request;

enum { MOST_ROWS_TOLD = 128 };

/* Defines a function for each nest that it can, and sets that one's span and line. False if it can do none.
 */
bool emit_vectors(const nest *first, const vector_request *request, compiled_nest *each, text *out);

#endif
