/* Puts a portable kernel's text after its device's dialect, of which it gets only the parts that it mentions.
 */
#include "user/kernel.h"

#include "backends/cpu/blocks.h"
#include "backends/cpu/compiler.h"

extern const char kernel_text_public_cpu_half[], kernel_text_public_cpu[], kernel_text_public_cpu_tiles[],
    kernel_text_public_philox[], kernel_text_public_float8[], kernel_text_public_common[],
    kernel_text_public_atomics[], kernel_text_public_warps[], kernel_text_public_elements[],
    kernel_text_public_tiles[], kernel_text_public_quantized[], kernel_text_public_products[],
    kernel_text_public_accumulators[], kernel_text_public_plain_tiles[], kernel_text_user_cuda[],
    kernel_text_user_cuda_tiles[], kernel_text_user_cuda_bulk[], kernel_text_user_cuda_pipelines[],
    kernel_text_user_cuda_products[], kernel_text_user_opencl[], kernel_text_user_gpu[],
    kernel_text_user_gpu_plain[], kernel_text_user_gpu_products[], kernel_text_user_text[];

bool mentions(const kn_kernel *k, const char *part) {
    return strstr(k->code.data, part) || strstr(k->helpers.chars, part);
}

/* Names that C leaves to the user, but a GPU's language does not. */
static bool is_reserved(word name, kernel_language language) {
    const char *words =
        language == LANGUAGE_CUDA
            ? " catch class delete explicit export friend mutable namespace new operator private protected "
              "public template this throw try using virtual "
        : language == LANGUAGE_OPENCL
            ? " all any clamp constant cross degrees distance dot fract generic global half kernel length "
              "local max min mix normalize pipe private radians rotate select shuffle sign step "
            : " ";
    return word_is_among(name, words);
}

/* Gives those names a suffix. A #define would not reach the ones that the dialect's macros paste. */
static void write_renamed(const char *written, kernel_language language, text *out) {
    while (*written) {
        const size_t length = strspn(written, IDENTIFIER_CHARACTERS),
                     gap = strcspn(written + length, IDENTIFIER_CHARACTERS);
        text_add(out, "%.*s%s%.*s", (int)length, written,
                 is_reserved((word){written, length}, language) ? "_kn" : "", (int)gap, written + length);
        written += length + gap;
    }
}

