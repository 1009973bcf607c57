/* Watches a checked launch. It knows which GPU thread each turn of a thread loop stands for, and remembers
 * for each element of a tile which threads have touched it since the last barrier. */
#include "backends/cpu/checker.h"

#include "base/util.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { NOBODY = -1, ANYBODY = -2 };
enum { HISTORIES = 1 << 18, MOST_PROBES = 64 };

typedef struct history {
    uintptr_t element;
    uint64_t interval; /* between two barriers, in which the rest happened */
    int reader, writer;
    bool was_added_to;
} history;

typedef struct watcher {
    kn_checker base;
    const kn_block *block;
    const bytes *arrays;
    int array_count;
    check_report *report;
    bool is_backwards;
    bool is_past_line; /* a function cannot tell the line of its call */
    int thread;        /* NOBODY outside thread loops */
    int index;         /* of the turn */
    uint64_t interval;
    history histories[HISTORIES];
} watcher;

static __attribute__((format(printf, 2, 3))) void object_to(watcher *w, const char *format, ...) {
    char *message = w->report->message;
    if (*message) return;
    const int64_t *index = w->block->index;
    char line[32] = "";
    if (w->base.line)
        snprintf(line, sizeof line, "%s line %d, ", w->is_past_line ? "after" : "at", w->base.line);
    const int length =
        snprintf(message, sizeof w->report->message, "%sin block (%" PRId64 ", %" PRId64 ", %" PRId64 "), ",
                 line, index[0], index[1], index[2]);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof w->report->message - (size_t)length, format, arguments);
    va_end(arguments);
}

/* Which thread holds which sum of a product differs between devices, so each gets a thread of its own. */
static int take_turn(kn_checker *checker, int turn, int count, bool is_product) {
    watcher *w = (watcher *)checker;
    if (turn == 0 && w->thread != NOBODY)
        object_to(w, "a thread loop begins inside another, or after one was left early");
    const int index = w->is_backwards && turn < count ? count - 1 - turn : turn;
    const int threads = w->block->threads[0] * w->block->threads[1] * w->block->threads[2];
    w->thread = turn >= count ? NOBODY : is_product ? threads + index : index % threads;
    return w->index = index;
}

static void note_barrier(kn_checker *checker) {
    watcher *w = (watcher *)checker;
    if (w->thread != NOBODY) object_to(w, "a barrier lies inside a thread loop, or after one was left early");
    w->interval++;
}

static void note_atomic(kn_checker *checker, bool is_float) {
    watcher *w = (watcher *)checker;
    w->is_past_line = w->thread == NOBODY;
    if (w->is_past_line)
        object_to(w, "an atomic lies outside any thread loop, where every thread of a GPU would repeat it");
    w->report->has_float_atomics |= is_float;
}

/* NULL if there is no room, which takes far more tiles than a GPU can hold. */
static history *history_of(watcher *w, uintptr_t element) {
    for (uint64_t probe = 0, start = hash_word(0, element); probe < MOST_PROBES; probe++) {
        history *h = &w->histories[(start + probe) % HISTORIES];
        if (h->interval != w->interval) *h = (history){element, w->interval, NOBODY, NOBODY, false};
        if (h->element == element) return h;
    }
    return NULL;
}

static bool is_other(int earlier, int thread) {
    return earlier != NOBODY && (earlier != thread || thread == ANYBODY);
}

/* What is wrong with the access, if anything. */
static const char *record_access(history *h, kn_access access, int thread) {
    const history before = *h;
    if (access == KN_ADDS) h->was_added_to = true;
    else if (access == KN_WRITES || access == KN_ANY_WRITES) h->writer = thread;
    else h->reader = is_other(h->reader, thread) ? ANYBODY : thread;

    if (access == KN_READS_SUM)
        return before.was_added_to || before.writer != NOBODY
                   ? "is read from the source before the barrier that must follow the sinks"
                   : NULL;
    if (access == KN_READS || access == KN_ANY_READS)
        return is_other(before.writer, thread) ? "is read with no barrier since another thread wrote it"
                                               : NULL;
    if (is_other(before.reader, thread)) return "is changed with no barrier since another thread read it";
    return is_other(before.writer, thread) ? "is written by two threads with no barrier in between" : NULL;
}

static int place(kn_checker *checker, const char *name, const void *tile, int rows, int columns, int64_t row,
                 int64_t column, kn_access access) {
    watcher *w = (watcher *)checker;
    if (row < 0 || row >= rows || column < 0 || column >= columns) {
        object_to(w, "element (%" PRId64 ", %" PRId64 ") is out of bounds for %s, which is %d by %d", row,
                  column, name, rows, columns);
        return 0;
    }
    if (access == KN_READS_STALE)
        object_to(w, "%s is staged, and is read in a turn that has not loaded it", name);
    if (access >= KN_UNWATCHED) return (int)(row * columns + column);
    if (w->thread == NOBODY && (access == KN_WRITES || access == KN_ADDS))
        object_to(w, "%s is written outside any thread loop", name);
    const int offset = (int)(row * columns + column);
    const bool is_anybody = w->thread == NOBODY || access == KN_ANY_READS || access == KN_ANY_WRITES;
    history *h = history_of(w, (uintptr_t)tile + (uintptr_t)offset);
    const char *fault = h ? record_access(h, access, is_anybody ? ANYBODY : w->thread) : NULL;
    if (fault) object_to(w, "element (%" PRId64 ", %" PRId64 ") of %s %s", row, column, name, fault);
    return offset;
}

static bool reaches(kn_checker *checker, const char *name, const void *address) {
    watcher *w = (watcher *)checker;
    for (int i = 0; i < w->array_count; i++)
        if ((uintptr_t)address - (uintptr_t)w->arrays[i].data < w->arrays[i].size) return true;
    object_to(w, "the layout that %s is loaded or stored with reaches out of bounds of its array", name);
    return false;
}

static int slot(kn_checker *checker, const char *name, int count, int64_t index) {
    watcher *w = (watcher *)checker;
    if (index < 0 || index >= count) {
        object_to(w, "slot %" PRId64 " is out of bounds for %s, which has %d", index, name, count);
        return 0;
    }
    if (w->thread != NOBODY && index != w->index)
        object_to(w, "turn %d uses slot %" PRId64 " of %s, which is not its own", w->index, index, name);
    return (int)index;
}

kn_checker *checker_begin(void *memory, const kn_block *block, bool is_backwards, int array_count,
                          const bytes *buffers) {
    watcher *w = memset(memory, 0, sizeof *w);
    w->base = (kn_checker){take_turn, note_barrier, note_atomic, place, reaches, slot, 0};
    w->block = block, w->is_backwards = is_backwards, w->arrays = buffers, w->array_count = array_count;
    w->report = memset(buffers[array_count].data, 0, sizeof *w->report);
    w->thread = NOBODY, w->interval = 1;
    return &w->base;
}

bool checker_end_block(kn_checker *checker) {
    watcher *w = (watcher *)checker;
    if (w->thread != NOBODY) object_to(w, "a thread loop is left early, with break, return or goto");
    w->interval++;
    return !*w->report->message;
}
