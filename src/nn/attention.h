/* Attention, once its arguments have been checked. */
#ifndef KILN_NN_ATTENTION_H
#define KILN_NN_ATTENTION_H

#include "ops/build.h"

/* All the nodes are on one device. q, k and v have one float type, and the same extents before their heads.
 */
typedef struct attention {
    node *q;       /* (..., heads, queries, width) */
    node *k;       /* (..., shared heads, keys, width), where the shared heads divide the heads */
    node *v;       /* (..., shared heads, keys, width of the result) */
    node *mask;    /* NULL, or bools that broadcast to (..., heads, queries, keys) */
    node *bias;    /* NULL, or floats of any type that broadcast likewise */
    node *lengths; /* NULL, or int64 that broadcasts to (...). One outside [0, keys] fails the read */
    /* NULL, or int64 of shape (..., pages of a sequence), in range. Then there are lengths, and k and v have
     * the shape (pages, shared heads, tokens of a page, width). */
    node *pages;
    double scale;
    int64_t window; /* 0 for none */
    bool is_causal;
} attention;

int64_t count_keys(const attention *a);
/* Gives each sequence a k and a v of its own. */
void gather_pages(call *c, attention *a);

/* Without pages: the result, in q's type, as two products and a softmax. Query i stands at the position
 * i + max(length - queries, min(keys - queries, 0)). */
node *composed_attention(call *c, const attention *a);

/* flash.c: the same from kernels that store no scores. */
bool can_be_fused(const attention *a);
node *fused_attention(call *c, const attention *a);

#endif
