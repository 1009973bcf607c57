/* A user's kernel on the CPU: a function that runs one block. */
#ifndef KILN_BACKENDS_CPU_BLOCKS_H
#define KILN_BACKENDS_CPU_BLOCKS_H

#include "backends/backend.h"

#include <kiln/kernel.h>

enum { BLOCK_MAX_THREADS = 1024 };

/* The names of the two functions in a kernel that is built from text. */
#define BLOCK_ENTRY "kiln_block"
#define CHECKED_BLOCK_ENTRY "kiln_checked_block"

/* Each gives a malloc'd kernel. Its launches have a geometry, and `blocks` is the number of tasks to make. */
kn_status blocks_new(const kernel_signature *declared, kn_block_function *plain, kn_block_function *checked,
                     backend_kernel **kernel);
kn_status blocks_load(const kernel_signature *declared, bytes object, backend_kernel **kernel);
/* For KN_KERNEL's functions, which no flag of Kiln's has bounded: refuses any that would overflow a stack. */
kn_status blocks_measure(backend_kernel *kernel);
/* Whether the calling thread has the stack to run a block. */
bool blocks_fit_caller(const backend_kernel *kernel);
/* Unloads the kernel's code, if it is such a kernel and has any. */
void blocks_close(backend_kernel *kernel);

#endif
