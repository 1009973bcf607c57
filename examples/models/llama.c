/* Continues a text with a model of Llama's architecture and a byte-pair vocabulary, from a GGUF file.
 * Quantised weights stay packed.
 *
 *     llama model.gguf prompt [tokens [last_logits.npy]]
 */
#include "generate.h"

/* One or the other. */
typedef struct weight {
    kn_quantized *packed;
    kn_array *plain;
} weight;

enum { ATTENTION_NORM, QUERY, KEY, VALUE, MIX, FEED_NORM, GATE, UP, DOWN, PER_LAYER };

typedef struct llama {
    int64_t layer_count, cached_heads, head_width;
    double eps;
    kn_array *frequencies;
    weight embeddings, last_norm, output, layers[MOST_LAYERS][PER_LAYER];
} llama;

static kn_array *linear(kn_scope *s, kn_array *x, weight w) {
    return w.packed ? kn_quantized_matmul(s, x, w.packed, true)
                    : kn_matmul(s, x, kn_matrix_transpose(s, w.plain), NULL);
}

static kn_array *predict(kn_scope *s, const void *weights, kn_array *tokens, const cache *past) {
    const llama *m = weights;
    const kn_norm_options *norm = KN_NORM(.eps = &m->eps);
    const kn_rope_options *rope = KN_ROPE(.interleaved = true, .frequencies = m->frequencies);
    kn_array *positions = positions_of(s, tokens, past);
    kn_array *x = m->embeddings.packed ? kn_quantized_take(s, m->embeddings.packed, tokens)
                                       : kn_astype(s, kn_take(s, m->embeddings.plain, tokens, 0), KN_FLOAT32);
    for (int layer = 0; layer < m->layer_count; layer++) {
        const weight *w = m->layers[layer];
        kn_array *h = kn_rms_norm(s, x, w[ATTENTION_NORM].plain, norm);
        kn_array *q = kn_rope(s, in_heads(s, linear(s, h, w[QUERY]), m->head_width), positions, rope);
        kn_array *k = kn_rope(s, in_heads(s, linear(s, h, w[KEY]), m->head_width), positions, rope);
        kn_array *v = in_heads(s, linear(s, h, w[VALUE]), m->head_width);
        x = kn_add(s, x, linear(s, attend(s, past, layer, q, k, v), w[MIX]));
        h = kn_rms_norm(s, x, w[FEED_NORM].plain, norm);
        x = kn_add(
            s, x, linear(s, kn_multiply(s, kn_silu(s, linear(s, h, w[GATE])), linear(s, h, w[UP])), w[DOWN]));
    }
    return linear(s, kn_rms_norm(s, KN_FORMULA(s, "x[0, -1]", x), m->last_norm.plain, norm), m->output);
}

static weight load(kn_scope *s, kn_archive *file, const char *name) {
    if (!kn_archive_quantization(file, name))
        return (weight){.plain = checked(kn_archive_load(s, NULL, file, name))};
    kn_quantized *packed = kn_archive_load_quantized(s, NULL, file, name);
    if (kn_quantized_status(packed) != KN_OK) fail(kn_quantized_message(packed));
    return (weight){.packed = packed};
}

static int64_t integer(const kn_archive *file, const char *key, int64_t fallback) {
    const kn_metadata *m = kn_archive_metadata(file, key);
    return m && m->integers && m->count ? *m->integers : fallback;
}

static double real(const kn_archive *file, const char *key, double fallback) {
    const kn_metadata *m = kn_archive_metadata(file, key);
    return m && m->reals && m->count ? *m->reals : fallback;
}

static void expect(const kn_archive *file, const char *key, const char *text) {
    const kn_metadata *m = kn_archive_metadata(file, key);
    if (strcmp(m && m->texts && m->count ? *m->texts : "none", text) != 0)
        fail(formatted("%s is not '%s'", key, text));
}

static void load_llama(kn_scope *s, kn_archive *file, llama *m) {
    static const char *const names[PER_LAYER] = {"attn_norm", "attn_q",   "attn_k", "attn_v",  "attn_output",
                                                 "ffn_norm",  "ffn_gate", "ffn_up", "ffn_down"};
    expect(file, "general.architecture", "llama"), expect(file, "llama.rope.scaling.type", "none");
    const int64_t heads = integer(file, "llama.attention.head_count", 0);
    m->layer_count = integer(file, "llama.block_count", 0);
    if (heads < 1 || m->layer_count < 1 || m->layer_count > MOST_LAYERS)
        fail("the model has no heads, or not 1 to 128 layers");
    m->cached_heads = integer(file, "llama.attention.head_count_kv", heads);
    m->head_width =
        integer(file, "llama.attention.key_length", integer(file, "llama.embedding_length", 0) / heads);
    m->eps = real(file, "llama.attention.layer_norm_rms_epsilon", 1e-5);
    kn_array *base = kn_float(s, real(file, "llama.rope.freq_base", 10000)), *d = kn_int(s, m->head_width);
    kn_array *slowing =
        has_tensor(file, "rope_freqs.weight") ? load(s, file, "rope_freqs.weight").plain : kn_int(s, 1);
    m->frequencies = KN_FORMULA(s, "base ** (-arange(0, d, 2) / d) / slowing", base, d, slowing);
    m->embeddings = load(s, file, "token_embd.weight"), m->last_norm = load(s, file, "output_norm.weight");
    m->output = has_tensor(file, "output.weight") ? load(s, file, "output.weight") : m->embeddings;
    for (int layer = 0; layer < m->layer_count; layer++)
        for (int i = 0; i < PER_LAYER; i++)
            m->layers[layer][i] = load(s, file, formatted("blk.%d.%s.weight", layer, names[i]));
}

static tokenizer load_tokens(const kn_archive *file) {
    expect(file, "tokenizer.ggml.model", "gpt2");
    const kn_metadata *tokens = kn_archive_metadata(file, "tokenizer.ggml.tokens");
    if (!tokens || !tokens->texts) fail("the file has no vocabulary");
    tokenizer t = {0};
    for (int64_t i = 0; i < tokens->count; i++) add_token(&t, tokens->texts[i]);
    index_tokens(&t);
    return t;
}

int main(int argc, char **argv) {
    const int64_t count = argc > 3 ? count_from(argv[3]) : 50;
    if (argc < 3 || argc > 5 || count < 1) fail("usage: llama model.gguf prompt [tokens [last_logits.npy]]");
    kn_archive *file = NULL;
    check(kn_archive_open(argv[1], &file));
    kn_scope *s = kn_scope_new();
    static llama model;
    load_llama(s, file, &model);
    tokenizer words = load_tokens(file);
    const int64_t first = integer(file, "tokenizer.ggml.add_bos_token", 0)
                              ? integer(file, "tokenizer.ggml.bos_token_id", -1)
                              : -1;
    generate(&(language_model){&model, predict, model.layer_count, model.cached_heads, model.head_width,
                               &words, integer(file, "llama.context_length", INT64_MAX), first,
                               integer(file, "tokenizer.ggml.eos_token_id", -1)},
             argv[2], count, argc > 4 ? argv[4] : NULL);
    free_tokenizer(&words), kn_scope_free(s), kn_archive_close(file);
    return EXIT_SUCCESS;
}
