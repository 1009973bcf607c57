/* Work that keeps the device busy for a while. */
#include "support_timing.h"

#include <stdlib.h>
#include <time.h>

/* Slow work has to stay slow. Under a sanitizer, the CPU's second tier would make it many times quicker. */
__attribute__((constructor)) static void keep_to_the_interpreter(void) { setenv("KILN_COMPILE", "never", 0); }

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

kn_array *slow_array(int64_t count) {
    return kn_max(s, kn_sqrt(s, kn_arange(s, NULL, KN_FLOAT64, 0, (double)count + 1, 1)), NULL);
}

static double seconds_for(int64_t count) {
    const double start = seconds_now();
    assert_values(slow_array(count), sqrt((double)count));
    return seconds_now() - start;
}

int64_t count_that_takes(double seconds) {
    int64_t count = 1 << 20;
    for (int slow_runs = 0; slow_runs < 2;)
        if (seconds_for(count) >= seconds) slow_runs++;
        else count *= 2, slow_runs = 0;
    return count;
}
