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
    const int groups = THREADS / DOT_LANES, steps = (uint32_t)(count + groups * DOT_STEP - 1) / (groups * DOT_STEP);
    NOT_UNROLLED for (int slab = 0; slab < depth; slab += DOT_LANES * DOT_PACK * DOT_HELD) {
        int k[DOT_HELD];
        EACH_OF(h, DOT_HELD) k[h] = slab + (h * DOT_LANES + DOT_LANE) * DOT_PACK;
        dot_pack a[DOT_HELD];
        index_t held_row = ~(index_t)0;
        NOT_UNROLLED for (int step = 0; step < steps; step++) {
            const int at = (SHARE ? KN_THREAD / DOT_LANES * steps + step : step * groups + KN_THREAD / DOT_LANES) * DOT_STEP;
            real dots[DOT_STEP] = {0};
            if (at < count) {
                const dot_indices row = *(KN_SHARED_POINTER const dot_indices *)(rows + at),
                                  column = *(KN_SHARED_POINTER const dot_indices *)(columns + at);
#define LOADED(name, row, h) IN_ROW(dot_pack, name + LESSER(k[h], depth - DOT_PACK), row, name##_bytes)
                dot_pack b[DOT_STEP][DOT_HELD];
                EACH_OF(j, DOT_STEP) EACH_OF(h, DOT_HELD) b[j][h] = LOADED(right, column.at[j], h);
#if LEFT == 0
                dot_pack all[DOT_STEP][DOT_HELD];
                EACH_OF(j, DOT_STEP) EACH_OF(h, DOT_HELD) all[j][h] = LOADED(left, row.at[j], h);
#elif LEFT == 1
                dot_pack last[DOT_HELD];
                if (row.at[DOT_STEP - 1] != held_row) EACH_OF(h, DOT_HELD) last[h] = LOADED(left, row.at[DOT_STEP - 1], h);
#endif
                EACH_OF(j, DOT_STEP) {
#if LEFT == 0
                    EACH_OF(h, DOT_HELD) a[h] = all[j][h];
#elif LEFT == 1
                    if (row.at[j] != held_row) {
                        if (row.at[j] == row.at[DOT_STEP - 1]) { EACH_OF(h, DOT_HELD) a[h] = last[h]; }
                        else EACH_OF(h, DOT_HELD) a[h] = LOADED(left, row.at[j], h);
                    }
#else
                    if (row.at[j] != held_row) EACH_OF(h, DOT_HELD) a[h] = LOADED(left, row.at[j], h);
#endif
                    held_row = row.at[j];
                    EACH_OF(h, DOT_HELD) if (IS_EVEN || k[h] < depth)
                    EACH_OF(i, DOT_PACK) dots[j] = fma(WIDENED(a[h].at[i]), WIDENED(b[j][h].at[i]), dots[j]);
                }
            }
            add_across_lanes(dots, slots);
            if (at < count && DOT_LANE * DOT_STEP % DOT_LANES == 0) EACH_OF(j, DOTS_PER_LANE) {
                KN_SHARED_POINTER real *own = found + at + FIRST_OWN_DOT + j;
                *own = !IS_SHALLOW && slab ? fma(scale, dots[j], *own) : scale * dots[j];
            }
        }
        if (IS_SHALLOW) break;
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
    LOAD_ROUNDS(index_t, row, row_indices + first, count);
    LOAD_ROUNDS(index_t, column, column_indices + first, count);
    EACH_OF(i, ROUNDS) rows[IN_ROUND(i)] = row[i], columns[IN_ROUND(i)] = column[i];
    KN_SYNC();
    find_dots(dots, count, rows, columns, MATRIX(left, batch), ROW_BYTES(left), MATRIX(right, batch),
              ROW_BYTES(right), w.depth, SCALE, slots);
    KN_SYNC();
    KN_GLOBAL element_t *out = result + batch * w.entries + first + KN_THREAD;
    EACH_OF(i, ROUNDS) if (IS_ENTRY(i, count)) WRITE_ONCE(out[i * THREADS], NARROWED(dots[IN_ROUND(i)]));
}
#endif
