/* Loading the files of scipy.sparse.save_npz. Each format becomes a list of entries, which is then checked.
 */
#include "base/util.h"
#include "io/sparse_files.h"

#include <inttypes.h>

typedef struct loading {
    kn_npz *archive;
    kn_device *device;
    bool is_vector; /* SciPy holds it as a row */
    int64_t rows, columns;
    node *row_indices, *column_indices, *values;
} loading;

static node *member(call *c, const loading *l, const char *name, int ndim) {
    node *x = npz_array(c, l->device, l->archive, name);
    if (x && x->shape.ndim != ndim)
        return REFUSE(c, KN_ERROR_FORMAT, "member '%s' has %d dimensions, not %d", name, x->shape.ndim, ndim);
    return x;
}

static node *integers(call *c, const loading *l, const char *name, int ndim) {
    node *x = member(c, l, name, ndim);
    if (x && dtype_kind_of(x->dtype) != KIND_INTEGER)
        return REFUSE(c, KN_ERROR_FORMAT, "member '%s' holds %s, not integers", name,
                      kn_dtype_name(x->dtype));
    return x;
}

static void read_shape(call *c, loading *l) {
    node *extents = integers(c, l, "shape", 1);
    if (extents && extents->size != 1 && extents->size != 2)
        call_record_failure(c, KN_ERROR_FORMAT, "the array has %" PRId64 " dimensions; a matrix has 2",
                            extents->size);
    if (!extents || c->status != KN_OK) return;
    l->is_vector = extents->size == 1;
    l->rows = l->is_vector ? 1 : integer_value(c, sliced(c, extents, 0, 0, 1, 1));
    l->columns = integer_value(c, sliced(c, extents, 0, !l->is_vector, 1, 1));
    call_extents(c, l->rows, l->columns);
}

static void read_coo(call *c, loading *l) {
    l->values = member(c, l, "data", 1);
    if (!npz_has(l->archive, "coords")) {
        l->row_indices = integers(c, l, "row", 1), l->column_indices = integers(c, l, "col", 1);
        return;
    }
    node *both = integers(c, l, "coords", 2);
    if (both && both->shape.extents[0] != 2 - l->is_vector)
        call_record_failure(c, KN_ERROR_FORMAT, "member 'coords' has shape %s", SHAPE_TEXT(&both->shape));
    if (c->status != KN_OK) return;
    l->row_indices = flattened(c, sliced(c, both, 0, 0, 1, 1));
    l->column_indices = flattened(c, sliced(c, both, 0, !l->is_vector, 1, 1));
    if (l->is_vector) l->row_indices = binary(c, OP_multiply, l->row_indices, weak_int(c, 0));
}

static void read_compressed(call *c, const loading *l, int64_t line_count, node **lines, node **indices) {
    *indices = integers(c, l, "indices", 1);
    *lines = lines_from_starts(c, integers(c, l, "indptr", 1), line_count, *indices, "index pointers");
}

static void read_csr(call *c, loading *l) {
    l->values = member(c, l, "data", 1);
    read_compressed(c, l, l->rows, &l->row_indices, &l->column_indices);
}

static void read_csc(call *c, loading *l) {
    l->values = member(c, l, "data", 1);
    read_compressed(c, l, l->columns, &l->column_indices, &l->row_indices);
}

/* Each element's row or column, from its block's. A block out of range stays so, and nothing overflows. */
static node *within_blocks(call *c, node *of_block, const shape *blocks, int axis, int64_t block_count) {
    of_block = binary(c, OP_minimum, converted(c, of_block, KN_UINT64), weak_int(c, block_count));
    node *first =
        binary(c, OP_multiply, converted(c, of_block, KN_INT64), weak_int(c, blocks->extents[axis]));
    if (!first) return NULL;
    return flattened(
        c, binary(c, OP_add, with_unit_axes(c, first, 6), positions_along(c, first->device, blocks, axis)));
}

