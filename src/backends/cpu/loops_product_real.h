/* The part of loops_product.c that is compiled once for each type. */
#define LANES ((int64_t)(VECTOR_BYTES / sizeof(REAL)))
#define PANEL (PANEL_VECTORS * LANES)

/* Past the first `count`, it has zeros. */
KN_INLINED REALS FOR_THIS_REAL(load_some)(const char *from, kn_dtype dtype, int size, int64_t count) {
    if (count >= LANES) return FOR_THIS_REAL(loaded)(from, dtype);
    char padded[VECTOR_BYTES] = {0};
    memcpy(padded, from, (size_t)(count * size));
    return FOR_THIS_REAL(loaded)(padded, dtype);
}

/* Adds each vector's lanes to a sum. Every round adds the halves of two vectors at once, while there are two.
 */
KN_INLINED void FOR_THIS_REAL(add_totals)(REAL *sums, REALS x[LINES_AT_ONCE]) {
    int count = LINES_AT_ONCE;
    KN_UNROLL for (int left = LANES; left > 1; left /= 2) {
        const int apart = count / 2;
        count -= apart;
        KN_UNROLL for (int i = 0; i < count; i++) x[i] =
            ZIP_REALS(x[i], x[i + apart], 0) + ZIP_REALS(x[i], x[i + apart], 1);
    }
    KN_UNROLL for (int i = 0; i < LINES_AT_ONCE; i++) sums[i] +=
        x[i % count][i / count * (LANES * count / LINES_AT_ONCE)];
}

