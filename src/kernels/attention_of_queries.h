/* The cotangent of attention's queries. The weights are computed again, from each query's total. */
ENTRY kiln_kernel(KN_GLOBAL RESULT *of_q, INPUTS, KN_GLOBAL const ELEMENT *cotangent,
                  KN_GLOBAL const attention_summary *summaries, const attention_words w) {
    KN_BEGIN_BODY
    OWN_TILE(ELEMENT, own_queries);
    OWN_TILE(ELEMENT, own_cotangents);
    ROOM_FOR_WEIGHTS;
    KN_PIPELINE(loads, STAGES);
    PASSING_TILE(ELEMENT, some_keys);
    PASSING_TILE(ELEMENT, some_values);
    KN_PRODUCT(float, scores, OWN, PASSING);
    KN_PRODUCT(float, of_weights, OWN, PASSING);
    KN_PRODUCT(float, sums, OWN, WIDTH);

    KN_AWAIT_EARLIER();
    FIND_QUERIES((uint32_t)KN_BLOCK_X);
    const int64_t row = (int64_t)matrix * queries;
    KN_ROWS(float, log_total, OWN, 0);
    KN_ROWS(float, own_dot, OWN, 0);
    KN_ROWS(float, peak, OWN, 0);
    KN_SET_ROWS(peak, r, PEAK_OF(summaries[row + KN_MIN(top + r, queries - 1)]));
    KN_SET_ROWS(log_total, r, summaries[row + KN_MIN(top + r, queries - 1)].log_total);
    KN_SET_ROWS(own_dot, r, summaries[row + KN_MIN(top + r, queries - 1)].dot);

    LOAD_ROWS(own_queries, q, head, queries, w.width, top);
    LOAD_ROWS(own_cotangents, cotangent, head, queries, w.value_width, top);
    KN_FOR_STAGES(
        loads, turn, end_turn - first_turn,
        LOAD_ROWS(some_keys, k, shared_head, length, w.width, (first_turn + turn) * PASSING);
        LOAD_ROWS(some_values, v, shared_head, length, w.value_width, (first_turn + turn) * PASSING)) {
        const int left = (first_turn + turn) * PASSING;
        AWAIT_OWN_TILES(turn);
        KN_RESET(scores);
        KN_RESET(of_weights);
        KN_MULTIPLY_ADD(scores, own_queries, KN_TRANSPOSED(some_keys));
        KN_MULTIPLY_ADD(of_weights, own_cotangents, KN_TRANSPOSED(some_values));
        KN_FOR_PRODUCT(scores, r, c)
        KN_SUM(scores) = weight_of(KN_SUM(scores), rate, BIAS_AT(head, top + r, left + c), KN_ROW(peak),
                                   KN_ROW(log_total)) *
                         (KN_SUM(of_weights) - KN_ROW(own_dot));
        if (!SEES_ALL(top, OWN, left, PASSING))
            KN_FOR_PRODUCT(scores, r, c) if (!SEES(top + r, left + c)) KN_SUM(scores) = 0;
        ADD_WEIGHTED(sums, scores, some_keys);
    }
    KN_FOR_PRODUCT(sums, r, c) KN_SUM(sums) *= scale;
    STORE_SUMS(RESULT, sums, of_q + row * w.width, kn_row_major(queries, w.width), top, 0);
}
