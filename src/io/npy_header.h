/* The Python dictionary at the head of a .npy file. */
#ifndef KILN_IO_NPY_HEADER_H
#define KILN_IO_NPY_HEADER_H

#include "base/shape.h"

#define NPY_MAGIC "\x93NUMPY"
enum { NPY_MAGIC_BYTES = sizeof NPY_MAGIC - 1, NPY_WRITTEN_HEADER_ROOM = 512 };

typedef struct npy_header {
    kn_dtype dtype;
    int letter_bytes; /* instead of a type, for strings of three letters: 1, or 4 in Unicode */
    shape shape;
    bool is_swapped; /* the byte order is not this machine's */
    bool is_column_major;
} npy_header;

/* A file's byte as a message may quote it. */
static inline char printable(char c) { return c >= ' ' && c <= '~' ? c : '.'; }

kn_status npy_parse_header(const char *dictionary, npy_header *out);

/* Writes all that comes before row-major data in this machine's byte order, and gives its length. */
size_t npy_write_header(kn_dtype dtype, const shape *s, char out[NPY_WRITTEN_HEADER_ROOM]);

/* Writes the whole file of a lone string, and gives its length. */
size_t npy_write_tag(const char *tag, char out[NPY_WRITTEN_HEADER_ROOM]);

#endif
