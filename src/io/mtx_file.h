/* The text of a Matrix Market file, which may be gzipped or come through a pipe. */
#ifndef KILN_IO_MTX_FILE_H
#define KILN_IO_MTX_FILE_H

#include "io/mtx.h"

/* Gives the text as mtx_parse takes it. The caller frees it, after a failure too. */
kn_status mtx_read_file(const char *path, mtx_means means, char **text, size_t *size);

#endif
