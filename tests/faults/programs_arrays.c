/* Programs over arrays: operations, the planner and writes. */
#include "faults/sweep.h"

#include <ctype.h>
#include <glob.h>

kn_array *matrix(void) {
    static const double values[] = {9, 1, 2, 0, 1, 8, -1, 3, 2, -1, 7, 1, 0, 3, 1, 6};
    return kn_from_host(s, NULL, KN_FLOAT64, KN_INTS(4, 4), values);
}

kn_array *vector(void) {
    return kn_from_host(s, NULL, KN_FLOAT64, KN_INTS(6), (double[]){3, -1, 4, 1, 5, 1});
}

kn_array *positions(void) {
    return kn_from_host(s, NULL, KN_INT64, KN_INTS(6), (int64_t[]){2, 0, 3, 2, 1, 2});
}

static bool names(const char *text, char variable) {
    for (const char *at = text; (at = strchr(at, variable)); at++)
        if ((at == text || !isalpha(at[-1])) && !isalpha(at[1])) return true;
    return false;
}

kn_array *formula(const char *text) {
    kn_array *none = kn_int(s, 0);
    const kn_key key = kn_key_from_seed(1);
    return kn_formula_listed(s, text, 3, "x, v, k",
                             KN_ITEMS(kn_array *, names(text, 'x') ? matrix() : none,
                                      names(text, 'v') ? vector() : none,
                                      names(text, 'k') ? positions() : none),
                             KN_FORMULA_OPTIONS(.key = &key));
}

/* Operations and the planner */

/* It is long enough to start the CPU's threads. */
PROGRAM(first_result, ON_MOCK | ON_GPU | ON_ISOLATED | FROM_COLD | ISOLATED_FROM_COLD) {
    SHOW(kn_sum(s, kn_arange_i64(s, NULL, KN_INT32, 0, 200000, 1), NULL));
}

/* The setting is read once, so it is from cold that this compiles. */
PROGRAM(compiled_tier, FROM_COLD) {
    setenv("KILN_COMPILE", "always", true);
    kn_array *v = vector();
    SHOW(kn_add(s, kn_multiply(s, v, v), v));
    unsetenv("KILN_COMPILE");
}

PROGRAM(cache_on_disk, ONLY_ON_MOCK) {
    setenv("KILN_CACHE_DIR", ".", true);
    for (int i = 0; i < 2; i++) {
        SHOW(kn_negative(s, vector()));
        empty_caches(false);
    }
    setenv("KILN_CACHE_DIR", NO_CACHE, true);
    glob_t entries = {0};
    glob("*.kernel", 0, NULL, &entries);
    for (size_t i = 0; i < entries.gl_pathc; i++) remove(entries.gl_pathv[i]);
    globfree(&entries), remove("kiln-cache-size");
}

FORMULA(creation, ON_MOCK, "eye(3) * linspace(0, 1, 3) + full((3, 3), 2.5)")
FORMULA(views, ON_MOCK, "flip(x.T.reshape(2, 8), 1)[:, ::3] + diagonal(x)[1:]")
FORMULA(reductions, ON_MOCK, "softmax(x, axis=1) / std(x) + argmax(x, axis=0)")
FORMULA(windows, ON_MOCK, "exp(sin(arange(4000.0)))[5:45, None] * ones(64)")
FORMULA(scans, ON_MOCK, "cumsum(arange(20000))[-1] + diff(v, prepend=1)")
FORMULA(gathers, ON_MOCK | ON_GPU | ON_ISOLATED, "v[k] + x[k, k]")
FORMULA(assembly, ON_MOCK, "pad(concat([roll(v, 2), tile(v, 2), k]), 1)")
FORMULA(empty_arrays, ON_MOCK, "concat([sort(v[:0]), exp(v)[3:3]]).sum() + (x[:, :0] @ x[:0]).sum()")
FORMULA(conversions, ON_MOCK, "clip(float32(v) ** 2, 1, 9) + full_like(v, len(v)) + copy(asarray(k, int8))")
FORMULA(rearrangements, ON_MOCK,
        "squeeze(moveaxis(expand_dims(x.mT), 0, 2)) + broadcast_to(ravel(x)[:4], x.shape)")
