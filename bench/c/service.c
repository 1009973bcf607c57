/* Times replays and a streamed pipeline on the default device: `make bench-c`. */
#include "race.h"

#include <kiln/kernel.h>
#include <string.h>

// clang-format off
KN_KERNEL(increment, (KN_INOUT(float, x)), KN_FOR_THREADS(i, 256) x[i] += 1;)
// clang-format on

enum { KERNELS = 100, SLOTS = 3, LENGTH = 1 << 24, BYTES = LENGTH * sizeof(float), STREAMED = 48 };

static kn_status kernel_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                             void *context) {
    (void)key, (void)context;
    outputs[0] = kn_copy(scope, inputs[0]);
    for (int i = 0; i < KERNELS; i++)
        kn_future_release(increment_launch_async(KN_LAUNCH(.grid = {1}), outputs[0]));
    return KN_OK;
}

/* Each turn adds 1 to the reversed running mean. The next turn's scan reads that from the other end, so no
 * two turns share a kernel. `counts` holds 1, 2, 3, ... */
static kn_status expression_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *counts) {
    (void)key;
    kn_array *x = inputs[0];
    for (int i = 0; i < KERNELS; i++) {
        kn_array *means = kn_divide(scope, kn_cumulative_sum(scope, x, 0, NULL), counts);
        x = kn_add(scope, kn_flip(scope, means, 0, NULL), kn_int(scope, 1));
    }
    outputs[0] = x;
    return kn_eval(1, &x);
}

static uint64_t launches(void) {
    kn_stats stats = {.size = sizeof stats};
    require(kn_device_stats(NULL, &stats) == KN_OK, "reading the counters");
    return stats.launches;
}

/* Races a replay against a call of the step. With kernels so small, both times are the cost of launching. */
static void time_replay(kn_scope *s, const char *name, kn_step *step) {
    kn_array *x = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(256)), *out = NULL;
    kn_array *counts = kn_arange_i64(s, NULL, KN_FLOAT32, 1, 257, 1);
    const kn_key key = kn_key_from_seed(0);
    kn_recording *recording = NULL;
    kn_scope *turn = kn_scope_new();
    double mean = 0;
    require(kn_eval(KN_ARRAYS(x, counts)) == KN_OK &&
                kn_record(step, 1, &x, 1, KN_RECORD(.context = counts), &recording) == KN_OK,
            name);
    const uint64_t before = launches();
    require(kn_replay(s, recording, 1, &x, key, 1, &out) == KN_OK && launches() - before >= KERNELS,
            "a replay with a kernel for each turn");
    require(kn_item_f64(kn_mean(s, out, NULL), &mean) == KN_OK && fabs(mean - KERNELS) < 1e-2, name);
    RACE(name, NULL, 100, (kn_replay(turn, recording, 1, &x, key, 1, &out), kn_scope_clear(turn)),
         (step(turn, &x, key, &out, counts), kn_scope_clear(turn)));
    kn_recording_free(recording), kn_scope_free(turn);
}

enum { UPLOAD = 1, COMPUTE = 2, DOWNLOAD = 4 };

/* Microseconds a batch, with only some of the stages. A batch waits for the one whose slot it takes. */
static double stream(int stages, int passes, kn_array *resident, float *const *in, float *const *out) {
    kn_future *last[SLOTS] = {NULL};
    kn_scope *turn = kn_scope_new();
    const double start = now();
    for (int batch = 0; batch < STREAMED; batch++, kn_scope_clear(turn)) {
        kn_future **done = &last[batch % SLOTS];
        require(!*done || kn_future_wait(*done) == KN_OK, "a batch");
        kn_future_release(*done), *done = NULL;
        kn_array *x = stages & UPLOAD ? kn_from_host_async(turn, NULL, KN_FLOAT32, KN_INTS(LENGTH),
                                                           in[batch % SLOTS], done)
                                      : resident;
        kn_retain(x);
        for (int i = 0; stages & COMPUTE && i < passes; i++, kn_scope_clear(turn))
            kn_set(&x, kn_cos(turn, x)), kn_eval(1, &x);
        if (stages & DOWNLOAD)
            kn_future_release(*done), *done = kn_to_host_async(x, out[batch % SLOTS], BYTES);
        kn_release(x);
    }
    require(kn_synchronize(NULL) == KN_OK, "the pipeline");
    for (int i = 0; i < SLOTS; i++) kn_future_release(last[i]);
    kn_scope_free(turn);
    return (now() - start) / STREAMED;
}

static void time_pipeline(kn_scope *s, int passes) {
    float *in[SLOTS], *out[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        require(kn_host_allocate(NULL, BYTES, (void **)&in[i]) == KN_OK &&
                    kn_host_allocate(NULL, BYTES, (void **)&out[i]) == KN_OK,
                "pinning");
        for (int j = 0; j < LENGTH; j++) in[i][j] = (float)(j % 1000) / 1000;
    }
    kn_array *resident = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(LENGTH), in[0]);
    const int stages[] = {UPLOAD, COMPUTE, DOWNLOAD, UPLOAD | DOWNLOAD, UPLOAD | COMPUTE | DOWNLOAD};
    double times[5][3], slowest = 0;
    for (int turn = 0; turn < 3; turn++)
        for (int i = 0; i < 5; i++) times[i][turn] = stream(stages[i], passes, resident, in, out);
    for (int i = 0; i < 5; i++)
        qsort(times[i], 3, sizeof(double), compare), slowest = i < 3 ? fmax(slowest, times[i][1]) : slowest;
    require(fabs(out[0][5] - 0.739085) < 1e-3, "the cosine's fixed point");
    printf("a batch of 64 MiB: upload %.0f us, compute %.0f, download %.0f, both copies %.0f; streamed %.0f, "
           "%.2f of the slowest stage\n",
           times[0][1], times[1][1], times[2][1], times[3][1], times[4][1], times[4][1] / slowest);
    for (int i = 0; i < SLOTS; i++) kn_host_free(NULL, in[i]), kn_host_free(NULL, out[i]);
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    kn_scope *s = kn_scope_new();
    puts(kn_device_description(NULL));
    time_replay(s, "100 user kernels, called", kernel_step);
    time_replay(s, "100 running means, called", expression_step);
    for (int passes = 28; passes <= 56 && strcmp(kn_device_name(NULL), "cpu") != 0; passes *= 2)
        time_pipeline(s, passes);
    kn_scope_free(s);
    return 0;
}
