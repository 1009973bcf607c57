/* Random programs under the GPU's schedule and emitter, on the device of emulator/. */
#include "programs/run.h"

static int scaled(int count) { return case_count(count, count, count); }

TEST(tiny_arrays) { run_programs(scaled(100), FAMILY(.most_elements = 60, .most_steps = 10, .reruns = 1)); }
TEST(small_arrays) { run_programs(scaled(100), FAMILY(.most_elements = 2000, .most_steps = 6, .reruns = 1)); }
TEST(loops) { run_programs(scaled(16), FAMILY(.most_elements = 100, .most_steps = 2, .most_turns = 100)); }
TEST(large_arrays) { run_programs(scaled(60), FAMILY(.most_elements = 200000, .most_steps = 6)); }
TEST(arrays_that_fill_a_gpu) { run_programs(scaled(6), FAMILY(.most_elements = 1600000, .most_steps = 3)); }
TEST(small_stencils) { assert_true(run_stencils(scaled(24), 2000) >= scaled(24) / 2); }
TEST(large_stencils) { assert_true(run_stencils(scaled(6), 300000) >= scaled(6) / 3); }

static kn_status centring_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                               void *unused) {
    (void)key, (void)unused;
    outputs[0] = inputs[0];
    for (int i = 0; i < 3; i++) outputs[0] = kn_subtract(scope, outputs[0], kn_sum(scope, outputs[0], NULL));
    return KN_OK;
}

static int lines_with(const char *path, const char *words) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, file);) count += strstr(line, words) != NULL;
    fclose(file);
    return count;
}

TEST(a_trace_shows_a_replay_as_a_graph_and_a_plain_loop_as_kernels) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(50000)), *out = NULL;
    const kn_key key = kn_key_from_seed(0);
    kn_recording *recording = NULL;
    assert_ok(kn_eval(1, &x));
    assert_ok(kn_record(centring_step, 1, &x, 1, NULL, &recording));
    const char *path = scratch_path("trace.json");
    assert_ok(kn_trace_start(path));
    assert_ok(kn_replay(s, recording, 1, &x, key, 1, &out));
    const kn_stats before = stats_now();
    for (int turn = 0; turn < 6; turn++) {
        assert_ok(centring_step(s, &x, key, &out, NULL));
        assert_ok(kn_eval(1, &out));
    }
    assert_ok(kn_trace_stop());
    kn_recording_free(recording);
    assert_int_equal(lines_with(path, "\"cat\":\"replay\""), 1);
    assert_int_equal(lines_with(path, "\"cat\":\"kernel\""), RISE(before, launches));
}
