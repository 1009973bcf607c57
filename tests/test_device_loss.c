/* A kernel that fails an assertion on a plain CUDA device. internal/test_mock_gpu.c covers more, without a
 * GPU. */
#include "support.h"

#include <kiln/kernel.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

KN_KERNEL(require_positive, (KN_IN(float, x)), KN_FOR_THREADS(i, 1) KN_ASSERT(x[i] > 0);)

static atomic_int calls;
static _Atomic kn_status reported;

static void report(kn_future *future, kn_status status, void *context) {
    (void)future, (void)context;
    reported = status;
    calls++;
}

static kn_status read_sum(kn_array *x) {
    double total = 0;
    return kn_item_f64(kn_sum(s, kn_abs(s, x), NULL), &total);
}

static kn_array *product_of(kn_array *x) { return kn_matmul(s, x, x, NULL); }

static void expect_loss(const char *what, kn_status status) {
    if (status != KN_ERROR_DEVICE_LOST)
        printf("%s gave %s: %s\n", what, kn_status_name(status), kn_last_error());
}

/* With LIBRARY_FIRST, a vendor's library is the first to meet the fault. */
SCENARIO(fail_an_assertion) {
    s = kn_scope_new();
    kn_device *cpu = NULL;
    kn_array *zeros = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(512, 512));
    kn_array *x = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(512, 512), scratch(sizeof(float) * 512 * 512));
    if (kn_device_open("cpu", &cpu) != KN_OK || kn_eval(KN_ARRAYS(zeros)) != KN_OK) return 1;
    const bool has_library = read_sum(product_of(x)) == KN_OK;

    kn_future *faulty = require_positive_launch_async(KN_LAUNCH(.grid = {1}, .block = {32}), zeros);
    if (getenv("LIBRARY_FIRST") && has_library) {
        kn_future_release(faulty);
        sleep(1);
        expect_loss("a product",
                    kn_eval(KN_ARRAYS(product_of(x))) == KN_ERROR_DEVICE ? KN_ERROR_DEVICE : read_sum(x));
        faulty = kn_eval_async(KN_ARRAYS(x));
    }
    kn_future *pending = kn_eval_async(KN_ARRAYS(kn_negative(s, x)));
    struct pollfd ended = {-1, POLLIN, 0};
    if (kn_future_then(pending, report, NULL) != KN_OK || kn_future_open_fd(faulty, &ended.fd) != KN_OK ||
        poll(&ended, 1, 10000) != 1)
        return 2;
    expect_loss("the faulty launch", kn_future_wait_for(faulty, 0));
    expect_loss("pending work", kn_future_wait(pending));
    expect_loss("a read", read_sum(x));
    expect_loss("a product", read_sum(product_of(x)));
    expect_loss("a transform", read_sum(kn_rfft(s, x, -1, NULL)));
    expect_loss("a launch", require_positive_launch(KN_LAUNCH(.grid = {1}, .block = {32}), x));
    expect_loss("synchronising", kn_synchronize(NULL));
    while (!calls) usleep(100);
    expect_loss("a callback", reported);
    kn_future_release(faulty), kn_future_release(pending);
    const bool cpu_works = read_sum(kn_arange(s, cpu, KN_FLOAT32, 0, 4, 1)) == KN_OK;
    kn_scope_free(s);
    return !cpu_works || calls != 1;
}

TEST(after_a_failed_assertion_everything_on_that_device_reports_the_loss) {
    if (!runs_on("cuda") || runs_on("isolated")) skip_because("only a plain CUDA device is lost in this way");
    assert_string_equal(run_scenario("fail_an_assertion", ""), "");
    assert_string_equal(run_scenario("fail_an_assertion", "LIBRARY_FIRST=1"), "");
}
