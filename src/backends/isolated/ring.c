/* Counters that can be waited on across processes, and rings of bytes. */
#include "backends/isolated/ring.h"

#include "base/util.h"

#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A long copy goes in pieces, so that both sides work at once. */
enum { PIECE_BYTES = RING_BYTES / 4, LOOKS_BETWEEN_YIELDS = 128 };

void counter_wake(counter *c) {
    for (uint32_t bell = c->bell; !atomic_compare_exchange_weak(&c->bell, &bell, (bell | 1) + 1);) continue;
    syscall(SYS_futex, &c->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void counter_add(counter *c, uint64_t amount) {
    c->value += amount;
    if (c->bell & 1) counter_wake(c);
}

static bool is_over(const counter *c, uint64_t target, patience p) {
    return c->value >= target || (p.gives_up && *p.gives_up);
}

static void spin(const counter *c, uint64_t target, patience p) {
    for (int i = 0; i < LOOKS_BETWEEN_YIELDS; i++) {
        if (is_over(c, target, p)) return;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb"); /* which waits as long, where `yield` does nothing */
#endif
    }
    sched_yield();
}

static void sleep_on(counter *c, uint64_t target, patience p, double seconds) {
    const uint32_t bell = atomic_fetch_or(&c->bell, 1) | 1;
    const struct timespec longest = {(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    if (!is_over(c, target, p)) syscall(SYS_futex, &c->bell, FUTEX_WAIT, bell, &longest, NULL, 0);
}

bool counter_await(counter *c, uint64_t target, patience p, double seconds) {
    if (c->value >= target) return true;
    const double start = clock_seconds();
    for (double waited = 0; waited < seconds && !is_over(c, target, p);) {
        if (waited < p.spin_seconds) spin(c, target, p);
        else sleep_on(c, target, p, fmin(seconds - waited, 1e6));
        waited = clock_seconds() - start;
    }
    return c->value >= target;
}

static bytes piece_at(ring *r, uint64_t position, size_t most) {
    const size_t left = PIECE_BYTES - position % PIECE_BYTES;
    return (bytes){r->data + position % RING_BYTES, most < left ? most : left};
}

bytes ring_room(ring *r, size_t most, patience p) {
    const uint64_t position = r->written.value;
    const bytes piece = piece_at(r, position, most);
    const uint64_t end = position + piece.size;
    return end <= RING_BYTES || counter_await(&r->read, end - RING_BYTES, p, INFINITY) ? piece : (bytes){0};
}

bytes ring_contents(ring *r, size_t most, patience p) {
    const uint64_t position = r->read.value;
    if (!counter_await(&r->written, position + 1, p, INFINITY)) return (bytes){0};
    const uint64_t ready = r->written.value - position;
    return piece_at(r, position, most < ready ? most : ready);
}

bool ring_write(ring *r, const void *data, size_t size, patience p) {
    for (size_t done = 0; done < size;) {
        const bytes room = ring_room(r, size - done, p);
        if (!room.size) return false;
        memcpy(room.data, (const char *)data + done, room.size);
        counter_add(&r->written, room.size);
        done += room.size;
    }
    return true;
}

bool ring_read(ring *r, void *data, size_t size, patience p) {
    for (size_t done = 0; done < size;) {
        const bytes contents = ring_contents(r, size - done, p);
        if (!contents.size) return false;
        if (data) memcpy((char *)data + done, contents.data, contents.size);
        counter_add(&r->read, contents.size);
        done += contents.size;
    }
    return true;
}
