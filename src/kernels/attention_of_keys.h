/* The cotangents of attention's keys and values. A block owns keys, and its scores are transposed, so that it
 * needs no atomics: it takes in turn every query, of every head, that sees them. */

/* Where there is room, the summaries come through the pipeline too, so that no turn waits for memory. */
#if KN_HAS_WARP_GROUPS
#define LOAD_SUMMARIES(left) \
    KN_LOAD(some_summaries, (const float *)of_head, kn_row_major(1, 4 * queries), 0, 4 * (left))
#define SUMMARY_OF(column) ((const attention_summary *)KN_DATA(some_summaries))[column]
#else
#define LOAD_SUMMARIES(left)
#define SUMMARY_OF(column) of_head[KN_MIN(left + (column), queries - 1)]
#endif

ENTRY kiln_kernel(KN_GLOBAL RESULT *of_k, KN_GLOBAL RESULT *of_v, INPUTS, KN_GLOBAL const ELEMENT *cotangent,
                  KN_GLOBAL const attention_summary *summaries, const attention_words w) {
    KN_BEGIN_BODY
    OWN_TILE(ELEMENT, own_keys);
    OWN_TILE(ELEMENT, own_values);
    ROOM_FOR_WEIGHTS;
    KN_PIPELINE(loads, STAGES);
    PASSING_TILE(ELEMENT, some_queries);
    PASSING_TILE(ELEMENT, some_cotangents);
#if KN_HAS_WARP_GROUPS
    KN_STAGED_TILE(float, some_summaries, 1, 4 * PASSING, loads);
#endif
    KN_PRODUCT(float, weights, OWN, PASSING);
    KN_PRODUCT(float, of_scores, OWN, PASSING);
    KN_PRODUCT(float, key_sums, OWN, WIDTH);
    KN_PRODUCT(float, value_sums, OWN, WIDTH);

    KN_AWAIT_EARLIER();
    const uint32_t down = ((uint32_t)w.keys + OWN - 1) / OWN;
    FIND_PLACE((uint32_t)KN_BLOCK_X, w.batch * w.shared_heads);
    const int64_t batch = matrix / (uint32_t)w.shared_heads;
    const int shared_head = (int)(matrix % (uint32_t)w.shared_heads),
              group = (int)w.heads / (int)w.shared_heads;
    const int top = (int)rank * OWN;
    FIND_REACH;
    const int first_turn = KN_MAX(top - farthest, 0) / PASSING,
              end_turn = top < length
                             ? (KN_MAX(KN_MIN(top + OWN - nearest, queries), 0) + PASSING - 1) / PASSING
                             : 0;

    LOAD_ROWS(own_keys, k, shared_head, length, w.width, top);
    LOAD_ROWS(own_values, v, shared_head, length, w.value_width, top);
    for (int head = shared_head * group; head < (shared_head + 1) * group; head++) {
        KN_GLOBAL const attention_summary *of_head = summaries + (batch * w.heads + head) * queries;
        KN_FOR_STAGES(loads, turn, end_turn - first_turn,
                      LOAD_ROWS(some_queries, q, head, queries, w.width, (first_turn + turn) * PASSING);
                      LOAD_ROWS(some_cotangents, cotangent, head, queries, w.value_width,
                                (first_turn + turn) * PASSING);
                      LOAD_SUMMARIES((first_turn + turn) * PASSING)) {
            const int left = (first_turn + turn) * PASSING;
            AWAIT_OWN_TILES(turn);
            KN_RESET(weights);
            KN_RESET(of_scores);
            KN_MULTIPLY_ADD(weights, own_keys, KN_TRANSPOSED(some_queries));
            KN_MULTIPLY_ADD(of_scores, own_values, KN_TRANSPOSED(some_cotangents));
            KN_FOR_PRODUCT(weights, r, c) {
                const attention_summary own = SUMMARY_OF(c);
                KN_SUM(weights) = weight_of(KN_SUM(weights), rate, BIAS_AT(head, left + c, top + r),
                                            PEAK_OF(own), own.log_total);
                KN_SUM(of_scores) = KN_SUM(weights) * (KN_SUM(of_scores) - own.dot);
            }
            if (left + PASSING > queries || !SEES_ALL(left, PASSING, top, OWN)) KN_FOR_PRODUCT(weights, r, c)
            if (left + c >= queries || !SEES(left + c, top + r)) KN_SUM(weights) = 0, KN_SUM(of_scores) = 0;
            ADD_WEIGHTED(value_sums, weights, some_cotangents);
            ADD_WEIGHTED(key_sums, of_scores, some_queries);
        }
    }
    const int64_t row = (int64_t)matrix * keys;
    KN_FOR_PRODUCT(key_sums, r, c) KN_SUM(key_sums) *= scale;
    STORE_SUMS(RESULT, key_sums, of_k + row * w.width, kn_row_major(keys, w.width), top, 0);
    STORE_SUMS(RESULT, value_sums, of_v + row * w.value_width, kn_row_major(keys, w.value_width), top, 0);
}
