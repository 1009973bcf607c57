/* The body of loops_sparse.c, which includes it once for each REAL. */
#define OWN FOR_THIS_REAL
#define VECTOR_OF(T, size) __attribute__((vector_size(size), aligned(sizeof(T)), may_alias)) T
#define COUNT_IN(size) ((int64_t)((size) / sizeof(REAL)))
#define MATRIX(t, buffer, where)                                         \
    ((const REAL *)(t)->buffers[buffer].data + (t)->words.where.offset + \
     (t)->batch * (t)->words.where.batch_stride)

typedef struct {
    int64_t left[STAGED], right[STAGED];
    REAL weights[STAGED], scores[STAGED], peaks[STAGED], spread_dots[STAGED][COUNT_IN(SHORT_VECTOR_BYTES)];
} OWN(staging);

static inline REAL OWN(scale_of)(const sparse_task *t) {
    if (t->words.dtype == KN_FLOAT64) return (REAL)(scalar){.i64 = t->words.scale}.f64;
    return float_from_bits((uint32_t)t->words.scale);
}

typedef VECTOR_OF(REAL, VECTOR_BYTES) OWN(vector);
typedef VECTOR_OF(REAL, SHORT_VECTOR_BYTES) OWN(short_vector);
typedef VECTOR_OF(REAL_BITS, SHORT_VECTOR_BYTES) OWN(short_mask);

static inline OWN(short_vector) OWN(short_product)(const REAL *a, const REAL *b) {
    return *(const OWN(short_vector) *)a * *(const OWN(short_vector) *)b;
}

/* The dot products of DOTS_AT_ONCE entries, each still spread over a short vector. The last short vector ends
 * with the rows, and `tail` keeps those of its elements that no other has. */
static inline void OWN(spread_dots)(OWN(short_vector) * out, const REAL *const *a, const REAL *const *b,
                                    const REAL *const *upcoming, int64_t depth, OWN(short_mask) tail) {
    const int64_t last = depth - COUNT_IN(SHORT_VECTOR_BYTES);
    OWN(short_vector) dots[DOTS_AT_ONCE] = {{0}};
    int64_t k = 0;
    if (depth >= COUNT_IN(VECTOR_BYTES)) {
        OWN(vector) sums[DOTS_AT_ONCE] = {{0}};
        for (; k + COUNT_IN(VECTOR_BYTES) <= depth; k += COUNT_IN(VECTOR_BYTES))
            for (int j = 0; j < DOTS_AT_ONCE; j++) {
                __builtin_prefetch(upcoming[j] + k);
                sums[j] += *(const OWN(vector) *)(a[j] + k) * *(const OWN(vector) *)(b[j] + k);
            }
        for (int j = 0; j < DOTS_AT_ONCE; j++) {
            const union {
                OWN(vector) whole;
                OWN(short_vector) parts[VECTOR_BYTES / SHORT_VECTOR_BYTES];
            } sum = {sums[j]};
            dots[j] = sum.parts[0];
            for (int i = 1; i < LENGTH(sum.parts); i++) dots[j] += sum.parts[i];
        }
    }
    for (int j = 0; k < depth && j < DOTS_AT_ONCE; j++) __builtin_prefetch(upcoming[j] + depth - 1);
    for (; k <= last; k += COUNT_IN(SHORT_VECTOR_BYTES))
        for (int j = 0; j < DOTS_AT_ONCE; j++) dots[j] += OWN(short_product)(a[j] + k, b[j] + k);
    if (k < depth)
        for (int j = 0; j < DOTS_AT_ONCE; j++)
            dots[j] +=
                (OWN(short_vector))((OWN(short_mask))OWN(short_product)(a[j] + last, b[j] + last) & tail);
    for (int j = 0; j < DOTS_AT_ONCE; j++) out[j] = dots[j];
}

