/* The collectives. Sums that both MPI and NCCL can do are theirs, and so are broadcasts and equal shares. The
 * rest are exchanges of rows and Kiln's own reductions, so every type behaves alike by either route. */
#include "base/util.h"
#include "distributed/communicator.h"

#include <inttypes.h>
#include <stdio.h>

/* Up to here, a rank may as well fold everything itself, which takes one exchange instead of two. */
enum { FOLDED_WHOLE_BYTES = 256 << 10 };

static const struct {
    const char *name;
    op fold;
} ops[] = {{"sum", OP_add}, {"prod", OP_multiply}, {"max", OP_maximum}, {"min", OP_minimum}};

static const shape no_elements = {1, {0}};

#define ADD_TO_REQUEST(m, ...)                                                                               \
    snprintf((m)->own.request + strlen((m)->own.request), sizeof(m)->own.request - strlen((m)->own.request), \
             __VA_ARGS__)

static node *with_rows(call *c, node *x) {
    return x && !x->shape.ndim ? REFUSE(c, KN_ERROR_VALUE, "an array with no dimensions has no rows") : x;
}

static int64_t share_of(const meeting *m, int64_t rows, int rank) {
    return share_start(rows, rank + 1, m->group->size) - share_start(rows, rank, m->group->size);
}

static bool takes_equal_shares(const meeting *m, int64_t whole_bytes) {
    return m->own.by_nccl || whole_bytes <= LONGEST_MPI_BYTES;
}

/* The rows that group->rows_in counts, on the root or on every rank. Any other rank gets none. */
static node *collected(meeting *m, node *x, int root) {
    const kn_communicator *group = m->group;
    const int64_t own = group->rows_in[group->rank];
    bool are_equal = true;
    for (int r = 0; r < group->size; r++) {
        are_equal &= group->rows_in[r] == own;
        group->rows_out[r] = root == EVERY_RANK || root == r ? own : 0;
        if (root != EVERY_RANK && root != group->rank) group->rows_in[r] = 0;
    }
    if (!x || root != EVERY_RANK || !are_equal ||
        !takes_equal_shares(m, saturating_product((int64_t)node_bytes(x), group->size)))
        return exchanged(m, x, true);
    shape whole = x->shape;
    whole.extents[0] = saturating_product(own, group->size);
    return carried(m, MESSAGE_ALL_GATHER, x, &whole, 0);
}

static node *to_combine(meeting *m, kn_array *x, kn_collective_op how) {
    if ((unsigned)how >= LENGTH(ops))
        return REFUSE(m->c, KN_ERROR_VALUE, "the op must be sum, prod, max or min");
    ADD_TO_REQUEST(m, " by %s", ops[how].name);
    node *n = bring(m, call_operand(m->c, x));
    op fold = ops[how].fold;
    return foldable(m->c, n, &fold) ? n : NULL;
}

static bool is_their_sum(const node *x, kn_collective_op how) {
    return how == KN_COLLECTIVE_SUM && dtype_bytes(x->dtype) >= 4;
}

/* `parts` holds an array of this shape from each rank. */
static node *folded(meeting *m, node *parts, const shape *each, kn_collective_op how) {
    if (!parts) return NULL;
    node *by_rank = reshaped(m->c, parts, &(shape){2, {m->group->size, shape_size(each)}});
    return reshaped(m->c, reduced(m->c, by_rank, ops[how].fold, 1, false), each);
}

static node *scattered_fold(meeting *m, node *x, kn_collective_op how) {
    if (!x) return agree(m), NULL;
    const kn_communicator *group = m->group;
    const int64_t rows = x->shape.extents[0];
    shape own = x->shape;
    own.extents[0] = share_of(m, rows, group->rank);
    if (is_their_sum(x, how) && rows % group->size == 0 && takes_equal_shares(m, (int64_t)node_bytes(x)))
        return carried(m, MESSAGE_REDUCE_SCATTER, x, &own, 0);
    for (int r = 0; r < group->size; r++)
        group->rows_out[r] = share_of(m, rows, r), group->rows_in[r] = own.extents[0];
    return folded(m, exchanged(m, x, false), &own, how);
}

