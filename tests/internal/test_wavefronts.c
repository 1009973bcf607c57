/* Kernels that advance as a wavefront give the bits that they give one after another. */
#include "support.h"

#include "backends/cpu/wavefront.h"
#include "exec/evaluate.h"

enum { STEPS = 6 };

static kn_array *stepped(const char *text, kn_array *u, bool one_by_one) {
    kn_scope *own = kn_scope_new();
    u = kn_copy(own, u);
    for (int i = 0; i < STEPS; i++) {
        kn_array *next = KN_FORMULA(own, text, u);
        if (kn_array_ndim(next) && kn_array_shape(next)[0] < kn_array_shape(u)[0]) {
            const kn_subscript inner = KN_SLICE(1, -1, 1);
            assert_ok(kn_assign(u = kn_copy(own, u), KN_INDEX(inner, inner), next));
        } else {
            u = next;
        }
        if (one_by_one) assert_ok(kn_eval(1, &u));
    }
    u = kn_copy(s, u);
    kn_scope_free(own);
    return u;
}

static int longest_wavefront(kn_array *x) {
    program *p = NULL;
    device_lock(x->device);
    const kn_status status = compile_aside(&x->node, 1, (reports){0}, &p);
    device_unlock(x->device);
    assert_ok(status);
    find_wavefronts(p, 1);
    int longest = 0;
    for (const task *t = p->tasks; t; t = t->next)
        if (t->wavefront && t->wavefront->kernel_count > longest) longest = t->wavefront->kernel_count;
    program_free(p);
    return longest;
}

TEST(stencils_advance_together_and_keep_their_bits) {
    static const char *const steps[] = {
        "0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])",
        "sin(u + 0.1 * (roll(u, 3, axis=0) + roll(u, -1, axis=1) + roll(u, -40, axis=0)))",
        "v = cumulative_sum(u, axis=1); (v + v[::-1] + roll(v, 1, axis=0)) / max(v, axis=1, keepdims=True)",
        "v = u + roll(u, 1, axis=0) + roll(u, 1, axis=1); v / mean(v)"};
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    kn_array *u = kn_to_device(s, random_array(KN_FLOAT32, KN_INTS(1500, 701), 0, 1), cpu);
    for (int i = 0; i < COUNT_OF(steps); i++) {
        describe_case("%s", steps[i]);
        kn_array *expected = stepped(steps[i], u, true);
        assert_true(longest_wavefront(stepped(steps[i], u, false)) >= STEPS / 2);
        for (int run = 0; run < 3; run++) {
            kn_array *together = stepped(steps[i], u, false);
            assert_ok(kn_eval(1, &together));
            assert_same(together, expected);
        }
    }
}