static void read_bsr(call *c, loading *l) {
    node *blocks = member(c, l, "data", 3), *rows = NULL, *columns = NULL;
    if (!blocks) return;
    const int64_t height = blocks->shape.extents[1], width = blocks->shape.extents[2];
    if (height && width && l->rows % height == 0 && l->columns % width == 0)
        read_compressed(c, l, l->rows / height, &rows, &columns);
    if (!rows || columns->size != blocks->shape.extents[0]) {
        call_record_failure(c, KN_ERROR_FORMAT, "blocks of shape %s do not fit the matrix and its indices",
                            SHAPE_TEXT(&blocks->shape));
        return;
    }
    l->row_indices = within_blocks(c, rows, &blocks->shape, 1, l->rows / height);
    l->column_indices = within_blocks(c, columns, &blocks->shape, 2, l->columns / width);
    l->values = flattened(c, blocks);
}

/* Element j of a diagonal is in column j. As in SciPy, its zeros are padding. */
static void read_dia(call *c, loading *l) {
    node *diagonals = member(c, l, "data", 2),
         *offsets = converted(c, integers(c, l, "offsets", 1), KN_INT64);
    if (offsets && offsets->size != diagonals->shape.extents[0])
        call_record_failure(c, KN_ERROR_FORMAT, "%" PRId64 " offsets do not fit data of shape %s",
                            offsets->size, SHAPE_TEXT(&diagonals->shape));
    if (c->status != KN_OK) return;
    node *columns = positions_along(c, l->device, &diagonals->shape, 1);
    node *rows = binary(c, OP_subtract, columns, with_unit_axes(c, offsets, 2));
    node *is_inside =
        binary(c, OP_logical_and, binary(c, OP_less, converted(c, rows, KN_UINT64), weak_int(c, l->rows)),
               binary(c, OP_less, columns, weak_int(c, l->columns)));
    node *at = nonzero_positions(c, binary(c, OP_logical_and, is_inside, converted(c, diagonals, KN_BOOL)));
    l->row_indices = taken(c, flattened(c, rows), at, 0);
    l->column_indices = taken(c, flattened(c, columns), at, 0);
    l->values = evaluated(c, taken(c, flattened(c, diagonals), at, 0));
}

static void read_entries(call *c, loading *l) {
    static const struct {
        const char *tag;
        void (*read)(call *c, loading *l);
    } formats[] = {
        {"csr", read_csr}, {"csc", read_csc}, {"coo", read_coo}, {"bsr", read_bsr}, {"dia", read_dia}};
    char tag[NPY_TAG_LETTERS + 1] = "";
    if (!npz_has(l->archive, "format"))
        call_record_failure(c, KN_ERROR_FORMAT, "it has no member 'format', so it holds no sparse matrix");
    if (npz_tag(c, l->archive, "format", tag)) read_shape(c, l);
    for (int i = 0; i < LENGTH(formats) && c->status == KN_OK; i++)
        if (strcmp(tag, formats[i].tag) == 0) formats[i].read(c, l);
    if (!l->values)
        call_record_failure(c, KN_ERROR_FORMAT, "the format '%s' is none of csr, csc, coo, bsr and dia", tag);
}

kn_sparse *load_sparse_npz(call *c, kn_device *cpu, const char *path) {
    loading l = {.device = cpu};
    if (call_check(c, npz_open(path, &l.archive))) read_entries(c, &l);
    kn_npz_close(l.archive);
    kn_sparse *result =
        l.is_vector
            ? sparse_from_entries(c, l.columns, 1, l.column_indices, l.row_indices, l.values, NULL)
            : sparse_from_entries(c, l.rows, l.columns, l.row_indices, l.column_indices, l.values, NULL);
    const kn_status status = kn_sparse_status(result);
    if (status != KN_ERROR_VALUE && status != KN_ERROR_INDEX) return result;
    /* What would be a caller's mistake is here the file's. */
    error_record(KN_ERROR_FORMAT, "%s", kn_sparse_message(result));
    kn_sparse_release(result);
    return (kn_sparse *)array_failed(NULL);
}
