/* The first step of a pass over long rows: a block counts the digits in one group of tiles. */
SORT_KERNEL {
    KN_SHARED uint32_t counts[DIGITS + 1]; /* the last takes the padding, which saves a branch */
    const uint64_t row = (uint32_t)KN_BLOCK / (uint32_t)w.groups, group = KN_BLOCK - row * w.groups;
    const uint64_t end = LESSER((group + 1) * w.group_tiles, w.tiles);
    counts[KN_THREAD] = 0;
    for (uint64_t tile = group * w.group_tiles; tile < end; tile++) {
        const uint64_t first = row * w.length + tile * TILE + KN_THREAD;
        const int left = (int)LESSER(w.length - tile * TILE, TILE) - KN_THREAD;
        word_t bits[HELD];
        EACH(u) bits[u] = u * THREADS < left ? (elements + first)[u * THREADS] : 0;
        TILE_COUNT(row, tile) = counts[KN_THREAD];
        KN_SYNC();
        EACH(u) {
            const uint32_t digit = DIGIT(bits[u], w.pass);
            KN_SHARED_INCREMENT(&counts[u * THREADS < left ? digit : DIGITS]);
        }
        KN_SYNC();
    }
    GROUP_COUNT(row, group) = counts[KN_THREAD];
}
