/* Puts together the parts of the portable dialect that a kernel uses. */
#include "codegen/dialect.h"

#include "backends/cpu/compiler.h"
#include "base/dtype.h"

extern const char kernel_text_public_cpu_half[], kernel_text_public_cpu[], kernel_text_public_cpu_tiles[],
    kernel_text_public_philox[], kernel_text_public_float8[], kernel_text_public_common[],
    kernel_text_public_atomics[], kernel_text_public_warps[], kernel_text_public_elements[],
    kernel_text_public_tiles[], kernel_text_public_quantized[], kernel_text_public_products[],
    kernel_text_public_accumulators[], kernel_text_public_plain_tiles[], kernel_text_user_cuda[],
    kernel_text_user_cuda_tiles[], kernel_text_user_cuda_bulk[], kernel_text_user_cuda_pipelines[],
    kernel_text_user_cuda_products[], kernel_text_user_cuda_stores[], kernel_text_user_opencl[],
    kernel_text_user_gpu[], kernel_text_user_gpu_plain[], kernel_text_user_gpu_products[],
    kernel_text_user_text[], kernel_text_overlap[], kernel_text_user_opencl_layouts[];

const char *dialect_type(kn_dtype dtype) {
    static const char *const types[DTYPE_LIMIT] = {
        "",        "bool",     "int8_t",       "int16_t",       "int32_t",          "int64_t",
        "uint8_t", "uint16_t", "uint32_t",     "uint64_t",      "kn_float16",       "kn_bfloat16",
        "float",   "double",   "kn_complex64", "kn_complex128", "kn_float8_e4m3fn", "kn_float8_e5m2"};
    return types[dtype];
}

/* Inline assembly must name each of up to 128 sums. */
static void emit_lists_of_sums(text *out) {
    for (int width = 64; width <= 256; width *= 2) {
        text_add(out, "#define KN_SUMS_%d(c)", width);
        for (int i = 0; i < width / 2; i++) text_add(out, "%s c(d[%d])", i ? "," : "", i);
        text_add(out, "\n#define KN_WITH_SUMS_%1$d(use, ...) use(__VA_ARGS__, %1$d, \"{", width);
        for (int i = 0; i < width / 2; i++) text_add(out, "%s%%%d", i ? ", " : "", i);
        text_add(out, "}\", KN_SUMS_%d", width);
        for (int i = 0; i < 6; i++) text_add(out, ", \"%%%d\"", width / 2 + i);
        text_add(out, ")\n");
    }
}

static void emit_gpu_basics(const dialect_uses *uses, kernel_language language, const device_facts *facts,
                            text *out) {
    const int *threads = uses->threads;
    text_add(
        out,
        "#define KN_THREADS_X %d\n#define KN_THREADS_Y %d\n#define KN_THREADS_Z %d\n#define KN_THREADS %d\n"
        "#define KN_HAS_FLOAT64 %d\n#define KN_MULTIPLIES %d\n#define KN_KEEPS_ROWS_WHOLE %d\n#define "
        "KN_TRUSTS_LAYOUTS %d\n",
        threads[0], threads[1], threads[2], threads[0] * threads[1] * threads[2], facts->has_float64,
        uses->products, uses->whole_rows, uses->trusts_layouts);
    text_add(out, "#define KN_LOADS_ONLY_BOXES %d\n", !uses->fills_by_threads);
    if (language == LANGUAGE_OPENCL)
        text_add(out, "enum { KN_SHARED_LIMIT = %zu };\n", facts->max_user_shared_bytes);
    text_add(out, "%s%s%s", language == LANGUAGE_CUDA ? kernel_text_user_cuda : kernel_text_user_opencl,
             kernel_text_user_gpu, kernel_text_overlap);
}

static void emit_gpu_tiles(const dialect_uses *uses, kernel_language language, text *out) {
    text_add(out, "%s#if KN_HAS_TENSOR_CORES\n", kernel_text_user_gpu_products);
    if (language == LANGUAGE_CUDA) {
        text_add(out, "%s", kernel_text_user_cuda_tiles);
        if (uses->pipelines)
            text_add(out, "%s%s", kernel_text_user_cuda_bulk, kernel_text_user_cuda_pipelines);
        if (uses->products)
            emit_lists_of_sums(out),
                text_add(out, "%s%s", kernel_text_user_cuda_products, kernel_text_user_cuda_stores);
    }
    text_add(out, "#else\n%s%s#endif\n", kernel_text_public_plain_tiles, kernel_text_user_gpu_plain);
}

void emit_portable_dialect(const dialect_uses *uses, kernel_language language, const device_facts *facts,
                           text *out) {
    const bool is_cpu = language == LANGUAGE_NEST;
    if (is_cpu)
        text_add(out, "%s%s%s", COMPILER_PRAGMAS, kernel_text_public_cpu_half, kernel_text_public_cpu);
    else emit_gpu_basics(uses, language, facts, out);
    text_add(out, "%s%s%s%s%s%s%s%s%s", kernel_text_public_philox, kernel_text_public_float8,
             kernel_text_public_common, uses->atomics ? kernel_text_public_atomics : "",
             uses->warps ? kernel_text_public_warps : "", kernel_text_public_elements,
             kernel_text_public_tiles, uses->quantized ? kernel_text_public_quantized : "",
             kernel_text_user_text);
    if (language == LANGUAGE_OPENCL) text_add(out, "%s", kernel_text_user_opencl_layouts);
    if (!uses->tiles) return;
    text_add(out, "%s%s", kernel_text_public_products, kernel_text_public_accumulators);
    if (is_cpu) text_add(out, "%s%s", kernel_text_public_plain_tiles, kernel_text_public_cpu_tiles);
    else emit_gpu_tiles(uses, language, out);
}
