/* A formula's random functions. Each call draws with the key that the parser has set aside for it. */
#include "formula/function.h"

#include "base/util.h"

#include <inttypes.h>
#include <pthread.h>

static kn_key key_of_call(formula *f) {
    if (f->key) return kn_key_skip(kn_key_split(*f->key, f->draw_number), f->key->offset);
    formula_fail(f, f->at, KN_ERROR_VALUE, "%s: a draw needs a key; give one in the formula's options",
                 f->called->name);
    return (kn_key){0};
}

static value drawn(formula *f, const kn_distribution *distribution, value size, value dtype) {
    const integers extents = as_axes(f, size);
    const kn_dtype type = as_dtype(f, dtype);
    return formula_result(
        f, kn_random(f->scope, f->device, type, extents.count, extents.items, distribution, key_of_call(f)));
}

static value run_distribution(formula *f, const value *a) {
    kn_distribution distribution = *KN_DISTRIBUTION((kn_distribution_kind)f->called->variant);
    int count = 0;
    for (; kn_distribution_parameter(distribution.kind, count); count++)
        distribution.parameters[count] = as_optional_operand(f, a[count]);
    return drawn(f, &distribution, a[count], a[count + 1]);
}

static value run_standard(formula *f, const value *a) {
    return drawn(f, KN_DISTRIBUTION((kn_distribution_kind)f->called->variant), a[0], a[1]);
}

static value run_integers(formula *f, const value *a) {
    const bool has_low = a[1].kind != VALUE_NONE;
    kn_array *low = has_low ? as_operand(f, a[0]) : kn_int(f->scope, 0), *high = as_operand(f, a[has_low]);
    return drawn(f, KN_DISTRIBUTION(as_flag(f, a[4]) ? KN_INTEGERS_INCLUSIVE : KN_INTEGERS, low, high), a[2],
                 a[3]);
}

/* The slices along an axis of an array, or else the numbers below `count`. */
typedef struct population {
    kn_array *items;
    int64_t axis, count;
} population;

static population as_population(formula *f, value x, value axis) {
    if (value_is_integer(x)) return (population){.count = as_integer(f, x)};
    population p = {as_array(f, x), as_integer(f, axis), 0};
    const int ndim = kn_array_ndim(p.items);
    if (p.axis >= -ndim && p.axis < ndim) p.count = kn_array_shape(p.items)[(p.axis + ndim) % ndim];
    else
        formula_fail(f, f->at, KN_ERROR_VALUE, "%s: axis %" PRId64 " is out of range for %d dimensions",
                     f->called->name, p.axis, ndim);
    return p;
}

static value members_at(formula *f, population p, kn_array *positions) {
    return formula_result(f, p.items ? kn_take(f->scope, p.items, positions, p.axis) : positions);
}

static value run_permutation(formula *f, const value *a) {
    const population p = as_population(f, a[0], a[1]);
    const kn_key key = key_of_call(f);
    return f->status == KN_OK ? members_at(f, p, kn_permutation(f->scope, f->device, p.count, key))
                              : (value){0};
}

static value run_choice(formula *f, const value *a) {
    const population p = as_population(f, a[0], a[4]);
    const integers extents = as_axes(f, a[1]);
    const bool replaces = as_flag(f, a[2]);
    kn_array *weights = as_optional_operand(f, a[3]);
    const kn_key key = key_of_call(f);
    if (weights && kn_array_size(weights) != p.count)
        formula_fail(f, a[3].at, KN_ERROR_VALUE, "choice: p has %" PRId64 " weights for %" PRId64 " items",
                     kn_array_size(weights), p.count);
    if (replaces && p.count < 1)
        formula_fail(f, a[0].at, KN_ERROR_VALUE, "choice: a has nothing to choose from");
    if (f->status != KN_OK) return (value){0};

    kn_scope *s = f->scope;
    if (replaces) {
        const kn_distribution *how = weights ? KN_DISTRIBUTION(KN_DISCRETE, weights)
                                             : KN_DISTRIBUTION(KN_INTEGERS, kn_int(s, 0), kn_int(s, p.count));
        return members_at(f, p, kn_random(s, f->device, KN_INT64, extents.count, extents.items, how, key));
    }
    kn_array *room = formula_result(f, kn_zeros(s, f->device, KN_INT64, extents.count, extents.items)).array;
    if (!room) return (value){0};
    kn_array *chosen = kn_choice(s, f->device, p.count, kn_array_size(room), weights, key);
    return members_at(f, p, kn_reshape(s, chosen, extents.count, extents.items));
}

static value run_permuted(formula *f, const value *a) {
    int64_t axis = 0;
    kn_array *x = as_array(f, a[0]), *lines = as_array_along(f, formula_result(f, x), a[1], &axis);
    kn_array *shuffled = formula_result(f, kn_permuted(f->scope, lines, axis, key_of_call(f))).array;
    return formula_result(f, kn_reshape(f->scope, shuffled, kn_array_ndim(x), kn_array_shape(x)));
}

