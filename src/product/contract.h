/* Sums of products over labelled axes, which tensordot and einsum are written in. */
#ifndef KILN_PRODUCT_CONTRACT_H
#define KILN_PRODUCT_CONTRACT_H

#include "product/matmul.h"

/* Labels are numbers below this: enough for each letter, and for each axis of an ellipsis. */
enum { LABEL_LIMIT = 52 + KN_MAX_DIMS };
__extension__ typedef unsigned __int128 label_set;

typedef struct labels {
    int count;
    uint8_t items[KN_MAX_DIMS];
} labels;

/* An array with a label for each axis. */
typedef struct term {
    node *x;
    labels axes;
} term;

static inline label_set label_bit(int label) { return (label_set)1 << label; }
label_set set_of(const labels *list);
/* Where the label first stands, or -1. */
int place_of(const labels *list, int label);

/* In these two, no term has a label twice, and a label has one extent. Only the labels in `kept` remain. */
term summed(call *c, term t, label_set kept);
/* The terms have one type, and each of their labels is kept or in both. */
term contracted(call *c, term a, term b, label_set kept, bool allows_tf32);

/* A view with these axes. A label that the term has twice takes a diagonal, and one that it lacks an axis of
 * extent 1. Its other axes must have extent 1. */
node *arranged(call *c, term t, const labels *axes);

#endif
