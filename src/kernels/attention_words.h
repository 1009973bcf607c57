/* What the host and the kernels of fused attention agree on. */
#ifndef KILN_KERNELS_ATTENTION_WORDS_H
#define KILN_KERNELS_ATTENTION_WORDS_H

/* Of an array of (batch, heads, rows, columns), in elements. */
typedef struct {
    int64_t offset, batch_stride, head_stride, row_stride, column_stride;
} attention_layout;

/* What a bias does to its score. The last three are for the plain formula, and have no gradient. */
enum {
    NO_BIAS,
    BIAS_HIDES, /* it is added, but minus infinity hides even a score that is not finite */
    BIAS_ADDS,
    BIAS_FILLS, /* it is a condition, and where that holds the fill replaces the score */
    BIAS_KEEPS  /* likewise where it does not */
};

/* The plain formula's numbers, which lie where the lengths would. */
typedef struct {
    float scale, fill;
} attention_numbers;

/* What does not depend on where the arrays lie. */
typedef struct {
    int64_t before, after; /* how far a query sees either way from its own position */
    int64_t row_step; /* between the positions of neighbouring rows: 0 where those are heads of one query */
    int64_t splits;   /* the blocks that share a row's keys, and each give a result of their own */
    int64_t scale;    /* the bits of a float */
} attention_plan;

typedef struct {
    attention_plan plan;
    int64_t batch, heads, shared_heads, queries, keys, width, value_width;
    attention_layout q, k, v, bias, cotangent;
    int64_t band;                    /* the matrices whose blocks a GPU takes together */
    int64_t pages_each, page_tokens; /* unless 0, k and v have pages in place of the batch */
} attention_words;

/* A query's greatest score, and the logarithm of its total weight relative to that. Their sum would lose the
 * second beside a large bias. Both are minus infinity if it sees nothing. */
typedef struct __attribute__((aligned(8))) {
    float peak, log_total;
} attention_total;

/* For a gradient: those, and the dot product of the query's result with its cotangent. */
typedef struct __attribute__((aligned(16))) {
    float log_total, dot, peak, unused;
} attention_summary;

#endif
