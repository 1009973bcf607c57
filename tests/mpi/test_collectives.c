/* Collectives and shares, on any number of ranks, against what one process computes. */
#include "support.h"

#include <kiln/mpi.h>

static kn_communicator *ranks;
static int me, size;

static void finish(void) { kn_communicator_free(ranks), MPI_Finalize(); }

static void join(void) {
    if (ranks) return;
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    assert_ok(kn_communicator_from_mpi(MPI_COMM_WORLD, NULL, &ranks));
    me = kn_communicator_rank(ranks), size = kn_communicator_size(ranks);
    printf("rank %d of %d, by %s\n", me, size, kn_communicator_has_nccl(ranks) ? "NCCL" : "MPI");
    atexit(finish);
}

#define PART(x, ...) kn_index(s, x, KN_INDEX(__VA_ARGS__))

TEST(reductions_match_one_process) {
    join();
    kn_array *(*const folds[])(kn_scope *, kn_array *, const kn_reduce_options *) = {kn_sum, kn_prod, kn_max,
                                                                                     kn_min};
    const int64_t lengths[] = {0, 1, 6, 20001};
    for (kn_dtype t = KN_BOOL; t <= KN_COMPLEX128; t++)
        for (int i = 0; i < COUNT_OF(lengths) && (runs_on("cpu") || t == KN_FLOAT32 || t == KN_INT64); i++) {
            kn_array *all = random_array(KN_INT8, KN_INTS(size, lengths[i], 2), 0, 3);
            all = kn_astype(s, all, t);
            for (kn_collective_op op = 0; op < (t >= KN_COMPLEX64 || !runs_on("cpu") ? 2 : 4); op++) {
                describe_case("%s, op %d, %d rows", kn_dtype_name(t), op, (int)lengths[i]);
                kn_array *own = PART(all, KN_AT(me));
                kn_array *whole = kn_astype(s, folds[op](s, all, KN_REDUCE(KN_AXES(0))), t);
                kn_future *done = NULL;
                assert_same(kn_all_reduce(s, ranks, own, op, &done), whole);
                assert_ok(kn_future_wait(done));
                kn_future_release(done);
                assert_same(kn_reduce_scatter(s, ranks, own, op, NULL), kn_share_rows(s, ranks, whole));
                assert_same(kn_reduce_to_root(s, ranks, own, op, size - 1, NULL),
                            me == size - 1 ? whole : kn_zeros(s, NULL, t, KN_INTS(0)));
            }
        }
    assert_values(kn_all_reduce(s, ranks, kn_float(s, me == size / 2 ? NAN : 1), KN_COLLECTIVE_MAX, NULL),
                  NAN);
}

TEST(rows_arrive_in_order) {
    join();
    for (int64_t rows = 0; rows < 30000; rows = rows * 5 + 1) {
        kn_array *whole = counting(KN_INT32, KN_INTS(rows, 3));
        assert_same(kn_all_gather(s, ranks, kn_share_rows(s, ranks, whole), NULL), whole);
        assert_same(kn_broadcast_from_root(s, ranks, me == size - 1 ? whole : NULL, size - 1, NULL), whole);
        kn_array *by_rank = counting(KN_INT32, KN_INTS(size, rows));
        const kn_range own = kn_share(ranks, rows);
        assert_same(
            kn_all_to_all(s, ranks, PART(by_rank, KN_AT(me)), NULL, NULL),
            kn_reshape(s, PART(by_rank, KN_ALL, KN_RANGE(own.first, own.first + own.count)), KN_INTS(-1)));
        int64_t *to_next = scratch((size_t)size * sizeof *to_next);
        to_next[(me + 1) % size] = rows;
        assert_same(kn_all_to_all(s, ranks, PART(by_rank, KN_AT(me)), to_next, NULL),
                    PART(by_rank, KN_AT((me + size - 1) % size)));
        if (me > 0) assert_same(kn_receive(s, ranks, me - 1, NULL), whole);
        kn_future *sent = kn_send(ranks, whole, me + 1);
        assert_status(kn_future_wait(sent), me + 1 < size ? KN_OK : KN_ERROR_VALUE,
                      me + 1 < size ? "" : "no rank");
        kn_future_release(sent);
    }
}

static void send_to(int rank, kn_array *x) { kn_future_release(kn_send(ranks, x, rank)); }