static value run_multivariate_normal(formula *f, const value *a) {
    const integers extents = as_axes(f, a[2]);
    const kn_dtype dtype = as_dtype(f, a[3]);
    const bool by_cholesky = as_choice(f, a[4], "'cholesky', 'svd' or 'eigh'") == 0;
    return formula_result(
        f, kn_multivariate_normal(f->scope, as_array(f, a[0]), as_array(f, a[1]), extents.count,
                                  extents.items, key_of_call(f),
                                  KN_MULTIVARIATE_NORMAL(.dtype = dtype, .cholesky = by_cholesky)));
}

static value run_dirichlet(formula *f, const value *a) {
    const integers extents = as_axes(f, a[1]);
    return formula_result(f, kn_dirichlet(f->scope, as_array(f, a[0]), as_dtype(f, a[2]), extents.count,
                                          extents.items, key_of_call(f)));
}

static value run_sharing(formula *f, const value *a) {
    const integers extents = as_axes(f, a[2]);
    kn_array *first = as_array(f, a[0]), *second = as_array(f, a[1]);
    return formula_result(f, (f->called->variant ? kn_multinomial : kn_multivariate_hypergeometric)(
                                 f->scope, first, second, extents.count, extents.items, key_of_call(f)));
}

static value run_sobol(formula *f, const value *a) {
    const int64_t count = as_integer(f, a[0]), dimensions = as_integer(f, a[1]);
    const kn_dtype dtype = as_dtype(f, a[2]);
    const bool is_scrambled = as_flag(f, a[3]), is_normal = as_flag(f, a[4]);
    const kn_key key = is_scrambled || f->key ? key_of_call(f) : (kn_key){0};
    return formula_result(f, kn_sobol(f->scope, f->device, dtype, count, dimensions, key,
                                      KN_SOBOL(.normal = is_normal, .unscrambled = !is_scrambled)));
}

static const function numpy_functions[] = {
    {"random", "size=None, dtype=None", run_standard, KN_UNIFORM},
    {"standard_normal", "size=None, dtype=None", run_standard, KN_NORMAL},
    {"standard_exponential", "size=None, dtype=None", run_standard, KN_EXPONENTIAL},
    {"standard_cauchy", "size=None, dtype=None", run_standard, KN_CAUCHY},
    {"integers", "low, high=None, size=None, dtype=None, endpoint=False", run_integers, 0},
    {"permutation", "x, axis=0", run_permutation, 0},
    {"choice", "a, size=None, replace=True, p=None, axis=0", run_choice, 0},
    {"permuted", "x, axis=None", run_permuted, 0},
    {"multivariate_normal", "mean, cov, size=None, dtype=None, *, method='svd'", run_multivariate_normal, 0},
    {"dirichlet", "alpha, size=None, dtype=None", run_dirichlet, 0},
    {"multinomial", "n, pvals, size=None", run_sharing, true},
    {"multivariate_hypergeometric", "colors, nsample, size=None", run_sharing, false},
    {"sobol", "n, d, dtype=None, *, scramble=True, normal=False", run_sobol, 0},
};

enum { MOST_DISTRIBUTIONS = 48, SIGNATURE_BYTES = 128 };
static char signatures[MOST_DISTRIBUTIONS][SIGNATURE_BYTES];

/* None leaves a parameter to kn_random, which knows its default or that it is required. */
static void write_signatures(void) {
    for (kn_distribution_kind kind = KN_BITS; (int)kind < MOST_DISTRIBUTIONS; kind++) {
        char *at = signatures[kind];
        const char *end = at + SIGNATURE_BYTES;
        for (int i = 0; kn_distribution_parameter(kind, i); i++)
            at += snprintf(at, (size_t)(end - at), "%s=None, ", kn_distribution_parameter(kind, i));
        snprintf(at, (size_t)(end - at), "size=None, dtype=None");
    }
}

bool find_random_function(span name, function *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (int i = 0; i < LENGTH(numpy_functions); i++)
        if (span_is(name, numpy_functions[i].name)) return *out = numpy_functions[i], true;
    for (kn_distribution_kind kind = KN_BITS; (int)kind < MOST_DISTRIBUTIONS && kn_distribution_name(kind);
         kind++) {
        if (!span_is(name, kn_distribution_name(kind))) continue;
        pthread_once(&once, write_signatures);
        *out = (function){kn_distribution_name(kind), signatures[kind], run_distribution, (int)kind};
        return true;
    }
    return false;
}

void visit_random_names(name_visitor *visit, void *context) {
    for (int i = 0; i < LENGTH(numpy_functions); i++) visit(span_of(numpy_functions[i].name), context);
    for (kn_distribution_kind kind = KN_BITS; kn_distribution_name(kind); kind++)
        visit(span_of(kn_distribution_name(kind)), context);
}
