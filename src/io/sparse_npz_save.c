/* Saving a file that scipy.sparse.load_npz reads. */
#include "base/util.h"
#include "io/sparse_files.h"

#include <kiln/kiln.h>

kn_status kn_sparse_save_npz(const char *path, kn_sparse *matrix, const kn_save_npz_options *options) {
    BEGIN_FILE_CALL(NULL, "sparse_save_npz", path);
    kn_save_npz_options o;
    call_options(c, options, &o, sizeof o);
    const sparse s = matrix_to_save(c, matrix);
    const pattern *p = s.pattern;
    kn_device *cpu = NULL;
    if (!p || !call_check(c, kn_device_open("cpu", &cpu))) return call_end(c);
    static const char *const names[] = {"format", "shape", "indptr", "indices", "data", "_is_array"};
    kn_scope *own = kn_scope_new();
    kn_array *values = array_new(own, s.values);
    kn_array *members[] = {
        NULL,
        kn_from_host(own, cpu, KN_INT64, KN_INTS(2), KN_ITEMS(int64_t, p->rows, p->columns)),
        kn_sparse_row_starts(own, matrix),
        kn_sparse_column_indices(own, matrix),
        dtype_is_narrow(s.values->dtype) ? kn_astype(own, values, KN_FLOAT32) : values,
        kn_bool(own, true)};
    if (call_check(c, kn_scope_status(own)))
        call_check(c, npz_write(path, LENGTH(names), names, members, "csr", o.compressed));
    kn_scope_free(own);
    return call_end(c);
}
