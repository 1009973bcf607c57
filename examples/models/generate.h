/* Greedy generation of text, with a cache of keys and values. */
#ifndef GENERATE_H
#define GENERATE_H

#include "support.h"
#include "tokenizer.h"

enum { MOST_LAYERS = 128 };

typedef struct cache {
    kn_scope *scope;
    int64_t length, capacity;
    kn_array *keys[MOST_LAYERS], *values[MOST_LAYERS];
} cache;

static inline kn_array *appended(const cache *past, kn_array **room, kn_array *x) {
    const int64_t *shape = kn_array_shape(checked(x));
    if (!*room)
        *room = kn_zeros(past->scope, NULL, KN_FLOAT32, KN_INTS(1, shape[1], past->capacity, shape[3]));
    check(kn_assign(*room, KN_INDEX(KN_ALL, KN_ALL, KN_RANGE(past->length, past->length + shape[2])), x));
    return *room;
}

/* Causal attention over the cache, if there is one, and the new tokens. The cache keeps its shape, so every
 * step runs one program. The heads are joined: (batch, tokens, width). */
static inline kn_array *attend(kn_scope *s, cache *past, int layer, kn_array *q, kn_array *k, kn_array *v) {
    kn_array *lengths = past ? kn_int(s, past->length + kn_array_shape(checked(q))[2]) : NULL;
    if (past) k = appended(past, &past->keys[layer], k), v = appended(past, &past->values[layer], v);
    kn_array *y = kn_attention(s, q, k, v, KN_ATTENTION(.causal = true, .lengths = lengths));
    return KN_FORMULA(s, "b, h, t, d = y.shape; reshape(moveaxis(y, 1, 2), (b, t, h * d))", y);
}

/* (batch, tokens, width) becomes (batch, heads, tokens, head_width). */
static inline kn_array *in_heads(kn_scope *s, kn_array *x, int64_t head_width) {
    kn_array *d = kn_int(s, head_width);
    return KN_FORMULA(s, "b, t, width = x.shape; moveaxis(reshape(x, (b, t, width // d, d)), 1, 2)", x, d);
}

typedef struct language_model {
    const void *weights;
    /* The logits that follow the last of the tokens, which have the shape (1, count). */
    kn_array *(*predict)(kn_scope *s, const void *weights, kn_array *tokens, cache *past);
    const tokenizer *words;
    int64_t context, first_token, last_token; /* the first is -1 if a text has no such mark */
} language_model;

/* Prints the prompt and up to `count` more tokens. Saves the last logits, unless the path is NULL. */
static inline void generate(const language_model *m, const char *prompt, int64_t count,
                            const char *logits_path) {
    int64_t *ids = resized_or_exit(NULL, (strlen(prompt) + 1) * sizeof *ids);
    const bool is_marked = m->first_token >= 0;
    ids[0] = m->first_token;
    int64_t fresh = encode(m->words, prompt, ids + is_marked);
    if (fresh < 1) fail("the prompt is empty, or has a byte that the vocabulary lacks");
    fresh += is_marked;
    cache past = {.scope = kn_scope_new(), .capacity = fresh + count - 1};
    if (past.capacity > m->context)
        fail(formatted("the model takes at most %lld tokens", (long long)m->context));
    fputs(prompt, stdout);
    kn_array *logits = NULL;
    for (int64_t i = 0; i < count; i++, past.length += fresh, fresh = 1) {
        kn_scope *step = kn_scope_new();
        kn_set(&logits, m->predict(step, m->weights,
                                   kn_from_host(step, NULL, KN_INT64, KN_INTS(1, fresh), ids), &past));
        kn_scope_free(step); /* so that the layers' values need not be kept */
        kn_array *best = kn_argmax(NULL, logits, NULL);
        check(kn_item_i64(best, ids));
        kn_release(best);
        if (*ids == m->last_token || *ids < 0 || *ids >= m->words->count) break;
        fwrite(m->words->by_id[*ids].bytes, 1, m->words->by_id[*ids].length, stdout), fflush(stdout);
    }
    putchar('\n');
    if (logits_path) check(kn_save_npy(logits_path, logits));
    kn_release(logits), kn_scope_free(past.scope), free(ids);
}

#endif
