/* Timing two things side by side. */
#ifndef KILN_BENCH_C_RACE_H
#define KILN_BENCH_C_RACE_H

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 9 };

static inline double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return 1e6 * (double)t.tv_sec + 1e-3 * (double)t.tv_nsec;
}

static inline int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s failed: %s\n", what, kn_last_error());
    exit(1);
}

/* The two take turns, and the median batch of each counts. */
#define RACE(name, device, repeats, kiln, peer)                                                   \
    do {                                                                                          \
        double times[2][BATCHES];                                                                 \
        for (int batch = 0; batch < 2 * BATCHES; batch++) {                                       \
            const double start = now();                                                           \
            for (int i = 0; i < (repeats); i++) {                                                 \
                if (batch % 2) peer;                                                              \
                else kiln;                                                                        \
            }                                                                                     \
            require(kn_synchronize(device) == KN_OK, name);                                       \
            times[batch % 2][batch / 2] = (now() - start) / (repeats);                            \
        }                                                                                         \
        for (int i = 0; i < 2; i++) qsort(times[i], BATCHES, sizeof(double), compare);            \
        printf("%-28s Kiln %9.2f us   peer %9.2f us   ratio %.2f\n", name, times[0][BATCHES / 2], \
               times[1][BATCHES / 2], times[1][BATCHES / 2] / times[0][BATCHES / 2]);             \
    } while (0)

#endif
