/* Folds a tile of short rows with a vector: the terms are staged, and then a thread takes each row. */

/* Keeps rows of one even length from meeting in a bank of shared memory. */
#define SPREAD(at) ((at) + (at) / 32)

SPARSE_KERNEL {
    KN_SHARED real terms[SPREAD(CAPACITY)];
    uint32_t batch = KN_BLOCK;
    const uint32_t slab = 0, tile = split_off(&batch, w.tiles);
    const index_t first_row = BOUND_ROW(tile), first = BOUND_ENTRY(tile);
    const int rows = BOUND_ROW(tile + 1) - first_row, count = BOUND_ENTRY(tile + 1) - first;
    LOAD_ROUNDS(index_t, column, column_indices + first, count);
    LOAD_ROUNDS(element_t, weight, MATRIX(weights, batch) + first, count);
    INPUT(index_t) starts = row_starts + first_row;
    uint32_t at = starts[LESSER(KN_THREAD, rows)] - first, end = starts[LESSER(KN_THREAD + 1, rows)] - first;
    STAGE_TERMS(terms[SPREAD((uint32_t)KN_THREAD) + SPREAD(i * THREADS)]);
    KN_SYNC();
    NOT_UNROLLED for (int r = KN_THREAD; r < rows; r += THREADS) {
        if (r >= THREADS) at = starts[r] - first, end = starts[r + 1] - first;
        if (at == end) *RESULT_ROW(first_row + r) = 0;
        if (at == end) continue;
        partial sum = nothing();
        _Pragma("unroll 4") for (; at < end; at++) {
            const partial term = {{terms[SPREAD(at)]}};
            sum = joined(sum, term);
        }
        FINISH_ROW(first_row + r, sum);
    }
}
