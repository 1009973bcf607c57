/* The layers of neural networks, with PyTorch's axes and meanings. All are lazy, have derivatives, and work
 * under kn_vmap. Operands are real. The result has the float type that they promote to, and floats of 8 and
 * 16 bits are summed in float32. */
#ifndef KILN_NN_H
#define KILN_NN_H

#include <kiln/base.h>

typedef struct kn_attention_options {
    size_t size KN_ZERO;
    bool causal KN_ZERO;         /* a query sees no key after its own position */
    const double *scale KN_ZERO; /* of the scores; by default 1 / sqrt(width) */
    kn_array *mask KN_ZERO;      /* bools that broadcast to (..., heads, queries, keys); true may be seen */
    kn_array *bias KN_ZERO;      /* broadcasts likewise, and is added to the scaled scores */
    int64_t window KN_ZERO;      /* unless 0, a query sees only keys fewer than so many positions away */
    /* Integers that broadcast to the axes before the heads: how many keys each sequence has. What k and v
     * hold past that does not matter. */
    kn_array *lengths KN_ZERO;
} kn_attention_options;
#define KN_ATTENTION(...) KN_OPTIONS(kn_attention_options, __VA_ARGS__)

/* softmax(scale * q @ k.mT + bias) @ v, for shapes (..., heads, tokens, width). k and v may have fewer heads,
 * each of which serves a run of q's. A query that sees no key gives zeros.
 *
 * The queries stand at the last positions of their sequence, as new tokens do in a cache. If its length is
 * less than their number, they are padded as the keys are, and stand at the first. */
KN_API kn_array *kn_attention(kn_scope *scope, kn_array *q, kn_array *k, kn_array *v,
                              const kn_attention_options *options);

#endif