TEST(ranks_may_all_send_first) {
    join();
    const int next = (me + 1) % size, previous = (me + size - 1) % size;
    for (int64_t rows = 0; rows < 200000; rows = 300 * rows + 1) {
        kn_array *by_rank = counting(KN_INT32, KN_INTS(rows, size));
        send_to(next, PART(by_rank, KN_ALL, KN_AT(me)));
        send_to(previous, kn_int(s, me));
        kn_future *done = NULL;
        assert_same(kn_receive(s, ranks, previous, &done), PART(by_rank, KN_ALL, KN_AT(previous)));
        assert_ok(kn_future_wait(done));
        kn_future_release(done);
        assert_values(kn_receive(s, ranks, next, NULL), next);
    }
    for (int i = 0; i < 20 * size; i++) /* each to each, in an order of its own; the fourth has failed */
        send_to(i * (me % 2 ? size - 1 : 1) % size, i / size == 3 ? NULL : kn_int(s, i / size * 10 + me));
    for (int i = 0; i < 20 * size; i++) {
        const int from = (me + i / 20) % size;
        kn_array *x = kn_receive(s, ranks, from, NULL);
        if (i % 20 == 3) assert_fails(x, KN_ERROR_VALUE, "is NULL");
        else assert_values(x, i % 20 * 10 + from);
    }
    assert_fails(kn_receive(s, ranks, me, NULL), KN_ERROR_VALUE, "sent nothing to itself");
}

static kn_array *summed(kn_array *x) { return kn_all_reduce(s, ranks, x, KN_COLLECTIVE_SUM, NULL); }

static kn_communicator *another_communicator(void) {
    kn_communicator *other = NULL;
    assert_ok(kn_communicator_from_mpi(MPI_COMM_WORLD, NULL, &other));
    return other;
}

/* The longer arrays are too long for MPI to send before their receive. */
TEST(anything_may_come_between_a_send_and_its_receive) {
    join();
    kn_communicator *other = another_communicator();
    for (int64_t length = 0; length < 500000; length = 600 * length + 1) {
        kn_array *x = counting(KN_INT32, KN_INTS(length)), *sent = kn_copy(s, x);
        if (me == 0) send_to(size - 1, sent), send_to(size - 1, kn_int(s, 7));
        if (me == size - 1) kn_future_release(kn_send(other, kn_int(s, 8), 0));
        assert_ok(kn_assign(sent, 0, NULL, kn_int(s, -1)));
        assert_values(summed(kn_int(s, 1)), size);
        MPI_Barrier(MPI_COMM_WORLD);
        if (me == 0) assert_values(kn_receive(s, other, size - 1, NULL), 8);
        if (me == size - 1) assert_same(kn_receive(s, ranks, 0, NULL), x);
        assert_values(kn_broadcast_from_root(s, other, kn_int(s, me), size - 1, NULL), size - 1);
        if (me == size - 1) assert_values(kn_receive(s, ranks, 0, NULL), 7);
    }
    kn_communicator_free(other);
}

TEST(sends_outlive_their_communicator_and_need_not_be_received) {
    join();
    kn_communicator *other = another_communicator();
    kn_array *x = counting(KN_INT32, KN_INTS(300000));
    for (int rank = 1; me == 0 && rank < size; rank++) kn_future_release(kn_send(other, x, rank));
    if (me == 0) kn_communicator_free(other);
    MPI_Barrier(MPI_COMM_WORLD);
    if (me == 1) {
        assert_same(kn_receive(s, other, 0, NULL), x);
        assert_fails(kn_receive(s, other, 0, NULL), KN_ERROR_VALUE, "rank 0 has freed");
    }
    if (me != 0) kn_communicator_free(other);
    assert_values(summed(kn_int(s, 1)), size);
}

static kn_status summing_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *context) {
    (void)key, (void)context;
    return kn_array_status(*outputs = kn_all_reduce(scope, ranks, *inputs, KN_COLLECTIVE_SUM, NULL));
}

