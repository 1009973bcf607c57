/* Saving .npy data. */
#include "io/npy.h"
#include "io/npy_header.h"
#include "io/replace.h"

#include <kiln/elementwise.h>
#include <kiln/eval.h>
#include <stdlib.h>

static kn_dtype saved_dtype(const kn_array *x) {
    return x->dtype == KN_FLOAT16 ? x->dtype : dtype_worked_in(x->dtype);
}

static size_t data_size(const kn_array *x) {
    return (size_t)kn_array_size(x) * kn_dtype_size(saved_dtype(x));
}

size_t npy_size(const kn_array *x) {
    char header[NPY_WRITTEN_HEADER_ROOM];
    return npy_write_header(saved_dtype(x), &x->shape, header) + data_size(x);
}

char *npy_encode(kn_array *x) {
    char *contents = malloc(NPY_WRITTEN_HEADER_ROOM + data_size(x));
    if (!contents) {
        (void)FAIL_HOST_MEMORY();
        return NULL;
    }
    const size_t header_size = npy_write_header(saved_dtype(x), &x->shape, contents);
    kn_array *saved = saved_dtype(x) == x->dtype ? kn_retain(x) : kn_astype(NULL, x, saved_dtype(x));
    const kn_status status = kn_to_host(saved, contents + header_size, data_size(x));
    kn_release(saved);
    if (status == KN_OK) return contents;
    free(contents);
    return NULL;
}

kn_status kn_save_npy(const char *path, kn_array *x) {
    BEGIN_FILE_CALL(NULL, "save_npy", path);
    if (!call_operand(c, x)) return call_end(c);
    char *contents = npy_encode(x);
    call_check(c, contents ? replace_with_bytes(path, contents, npy_size(x)) : error_status());
    free(contents);
    return call_end(c);
}
