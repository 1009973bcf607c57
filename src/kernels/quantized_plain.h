/* ROWS rows of x times quantised weights, by multiply-adds, on any GPU. A block's threads are ALONG the inner
 * axis by ACROSS it, and each has sums for HELD columns of the result. */
#define ROW_OF_X(r, length) (x + LESSER(top + (r), w.m - 1) * (length))
#define ROW_OF_WEIGHTS(line) (weights + (line)*BYTES_OF(w.k))

#if IS_TRANSPOSED
#define OWN_ALONG (KN_THREAD % ALONG)
#define OWN_ACROSS (KN_THREAD / ALONG)
#define COLUMN(across, c) ((across)*HELD + (c))

KN_FUNCTION void add_terms(float sums[ROWS][HELD], KN_GLOBAL const element_t *x, weight_bytes weights,
                           const quantized_words w, int64_t top, int64_t left, int64_t slice) {
    const uint32_t quad = KN_THREAD % 4;
    for (uint32_t group = OWN_ALONG / 4; group < (uint32_t)(w.k / 32); group += ALONG / 4) {
        EACH_OF(run, 2) EACH_OF(c, HELD) {
            const int64_t line = LESSER(left + COLUMN(OWN_ACROSS, c), w.n - 1);
            const quad_of_weights q = quad_at(ROW_OF_WEIGHTS(line), group, run, quad);
            EACH_OF(r, ROWS) {
                const quad_of_x own =
                    ((KN_GLOBAL const quad_of_x *)ROW_OF_X(r, w.k))[8 * group + 4 * run + quad];
                EACH_OF(i, 4) sums[r][c] = fma(value_in(q, i), WIDENED(own.at[i]), sums[r][c]);
            }
        }
    }
}
#else
#define OWN_ALONG (KN_THREAD / ACROSS)
#define OWN_ACROSS (KN_THREAD % ACROSS)
/* A thread's columns are a quad of both runs of a group. */
#define COLUMN(across, c) ((across) / 4 * 32 + (c) / 4 * 16 + (across) % 4 * 4 + (c) % 4)

KN_FUNCTION void add_terms(float sums[ROWS][HELD], KN_GLOBAL const element_t *x, weight_bytes weights,
                           const quantized_words w, int64_t top, int64_t left, int64_t slice) {
    const uint32_t group = (uint32_t)LESSER(left / 32 + OWN_ACROSS / 4, w.k / 32 - 1);
#pragma unroll 4
    for (int64_t line = slice * ALONG + OWN_ALONG; line < w.n; line += w.slices * ALONG) {
        EACH_OF(run, 2) {
            const quad_of_weights q = quad_at(ROW_OF_WEIGHTS(line), group, run, KN_THREAD % 4);
            EACH_OF(r, ROWS) {
                const float own = WIDENED(ROW_OF_X(r, w.n)[line]);
                EACH_OF(i, 4) sums[r][4 * run + i] = fma(value_in(q, i), own, sums[r][4 * run + i]);
            }
        }
    }
}
#endif

KN_KERNEL_OF(THREADS)
kiln_kernel(KN_GLOBAL float *KN_RESTRICT out, KN_GLOBAL const element_t *x, weight_bytes weights,
            const quantized_words w) {
    KN_SHARED float slots[ROWS][HELD][ACROSS][ALONG + 1];
    KN_AWAIT_EARLIER();
    const int64_t width = IS_TRANSPOSED ? w.n : w.k;
    const uint32_t block = KN_BLOCK, bands = (uint32_t)((w.m + ROWS - 1) / ROWS);
    const uint32_t strips = (uint32_t)((width + ACROSS * HELD - 1) / (ACROSS * HELD));
    const int64_t top = (int64_t)(block % bands) * ROWS, slice = block / bands / strips;
    const int64_t left = (int64_t)(block / bands % strips) * ACROSS * HELD;

    float sums[ROWS][HELD] = {0};
    add_terms(sums, x, weights, w, top, left, slice);
    EACH_OF(r, ROWS) EACH_OF(c, HELD) slots[r][c][OWN_ACROSS][OWN_ALONG] = sums[r][c];
    KN_SYNC();
    for (int at = KN_THREAD; at < ROWS * HELD * ACROSS; at += THREADS) {
        const int r = at / (HELD * ACROSS), c = at % HELD, across = at / HELD % ACROSS;
        const int64_t column = left + COLUMN(across, c);
        float total = 0;
        EACH_OF(along, ALONG) total += slots[r][c][across][along];
        if (top + r < w.m && column < width) out[(slice * w.m + top + r) * width + column] = total;
    }
}
