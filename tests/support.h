/* What every test program shares. A program is a file of tests, with no main:
 *
 *   TEST(sums_add_up) {
 *       assert_values(kn_sum(s, VECTOR(KN_INT32, 1, 2, 3), NULL), 6);
 *   }
 *
 * It runs on the default device, which KILN_DEVICE chooses, and exits with 77 if that is absent. An argument
 * picks tests by name, with * and ?. A test fails if it leaves more bytes live than it found. */
#ifndef KILN_TESTS_SUPPORT_H
#define KILN_TESTS_SUPPORT_H

#include "reference/element.h"

#include <kiln/kiln.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A fresh scope for each test. */
extern kn_scope *s;

#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void) { register_test(#name, name); } \
    static void name(void **state __attribute__((unused)))

#define COUNT_OF(items) ((int)(sizeof(items) / sizeof *(items)))

/* Both end the test, with a message as printf would write it. */
#define fail_because(...) fail_at(HERE, __VA_ARGS__)
_Noreturn void skip_because(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Names what a loop is at, for any later failure of this header's assertions. */
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Has a function called once, when one of those assertions is about to end this test. */
void on_failure(void (*report)(void));

/* The device and its counters */

/* Whether the device is of this kind: "cpu", "cuda" or "opencl"; or whether it is "isolated". */
bool runs_on(const char *kind);
/* Whether it is the CPU, in this process. */
bool runs_on_host(void);
/* Skips the test under qemu, for what that lacks. */
void need_real_processor(const char *lack);
/* Skips the test on an isolated device. */
void need_raw_pointers(void);
bool has_float64(void);
/* Skips the test on a device without float64, as any assertion of this header's does that meets the lack. */
void need_float64(void);
/* Whether the device is one of Mesa's, whose limits docs/devices.md lists. */
bool runs_on_mesa(void);
/* How many cases to try, as compiles cost each device differently. KILN_TEST_SCALE multiplies it. */
int case_count(int on_cpu, int on_cuda, int on_opencl);
kn_stats stats_now(void);
/* How far a field of kn_stats has risen: RISE(before, launches). */
#define RISE(before, field) (stats_now().field - (before).field)

/* Host memory and files, which last until the test ends */

/* Zeroed. */
void *scratch(size_t size);
const char *scratch_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A path in an empty folder of the test's own. */
const char *scratch_path(const char *name);
/* A path under KILN_TEST_DATA, such as "npy/digits.npy". Without that variable it skips the test. */
const char *data_path(const char *name);

/* Arrays on the device, in the scope s. Making and reading them compiles no kernel of its own. */

#define VALUES(...) KN_LIST(double, __VA_ARGS__)
/* array_of(KN_INT8, KN_INTS(2, 2), VALUES(1, 2, 3, 4)); the count must match the shape. */
kn_array *array_of(kn_dtype dtype, int ndim, const int64_t *shape, int64_t count, const double *values);
kn_array *array_of_numbers(kn_dtype dtype, int ndim, const int64_t *shape, const number *values);
#define VECTOR(dtype, ...) array_of(dtype, KN_INTS(KN_COUNT(double, __VA_ARGS__)), VALUES(__VA_ARGS__))
/* 0, 1, 2, ... in row-major order; integers wrap. */
kn_array *counting(kn_dtype dtype, int ndim, const int64_t *shape);
/* Uniform between two bounds, by the generator below. For an integer type, both bounds are included. */
kn_array *random_array(kn_dtype dtype, int ndim, const int64_t *shape, double low, double high);

/* x's elements, row-major, in scratch memory: as they are, as doubles (real parts), or exactly. */
#define bytes_of(x) bytes_at(HERE, x)
#define doubles_of(x) doubles_at(HERE, x)
#define numbers_of(x) numbers_at(HERE, x)

/* A generator that every test starts from the same seed */

void random_seed(uint64_t seed);
/* The label keeps it apart from the library's own, which tests of internals link. */
uint64_t random_bits(void) __asm__("test_random_bits");
/* From 0 to limit - 1. */
int64_t random_below(int64_t limit);
/* In [0, 1). */
double random_fraction(void);

/* Assertions. NaN equals NaN, and the two zeros are equal. */

#define assert_ok(status) check_status(HERE, status, KN_OK, "")
/* A call gives this status, and kn_last_error holds the fragment. */
#define assert_status(call, status, fragment) check_status(HERE, call, status, fragment)
/* An operation has failed, or else reading its result does, with the fragment in the message. */
#define assert_fails(x, status, fragment) check_failure(HERE, x, status, fragment)

#define assert_dtype(x, dtype) check_dtype(HERE, x, dtype)
#define assert_shape(x, ...) check_shape(HERE, x, KN_INTS(__VA_ARGS__))
#define assert_no_dimensions(x) check_shape(HERE, x, 0, NULL)

/* Every element, row-major. The expected values are first rounded to x's type, if that is a floating one. */
#define assert_values(x, ...) check_doubles(HERE, x, 0, VALUES(__VA_ARGS__))
/* The same, within tolerance * max(1, |expected|). */
#define assert_close(x, tolerance, ...) check_doubles(HERE, x, tolerance, VALUES(__VA_ARGS__))
/* The same, from a count and a pointer. */
#define assert_doubles(x, tolerance, count, expected) check_doubles(HERE, x, tolerance, count, expected)
#define assert_numbers(x, tolerance, count, expected) check_numbers(HERE, x, tolerance, count, expected)
/* Two arrays have one type, shape and value. */
#define assert_same(x, expected) check_same(HERE, x, expected)

/* Work in a fresh process, for what reads the environment once, or ends or ruins a process. A scenario is a
 * main function that has not yet touched Kiln, and has no scope:
 *
 *   SCENARIO(exit_at_once) { return 0; }
 *   assert_string_equal(run_scenario("exit_at_once", "KILN_THREADS=3"), "");
 *
 * run_scenario takes shell assignments, requires status 0 in good time, and gives the standard output. */
#define SCENARIO(name)                                                                                 \
    static int name(void);                                                                             \
    __attribute__((constructor)) static void register_##name(void) { register_scenario(#name, name); } \
    static int name(void)
const char *run_scenario(const char *name, const char *environment);

/* Under the macros */

typedef struct source_line {
    const char *file;
    int line;
} source_line;
#define HERE ((source_line){__FILE__, __LINE__})

void register_test(const char *name, CMUnitTestFunction test);
void register_scenario(const char *name, int (*scenario)(void));
_Noreturn void fail_at(source_line at, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *bytes_at(source_line at, kn_array *x);
double *doubles_at(source_line at, kn_array *x);
number *numbers_at(source_line at, kn_array *x);
void check_status(source_line at, kn_status status, kn_status expected, const char *fragment);
void check_failure(source_line at, kn_array *x, kn_status expected, const char *fragment);
void check_dtype(source_line at, kn_array *x, kn_dtype expected);
void check_shape(source_line at, kn_array *x, int ndim, const int64_t *expected);
void check_element(source_line at, kn_dtype dtype, const void *data, int64_t position, double tolerance,
                   number expected);
void check_doubles(source_line at, kn_array *x, double tolerance, int64_t count, const double *expected);
void check_numbers(source_line at, kn_array *x, double tolerance, int64_t count, const number *expected);
void check_same(source_line at, kn_array *x, kn_array *expected);

#endif
