/* ROWS rows of x times quantised weights, by multiply-adds, on any GPU. A block's threads are ALONG the inner
 * axis by ACROSS it, and each has sums for HELD columns of the result. */
#define EACH_SUM EACH_OF(r, ROWS) EACH_OF(c, HELD)
#define SLOT(r, c, across, along) slots[(((r)*HELD + (c)) * ACROSS + (across)) * (ALONG + 1) + (along)]

KN_KERNEL_OF(THREADS)
kiln_kernel(KN_GLOBAL float *KN_RESTRICT out, KN_GLOBAL const element_t *x, weight_bytes weights,
            const quantized_words w) {
    KN_SHARED float slots[ROWS * HELD * ACROSS * (ALONG + 1)];
    KN_AWAIT_EARLIER();
    const int64_t width = IS_TRANSPOSED ? w.n : w.k, row_bytes = BYTES_OF(w.k);
    const uint32_t bands = (uint32_t)((w.m + ROWS - 1) / ROWS),
                   strips = (uint32_t)((width + ACROSS * HELD - 1) / (ACROSS * HELD)),
                   slice = (uint32_t)KN_BLOCK / bands / strips, groups = (uint32_t)(w.k / 32),
                   quad = KN_THREAD % 4;
    const int64_t top = (int64_t)((uint32_t)KN_BLOCK % bands) * ROWS,
                  left = (int64_t)((uint32_t)KN_BLOCK / bands % strips) * ACROSS * HELD;
    float sums[ROWS][HELD];
    EACH_SUM sums[r][c] = 0;

#if IS_TRANSPOSED
#define COLUMN(across, c) ((across)*HELD + (c))
    const int along = KN_THREAD % ALONG, across = KN_THREAD / ALONG;
    for (uint32_t group = along / 4; group < groups; group += ALONG / 4) {
        EACH_OF(h, 2) {
            quad_of_x factors[ROWS];
            EACH_OF(r, ROWS)
            factors[r] =
                ((KN_GLOBAL const quad_of_x *)(x + LESSER(top + r, w.m - 1) * w.k))[8 * group + 4 * h + quad];
            EACH_OF(c, HELD) {
                const quad_of_weights q =
                    quad_at(weights + LESSER(left + COLUMN(across, c), w.n - 1) * row_bytes, group, h, quad);
                EACH_OF(i, 4)
                EACH_OF(r, ROWS) sums[r][c] = fma(value_in(q, i), WIDENED(factors[r].at[i]), sums[r][c]);
            }
        }
    }
#else
#define COLUMN(across, c) ((across) / 4 * 32 + (c) / 4 * 16 + (across) % 4 * 4 + (c) % 4)
    const int along = KN_THREAD / ACROSS, across = KN_THREAD % ACROSS;
    const uint32_t group = LESSER((uint32_t)(left / 32) + across / 4, groups - 1);
#pragma unroll 4
    for (int64_t line = (int64_t)slice * ALONG + along; line < w.n; line += w.slices * ALONG) {
        EACH_OF(h, 2) {
            const quad_of_weights q = quad_at(weights + line * row_bytes, group, h, quad);
            EACH_OF(i, 4)
            EACH_OF(r, ROWS)
            sums[r][4 * h + i] =
                fma(value_in(q, i), WIDENED(x[LESSER(top + r, w.m - 1) * w.n + line]), sums[r][4 * h + i]);
        }
    }
#endif

    EACH_SUM SLOT(r, c, across, along) = sums[r][c];
    KN_SYNC();
    for (int at = KN_THREAD; at < ROWS * HELD * ACROSS; at += THREADS) {
        const int r = at / (HELD * ACROSS), c = at % HELD, owner = at / HELD % ACROSS;
        float total = 0;
        EACH_OF(i, ALONG) total += SLOT(r, c, owner, i);
        if (top + r < w.m && left + COLUMN(owner, c) < width)
            out[(slice * w.m + top + r) * width + left + COLUMN(owner, c)] = total;
    }
}
