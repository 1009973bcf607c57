/* SpMV, SpMM, SDDMM, softmax and attention, against plain loops in float64. */
#include "support_sparse.h"

static kn_array *noise(kn_dtype dtype, int ndim, const int64_t *shape) {
    return random_array(dtype, ndim, shape, -1, 1);
}
static kn_array *flipped(kn_array *x) { return kn_matrix_transpose(s, x); }
static double *doubles(int64_t count) { return scratch((size_t)count * sizeof(double)); }

static double *plain_spmm(const graph *g, const double *weights, const double *x, int64_t k,
                          kn_sparse_reduction how) {
    double *out = doubles(g->rows * k);
    for (int64_t r = 0; r < g->rows; r++)
        for (int64_t e = g->starts[r]; e < g->starts[r + 1]; e++)
            for (int64_t j = 0; j < k; j++) {
                double term = weights[e] * x[g->targets[e] * k + j], *so_far = &out[r * k + j];
                if (how == KN_SPARSE_MEAN) term /= (double)(g->starts[r + 1] - g->starts[r]);
                if (how < KN_SPARSE_MAX) *so_far += term;
                else if (e == g->starts[r] || (how == KN_SPARSE_MAX) == (term > *so_far)) *so_far = term;
            }
    return out;
}

static double *plain_dots(const graph *g, const double *a, const double *b, int64_t k, double scale) {
    double *out = doubles(g->entries);
    for (int64_t r = 0; r < g->rows; r++)
        for (int64_t e = g->starts[r]; e < g->starts[r + 1]; e++)
            for (int64_t j = 0; j < k; j++) out[e] += scale * a[r * k + j] * b[g->targets[e] * k + j];
    return out;
}

static double *plain_softmax(const graph *g, const double *scores) {
    double *out = doubles(g->entries);
    for (int64_t r = 0; r < g->rows; r++) {
        double peak = -INFINITY, total = 0;
        for (int64_t e = g->starts[r]; e < g->starts[r + 1]; e++) peak = fmax(peak, scores[e]);
        for (int64_t e = g->starts[r]; e < g->starts[r + 1]; e++) total += out[e] = exp(scores[e] - peak);
        for (int64_t e = g->starts[r]; e < g->starts[r + 1]; e++) out[e] /= total;
    }
    return out;
}

static void check_spmm(const graph *g, kn_array *values, kn_array *x, const kn_spmm_options *o) {
    const int64_t k = kn_array_shape(x)[1];
    kn_array *y = kn_spmm(s, kn_sparse_with_values(s, g->matrix, values), x, o);
    assert_dtype(y, kn_array_dtype(x));
    assert_shape(y, g->rows, k);
    assert_doubles(y, tolerance_of(kn_array_dtype(x)), g->rows * k,
                   plain_spmm(g, doubles_of(values), doubles_of(x), k, o->reduction));
}

static void check_sddmm(const graph *g, kn_array *a, kn_array *b, kn_sparse_algorithm algorithm) {
    kn_array *dots =
        kn_sparse_values(s, kn_sddmm(s, g->matrix, a, flipped(b),
                                     KN_SDDMM(.alpha = kn_float(s, 0.5), .algorithm = algorithm)));
    assert_dtype(dots, kn_array_dtype(a));
    assert_doubles(dots, tolerance_of(kn_array_dtype(a)), g->entries,
                   plain_dots(g, doubles_of(a), doubles_of(b), kn_array_shape(a)[1], 0.5));
}

static void check_attention(const graph *g, kn_array *q, kn_array *k, kn_array *v, kn_array *scale) {
    const int64_t depth = kn_array_shape(q)[1], width = kn_array_shape(v)[1];
    const double factor = scale ? *doubles_of(scale) : 1 / sqrt((double)depth);
    const double *weights = plain_softmax(g, plain_dots(g, doubles_of(q), doubles_of(k), depth, factor));
    kn_array *y = kn_sparse_attention(s, g->matrix, q, k, v, KN_SPARSE_ATTENTION(.scale = scale));
    assert_dtype(y, kn_array_dtype(q));
    assert_doubles(y, tolerance_of(kn_array_dtype(q)), g->rows * width,
                   plain_spmm(g, weights, doubles_of(v), width, KN_SPARSE_SUM));
}

