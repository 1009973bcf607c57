/* GPT-2 of any size, from a folder with model.safetensors and merges.txt. */
#ifndef GPT2_H
#define GPT2_H

#include "generate.h"

/* The weights are one list: these, and then each layer's. Every bias follows its weight. */
enum { EMBEDDINGS, POSITIONS, LAST_NORM, FIRST_LAYER = 4 };
enum { NORM_1 = 0, QKV = 2, MIX = 4, NORM_2 = 6, UP = 8, DOWN = 10, PER_LAYER = 12 };
enum { HEAD_WIDTH = 64, MOST_WEIGHTS = FIRST_LAYER + MOST_LAYERS * PER_LAYER };

typedef struct gpt2 {
    int count;
    kn_array *weights[MOST_WEIGHTS];
} gpt2;

static inline kn_array *linear(kn_scope *s, kn_array *x, kn_array *const *w) {
    return kn_add(s, kn_matmul(s, x, w[0], NULL), w[1]);
}

/* The last layer's values, (batch, tokens, width). `past` may be NULL. */
static inline kn_array *gpt2_states(kn_scope *s, int count, kn_array *const *weights, kn_array *tokens,
                                    const cache *past) {
    kn_array *x = kn_add(s, kn_take(s, weights[EMBEDDINGS], tokens, 0),
                         kn_take(s, weights[POSITIONS], positions_of(s, tokens, past), 0));
    for (int layer = 0, at = FIRST_LAYER; at < count; layer++, at += PER_LAYER) {
        kn_array *const *w = weights + at;
        kn_array *qkv =
            in_heads(s, linear(s, kn_layer_norm(s, x, w[NORM_1], w[NORM_1 + 1], NULL), w + QKV), HEAD_WIDTH);
        const int64_t heads = kn_array_shape(checked(qkv))[1] / 3;
        kn_array *parts[3];
        for (int i = 0; i < 3; i++)
            parts[i] = kn_index(s, qkv, KN_INDEX(KN_ALL, KN_RANGE(i * heads, (i + 1) * heads)));
        x = kn_add(s, x, linear(s, attend(s, past, layer, parts[0], parts[1], parts[2]), w + MIX));
        kn_array *hidden = linear(s, kn_layer_norm(s, x, w[NORM_2], w[NORM_2 + 1], NULL), w + UP);
        x = kn_add(s, x, linear(s, kn_gelu(s, hidden, true), w + DOWN));
    }
    return kn_layer_norm(s, x, weights[LAST_NORM], weights[LAST_NORM + 1], NULL);
}

static inline const char *name_of_weight(int position) {
    static const char *const outer[] = {"wte.weight", "wpe.weight", "ln_f.weight", "ln_f.bias"};
    static const char *const inner[] = {"ln_1", "attn.c_attn", "attn.c_proj",
                                        "ln_2", "mlp.c_fc",    "mlp.c_proj"};
    const int at = position - FIRST_LAYER;
    return at < 0 ? outer[position]
                  : formatted("h.%d.%s.%s", at / PER_LAYER, inner[at % PER_LAYER / 2],
                              at % 2 ? "bias" : "weight");
}

/* The caller releases the weights. Some files have "transformer." before each name. */
static inline void load_gpt2(const char *folder, gpt2 *model) {
    kn_archive *file = NULL;
    check(kn_archive_open(formatted("%s/model.safetensors", folder), &file));
    const char *prefix = has_tensor(file, "transformer.wte.weight") ? "transformer." : "";
    for (model->count = 0; model->count < MOST_WEIGHTS; model->count++) {
        char name[64];
        snprintf(name, sizeof name, "%s%.40s", prefix, name_of_weight(model->count));
        if (model->count % PER_LAYER == FIRST_LAYER && !has_tensor(file, name)) break;
        kn_array *stored = checked(kn_archive_load(NULL, NULL, file, name));
        model->weights[model->count] = kn_astype(NULL, stored, KN_FLOAT32);
        kn_release(stored);
    }
    kn_archive_close(file);
}

/* The vocabulary is the printable bytes, the other bytes, each line's pair, and a mark for the end of a text.
 */
static inline tokenizer load_merges(const char *folder) {
    tokenizer t = {0};
    for (int code = '!'; code < 324; code++) {
        const char pair[] = {(char)(0xc0 | code >> 6), (char)(0x80 | (code & 63)), 0},
                   single[] = {(char)code, 0};
        if (code < 127 || (code > 160 && code != 173)) add_token(&t, code < 127 ? single : pair);
    }
    FILE *file = fopen(formatted("%s/merges.txt", folder), "r");
    if (!file) fail(formatted("cannot open %s/merges.txt", folder));
    for (char a[1024], b[1024]; fscanf(file, "%1023s %1023[^\r\n]", a, b) == 2;)
        if (strcmp(a, "#version:") != 0) add_token(&t, formatted("%s%s", a, b));
    fclose(file);
    add_token(&t, "<|endoftext|>");
    index_tokens(&t);
    return t;
}

#endif