/* Each round moves one bit of an element's column into its row, and one of its row into its column. */
KN_INLINED void FOR_THIS_REAL(transpose)(REALS *square) {
    KN_UNROLL for (int left = LANES; left > 1; left /= 2) {
        REALS zipped[LANES];
        KN_UNROLL for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = ZIP_REALS(square[i], square[i + LANES / 2], 0);
            zipped[2 * i + 1] = ZIP_REALS(square[i], square[i + LANES / 2], 1);
        }
        KN_UNROLL for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

/* Element (i, j) goes to panel j / width, in which rows are `width` apart. There is room for whole vectors
 * both ways. */
KN_INLINED void FOR_THIS_REAL(pack_from)(kn_dtype dtype, int size, REAL *out, int64_t width, product_factor x,
                                         int64_t rows, int64_t columns) {
    const int64_t pitch = x.leading * size, panel_size = round_up(rows, LANES) * width;
    for (int64_t i = 0; !x.is_transposed && i < rows; i++) {
        const char *from = x.first + i * pitch;
        for (int64_t first = 0, panel = 0; first < columns; first += width, panel += panel_size) {
            for (int64_t j = 0; j < min_i64(width, columns - first); j += LANES, from += LANES * size) {
                __builtin_prefetch(from + ROWS_AHEAD * pitch, 0, 2);
                *(REALS *)(out + panel + i * width + j) =
                    FOR_THIS_REAL(load_some)(from, dtype, size, columns - first - j);
            }
        }
    }
    for (int64_t j = 0; x.is_transposed && j < columns; j += LANES) {
        REAL *to = out + j / width * panel_size + j % width;
        for (int64_t i = 0; i < rows; i += LANES) {
            REALS square[LANES];
            KN_UNROLL for (int64_t lane = 0; lane < LANES; lane++) {
                const char *from = x.first + min_i64(j + lane, columns - 1) * pitch + i * size;
                __builtin_prefetch(from + LANES * pitch, 0, 2);
                square[lane] = FOR_THIS_REAL(load_some)(from, dtype, size, rows - i);
            }
            FOR_THIS_REAL(transpose)(square);
            KN_UNROLL for (int64_t lane = 0; lane < LANES; lane++) * (REALS *)(to + (i + lane) * width) =
                square[lane];
        }
    }
}

static void FOR_THIS_REAL(pack)(REAL *out, int64_t width, product_factor x, int64_t rows, int64_t columns) {
    if (rows == 1 && x.leading == 1) x.is_transposed = false;
    FOR_TYPE_OF(x, FOR_THIS_REAL(pack_from), out, width, x, rows, columns)
}

/* Some rows of the left factor. Where there are too few, the last is repeated. */
typedef struct FOR_THIS_REAL(strip) {
    const REAL *rows[STRIP_ROWS];
    int64_t height, depth, out_leading;
    bool adds; /* to what earlier depths gave */
} FOR_THIS_REAL(strip);

KN_INLINED void FOR_THIS_REAL(run_down)(const int rows, const int vectors, const FOR_THIS_REAL(strip) * s,
                                        const REAL *panel, REAL *out, int64_t width) {
    REALS sums[STRIP_ROWS][PANEL_VECTORS] = {0};
    for (int i = 0; i < s->height; i++)
        for (int64_t j = 0; j < vectors * LANES; j += CACHE_LINE / sizeof(REAL))
            __builtin_prefetch(out + i * s->out_leading + j, 1);
    UNROLL_DEPTH for (int64_t k = 0; k < s->depth; k++) {
        const REALS *right = (const REALS *)(panel + k * PANEL);
        KN_UNROLL for (int i = 0; i < rows; i++) {
            const REALS left = OF_REALS(set1)(s->rows[i][k]);
            KN_UNROLL for (int j = 0; j < vectors; j++) sums[i][j] =
                OF_REALS(fmadd)(left, right[j], sums[i][j]);
        }
    }
    KN_UNROLL for (int i = 0; i < rows; i++) {
        KN_UNROLL for (int j = 0; j < vectors; j++) {
            if (i >= s->height) continue;
            REAL *to = out + i * s->out_leading + j * LANES;
            const int64_t count = j + 1 < vectors ? LANES : width - j * LANES;
            REALS total = sums[i][j];
            if (s->adds) total += FOR_THIS_REAL(load_some)((const char *)to, REAL_DTYPE, sizeof(REAL), count);
            if (count == LANES) OF_REALS(storeu)(to, total);
            else memcpy(to, &(REALS[]){total}, (size_t)count * sizeof(REAL));
        }
    }
}

static void FOR_THIS_REAL(run_down_panel)(const FOR_THIS_REAL(strip) * s, const REAL *panel, REAL *out,
                                          int64_t width) {
    if (width == PANEL && s->height <= SHORT_STRIP_ROWS)
        FOR_THIS_REAL(run_down)(SHORT_STRIP_ROWS, PANEL_VECTORS, s, panel, out, PANEL);
    else if (width == PANEL) FOR_THIS_REAL(run_down)(STRIP_ROWS, PANEL_VECTORS, s, panel, out, PANEL);
    else if (width <= LANES) FOR_THIS_REAL(run_down)(STRIP_ROWS, 1, s, panel, out, width);
    else if (PANEL_VECTORS > 2 && width <= 2 * LANES)
        FOR_THIS_REAL(run_down)(STRIP_ROWS, 2, s, panel, out, width);
    else if (PANEL_VECTORS > 3 && width <= 3 * LANES)
        FOR_THIS_REAL(run_down)(STRIP_ROWS, PANEL_VECTORS - 1, s, panel, out, width);
    else FOR_THIS_REAL(run_down)(STRIP_ROWS, PANEL_VECTORS, s, panel, out, width);
}

/* `whole` has the slab's extents, and its left factor is of the product's type and not transposed. While a
 * strip takes its panels, the same rows of `next` are fetched. */
static void FOR_THIS_REAL(run_across)(const product_block *whole, const REAL *slab, bool adds,
                                      product_factor next) {
    const int64_t panel_size = round_up(whole->k, LANES) * PANEL, panels = divide_up(whole->n, PANEL);
    const int64_t size = dtype_bytes(next.dtype),
                  lines = next.is_transposed ? 0 : divide_up(whole->k * size, CACHE_LINE),
                  share = divide_up(lines, panels);
    FOR_THIS_REAL(strip) s = {.depth = whole->k, .out_leading = whole->out_leading, .adds = adds};
    for (int64_t top = 0; top < whole->m; top += s.height) {
        const int64_t rows_left = whole->m - top;
        s.height = rows_left > 2L * SHORT_STRIP_ROWS ? STRIP_ROWS
                   : rows_left > STRIP_ROWS          ? SHORT_STRIP_ROWS
                                                     : rows_left;
        for (int i = 0; i < STRIP_ROWS; i++)
            s.rows[i] = (const REAL *)whole->a.first + (top + min_i64(i, s.height - 1)) * whole->a.leading;
        for (int64_t j = 0; j < panels; j++) {
            for (int64_t line = j * share; line < min_i64(lines, (j + 1) * share); line++)
                for (int i = 0; i < STRIP_ROWS; i++)
                    __builtin_prefetch(next.first + (top + i) * next.leading * size + line * CACHE_LINE, 0,
                                       2);
            FOR_THIS_REAL(run_down_panel)
            (&s, slab + j * panel_size, (REAL *)whole->out + top * whole->out_leading + j * PANEL,
             min_i64(PANEL, whole->n - j * PANEL));
        }
    }
}

static void FOR_THIS_REAL(multiply)(const product_block *whole, void *scratch) {
    const int64_t depth = even_part(whole->k, LONGEST_DEPTH_BYTES / sizeof(REAL), LANES);
    const int64_t width =
        even_part(whole->n, min_i64(WIDEST_SLAB, SLAB_BYTES / (depth * (int64_t)sizeof(REAL))), PANEL);
    const bool packs_left = whole->a.is_transposed || whole->a.dtype != REAL_DTYPE;
    const int64_t height = packs_left ? PACKED_ROWS : whole->m;
    REAL *slab = scratch, *left = slab + depth * width;
    for (int64_t j = 0; j < whole->n; j += width) {
        for (int64_t k = 0; k < whole->k; k += depth) {
            product_block part = {.n = min_i64(width, whole->n - j),
                                  .k = min_i64(depth, whole->k - k),
                                  .out_leading = whole->out_leading};
            FOR_THIS_REAL(pack)(slab, PANEL, part_of(whole->b, k, j), part.k, part.n);
            for (int64_t i = 0; i < whole->m; i += height) {
                part.m = min_i64(height, whole->m - i), part.a = part_of(whole->a, i, k);
                part.out = (REAL *)whole->out + i * whole->out_leading + j;
                if (packs_left) {
                    FOR_THIS_REAL(pack)(left, PACKED_PITCH_BYTES / sizeof(REAL), part.a, part.m, part.k);
                    part.a = (product_factor){(const char *)left, PACKED_PITCH_BYTES / sizeof(REAL),
                                              REAL_DTYPE, false};
                }
                FOR_THIS_REAL(run_across)
                (&part, slab, k > 0 || whole->adds,
                 part_of(whole->a, i + (packs_left ? PACKED_ROWS : STRIP_ROWS), k));
            }
        }
    }
}

/* One vector's width of several rows of the right factor, which are summed apart and so round less. */
KN_INLINED void FOR_THIS_REAL(add_lines)(kn_dtype dtype, int size, const product_block *p, const char *from,
                                         int64_t lines, int64_t width, REALS left[][LINES_AT_ONCE],
                                         REAL *sums) {
    const int64_t pitch = p->b.leading * size, rows = p->m;
    REALS right[LINES_AT_ONCE] = {0};
    KN_UNROLL for (int line = 0; line < LINES_AT_ONCE; line++) if (line < lines) right[line] =
        FOR_THIS_REAL(load_some)(from + line * pitch, dtype, size, width);
    for (int64_t i = 0; i < rows; i++) {
        REALS run = left[i][0] * right[0];
        KN_UNROLL for (int line = 1; line < LINES_AT_ONCE; line++) run =
            OF_REALS(fmadd)(left[i][line], right[line], run);
        *(REALS *)(sums + i * FEW_ROWS_WIDTH) += run;
    }
}

KN_INLINED void FOR_THIS_REAL(add_rows)(kn_dtype dtype, int size, const product_block *given, REAL *sums) {
    const product_block p = *given;
    for (int64_t k = 0; k < p.k; k += LINES_AT_ONCE) {
        REALS left[PRODUCT_FEW_ROWS][LINES_AT_ONCE];
        for (int64_t i = 0; i < p.m; i++)
            for (int line = 0; line < LINES_AT_ONCE; line++)
                left[i][line] = OF_REALS(set1)(
                    k + line < p.k ? ((const REAL *)p.a.first)[i * p.a.leading + k + line] : 0);
        const char *from = p.b.first + k * p.b.leading * size;
        int64_t j = 0;
        for (; p.k - k >= LINES_AT_ONCE && j + LANES <= p.n; j += LANES)
            FOR_THIS_REAL(add_lines)(dtype, size, &p, from + j * size, LINES_AT_ONCE, LANES, left, sums + j);
        for (; j < p.n; j += LANES)
            FOR_THIS_REAL(add_lines)(dtype, size, &p, from + j * size, p.k - k, p.n - j, left, sums + j);
    }
}

/* Of a transposed factor, several columns are read at a time. */
KN_INLINED void FOR_THIS_REAL(add_dots)(kn_dtype dtype, int size, const product_block *p, REAL *sums) {
    const int64_t pitch = p->b.leading * size;
    for (int64_t j = 0; j < p->n; j += LINES_AT_ONCE) {
        const char *from[LINES_AT_ONCE];
        for (int line = 0; line < LINES_AT_ONCE; line++)
            from[line] = p->b.first + min_i64(j + line, p->n - 1) * pitch;
        for (int64_t i = 0; i < p->m; i++) {
            REALS dots[LINES_AT_ONCE] = {0};
            const REAL *left = (const REAL *)p->a.first + i * p->a.leading;
            int64_t k = 0;
            for (; k + LANES <= p->k; k += LANES) {
                KN_UNROLL for (int line = 0; line < LINES_AT_ONCE; line++) dots[line] =
                    OF_REALS(fmadd)(*(const REALS *)(left + k),
                                    FOR_THIS_REAL(loaded)(from[line] + k * size, dtype), dots[line]);
            }
            KN_UNROLL for (int line = 0; line < LINES_AT_ONCE; line++) {
                if (k < p->k)
                    dots[line] = OF_REALS(fmadd)(
                        *(const REALS *)(left + k),
                        FOR_THIS_REAL(load_some)(from[line] + k * size, dtype, size, p->k - k), dots[line]);
            }
            FOR_THIS_REAL(add_totals)(sums + i * FEW_ROWS_WIDTH + j, dots);
        }
    }
}

static void FOR_THIS_REAL(multiply_few_rows)(const product_block *whole, void *scratch) {
    const int64_t depth = even_part(whole->k, FEW_ROWS_DEPTH, LANES);
    REAL *sums = scratch, *left = sums + (int64_t)PRODUCT_FEW_ROWS * FEW_ROWS_WIDTH;
    for (int64_t j = 0; j < whole->n; j += FEW_ROWS_WIDTH) {
        product_block part = {.m = whole->m,
                              .n = min_i64(FEW_ROWS_WIDTH, whole->n - j),
                              .a = {(const char *)left, depth, REAL_DTYPE, false}};
        for (int64_t i = 0; i < part.m; i++)
            memset(sums + i * FEW_ROWS_WIDTH, 0,
                   (size_t)round_up(part.n, max_i64(2 * LANES, LINES_AT_ONCE)) * sizeof(REAL));
        for (int64_t k = 0; k < whole->k; k += depth) {
            part.k = min_i64(depth, whole->k - k), part.b = part_of(whole->b, k, j);
            if (!j || depth < whole->k)
                FOR_THIS_REAL(pack)(left, depth, part_of(whole->a, 0, k), part.m, part.k);
            if (part.b.is_transposed) {
                FOR_TYPE_OF(part.b, FOR_THIS_REAL(add_dots), &part, sums)
            } else {
                FOR_TYPE_OF(part.b, FOR_THIS_REAL(add_rows), &part, sums)
            }
        }
        for (int64_t i = 0; i < part.m; i++)
            memcpy((REAL *)whole->out + i * whole->out_leading + j, sums + i * FEW_ROWS_WIDTH,
                   (size_t)part.n * sizeof(REAL));
    }
}

#undef LANES
#undef PANEL
