/* Watches a checked launch of a user's kernel for what would go wrong on a GPU. */
#ifndef KILN_BACKENDS_CPU_CHECKER_H
#define KILN_BACKENDS_CPU_CHECKER_H

#include "backends/cpu/blocks.h"

/* It lives in `memory`, of which it takes under 8 MiB. The buffers are the arrays, and then a check_report.
 */
kn_checker *checker_begin(void *memory, const kn_block *block, bool is_backwards, int array_count,
                          const bytes *buffers);

/* False once there is something to report. */
bool checker_end_block(kn_checker *checker);

#endif
