/* The planner's CUDA kernels, and the dialect of users' ones, compile. They are made for a device that exists
 * only on paper, so NVRTC is all that this needs. */
#include "../../examples/flash_attention.h"
#include "../../examples/tiled_matmul.h"
#include "backends/cuda/nvrtc.h"
#include "runtime/device.h"
#include "support_reference.h"
#include "support_workloads.h"
#include "vendor/gemm_routines.h"

enum { ARCHITECTURE = 90, TYPE_COUNT = KN_COMPLEX128 };
static int planners_architecture = ARCHITECTURE;

static kn_status allocate(backend_device *device, size_t size, void **memory) {
    (void)device;
    static uintptr_t unused_address = 1 << 20;
    *memory = (void *)unused_address; // NOLINT(performance-no-int-to-ptr): nothing is ever stored there
    unused_address += (size + 255) / 256 * 256;
    return KN_OK;
}

static void release(backend_device *device, bytes memory) { (void)device, (void)memory; }

static kn_status upload(backend_device *device, void *memory, size_t offset, const void *host, size_t size) {
    (void)device, (void)memory, (void)offset, (void)host, (void)size;
    return KN_OK;
}

static int users_architecture;

static kn_status compile(backend_device *device, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel, bytes *binary) {
    (void)binary;
    bytes cubin;
    const kn_status status = declared ? nvrtc_compile_for_user(source.data, users_architecture, &cubin)
                                      : nvrtc_compile(source.data, planners_architecture, &cubin);
    if (status != KN_OK) fputs(source.data, stderr);
    free(cubin.data);
    *kernel = (backend_kernel *)device;
    return status;
}

static kn_status run(backend_device *device, const launch *l) {
    (void)device;
    if (l->geometry) return KN_OK;
    assert_in_range(l->threads, 1, 1024);
    assert_in_range(l->blocks, 1, INT32_MAX);
    return KN_OK;
}

static kn_status wait_for(backend_device *device, backend_event *event, double seconds) {
    (void)device, (void)event, (void)seconds;
    return KN_OK;
}

static kn_device *paper_gpu(void) {
    static const backend paper = {.kind = "paper",
                                  .language = LANGUAGE_CUDA,
                                  .allocate = allocate,
                                  .release = release,
                                  .upload = upload,
                                  .compile = compile,
                                  .launch = run,
                                  .wait = wait_for};
    static kn_device gpu = {.backend = &paper,
                            .state = (backend_device *)&gpu,
                            .name = "paper",
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .facts = {.identity = "paper",
                                      .memory_bytes = (size_t)80 << 30,
                                      .processors = 132,
                                      .max_block_threads = 1024,
                                      .max_shared_bytes = 48 << 10,
                                      .has_float64 = true,
                                      .multiplies_float8 = true}};
    if (nvrtc_start(ARCHITECTURE, NVRTC_ANY, &(nvrtc_version){0}) != KN_OK)
        skip_because("%s", kn_last_error());
    if (!gpu.pool.limit) memory_pool_init(&gpu.pool);
    return &gpu;
}

static kn_array *stored(kn_dtype dtype, int ndim, const int64_t *shape) {
    return kn_from_host(s, paper_gpu(), dtype, ndim, shape, "never read");
}
#define FLOATS(...) stored(KN_FLOAT32, KN_INTS(__VA_ARGS__))

#define assert_compiles(...) assert_ok(kn_eval(KN_ARRAYS(__VA_ARGS__)))

static void assert_one_kernel(int count, kn_array *const *outputs) {
    kn_device *gpu = paper_gpu();
    uint64_t launches = gpu->launches + 1, allocated = gpu->pool.allocated_bytes;
    assert_ok(kn_eval(count, outputs));
    for (int i = 0; i < count; i++)
        allocated += (size_t)kn_array_size(outputs[i]) * kn_dtype_size(kn_array_dtype(outputs[i]));
    assert_int_equal(gpu->launches, launches);
    assert_int_equal(gpu->pool.allocated_bytes, allocated);
}

