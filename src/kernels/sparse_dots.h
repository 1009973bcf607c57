/* The dot products at a tile's entries. A group of DOT_LANES threads takes a step of adjacent ones. */
#define DOT_GROUPS (THREADS / DOT_LANES)
#define DOT_LANE (KN_THREAD % DOT_LANES)
#define DOT_SLOTS (KN_WARP > 1 || DOT_LANES == 1 ? 1 : THREADS * STEP)
#define DOTS_PER_LANE (STEP > DOT_LANES ? STEP / DOT_LANES : 1)
#define FIRST_OWN_DOT (DOT_LANE * STEP / DOT_LANES)
DEFINE_PACK(dot_pack, element_t, DOT_PACK)

/* Adds up the lanes' parts of each dot product, and leaves each lane those from FIRST_OWN_DOT on. */
KN_FUNCTION void add_across_lanes(real *dots, KN_SHARED_POINTER real *slots) {
#if KN_WARP > 1 || DOT_LANES == 1
    /* A lane hands over half of what it has left each time, so 4 products over 8 lanes take 4 exchanges. */
    KN_UNROLL for (int apart = DOT_LANES / 2; apart > 0; apart /= 2) {
        const int kept = STEP * apart / DOT_LANES;
        const bool is_upper = KN_THREAD & apart;
        if (!kept) dots[0] += KN_WARP_READ(dots[0], KN_THREAD ^ apart);
        EACH_OF(j, STEP / 2) if (j < kept) {
            const real lower = dots[j], upper = dots[j + kept];
            dots[j] = (is_upper ? upper : lower) + KN_WARP_READ(is_upper ? lower : upper, KN_THREAD ^ apart);
        }
    }
#else
    KN_SYNC();
    EACH_OF(j, STEP) slots[j * THREADS + KN_THREAD] = dots[j];
    KN_SYNC();
    KN_SHARED_POINTER const real *parts = slots + FIRST_OWN_DOT * THREADS + KN_THREAD - DOT_LANE;
    EACH_OF(j, DOTS_PER_LANE) {
        dots[j] = 0;
        EACH_OF(lane, DOT_LANES) dots[j] += parts[j * THREADS + lane];
    }
#endif
}

/* A lane's part of one slab of a dense row. Beyond the row's end it repeats the last pack. */
typedef struct {
    dot_pack packs[DOT_HELD];
} row_part;
#define DOT_START(slab, h) ((slab) + ((h)*DOT_LANES + DOT_LANE) * DOT_PACK)

KN_FUNCTION row_part part_of(INPUT(element_t) matrix, uint32_t row_bytes, index_t row, int slab, int depth) {
    row_part part;
    EACH_OF(h, DOT_HELD) {
        const int start = LESSER(DOT_START(slab, h), depth - DOT_PACK);
        part.packs[h] = IN_ROW(dot_pack, matrix + start, row, row_bytes);
    }
    return part;
}

KN_FUNCTION real dot_of_parts(row_part a, row_part b, int slab, int depth) {
    real dot = 0;
    EACH_OF(h, DOT_HELD) {
        if (!IS_WHOLE_SLABS && DOT_START(slab, h) >= depth) continue;
        EACH_OF(i, DOT_PACK) dot = fma(WIDENED(a.packs[h].at[i]), WIDENED(b.packs[h].at[i]), dot);
    }
    return dot;
}

/* A left row stays in registers while it lasts. The one that a step ends in is loaded along with the right
 * rows, so only a row that lies wholly within a step is waited for by itself. */
KN_FUNCTION void find_dots(KN_SHARED_POINTER real *found, int count, KN_SHARED_POINTER const index_t *rows,
                           KN_SHARED_POINTER const index_t *columns, INPUT(element_t) left,
                           uint32_t left_bytes, INPUT(element_t) right, uint32_t right_bytes, int depth,
                           real scale, KN_SHARED_POINTER real *slots) {
    NOT_UNROLLED for (int slab = 0; slab < depth; slab += DOT_LANES * DOT_PACK * DOT_HELD) {
        row_part a;
        index_t row_of_a = ~(index_t)0;
        NOT_UNROLLED for (int step = 0; step < STEPS_FOR(count, DOT_GROUPS); step++) {
            const int at = (step * DOT_GROUPS + KN_THREAD / DOT_LANES) * STEP;
            real dots[STEP] = {0};
            if (at < count) {
                const step_indices row = STEP_AT(step_indices, rows, at),
                                   column = STEP_AT(step_indices, columns, at);
                const index_t last_row = row.at[STEP - 1];
                row_part b[STEP], last;
                EACH_OF(j, STEP) b[j] = part_of(right, right_bytes, column.at[j], slab, depth);
                if (last_row != row_of_a) last = part_of(left, left_bytes, last_row, slab, depth);
                EACH_OF(j, STEP) {
                    if (row.at[j] != row_of_a) {
                        if (row.at[j] == last_row) a = last;
                        else a = part_of(left, left_bytes, row.at[j], slab, depth);
                    }
                    row_of_a = row.at[j];
                    dots[j] = dot_of_parts(a, b[j], slab, depth);
                }
            }
            add_across_lanes(dots, slots);
            if (at < count && DOT_LANE * STEP % DOT_LANES == 0) {
                KN_SHARED_POINTER real *own = found + at + FIRST_OWN_DOT;
                EACH_OF(j, DOTS_PER_LANE) {
                    own[j] = !IS_ONE_SLAB && slab ? fma(scale, dots[j], own[j]) : scale * dots[j];
                }
            }
        }
        if (IS_ONE_SLAB) break;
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
    EACH_OF(i, ROUNDS) if (IS_BELOW(i, count)) out[i * THREADS] = NARROWED(dots[IN_ROUND(i)]);
}
#endif
