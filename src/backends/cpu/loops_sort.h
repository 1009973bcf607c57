/* The loops that sorting is made of, over unsigned words of one size. */
#ifndef KILN_BACKENDS_CPU_LOOPS_SORT_H
#define KILN_BACKENDS_CPU_LOOPS_SORT_H

#include "base/sort_key.h"

enum { SORT_COUNTERS = 1 << 14, SORT_GROUP = 8 };

/* Counting and dealing find a group's addresses before they store to any. Where loads may not pass a store to
 * an unknown address, as in many virtual machines, each element would otherwise wait for the one before. */
#define EACH_IN_GROUP(j) _Pragma("GCC unroll 8") for (size_t j = 0; j < SORT_GROUP; j++)

typedef struct key_range {
    uint64_t least, most;
} key_range;

/* All of them touch exactly the elements that they are given, and the words are at least as wide. */
typedef struct sort_loops {
    /* Returns whether any element is a NaN or a negative zero, whose key does not decode to its bits. */
    bool (*encode)(const key_coding *coding, void *words, const void *elements, size_t count);
    void (*decode)(const key_coding *coding, void *elements, const void *words, size_t count);
    /* The leading 32 bits of each word's distance from the start of the range, to which it is clamped. */
    void (*place)(uint32_t *places, const void *words, size_t count, key_range range);
    /* Sorts each row in place. `spare` is as large as `words`, and there are SORT_COUNTERS counters. */
    void (*sort)(void *words, void *spare, size_t *counters, size_t rows, size_t length);
} sort_loops;

#endif
