/* One array in the .npy format, whether it is a file or a member of a .npz file. */
#ifndef KILN_IO_NPY_H
#define KILN_IO_NPY_H

#include "ops/call.h"

typedef struct npy_source {
    /* Gives the number of bytes read, 0 at the end, or -1 with the failure recorded. */
    int64_t (*read)(void *stream, void *data, size_t size);
    void *stream;
    uint64_t remaining; /* the most that it can still give */
} npy_source;

node *npy_read(call *c, kn_device *device, npy_source *source);

/* The bytes that x takes, header included. x has not failed. */
size_t npy_size(const kn_array *x);

/* Evaluates x into npy_size(x) bytes that the caller frees, or gives NULL with the failure recorded. */
char *npy_encode(kn_array *x);

/* A call's name with the path after it, to head its messages. */
typedef struct file_call_name {
    char chars[ERROR_MESSAGE_BYTES / 2];
} file_call_name;
file_call_name name_file_call(const char *name, const char *path);

#endif
