/* Puts a portable kernel's text after its device's dialect, of which it gets only the parts that it mentions.
 */
#include "user/kernel.h"

#include "backends/cpu/blocks.h"
#include "codegen/dialect.h"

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

static dialect_uses uses_of(const kn_kernel *k, const int threads[3]) {
    return (dialect_uses){.threads = {threads[0], threads[1], threads[2]},
                          .atomics = mentions(k, "KN_SINK") || mentions(k, "kn_atomic_") ||
                                     mentions(k, "kn_shared_"),
                          .warps = mentions(k, "KN_WARP_"),
                          .quantized = mentions(k, "KN_LOAD_QUANTIZED") || mentions(k, "kn_unpack_"),
                          .tiles = k->has_products || mentions(k, "_TILE") || mentions(k, "KN_PIPELINE"),
                          .pipelines = mentions(k, "KN_PIPELINE"),
                          .products = k->has_products,
                          .fills_by_threads = mentions(k, "KN_LOAD_"),
                          .whole_rows = k->keeps_rows_whole};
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

static void write_gpu_head(const kn_kernel *k, const dialect_uses *uses, kernel_language language,
                           text *out) {
    text_add(out, "KN_ENTRY %s(", k->signature.entry);
    write_parameters(&k->signature, language, "", out);
    if (language == LANGUAGE_OPENCL && mentions(k, "KN_DYNAMIC_SHARED"))
        text_add(out, "%s__local ulong2 *kn_dynamic_shared", k->signature.count ? ", " : "");
    const bool has_scratch = mentions(k, "KN_BLOCK_REDUCE") || mentions(k, "KN_BLOCK_SCAN") ||
                             (language == LANGUAGE_OPENCL && uses->warps);
    text_add(out, ") {\n%s%s",
             has_scratch ? "KN_SHARED uint64_t kn_scratch[KN_THREADS > 32 ? KN_THREADS : 32];\n" : "",
             uses->tiles ? "KN_BEGIN_BODY\n" : "");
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
    const dialect_uses uses = uses_of(k, threads);
    emit_portable_dialect(&uses, language, facts, out);
    text_add(out, "#line 1 \"helpers\"\n");
    write_renamed(k->helpers.chars, language, out);
    text_add(out, "\n#line 1 \"signature\"\n");
    if (is_cpu) {
        text_add(out, "KN_INLINE void kn_body(const kn_block *__restrict kn_this, const bool kn_checked");
        write_parameters(&k->signature, language, ", ", out);
        text_add(out, ") {\n");
    } else {
        write_gpu_head(k, &uses, language, out);
    }
    text_add(out, "#line %s\n", k->origin);
    write_renamed(k->code.data, language, out);
    text_add(out, "\n}\n");
    for (int is_checked = 0; is_cpu && is_checked <= 1; is_checked++)
        write_block_function(&k->signature, is_checked, out);
}