FORMULA(transposes, ON_MOCK, "(arange(8192).reshape(64, 128) * 1.5).T.copy()[:2]")
FORMULA(moments, ON_MOCK, "logsumexp(v) + var(v, correction=1) + prod(v) + count_nonzero(k) * all(k)")
FORMULA(long_searches, ON_MOCK, "argmin(arange(40000, dtype=int16))")
FORMULA(running_products, ON_MOCK, "cumulative_prod(x, axis=0, include_initial=True)")
FORMULA(normal_functions, ON_MOCK, "ndtri(ndtr(v))")
FORMULA(gathers_along_axes, ON_MOCK, "take_along_axis(x, k[:4, None]) + take(x, 1, axis=0)")
FORMULA(triangles, ON_MOCK, "stack([tril(x), pad(triu(x[:2, :2]), 1, 'reflect'), diagonal_matrix(x[0])])")
FORMULA(repeats, 0, "repeat(v, k)")
FORMULA(masks, 0, "v[v > 1] + nonzero(k == 2)[0]")
FORMULA(lists_and_tuples, ON_MOCK, "a, b = meshgrid(v, [1.5, 2]); a[1, ...] * 2j + (0 < b < 2)")

PROGRAM(several_results_at_once, ON_MOCK) {
    kn_array *taken = kn_take(s, vector(), positions(), 0), *a = kn_exp(s, taken), *b = kn_negative(s, taken);
    INSIST(kn_eval(KN_ARRAYS(a, b)));
    SHOW(kn_take(s, a, kn_argmax(s, b, NULL), 0));
    SHOW(b);
}

/* A chain is cut, and a backlog of sums is worked off, by the operations that build them. */
PROGRAM(long_chains, ON_MOCK) {
    kn_array *x = vector();
    for (int i = 0; i < 100; i++) x = kn_negative(s, x);
    SHOW(x);
}

PROGRAM(backlog, 0) {
    static const int8_t zeros[1 << 16];
    kn_array *x = kn_from_host(s, NULL, KN_INT8, KN_INTS(sizeof zeros), zeros), *any = NULL;
    for (int i = 0; i < 17; i++) any = kn_any(s, x, NULL);
    SHOW(any);
}

/* An index out of range must still be reported, whatever else fails. */
static kn_status read_out_of_range(kn_array *x) {
    double value = 0;
    const kn_status status = kn_item_f64(x, &value);
    if (status == KN_OK || status == KN_ERROR_INDEX) show_bytes(&status, sizeof status);
    return status == KN_ERROR_INDEX ? KN_OK : status;
}

PROGRAM(index_errors, ON_ISOLATED) {
    kn_array *bad = formula("v[k + 3]"), *total = kn_sum(s, kn_take(s, bad, positions(), 0), NULL);
    INSIST(kn_eval(KN_ARRAYS(bad)));
    INSIST(read_out_of_range(total));
}

PROGRAM(between_devices, ON_MOCK | ON_GPU | ON_ISOLATED) {
    kn_device *cpu = NULL;
    INSIST(kn_device_open("cpu", &cpu));
    SHOW(kn_to_device(s, kn_negative(s, kn_to_device(s, vector(), cpu)), NULL));
}

/* Writes. One that fails must change nothing, or else making it again would add twice. */

PROGRAM(writes_in_place, ON_MOCK | ON_GPU) {
    kn_array *x = matrix(), *row = kn_index(s, x, KN_INDEX(KN_AT(0)));
    INSIST(kn_assign(x, KN_INDEX(KN_AT(0)), kn_add(s, kn_index(s, x, KN_INDEX(KN_AT(0))), row)));
    INSIST(kn_assign_view(x, kn_diagonal(s, x, 0), kn_float(s, 2)));
    SHOW(x);
    SHOW(row);
}

PROGRAM(writes_to_a_copy, ON_MOCK) {
    kn_array *x = matrix(), *before = kn_negative(s, x);
    INSIST(kn_assign(x, 0, NULL, kn_add(s, x, kn_matrix_transpose(s, x))));
    INSIST(kn_assign(x, KN_INDEX(KN_RANGE(1, 3)), kn_float(s, 2)));
    SHOW(kn_add(s, x, before));
}

PROGRAM(scatters, ON_MOCK) {
    kn_array *k = positions(), *v = kn_take(s, vector(), k, 0), *added = kn_take(s, vector(), k, 0);
    INSIST(kn_scatter(v, KN_SCATTER_ADD, KN_INDEX(KN_BY(k)), added));
    INSIST(kn_scatter(v, KN_SCATTER_ADD, KN_INDEX(KN_BY(k)), added));
    INSIST(kn_scatter(v, KN_SCATTER_ADD, KN_INDEX(KN_ALL), k));
    SHOW(v);
}

FORMULA(scatters_to_new_arrays, ON_MOCK, "scatter_max(float16(v), k, 2)")
FORMULA(writes_through_a_mask, 0, "v[v > 1] *= -1")
