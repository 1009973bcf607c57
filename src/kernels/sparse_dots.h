/* The dot products at a tile's entries. A group of DOT_LANES threads takes DOT_STEP adjacent entries at a
 * time. */
#define DOT_LANE (KN_THREAD % DOT_LANES)
#define DOT_SLOTS (KN_WARP > 1 || DOT_LANES == 1 ? 1 : THREADS * DOT_STEP)
#define DOTS_PER_LANE (DOT_STEP > DOT_LANES ? DOT_STEP / DOT_LANES : 1)
#define FIRST_OWN_DOT (DOT_LANE * DOT_STEP / DOT_LANES)
DEFINE_PACK(dot_pack, element_t, DOT_PACK)
DEFINE_PACK(dot_indices, index_t, DOT_STEP)

/* Adds up the lanes' parts of each dot product, and leaves each lane those from FIRST_OWN_DOT on. */
KN_FUNCTION void add_across_lanes(real *dots, KN_SHARED_POINTER real *slots) {
#if KN_WARP > 1 || DOT_LANES == 1
    /* A lane hands over half of what it has left each time, so 8 products over 8 lanes take 7 exchanges. */
    KN_UNROLL for (int apart = DOT_LANES / 2; apart > 0; apart /= 2) {
        const int kept = DOT_STEP * apart / DOT_LANES;
        const bool is_upper = KN_THREAD & apart;
        if (!kept) dots[0] += KN_WARP_READ(dots[0], KN_THREAD ^ apart);
        EACH_OF(j, DOT_STEP / 2) if (j < kept) {
            const real lower = dots[j], upper = dots[j + kept];
            dots[j] = (is_upper ? upper : lower) + KN_WARP_READ(is_upper ? lower : upper, KN_THREAD ^ apart);
        }
    }
#else
    KN_SYNC();
    EACH_OF(j, DOT_STEP) slots[j * THREADS + KN_THREAD] = dots[j];
    KN_SYNC();
    EACH_OF(j, DOTS_PER_LANE) {
        dots[j] = 0;
        EACH_OF(lane, DOT_LANES)
        dots[j] += slots[(FIRST_OWN_DOT + j) * THREADS + KN_THREAD - DOT_LANE + lane];
    }
#endif
}

KN_FUNCTION void find_dots(KN_SHARED_POINTER real *found, int count, KN_SHARED_POINTER const index_t *rows,
                           KN_SHARED_POINTER const index_t *columns, INPUT(element_t) left,
                           uint32_t left_bytes, INPUT(element_t) right, uint32_t right_bytes, int depth,
                           real scale, KN_SHARED_POINTER real *slots) {
    for (int done = 0; done < count; done += THREADS / DOT_LANES * DOT_STEP) {
        const int at = done + KN_THREAD / DOT_LANES * DOT_STEP;
        real dots[DOT_STEP] = {0};
        if (at < count) {
            const dot_indices row = *(KN_SHARED_POINTER const dot_indices *)(rows + at),
                              column = *(KN_SHARED_POINTER const dot_indices *)(columns + at);
            _Pragma("unroll 1") for (int k = DOT_LANE * DOT_PACK; k < depth; k += DOT_LANES * DOT_PACK) {
                dot_pack a, b[DOT_STEP];
                EACH_OF(j, DOT_STEP) b[j] = IN_ROW(dot_pack, right + k, column.at[j], right_bytes);
#if LEFT == 2
                a = IN_ROW(dot_pack, left + k, row.at[0], left_bytes);
                const dot_pack last = IN_ROW(dot_pack, left + k, row.at[DOT_STEP - 1], left_bytes);
#endif
                EACH_OF(j, DOT_STEP) {
#if LEFT == 2
                    if (j && row.at[j] == row.at[DOT_STEP - 1]) a = last;
                    else if (j && j < DOT_STEP - 1 && row.at[j] != row.at[j - 1])
                        a = IN_ROW(dot_pack, left + k, row.at[j], left_bytes);
#else
                    if (!LEFT || !j || row.at[j] != row.at[j - 1])
                        a = IN_ROW(dot_pack, left + k, row.at[j], left_bytes);
#endif
                    EACH_OF(i, DOT_PACK) dots[j] = fma(WIDENED(a.at[i]), WIDENED(b[j].at[i]), dots[j]);
                }
            }
        }
        add_across_lanes(dots, slots);
        if (at < count && DOT_LANE * DOT_STEP % DOT_LANES == 0)
            EACH_OF(j, DOTS_PER_LANE) found[at + FIRST_OWN_DOT + j] = scale * dots[j];
    }
}

#if FORM == SPARSE_DOTS
SPARSE_KERNEL {
    STAGED(index_t, rows);
    STAGED(index_t, columns);
    STAGED(real, dots);
    KN_SHARED real slots[DOT_SLOTS];
    uint32_t batch = KN_BLOCK;
    const index_t first = split_off(&batch, w.tiles) * (index_t)w.tile_length;
    const int count = LESSER((index_t)w.entries - first, (index_t)w.tile_length);
    index_t row[ROUNDS], column[ROUNDS];
    EACH_STAGED(i, first, count, row[i] = READ_ONCE(row_indices[entry]),
                column[i] = READ_ONCE(column_indices[entry]))
    EACH_STAGED(i, first, count, rows[at] = row[i], columns[at] = column[i])
    KN_SYNC();
    find_dots(dots, count, rows, columns, MATRIX(left, batch), ROW_BYTES(left), MATRIX(right, batch),
              ROW_BYTES(right), w.depth, SCALE, slots);
    KN_SYNC();
    EACH_STAGED(i, first, count,
                if (at < count) WRITE_ONCE(result[batch * w.entries + entry], NARROWED(dots[at])))
}
#endif
