/* Source text for a GPU. */
#ifndef KILN_CODEGEN_EMIT_H
#define KILN_CODEGEN_EMIT_H

#include "backends/backend.h"
#include "base/text.h"
#include "ir/nest.h"

/* Appends a whole program whose entry point runs the nest. */
kn_status emit_kernel(const nest *n, kernel_language language, bool has_float64, text *out);

#endif
