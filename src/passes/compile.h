/* From a captured graph to a program. */
#ifndef KILN_PASSES_COMPILE_H
#define KILN_PASSES_COMPILE_H

#include "passes/capture.h"
#include "passes/program.h"

/* Working memory, which is large, and so is kept between compiles. It is released with free. */
typedef struct workspace workspace;
workspace *workspace_new(void);

/* What people are told of a compile. Either may be NULL. */
typedef struct reports {
    text *graph; /* after the passes that rewrite it */
    text *tasks; /* what each fuses, the bytes that it moves, and why its outputs are stored */
} reports;

/* The program takes over the assumptions, even if it fails. Needs the device's lock. */
kn_status compile(workspace *w, const capture *source, assumptions assumed, reports wanted, program **out);

#endif
