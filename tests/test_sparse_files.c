/* Matrix Market files and SciPy's sparse .npz files. They are read on the host, so most cases stay on the
 * CPU. */
#include "files.h"

#include <fenv.h>
#include <locale.h>

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"

static kn_device *cpu(void) {
    kn_device *device = NULL;
    assert_ok(kn_device_open("cpu", &device));
    return device;
}

static kn_sparse *parsed(const char *text) {
    describe_case("%.300s", text);
    write_file(scratch_path("a.mtx"), text, strlen(text));
    return kn_sparse_load(s, cpu(), scratch_path("a.mtx"));
}

static kn_array *dense(kn_sparse *matrix) {
    return kn_sparse_to_dense(s, kn_sparse_to_device(s, matrix, cpu()));
}

static void assert_same_matrix(kn_sparse *a, kn_sparse *b) {
    assert_same(kn_sparse_values(s, a), kn_sparse_values(s, b));
    assert_same(kn_sparse_row_starts(s, a), kn_sparse_row_starts(s, b));
    assert_same(kn_sparse_column_indices(s, a), kn_sparse_column_indices(s, b));
    assert_int_equal(kn_sparse_column_count(a), kn_sparse_column_count(b));
}

TEST(symmetries_fill_the_other_triangle) {
    assert_values(dense(parsed(BANNER "coordinate real symmetric\n2 2 2\n1 1 4\n2 1 7\n")), 4, 7, 7, 0);
    assert_values(dense(parsed(BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 7\n")), 0, -7, 7, 0);
    assert_values(dense(parsed(BANNER "coordinate integer skew-symmetric\n2 2 2\n1 2 7\n1 1 0")), 0, 7, -7,
                  0);
    assert_values(dense(parsed(BANNER "coordinate pattern symmetric\n3 3 2\n1 2\n3 1\n")), 0, 1, 1, 1, 0, 0,
                  1, 0, 0);
    assert_values(dense(parsed(BANNER "array real symmetric\n2 2\n1\n2\n3\n")), 1, 2, 2, 3);
    assert_values(dense(parsed(BANNER "array integer skew-symmetric\n2 2\n5\n")), 0, -5, 5, 0);
    kn_array *z = dense(parsed(BANNER "coordinate complex hermitian\n2 2 1\n2 1 3 4\n"));
    assert_values(kn_real(s, z), 0, 3, 3, 0);
    assert_values(kn_imag(s, z), 0, -4, 4, 0);
}

TEST(what_other_programs_write) {
    static const char *const texts[] = {
        REAL "2 2 2\n1 2 1.5\n2 1 -20\n",
        "\xef\xbb\xbf%MatrixMarket MATRIX Coordinate Double GENERAL\r\n%%GraphBLAS type double\r\n\r\n 2\t2  "
        "2 \r\n"
        "% among the entries\r\n\t2 1 -2D+1 % and after one\r\n\r\n+1 02 .15E1",
        "\n  " BANNER "coordinate real general (positive definite)\n"
        "2 2 4\n2 1 -30\n1 2 1\n2 1 10.\n1.0e+00 2.0e+00 5e-1\n\n\n",
        BANNER "array real general\n2 2\n0\n-20\n1.5\n0\n"};
    for (int i = 0; i < COUNT_OF(texts); i++) assert_values(dense(parsed(texts[i])), 0, 1.5, -20, 0);
    kn_array *column = dense(parsed("%%MatrixMarket vector coordinate integer general\n3 1\n2 8.0\n"));
    assert_shape(column, 3, 1);
    assert_values(column, 0, 8, 0);
    assert_shape(dense(parsed(BANNER "array real general\n0 5\n")), 0, 5);
    kn_sparse *wide = parsed(
        BANNER
        "coordinate unsigned-integer general\n1 9000000000 2\n1 9000000000 18446744073709551615\n1 3 0\n");
    assert_values(kn_sparse_column_indices(s, wide), 2, 8999999999);
    assert_true(((uint64_t *)bytes_of(kn_sparse_values(s, wide)))[1] == UINT64_MAX);
}

TEST(a_malformed_file_gives_its_line_and_the_cause) {
    static const char *const cases[][2] = {
        {"", "line 1: the file is empty"},
        {"1 1 1\n", "line 1: expected a Matrix Market file's first word"},
        {"\xff\xfe%", "UTF-16"},
        {BANNER "coordinate real general\r1 1 0\r", "CR alone"},
        {BANNER "coordinate quaternion general\n",
         "line 1: expected real, complex, integer or pattern, found 'quaternion'"},
        {BANNER "array pattern general\n1 1\n", "line 1: an array cannot be a pattern"},
        {REAL "% only this\n", "line 3: expected the number of rows, but the file ends"},
        {REAL "2 -2 0\n", "line 2: expected the number of columns, found '-2'"},
        {REAL "2 2\n1 1 1\n", "line 2: expected the number of entries, but the line ends"},
        {BANNER "coordinate real symmetric\n2 3 0\n", "line 2: a symmetric matrix must be square"},
        {REAL "2 2 100000000000000\n1 1 1\n",
         "line 3: the file ends after 1 of the 100000000000000 entries that line 2"},
        {BANNER "array real general\n100000000 100000000\n1\n", "after 1 of the 10000000000000000 entries"},
        {BANNER "array real general\n4294967296 4294967296\n",
         "line 2: an array of 4294967296 by 4294967296 is too large"},
        {REAL "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: the file goes on after the 1 entries"},
        {REAL "2 2 1\n0 1 1\n", "line 3: the row is 0, not from 1 to 2"},
        {REAL "2 2 1\n1 3 1\n", "line 3: the column is 3, not from 1 to 2"},
        {REAL "2 2 1\n18446744073709551617 1 1\n", "line 3: expected the row"},
        {REAL "2 2 1\n1 1.5 1\n", "line 3: expected the column, found '1.5'"},
        {REAL "2 2 2\n1 1\n2 2 1\n", "line 3: expected a real number, but the line ends"},
        {REAL "2 2 1\n1 1 1,5\n", "found '1,5'; numbers take a decimal point"},
        {REAL "2 2 1\n1\xc2\xa0+1 1\n", "replace the no-break spaces"},
        {REAL "2 2 1\n1 1 1e\n", "found '1e'"},
        {REAL "2 2 1\n1 1 1 2\n", "line 3: expected nothing after a real value, found '2'"},
        {BANNER "coordinate integer general\n1 1 1\n1 1 9223372036854775808\n", "fits in int64"},
        {BANNER "coordinate integer general\n1 1 1\n1 1 2.5\n", "found '2.5'"},
        {BANNER "coordinate complex general\n1 1 1\n1 1 2\n", "expected an imaginary part"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n2 2 1\n",
         "line 3: a skew-symmetric matrix has only zeros"},
        {BANNER "array integer skew-symmetric\n2 2\n-9223372036854775808\n", "line 3: the value's negative"},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 7\n1 2 7\n",
         "line 4: the entry mirrors that of line 3"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_fails(kn_sparse_values(s, parsed(cases[i][0])), KN_ERROR_FORMAT, cases[i][1]);
    assert_fails(dense(kn_sparse_load(s, NULL, scratch_path("absent"))), KN_ERROR_IO, "absent: No such file");
    assert_fails(dense(kn_sparse_load(s, NULL, scratch_path(""))), KN_ERROR_IO, "directory");
    assert_fails(dense(kn_sparse_load(s, NULL, NULL)), KN_ERROR_VALUE, "a path is needed");
}

TEST(numbers_round_as_strtod_does_in_any_locale_and_mode) {
    static const char *const hard[] = {"9007199254740993",
                                       "9007199254740993.0000000000000000000001",
                                       "1e23",
                                       "2.2250738585072011e-308",
                                       "2.4703282292062328e-324",
                                       "1.7976931348623158e308",
                                       "1.7976931348623159e308",
                                       "1e-999999999999999999999",
                                       "-0",
                                       "0.000000000000000000000000001",
                                       "-Infinity"};
    enum { COUNT = 20000 };
    char *text = scratch(COUNT * 48),
         *end = text + sprintf(text, "%sarray real general\n%d 1\n", BANNER, COUNT);
    double *right = scratch(COUNT * sizeof(double));
    for (int i = 0; i < COUNT; i++) {
        const double x = ldexp(random_fraction() - 0.5, (int)random_below(2090) - 1070);
        const long double midpoint = ((long double)x + nextafter(x, 0)) / 2;
        if (i < COUNT_OF(hard)) sprintf(end, "%s\n", hard[i]);
        else sprintf(end, "%.*Le\n", (int)random_below(25), midpoint);
        right[i] = strtod(end, &end), end++;
    }
    setlocale(LC_ALL, "de_DE.UTF-8");
    fesetround(FE_UPWARD);
    kn_sparse *read = parsed(text);
    const kn_status saved = kn_sparse_save_mtx(scratch_path("b.mtx"), read, NULL);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    setlocale(LC_ALL, "C");
    assert_ok(saved);
    assert_int_equal(mode, FE_UPWARD);
    assert_memory_equal(bytes_of(kn_sparse_values(s, read)), right, COUNT * sizeof(double));
    assert_same_matrix(kn_sparse_load(s, cpu(), scratch_path("b.mtx")), read);
}

TEST(a_long_file_in_no_order) {
    enum { COUNT = 100000, ROWS = 300, COLUMNS = 200, APART = 5000 };
    char *text = scratch(COUNT * 24),
         *end = text + sprintf(text, "%s%d %d %d\n", REAL, ROWS, COLUMNS * APART, COUNT);
    double(*sums)[COLUMNS] = scratch(ROWS * sizeof *sums);
    for (int i = 0; i < COUNT; i++) {
        const int row = (int)random_below(ROWS), column = (int)random_below(COLUMNS);
        end += sprintf(end, "%d %d %d\n", row + 1, column * APART + 1, i + 1), sums[row][column] += i + 1;
    }
    kn_sparse *matrix = parsed(text);
    const double *rows = doubles_of(kn_sparse_row_indices(s, matrix)),
                 *columns = doubles_of(kn_sparse_column_indices(s, matrix)),
                 *values = doubles_of(kn_sparse_values(s, matrix));
    int64_t at = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; at += sums[row][column++] != 0)
            assert_true(!sums[row][column] || (rows[at] == row && columns[at] == column * APART &&
                                               values[at] == sums[row][column]));
    assert_int_equal(kn_sparse_entry_count(matrix), at);
    end[-2] = '?';
    assert_fails(kn_sparse_values(s, parsed(text)), KN_ERROR_FORMAT, "line 100002: expected a real number");
}

TEST(a_long_symmetric_file) {
    for (int is_dense = 0; is_dense < 2; is_dense++) {
        kn_array *i = kn_arange_i64(s, cpu(), KN_INT64, 0, 600, 1);
        kn_sparse *matrix = kn_sparse_from_dense(s, KN_FORMULA(s, "i[:, None] * i + 1", i));
        assert_ok(kn_sparse_save_mtx(scratch_path("a.mtx"), matrix,
                                     KN_SAVE_MTX(.symmetry = KN_MTX_SYMMETRIC, .dense = is_dense)));
        assert_same_matrix(kn_sparse_load(s, cpu(), scratch_path("a.mtx")), matrix);
    }
}

static kn_sparse *matrix_of(const char *formula) {
    return kn_sparse_to_device(
        s,
        kn_sparse_from_dense(s, kn_formula(s, formula, 0, NULL, NULL, KN_FORMULA_OPTIONS(.device = cpu()))),
        NULL);
}

TEST(every_kind_of_file_is_written_and_read_back) {
    static const struct {
        const char *formula, *banner;
        kn_mtx_symmetry symmetry;
    } cases[] = {{"asarray([[0.1, 0, nan], [0, -inf, 1e-310]])", "real general", KN_MTX_GENERAL},
                 {"asarray([[1, -2], [-2, 0]])", "integer symmetric", KN_MTX_SYMMETRIC},
                 {"asarray([[0, 1 + 2j], [-1 - 2j, 0]])", "complex skew-symmetric", KN_MTX_SKEW_SYMMETRIC},
                 {"asarray([[3, 1 + 2j], [1 - 2j, 0]])", "complex hermitian", KN_MTX_HERMITIAN},
                 {"eye(2, dtype=uint64)", "unsigned-integer symmetric", KN_MTX_HERMITIAN},
                 {"zeros((3, 0))", "real general", KN_MTX_GENERAL}};
    const char *plain = scratch_path("a.mtx"), *gzipped = scratch_path("a.mtx.gz");
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        describe_case("%s, dense: %d", cases[i / 2].formula, i % 2);
        kn_sparse *matrix = matrix_of(cases[i / 2].formula);
        const kn_save_mtx_options *options =
            KN_SAVE_MTX(.symmetry = cases[i / 2].symmetry, .dense = i % 2, .comment = "a\nb");
        assert_ok(kn_sparse_save_mtx(plain, matrix, options));
        assert_ok(kn_sparse_save_mtx(gzipped, matrix, options));
        assert_non_null(
            strstr(contents_of(plain),
                   scratch_text("%s %s\n%%a\n%%b\n", i % 2 ? "array" : "coordinate", cases[i / 2].banner)));
        assert_memory_equal(contents_of(gzipped), "\x1f\x8b", 2);
        assert_same(dense(kn_sparse_load(s, NULL, gzipped)), dense(matrix));
    }
    assert_ok(kn_sparse_save_mtx(plain, matrix_of("asarray([[0, 2], [3, 0]])"),
                                 KN_SAVE_MTX(.symmetry = KN_MTX_SYMMETRIC, .pattern = true)));
    assert_string_equal(contents_of(plain), BANNER "coordinate pattern symmetric\n2 2 1\n2 1\n");
    assert_int_equal(truncate(gzipped, facts_of(gzipped).st_size - 4), 0);
    assert_fails(dense(kn_sparse_load(s, NULL, gzipped)), KN_ERROR_FORMAT, "the gzip data is damaged");
}

TEST(a_failed_save_keeps_the_old_file) {
    const char *path = scratch_path("a.mtx");
    write_file(path, "old", 3);
    kn_sparse *matrix = matrix_of("triu(ones((100, 100)))");
    assert_status(kn_sparse_save_mtx(path, matrix, KN_SAVE_MTX(.symmetry = KN_MTX_SYMMETRIC)), KN_ERROR_VALUE,
                  "not symmetric at element (0, 1)");
    assert_status(kn_sparse_save_mtx(path, matrix_of("ones((2, 1, 1))"), NULL), KN_ERROR_VALUE, "batch");
    assert_status(kn_sparse_save_mtx(path, NULL, NULL), KN_ERROR_VALUE, "NULL");
    const rlim_t before = limit_file_size(1000);
    const kn_status status = kn_sparse_save_mtx(path, matrix, NULL);
    limit_file_size(before);
    assert_status(status, KN_ERROR_IO, "File too large");
    assert_string_equal(contents_of(path), "old");
    assert_int_equal(scratch_file_count(), 1);
}

TEST(npz_files_are_written_and_read_back) {
    if (kn_npz_available() != KN_OK) skip_because("%s", kn_last_error());
    const char *path = scratch_path("a.npz");
    kn_sparse *matrix = matrix_of("asarray([[0, 2, 0], [3, 0, 4]], dtype=int8)");
    assert_ok(kn_sparse_save_npz(path, matrix, KN_SAVE_NPZ(.compressed = true)));
    assert_same_matrix(kn_sparse_load(s, NULL, path), matrix);
    assert_ok(kn_save_npz(path, 0, NULL, NULL, NULL));
    assert_fails(dense(kn_sparse_load(s, NULL, path)), KN_ERROR_FORMAT, "holds no sparse matrix");
}

static void check_fact(const char *facts, const char *name, long double found, long double scale) {
    const char *at = strstr(facts, name);
    const double expected = at ? strtod(at + strlen(name), NULL) : 0;
    if (found != expected && !(isnan(found) && isnan(expected)) &&
        !(fabsl(found - expected) <= 1e-15 * scale))
        fail_because("found %s%.17Lg, not %s", name, found, facts);
}

static void check_matrix_market(const char *path, char *facts) {
    /* Each size of matrix would compile a kernel or two on OpenCL. */
    kn_sparse *matrix = kn_sparse_load(s, runs_on("opencl") && !strstr(path, "cora") ? cpu() : NULL, path);
    kn_array *values = kn_to_device(s, kn_sparse_values(s, matrix), cpu());
    values = kn_astype(s, values, KN_COMPLEX128);
    const double *parts = bytes_of(values);
    long double real = 0, imaginary = 0, magnitude = 0;
    for (int64_t i = 0; i < 2 * kn_array_size(values); i += 2)
        real += parts[i], imaginary += parts[i + 1], magnitude += hypot(parts[i], parts[i + 1]);
    check_fact(facts, "rows=", kn_sparse_row_count(matrix), 0);
    check_fact(facts, "cols=", kn_sparse_column_count(matrix), 0);
    check_fact(facts, "entries=", kn_sparse_entry_count(matrix), 0);
    check_fact(facts, " sum=", real, magnitude);
    check_fact(facts, "sum_imag=", imaginary, magnitude);
    check_fact(facts, "abssum=", magnitude, magnitude);
}

static void check_npz(const char *path, char *facts) {
    if (!strstr(facts, "format:")) return;
    kn_sparse *matrix = kn_sparse_load(s, NULL, path);
    check_manifest_facts(kn_sparse_values(s, matrix), strtok(strdupa(strstr(facts, "data:")), ";"));
    const char *notes = facts + strlen(facts) + 1;
    check_fact(notes, "rows=", kn_sparse_row_count(matrix), 0);
    check_fact(notes, "cols=", kn_sparse_column_count(matrix), 0);
    check_fact(notes, "entries=", kn_sparse_entry_count(matrix), 0);
}

TEST(real_files_load_to_their_known_facts) {
    for_manifest_rows(".mtx", check_matrix_market);
    for_manifest_rows(".gz", check_matrix_market);
    if (kn_npz_available() != KN_OK) skip_because("%s", kn_last_error());
    for_manifest_rows(".npz", check_npz);
}