TEST(every_function_and_cast_of_every_type) {
    FOR_EACH_DTYPE(t) {
        describe_case("%s", kn_dtype_name(t));
        kn_array *a = stored(t, KN_INTS(100)), *b = stored(t, KN_INTS(100));
        kn_array *results[FUNCTION_COUNT + TYPE_COUNT + 1] = {
            kn_where(s, a, b, kn_ones(s, paper_gpu(), t, 0, NULL))};
        int count = 1;
        for (function f = 0; f < FUNCTION_COUNT; f++)
            if (operand_type(f, t)) results[count++] = kiln_apply(f, a, b);
        FOR_EACH_DTYPE(to) results[count++] = kn_astype(s, a, to);
        assert_ok(kn_eval(count, results));
    }
}

TEST(bit_casts_series_and_the_rarer_samplers) {
    kn_array *x = stored(KN_FLOAT64, KN_INTS(1 << 20)), *y = FLOATS(1 << 20);
    const kn_key key = kn_key_from_seed(1);
    static const char *const texts[] = {
        "bitcast(bitcast(x, int64) + 1, float64) + bitcast(bitcast(y, int32) + 1, float32)",
        "bitcast(bitcast(float16(y), bfloat16), float16)",
        "bitcast(bitcast(float8_e5m2(y), float8_e4m3fn), float8_e5m2)",
        "grad(lambda z: sum(digamma(z) + i0(z) + j0(z)))(x)",
        "hypergeometric(9, 9, floor(x)) + zipf(x) + vonmises(x, y)",
        "cumulative_max(y) + cumulative_min(reshape(x, (-1, 1024)), 0)[0, 0]"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        describe_case("%s", texts[i]);
        assert_compiles(kn_formula(s, texts[i], 2, KN_ITEMS(const char *, "x", "y"),
                                   KN_ITEMS(kn_array *, x, y), KN_FORMULA_OPTIONS(.key = &key)));
    }
}

TEST(floats_of_8_bits_with_and_without_instructions) {
    static const int architectures[] = {75, 89, 120, ARCHITECTURE};
    for (int i = 0; i < COUNT_OF(architectures); i++) {
        planners_architecture = architectures[i];
        kn_array *a = stored(KN_FLOAT8_E4M3FN, KN_INTS(1 << 20)),
                 *b = stored(KN_FLOAT8_E5M2, KN_INTS(1 << 20));
        kn_array *wide =
            stored((kn_dtype)(KN_FLOAT16 + i), KN_INTS(1 << 20)); /* or the kernel would be cached */
        assert_compiles(KN_FORMULA(
            s, "nextafter(a, astype(wide, float8_e4m3fn)) + astype(wide, float8_e5m2) * b", a, b, wide));
    }
}

KN_KERNEL(adding_doubles, (KN_INOUT(double, total)), kn_atomic_add_f64(total, 1.0);)

TEST(halves_and_atomics_on_the_oldest_gpu) {
    const bool knows_pascal = nvrtc_start(60, NVRTC_ANY, &(nvrtc_version){0}) == KN_OK;
    planners_architecture = knows_pascal ? 60 : 75;
    kn_array *h = stored(KN_FLOAT16, KN_INTS(3001)), *b = stored(KN_BFLOAT16, KN_INTS(3001));
    assert_compiles(KN_FORMULA(s, "h * h - h + h", h), KN_FORMULA(s, "cumulative_sum(b * b + b)", b));
    users_architecture = planners_architecture;
    assert_ok(adding_doubles_launch(KN_LAUNCH(.grid = {1}), stored(KN_FLOAT64, KN_INTS(1))));
    planners_architecture = ARCHITECTURE;
}

static int count_tasks(kn_array *x) {
    char tasks[1024];
    assert_ok(kn_explain(tasks, sizeof tasks, NULL, 1, &x, NULL));
    assert_non_null(strstr(tasks, "matmul"));
    return strstr(tasks, "\n3. ") ? 3 : strstr(tasks, "\n2. ") ? 2 : 1;
}

TEST(cublaslt_reads_narrow_factors_where_they_lie) {
    if (cublaslt_load() != KN_OK) skip_because("%s", kn_last_error());
    static const kn_dtype types[][2] = {
        {KN_FLOAT8_E4M3FN, KN_BFLOAT16}, {KN_INT8, KN_INT32}, {KN_BFLOAT16, KN_FLOAT32}};
    for (int i = 0; i < COUNT_OF(types); i++) {
        kn_array *a = stored(types[i][0], KN_INTS(256, 512)), *b = stored(types[i][0], KN_INTS(512, 512));
        assert_int_equal(count_tasks(kn_matmul_as(s, a, kn_matrix_transpose(s, b), types[i][1], NULL)), 1);
        const bool is_transposed_first = kn_dtype_size(types[i][0]) == 1;
        assert_int_equal(count_tasks(kn_matmul_as(s, a, b, types[i][1], NULL)), 1 + is_transposed_first);
    }
}

