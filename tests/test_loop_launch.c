/* A user's launch in a loop's step is part of the work that is repeated. */
#include "support.h"

#include <kiln/kernel.h>

typedef struct launching {
    kn_kernel *kernel;
    int calls;
} launching;

static launching new_step(const char *body) {
    launching step = {0};
    assert_ok(kn_kernel_new(
        "add_scaled",
        "KN_IN(int32_t, x), KN_VALUE(int32_t, factor), KN_INOUT(int32_t, y), KN_OUT(int32_t, z)", body, NULL,
        &step.kernel));
    return step;
}

/* The states are y, z, and minus what z was before the launch. x follows them. */
static kn_status launch(kn_scope *scope, kn_array *const *in, kn_key key, kn_array **out, void *context) {
    (void)key;
    launching *step = context;
    step->calls++;
    out[0] = in[0], out[1] = in[1], out[2] = kn_negative(scope, in[1]);
    return kn_kernel_launch(step->kernel, KN_LAUNCH(.grid = {1}),
                            KN_ARRAYS(in[3], kn_int(scope, 2), in[0], in[1]));
}

TEST(the_work_outlives_its_kernel_and_leaves_other_values_alone) {
    launching step = new_step("KN_FOR_THREADS(i, 2) y[i] += factor * x[i], z[i] = y[i];");
    kn_array *x = VECTOR(KN_INT32, 1, 2, 3), *y = VECTOR(KN_INT32, 10, 20, 30),
             *z = VECTOR(KN_INT32, 7, 7, 7), *last[3];
    assert_ok(kn_loop(s, launch, 20, KN_ARRAYS(y, z, z, x), 3, last, KN_LOOP(.context = &step)));
    kn_kernel_free(step.kernel);
    assert_in_range(step.calls, 1, 4);
    assert_values(last[0], 50, 100, 30);
    assert_values(last[1], 50, 100, 7);
    assert_values(last[2], -48, -96, -7);
    assert_values(y, 10, 20, 30);
    assert_values(z, 7, 7, 7);
}

TEST(a_faulty_body_fails_the_loop) {
    launching step = new_step("y[0] = ;");
    kn_array *x = VECTOR(KN_INT32, 1, 2), *last[3];
    assert_status(kn_loop(s, launch, 20, KN_ARRAYS(x, x, x, x), 3, last, KN_LOOP(.context = &step)),
                  KN_ERROR_COMPILE, "add_scaled");
    kn_kernel_free(step.kernel);
    assert_values(x, 1, 2);
}
