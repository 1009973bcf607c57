/* Files for the C compiler's output, on hosts whose temporary folder may be read-only or noexec. */
#ifndef KILN_BACKENDS_CPU_TEMPORARY_H
#define KILN_BACKENDS_CPU_TEMPORARY_H

#include <kiln/base.h>
#include <limits.h>

typedef struct temporary_file {
    char path[PATH_MAX];
    const char *folder; /* NULL if it is in memory */
    int descriptor;
} temporary_file;

/* In the first of TMPDIR and the system's temporary folders that takes one. */
kn_status temporary_create(temporary_file *file);
/* In no folder. It needs /proc, and its path is one that no earlier file has had. */
kn_status temporary_create_in_memory(temporary_file *file);
void temporary_discard(const temporary_file *file);

#endif