TEST(packed_loads_and_stores_of_every_type) {
    kn_array *results[TYPE_COUNT];
    FOR_EACH_DTYPE(t) results[t - KN_BOOL] = kn_add(s, stored(t, KN_INTS(1 << 20)), kn_bool(s, true));
    assert_ok(kn_eval(TYPE_COUNT, results));
}

static void compile_reductions(kn_array *x, uint32_t axes) {
    static const reduction kinds[] = {SUM, PROD, MIN, MAX, ARGMIN, ARGMAX};
    kn_array *results[COUNT_OF(kinds)];
    int count = 0;
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (reduction_takes(kinds[i], kn_array_dtype(x)))
            results[count++] = kiln_reduce(kinds[i], x, axes, false);
    assert_ok(kn_eval(count, results));
}

TEST(reductions_of_every_type) {
    FOR_EACH_DTYPE(t) {
        describe_case("%s", kn_dtype_name(t));
        compile_reductions(stored(t, KN_INTS(7, 1001)), 2);
    }
}

TEST(reductions_in_every_regime) {
    static const int64_t shapes[][2] = {{3, 5}, {1 << 20, 10}, {5000, 40}, {3000, 4096}, {3, 1000003}};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        describe_case("axis %d of shape %d", i % 2, i / 2);
        kn_array *x = stored(KN_FLOAT32, 2, shapes[i / 2]);
        assert_compiles(kn_argmax(s, x, KN_REDUCE(KN_AXES(i % 2))),
                        kn_softmax(s, x, KN_REDUCE(KN_AXES(i % 2))));
    }
}

TEST(scans_and_norms_in_every_regime) {
    static const int64_t shapes[][2] = {{1 << 14, 40}, {70, 1001}, {3, 1000003}, {100003, 64}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        describe_case("shape %d", i);
        kn_array *x = stored(i % 2 ? KN_FLOAT64 : KN_FLOAT32, 2, shapes[i]);
        const int axis = i < 3;
        assert_compiles(kn_cumulative_sum(s, x, axis, NULL), kn_cumulative_prod(s, x, axis, NULL),
                        kn_vector_norm(s, x, 2, KN_REDUCE(KN_AXES(axis))));
    }
}

/* Two kernels read x, and the others see only a number for each chunk. */
TEST(a_long_running_sum_stores_nothing_large_but_its_result) {
    kn_array *x = FLOATS(1 << 26);
    const kn_device *gpu = paper_gpu();
    const uint64_t launches = gpu->launches, allocated = gpu->pool.allocated_bytes;
    assert_compiles(kn_cumulative_sum(s, x, 0, NULL));
    assert_int_equal(gpu->launches - launches, 3);
    assert_in_range(gpu->pool.allocated_bytes - allocated, 4 << 26, (4 << 26) + (1 << 20));
}

TEST(indices_beyond_32_bits) {
    kn_array *x = stored(KN_UINT8, KN_INTS(70001, 70001));
    assert_compiles(kn_sum(s, x, NULL), kn_add(s, x, kn_matrix_transpose(s, x)));
}

TEST(views_writes_and_rules) {
    kn_array *x = FLOATS(6, 10, 14);
    assert_compiles(kn_negative(
        s, kn_reshape(s, kn_flip(s, kn_permute_dims(s, x, 0, NULL), KN_INTS(1)), KN_INTS(35, -1))));
    assert_compiles(kn_eye(s, paper_gpu(), KN_FLOAT16, 5, 7, 1),
                    kn_linspace(s, paper_gpu(), KN_FLOAT32, 0, 1, 9, true));
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(1), KN_SLICE(1, 9, 3)), FLOATS(14)));
}

