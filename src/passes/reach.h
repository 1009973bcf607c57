/* Which bytes of its buffers some rows of a nest may touch, by interval arithmetic on its indices. */
#ifndef KILN_PASSES_REACH_H
#define KILN_PASSES_REACH_H

#include "passes/program.h"

typedef struct reach {
    int64_t first, end;
    int slot, owner; /* the second is the caller's */
    bool is_written;
    bool is_known; /* or else it depends on a parameter, and may be anywhere */
} reach;

/* Gives their number, which is at most the nest's steps. Those that meet are merged. */
int find_reaches(const task *t, const nest *n, int64_t first_row, int64_t end_row, reach *out);
/* By slot, and then by first byte. */
void sort_reaches(reach *all, size_t count);

#endif
