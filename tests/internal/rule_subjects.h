/* Functions whose derivatives the tests take, and comparing what comes out. */
#ifndef KILN_TESTS_INTERNAL_RULE_SUBJECTS_H
#define KILN_TESTS_INTERNAL_RULE_SUBJECTS_H

#include "support.h"

#include <complex.h>

enum { MOST_RESULTS = 4 };

/* A function of a and b, from a formula or from code; or a derivative of such a function. */
typedef struct subject subject;
struct subject {
    kn_step *step;
    const char *text;
    int count;        /* of results */
    kn_array *origin; /* a0 */
    const subject *inner;
    kn_array *directions[MOST_RESULTS]; /* that the inner one's derivative is taken in */
};

static inline kn_status run_formula(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                    void *context) {
    const subject *f = context;
    kn_formula_result results[MOST_RESULTS];
    int count = 0;
    const kn_status status =
        kn_formula_results(scope, f->text, 3, KN_ITEMS(const char *, "a", "b", "a0"),
                           KN_ITEMS(kn_array *, inputs[0], inputs[1], f->origin),
                           KN_FORMULA_OPTIONS(.key = &key), MOST_RESULTS, results, &count);
    for (int i = 0; i < count; i++) outputs[i] = results[i].array;
    return status;
}

#define CALLING(f) KN_CALLING(.context = (void *)(f))

static inline kn_status run_forward(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                    void *context) {
    (void)key;
    const subject *f = context, *inner = f->inner;
    kn_array *values[MOST_RESULTS];
    return kn_jvp(scope, inner->step, 2, inputs, f->directions, inner->count, values, outputs,
                  CALLING(inner));
}

static inline kn_status run_backward(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                     void *context) {
    (void)key;
    const subject *f = context, *inner = f->inner;
    kn_array *values[MOST_RESULTS];
    kn_pullback *back = NULL;
    kn_status status = kn_vjp(scope, inner->step, 2, inputs, inner->count, values, CALLING(inner), &back);
    if (status == KN_OK) status = kn_pull_back(scope, back, inner->count, f->directions, 2, outputs);
    kn_pullback_free(back);
    return status;
}

typedef struct arrays {
    kn_array *of[MOST_RESULTS];
} arrays;

static inline arrays results_of(const subject *f, kn_array *const *inputs) {
    arrays results = {{0}};
    assert_ok(f->step(s, inputs, (kn_key){0}, results.of, (void *)f));
    return results;
}

static inline arrays random_like(int count, kn_array *const *models) {
    arrays made = {{0}};
    for (int i = 0; i < count; i++)
        made.of[i] = random_array(kn_array_dtype(models[i]), kn_array_ndim(models[i]),
                                  kn_array_shape(models[i]), -1, 1);
    return made;
}

static inline subject forward_of(const subject *f, kn_array *const *inputs) {
    subject d = {run_forward, .count = f->count, .inner = f};
    memcpy(d.directions, random_like(2, inputs).of, sizeof d.directions);
    return d;
}

static inline subject backward_of(const subject *f, kn_array *const *inputs) {
    subject d = {run_backward, .count = 2, .inner = f};
    memcpy(d.directions, random_like(f->count, results_of(f, inputs).of).of, sizeof d.directions);
    return d;
}

/* Within the tolerance of the largest expected element, or of 1. */
static inline void assert_near(const char *what, int64_t count, const number *found, const number *expected,
                               double tolerance) {
    long double scale = 1;
    for (int64_t i = 0; i < count; i++) scale = fmaxl(scale, cabsl(expected[i]));
    for (int64_t i = 0; i < count; i++)
        if (!(cabsl(found[i] - expected[i]) <= tolerance * scale))
            fail_because("%s: element %d is %.12Lg%+.12Lgi, not %.12Lg%+.12Lgi", what, (int)i,
                         creall(found[i]), cimagl(found[i]), creall(expected[i]), cimagl(expected[i]));
}

/* The real part of the sum of products, and the sum of their sizes. */
static inline number paired(int count, kn_array *const *left, kn_array *const *right, long double *size) {
    long double total = 0;
    for (int i = 0; i < count; i++) {
        const number *x = numbers_of(left[i]), *y = numbers_of(right[i]);
        for (int64_t j = 0; j < kn_array_size(left[i]); j++)
            total += creall(x[j] * y[j]), *size += cabsl(x[j] * y[j]);
    }
    return total;
}

/* PoCL takes only a few cases, unless KILN_TEST_SCALE is 2 or more. */
static inline bool takes_all(void) { return !runs_on("opencl") || case_count(0, 0, 1) > 1; }

#endif
