/* out = softmax(scale * q @ k.T) @ v for each head, in bfloat16, without storing the scores. A block takes
 * some queries and walks along the keys. For each query it keeps the largest score so far, and the sum of the
 * weights and of the weighted values; when the largest score rises, those sums fade. */
#include <kiln/kernel.h>

KN_CONSTANT(HEAD_WIDTH, 128)
KN_CONSTANT(QUERIES, 128)
/* As many keys at a time as the device has room for. */
KN_CONSTANT(KEYS, KN_SHARED_LIMIT >= 200 * 1024 ? 128 : 16)
KN_CONSTANT(KEY_STAGES, KN_SHARED_LIMIT >= 200 * 1024 ? 3 : 2)

// clang-format off
KN_KERNEL(flash_attention, (KN_IN(kn_bfloat16, q), KN_IN(kn_bfloat16, k), KN_IN(kn_bfloat16, v), KN_OUT(kn_bfloat16, out),
                            KN_VALUE(int, query_count), KN_VALUE(int, key_count), KN_VALUE(int, width), KN_VALUE(float, scale)),
    KN_TILE(kn_bfloat16, queries, QUERIES, HEAD_WIDTH);
    KN_PIPELINE(loads, KEY_STAGES);
    KN_STAGED_TILE(kn_bfloat16, keys, KEYS, HEAD_WIDTH, loads);
    KN_STAGED_TILE(kn_bfloat16, values, KEYS, HEAD_WIDTH, loads);
    KN_PRODUCT(float, scores, QUERIES, KEYS);
    KN_PRODUCT(float, sums, QUERIES, HEAD_WIDTH);
    KN_ROWS(float, largest, QUERIES, -KN_INFINITY_F32);
    KN_ROWS(float, total, QUERIES, 0);
    KN_ROWS(float, factor, QUERIES, 0);

    const kn_layout query_layout = kn_row_major(query_count, width), key_layout = kn_row_major(key_count, width);
    const int64_t query_head = KN_BLOCK_Y * query_count * width, key_head = KN_BLOCK_Y * key_count * width;
    const float rate = scale * 1.44269504F; /* for powers of 2 in place of e */

    KN_LOAD(queries, q + query_head, query_layout, KN_BLOCK_X * QUERIES, 0);
    KN_SYNC();
    KN_FOR_STAGES(loads, turn, (key_count + KEYS - 1) / KEYS,
                  KN_LOAD(keys, k + key_head, key_layout, (int64_t)turn * KEYS, 0);
                  KN_LOAD(values, v + key_head, key_layout, (int64_t)turn * KEYS, 0)) {
        KN_RESET(scores);
        KN_MULTIPLY_ADD(scores, queries, KN_TRANSPOSED(keys));
        const int keys_left = key_count - turn * KEYS;
        if (keys_left < KEYS) KN_FOR_PRODUCT(scores, r, c) if (c >= keys_left) KN_SUM(scores) = -KN_INFINITY_F32;

        KN_SET_ROWS(factor, r, KN_ROW(largest));
        KN_FOLD_ROWS(largest, kn_max_f32, scores);
        KN_SET_ROWS(factor, r, kn_fast_exp2_f32((KN_ROW(factor) - KN_ROW(largest)) * rate));
        KN_FOR_PRODUCT(scores, r, c)
            KN_SUM(scores) = kn_fast_exp2_f32(kn_fma_f32(KN_SUM(scores), rate, -KN_ROW(largest) * rate));

        KN_SET_ROWS(total, r, KN_ROW(total) * KN_ROW(factor));
        KN_FOLD_ROWS(total, KN_ADD, scores);
        KN_FOR_PRODUCT(sums, r, c) KN_SUM(sums) *= KN_ROW(factor);
        KN_MULTIPLY_ADD(sums, scores, values);
    }
    KN_SET_ROWS(factor, r, 1 / KN_ROW(total));
    KN_FOR_PRODUCT(sums, r, c) KN_SUM(sums) *= KN_ROW(factor);
    KN_STORE_PRODUCT(kn_bfloat16, sums, out + query_head, query_layout, KN_BLOCK_X * QUERIES, 0);
)
// clang-format on

/* Each array has the shape (heads, tokens, width), with a width of at most HEAD_WIDTH. Each 128 threads take
 * 64 queries. Three such groups keep tensor cores busier than two, where there is room for them. */
static inline kn_future *attend(kn_array *q, kn_array *k, kn_array *v, kn_array *out) {
    const int64_t heads = kn_array_shape(q)[0], queries = kn_array_shape(q)[1], width = kn_array_shape(q)[2];
    return flash_attention_launch_async(
        KN_FASTEST(KN_LAUNCH(.grid = {(queries + 127) / 128, heads}, .block = {256}),
                   KN_LAUNCH(.grid = {(queries + 191) / 192, heads}, .block = {384},
                             .constants = "QUERIES=192, KEY_STAGES=2")),
        q, k, v, out, (int)queries, (int)kn_array_shape(k)[1], (int)width, 1 / sqrtf((float)width));
}
