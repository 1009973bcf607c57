/* Follows spans until their devices have timed them, and hands them to the file. */
#include "trace/trace.h"

#include "base/error.h"
#include "base/util.h"
#include "trace/file.h"
#include "trace/nvtx.h"

#include <kiln/trace.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TO_FILE = 1, TO_NVTX = 2 };
/* Past this many unfinished spans, new ones show only when they were queued. Tracks lie above all thread ids.
 */
enum { MOST_SPANS = 1 << 14, FIRST_TRACK = 1 << 22 };
static const double patience_at_exit = 5;

struct span {
    trace_place place;
    trace_event event;        /* at first, with the times of queueing */
    backend_stamp *stamps[2]; /* before and after the work; NULL once read */
    double times[2];          /* what they said, or NaN */
    span *next;
};

typedef struct track {
    const char *device_name;
    int queue_number, id;
    bool is_named; /* in the present file */
    double busy_until;
    span *oldest, *newest;
    struct track *next;
} track;

atomic_uint trace_listeners;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session {
    trace_file *file;
    track *tracks; /* one for each queue that has ever been traced */
    int spans;     /* begun, and not yet written */
} session;

static void finish(span *s, int track_id) {
    if (session.file) trace_file_add(session.file, track_id, &s->event);
    session.spans--;
    free(s);
}

static bool read_stamps(span *s) {
    for (int i = 0; i < 2; i++) {
        if (s->stamps[i] && !s->place.backend->read_stamp(s->place.first_queue, s->stamps[i], &s->times[i]))
            return false;
        s->stamps[i] = NULL;
    }
    return true;
}

static void write_ended(track *t, int most) {
    for (; most > 0 && t->oldest && read_stamps(t->oldest); most--) {
        span *s = t->oldest;
        t->oldest = s->next;
        /* A queue does one thing at a time, but another thread's work may have come between the stamps. */
        s->event.start = fmax(isnan(s->times[0]) ? s->event.start : s->times[0], t->busy_until);
        s->event.end = t->busy_until = fmax(s->times[1], s->event.start);
        finish(s, t->id);
    }
}

static track *track_of(const trace_place *place) {
    track *t = session.tracks;
    while (t && (t->device_name != place->device_name || t->queue_number != place->queue_number)) t = t->next;
    if (!t && (t = malloc(sizeof *t))) {
        const int id = session.tracks ? session.tracks->id + 1 : FIRST_TRACK;
        *t = (track){place->device_name, place->queue_number, id, .next = session.tracks};
        session.tracks = t;
    }
    if (!t || t->is_named) return t;
    char name[96];
    snprintf(name, sizeof name, "%s, queue %d%s", place->device_name, place->queue_number, place->purpose);
    trace_file_name_track(session.file, t->id, name);
    t->is_named = true;
    return t;
}

span *span_begin(trace_place place, span_kind kind, const char *name, int64_t amount) {
    static const char *const categories[] = {"kernel", "copy", "compile", "replay"};
    static const char *const units[] = {"blocks", "bytes", "bytes", "launches"};
    if (trace_listeners & TO_NVTX) nvtx_push(name);
    span *s = trace_listeners & TO_FILE ? malloc(sizeof *s) : NULL;
    if (!s) return NULL;
    pthread_mutex_lock(&lock);
    const bool is_wanted = trace_listeners & TO_FILE;
    const bool is_stamped = is_wanted && kind != SPAN_COMPILE && place.backend->stamp &&
                            session.spans < MOST_SPANS && track_of(&place);
    session.spans += is_wanted;
    pthread_mutex_unlock(&lock);
    if (!is_wanted) {
        free(s);
        return NULL;
    }
    *s = (span){place,
                {"", categories[kind], place.device_name, units[kind], amount, clock_seconds(), 0},
                .times = {NAN, NAN}};
    snprintf(s->event.name, sizeof s->event.name, "%s", name);
    if (is_stamped) s->stamps[0] = place.backend->stamp(place.queue);
    return s;
}

void span_end(span *s) {
    if (trace_listeners & TO_NVTX) nvtx_pop();
    if (!s) return;
    if (s->stamps[0]) s->stamps[1] = s->place.backend->stamp(s->place.queue);
    s->event.end = clock_seconds();
    pthread_mutex_lock(&lock);
    track *t = s->stamps[0] ? track_of(&s->place) : NULL;
    if (t) {
        *(t->oldest ? &t->newest->next : &t->oldest) = s;
        t->newest = s;
        write_ended(t, 2); /* enough to catch up, and too few to stall this launch */
    } else {
        finish(s, (int)syscall(SYS_gettid));
    }
    pthread_mutex_unlock(&lock);
}

static void forget_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    trace_listeners &= ~TO_FILE;
    if (session.file) trace_file_abandon(session.file);
    session.file = NULL, session.spans = 0;
    for (track *t = session.tracks; t; t = t->next) t->oldest = NULL;
}

static void watch_forks_and_exit(void) {
    pthread_atfork(NULL, NULL, forget_in_child);
    trace_guard_exit();
}

kn_status kn_trace_start(const char *path) {
    if (!path) return FAIL(KN_ERROR_VALUE, "trace_start: the path is NULL");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks_and_exit);
    pthread_mutex_lock(&lock);
    const kn_status status = session.file
                                 ? FAIL(KN_ERROR_VALUE, "trace_start: a trace is being written already")
                                 : trace_file_open(path, &session.file);
    for (track *t = session.tracks; t && status == KN_OK; t = t->next) t->is_named = false;
    if (status == KN_OK) trace_listeners |= TO_FILE;
    pthread_mutex_unlock(&lock);
    return status;
}

/* Closes the file if no span is left, or if the caller gives up on those that are. */
static bool try_to_close(bool gives_up, kn_status *status) {
    pthread_mutex_lock(&lock);
    for (track *t = session.tracks; t; t = t->next) write_ended(t, MOST_SPANS);
    const bool is_over = !session.spans || gives_up;
    if (is_over) {
        trace_file *file = session.file;
        session.file = NULL; /* first, in case another thread forks */
        *status = trace_file_close(file);
    }
    pthread_mutex_unlock(&lock);
    return is_over;
}

static kn_status stop_within(double seconds) {
    if (!(atomic_fetch_and(&trace_listeners, ~TO_FILE) & TO_FILE))
        return FAIL(KN_ERROR_VALUE, "trace_stop: no trace is being written");
    const double start = clock_seconds();
    kn_status status = KN_OK;
    for (double waited = 0; !try_to_close(waited > seconds, &status); waited = clock_seconds() - start)
        back_off(waited);
    return status;
}

kn_status kn_trace_stop(void) { return stop_within(INFINITY); }

static void stop_at_exit(void) { (void)stop_within(patience_at_exit); }

void trace_guard_exit(void) { atexit(stop_at_exit); }

kn_status trace_read_environment(void) {
    const char *path = secure_getenv("KILN_TRACE");
    const kn_status status = path && *path && !trace_is_on() ? kn_trace_start(path) : KN_OK;
    if (status != KN_OK) return FAIL(status, "KILN_TRACE: %s", kn_last_error());
    if (nvtx_attach()) trace_listeners |= TO_NVTX;
    return KN_OK;
}
