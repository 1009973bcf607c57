/* The loops that sorting is made of, over unsigned words of one size. */
#ifndef KILN_BACKENDS_CPU_LOOPS_SORT_H
#define KILN_BACKENDS_CPU_LOOPS_SORT_H

#include "base/sort_key.h"

enum { SORT_COUNTERS = 1 << 14 };

/* All of them touch exactly the elements that they are given, and the words are at least as wide. */
typedef struct sort_loops {
    /* Returns whether any element is a NaN or a negative zero, whose key does not decode to its bits. */
    bool (*encode)(const key_coding *coding, void *words, const void *elements, size_t count);
    void (*decode)(const key_coding *coding, void *elements, const void *words, size_t count);
    /* Sorts each row in place. `spare` is as large as `words`, and there are SORT_COUNTERS counters. */
    void (*sort)(void *words, void *spare, size_t *counters, size_t rows, size_t length);
} sort_loops;

#endif
