/* A user's launch on a traced array is a node. Here that array has a value too, so the node can be run. */
#include "graph/array.h"
#include "support.h"

#include <kiln/kernel.h>

static const char signature[] =
    "KN_IN(int32_t, x), KN_VALUE(int32_t, factor), KN_INOUT(int32_t, y), KN_OUT(int32_t, z)",
                  body[] = "KN_FOR_THREADS(i, 2) y[i] += factor * x[i], z[i] = -x[i];";

static kn_array *traced(kn_array *x) {
    x->node->taints |= IS_TRACED;
    return x;
}

static void forget_trace(node *n) {
    n->taints &= ~IS_TRACED;
    for (int i = 0; i < n->input_count; i++) forget_trace(n->inputs[i]);
}

static kn_kernel *new_kernel(const char *code) {
    kn_kernel *k = NULL;
    assert_ok(kn_kernel_new("add_scaled", signature, code, NULL, &k));
    return k;
}

TEST(the_node_outlives_its_kernel_and_runs_once) {
    kn_kernel *k = new_kernel(body);
    for (int factor = 2; factor < 4; factor++) { /* the second takes the first one's program */
        kn_array *x = traced(VECTOR(KN_INT32, 1, 2, 3)), *y = VECTOR(KN_INT32, 10, 20, 30),
                 *z = VECTOR(KN_INT32, 7, 7, 7);
        const kn_stats before = stats_now();
        kn_future *done =
            kn_kernel_launch_async(k, KN_LAUNCH(.grid = {1}), KN_ARRAYS(x, kn_int(s, factor), y, z));
        if (factor == 3) kn_kernel_free(k);
        assert_true(future_has_ended(done));
        assert_ok(kn_future_wait(done));
        kn_future_release(done);
        assert_int_equal(RISE(before, launches), 0);
        assert_true(y->node->taints & z->node->taints & IS_TRACED);
        forget_trace(y->node), forget_trace(z->node);
        assert_values(y, 10 + factor, 20 + 2 * factor, 30);
        assert_values(z, -1, -2, 7);
        assert_int_equal(RISE(before, launches), 1); /* in place */
    }
}

TEST(other_values_stay_as_they_were) {
    kn_kernel *k = new_kernel(body);
    kn_array *x = traced(VECTOR(KN_INT32, 1, 2)), *z = VECTOR(KN_INT32, 7, 8), *earlier = kn_negative(s, z);
    assert_ok(kn_kernel_launch(k, KN_LAUNCH(.grid = {1}), KN_ARRAYS(x, kn_int(s, 2), x, z)));
    kn_kernel_free(k);
    forget_trace(x->node), forget_trace(z->node);
    assert_values(z, -1, -2);
    assert_values(x, 3, 6);
    assert_values(earlier, -7, -8);
}

TEST(a_faulty_body_fails_at_the_call) {
    kn_kernel *k = new_kernel("no such statement;");
    kn_array *x = traced(VECTOR(KN_INT32, 1, 2)), *z = VECTOR(KN_INT32, 7, 8);
    assert_status(kn_kernel_launch(k, KN_LAUNCH(.grid = {1}), KN_ARRAYS(x, kn_int(s, 2), x, z)),
                  KN_ERROR_COMPILE, "add_scaled");
    kn_kernel_free(k);
    assert_values(z, 7, 8);
}
