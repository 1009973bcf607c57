/* Each rank sends each other a stream of notes, in order: that a letter follows, that it is waiting for one,
 * or that it has closed. A mailbox is freed only once every stream has been read to its end, since MPI may
 * give a stray message to a later communicator. */
#include "distributed/mailbox.h"

#include "base/error.h"
#include "base/util.h"
#include "vendor/message.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { NOTE_TAG, CONTENTS_TAG };

typedef enum note_kind { NOTE_NONE, NOTE_LETTER, NOTE_WAITING, NOTE_CLOSED } note_kind;

typedef struct note {
    note_kind kind;
    int64_t taken; /* letters, by a rank that is waiting */
    label label;
} note;

/* What MPI may still be reading. */
typedef struct outgoing {
    struct outgoing *next;
    note note;
    char *contents;
    int unfinished;
    mpi_request requests[];
} outgoing;

typedef struct peer {
    outgoing *oldest, *newest;
    int64_t posted, taken;
    note held; /* read from MPI, and not yet dealt with */
    bool knows_of_closing;
} peer;

struct mailbox {
    mailbox *next;
    mpi_comm comm;
    int rank, size;
    bool is_closed;
    peer peers[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the list, and the closed ones in it */
static mailbox *mailboxes;

static int piece_at(int64_t size, int64_t at) { return (int)min_i64(size - at, LONGEST_MPI_BYTES); }

static kn_status start(const mailbox *box, outgoing *o, const void *data, int size, int to, int tag) {
    TRY(mpi_check(mpi.MPI_Isend(data, size, mpi.MPI_BYTE, to, tag, box->comm, &o->requests[o->unfinished])));
    o->unfinished++;
    return KN_OK;
}

static kn_status send_note(mailbox *box, int to, note n, void *contents) {
    const int64_t size = n.label.size;
    outgoing *o =
        calloc(1, sizeof *o + (size_t)(1 + divide_up(size, LONGEST_MPI_BYTES)) * sizeof(mpi_request));
    if (!o) return free(contents), FAIL_HOST_MEMORY();
    o->note = n, o->contents = contents;
    peer *p = &box->peers[to];
    *(p->oldest ? &p->newest->next : &p->oldest) = o;
    p->newest = o;
    TRY(start(box, o, &o->note, sizeof o->note, to, NOTE_TAG));
    for (int64_t at = 0; at < size; at += LONGEST_MPI_BYTES)
        TRY(start(box, o, o->contents + at, piece_at(size, at), to, CONTENTS_TAG));
    return KN_OK;
}

static bool has_finished(outgoing *o) {
    for (int done = 0; o->unfinished; o->unfinished--)
        if (!mpi.MPI_Test(&o->requests[o->unfinished - 1], &done, &(mpi_status){{0}}) && !done) return false;
    return true;
}

void mailbox_tidy(mailbox *box) {
    for (peer *p = box->peers; p < box->peers + box->size; p++)
        for (outgoing *o; (o = p->oldest) && has_finished(o); free(o)) p->oldest = o->next, free(o->contents);
}

static kn_status read_note(mailbox *box, int from) {
    note *n = &box->peers[from].held;
    return mpi_check(mpi.MPI_Recv(n, sizeof *n, mpi.MPI_BYTE, from, NOTE_TAG, box->comm, &(mpi_status){{0}}));
}

/* Reads what has come, up to a letter or the end. That a rank waits matters only to one that waits too. */
static kn_status read_arrivals(mailbox *box, int from) {
    note *held = &box->peers[from].held;
    for (int has_come = 1; held->kind == NOTE_NONE && has_come;) {
        TRY(mpi_check(mpi.MPI_Iprobe(from, NOTE_TAG, box->comm, &has_come, &(mpi_status){{0}})));
        if (has_come) TRY(read_note(box, from));
        if (held->kind == NOTE_WAITING) held->kind = NOTE_NONE;
    }
    return KN_OK;
}

kn_status mailbox_post(mailbox *box, int to, label l, void *contents) {
    TRY(send_note(box, to, (note){.kind = NOTE_LETTER, .label = l}, contents));
    box->peers[to].posted++;
    mailbox_tidy(box);
    return read_arrivals(box, to);
}

kn_status mailbox_await(mailbox *box, int from, label *l) {
    peer *p = &box->peers[from];
    if (from == box->rank && p->taken == p->posted)
        return FAIL(KN_ERROR_VALUE, "rank %d has sent nothing to itself", from);
    if (from != box->rank && p->held.kind == NOTE_NONE)
        TRY(send_note(box, from, (note){.kind = NOTE_WAITING, .taken = p->taken}, NULL));
    while (p->held.kind == NOTE_NONE) {
        TRY(read_note(box, from));
        if (p->held.kind != NOTE_WAITING) break;
        p->held.kind = NOTE_NONE;
        if (p->held.taken == p->posted)
            return FAIL(KN_ERROR_VALUE,
                        "the ranks disagree: ranks %d and %d each wait to receive from the other", box->rank,
                        from);
    }
    if (p->held.kind == NOTE_CLOSED)
        return FAIL(KN_ERROR_VALUE, "rank %d has freed the communicator, and sent nothing more", from);
    *l = p->held.label;
    return KN_OK;
}

kn_status mailbox_take(mailbox *box, int from, void *contents) {
    peer *p = &box->peers[from];
    p->held.kind = NOTE_NONE, p->taken++;
    for (int64_t at = 0, size = p->held.label.size; at < size; at += LONGEST_MPI_BYTES)
        TRY(mpi_check(mpi.MPI_Recv((char *)contents + at, piece_at(size, at), mpi.MPI_BYTE, from,
                                   CONTENTS_TAG, box->comm, &(mpi_status){{0}})));
    mailbox_tidy(box);
    return KN_OK;
}

/* This takes no memory, so that closing cannot fail for want of it. */
static kn_status tell_of_closing(mailbox *box, int rank) {
    static const note closed = {.kind = NOTE_CLOSED};
    mpi_request request = 0;
    TRY(mpi_check(mpi.MPI_Isend(&closed, sizeof closed, mpi.MPI_BYTE, rank, NOTE_TAG, box->comm, &request)));
    box->peers[rank].knows_of_closing = true;
    return mpi_check(mpi.MPI_Request_free(&request));
}

static kn_status discard_letter(mailbox *box, int from) {
    void *contents = malloc((size_t)box->peers[from].held.label.size + 1);
    const kn_status status = contents ? mailbox_take(box, from, contents) : FAIL_HOST_MEMORY();
    free(contents);
    return status;
}

/* Taking another rank's letter may wait for it to call MPI, so those that nobody received stay until the end.
 */
static kn_status wind_up_with(mailbox *box, int rank, bool is_the_end) {
    const peer *p = &box->peers[rank];
    if (!p->knows_of_closing) TRY(tell_of_closing(box, rank));
    for (;;) {
        TRY(read_arrivals(box, rank));
        if (p->held.kind != NOTE_LETTER || !(is_the_end || rank == box->rank)) return KN_OK;
        TRY(discard_letter(box, rank));
    }
}

/* Whether nothing is left to do. What fails is tried again later, or at the end given up. */
static bool wind_up(mailbox *box, bool is_the_end) {
    bool is_done = true;
    for (int rank = 0; rank < box->size; rank++)
        is_done &= wind_up_with(box, rank, is_the_end) == KN_OK ? box->peers[rank].held.kind == NOTE_CLOSED
                                                                : is_the_end;
    mailbox_tidy(box);
    for (int rank = 0; rank < box->size; rank++) is_done &= !box->peers[rank].oldest;
    return is_done;
}

/* Needs the lock. Whether any mailbox still has something to do. */
static bool wind_up_all(bool is_the_end) {
    bool is_busy = false;
    for (mailbox **place = &mailboxes, *box; (box = *place);) {
        const bool is_due = box->comm && (box->is_closed || is_the_end);
        if (is_due && wind_up(box, is_the_end)) mpi.MPI_Comm_free(&box->comm), box->comm = 0;
        is_busy |= is_due && box->comm;
        if (box->comm || !box->is_closed) place = &box->next;
        else *place = box->next, free(box);
    }
    return is_busy;
}

static int finish_all(mpi_comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    pthread_mutex_lock(&lock);
    while (wind_up_all(true)) sched_yield();
    pthread_mutex_unlock(&lock);
    return 0;
}

kn_status mailbox_open(mpi_comm comm, mailbox **box) {
    static bool will_finish;
    int rank = 0, size = 0;
    mpi.MPI_Comm_rank(comm, &rank), mpi.MPI_Comm_size(comm, &size);
    mailbox *made = calloc(1, sizeof *made + (size_t)size * sizeof(peer));
    if (!made) return FAIL_HOST_MEMORY();
    made->comm = comm, made->rank = rank, made->size = size;
    pthread_mutex_lock(&lock);
    will_finish = will_finish || mpi_at_finalize(finish_all) == KN_OK;
    if (will_finish) made->next = mailboxes, *box = mailboxes = made;
    else free(made);
    const kn_status status = will_finish ? KN_OK : KN_ERROR_DEVICE;
    pthread_mutex_unlock(&lock);
    return status;
}

void mailbox_abandon(mailbox *box) {
    pthread_mutex_lock(&lock);
    if (box) box->comm = 0;
    pthread_mutex_unlock(&lock);
    mailbox_close(box);
}

void mailbox_close(mailbox *box) {
    if (!box) return;
    pthread_mutex_lock(&lock);
    box->is_closed = true;
    wind_up_all(false);
    pthread_mutex_unlock(&lock);
}
