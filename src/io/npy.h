/* One array in the .npy format, whether it is a file or a member of a .npz file. */
#ifndef KILN_IO_NPY_H
#define KILN_IO_NPY_H

#include "io/file_call.h"

#include <kiln/io.h>

typedef struct npy_source {
    /* Gives the number of bytes read, 0 at the end, or -1 with the failure recorded. */
    int64_t (*read)(void *stream, void *data, size_t size);
    void *stream;
    uint64_t remaining; /* the most that it can still give */
} npy_source;

node *npy_read(call *c, kn_device *device, npy_source *source);

/* Row-major, little-endian elements with no header, as other formats have them, from an offset in a file. */
node *npy_read_elements(call *c, kn_device *device, int descriptor, int64_t start, kn_dtype dtype,
                        const shape *s);

/* One of so many equal parts of a file's rows. Loading fills in which rows those are. */
typedef struct npy_share {
    int part, parts;
    int64_t first, count;
} npy_share;

/* `share` is NULL for the whole array. */
node *npy_load(call *c, kn_device *device, const char *path, npy_share *share);

/* SciPy's sparse files name their format in a member that is a lone string of three letters. */
enum { NPY_TAG_LETTERS = 3 };
kn_status npy_read_tag(npy_source *source, char tag[NPY_TAG_LETTERS + 1]);

/* The bytes that x takes, header included. x has not failed. */
size_t npy_size(const kn_array *x);

/* Evaluates x into npy_size(x) bytes that the caller frees, or gives NULL with the failure recorded. */
char *npy_encode(kn_array *x);

#endif