/* The first few, which are all that a slow compiler gets, differ the most. */
static const struct {
    kn_dtype dtype;
    int k;
} kinds[] = {{KN_FLOAT32, 32},  {KN_FLOAT64, 1}, {KN_BFLOAT16, 7}, {KN_FLOAT16, 72},
             {KN_FLOAT32, 131}, {KN_FLOAT32, 1}, {KN_FLOAT64, 18}, {KN_FLOAT32, 260},
             {KN_FLOAT32, 2},   {KN_FLOAT16, 1}, {KN_FLOAT64, 67}, {KN_FLOAT32, 20}};

TEST(every_type_and_width) {
    const graph g = skewed_graph();
    for (int i = 0; i < case_count(COUNT_OF(kinds), COUNT_OF(kinds), 2) && i < COUNT_OF(kinds); i++) {
        const kn_dtype dtype = kinds[i].dtype;
        const int k = kinds[i].k;
        describe_case("%s, k = %d", kn_dtype_name(dtype), k);
        kn_array *a = noise(dtype, KN_INTS(g.rows, k)), *b = noise(dtype, KN_INTS(g.columns, k));
        kn_array *values = noise(dtype, KN_INTS(g.entries));
        check_spmm(&g, values, b, KN_SPMM(0));
        check_sddmm(&g, a, b, KN_SPARSE_DEFAULT);
        if (i) check_spmm(&g, values, b, KN_SPMM(.reduction = (kn_sparse_reduction)(1 + i % 3)));
        if (i != 1 || !runs_on("opencl"))
            check_attention(&g, a, b, noise(dtype, KN_INTS(g.columns, i % 2 ? k + 3 : k)), NULL);
    }
}

TEST(rows_of_any_lengths) {
    skip_slow_compiler();
    for (int i = 0; i < case_count(30, 8, 2); i++) {
        const int rows = 1 + (int)random_below(40);
        int64_t lengths[40];
        for (int r = 0; r < rows; r++) lengths[r] = random_below(3) ? random_below(3) : random_below(2600);
        describe_case("pattern %d", i);
        const graph g = graph_of(2600, rows, lengths);
        kn_array *b = noise(KN_FLOAT32, KN_INTS(g.columns, 32));
        check_spmm(&g, noise(KN_FLOAT32, KN_INTS(g.entries)), b, KN_SPMM(0));
        check_spmm(&g, noise(KN_FLOAT64, KN_INTS(g.entries)), noise(KN_FLOAT64, KN_INTS(g.columns, 1)),
                   KN_SPMM(0));
        check_attention(&g, noise(KN_FLOAT32, KN_INTS(rows, 32)), b, b,
                        kn_float(s, 20)); /* exp would overflow */
    }
}

TEST(a_vector_times_a_skewed_matrix_that_fills_a_gpu) {
    enum { ROWS = 3000, COLUMNS = 2600 };
    int64_t lengths[ROWS];
    for (int r = 0; r < ROWS; r++) lengths[r] = random_below(r % 3 ? 4 : COLUMNS);
    const graph g = graph_of(COLUMNS, ROWS, lengths);
    kn_array *values = noise(KN_FLOAT32, KN_INTS(g.entries)), *x = noise(KN_FLOAT32, KN_INTS(COLUMNS, 1));
    check_spmm(&g, values, x, KN_SPMM(0));
    if (!runs_on("opencl")) check_spmm(&g, values, x, KN_SPMM(.reduction = KN_SPARSE_MAX));
}

TEST(operands_may_be_strided_broadcast_or_lazy) {
    skip_slow_compiler();
    const graph g = graph_of(50, KN_INTS(3, 0, 50, 1, 9));
    kn_array *wide = noise(KN_FLOAT32, KN_INTS(100, 64)), *a = noise(KN_FLOAT32, KN_INTS(5, 32));
    kn_array *values =
        kn_index(s, noise(KN_FLOAT32, KN_INTS(2 * g.entries)), KN_INDEX(KN_SLICE(0, KN_NONE, 2)));
    const char *const views[] = {"wide[1::2, 32:]",   "broadcast_to(wide[3, :32], (50, 32))",
                                 "wide[:32, :50].T",  "wide[:50, 1:33]",
                                 "wide[49::-1, :32]", "wide[:50, ::2] * 2"};
    for (int i = 0; i < COUNT_OF(views); i++) {
        describe_case("%s", views[i]);
        check_spmm(&g, values, KN_FORMULA(s, views[i], wide), KN_SPMM(0));
        check_sddmm(&g, a, KN_FORMULA(s, views[i], wide), KN_SPARSE_DEFAULT);
        check_attention(&g, a, KN_FORMULA(s, views[i], wide), KN_FORMULA(s, views[i], wide), NULL);
    }
}

