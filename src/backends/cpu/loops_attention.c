/* Attention whose scores stay in the cache: a block of queries meets a block of keys at a time, by the loops
 * of matrix products. Each row's weights are relative to its greatest score so far. */
#include "backends/cpu/loops_parts.h"

#ifdef HAS_FUSED_VECTORS
#include "backends/cpu/loops_lanes.h"
#include "base/util.h"

#include <math.h>

enum {
    PITCH = ATTENTION_KEYS + 16 /* so that rows fall in different sets of a cache */
};

typedef struct workspace {
    _Alignas(64) char of_products[PRODUCT_SCRATCH_BYTES];
    float scores[ATTENTION_QUERIES][PITCH], of_scores[ATTENTION_QUERIES][PITCH];
    float few_sums[PRODUCT_FEW_ROWS * ATTENTION_CPU_WIDEST];
    char joined_pages[ATTENTION_KEYS * ATTENTION_CPU_WIDEST * sizeof(float)];
} workspace;

typedef struct range {
    int64_t first, end;
} range;

/* Some queries of one head, and some of the keys that they see. */
typedef struct tile {
    const attention_arrays *a;
    const attention_words *w;
    workspace *room;
    int64_t batch, head, shared_head;
    int64_t length, origin; /* of the sequence, and the position of its first query */
    int64_t top, rows, left, columns;
    attention_numbers numbers;
} tile;

static tile tile_at(const attention_arrays *a, int64_t matrix, int64_t top, void *scratch) {
    const attention_words *w = &a->problem.w;
    tile t = {a, w, scratch, matrix / w->heads, matrix % w->heads, .length = w->keys, .top = top};
    t.shared_head = t.head / (w->heads / w->shared_heads),
    t.rows = min_i64(ATTENTION_QUERIES, w->queries - top);
    if (a->problem.has_lengths) t.length = clamp_i64(a->lengths[t.batch * (1 + w->pages_each)], 0, w->keys);
    const int64_t positions = w->plan.row_step ? w->queries : 1;
    t.origin = max_i64(t.length - positions, min_i64(w->keys - positions, 0));
    if (a->problem.has_numbers) memcpy(&t.numbers, a->lengths, sizeof t.numbers);
    else memcpy(&t.numbers.scale, &(int32_t){(int32_t)w->plan.scale}, sizeof(float));
    return t;
}

static range keys_seen_by(const tile *t, int64_t row) {
    const int64_t position = t->origin + (t->top + row) * t->w->plan.row_step;
    return (range){max_i64(position - t->w->plan.before, 0),
                   min_i64(position + t->w->plan.after + 1, t->length)};
}

/* Takes what any row sees of the next block of keys before `end`. */
static bool advance(tile *t, int64_t end) {
    t->left = max_i64(round_up(t->left + t->columns, ATTENTION_KEYS), keys_seen_by(t, 0).first);
    end = min_i64(min_i64(end, round_up(t->left + 1, ATTENTION_KEYS)), keys_seen_by(t, t->rows - 1).end);
    return (t->columns = end - t->left) > 0;
}

/* Products */

static product_factor rows_of(const tile *t, const char *x, attention_layout at, int64_t outer, int64_t head,
                              int64_t row) {
    const kn_dtype dtype = (kn_dtype)t->a->problem.dtype;
    const int64_t offset = at.offset + outer * at.batch_stride + head * at.head_stride + row * at.row_stride;
    return (product_factor){x + offset * dtype_bytes(dtype), at.row_stride, dtype, false};
}

static product_factor own_rows(const tile *t, const char *x, attention_layout at) {
    return rows_of(t, x, at, t->batch, t->head, t->top);
}

/* Of k or v. Rows from several pages are copied, and last until the next call. */
static product_factor passing_rows(const tile *t, const char *x, attention_layout at, int64_t width) {
    const attention_words *w = t->w;
    if (!w->pages_each) return rows_of(t, x, at, t->batch, t->shared_head, t->left);
    const int64_t *pages = t->a->lengths + t->batch * (1 + w->pages_each) + 1;
    const int64_t size = dtype_bytes((kn_dtype)t->a->problem.dtype);
    char *to = t->room->joined_pages;
    for (int64_t key = t->left, count = 0; key < t->left + t->columns; key += count) {
        const product_factor page =
            rows_of(t, x, at, pages[key / w->page_tokens], t->shared_head, key % w->page_tokens);
        count = min_i64(w->page_tokens - key % w->page_tokens, t->left + t->columns - key);
        if (count == t->columns) return page;
        for (int64_t i = 0; i < count; i++)
            to = mempcpy(to, page.first + i * page.leading * size, (size_t)(width * size));
    }
    return (product_factor){t->room->joined_pages, width, (kn_dtype)t->a->problem.dtype, false};
}

