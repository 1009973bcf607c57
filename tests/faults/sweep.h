/* Short programs, each rerun with every one of its calls to the system or the device failing in turn:
 *
 *   PROGRAM(sums, ON_MOCK) { SHOW(kn_sum(s, vector(), NULL)); }
 *
 * A run must show what one without a fault does, or give an error that names the fault. Either way it must
 * leak nothing, and the next run must be right. */
#ifndef KILN_TESTS_FAULTS_SWEEP_H
#define KILN_TESTS_FAULTS_SWEEP_H

#include "faults/inject.h"
#include "support.h"

/* All run on the CPU. */
enum {
    ON_MOCK = 1,             /* also on the mock driver: nothing depends on what its kernels compute */
    ON_GPU = 2,              /* also on OpenCL and a real GPU, where the rest wait for KILN_TEST_SCALE */
    ON_ISOLATED = 4,         /* likewise on an isolated device */
    FROM_COLD = 8,           /* each run is also made in a new process, for what the library does only once */
    ISOLATED_FROM_COLD = 16, /* likewise, with a new worker */
    RAW_POINTERS = 32,       /* not on an isolated device */
    ONLY_ON_MOCK = 64 | ON_MOCK
};

/* It runs in a folder of its own, with the scope s. */
#define PROGRAM(name, traits)                                                                           \
    static void name##_program(void);                                                                   \
    TEST(name) { sweep(#name, name##_program, traits); }                                                \
    __attribute__((constructor)) static void list_##name(void) { list_program(#name, name##_program); } \
    static void name##_program(void)

/* Makes a call that gives a status. If it fails, the fault is lifted and the call is made again. Then it must
 * work as if for the first time, unless an array carries the error. */
#define INSIST(call) for (bool is_repeat = false; is_worth_repeating(HERE, call, is_repeat); is_repeat = true)

/* Reads an array, and compares it with what a run without a fault read here. */
#define SHOW(x)                      \
    do {                             \
        kn_array *const shown = (x); \
        INSIST(show_array(shown));   \
    } while (0)
kn_status show_array(kn_array *x);
/* The same for bytes that the program has. */
void show_bytes(const void *data, size_t size);

/* What must hold whatever fails. cmocka's assertions cannot be used from cold. */
#define EXPECT(condition) ((condition) ? (void)0 : complain("%s:%d: %s", __FILE__, __LINE__, #condition))

/* Waits for a future and releases it. */
kn_status awaited(kn_future *future);

/* Stored operands: a positive definite 4 by 4 matrix, 6 unsorted reals, and 6 positions from 0 to 3. */
kn_array *matrix(void), *vector(void), *positions(void);
/* A lower triangular 4 by 4 matrix, made without faults. */
kn_sparse *triangle(void);
/* A formula over the first three, as x, v and k, with a key. */
kn_array *formula(const char *text);
#define FORMULA(name, traits, text) \
    PROGRAM(name, traits) { SHOW(formula(text)); }

/* Under the macros */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void list_program(const char *name, void (*program)(void));
void sweep(const char *name, void (*program)(void), int traits);
bool is_worth_repeating(source_line at, kn_status status, bool is_repeat);

#endif