static kn_array *part(kn_array *x, int64_t i) { return kn_index(s, x, KN_INDEX(KN_AT(i))); }

TEST(batches_broadcast_over_one_pattern) {
    const graph g = skewed_graph();
    kn_array *values = noise(KN_FLOAT32, KN_INTS(3, g.entries)),
             *q = noise(KN_FLOAT32, KN_INTS(3, g.rows, 32));
    kn_array *heads = kn_permute_dims(s, noise(KN_FLOAT32, KN_INTS(g.columns, 3, 32)), KN_INTS(1, 0, 2)),
             *shared = part(heads, 1);
    kn_sparse *batch = kn_sparse_with_values(s, g.matrix, values);
    kn_array *products = kn_spmm(s, batch, heads, NULL),
             *attended = kn_sparse_attention(s, batch, q, shared, heads, NULL);
    kn_array *dots = kn_sparse_values(s, kn_sddmm(s, g.matrix, q, flipped(heads), NULL));
    for (int i = 0; i < 3; i++) {
        kn_sparse *one = kn_sparse_with_values(s, g.matrix, part(values, i));
        assert_same(part(products, i), kn_spmm(s, one, part(heads, i), NULL));
        assert_same(part(dots, i),
                    kn_sparse_values(s, kn_sddmm(s, one, part(q, i), flipped(part(heads, i)), NULL)));
        assert_same(part(attended, i), kn_sparse_attention(s, one, part(q, i), shared, part(heads, i), NULL));
    }
    kn_array *both = kn_spmm(s, batch, kn_expand_dims(s, heads, KN_INTS(1)), NULL);
    assert_shape(both, 3, 3, g.rows, 32);
    assert_same(part(part(both, 2), 2), part(products, 2));
    assert_fails(kn_spmm(s, batch, noise(KN_FLOAT32, KN_INTS(2, g.columns, 1)), NULL), KN_ERROR_VALUE,
                 "do not broadcast");
}

TEST(softmax_is_over_stored_values) {
    const graph g = skewed_graph();
    kn_array *scores = random_array(KN_FLOAT64, KN_INTS(g.entries), 700, 720);
    kn_sparse *weights = kn_sparse_softmax(s, kn_sparse_with_values(s, g.matrix, scores));
    assert_doubles(kn_sparse_values(s, weights), 1e-12, g.entries, plain_softmax(&g, doubles_of(scores)));
}

TEST(nan_and_infinity_stay_in_their_rows) {
    skip_slow_compiler();
    const graph g = graph_of(2, KN_INTS(2, 2, 0, 2));
    kn_sparse *m = kn_sparse_with_values(s, g.matrix, VECTOR(KN_FLOAT64, NAN, 1, -INFINITY, 2, -3, -4));
    assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_MAX), NAN, 2, 0, -3);
    assert_values(kn_sparse_reduce_rows(s, m, KN_SPARSE_SUM), NAN, -INFINITY, 0, -7);

    kn_array *q = array_of(KN_FLOAT64, KN_INTS(4, 1), VALUES(NAN, 1, 1, -1)),
             *k = array_of(KN_FLOAT64, KN_INTS(2, 1), VALUES(-INFINITY, 1));
    assert_values(kn_sparse_attention(s, m, q, k, array_of(KN_FLOAT64, KN_INTS(2, 1), VALUES(5, 7)), NULL),
                  NAN, 7, 0, NAN);
}

TEST(attention_stores_nothing_for_each_entry) {
    skip_slow_compiler();
    int64_t lengths[200];
    for (int r = 0; r < COUNT_OF(lengths); r++) lengths[r] = 200;
    const graph g = graph_of(200, COUNT_OF(lengths), lengths);
    kn_array *x = noise(KN_FLOAT32, KN_INTS(200, 32)),
             *first = kn_sparse_attention(s, g.matrix, x, x, x, NULL);
    assert_ok(kn_eval(KN_ARRAYS(first)));
    const kn_stats before = stats_now();
    kn_array *second = kn_sparse_attention(s, g.matrix, x, x, x, NULL);
    assert_ok(kn_eval(KN_ARRAYS(second)));
    assert_int_equal(RISE(before, launches), 1); /* so the analysis was kept */
    assert_true(RISE(before, allocated_bytes) < (uint64_t)g.entries);
    assert_same(second, first);
}

