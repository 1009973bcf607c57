/* Folds one tile, in one slab. The groups get equal shares of its entries, wherever rows begin. */
DEFINE_PACK(step_factors, real, STEP)
DEFINE_PACK(step_marks, uint16_t, STEP)

SPARSE_KERNEL {
    STAGED(real, factors);   /* weights, or scores; where x is a vector, whole terms */
    STAGED(uint16_t, marks); /* where a row begins, its number in the tile from 1; elsewhere 0 */
    KN_SHARED partial heads[THREADS];
    KN_SHARED uint8_t ends[THREADS];
    uint32_t batch = KN_BLOCK;
    const uint32_t slab = IS_VECTOR ? 0 : split_off(&batch, w.slabs), tile = split_off(&batch, w.tiles);
    const index_t first_row = BOUND_ROW(tile), first = BOUND_ENTRY(tile);
    const int whole_rows = BOUND_ROW(tile + 1) - first_row, count = BOUND_ENTRY(tile + 1) - first;
    const step_marks none = {{0}};
    EACH_OF(i, (ROUNDS + STEP - 1) / STEP) {
        if (IS_BELOW(i, CAPACITY / STEP)) ((KN_SHARED_POINTER step_marks *)marks)[IN_ROUND(i)] = none;
    }
    KN_SYNC();

    /* Every load is under way before the first is waited for. */
    LOAD_ROUNDS(index_t, column, column_indices + first, count);
#if FORM == SPARSE_ATTENTION
    LOAD_ROUNDS(index_t, row, row_indices + first, count);
#else
    LOAD_ROUNDS(element_t, weight, MATRIX(weights, batch) + first, count);
#endif
    INPUT(index_t) starts = row_starts + first_row;
    NOT_UNROLLED for (int r = KN_THREAD; r <= whole_rows; r += THREADS) {
        const index_t start = starts[r], end = r < whole_rows ? starts[r + 1] : first + count;
        if (first <= start && start < end) marks[start - first] = r + 1;
        if (IS_VECTOR && start == end && r < whole_rows) *RESULT_ROW(first_row + r) = 0;
    }

#if IS_VECTOR
    STAGE_TERMS(factors[IN_ROUND(i)]);
#elif FORM == SPARSE_ATTENTION
    STAGED(index_t, columns);
    STAGED(index_t, rows);
    KN_SHARED real slots[DOT_SLOTS];
    EACH_OF(i, ROUNDS) columns[IN_ROUND(i)] = column[i], rows[IN_ROUND(i)] = row[i];
    KN_SYNC();
    find_dots(factors, count, rows, columns, MATRIX(left, batch), ROW_BYTES(left), MATRIX(right, batch),
              ROW_BYTES(right), w.depth, SCALE, slots);
#else
    STAGED(index_t, columns);
    EACH_OF(i, ROUNDS) columns[IN_ROUND(i)] = column[i], factors[IN_ROUND(i)] = WIDENED(weight[i]);
#endif
    KN_SYNC();

    const int share = STEPS_FOR(count, GROUPS) * STEP, end = LESSER((GROUP + 1) * share, count);
    partial sum = nothing();
    int mark = 0; /* of the row at hand, unless that began before this group */
    NOT_UNROLLED for (int at = GROUP * share; at < end; at += STEP) {
        pack packs[STEP][HELD];
#if IS_VECTOR
        EACH_OF(j, STEP) packs[j][0].at[0] = NARROWED((real)1);
#else
        const step_indices sources = STEP_AT(step_indices, columns, at);
        EACH_OF(j, STEP) EACH_OF(h, HELD) {
            const int start = LESSER(PACK_START(slab, h), (int)w.width - PACK);
            packs[j][h] = IN_ROW(pack, MATRIX(x, batch) + start, sources.at[j], ROW_BYTES(x));
        }
#endif
        const step_factors factor = STEP_AT(step_factors, factors, at);
        const step_marks begins = STEP_AT(step_marks, marks, at);
        EACH_OF(j, STEP) {
            if (begins.at[j]) {
                if (mark) FINISH_ROW(first_row - 1 + mark, sum);
                else heads[KN_THREAD] = sum;
                sum = nothing(), mark = begins.at[j];
            }
            const partial with_entry = with_term(sum, factor.at[j], packs[j]);
            if (j == 0 || j < end - at) sum = with_entry;
        }
    }
    if (!mark) heads[KN_THREAD] = sum;
    ends[KN_THREAD] = mark || end == count;
    share_heads(heads, ends);

    /* A row that this tile has only a part of is left to sparse_join.h. */
    if (GROUP == 0 && starts[0] < first) PARTIAL(tile, 0) = with_heads(nothing(), KN_THREAD, heads, ends);
    if (mark) {
        sum = with_heads(sum, KN_THREAD + LANES, heads, ends);
        if (mark > whole_rows) PARTIAL(tile, 1) = sum;
        else FINISH_ROW(first_row - 1 + mark, sum);
    }

    const partial zeros = {{0}};
    NOT_UNROLLED for (int r = GROUP; !IS_VECTOR && r < whole_rows; r += GROUPS) {
        if (starts[r] == starts[r + 1]) write_row(RESULT_ROW(first_row + r), slab, w.width, zeros, 1);
    }
}