/* Inline assembly must name each of up to 128 sums. */
static void write_lists_of_sums(text *out) {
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

static void write_gpu_dialect(const kn_kernel *k, kernel_language language, const device_facts *facts,
                              const int threads[3], text *out) {
    text_add(
        out,
        "#define KN_THREADS_X %d\n#define KN_THREADS_Y %d\n#define KN_THREADS_Z %d\n#define KN_THREADS %d\n"
        "#define KN_HAS_FLOAT64 %d\n#define KN_MULTIPLIES %d\n#define KN_KEEPS_ROWS_WHOLE %d\n",
        threads[0], threads[1], threads[2], threads[0] * threads[1] * threads[2], facts->has_float64,
        k->has_products, k->keeps_rows_whole);
    if (language == LANGUAGE_OPENCL)
        text_add(out, "enum { KN_SHARED_LIMIT = %zu };\n", facts->max_user_shared_bytes);
    text_add(out, "%s%s", language == LANGUAGE_CUDA ? kernel_text_user_cuda : kernel_text_user_opencl,
             kernel_text_user_gpu);
}

static const char *part_for(const kn_kernel *k, const char *mentioned, const char *part) {
    return mentions(k, mentioned) ? part : "";
}

static void write_gpu_tiles(const kn_kernel *k, kernel_language language, text *out) {
    text_add(out, "%s#if KN_HAS_TENSOR_CORES\n", kernel_text_user_gpu_products);
    if (language == LANGUAGE_CUDA) {
        text_add(out, "%s%s%s", kernel_text_user_cuda_tiles,
                 part_for(k, "KN_PIPELINE", kernel_text_user_cuda_bulk),
                 part_for(k, "KN_PIPELINE", kernel_text_user_cuda_pipelines));
        if (k->has_products) write_lists_of_sums(out), text_add(out, "%s", kernel_text_user_cuda_products);
    }
    text_add(out, "#else\n%s%s#endif\n", kernel_text_public_plain_tiles, kernel_text_user_gpu_plain);
}

static bool has_tiles(const kn_kernel *k) {
    return k->has_products || mentions(k, "_TILE") || mentions(k, "KN_PIPELINE");
}

static void write_dialect(const kn_kernel *k, kernel_language language, const device_facts *facts,
                          const int threads[3], text *out) {
    const bool is_cpu = language == LANGUAGE_NEST;
    if (is_cpu)
        text_add(out, "%s%s%s", COMPILER_PRAGMAS, kernel_text_public_cpu_half, kernel_text_public_cpu);
    else write_gpu_dialect(k, language, facts, threads, out);
    const bool has_atomics = mentions(k, "KN_SINK") || mentions(k, "kn_atomic_") || mentions(k, "kn_shared_");
    text_add(out, "%s%s%s%s%s%s%s", kernel_text_public_philox, kernel_text_public_float8,
             kernel_text_public_common, has_atomics ? kernel_text_public_atomics : "",
             part_for(k, "KN_WARP_", kernel_text_public_warps), kernel_text_public_elements,
             kernel_text_public_tiles);
    if (mentions(k, "KN_LOAD_QUANTIZED") || mentions(k, "kn_unpack_"))
        text_add(out, "%s", kernel_text_public_quantized);
    text_add(out, "%s", kernel_text_user_text);
    if (!has_tiles(k)) return;
    text_add(out, "%s%s", kernel_text_public_products, kernel_text_public_accumulators);
    if (is_cpu) text_add(out, "%s%s", kernel_text_public_plain_tiles, kernel_text_public_cpu_tiles);
    else write_gpu_tiles(k, language, out);
}

static void write_parameter(const kernel_parameter *p, const char *type, kernel_language language,
                            text *out) {
    text_add(out, "%s%s%s %s", p->is_array ? "KN_GLOBAL " : "", p->is_array && !p->is_written ? "const " : "",
             type, p->is_array ? "*__restrict " : "");
    write_renamed(p->name, language, out);
}

/* OpenCL passes no bool, so one comes as a byte, under another name. */
static bool comes_as_byte(const kernel_parameter *p, kernel_language language) {
    return p->dtype == KN_BOOL && language == LANGUAGE_OPENCL;
}

static void write_parameters(const kernel_signature *s, kernel_language language, const char *before_first,
                             text *out) {
    for (const kernel_parameter *p = s->parameters; p < s->parameters + s->count; p++) {
        text_add(out, "%s", p == s->parameters ? before_first : ", ");
        if (!comes_as_byte(p, language)) write_parameter(p, dialect_type(p->dtype), language, out);
        else text_add(out, "%s kn_byte_%s", p->is_array ? "KN_GLOBAL uint8_t *" : "uint8_t", p->name);
    }
}

static void write_bools(const kernel_signature *s, kernel_language language, text *out) {
    for (const kernel_parameter *p = s->parameters; p < s->parameters + s->count; p++) {
        if (!comes_as_byte(p, language)) continue;
        write_parameter(p, "bool", language, out);
        text_add(out, " = %skn_byte_%s;\n", p->is_array ? "(KN_GLOBAL bool *)" : "", p->name);
    }
}

static void write_gpu_head(const kn_kernel *k, kernel_language language, text *out) {
    text_add(out, "KN_ENTRY %s(", k->signature.entry);
    write_parameters(&k->signature, language, "", out);
    if (language == LANGUAGE_OPENCL && mentions(k, "KN_DYNAMIC_SHARED"))
        text_add(out, "%s__local ulong2 *kn_dynamic_shared", k->signature.count ? ", " : "");
    const bool has_scratch = mentions(k, "KN_BLOCK_REDUCE") || mentions(k, "KN_BLOCK_SCAN") ||
                             (language == LANGUAGE_OPENCL && mentions(k, "KN_WARP_"));
    text_add(out, ") {\n%s%s",
             has_scratch ? "KN_SHARED uint64_t kn_scratch[KN_THREADS > 32 ? KN_THREADS : 32];\n" : "",
             has_tiles(k) ? "KN_BEGIN_BODY\n" : "");
    write_bools(&k->signature, language, out);
}

static void write_block_function(const kernel_signature *s, bool is_checked, text *out) {
    text_add(out,
             "void %s(const kn_block *block, void *const *arguments) {\nkn_checker_of_thread = "
             "%s;\nkn_body(block, %d",
             is_checked ? CHECKED_BLOCK_ENTRY : BLOCK_ENTRY, is_checked ? "block->checker" : "NULL",
             is_checked);
    for (int i = 0; i < s->count; i++)
        text_add(out, ", %s(%s *)arguments[%d]", s->parameters[i].is_array ? "" : "*",
                 dialect_type(s->parameters[i].dtype), i);
    text_add(out, ");\n}\n");
}

void write_portable_source(const kn_kernel *k, kernel_language language, const device_facts *facts,
                           const int threads[3], text *out) {
    const bool is_cpu = language == LANGUAGE_NEST;
    write_dialect(k, language, facts, threads, out);
    text_add(out, "#line 1 \"helpers\"\n");
    write_renamed(k->helpers.chars, language, out);
    text_add(out, "\n#line 1 \"signature\"\n");
    if (is_cpu) {
        text_add(out, "KN_INLINE void kn_body(const kn_block *__restrict kn_this, const bool kn_checked");
        write_parameters(&k->signature, language, ", ", out);
        text_add(out, ") {\n");
    } else {
        write_gpu_head(k, language, out);
    }
    text_add(out, "#line %s\n", k->origin);
    write_renamed(k->code.data, language, out);
    text_add(out, "\n}\n");
    for (int is_checked = 0; is_cpu && is_checked <= 1; is_checked++)
        write_block_function(&k->signature, is_checked, out);
}