static void OWN(find_dots)(const sparse_task *t, REAL *restrict found, int64_t first, int64_t count) {
    OWN(staging) *staged = t->scratch;
    const REAL *left = MATRIX(t, SPARSE_LEFT, left), *right = MATRIX(t, SPARSE_RIGHT, right),
               scale = OWN(scale_of)(t);
    const int64_t depth = t->words.depth, ahead = entries_ahead(depth * (int64_t)sizeof(REAL)),
                  lanes = COUNT_IN(SHORT_VECTOR_BYTES);
    list_rows(staged->left, t, SPARSE_ROW_INDICES, first, count, t->words.left.row_stride);
    list_rows(staged->right, t, SPARSE_COLUMN_INDICES, first, count, t->words.right.row_stride);
    if (depth < lanes) {
        for (int64_t i = 0; i < count; i++) found[i] = left[staged->left[i]] * right[staged->right[i]];
        for (int64_t k = 1; k < depth; k++)
            for (int64_t i = 0; i < count; i++)
                found[i] += left[staged->left[i] + k] * right[staged->right[i] + k];
        for (int64_t i = 0; i < count; i++) found[i] *= scale;
        return;
    }
    OWN(short_mask) tail = {0};
    for (int64_t i = lanes - depth % lanes; i < lanes; i++) tail[i] = -1;
    for (int64_t i = 0; i < count; i += DOTS_AT_ONCE) {
        const REAL *a[DOTS_AT_ONCE], *b[DOTS_AT_ONCE], *upcoming[DOTS_AT_ONCE];
        for (int j = 0; j < DOTS_AT_ONCE; j++)
            a[j] = left + staged->left[i + j], b[j] = right + staged->right[i + j],
            upcoming[j] = right + staged->right[i + j + ahead];
        OWN(spread_dots)((OWN(short_vector) *)staged->spread_dots[i], a, b, upcoming, depth, tail);
    }
    for (int64_t i = 0; i < count; i++) {
        const REAL *parts = staged->spread_dots[i];
        REAL dot = parts[0] + parts[1];
        for (int64_t lane = 2; lane < lanes; lane += 2) dot += parts[lane] + parts[lane + 1];
        found[i] = scale * dot;
    }
}

static void OWN(dots)(const sparse_task *t) {
    const sparse_words *w = &t->words;
    const int64_t first = t->tile * w->tile_length;
    REAL *result = (REAL *)t->buffers[SPARSE_RESULT].data + t->batch * w->entries;
    OWN(find_dots)(t, result + first, first, min_i64(w->tile_length, w->entries - first));
}

/* The entries of one row that lie in the tile. */
typedef struct {
    const REAL *x, *weights;
    const int64_t *places;
    int64_t count, ahead;
    REAL factor;
} OWN(terms);

/* Folds them over the whole width, `held` vectors at a time. The last slab may overlap the one before. */
#define DEFINE_FOLD_SLABS(name, size, held)                                                             \
    static void OWN(name)(REAL * out, int64_t width, bool is_max, const OWN(terms) * terms) {           \
        typedef VECTOR_OF(REAL, size) vector;                                                           \
        typedef VECTOR_OF(REAL_BITS, size) mask;                                                        \
        for (int64_t done = 0; done < width; done += (held)*COUNT_IN(size)) {                           \
            const int64_t at = min_i64(done, width - (held)*COUNT_IN(size));                            \
            vector sums[held];                                                                          \
            for (int h = 0; h < (held); h++) sums[h] = (vector){0} - (REAL)(is_max ? INFINITY : 0);     \
            for (int64_t i = 0; i < terms->count; i++) {                                                \
                const vector *row = (const vector *)(terms->x + at + terms->places[i]);                 \
                const char *upcoming = (const char *)(terms->x + at + terms->places[i + terms->ahead]); \
                for (size_t line = 0; line < sizeof sums; line += CACHE_LINE)                           \
                    __builtin_prefetch(upcoming + line);                                                \
                for (int h = 0; h < (held); h++) {                                                      \
                    const vector term = terms->weights[i] * row[h];                                     \
                    const mask wins = (term > sums[h]) | (term != term);                                \
                    if (is_max) sums[h] = (vector)(((mask)term & wins) | ((mask)sums[h] & ~wins));      \
                    else sums[h] += term;                                                               \
                }                                                                                       \
            }                                                                                           \
            for (int h = 0; h < (held); h++) ((vector *)(out + at))[h] = sums[h] * terms->factor;       \
        }                                                                                               \
    }