TEST(workloads_that_take_one_kernel_at_full_size) {
    kn_array *rows = FLOATS(16384, 4096), *square = FLOATS(8192, 8192), *prices[2];
    assert_one_kernel(KN_ARRAYS(axpby(FLOATS(1 << 27), FLOATS(1 << 27))));
    black_scholes(FLOATS(1 << 26), FLOATS(1 << 26), FLOATS(1 << 26), prices);
    assert_one_kernel(2, prices);
    assert_one_kernel(KN_ARRAYS(softmax(rows)));
    assert_one_kernel(KN_ARRAYS(layer_norm(rows, FLOATS(4096), FLOATS(4096))));
    assert_one_kernel(KN_ARRAYS(kn_argmax(s, FLOATS(1 << 23, 10), KN_REDUCE(KN_AXES(1)))));
    assert_one_kernel(KN_ARRAYS(kn_add(s, square, kn_matrix_transpose(s, FLOATS(8192, 8192)))));
    assert_one_kernel(KN_ARRAYS(stencil(square)));
    assert_one_kernel(KN_ARRAYS(nearest_centre(FLOATS(1 << 20, 16), FLOATS(64, 16))));
}

TEST(the_other_workloads_at_full_size) {
    assert_compiles(kn_sum(s, kn_multiply(s, FLOATS(1 << 27), FLOATS(1 << 27)), NULL));
    assert_compiles(kn_sum(s, FLOATS(16384, 4096), KN_REDUCE(KN_AXES(0))));
    assert_compiles(nbody(FLOATS(16384, 3)));
}

/* The later ones are arithmetic on these, or on the rarer samplers above. */
TEST(the_basic_distributions_in_every_type) {
    for (kn_distribution_kind kind = KN_BITS; kind <= KN_DISCRETE; kind++) {
        describe_case("%s", kn_distribution_name(kind));
        kn_distribution distribution = *KN_DISTRIBUTION(kind);
        for (int i = 0; kn_distribution_parameter(kind, i); i++)
            distribution.parameters[i] =
                kind == KN_DISCRETE ? VECTOR(KN_FLOAT32, 1, 2) : stored(KN_INT32, KN_INTS(1));
        kn_array *results[TYPE_COUNT];
        int count = 0;
        FOR_EACH_DTYPE(t) {
            kn_array *x = kn_random(s, paper_gpu(), t, KN_INTS(1 << 20), &distribution, kn_key_from_seed(1));
            if (kn_array_status(x) != KN_ERROR_TYPE) results[count++] = x;
        }
        assert_true(count >= 2);
        assert_ok(kn_eval(count, results));
    }
}

TEST(draws_fused_into_their_uses) {
    const kn_key key = kn_key_skip(kn_key_from_seed(1), 3);
    kn_array *z =
        kn_random(s, paper_gpu(), KN_FLOAT32, KN_INTS(1 << 24, 252), KN_DISTRIBUTION(KN_NORMAL), key);
    assert_one_kernel(KN_ARRAYS(KN_FORMULA(s, "mean(exp(cumulative_sum(z, axis=1)), axis=1)", z)));
    assert_compiles(KN_FORMULA(s, "mean(maximum(100 * exp(0.03 + 0.2 * z) - 100, 0))", z));
    assert_compiles(kn_sobol(s, paper_gpu(), KN_FLOAT32, 1 << 20, 252, key, KN_SOBOL(.normal = true)));
}

TEST(sorts_of_every_width_and_length) {
    const kn_dtype types[] = {KN_INT8, KN_FLOAT16, KN_FLOAT32, KN_FLOAT64};
    for (int i = 0; i < COUNT_OF(types); i++)
        for (int64_t length = 10; length <= 100000; length *= 100)
            assert_compiles((i % 2 ? kn_argsort : kn_sort)(s, stored(types[i], KN_INTS(length)), 0, NULL));
}

TEST(sparse_triangular_solves) {
    kn_sparse *pattern = kn_sparse_to_device(
        s, kn_sparse_from_dense(s, kn_zeros(s, NULL, KN_INT8, KN_INTS(3, 3))), paper_gpu());
    for (kn_dtype t = KN_FLOAT32; t <= KN_COMPLEX128; t++) {
        kn_sparse *matrix = kn_sparse_with_values(s, pattern, stored(t, KN_INTS(0)));
        assert_compiles(
            kn_sparse_solve_triangular(s, matrix, stored(t, KN_INTS(3)), KN_TRIANGLE(.unit_diagonal = true)));
    }
}

