/* Small arithmetic, hashing and the clock. */
#ifndef KILN_BASE_UTIL_H
#define KILN_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t min_i64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_i64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp_i64(int64_t x, int64_t low, int64_t high) {
    return max_i64(low, min_i64(x, high));
}
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t round_up(int64_t a, int64_t multiple) { return divide_up(a, multiple) * multiple; }
/* The parts of a length that are at most that long, and as even as a multiple allows. */
static inline int64_t even_part(int64_t length, int64_t longest, int64_t multiple) {
    return round_up(divide_up(length, divide_up(length, longest)), multiple);
}

/* Where a part begins, if the first `total % parts` parts have one item more than the others. */
static inline int64_t share_start(int64_t total, int part, int parts) {
    return total / parts * part + min_i64(part, total % parts);
}

/* For estimates, where "too large" is answer enough. */
static inline int64_t saturating_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

/* Not collision-proof: whoever looks something up by it compares the whole key too. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    const char *at = data;
    uint64_t word = 0, four[4];
    /* Each multiplication waits for the last, so a long key takes four words to a step. */
    for (; size >= sizeof four; size -= sizeof four, at += sizeof four) {
        memcpy(four, at, sizeof four);
        hash = hash_word(hash,
                         hash_word(hash_word(hash_word(hash_word(0, four[0]), four[1]), four[2]), four[3]));
    }
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    if (size) memcpy(&word, at, size);
    return hash_word(hash_word(hash, word), size);
}

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Between polls: spins for as long as the shortest sleep would take, and then adds under 1% to a wait. */
static inline void back_off(double seconds_waited) {
    const long nanoseconds = (long)(1e9 * (seconds_waited < 0.128 ? seconds_waited / 128 : 1e-3));
    if (seconds_waited > 200e-6) nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

/* For a few hundred bytes on a hot path. A compiler that knows the size uses a string instruction, which
 * takes several times as long as the C library does. */
static inline void clear_bytes(void *memory, size_t size) {
    __asm__("" : "+r"(size));
    memset(memory, 0, size);
}

#endif
