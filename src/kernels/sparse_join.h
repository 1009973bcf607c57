/* Finishes the rows that were split. Each tile has a few groups, for such a row that begins in it. */
SPARSE_KERNEL {
    KN_SHARED partial heads[THREADS];
    KN_SHARED uint8_t ends[THREADS];
    const uint32_t joiners = w.joiners, rank = GROUP % joiners, block_tiles = GROUPS / joiners;
    uint32_t batch = KN_BLOCK;
    const uint32_t slab = split_off(&batch, w.slabs);
    const uint32_t tile =
        split_off(&batch, ((uint32_t)w.tiles + block_tiles - 1) / block_tiles) * block_tiles +
        GROUP / joiners;
    const index_t row = tile < w.tiles ? BOUND_ROW(tile + 1) : 0, start = row_starts[row];
    const bool is_split = tile < w.tiles && BOUND_ENTRY(tile) <= start && start < BOUND_ENTRY(tile + 1);

    partial sum = nothing();
    if (is_split) {
        const uint32_t last = ((uint64_t)row_starts[row + 1] + row) / w.tile_length;
        _Pragma("unroll 4") for (uint32_t piece = tile + rank; piece <= last; piece += joiners) {
            sum = joined(sum, PARTIAL(piece, piece == tile));
        }
    }
    heads[KN_THREAD] = sum;
    ends[KN_THREAD] = rank == joiners - 1;
    share_heads(heads, ends);
    if (!is_split || rank) return;
    sum = with_heads(nothing(), KN_THREAD, heads, ends);
    FINISH_ROW(row, sum);
}
