/* Programs over users' kernels, futures, traces, replays and queues. Queues come last, since a device that
 * has had several keeps order among them from then on. */
#include "faults/sweep.h"

#include <kiln/kernel.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

/* clang-format off */
KN_KERNEL(doubled, (KN_IN(double, x), KN_OUT(double, y)),
    KN_FOR_THREADS(i, 6) y[i] = 2 * x[i];
)
/* clang-format on */

PROGRAM(kernels_in_c, ON_MOCK | FROM_COLD) {
    kn_array *x = kn_flip(s, vector(), 0, NULL), *y = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(6));
    INSIST(doubled_launch(KN_LAUNCH(.grid = {1}), x, y));
    SHOW(y);
    INSIST(awaited(doubled_launch_async(KN_LAUNCH(.grid = {1}), x, y)));
    SHOW(y);
}

PROGRAM(checked_kernels, 0) {
    kn_array *x = vector(), *y = vector();
    INSIST(doubled_launch(KN_LAUNCH(.grid = {1}, .checked = runs_on_host()), x, y));
    SHOW(y);
}

PROGRAM(kernels_from_text, ON_MOCK | ON_GPU | ON_ISOLATED) {
    kn_kernel *kernel = NULL;
    kn_array *x = vector();
    INSIST(kn_kernel_new("fill", "KN_OUT(double, x), KN_VALUE(double, a)", "KN_FOR_THREADS(i, 3) x[i] = a;",
                         NULL, &kernel));
    INSIST(kn_kernel_launch(kernel, KN_LAUNCH(.grid = {1}), KN_ARRAYS(x, kn_float(s, 7))));
    SHOW(x);
    kn_kernel_free(kernel);
}

static void note_end(kn_future *future, kn_status status, void *ended) {
    (void)future, (void)status;
    sem_post(ended);
}

static kn_status await_in_every_way(kn_future *future) {
    sem_t ended;
    sem_init(&ended, 0, 0);
    struct pollfd readable = {-1, POLLIN, 0};
    INSIST(kn_future_open_fd(future, &readable.fd));
    INSIST(kn_future_then(future, note_end, &ended));
    EXPECT(poll(&readable, 1, 60000) == 1 && sem_wait(&ended) == 0);
    close(readable.fd);
    return awaited(future);
}

PROGRAM(futures, ON_MOCK | ON_GPU | ON_ISOLATED | FROM_COLD) {
    kn_array *x = kn_take(s, vector(), positions(), 0);
    if (kn_scope_status(s) == KN_OK) INSIST(await_in_every_way(kn_eval_async(KN_ARRAYS(x))));
    SHOW(x);
}

PROGRAM(traces, ON_MOCK | ON_GPU | ON_ISOLATED | FROM_COLD) {
    INSIST(kn_trace_start("trace.json"));
    SHOW(kn_negative(s, vector()));
    INSIST(kn_trace_stop());
}

static kn_status step(kn_scope *scope, kn_array *const *in, kn_key key, kn_array **out, void *context) {
    (void)context;
    kn_array *noise = kn_random(scope, NULL, KN_FLOAT64, KN_INTS(6), KN_DISTRIBUTION(KN_UNIFORM), key);
    *out = kn_multiply(scope, noise, in[2]);
    for (int i = 0; i < 2; i++) {
        const kn_status status = kn_eval(1, out);
        if (status != KN_OK) return status;
        *out = kn_add(scope, kn_take(scope, *out, in[1], 0), in[0]);
    }
    return KN_OK;
}

PROGRAM(replays, ON_MOCK | ON_GPU | ON_ISOLATED) {
    kn_array *v = vector(), *k = positions(), *example = kn_ones(s, NULL, KN_FLOAT64, 0, NULL);
    kn_recording *recording = NULL;
    INSIST(kn_record(step, KN_ARRAYS(v, k, example), 1, NULL, &recording));
    for (int i = 0; recording && i < 2; i++) {
        kn_array *in = v;
        INSIST(kn_replay(s, recording, KN_ARRAYS(in, k, kn_float(s, i + 2)), kn_key_from_seed(i), 1, &v));
        SHOW(v);
    }
    kn_recording_free(recording);
}

PROGRAM(queues, ON_MOCK | ON_GPU | FROM_COLD) {
    kn_queue *queue = NULL;
    kn_array *x = vector(), *y = kn_negative(s, x);
    INSIST(kn_queue_new(NULL, &queue));
    kn_queue_use(queue);
    INSIST(kn_eval(KN_ARRAYS(y)));
    INSIST(awaited(kn_queue_future(queue)));
    kn_queue_use(NULL);
    INSIST(kn_assign(x, KN_INDEX(KN_ALL), y));
    SHOW(x);
    kn_queue_free(queue);
    INSIST(kn_synchronize(NULL));
}

static kn_status there_and_back(double *host) {
    kn_future *uploaded = NULL;
    kn_array *x = kn_from_host_async(s, NULL, KN_FLOAT64, KN_INTS(6), host, &uploaded);
    kn_future *downloaded = kn_to_host_async(kn_negative(s, x), host + 6, 6 * sizeof *host);
    const kn_status status = awaited(uploaded);
    if (status == KN_OK) return awaited(downloaded);
    kn_future_wait(downloaded), kn_future_release(downloaded);
    return status;
}

/* Even a future that fails must not end while the copy still reads the caller's memory. */
PROGRAM(long_uploads, ON_GPU) {
    enum { LENGTH = 1 << 18 };
    static int32_t host[LENGTH];
    kn_future *uploaded = NULL;
    host[LENGTH - 1] = 1;
    kn_array *x = kn_from_host_async(s, NULL, KN_INT32, KN_INTS(LENGTH), host, &uploaded);
    (void)awaited(uploaded);
    host[LENGTH - 1] = 2;
    SHOW(kn_index(s, x, KN_INDEX(KN_AT(-1))));
}

PROGRAM(copies_that_do_not_wait, ON_MOCK | ON_GPU | ON_ISOLATED | FROM_COLD) {
    double *host = NULL;
    INSIST(kn_host_allocate(NULL, 12 * sizeof *host, (void **)&host));
    for (int i = 0; i < 12; i++) host[i] = i;
    INSIST(there_and_back(host));
    show_bytes(host, 12 * sizeof *host);
    INSIST(kn_host_free(NULL, host));
}
