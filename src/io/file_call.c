/* Beginning a public call on a file. */
#include "io/file_call.h"

#include <stdio.h>

call *file_call_begin(file_call *f, kn_scope *scope, const char *name, const char *path) {
    snprintf(f->heading, sizeof f->heading, "%s: %s", name, path ? path : "NULL");
    call *c = call_begin(&f->call, scope, f->heading);
    if (!path) call_record_failure(c, KN_ERROR_VALUE, "a path is needed");
    return c;
}
