/* A rank's rows of an array, a draw, a file or a sparse matrix. */
#include "base/util.h"
#include "distributed/communicator.h"
#include "io/npy.h"
#include "sparse/matrix.h"

kn_range kn_share(const kn_communicator *group, int64_t total) {
    if (!group || total < 0) return (kn_range){0, 0};
    const int64_t first = share_start(total, group->rank, group->size);
    return (kn_range){first, share_start(total, group->rank + 1, group->size) - first};
}

static bool call_group(call *c, const kn_communicator *group) {
    return group || REFUSE(c, KN_ERROR_VALUE, "the communicator is NULL");
}

static node *part_of(call *c, const kn_communicator *group, node *x, int axis, int64_t first, int64_t count) {
    return moved(c, sliced(c, x, axis, count ? first : 0, count, 1), group->device);
}

kn_array *kn_share_rows(kn_scope *scope, const kn_communicator *group, kn_array *x) {
    BEGIN_CALL(scope, "share_rows");
    node *n = call_group(c, group) ? call_operand(c, x) : NULL;
    if (n && !n->shape.ndim) n = REFUSE(c, KN_ERROR_VALUE, "an array with no dimensions has no rows");
    const kn_range own = kn_share(group, n ? n->shape.extents[0] : 0);
    return call_result(c, n ? part_of(c, group, n, 0, own.first, own.count) : NULL);
}

kn_array *kn_share_random(kn_scope *scope, const kn_communicator *group, kn_dtype dtype, int ndim,
                          const int64_t *extents, const kn_distribution *distribution, kn_key key) {
    kn_array *whole = kn_random(NULL, kn_communicator_device(group), dtype, ndim, extents, distribution, key);
    kn_array *own = kn_share_rows(scope, group, whole);
    kn_release(whole);
    return own;
}

kn_array *kn_share_npy(kn_scope *scope, const kn_communicator *group, const char *path, kn_range *range) {
    BEGIN_FILE_CALL(scope, "share_npy", path);
    npy_share share = {kn_communicator_rank(group), kn_communicator_size(group), 0, 0};
    node *n = call_group(c, group) ? npy_load(c, group->device, path, &share) : NULL;
    if (range) *range = (kn_range){share.first, share.count};
    return call_result(c, n);
}

/* A row goes to the rank whose equal share of the entries holds its middle. */
static int64_t first_row(call *c, const pattern *p, int rank, int ranks) {
    if (!p->entries || rank == ranks) return share_start(p->rows, rank, ranks);
    node *starts = converted(c, p->row_starts, KN_INT64);
    node *middles =
        binary(c, OP_add, sliced(c, starts, 0, 0, p->rows, 1), sliced(c, starts, 0, 1, p->rows, 1));
    node *are_earlier = binary(c, OP_less, middles, weak_int(c, share_start(2 * p->entries, rank, ranks)));
    return integer_value(c, reduced(c, converted(c, are_earlier, KN_INT64), OP_add, 1, false));
}

kn_sparse *kn_share_sparse(kn_scope *scope, const kn_communicator *group, kn_sparse *matrix,
                           kn_range *range) {
    BEGIN_CALL(scope, "share_sparse");
    if (range) *range = (kn_range){0, 0};
    const sparse whole = call_group(c, group) ? sparse_operand(c, matrix) : (sparse){0};
    const pattern *p = whole.pattern;
    if (!p) return sparse_result(c, NULL, NULL);
    const int64_t first = first_row(c, p, group->rank, group->size);
    const int64_t rows = first_row(c, p, group->rank + 1, group->size) - first;
    if (c->status != KN_OK) return sparse_result(c, NULL, NULL);
    const int64_t start = integer_value(c, sliced(c, p->row_starts, 0, first, 1, 1));
    const int64_t entries = integer_value(c, sliced(c, p->row_starts, 0, first + rows, 1, 1)) - start;
    if (c->status != KN_OK) return sparse_result(c, NULL, NULL);

    /* Copies, so that the whole matrix can go. */
    node *starts =
        binary(c, OP_subtract, part_of(c, group, p->row_starts, 0, first, rows + 1), weak_int(c, start));
    node *columns = detached(c, part_of(c, group, p->column_indices, 0, start, entries));
    node *values = part_of(c, group, whole.values, whole.values->shape.ndim - 1, start, entries);
    values = evaluated(c, detached(c, values));
    pattern *own = pattern_new(c, rows, p->columns, starts, NULL, columns);
    if (range && own) *range = (kn_range){first, rows};
    kn_sparse *result = sparse_result(c, own, values);
    pattern_release(own);
    return result;
}
