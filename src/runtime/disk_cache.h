/* Compiled kernels on disk. The cache is disposable: any trouble with it is a miss, never an error. */
#ifndef KILN_RUNTIME_DISK_CACHE_H
#define KILN_RUNTIME_DISK_CACHE_H

#include "backends/backend.h"

/* On a hit, `binary` gets malloc'd bytes. */
bool disk_cache_find(const char *identity, bytes source, bytes *binary);
void disk_cache_store(const char *identity, bytes source, bytes binary);

#endif
