/* Times user kernels beside their peers: `make bench-c`. Ratios are the peer's time over Kiln's. */
#include "../../examples/stencil.h"
#include "../../examples/tiled_matmul.h"
#include "peers.h"
#include "race.h"

#include <kiln/interop.h>

// clang-format off
KN_KERNEL(saxpy, (KN_VALUE(float, a), KN_IN(float, x), KN_INOUT(float, y), KN_VALUE(int64_t, n)),
    KN_FOR_THREADS(i, n) y[i] += a * x[i];
)
// clang-format on

static void *address_of(kn_array *x) {
    void *data = NULL;
    require(kn_data_pointer(x, &data) == KN_OK, "making an array");
    return data;
}

static kn_array *drawn(kn_scope *s, kn_device *device, kn_dtype dtype, int64_t rows, int64_t columns,
                       const kn_distribution *how) {
    static uint64_t seed;
    return kn_random(s, device, dtype, KN_INTS(rows, columns), how, kn_key_from_seed(++seed));
}

static void require_close(kn_scope *s, kn_array *a, kn_array *b, double tolerance, const char *what) {
    double error = 1;
    kn_item_f64(KN_FORMULA(s, "a = astype(a, float64); max(abs(a - b)) / max(abs(a))", a, b), &error);
    require(error <= tolerance, what);
}

static void stencil_by_hand(const float *restrict u, float *restrict next, int64_t side, float rate) {
#pragma omp parallel for schedule(static)
    for (int64_t row = 1; row < side - 1; row++)
        for (int64_t at = row * side + 1; at < (row + 1) * side - 1; at++)
            next[at] = u[at] + rate * (u[at - side] + u[at + side] + u[at - 1] + u[at + 1] - 4 * u[at]);
}

static void on_cpu(kn_scope *s, kn_device *cpu) {
    const int64_t side = 4096;
    kn_array *u = drawn(s, cpu, KN_FLOAT32, side, side, KN_DISTRIBUTION(KN_UNIFORM)), *next = kn_copy(s, u),
             *by_hand = kn_copy(s, u);
    const float *from = address_of(u);
    float *to = address_of(by_hand);
    require(heat_step(u, next, 0.2F) == KN_OK, "stencil");
    RACE("stencil 4096^2, OpenMP", cpu, 20, heat_step(u, next, 0.2F), stencil_by_hand(from, to, side, 0.2F));
    require_close(s, next, by_hand, 0, "stencil");
}

#ifdef HAS_CUDA_PEERS
static void time_histogram(kn_scope *s, kn_device *gpu, const char *name, kn_array *pixels) {
    kn_array *bins = kn_zeros(s, gpu, KN_UINT32, KN_INTS(256)), *counts = NULL;
    const uint8_t *from = address_of(pixels);
    uint32_t *to = address_of(bins);
    RACE(name, gpu, 20,
         (kn_release(counts),
          kn_eval(KN_ARRAYS(counts = kn_bincount(NULL, pixels, KN_BINCOUNT(.minlength = 256))))),
         cub_histogram(kn_device_stream(gpu), from, 1 << 28, to));
    require_close(s, counts, bins, 0, name);
    kn_release(counts);
}

static void on_gpu(kn_scope *s, kn_device *gpu) {
    void *stream = kn_device_stream(gpu);
    kn_array *x = kn_ones(s, gpu, KN_FLOAT32, KN_INTS(256)), *y = kn_zeros(s, gpu, KN_FLOAT32, KN_INTS(256));
    float *raw_x = address_of(x), *raw_y = address_of(kn_zeros(s, gpu, KN_FLOAT32, KN_INTS(256)));
    RACE("launch", gpu, 5000, kn_future_release(saxpy_launch_async(KN_LAUNCH(.grid = {1}), 2, x, y, 256)),
         raw_launch(stream, raw_x, raw_y));
    RACE("launch and wait", gpu, 2000, saxpy_launch(KN_LAUNCH(.grid = {1}), 2, x, y, 256),
         (raw_launch(stream, raw_x, raw_y), kn_synchronize(gpu)));

    time_histogram(
        s, gpu, "histogram 2^28, uniform",
        drawn(s, gpu, KN_UINT8, 1, 1 << 28, KN_DISTRIBUTION(KN_INTEGERS, kn_int(s, 0), kn_int(s, 256))));
    time_histogram(s, gpu, "histogram 2^28, all equal", kn_ones(s, gpu, KN_UINT8, KN_INTS(1 << 28)));

    const int side = 4096;
    kn_array *a = drawn(s, gpu, KN_BFLOAT16, side, side, KN_DISTRIBUTION(KN_NORMAL)),
             *b = drawn(s, gpu, KN_BFLOAT16, side, side, KN_DISTRIBUTION(KN_NORMAL));
    kn_array *c = kn_zeros(s, gpu, KN_BFLOAT16, KN_INTS(side, side)),
             *theirs = kn_zeros(s, gpu, KN_BFLOAT16, KN_INTS(side, side));
    void *raw[] = {address_of(a), address_of(b), address_of(theirs)};
    RACE("tiled matmul 4096^3, cuBLAS", gpu, 20, kn_future_release(multiply_tiled(a, b, c)),
         cublas_matmul(stream, raw[0], raw[1], raw[2], side));
    require_close(s, theirs, c, 1e-2, "matmul");
}
#endif

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    kn_scope *s = kn_scope_new();
    kn_device *device = NULL;
    require(kn_device_open("cpu", &device) == KN_OK, "opening the CPU");
    puts(kn_device_description(device));
    on_cpu(s, device);
#ifdef HAS_CUDA_PEERS
    puts(kn_device_open("cuda:0", &device) == KN_OK ? kn_device_description(device) : kn_last_error());
    if (device) on_gpu(s, device);
#endif
    kn_scope_free(s);
    return 0;
}
