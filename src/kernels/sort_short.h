/* Sorts the rows that fit one tile, in shared memory: all together by each digit, and then by row. */
SORT_KERNEL {
    KN_SHARED rank_memory ranking;
    KN_SHARED word_t staged_bits[TILE];
    KN_SHARED uint16_t staged_origins[TILE];
    const uint64_t first_row = KN_BLOCK * w.block_rows, first = first_row * w.length;
    const uint32_t length = (uint32_t)w.length, rows = (uint32_t)LESSER(w.block_rows, w.rows - first_row);
    const int count = (int)(rows * length), key_passes = (int)w.bytes;
    EACH(u) staged_bits[HELD_AT(u)] = HELD_AT(u) < count ? (elements + first)[HELD_AT(u)] : 0;
    EACH(u) staged_origins[HELD_AT(u)] = (uint16_t)HELD_AT(u);

    for (int pass = 0; pass < key_passes + (rows > 1); pass++) {
        word_t bits[HELD];
        uint32_t origins[HELD], digits[HELD];
        EACH(u) bits[u] = staged_bits[HELD_AT(u)], origins[u] = staged_origins[HELD_AT(u)];
        if (pass < key_passes) EACH(u) digits[u] = DIGIT(bits[u], pass);
        else EACH(u) digits[u] = origins[u] / length;
        EACH(u) digits[u] = HELD_AT(u) < count ? digits[u] : DIGITS - 1; /* so the padding stays last */
        rank_digits(digits, &ranking);
        EACH(u) {
            staged_bits[digits[u] / DIGITS] = bits[u];
            staged_origins[digits[u] / DIGITS] = (uint16_t)origins[u];
        }
        KN_SYNC();
    }

    if (w.writes_sorted)
        for (int at = KN_THREAD; at < count; at += THREADS) sorted[first + at] = (element_t)staged_bits[at];
    if (WRITES_POSITIONS)
        for (int at = KN_THREAD; at < count; at += THREADS)
            positions[first + at] = staged_origins[at] % length;
}
