/* The portable dialect as text, for users' kernels and for the library's own tiled ones. */
#ifndef KILN_CODEGEN_DIALECT_H
#define KILN_CODEGEN_DIALECT_H

#include "backends/backend.h"
#include "base/text.h"

typedef struct dialect_uses {
    int threads[3];
    bool atomics, warps, quantized, tiles, pipelines, products;
    bool fills_by_threads; /* it has loads that gather, compute or unpack */
    bool whole_rows;       /* it works along a product's rows, or has one as a factor */
    /* The arrays that stages are loaded from, and products stored to, have dense rows of whole pieces of 16
     * bytes, and each box starts at one. Leaving out the slow ways halves the time of a compile. */
    bool trusts_layouts;
} dialect_uses;

/* The type's name in a kernel. */
const char *dialect_type(kn_dtype dtype);

/* With tiles, a GPU's kernel must start with KN_BEGIN_BODY. */
void emit_portable_dialect(const dialect_uses *uses, kernel_language language, const device_facts *facts,
                           text *out);

#endif