static node *combined(meeting *m, node *x, kn_collective_op how, int root) {
    if (!x) return agree(m), NULL;
    call *c = m->c;
    const kn_communicator *group = m->group;
    const bool gets_it = root == EVERY_RANK || root == group->rank;
    if (is_their_sum(x, how))
        return carried(m, root == EVERY_RANK ? MESSAGE_ALL_REDUCE : MESSAGE_REDUCE, x,
                       gets_it ? &x->shape : &no_elements, root);
    const bool is_small = node_bytes(x) <= FOLDED_WHOLE_BYTES / (size_t)group->size;
    node *part = is_small ? flattened(c, x) : scattered_fold(m, flattened(c, x), how);
    for (int r = 0; r < group->size; r++) group->rows_in[r] = is_small ? x->size : share_of(m, x->size, r);
    node *all = collected(m, part, root);
    return !gets_it ? all : is_small ? folded(m, all, &x->shape, how) : reshaped(c, all, &x->shape);
}

kn_array *kn_all_reduce(kn_scope *scope, kn_communicator *group, kn_array *x, kn_collective_op how,
                        kn_future **done) {
    BEGIN_CALL(scope, "all_reduce");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    return meeting_end(&m, combined(&m, to_combine(&m, x, how), how, EVERY_RANK), NULL, done);
}

kn_array *kn_reduce_to_root(kn_scope *scope, kn_communicator *group, kn_array *x, kn_collective_op how,
                            int root, kn_future **done) {
    BEGIN_CALL(scope, "reduce");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    if (is_a_rank(&m, root)) ADD_TO_REQUEST(&m, " to rank %d", root);
    return meeting_end(&m, combined(&m, to_combine(&m, x, how), how, root), NULL, done);
}

kn_array *kn_reduce_scatter(kn_scope *scope, kn_communicator *group, kn_array *x, kn_collective_op how,
                            kn_future **done) {
    BEGIN_CALL(scope, "reduce_scatter");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    return meeting_end(&m, scattered_fold(&m, with_rows(c, to_combine(&m, x, how)), how), NULL, done);
}

kn_array *kn_broadcast_from_root(kn_scope *scope, kn_communicator *group, kn_array *x, int root,
                                 kn_future **done) {
    BEGIN_CALL(scope, "broadcast");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    if (is_a_rank(&m, root)) ADD_TO_REQUEST(&m, " from rank %d", root);
    const bool is_root = root == group->rank;
    node *own = x || is_root ? placed(c, call_operand(c, x), group->device) : NULL;
    node *sent = is_root ? bring(&m, own) : (put_forward(&m, own), NULL);
    if (!agree(&m)) return meeting_end(&m, NULL, NULL, done);
    if (is_root) return meeting_end(&m, carried(&m, MESSAGE_BROADCAST, sent, &no_elements, root), own, done);
    return meeting_end(&m, carried(&m, MESSAGE_BROADCAST, nothing(&m), &m.own.shape, root), NULL, done);
}

kn_array *kn_all_gather(kn_scope *scope, kn_communicator *group, kn_array *x, kn_future **done) {
    BEGIN_CALL(scope, "all_gather");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    m.rows_may_differ = true;
    node *n = placed(c, call_operand(c, x), group->device);
    n = bring(&m, n && !n->shape.ndim ? flattened(c, n) : n);
    if (!agree(&m)) return meeting_end(&m, NULL, NULL, done);
    for (int r = 0; r < group->size; r++) group->rows_in[r] = group->terms[r].shape.extents[0];
    return meeting_end(&m, collected(&m, n, EVERY_RANK), NULL, done);
}

static void count_rows_out(meeting *m, int64_t total, const int64_t *rows) {
    int64_t left = total;
    for (int r = 0; r < m->group->size && left >= 0; r++) {
        m->group->rows_out[r] = rows ? rows[r] : share_of(m, total, r);
        left = m->group->rows_out[r] < 0 ? -1 : left - m->group->rows_out[r];
    }
    if (left)
        call_record_failure(m->c, KN_ERROR_VALUE,
                            "the ranks' rows must not be negative, and must add up to the array's %" PRId64,
                            total);
}

kn_array *kn_all_to_all(kn_scope *scope, kn_communicator *group, kn_array *x, const int64_t *rows,
                        kn_future **done) {
    BEGIN_CALL(scope, "all_to_all");
    meeting m;
    if (!meeting_begin(&m, c, group)) return meeting_end(&m, NULL, NULL, done);
    m.rows_may_differ = true;
    node *n = bring(&m, with_rows(c, call_operand(c, x)));
    if (n) count_rows_out(&m, n->shape.extents[0], rows);
    if (agree(&m))
        call_check(c, mpi_check(mpi.MPI_Alltoall(group->rows_out, 1, mpi.MPI_UINT64_T, group->rows_in, 1,
                                                 mpi.MPI_UINT64_T, group->control)));
    return meeting_end(&m, exchanged(&m, n, false), NULL, done);
}
