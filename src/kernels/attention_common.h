/* What the kernels of fused attention share. passes/flash_call.c defines ELEMENT and RESULT, the flags, and
 * the tiles' extents: a block owns OWN rows, and passes the other side through a pipeline, PASSING rows a
 * turn. Scores are in powers of 2. */

/* These expand their types, as the dialect's own macros do not. */
#define OWN_TILE(type, name) KN_TILE(type, name, OWN, WIDTH)
#define PASSING_TILE(type, name) KN_STAGED_TILE(type, name, PASSING, WIDTH, loads)
#define STORE_SUMS(type, ...) KN_STORE_PRODUCT(type, __VA_ARGS__)

#ifdef __CUDA_ARCH__
#define ENTRY extern "C" __global__ __launch_bounds__(KN_THREADS, BLOCKS_AT_ONCE) void
#else
#define ENTRY KN_ENTRY
#endif
/* A block's own tiles load beside its first turn's. Without warp groups, each turn begins with a barrier. */
#if KN_HAS_WARP_GROUPS
#define AWAIT_OWN_TILES(turn) \
    if (!(turn)) KN_SYNC()
#else
#define AWAIT_OWN_TILES(turn)
#endif

/* Only tensor cores take a factor from registers. */
#if IS_FLOAT32
#define ROOM_FOR_WEIGHTS KN_TILE(float, some_weights, OWN, PASSING)
#define ADD_WEIGHTED(sums, weights, tile)                                      \
    KN_SYNC();                                                                 \
    KN_FOR_PRODUCT(weights, r, c) KN_SET(some_weights, r, c, KN_SUM(weights)); \
    KN_SYNC();                                                                 \
    KN_MULTIPLY_ADD(sums, some_weights, tile)
#else
#define ROOM_FOR_WEIGHTS
#define ADD_WEIGHTED KN_MULTIPLY_ADD
#endif

#define INPUTS                                                                          \
    KN_GLOBAL const ELEMENT *q, KN_GLOBAL const ELEMENT *k, KN_GLOBAL const ELEMENT *v, \
        KN_GLOBAL const float *bias, KN_GLOBAL const int64_t *lengths
#define HAS_BIAS (BIAS != 0)
/* Without a bias the peak is in the logarithm, which then rounds no more than the scores do. */
#define PEAK_OF(own) (HAS_BIAS ? (own).peak : 0)

#define LOG2_E 1.44269504F
#define MATRIX(x, head) (x + w.x.offset + batch * w.x.batch_stride + (head)*w.x.head_stride)
#define LOAD_ROWS(tile, x, head, rows, columns, top) \
    KN_LOAD(tile, MATRIX(x, head), kn_strided(rows, columns, w.x.row_stride, 1), top, 0)
#if HAS_PAGES
/* A page is a whole number of rows from the one before. */
#define LOAD_PASSING(tile, x, columns, top)                                                         \
    KN_LOAD_ROWS(tile, x + w.x.offset + shared_head * w.x.head_stride,                              \
                 kn_strided(1L << 62, columns, w.x.row_stride, 1), r,                               \
                 (top) + r < length                                                                 \
                     ? lengths[batch * (1 + w.pages_each) + 1 + ((top) + r) / (int)w.page_tokens] * \
                               x##_rows_of_page +                                                   \
                           ((top) + r) % (int)w.page_tokens                                         \
                     : -1,                                                                          \
                 0)
#else
#define LOAD_PASSING(tile, x, columns, top) LOAD_ROWS(tile, x, shared_head, length, columns, top)
#endif
#define BIAS_AT(head, query, key)                                                   \
    (HAS_BIAS ? MATRIX(bias, head)[KN_MIN(query, queries - 1) * w.bias.row_stride + \
                                   KN_MIN(key, keys - 1) * w.bias.column_stride]    \
              : 0)
#define NUMBER(name, otherwise) \
    (HAS_NUMBERS ? ((KN_GLOBAL const attention_numbers *)lengths)->name : (otherwise))

/* The least float, which programs use as a mask, stays finite. */
KN_INLINE float in_powers_of_2(float bias) {
    return LOG2_E * (bias < -2e38F && bias != -KN_INFINITY_F32 ? -2e38F : bias);
}

KN_INLINE float biased(float score, float bias, float fill) {
    if (BIAS >= BIAS_FILLS) return (bias != 0) == (BIAS == BIAS_KEEPS) ? score : in_powers_of_2(fill);
    return BIAS == BIAS_HIDES && bias == -KN_INFINITY_F32 ? bias : score + in_powers_of_2(bias);
}
KN_INLINE float weight_of(float product, float rate, float bias, float peak, float log_total) {
    return kn_fast_exp2_f32(HAS_BIAS ? biased(product * rate, bias, 0) - peak - log_total
                                     : kn_fma_f32(product, rate, -log_total));
}

/* Row i sees the keys from `nearest` + i * step to `farthest` + i * step, of those that there are. */
#define FIND_REACH                                                                                          \
    const int queries = (int)w.queries, keys = (int)w.keys,                                                 \
              length =                                                                                      \
                  HAS_LENGTHS                                                                               \
                      ? (int)KN_MAX(KN_MIN(lengths[batch * (HAS_PAGES ? 1 + w.pages_each : 1)], w.keys), 0) \
                      : keys;                                                                               \
    const int step = (int)w.plan.row_step, positions = step ? queries : 1,                                  \
              origin = KN_MAX(length - positions, KN_MIN(keys - positions, 0));                             \
    const int nearest = origin - (int)w.plan.before, farthest = origin + (int)w.plan.after;                 \
    const float scale = NUMBER(scale, kn_f32_of_bits((uint32_t)w.plan.scale)), rate = scale * LOG2_E
#define SEES(query, key) \
    ((key) >= nearest + (query)*step && (key) <= farthest + (query)*step && (key) < length)
#define SEES_ALL(query, query_count, key, key_count) \
    (SEES((query) + (query_count)-1, key) && SEES(query, (key) + (key_count)-1))

/* Each matrix has `down` blocks. A band of matrices stays in the cache, and all take their longest blocks
 * first, so that the short ones fill the end. */
#define FIND_PLACE(block, matrices)                                                           \
    const uint32_t band = (uint32_t)w.band, first_matrix = (block) / (band * down) * band,    \
                   height = KN_MIN((uint32_t)(matrices)-first_matrix, band),                  \
                   within = (block) % (band * down), matrix = first_matrix + within % height, \
                   rank = within / height

/* For a block that owns queries. The last see the most keys. */
#define FIND_QUERIES(block)                                                                      \
    const uint32_t down = ((uint32_t)w.queries + OWN - 1) / OWN;                                 \
    FIND_PLACE(block, w.batch *w.heads);                                                         \
    const int64_t batch = matrix / (uint32_t)w.heads, head = matrix % (uint32_t)w.heads;         \
    const int64_t shared_head = (uint32_t)head / ((uint32_t)w.heads / (uint32_t)w.shared_heads); \
    const int top = (int)(down - 1 - rank) * OWN;                                                \
    FIND_REACH;                                                                                  \
    const int first_turn = KN_MAX(nearest + top * step, 0) / PASSING,                            \
              end_turn =                                                                         \
                  (KN_MAX(KN_MIN(farthest + (top + OWN - 1) * step + 1, length), 0) + PASSING - 1) / PASSING
