/* The values of a panel of quantised weights. A thread takes a quad. */
typedef struct __attribute__((aligned(16))) {
    float at[4];
} quad_of_values;

KN_KERNEL_OF(THREADS)
kiln_kernel(KN_GLOBAL quad_of_values *KN_RESTRICT out, weight_bytes weights, const panel_words p) {
    KN_AWAIT_EARLIER();
    const uint64_t at = (uint64_t)KN_BLOCK * THREADS + KN_THREAD, row = at / (uint64_t)(p.columns / 4);
    const uint32_t quad = (uint32_t)(at - row * (p.columns / 4));
    if (row >= p.rows) return;
    const quad_of_weights q =
        quad_at(weights + p.offset + row * p.row_bytes, quad / 8, quad / 4 % 2, quad % 4);
    quad_of_values values;
    EACH_OF(i, 4) values.at[i] = value_in(q, i);
    out[at] = values;
}
