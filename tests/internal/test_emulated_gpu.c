/* Random programs under the GPU's schedule and emitter, on the device of emulator/. */
#include "programs/run.h"

static int scaled(int count) { return case_count(count, count, count); }

TEST(tiny_arrays) { run_programs(scaled(100), FAMILY(.most_elements = 60, .most_steps = 10, .reruns = 1)); }
TEST(small_arrays) { run_programs(scaled(100), FAMILY(.most_elements = 2000, .most_steps = 6, .reruns = 1)); }
TEST(loops) { run_programs(scaled(16), FAMILY(.most_elements = 100, .most_steps = 2, .most_turns = 100)); }
TEST(large_arrays) { run_programs(scaled(60), FAMILY(.most_elements = 200000, .most_steps = 6)); }
TEST(arrays_that_fill_a_gpu) { run_programs(scaled(6), FAMILY(.most_elements = 1600000, .most_steps = 3)); }
