/* Greedy generation of text, with a cache of keys and values. */
#ifndef GENERATE_H
#define GENERATE_H

#include "support.h"
#include "tokenizer.h"

enum { MOST_LAYERS = 128 };

/* A step's inputs. Each layer has its keys and then its values, of shape (1, heads, capacity, width). */
enum { NEW_TOKENS, POSITION, FIRST_CACHED };

typedef struct cache {
    kn_array *position; /* of the first new token */
    kn_array *const *arrays;
} cache;

static inline kn_array *appended(const cache *past, int which, kn_array *x) {
    check(kn_assign(past->arrays[which],
                    KN_INDEX(KN_ALL, KN_ALL, KN_FROM(past->position, kn_array_shape(checked(x))[2])), x));
    return past->arrays[which];
}

/* Causal attention over the cache, if there is one, and the new tokens. The cache keeps its shape, so every
 * step runs one program. The heads are joined: (batch, tokens, width). */
static inline kn_array *attend(kn_scope *s, const cache *past, int layer, kn_array *q, kn_array *k,
                               kn_array *v) {
    kn_array *lengths = past ? kn_add(s, past->position, kn_int(s, kn_array_shape(checked(q))[2])) : NULL;
    if (past) k = appended(past, 2 * layer, k), v = appended(past, 2 * layer + 1, v);
    kn_array *y = kn_attention(s, q, k, v, KN_ATTENTION(.causal = true, .lengths = lengths));
    return KN_FORMULA(s, "b, h, t, d = y.shape; reshape(moveaxis(y, 1, 2), (b, t, h * d))", y);
}

/* Of the tokens, which have the shape (batch, count). */
static inline kn_array *positions_of(kn_scope *s, kn_array *tokens, const cache *past) {
    kn_array *first = past ? past->position : kn_int(s, 0);
    return KN_FORMULA(s, "first + arange(tokens.shape[1])", first, tokens);
}

/* (batch, tokens, width) becomes (batch, heads, tokens, head_width). */
static inline kn_array *in_heads(kn_scope *s, kn_array *x, int64_t head_width) {
    kn_array *d = kn_int(s, head_width);
    return KN_FORMULA(s, "b, t, width = x.shape; moveaxis(reshape(x, (b, t, width // d, d)), 1, 2)", x, d);
}

typedef struct language_model {
    const void *weights;
    /* The logits that follow the last of the tokens, which have the shape (1, count). */
    kn_array *(*predict)(kn_scope *s, const void *weights, kn_array *tokens, const cache *past);
    int64_t layers, cached_heads, head_width;
    const tokenizer *words;
    int64_t context, first_token, last_token; /* the first is -1 if a text has no such mark */
} language_model;

/* Gives the likeliest token, and the logits. */
static inline kn_status next_token(kn_scope *s, kn_array *const *in, kn_key key, kn_array **out,
                                   void *model) {
    (void)key;
    const language_model *m = model;
    out[1] = m->predict(s, m->weights, in[NEW_TOKENS], &(cache){in[POSITION], in + FIRST_CACHED});
    out[0] = kn_reshape(s, kn_argmax(s, out[1], NULL), KN_INTS(1, 1));
    return KN_OK;
}

/* Prints the prompt and up to `count` more tokens. Saves the last logits, unless the path is NULL. After the
 * prompt, each token replays one recording. */
static inline void generate(language_model *m, const char *prompt, int64_t count, const char *logits_path) {
    int64_t *ids = resized_or_exit(NULL, (strlen(prompt) + 1) * sizeof *ids);
    const bool is_marked = m->first_token >= 0;
    ids[0] = m->first_token;
    int64_t length = encode(m->words, prompt, ids + is_marked);
    if (length < 1) fail("the prompt is empty, or has a byte that the vocabulary lacks");
    length += is_marked;
    if (length + count - 1 > m->context)
        fail(formatted("the model takes at most %lld tokens", (long long)m->context));
    fputs(prompt, stdout);

    kn_scope *s = kn_scope_new(), *step = kn_scope_new();
    const int input_count = FIRST_CACHED + 2 * (int)m->layers;
    kn_array *in[FIRST_CACHED + 2 * MOST_LAYERS] = {kn_from_host(s, NULL, KN_INT64, KN_INTS(1, length), ids),
                                                    kn_int(s, 0)};
    for (int i = FIRST_CACHED; i < input_count; i++)
        in[i] = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(1, m->cached_heads, length + count - 1, m->head_width));
    kn_array *out[2], *logits = NULL;
    kn_recording *recording = NULL;
    check(next_token(step, in, (kn_key){0}, out, m));
    for (;; length++) {
        kn_set(&logits, out[1]), in[NEW_TOKENS] = kn_retain(out[0]);
        kn_scope_clear(step); /* so that the layers' values need not be kept */
        check(kn_item_i64(in[NEW_TOKENS], ids));
        if (*ids == m->last_token || *ids < 0 || *ids >= m->words->count) break;
        fwrite(m->words->by_id[*ids].bytes, 1, m->words->by_id[*ids].length, stdout), fflush(stdout);
        if (!--count) break;
        in[POSITION] = kn_int(step, length);
        if (!recording) check(kn_record(next_token, input_count, in, 2, KN_RECORD(.context = m), &recording));
        check(kn_replay(step, recording, input_count, in, (kn_key){0}, 2, out));
        kn_release(in[NEW_TOKENS]);
    }
    putchar('\n');
    if (logits_path) check(kn_save_npy(logits_path, logits));
    kn_release(in[NEW_TOKENS]), kn_release(logits), kn_recording_free(recording), kn_scope_free(step),
        kn_scope_free(s), free(ids);
}

#endif