TEST(one_ranks_mistake_fails_all) {
    join();
    const bool errs = me == size - 1;
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    assert_fails(summed(errs ? NULL : x), KN_ERROR_VALUE, "is NULL");
    assert_fails(summed(kn_take(s, x, VECTOR(KN_INT32, errs ? 9 : 0), 0)), KN_ERROR_INDEX, "index 9");
    assert_fails(kn_all_reduce(s, NULL, x, KN_COLLECTIVE_SUM, NULL), KN_ERROR_VALUE, "communicator is NULL");
    kn_recording *recording = NULL;
    assert_status(kn_record(summing_step, 1, &x, 1, NULL, &recording), KN_ERROR_VALUE, "other ranks");
    if (size > 1) {
        assert_fails(summed(errs ? VECTOR(KN_FLOAT32, 1) : x), KN_ERROR_VALUE, "shape (1,)");
        assert_fails(summed(errs ? VECTOR(KN_INT8, 1, 2) : x), KN_ERROR_TYPE, "int8");
        assert_fails(errs ? kn_all_gather(s, ranks, x, NULL) : summed(x), KN_ERROR_VALUE, "all_gather");
        assert_fails(kn_all_reduce(s, ranks, x, errs, NULL), KN_ERROR_VALUE, "by prod");
        assert_fails(kn_broadcast_from_root(s, ranks, x, me, NULL), KN_ERROR_VALUE, "from rank 1");
        assert_fails(kn_all_gather(s, ranks, counting(KN_INT8, KN_INTS(1, 1 + errs)), NULL), KN_ERROR_VALUE,
                     "(1, 2)");
        if (me < 2) assert_fails(kn_receive(s, ranks, 1 - me, NULL), KN_ERROR_VALUE, "disagree");
    }
    assert_values(summed(x), size, 2 * size);
}

/* MPI's profiling interface lets a program stand in for any of its functions. */
static bool links_are_down;
int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    return links_are_down ? MPI_ERR_OTHER : PMPI_Bcast(data, count, type, root, comm);
}

static kn_status summed_over_ranks(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                   void *unused) {
    (void)key, (void)unused;
    outputs[0] = kn_all_reduce(scope, ranks, inputs[0], KN_COLLECTIVE_SUM, NULL);
    return KN_OK;
}

TEST(collectives_run_in_loops_but_have_no_derivative) {
    join();
    kn_array *x = kn_ones(s, NULL, KN_FLOAT64, 0, NULL), *y = NULL;
    assert_status(kn_grad(s, summed_over_ranks, 1, &x, &y, NULL), KN_ERROR_VALUE,
                  "all_reduce: no derivative passes");
    assert_ok(kn_loop(s, summed_over_ranks, 5, 1, &x, 1, &y, NULL));
    assert_values(y, pow(size, 5));
}

TEST(a_failed_transfer_fails_its_result) {
    join();
    if (kn_communicator_has_nccl(ranks)) skip_because("the elements go by NCCL");
    kn_future *done = NULL;
    links_are_down = true;
    kn_array *x = kn_broadcast_from_root(s, ranks, VECTOR(KN_INT8, 1), 0, &done);
    assert_status(kn_future_wait(done), KN_ERROR_DEVICE, "MPI failed");
    links_are_down = false;
    if (me) assert_fails(x, KN_ERROR_DEVICE, "MPI failed");
    kn_future_release(done);
}

TEST(shares_make_up_the_whole) {
    join();
    for (int64_t rows = 0; rows < 8; rows = 2 * rows + 1) {
        const kn_key key = kn_key_from_seed(3);
        kn_array *whole = kn_random(s, NULL, KN_FLOAT32, KN_INTS(rows, 5), KN_DISTRIBUTION(KN_UNIFORM), key);
        kn_array *own =
            kn_share_random(s, ranks, KN_FLOAT32, KN_INTS(rows, 5), KN_DISTRIBUTION(KN_UNIFORM), key);
        assert_same(kn_all_gather(s, ranks, own, NULL), whole);
        assert_ok(kn_save_npy(scratch_path("x.npy"), whole));
        assert_same(kn_share_npy(s, ranks, scratch_path("x.npy"), NULL), own);
    }
    for (int64_t n = 1; n < 50; n *= 40) {
        kn_array *triangle = kn_tril(s, kn_ones(s, NULL, KN_FLOAT32, KN_INTS(n, n)), 0);
        kn_sparse *whole = kn_sparse_from_dense(s, triangle), *own = kn_share_sparse(s, ranks, whole, NULL);
        assert_same(kn_all_gather(s, ranks, kn_sparse_to_dense(s, own), NULL), triangle);
        assert_true(llabs(kn_sparse_entry_count(own) - kn_sparse_entry_count(whole) / size) <= n);
    }
}