DEFINE_FOLD_SLABS(fold_wide, VECTOR_BYTES, 4)
DEFINE_FOLD_SLABS(fold_pairs, VECTOR_BYTES, 2)
DEFINE_FOLD_SLABS(fold_vectors, VECTOR_BYTES, 1)
DEFINE_FOLD_SLABS(fold_short, SHORT_VECTOR_BYTES, 1)

static inline REAL OWN(greater)(REAL a, REAL b) { return b > a || b != b ? b : a; }

static inline void OWN(fold_terms)(REAL *out, int64_t width, bool is_max, const OWN(terms) * terms) {
    if (width >= 4 * COUNT_IN(VECTOR_BYTES)) OWN(fold_wide)(out, width, is_max, terms);
    else if (width >= 2 * COUNT_IN(VECTOR_BYTES)) OWN(fold_pairs)(out, width, is_max, terms);
    else if (width >= COUNT_IN(VECTOR_BYTES)) OWN(fold_vectors)(out, width, is_max, terms);
    else if (width >= COUNT_IN(SHORT_VECTOR_BYTES)) OWN(fold_short)(out, width, is_max, terms);
    else
        for (int64_t k = 0; k < width; k++) {
            REAL sum = is_max ? -INFINITY : 0;
            for (int64_t i = 0; i < terms->count; i++) {
                const REAL term = terms->weights[i] * terms->x[terms->places[i] + k];
                sum = is_max ? OWN(greater)(sum, term) : sum + term;
            }
            out[k] = sum * terms->factor;
        }
}

/* Each entry's weight becomes exp(score - peak), where the peak is its row's greatest score in this tile. */
static void OWN(weigh_by_scores)(const sparse_task *t, tile own) {
    OWN(staging) *staged = t->scratch;
    OWN(find_dots)(t, staged->scores, own.first, own.count);
    for (int64_t row = own.first_row, begin = 0, end = 0; begin < own.count; row++, begin = end) {
        end = min_i64(index_at(t, SPARSE_ROW_STARTS, row + 1) - own.first, own.count);
        REAL peak = LOWEST_REAL; /* finite, so that a score of minus infinity just has no weight */
        for (int64_t i = begin; i < end; i++) peak = staged->scores[i] > peak ? staged->scores[i] : peak;
        for (int64_t i = begin; i < end; i++) staged->scores[i] -= peak;
        staged->peaks[row - own.first_row] = peak;
    }
    const elementary exponential = FOR_THIS_ISA(elementary_find)("exp", (kn_dtype)t->words.dtype);
    exponential.run(&exponential, staged->weights, &(operand){staged->scores, STRIP}, (size_t)own.count);
}

static inline REAL *OWN(result_row)(const sparse_task *t, int64_t row) {
    return (REAL *)t->buffers[SPARSE_RESULT].data + (t->batch * t->words.rows + row) * t->words.width;
}

static inline REAL *OWN(partial)(const sparse_task *t, int64_t tile_number, bool is_beginning) {
    const int64_t place = (t->batch * t->words.tiles + tile_number) * 2 + is_beginning;
    return (REAL *)t->buffers[SPARSE_PARTIALS].data + place * (t->words.width + SPARSE_PARTIAL_EXTRAS);
}

static inline REAL OWN(final_factor)(const sparse_task *t, int64_t length, REAL total) {
    if (t->words.form == SPARSE_ATTENTION) return 1 / total;
    return t->words.is_mean ? OWN(scale_of)(t) / (REAL)length : OWN(scale_of)(t);
}

/* The row lies in the tile, or a part of it does. */
static inline void OWN(fold_row)(const sparse_task *t, tile own, int64_t row, OWN(terms) terms) {
    const sparse_words *w = &t->words;
    const int64_t start = index_at(t, SPARSE_ROW_STARTS, row), end = index_at(t, SPARSE_ROW_STARTS, row + 1);
    const int64_t skipped = max_i64(start - own.first, 0);
    terms.weights += skipped, terms.places += skipped,
        terms.count = min_i64(end - own.first, own.count) - skipped;
    REAL total = 0, *out = OWN(result_row)(t, row);
    for (int64_t i = 0; w->form == SPARSE_ATTENTION && i < terms.count; i++) total += terms.weights[i];
    terms.factor = terms.count ? OWN(final_factor)(t, terms.count, total) : 0;
    if (terms.count < end - start) {
        out = OWN(partial)(t, t->tile, start >= own.first), terms.factor = 1;
        out[w->width + SPARSE_PEAK] = ((OWN(staging) *)t->scratch)->peaks[row - own.first_row];
        out[w->width + SPARSE_TOTAL] = total;
    }
    OWN(fold_terms)(out, w->width, w->form == SPARSE_MAX && terms.count, &terms);
}