static product_factor transposed(product_factor x) { return x.is_transposed = true, x; }
static product_factor as_factor(float (*scores)[PITCH]) {
    return (product_factor){(const char *)scores, PITCH, KN_FLOAT32, false};
}

static void multiply(const tile *t, product_block p) {
    const product_loop *loop = &FOR_THIS_ISA(product_loop_float32);
    float *sums = p.out;
    if (p.m <= PRODUCT_FEW_ROWS && p.adds) p.out = t->room->few_sums;
    (p.m <= PRODUCT_FEW_ROWS ? loop->run_few_rows : loop->run)(&p, t->room->of_products);
    for (int64_t i = 0; p.out != sums && i < p.m * p.n; i++) sums[i] += t->room->few_sums[i];
}

/* own @ passing.T */
static void find_dots(const tile *t, float (*out)[PITCH], product_factor own, product_factor passing,
                      int64_t width) {
    multiply(t, (product_block){t->rows, t->columns, width, own, transposed(passing), out, PITCH, false});
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written as `out`
static void add_product(const tile *t, float *sums, product_factor weights, product_factor x, int64_t width) {
    const int64_t m = weights.is_transposed ? t->columns : t->rows;
    multiply(t, (product_block){m, width, t->rows + t->columns - m, weights, x, sums, width, true});
}

/* Rows of scores */

static void apply_bias(const tile *t, int64_t row, range seen) {
    const attention_layout at = t->w->bias;
    const float *bias = t->a->bias + at.offset + t->batch * at.batch_stride + t->head * at.head_stride +
                        (t->top + row) * at.row_stride + t->left * at.column_stride;
    float *x = t->room->scores[row];
    const float fill = t->numbers.fill;
    const int64_t kind = t->a->problem.bias;
    for (int64_t j = seen.first; kind >= BIAS_FILLS && j < seen.end; j++)
        x[j] = (bias[j * at.column_stride] != 0) == (kind == BIAS_KEEPS) ? x[j] : fill;
    for (int64_t j = seen.first; kind < BIAS_FILLS && j < seen.end; j++) {
        const float own = bias[j * at.column_stride];
        x[j] = kind == BIAS_HIDES && own == -INFINITY ? own : x[j] + own;
    }
}

/* Scales a row's dots and adds its bias. Gives the whole vectors that hold what it sees; the rest of those
 * are minus infinity, and all else is zero. */
static range score_row(const tile *t, int64_t row) {
    float *x = t->room->scores[row];
    const range seen = keys_seen_by(t, row);
    const int64_t end = clamp_i64(seen.end - t->left, 0, t->columns),
                  first = clamp_i64(seen.first - t->left, 0, end);
    const range whole = {first / LANES * LANES, round_up(end, LANES)};
    const floats scale = spread(t->numbers.scale);
    for (int64_t j = whole.first; j < whole.end; j += LANES) *(floats *)(x + j) *= scale;
    if (t->a->problem.bias) apply_bias(t, row, (range){first, end});
    for (int64_t j = 0; j < first; j++) x[j] = j < whole.first ? 0 : -INFINITY;
    for (int64_t j = end; j < round_up(t->columns, LANES); j++) x[j] = j < whole.end ? -INFINITY : 0;
    return whole;
}

/* NaN is passed over here, and reaches the total. */
static float greatest(const float *x, range whole, float so_far) {
    floats peaks = spread(so_far);
    for (int64_t j = whole.first; j < whole.end; j += LANES) {
        const floats some = *(const floats *)(x + j);
        peaks = choose(some > peaks, some, peaks);
    }
    for (int lane = 0; any_above(peaks, so_far); lane++) so_far = peaks[lane] > so_far ? peaks[lane] : so_far;
    return so_far;
}

/* Turns scores into weights, and gives their sum. */
static float weigh(float *x, range whole, float peak, float log_total) {
    floats sums = {0};
    for (int64_t j = whole.first; j < whole.end; j += LANES)
        sums += *(floats *)(x + j) = vector_exp(*(floats *)(x + j) - peak - log_total);
    return sum_of_lanes(sums);
}

static void attend(const attention_arrays *a, attention_part queries, void *scratch) {
    tile t = tile_at(a, queries.matrix, queries.first, scratch);
    const int64_t width = t.w->value_width, first_row = queries.matrix * t.w->queries + t.top;
    float *out = a->results[0] + first_row * width;
    float peaks[ATTENTION_QUERIES], totals[ATTENTION_QUERIES];
    for (int64_t i = 0; i < t.rows; i++) peaks[i] = -INFINITY, totals[i] = 0;
    memset(out, 0, (size_t)(t.rows * width) * sizeof *out);
    while (advance(&t, t.length)) {
        find_dots(&t, t.room->scores, own_rows(&t, a->q, t.w->q), passing_rows(&t, a->k, t.w->k, t.w->width),
                  t.w->width);
        for (int64_t i = 0; i < t.rows; i++) {
            const range whole = score_row(&t, i);
            const float peak = greatest(t.room->scores[i], whole, peaks[i]);
            if (peak != peaks[i] && totals[i] != 0) {
                const float factor = vector_exp(spread(peaks[i] - peak))[0];
                for (int64_t j = 0; j < width; j++) out[i * width + j] *= factor;
                totals[i] *= factor;
            }
            totals[i] += weigh(t.room->scores[i], whole, peak == -INFINITY ? 0 : peak, 0), peaks[i] = peak;
        }
        add_product(&t, out, as_factor(t.room->scores), passing_rows(&t, a->v, t.w->v, width), width);
    }
    attention_total *kept = (attention_total *)a->results[1] + first_row;
    for (int64_t i = 0; i < t.rows; i++) {
        const float factor = totals[i] == 0 ? 0 : 1 / totals[i];
        for (int64_t j = 0; j < width; j++) out[i * width + j] *= factor;
        kept[i] = (attention_total){peaks[i], logf(totals[i])};
    }
}

/* The gradient */

/* Adds what a block of queries gives with some keys. The weights are computed again, from their totals. */
static void add_cotangents(tile t, range keys, bool to_queries, bool to_keys) {
    const attention_arrays *a = t.a;
    const attention_words *w = t.w;
    const int64_t first_row = (t.batch * w->heads + t.head) * w->queries + t.top;
    const product_factor q = own_rows(&t, a->q, w->q), cotangent = own_rows(&t, a->cotangent, w->cotangent),
                         weights = as_factor(t.room->scores), of_scores = as_factor(t.room->of_scores);
    if (to_queries)
        memset(a->results[0] + first_row * w->width, 0, (size_t)(t.rows * w->width) * sizeof(float));
    for (t.left = keys.first; advance(&t, keys.end);) {
        const product_factor k = passing_rows(&t, a->k, w->k, w->width);
        find_dots(&t, t.room->scores, q, k, w->width);
        find_dots(&t, t.room->of_scores, cotangent, passing_rows(&t, a->v, w->v, w->value_width),
                  w->value_width);
        for (int64_t i = 0; i < t.rows; i++) {
            const attention_summary own = a->summaries[first_row + i];
            float *weight = t.room->scores[i], *slope = t.room->of_scores[i];
            weigh(weight, score_row(&t, i), own.peak, own.log_total);
            for (int64_t j = 0; j < t.columns; j++)
                slope[j] = weight[j] == 0 ? 0 : weight[j] * (slope[j] - own.dot) * t.numbers.scale;
        }
        if (to_queries) add_product(&t, a->results[0] + first_row * w->width, of_scores, k, w->width);
        if (!to_keys) continue;
        const int64_t first_key = (t.batch * w->shared_heads + t.shared_head) * w->keys + t.left;
        add_product(&t, a->results[1] + first_key * w->width, transposed(of_scores), q, w->width);
        add_product(&t, a->results[2] + first_key * w->value_width, transposed(weights), cotangent,
                    w->value_width);
    }
}

static void of_queries(const attention_arrays *a, attention_part queries, void *scratch) {
    add_cotangents(tile_at(a, queries.matrix, queries.first, scratch), (range){0, a->problem.w.keys}, true,
                   false);
}

static void meet_all_queries(const attention_arrays *a, attention_part keys, bool to_queries, void *scratch) {
    const attention_words *w = &a->problem.w;
    const int64_t group = w->heads / w->shared_heads, widths[] = {w->width, w->value_width};
    for (int i = 0; i < 2; i++)
        memset(a->results[1 + i] + (keys.matrix * w->keys + keys.first) * widths[i], 0,
               (size_t)((keys.end - keys.first) * widths[i]) * sizeof(float));
    for (int64_t matrix = keys.matrix * group; matrix < (keys.matrix + 1) * group; matrix++)
        for (int64_t top = 0; top < w->queries; top += ATTENTION_QUERIES)
            add_cotangents(tile_at(a, matrix, top, scratch), (range){keys.first, keys.end}, to_queries, true);
}

static void of_keys(const attention_arrays *a, attention_part keys, void *scratch) {
    meet_all_queries(a, keys, false, scratch);
}
static void of_all(const attention_arrays *a, attention_part keys, void *scratch) {
    meet_all_queries(a, keys, true, scratch);
}

const attention_loops FOR_THIS_ISA(attention_loops) = {attend, of_queries, of_keys, of_all};
#else
const attention_loops FOR_THIS_ISA(attention_loops);
#endif
