/* Folds the rows of one tile, in one slab. The groups get equal shares of its entries, wherever rows begin.
 */
DEFINE_PACK(step_indices, index_t, STEP)
DEFINE_PACK(step_weights, real, STEP)
DEFINE_PACK(step_marks, uint16_t, STEP)

/* The entry where a row begins is marked with the row's number in the tile, from 1. */
#define MARK_OF_PADDING 0xffff

/* A row that this tile has only a part of waits for sparse_join.h. */
#define DELIVER(mark, sum)                                                                              \
    if (mark == continued_mark || mark == unfinished_mark) PARTIAL(tile, mark != continued_mark) = sum; \
    else FINISH_ROW(first_row + mark - 1, sum)

SPARSE_KERNEL {
    STAGED(real, factors); /* weights, or scores; where x is a vector, whole terms */
    STAGED(uint16_t, marks);
    KN_SHARED partial heads[THREADS];
    KN_SHARED uint8_t ends[THREADS];
    uint32_t batch = KN_BLOCK;
    const uint32_t slab = IS_VECTOR ? 0 : split_off(&batch, w.slabs), tile = split_off(&batch, w.tiles);
    const index_t first_row = BOUND_ROW(tile), first = BOUND_ENTRY(tile);
    const int whole_rows = BOUND_ROW(tile + 1) - first_row, count = BOUND_ENTRY(tile + 1) - first;
    for (int at = KN_THREAD * STEP; at < CAPACITY; at += THREADS * STEP) {
        const step_marks none = {{0}};
        *(KN_SHARED_POINTER step_marks *)(marks + at) = none;
    }
    KN_SYNC();

    /* Every load is under way before the first is waited for. */
    index_t column[ROUNDS];
#if FORM == SPARSE_ATTENTION
    index_t row[ROUNDS];
    EACH_STAGED(i, first, count, column[i] = READ_ONCE(column_indices[entry]),
                row[i] = READ_ONCE(row_indices[entry]))
#else
    element_t weight[ROUNDS];
    EACH_STAGED(i, first, count, column[i] = READ_ONCE(column_indices[entry]),
                weight[i] = READ_ONCE(IN_ROW(element_t, MATRIX(weights, batch), entry, ROW_BYTES(weights))))
#endif
    const int continued_mark = row_starts[first_row] < first, unfinished_mark = whole_rows + 1;
    for (int r = KN_THREAD; r <= whole_rows; r += THREADS) {
        const index_t start = max(row_starts[first_row + r], first),
                      end = r < whole_rows ? row_starts[first_row + r + 1] : first + count;
        if (start < end) marks[start - first] = r + 1;
        else if (IS_VECTOR && r < whole_rows) *RESULT_ROW(first_row + r) = 0;
    }
    if (KN_THREAD == 0 && count < PADDED(count)) marks[count] = MARK_OF_PADDING;

#if IS_VECTOR
    element_t other[ROUNDS];
    EACH_STAGED(i, first, count, other[i] = IN_ROW(element_t, MATRIX(x, batch), column[i], ROW_BYTES(x)))
    EACH_STAGED(i, first, count, factors[at] = WIDENED(weight[i]) * WIDENED(other[i]))
#elif FORM == SPARSE_ATTENTION
    STAGED(index_t, columns);
    STAGED(index_t, rows);
    KN_SHARED real slots[DOT_SLOTS];
    EACH_STAGED(i, first, count, columns[at] = column[i], rows[at] = row[i])
    KN_SYNC();
    find_dots(factors, PADDED(count), rows, columns, MATRIX(left, batch), ROW_BYTES(left),
              MATRIX(right, batch), ROW_BYTES(right), w.depth, SCALE, slots);
#else
    STAGED(index_t, columns);
    EACH_STAGED(i, first, count, columns[at] = column[i], factors[at] = WIDENED(weight[i]))
#endif
    KN_SYNC();

    const int share = (count + GROUPS * STEP - 1) / (GROUPS * STEP) * STEP,
              end = LESSER((GROUP + 1) * share, count);
    partial sum = nothing();
    int mark = 0; /* of the row at hand, unless that began in an earlier group */
    _Pragma("unroll 1") for (int at = GROUP * share; at < end; at += STEP) {
        pack packs[STEP][HELD];
#if !IS_VECTOR
        const step_indices sources = *(KN_SHARED_POINTER step_indices *)(columns + at);
        EACH_OF(j, STEP) EACH_OF(h, HELD) {
            const int start = LESSER(PACK_START(slab, h), (int)w.width - PACK);
            packs[j][h] = IN_ROW(pack, MATRIX(x, batch) + start, sources.at[j], ROW_BYTES(x));
        }
#endif
        const step_weights factor = *(KN_SHARED_POINTER step_weights *)(factors + at);
        const step_marks begins = *(KN_SHARED_POINTER step_marks *)(marks + at);
        EACH_OF(j, STEP) {
            if (begins.at[j]) {
                if (!mark) heads[KN_THREAD] = sum;
                else DELIVER(mark, sum);
                sum = nothing(), mark = begins.at[j];
            }
            if (IS_VECTOR) packs[j][0].at[0] = NARROWED((real)1);
            sum = with_term(sum, factor.at[j], packs[j]);
        }
    }
    if (!mark) heads[KN_THREAD] = sum;
    ends[KN_THREAD] = mark || end == count;
    const bool begins_row = mark && mark != MARK_OF_PADDING;
    sum = with_later_groups(sum, begins_row, heads, ends);
    if (begins_row) {
        DELIVER(mark, sum);
    }

    const partial zeros = {{0}};
    for (int r = GROUP; !IS_VECTOR && r < whole_rows; r += GROUPS)
        if (row_starts[first_row + r] == row_starts[first_row + r + 1])
            write_row(RESULT_ROW(first_row + r), slab, w.width, zeros, 1);
}
