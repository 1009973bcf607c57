/* Attention's result, and each query's total weight. docs/tiles.md explains the method. */
ENTRY kiln_kernel(KN_GLOBAL RESULT *out, KN_GLOBAL attention_total *totals, INPUTS, const attention_words w) {
    KN_BEGIN_BODY
    OWN_TILE(ELEMENT, own_queries);
    ROOM_FOR_WEIGHTS;
    KN_PIPELINE(loads, STAGES);
    PASSING_TILE(ELEMENT, some_keys);
    PASSING_TILE(ELEMENT, some_values);
    KN_PRODUCT(float, scores, OWN, PASSING);
    KN_PRODUCT(float, sums, OWN, WIDTH);
    KN_ROWS(float, largest, OWN, -KN_INFINITY_F32);
    KN_ROWS(float, shift, OWN, 0);
    KN_ROWS(float, total, OWN, 0);
    KN_ROWS(float, factor, OWN, 0);

    KN_AWAIT_EARLIER();
    const uint32_t splits = (uint32_t)w.plan.splits, split = (uint32_t)KN_BLOCK_X % splits;
    FIND_QUERIES((uint32_t)KN_BLOCK_X / splits);
    const int share = (KN_MAX(end_turn - first_turn, 0) + (int)splits - 1) / (int)splits,
              first = first_turn + (int)split * share;
    /* A positive scale keeps the order of the scores, and so can wait for the exponential's own
     * multiplication. */
    const float late_rate = SCALES_FIRST ? 1 : rate;
#if SCALES_FIRST
    const float fill = NUMBER(fill, 0);
#endif

#if HAS_PAGES
    const int64_t k_rows_of_page = w.k.batch_stride / w.k.row_stride,
                  v_rows_of_page = w.v.batch_stride / w.v.row_stride;
#endif

    LOAD_ROWS(own_queries, q, head, queries, w.width, top);
    KN_FOR_STAGES(loads, turn, KN_MIN(share, end_turn - first),
                  LOAD_PASSING(some_keys, k, w.width, (first + turn) * PASSING);
                  LOAD_PASSING(some_values, v, w.value_width, (first + turn) * PASSING)) {
        const int left = (first + turn) * PASSING;
        AWAIT_OWN_TILES(turn);
        KN_RESET(scores);
        KN_MULTIPLY_ADD(scores, own_queries, KN_TRANSPOSED(some_keys));
#if SCALES_FIRST
        KN_FOR_PRODUCT(scores, r, c)
        KN_SUM(scores) = biased(KN_SUM(scores) * rate, BIAS_AT(head, top + r, left + c), fill);
#endif
        if (!SEES_ALL(top, OWN, left, PASSING))
            KN_FOR_PRODUCT(scores, r, c) if (!SEES(top + r, left + c)) KN_SUM(scores) = -KN_INFINITY_F32;

        KN_SET_ROWS(factor, r, KN_ROW(largest));
        KN_FOLD_ROWS(largest, kn_max_f32, scores);
        KN_SET_ROWS(shift, r, KN_ROW(largest) == -KN_INFINITY_F32 ? 0 : -KN_ROW(largest) * late_rate);
        KN_SET_ROWS(factor, r,
                    KN_ROW(factor) == KN_ROW(largest)
                        ? 1
                        : kn_fast_exp2_f32(KN_ROW(factor) * late_rate + KN_ROW(shift)));
        KN_FOR_PRODUCT(scores, r, c)
        KN_SUM(scores) = kn_fast_exp2_f32(kn_fma_f32(KN_SUM(scores), late_rate, KN_ROW(shift)));
        KN_SET_ROWS(total, r, KN_ROW(total) * KN_ROW(factor));
        KN_FOLD_ROWS(total, KN_ADD, scores);
        KN_FOR_PRODUCT(sums, r, c) KN_SUM(sums) *= KN_ROW(factor);
        ADD_WEIGHTED(sums, scores, some_values);
    }

    const int64_t row = (split * w.batch * w.heads + matrix) * queries;
    KN_SET_ROWS(factor, r, KN_ROW(total) == 0 ? 0 : 1 / KN_ROW(total));
    KN_FOR_PRODUCT(sums, r, c) KN_SUM(sums) *= KN_ROW(factor);
    STORE_SUMS(RESULT, sums, out + row * w.value_width, kn_row_major(queries, w.value_width), top, 0);
    KN_FOR_ROWS(total, r)
    if (top + r < queries) {
        const attention_total own = {KN_ROW(largest) * late_rate, kn_log2_f32(KN_ROW(total))};
        totals[row + top + r] = own;
    }
}
