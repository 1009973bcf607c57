/* A product on tiles, whose consumer is applied to the sums in their registers. A block takes a span of
 * squares. The results are stored or, with FOLD, folded along each span of a row. codegen/contraction.c
 * defines the types, the flags and `consumed`. */
enum {
    IS_ROOMY = KN_SHARED_LIMIT >= 200 * 1024,
    SIDE = CONTRACTION_SIDE,
    DEPTH = (IS_ROOMY ? 128 : 32) / sizeof(FACTOR),
    STAGES = 3,
    BAND = 16 /* squares down, which blocks take before they move across, so that they share what they read */
};

/* These expand their arguments, as the dialect's own macros do not. */
#define FACTOR_TILE(type, name, lines, is_along) \
    KN_STAGED_TILE(type, name, is_along ? lines : DEPTH, is_along ? DEPTH : lines, loads)
#define STORE_SUMS(type, ...) KN_STORE_PRODUCT(type, __VA_ARGS__)

/* A factor's lines are the rows of a, or the columns of b. Either they or its depth lie along memory. */
#define LOAD_FACTOR(tile, x, lines, is_along, line, k)            \
    KN_LOAD(tile, x + w.x.offset + batch * w.x.batch_stride,      \
            is_along ? kn_strided(lines, w.k, w.x.row_stride, 1)  \
                     : kn_strided(w.k, lines, w.x.row_stride, 1), \
            is_along ? line : k, is_along ? k : line)

#ifdef FINDS_POSITION
/* The least of these is the first NaN's, or else the first winner's. Its low half is the column. */
KN_INLINE int64_t rank_of(float x, int column) {
    const int32_t bits = (int32_t)kn_bits_of_f32(x + 0.0F), ordered = bits < 0 ? bits ^ 0x7fffffff : bits;
    const int32_t high = x != x ? -0x7fffffff - 1 : IDENTITY > 0 ? ordered : ~ordered;
    return (int64_t)((uint64_t)(uint32_t)high << 32 | (uint32_t)column);
}
#endif

KN_KERNEL_FILLING(THREADS, (CONTRACTION_BLOCKS_AT_ONCE * THREADS))
kiln_kernel(KN_GLOBAL RESULT *__restrict out, KN_GLOBAL const LEFT *a,
            KN_GLOBAL const RIGHT *b SIDE_PARAMETERS, const contraction_words w) {
    KN_BEGIN_BODY
    KN_PIPELINE(loads, STAGES);
    FACTOR_TILE(FACTOR, a_tile, SIDE, A_IS_ALONG);
    FACTOR_TILE(FACTOR, b_tile, SIDE, B_IS_ALONG);
    KN_PRODUCT(float, sums, SIDE, SIDE);

    const int m = (int)w.m, n = (int)w.n, deep = ((int)w.k + DEPTH - 1) / DEPTH;
    const uint32_t down = (m + SIDE - 1) / SIDE, spans = (uint32_t)w.spans,
                   block = (uint32_t)KN_BLOCK_X % (down * spans);
    const int64_t batch = (uint32_t)KN_BLOCK_X / (down * spans);
    const uint32_t band = block / (BAND * spans) * BAND, height = KN_MIN(down - band, (uint32_t)BAND),
                   within = block % (BAND * spans);
    const int top = (int)(band + within % height) * SIDE, span = (int)(within / height),
              first = span * (int)w.span;
    const int squares = (KN_MIN((int)w.span, n - first) + SIDE - 1) / SIDE;
#ifdef FOLD
    KN_ROWS(float, total, SIDE, IDENTITY);
#endif
#ifdef FINDS_POSITION
    KN_ROWS(float, column, SIDE, 0);
    KN_ROWS(int64_t, rank, SIDE, rank_of(IDENTITY, first));
#endif

    /* One loop takes all of the block's squares, so the next one's loads run while this one is consumed. */
    int left = first, turns_to_go = deep;
    KN_FOR_STAGES(loads, turn, squares * deep, const int square = (uint32_t)turn / (uint32_t)deep;
                  const int k = (turn - square * deep) * DEPTH;
                  LOAD_FACTOR(a_tile, a, w.m, A_IS_ALONG, top, k);
                  LOAD_FACTOR(b_tile, b, w.n, B_IS_ALONG, first + square * SIDE, k)) {
        KN_MULTIPLY_ADD(sums, A_FACTOR, B_FACTOR);
        if (--turns_to_go) continue;
        KN_FOR_PRODUCT(sums, r, c) {
            KN_SUM(sums) = consumed(KN_SUM(sums), batch, KN_MIN(top + r, m - 1), KN_MIN(left + c, n - 1),
                                    w SIDE_ARGUMENTS);
        }
#ifndef FOLD
        STORE_SUMS(RESULT, sums, out + batch * m * n, kn_row_major(m, n), top, left);
#else
        if (left + SIDE > n) KN_FOR_PRODUCT(sums, r, c) if (left + c >= n) KN_SUM(sums) = IDENTITY;
#ifdef FINDS_POSITION
        KN_SET_ROWS(total, r, IDENTITY);
        KN_FOLD_ROWS(total, FOLD, sums);
        KN_FOR_PRODUCT(sums, r, c) {
            const float x = KN_SUM(sums);
            KN_SUM(sums) = x == KN_ROW(total) || x != x ? (float)c : SIDE;
        }
        KN_SET_ROWS(column, r, SIDE);
        KN_FOLD_ROWS(column, kn_min_f32, sums);
        KN_SET_ROWS(rank, r, KN_MIN(KN_ROW(rank), rank_of(KN_ROW(total), left + (int)KN_ROW(column))));
#else
        KN_FOLD_ROWS(total, FOLD, sums);
#endif
#endif
        KN_RESET(sums);
        left += SIDE, turns_to_go = deep;
    }

#ifdef FINDS_POSITION
    KN_FOR_ROWS(rank, r) if (top + r < m) out[(batch * m + top + r) * spans + span] = KN_ROW(rank);
#elif defined(FOLD)
    KN_FOR_ROWS(total, r) if (top + r < m) out[(batch * m + top + r) * spans + span] = KN_ROW(total);
#endif
}