/* SpMV of the whole rows from this one on, where a short row cannot pay for the general loop. */
static void OWN(sum_rows)(const sparse_task *t, tile own, int64_t row, const OWN(terms) * terms) {
    const REAL scale = OWN(scale_of)(t), *x = terms->x, *weights = terms->weights;
    const int64_t *places = terms->places;
    REAL *restrict out = OWN(result_row)(t, 0);
    for (int64_t i = index_at(t, SPARSE_ROW_STARTS, row) - own.first; row < own.last_row; row++) {
        REAL sum = 0;
        for (const int64_t end = index_at(t, SPARSE_ROW_STARTS, row + 1) - own.first; i < end; i++)
            sum += weights[i] * x[places[i]];
        out[row] = sum * scale;
    }
}

static void OWN(fold)(const sparse_task *t) {
    const sparse_words *w = &t->words;
    OWN(staging) *staged = t->scratch;
    const tile own = tile_of(t);
    if (w->form == SPARSE_ATTENTION) OWN(weigh_by_scores)(t, own);
    list_rows(staged->right, t, SPARSE_COLUMN_INDICES, own.first, own.count, w->x.row_stride);
    const OWN(terms)
        terms = {.x = MATRIX(t, SPARSE_X, x),
                 .weights = w->form == SPARSE_ATTENTION ? staged->weights
                                                        : MATRIX(t, SPARSE_WEIGHTS, weights) + own.first,
                 .places = staged->right,
                 .ahead = entries_ahead(w->width * (int64_t)sizeof(REAL))};
    const bool has_unfinished_row = index_at(t, SPARSE_ROW_STARTS, own.last_row) < own.first + own.count;
    const bool is_spmv = w->width == 1 && w->form == SPARSE_SUM && !w->is_mean;
    for (int64_t row = own.first_row; row < own.last_row + has_unfinished_row;) {
        OWN(fold_row)(t, own, row++, terms);
        if (is_spmv && row < own.last_row) OWN(sum_rows)(t, own, row, &terms), row = own.last_row;
    }
}

static void OWN(join)(const sparse_task *t) {
    const sparse_words *w = &t->words;
    const tile own = tile_of(t);
    const int64_t row = own.last_row, start = index_at(t, SPARSE_ROW_STARTS, row);
    if (start < own.first || start >= own.first + own.count) return;
    const int64_t end = index_at(t, SPARSE_ROW_STARTS, row + 1), last = (end + row) / w->tile_length;
    REAL *out = OWN(result_row)(t, row), peak = LOWEST_REAL, total = 0;
    for (int64_t piece = t->tile; w->form == SPARSE_ATTENTION && piece <= last; piece++)
        peak = OWN(greater)(peak, OWN(partial)(t, piece, piece == t->tile)[w->width + SPARSE_PEAK]);
    for (int64_t k = 0; k < w->width; k++) out[k] = w->form == SPARSE_MAX ? -INFINITY : 0;
    for (int64_t piece = t->tile; piece <= last; piece++) {
        const REAL *part = OWN(partial)(t, piece, piece == t->tile);
        const REAL weight =
            w->form == SPARSE_ATTENTION ? (REAL)exp((double)(part[w->width + SPARSE_PEAK] - peak)) : 1;
        total += weight * part[w->width + SPARSE_TOTAL];
        for (int64_t k = 0; k < w->width; k++)
            out[k] = w->form == SPARSE_MAX ? OWN(greater)(out[k], part[k]) : out[k] + weight * part[k];
    }
    const REAL factor = OWN(final_factor)(t, end - start, total);
    for (int64_t k = 0; k < w->width; k++) out[k] *= factor;
}
