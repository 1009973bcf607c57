/* The last step of a pass over long rows: a block orders one tile in shared memory, so that it can write the
 * elements of each digit as one run. Positions are index_t labels until the last pass widens them. */
SORT_KERNEL {
    KN_SHARED rank_memory ranking;
    KN_SHARED union {
        word_t bits[TILE];
        index_t labels[TILE];
    } staged;
    KN_SHARED uint8_t staged_digits[TILE];
    KN_SHARED index_t offsets[DIGITS]; /* from a place in the tile to the one in the row */
    const uint64_t row = (uint32_t)KN_BLOCK / (uint32_t)w.tiles, tile = KN_BLOCK - row * w.tiles;
    const uint64_t row_first = row * w.length, in_row = tile * TILE + HELD_AT(0), first = row_first + in_row;
    const int count = (int)LESSER(w.length - tile * TILE, TILE), left = count - HELD_AT(0);

    word_t bits[HELD];
    uint32_t digits[HELD];
    EACH(u) bits[u] = u * TEAM < left ? (elements + first)[u * TEAM] : 0;
    const index_t destination =
        DIGIT_START(row) + GROUP_COUNT(row, (uint32_t)tile / (uint32_t)w.group_tiles) + TILE_COUNT(row, tile);
    EACH(u) digits[u] = DIGIT(bits[u], w.pass);
    if (count < TILE)
        EACH(u) digits[u] = u * TEAM < left ? digits[u] : DIGITS - 1; /* the padding goes last */
    offsets[KN_THREAD] = destination - rank_digits(digits, &ranking);
    EACH(u) {
        staged.bits[digits[u] / DIGITS] = bits[u];
        staged_digits[digits[u] / DIGITS] = (uint8_t)digits[u];
    }
    KN_SYNC();

/* A test on each element would keep a whole tile's reads from overlapping. */
#define WRITE_OUT(array, values)                                                                       \
    if (count == TILE) {                                                                               \
        EACH(u) WRITE_ONE(array, values, KN_THREAD + u * THREADS);                                     \
    } else {                                                                                           \
        KN_NO_UNROLL for (int at = KN_THREAD; at < count; at += THREADS) WRITE_ONE(array, values, at); \
    }
#define WRITE_ONE(array, values, at) (array)[(index_t)(offsets[staged_digits[at]] + (at))] = (values)[at]
    if (w.writes_sorted) {
        WRITE_OUT(sorted + row_first, staged.bits)
    }
    if (!WRITES_POSITIONS) return;

    index_t held[HELD];
    EACH(u) held[u] = w.pass > 0 && u * TEAM < left ? labels[first + u * TEAM] : (index_t)in_row + u * TEAM;
    KN_SYNC();
    EACH(u) staged.labels[digits[u] / DIGITS] = held[u];
    KN_SYNC();
    if (w.pass + 1 == w.bytes) {
        WRITE_OUT(positions + row_first, staged.labels)
    } else {
        WRITE_OUT((KN_GLOBAL index_t *)positions + row_first, staged.labels)
    }
}