TEST(products_are_lazy_once_the_pattern_is_analysed) {
    skip_slow_compiler();
    const graph g = graph_of(4, 4, (int64_t[]){2, 0, 4, 1});
    kn_array *x = noise(KN_FLOAT32, KN_INTS(4, 3)), *results[2][7];
    kn_sparse *m = kn_sparse_with_values(s, g.matrix, noise(KN_FLOAT32, KN_INTS(g.entries)));
    for (int turn = 0; turn < 2; turn++) {
        const kn_stats before = stats_now();
        kn_array *y = kn_negative(s, x), **out = results[turn];
        out[0] = kn_spmm(s, m, y, NULL);
        out[1] = kn_sparse_values(s, kn_sparse_softmax(s, kn_sddmm(s, m, y, flipped(y), NULL)));
        out[2] = kn_sparse_attention(s, m, y, y, y, NULL);
        out[3] = kn_sparse_reduce_rows(s, m, KN_SPARSE_MAX);
        assert_ok(kn_sparse_attention_backward(s, m, y, y, y, out[2], &out[4], &out[5], &out[6], NULL));
        if (turn) assert_int_equal(RISE(before, launches), 0);
        else assert_ok(kn_eval(COUNT_OF(results[0]), out));
    }
    for (int i = 0; i < COUNT_OF(results[0]); i++) assert_same(results[1][i], results[0][i]);
}

TEST(equal_products_are_merged) {
    kn_sparse *m = kn_sparse_from_dense(s, array_of(KN_FLOAT32, KN_INTS(2, 2), VALUES(1, 2, 0, 3)));
    kn_array *x = VECTOR(KN_FLOAT32, 1, 10);
    assert_values(kn_spmv(s, m, x, NULL), 21, 30);
    const kn_stats before = stats_now();
    assert_values(kn_add(s, kn_spmv(s, m, x, NULL), kn_spmv(s, m, x, NULL)), 42, 60);
    assert_int_equal(RISE(before, launches), 2);
    /* The same graph, with arguments that differ. */
    assert_values(kn_add(s, kn_spmv(s, m, x, NULL), kn_spmv(s, m, x, KN_SPMM(.alpha = kn_float(s, 2)))), 63,
                  90);
}

TEST(a_pending_product_outlives_its_matrix) {
    kn_sparse *m = kn_sparse_from_dense(NULL, array_of(KN_FLOAT32, KN_INTS(2, 2), VALUES(1, 2, 0, 3)));
    kn_array *y = kn_spmv(s, m, VECTOR(KN_FLOAT32, 1, 10), NULL);
    kn_sparse_release(m);
    assert_values(y, 21, 30);
}

static double loss(const graph *g, double *const qkv[3], const double *upstream, int64_t depth,
                   int64_t width) {
    double total = 0;
    for (int64_t head = 0; head < 2; head++) { /* the heads share k and v */
        const double *weights =
            plain_softmax(g, plain_dots(g, qkv[0] + head * g->rows * depth, qkv[1], depth, 0.7));
        const double *y = plain_spmm(g, weights, qkv[2], width, KN_SPARSE_SUM);
        for (int64_t i = 0; i < g->rows * width; i++) total += y[i] * upstream[head * g->rows * width + i];
    }
    return total;
}

