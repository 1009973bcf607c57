/* Making and freeing communicators. */
#include "distributed/communicator.h"

#include "base/util.h"
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

static kn_status duplicate(mpi_comm comm, mpi_comm *copy) {
    TRY(mpi_check(mpi.MPI_Comm_dup(comm, copy)));
    return mpi_check(mpi.MPI_Comm_set_errhandler(*copy, mpi.MPI_ERRORS_RETURN));
}

/* Slurm's is last, since mpiexec within a job passes on that of the daemon. */
static uint64_t local_rank_from_launcher(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                            "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    for (int i = 0; i < LENGTH(variables); i++) {
        const char *setting = getenv(variables[i]);
        if (setting && *setting) return (uint64_t)clamp_i64(strtoll(setting, NULL, 10), 0, INT32_MAX);
    }
    return 0;
}

/* The place among all the job's ranks on this machine. A communicator may hold only some of them, and the
 * others make no call, so just the launcher can tell. It is believed unless its numbers add up to less than
 * distinct ones would. */
static kn_status find_local_rank(mpi_comm comm, int *local_rank) {
    mpi_comm machine = 0;
    TRY(mpi_check(
        mpi.MPI_Comm_split_type(comm, (int)mpi.MPI_COMM_TYPE_SHARED, 0, mpi.MPI_INFO_NULL, &machine)));
    mpi.MPI_Comm_rank(machine, local_rank);
    const uint64_t own[] = {local_rank_from_launcher(), (uint64_t)*local_rank};
    uint64_t sums[] = {0, 0};
    const int result = mpi.MPI_Allreduce(own, sums, LENGTH(own), mpi.MPI_UINT64_T, mpi.MPI_SUM, machine);
    if (sums[0] >= sums[1]) *local_rank = (int)own[0];
    mpi.MPI_Comm_free(&machine);
    return mpi_check(result);
}

static kn_status connect_ranks(mpi_comm comm, kn_communicator *group, int *local_rank) {
    int is_between_groups = 0, level = 0;
    if (comm == mpi.MPI_COMM_NULL) return FAIL(KN_ERROR_VALUE, "the communicator is MPI_COMM_NULL");
    TRY(mpi_check(mpi.MPI_Comm_test_inter(comm, &is_between_groups)));
    if (is_between_groups) return FAIL(KN_ERROR_VALUE, "an intercommunicator must be merged first");
    TRY(duplicate(comm, &group->control));
    TRY(duplicate(comm, &group->payload));
    mpi.MPI_Comm_rank(comm, &group->rank);
    mpi.MPI_Comm_size(comm, &group->size);
    mpi.MPI_Query_thread(&level);
    group->is_threaded = level == (int)mpi.MPI_THREAD_MULTIPLE;
    return find_local_rank(group->control, local_rank);
}

static bool holds_everywhere(const kn_communicator *group, bool holds_here) {
    const uint32_t own = !holds_here;
    uint32_t exceptions = 0;
    return !mpi.MPI_Allreduce(&own, &exceptions, 1, mpi.MPI_UINT32_T, mpi.MPI_SUM, group->control) &&
           !exceptions && holds_here;
}

static bool is_well_everywhere(call *c, const kn_communicator *group) {
    if (holds_everywhere(group, c->status == KN_OK)) return true;
    return REFUSE(c, KN_ERROR_UNAVAILABLE, "it failed on another rank");
}

/* A mailbox waits at the end for every rank's, so all have one or none has. */
static kn_status open_mailbox(mpi_comm comm, kn_communicator *group) {
    mpi_comm own = 0;
    kn_status status = duplicate(comm, &own);
    if (status == KN_OK) status = mailbox_open(own, &group->mailbox);
    if (holds_everywhere(group, status == KN_OK)) return KN_OK;
    mailbox_abandon(group->mailbox), group->mailbox = NULL;
    if (own) mpi.MPI_Comm_free(&own);
    return status != KN_OK ? status : FAIL(KN_ERROR_UNAVAILABLE, "it failed on another rank");
}