TEST(sparse_products) {
    /* A full matrix's rows are split among tiles, and a diagonal's are short. */
    kn_array *const squares[] = {kn_ones(s, NULL, KN_INT8, KN_INTS(500, 500)),
                                 kn_eye(s, NULL, KN_INT8, 500, 500, 0)};
    kn_sparse *patterns[COUNT_OF(squares)];
    for (int i = 0; i < COUNT_OF(squares); i++)
        patterns[i] = kn_sparse_to_device(s, kn_sparse_from_dense(s, squares[i]), paper_gpu());
    kn_array *halves = stored(KN_FLOAT16, KN_INTS(500, 136)), *doubles = stored(KN_FLOAT64, KN_INTS(500, 7));
    assert_compiles(kn_spmv(s, patterns[0], FLOATS(500), KN_SPMM(.reduction = KN_SPARSE_MAX)),
                    kn_spmv(s, patterns[1], FLOATS(500), NULL));
    assert_compiles(kn_sparse_attention(s, patterns[1], halves, halves, halves, NULL));
    assert_compiles(
        kn_sparse_values(s, kn_sddmm(s, patterns[1], doubles, kn_matrix_transpose(s, doubles), NULL)));
}

TEST(quantized_products_on_each_kind_of_gpu) {
    static const struct {
        kn_quantization format;
        int block_bytes, architecture;
        kn_dtype dtype;
    } cases[] = {{KN_Q8_0, 34, 90, KN_FLOAT32},
                 {KN_Q4_0, 18, 75, KN_FLOAT16},
                 {KN_Q4_K, 144, 80, KN_FLOAT16},
                 {KN_Q6_K, 210, 90, KN_BFLOAT16}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        planners_architecture = cases[i].architecture;
        paper_gpu()->facts.has_tensor_cores = planners_architecture >= 80;
        kn_quantized *w = kn_quantized_from_bytes(
            s, stored(KN_UINT8, KN_INTS(9000, 67 * cases[i].block_bytes)), cases[i].format);
        for (int rows = 1; rows <= 25; rows *= 5)
            assert_compiles(kn_quantized_matmul(
                s, stored(cases[i].dtype, KN_INTS(rows, kn_quantized_shape(w)[1])), w, true));
        assert_compiles(kn_quantized_matmul(s, stored(cases[i].dtype, KN_INTS(9000)), w, false),
                        kn_quantized_matmul(s, stored(KN_FLOAT64, KN_INTS(9000)), w, false));
    }
    planners_architecture = ARCHITECTURE;
}

// clang-format off
KN_KERNEL(converting, (KN_IN(float, x), KN_IN(kn_bfloat16, like), KN_OUT(kn_float16, y), KN_OUT(bool, flags)),
    KN_TILE(kn_bfloat16, tile, 64, 64);
    KN_PRODUCT(float, sums, 64, 64);
    const kn_layout whole = kn_row_major(64, 64);
    KN_LOAD(tile, x, whole, 0, 0);
    KN_SYNC();
    KN_STORE(tile, y, whole, 0, 0);
    KN_SYNC();
    KN_LOAD(tile, like + 8, whole, 0, 0);
    KN_SYNC();
    KN_MULTIPLY_ADD(sums, tile, tile);
    KN_STORE_PRODUCT(int16_t, sums, flags, whole, 0, 0);
)
// clang-format on

TEST(tiles_between_unlike_types) {
    users_architecture = 90;
    assert_ok(converting_launch(KN_LAUNCH(.grid = {1}), FLOATS(4), stored(KN_BFLOAT16, KN_INTS(4)),
                                stored(KN_FLOAT16, KN_INTS(4)), stored(KN_BOOL, KN_INTS(4))));
}

static kn_status biased_attention(kn_scope *scope, kn_array *const *x, kn_key key, kn_array **out,
                                  void *unused) {
    (void)key, (void)unused;
    *out = kn_sum(scope, kn_attention(scope, *x, *x, *x, KN_ATTENTION(.bias = FLOATS(4))), NULL);
    return KN_OK;
}

static bool fuses_attention(int64_t length) {
    kn_array *x = stored(KN_FLOAT16, KN_INTS(8, length, 64));
    char plan[8192];
    assert_ok(kn_explain(plan, sizeof plan, NULL, KN_ARRAYS(kn_attention(s, x, x, x, NULL)), NULL));
    return strstr(plan, "call: attention");
}

