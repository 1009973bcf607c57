/* Random programs agree with the reference. The generator is in programs/. */
#include "programs/run.h"

TEST(tiny_arrays) {
    run_programs(case_count(2400, 60, 3), FAMILY(.most_elements = 60, .most_steps = 30, .reruns = 2));
}

TEST(small_arrays) {
    run_programs(case_count(1000, 60, 3), FAMILY(.most_elements = 2000, .most_steps = 16, .reruns = 1));
}

TEST(long_programs) {
    run_programs(case_count(100, 3, 1),
                 FAMILY(.most_elements = 200, .most_steps = runs_on("opencl") ? 30 : 200, .reruns = 1));
}

TEST(long_loops) {
    run_programs(case_count(40, 12, 1), FAMILY(.most_elements = 100, .most_steps = 3, .most_turns = 400));
}

TEST(short_loops) {
    run_programs(case_count(200, 12, 1),
                 FAMILY(.most_elements = 600, .most_steps = 3, .most_turns = 24, .reruns = 1));
}

/* Past the sizes at which kernels are specialised, tiled, packed and chunked. */
TEST(large_arrays) { run_programs(case_count(36, 60, 3), FAMILY(.most_elements = 200000, .most_steps = 8)); }

/* On both sides of the size from which an update runs in place rather than share a launch. */
TEST(loops_over_large_arrays) {
    run_programs(case_count(4, 12, 1), FAMILY(.most_elements = 80000, .most_steps = 1, .most_turns = 12));
}

TEST(arrays_that_fill_a_gpu) {
    run_programs(case_count(3, 12, 1), FAMILY(.most_elements = 1600000, .most_steps = 4));
}

TEST(stencils) {
    run_stencils(case_count(12, 24, 2), 2000);
    run_stencils(case_count(2, 12, 1), runs_on("cuda") ? 2000000 : 30000);
}