/* NCCL takes only one rank to a GPU. Numbers cannot tell, since each process may see other GPUs. */
static void join_nccl(call *c, kn_communicator *group, bool is_wanted) {
    kn_device *device = group->device;
    cuda_uuid own = {{0}}, *gpus = calloc((size_t)group->size, sizeof own);
    nccl_id id = {{0}};
    const bool can = is_wanted && gpus && device->backend->language == LANGUAGE_CUDA &&
                     !device_is_isolated(device) &&
                     nccl_prepare(device->state, &own, group->rank ? NULL : &id) == KN_OK;
    if (holds_everywhere(group, can)) {
        int result =
            mpi.MPI_Allgather(&own, sizeof own, mpi.MPI_BYTE, gpus, sizeof own, mpi.MPI_BYTE, group->control);
        if (!result) result = mpi.MPI_Bcast(&id, sizeof id, mpi.MPI_BYTE, 0, group->control);
        int users = 0;
        for (int r = 0; r < group->size; r++) users += memcmp(&gpus[r], &own, sizeof own) == 0;
        if (holds_everywhere(group, !result && users == 1))
            call_check(c, nccl_join(device->state, id, group->rank, group->size, &group->nccl));
    }
    free(gpus);
}

static void disconnect(kn_communicator *group) {
    mailbox_close(group->mailbox);
    if (group->cpu) (void)device_finish(group->cpu);
    if (group->nccl) (void)device_finish(group->device), nccl_leave(group->device->state, group->nccl);
    int has_ended = 0;
    if (group->control) mpi.MPI_Finalized(&has_ended);
    if (group->control && !has_ended) mpi.MPI_Comm_free(&group->control);
    if (group->payload && !has_ended) mpi.MPI_Comm_free(&group->payload);
    free(group->terms), free(group->rows_out), free(group->rows_in);
}

kn_status kn_communicator_new(uintptr_t comm, int count, const uintptr_t *values,
                              const kn_communicator_options *options, kn_communicator **communicator) {
    BEGIN_CALL(NULL, "communicator");
    kn_communicator group = {.size = 1}, *made = malloc(sizeof *made);
    kn_communicator_options asked = {0};
    int local_rank = 0;
    if (call_check(c, mpi_bind(count, values)) && call_check(c, connect_ranks(comm, &group, &local_rank))) {
        group.terms = calloc((size_t)group.size, sizeof(terms));
        group.rows_out = calloc((size_t)group.size, sizeof(int64_t));
        group.rows_in = calloc((size_t)group.size, sizeof(int64_t));
        if (!communicator) call_record_failure(c, KN_ERROR_VALUE, "the result pointer is NULL");
        if (!made || !group.terms || !group.rows_out || !group.rows_in)
            call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
        if (c->status == KN_OK && call_options(c, options, &asked, sizeof asked) &&
            call_check(c, device_resolve_for_rank(local_rank, &asked.device)))
            group.device = asked.device, call_check(c, kn_device_open("cpu", &group.cpu));
        if (is_well_everywhere(c, &group) && group.device) {
            call_check(c, open_mailbox(comm, &group));
            join_nccl(c, &group, !asked.without_nccl);
            is_well_everywhere(c, &group);
        }
    }
    if (c->status == KN_OK && made) *made = group;
    else disconnect(&group), free(made), made = NULL;
    if (communicator) *communicator = made;
    else free(made);
    return call_end(c);
}

void kn_communicator_free(kn_communicator *communicator) {
    if (communicator) disconnect(communicator);
    free(communicator);
}

int kn_communicator_rank(const kn_communicator *communicator) {
    return communicator ? communicator->rank : 0;
}

int kn_communicator_size(const kn_communicator *communicator) {
    return communicator ? communicator->size : 0;
}

kn_device *kn_communicator_device(const kn_communicator *communicator) {
    return communicator ? communicator->device : NULL;
}

bool kn_communicator_has_nccl(const kn_communicator *communicator) {
    return communicator && communicator->nccl;
}
