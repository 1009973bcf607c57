/* A contraction's kernel as a callee. Its inputs are the two factors and then the sides, all as stacks of
 * matrices. */
#ifndef KILN_PASSES_TILED_CALL_H
#define KILN_PASSES_TILED_CALL_H

#include "codegen/contraction.h"
#include "primitives/call.h"

typedef struct tiled_arguments {
    int64_t tile; /* a type */
    int64_t batch, span;
    int64_t scalars[CONTRACTION_MOST_SCALARS];
    consumer consumer;
} tiled_arguments;

extern const callee tiled_callee;

#endif
