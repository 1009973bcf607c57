/* Sorts rows so short that each element can simply count those that go before it. */
SORT_KERNEL {
    KN_SHARED word_t keys[TILE];
    const uint64_t first_row = KN_BLOCK * w.block_rows, first = first_row * w.length;
    const uint32_t length = (uint32_t)w.length,
                   count = (uint32_t)LESSER(w.block_rows, w.rows - first_row) * length;
    word_t bits[HELD];
    EACH(u) {
        const uint32_t at = KN_THREAD + u * THREADS;
        bits[u] = at < count ? elements[first + at] : 0;
    }
    EACH(u) keys[KN_THREAD + u * THREADS] = KEY(bits[u]);
    KN_SYNC();
    EACH(u) {
        const uint32_t at = KN_THREAD + u * THREADS, position = at % length, row = at - position;
        if (at >= count) continue;
        const word_t key = keys[at];
        uint32_t to = row;
        for (uint32_t other = row; other < row + length; other++)
            to += other < at ? keys[other] <= key : keys[other] < key;
        if (w.writes_sorted) sorted[first + to] = (element_t)bits[u];
        if (WRITES_POSITIONS) positions[first + to] = position;
    }
}
