/* Seeded random programs, run by Kiln on the default device and by the unfused reference, which must agree
 * exactly. KILN_TEST_SEED=n replays one program, and KILN_TEST_FIRST_SEED=n moves on to others. */
#ifndef KILN_TESTS_PROGRAMS_RUN_H
#define KILN_TESTS_PROGRAMS_RUN_H

#include "support.h"

typedef struct program_family {
    int64_t most_elements; /* of an input */
    int most_steps;
    int most_turns;         /* of a loop, or 0 for none */
    int reruns;             /* of each structure, with other scalars, offsets and data */
    bool is_unchecked;      /* the device computes nothing, so values are evaluated but not compared */
    bool is_differentiated; /* it runs in forward and in reverse mode, which must agree too */
} program_family;
#define FAMILY(...) ((program_family){__VA_ARGS__})

void run_programs(int count, program_family family);

/* Loops of random stencils on grids of about so many cells. Gives how many took fewer launches than steps. */
int run_stencils(int count, int64_t cells);

#endif
