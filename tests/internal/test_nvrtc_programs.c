/* The CUDA kernels of random programs and of long chains compile. The driver is a mock, so nothing is
 * computed. Each test prints its slowest compile, by which the weights of code are calibrated. */
#include "backends/cuda/nvrtc.h"
#include "mocks/gpu.h"
#include "programs/run.h"
#include "support_reference.h"

#include <pthread.h>
#include <time.h>

__attribute__((constructor)) static void choose_mocks(void) {
    mock_gpu.has_real_nvrtc = true, mock_gpu.missing = "cublas";
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int count;
    double slowest, total;
} compiles;

/* Unlike the wall clock, it leaves out other processes' work. */
static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

kn_status real_compile(const char *source, int architecture, bytes *cubin) __asm__("__real_nvrtc_compile");
kn_status timed_compile(const char *source, int architecture, bytes *cubin) __asm__("__wrap_nvrtc_compile");

kn_status timed_compile(const char *source, int architecture, bytes *cubin) {
    const double start = thread_seconds();
    const kn_status status = real_compile(source, architecture, cubin);
    const double seconds = thread_seconds() - start;
    pthread_mutex_lock(&lock);
    compiles.count++, compiles.total += seconds, compiles.slowest = fmax(compiles.slowest, seconds);
    pthread_mutex_unlock(&lock);
    return status;
}

static void report_compiles(const char *what) {
    assert_true(compiles.count > 0);
    print_message("%s: %d kernels took NVRTC %.1f s, and the slowest %.2f s\n", what, compiles.count,
                  compiles.total, compiles.slowest);
    memset(&compiles, 0, sizeof compiles);
}

static int scaled(int count) { return case_count(count, count, count); }

TEST(random_programs) {
    run_programs(scaled(4), FAMILY(.most_elements = 2000, .most_steps = 30, .is_unchecked = true));
    run_programs(scaled(4), FAMILY(.most_elements = 200000, .most_steps = 8, .is_unchecked = true));
    run_programs(scaled(1), FAMILY(.most_elements = 1600000, .most_steps = 4, .is_unchecked = true));
    report_compiles("random programs");
}

TEST(random_loops) {
    run_programs(scaled(2),
                 FAMILY(.most_elements = 100, .most_steps = 2, .most_turns = 100, .is_unchecked = true));
    report_compiles("random loops");
}

/* The links are too many for one kernel, and too few to be taken for a loop. */
static void compile_chain(function f, kn_dtype dtype, int64_t size, bool is_summed) {
    enum { LINKS = 30 };
    kn_array *x = kn_zeros(s, NULL, dtype, KN_INTS(size)), *y = x;
    assert_ok(kn_eval(KN_ARRAYS(x)));
    for (int i = 0; i < LINKS; i++) y = kn_add(s, kiln_apply(f, y, x), x);
    assert_ok(kn_eval(KN_ARRAYS(is_summed ? kn_sum(s, y, NULL) : y)));
    kn_scope_clear(s);
}

TEST(chains_of_costly_functions) {
    static const function costly[] = {POW,   TAN,       SIN,          DIVIDE,    SQRT,  EXP,
                                      LOG,   TANH,      ASINH,        ACOS,      ATAN2, ERFC,
                                      NDTRI, REMAINDER, FLOOR_DIVIDE, LOGADDEXP, HYPOT};
    static const kn_dtype types[] = {KN_FLOAT32, KN_FLOAT64, KN_COMPLEX64, KN_COMPLEX128};
    for (int i = 0; i < scaled(1) && i < COUNT_OF(costly); i++) {
        for (int j = 0; j < COUNT_OF(types); j++) {
            if (!operand_type(costly[i], types[j])) continue;
            compile_chain(costly[i], types[j], 1000, true),
                compile_chain(costly[i], types[j], 1 << 22, false);
            report_compiles(scratch_text("%s in %s", function_name(costly[i]), kn_dtype_name(types[j])));
        }
    }
}