TEST(without_tensor_cores_attention_is_fused_only_to_save_memory) {
    paper_gpu()->facts.has_tensor_cores = true;
    assert_true(fuses_attention(1024));
    paper_gpu()->facts.has_tensor_cores = false;
    assert_false(fuses_attention(1024));
    assert_true(fuses_attention(16384));
}

TEST(fused_attention_with_pages_a_bias_or_a_mask) {
    paper_gpu()->facts.has_tensor_cores = true;
    kn_array *x = stored(KN_BFLOAT16, KN_INTS(2, 1, 4, 8)), *gradient = NULL;
    assert_compiles(kn_attention(s, x, x, x, KN_ATTENTION(.pages = stored(KN_INT64, KN_INTS(2, 3)))));
    assert_ok(kn_grad(s, biased_attention, KN_ARRAYS(x), &gradient, NULL));
    assert_compiles(gradient);
    kn_array *q = stored(KN_BFLOAT16, KN_INTS(999, 64, 8)), *mask = stored(KN_BOOL, KN_INTS(64, 64));
    assert_compiles(KN_FORMULA(s, "softmax(where(mask, q @ q.mT / 8, -inf), axis=-1) @ q", q, mask));
}

static kn_status summed_conv(kn_scope *scope, kn_array *const *x, kn_key key, kn_array **out, void *input) {
    (void)key;
    *out = kn_sum(scope, kn_conv(scope, input, *x, NULL, NULL), NULL);
    return KN_OK;
}

TEST(convolutions_on_each_kind_of_gpu) {
    static const struct {
        int architecture;
        kn_dtype dtype;
        int64_t inputs, outputs;
    } cases[] = {{75, KN_FLOAT32, 64, 64},
                 {80, KN_FLOAT32, 32, 21},
                 {120, KN_FLOAT16, 64, 64},
                 {ARCHITECTURE, KN_BFLOAT16, 256, 256}};
    kn_device *gpu = paper_gpu();
    nvrtc_version compiler;
    assert_ok(nvrtc_start(ARCHITECTURE, NVRTC_ANY, &compiler));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        describe_case("sm_%d", planners_architecture = cases[i].architecture);
        gpu->facts.has_warp_groups = planners_architecture == 90 && compiler.major >= 13;
        kn_array *x = stored(cases[i].dtype, KN_INTS(8, cases[i].inputs, 34, 34)), *gradient = NULL,
                 *w = stored(cases[i].dtype, KN_INTS(cases[i].outputs, cases[i].inputs, 3, 3));
        kn_array *y = kn_conv(s, x, w, NULL, NULL);
        assert_ok(kn_grad(s, summed_conv, KN_ARRAYS(w), &gradient, KN_CALLING(.context = x)));
        char plan[4096];
        assert_ok(kn_explain(plan, sizeof plan, NULL, KN_ARRAYS(y), NULL));
        assert_non_null(strstr(plan, "call: conv"));
        assert_compiles(y, gradient);
    }
    gpu->facts.has_warp_groups = false;
}

TEST(a_users_kernel_finds_the_toolkits_headers) {
    paper_gpu();
    bytes cubin;
    assert_ok(nvrtc_compile_for_user("#include <cooperative_groups.h>\n#include <cuda/std/cstdint>\n"
                                     "__global__ void k(cuda::std::int32_t *x) {\n"
                                     "    *x = cooperative_groups::this_thread_block().thread_rank();\n}",
                                     ARCHITECTURE, &cubin));
    assert_memory_equal(cubin.data, "\177ELF", 4);
    free(cubin.data);
}

TEST(the_tiled_examples_on_each_kind_of_gpu) {
    const int architectures[] = {75, 80, 90, 120};
    kn_array *a = stored(KN_BFLOAT16, KN_INTS(1, 4, 4)), *c = stored(KN_BFLOAT16, KN_INTS(1, 4, 4));
    for (int i = 0; i < COUNT_OF(architectures); i++) {
        describe_case("sm_%d", users_architecture = architectures[i]);
        while (paper_gpu()->kernels.count) cache_evict(&paper_gpu()->kernels);
        paper_gpu()->kernel_generation++;
        assert_ok(tiled_matmul_launch(KN_LAUNCH(.grid = {1}), a, a, c, 4, 4, 4));
        assert_ok(flash_attention_launch(KN_LAUNCH(.grid = {1}), a, a, a, c, 4, 4, 4, 1));
    }
}
