/* A public call on a file. Its messages begin with its name and the path. */
#ifndef KILN_IO_FILE_CALL_H
#define KILN_IO_FILE_CALL_H

#include "ops/call.h"

typedef struct file_call {
    call call;
    char heading[ERROR_MESSAGE_BYTES / 2];
} file_call;

/* As BEGIN_CALL. If the path is NULL, the call has failed. */
#define BEGIN_FILE_CALL(scope, name, path) \
    file_call this_call;                   \
    call *c = file_call_begin(&this_call, scope, name, path)

call *file_call_begin(file_call *f, kn_scope *scope, const char *name, const char *path);

#endif
