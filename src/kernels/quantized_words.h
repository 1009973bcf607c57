/* What the host and the kernels for quantised weights agree on. */
#ifndef KILN_KERNELS_QUANTIZED_WORDS_H
#define KILN_KERNELS_QUANTIZED_WORDS_H

typedef struct quantized_words {
    int64_t m, n, k; /* x has m rows, and the weights are n by k */
    int64_t slices;  /* that n is cut into where it is the inner axis. Each has a result of its own */
} quantized_words;

/* A box of the weights, of whole blocks. */
typedef struct panel_words {
    int64_t format, offset, row_bytes;
    int64_t rows, columns;
} panel_words;

#endif
