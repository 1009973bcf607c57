/* The runs of a CPU program as C, from the op table's forms. */
#ifndef KILN_CODEGEN_RUNS_H
#define KILN_CODEGEN_RUNS_H

#include "backends/cpu/program.h"
#include "base/text.h"

/* Defines a compiled_run for each, named as RUN_NAME has it. `p` was made from `n`. */
void emit_runs(const nest *n, const program *p, text *out);

#endif