TEST(attention_gradients_match_finite_differences) {
    skip_slow_compiler();
    const graph g = graph_of(6, KN_INTS(3, 0, 6, 1, 2));
    const int64_t depth = 3, width = 2;
    kn_array *inputs[] = {noise(KN_FLOAT64, KN_INTS(2, 5, depth)), noise(KN_FLOAT64, KN_INTS(6, depth)),
                          noise(KN_FLOAT64, KN_INTS(1, 6, width))};
    kn_array *upstream = noise(KN_FLOAT64, KN_INTS(2, 5, width)), *gradients[3];
    assert_ok(kn_sparse_attention_backward(s, g.matrix, inputs[0], inputs[1], inputs[2], upstream, gradients,
                                           gradients + 1, gradients + 2,
                                           KN_SPARSE_ATTENTION(.scale = kn_float(s, 0.7))));
    double *const qkv[] = {doubles_of(inputs[0]), doubles_of(inputs[1]), doubles_of(inputs[2])},
                  *given = doubles_of(upstream);
    for (int i = 0; i < 3; i++) {
        const int64_t size = kn_array_size(inputs[i]);
        double *slopes = doubles(size);
        for (int64_t at = 0; at < size; at++)
            for (int sign = -1; sign <= 1; sign += 2) {
                const double kept = qkv[i][at];
                qkv[i][at] += sign * 1e-5;
                slopes[at] += sign * loss(&g, qkv, given, depth, width) / 2e-5;
                qkv[i][at] = kept;
            }
        check_shape(HERE, gradients[i], kn_array_ndim(inputs[i]), kn_array_shape(inputs[i]));
        assert_doubles(gradients[i], 1e-7, size, slopes);
    }
    assert_status(kn_sparse_attention_backward(s, g.matrix, inputs[0], inputs[1], inputs[2],
                                               part(upstream, 0), NULL, gradients, NULL, NULL),
                  KN_ERROR_VALUE, "the gradient has shape");
    assert_fails(gradients[0], KN_ERROR_VALUE, "the gradient has shape");
}

TEST(the_vendor_is_cusparse) {
    const graph g = skewed_graph();
    if (!runs_on("cuda")) {
        kn_array *x = noise(KN_FLOAT32, KN_INTS(g.columns));
        assert_fails(kn_spmv(s, g.matrix, x, KN_SPMM(.algorithm = KN_SPARSE_VENDOR)), KN_ERROR_UNAVAILABLE,
                     "cuSPARSE");
        return;
    }
    for (int i = 0; i < 2 * 7;
         i++) { /* each twice, with other memory, and more than the plans that are kept */
        const kn_dtype dtype = kinds[i / 2].dtype;
        describe_case("%s, k = %d", kn_dtype_name(dtype), kinds[i / 2].k);
        kn_array *b = noise(dtype, KN_INTS(g.columns, kinds[i / 2].k));
        check_spmm(&g, noise(dtype, KN_INTS(g.entries)), b, KN_SPMM(.algorithm = KN_SPARSE_VENDOR));
        check_sddmm(&g, noise(dtype, KN_INTS(g.rows, kinds[i / 2].k)), b, KN_SPARSE_VENDOR);
    }
    kn_sparse *batch = kn_sparse_with_values(s, g.matrix, noise(KN_FLOAT64, KN_INTS(2, g.entries)));
    kn_array *x = noise(KN_FLOAT64, KN_INTS(g.columns, 3));
    assert_doubles(kn_spmm(s, batch, x, KN_SPMM(.algorithm = KN_SPARSE_VENDOR)), 1e-11, 2 * g.rows * 3,
                   doubles_of(kn_spmm(s, batch, x, NULL)));
}

SCENARIO(print_a_digest) {
    enum { SIZE = 20000 };
    kn_scope *own = kn_scope_new();
    kn_array *at = kn_arange(own, NULL, KN_INT64, 0, 10 * SIZE, 1);
    kn_array *x = KN_FORMULA(own, "sin(astype(reshape(at, (-1, 10)), float32))", at);
    kn_sparse *m = kn_sparse_from_coo(
        own, SIZE, SIZE, KN_FORMULA(own, "at * at % 19997 % (at % 500 + 1)", at),
        KN_FORMULA(own, "at * 7 % 19991", at), KN_FORMULA(own, "reshape(x, (-1,))", x), NULL);
    static float y[SIZE * 10];
    if (kn_to_host(kn_sparse_attention(own, m, x, x, kn_spmm(own, m, x, NULL), NULL), y, sizeof y) != KN_OK)
        return 1;
    for (int i = 0; i < 100; i++) printf("%a ", (double)y[i]);
    kn_scope_free(own);
    return 0;
}

TEST(bits_do_not_depend_on_threads) {
    if (!runs_on("cpu")) skip_because("only the CPU has a thread count");
    assert_string_equal(run_scenario("print_a_digest", "KILN_THREADS=1"),
                        run_scenario("print_a_digest", "KILN_THREADS=5"));
}
