/* Arrays across processes: collectives on MPI and NCCL, and each rank's share of the data. A communicator
 * comes from kiln/mpi.h, the only header that needs MPI. docs/distributed.md has the whole picture.
 *
 * Every rank makes the same collective calls in the same order. A call returns once the ranks have compared
 * their arguments; if those disagree, or one rank's have failed, it fails on every rank, and the communicator
 * can still be used. The elements then move in order with the queue, so the result can be used at once.
 * Unless it is NULL, `done` gets a future for that work, which the caller releases. */
#ifndef KILN_DISTRIBUTED_H
#define KILN_DISTRIBUTED_H

#include <kiln/random.h>
#include <kiln/sparse.h>

/* Used by one thread at a time. */
typedef struct kn_communicator kn_communicator;

typedef struct kn_communicator_options {
    size_t size KN_ZERO;
    /* NULL: what KILN_DEVICE names, unless that is unset or "cuda". Then it is the GPU whose number is the
     * rank's on its machine, modulo the GPUs there, and becomes the default device if none is in use yet. */
    kn_device *device KN_ZERO;
    bool without_nccl KN_ZERO;
} kn_communicator_options;
#define KN_COMMUNICATOR(...) KN_OPTIONS(kn_communicator_options, __VA_ARGS__)

/* For bindings: what Kiln uses of an MPI library. The list only grows, at its end. */
// clang-format off
#define KN_MPI_NAMES(X) \
    X(MPI_Initialized) X(MPI_Finalized) X(MPI_Query_thread) X(MPI_Error_string) X(MPI_Comm_test_inter) \
    X(MPI_Comm_dup) X(MPI_Comm_split_type) X(MPI_Comm_free) X(MPI_Comm_rank) X(MPI_Comm_size) \
    X(MPI_Comm_set_errhandler) X(MPI_Comm_create_keyval) X(MPI_Comm_set_attr) X(MPI_Allreduce) X(MPI_Reduce) \
    X(MPI_Reduce_scatter_block) X(MPI_Bcast) X(MPI_Allgather) X(MPI_Alltoall) X(MPI_Sendrecv) \
    X(MPI_Isend) X(MPI_Request_free) X(MPI_Recv) \
    X(MPI_COMM_NULL) X(MPI_COMM_SELF) X(MPI_COMM_TYPE_SHARED) X(MPI_INFO_NULL) X(MPI_ERRORS_RETURN) \
    X(MPI_THREAD_MULTIPLE) X(MPI_PROC_NULL) X(MPI_ANY_SOURCE) X(MPI_SUM) X(MPI_BYTE) X(MPI_UINT32_T) \
    X(MPI_UINT64_T) X(MPI_FLOAT) X(MPI_DOUBLE) X(MPI_Test) X(MPI_Iprobe)
// clang-format on

/* What kn_communicator_from_mpi calls: `comm` and the value of each name above are converted to integers. */
KN_API kn_status kn_communicator_new(uintptr_t comm, int count, const uintptr_t *values,
                                     const kn_communicator_options *options, kn_communicator **communicator);

/* Waits for its work. Every rank calls it. NULL is allowed. */
KN_API void kn_communicator_free(kn_communicator *communicator);

/* This process's rank; 0 for NULL. */
KN_API int kn_communicator_rank(const kn_communicator *communicator);
/* The number of ranks; 0 for NULL. */
KN_API int kn_communicator_size(const kn_communicator *communicator);

/* This rank's device. */
KN_API kn_device *kn_communicator_device(const kn_communicator *communicator);

/* Whether collectives on that device go by NCCL, as they do if it is installed and each rank has a GPU of its
 * own. All others go by MPI, through the host. Either way a result is on its operand's device. */
KN_API bool kn_communicator_has_nccl(const kn_communicator *communicator);

/* The result keeps the operands' type. 16-bit floats accumulate in float32, and a NaN is never lost. */
typedef enum kn_collective_op {
    KN_COLLECTIVE_SUM = 0,
    KN_COLLECTIVE_PROD = 1,
    KN_COLLECTIVE_MAX = 2,
    KN_COLLECTIVE_MIN = 3
} kn_collective_op;

/* The ranks' arrays, combined element by element. */
KN_API kn_array *kn_all_reduce(kn_scope *scope, kn_communicator *communicator, kn_array *x,
                               kn_collective_op op, kn_future **done);

/* The same on the root. The others get an empty vector. */
KN_API kn_array *kn_reduce_to_root(kn_scope *scope, kn_communicator *communicator, kn_array *x,
                                   kn_collective_op op, int root, kn_future **done);

/* The same, but each rank gets its rows, as kn_share divides them. */
KN_API kn_array *kn_reduce_scatter(kn_scope *scope, kn_communicator *communicator, kn_array *x,
                                   kn_collective_op op, kn_future **done);

/* The root's x. The others pass NULL, and get it on the communicator's device, or an array like it. */
KN_API kn_array *kn_broadcast_from_root(kn_scope *scope, kn_communicator *communicator, kn_array *x, int root,
                                        kn_future **done);

/* The ranks' rows, of which each may have any number, in order of rank. A scalar counts as one row. */
KN_API kn_array *kn_all_gather(kn_scope *scope, kn_communicator *communicator, kn_array *x, kn_future **done);

/* Sends x's first rows[0] rows to rank 0, the next rows[1] to rank 1, and so on, and gives those that arrive,
 * in order of rank. NULL divides the rows as kn_share does. */
KN_API kn_array *kn_all_to_all(kn_scope *scope, kn_communicator *communicator, kn_array *x,
                               const int64_t *rows, kn_future **done);

/* These two involve only their two ranks, which may be one, and arrays arrive in the order that they were
 * sent. A send is buffered: it evaluates x, keeps a copy on the host until MPI has delivered it, and waits
 * for no other rank. The caller releases the future, which is never NULL. */
KN_API kn_future *kn_send(kn_communicator *communicator, kn_array *x, int to);
/* The array has the sender's shape and type, and is on the communicator's device. It fails if that rank
 * has freed the communicator, or is waiting to receive from this one. */
KN_API kn_array *kn_receive(kn_scope *scope, kn_communicator *communicator, int from, kn_future **done);

/* The rest give this rank its rows, on the communicator's device, without communicating. Ranks have
 * consecutive runs of rows, in order, which may be empty. Unless it is NULL, `range` gets this rank's. */

typedef struct kn_range {
    int64_t first, count;
} kn_range;

/* This rank's share of so many items. The first `total % ranks` ranks have one more than the others. */
KN_API kn_range kn_share(const kn_communicator *communicator, int64_t total);

/* Of an array that is lazy, only these rows are ever computed. */
KN_API kn_array *kn_share_rows(kn_scope *scope, const kn_communicator *communicator, kn_array *x);

/* Of the draw that kn_random would make with these arguments. */
KN_API kn_array *kn_share_random(kn_scope *scope, const kn_communicator *communicator, kn_dtype dtype,
                                 int ndim, const int64_t *shape, const kn_distribution *distribution,
                                 kn_key key);

/* Of a .npy file, of which it reads only the header and these rows. */
KN_API kn_array *kn_share_npy(kn_scope *scope, const kn_communicator *communicator, const char *path,
                              kn_range *range);

/* Of a sparse matrix, cut so that the ranks have as nearly equal numbers of entries as whole rows allow. */
KN_API kn_sparse *kn_share_sparse(kn_scope *scope, const kn_communicator *communicator, kn_sparse *matrix,
                                  kn_range *range);

#endif
