/* A GPU's sums at positions that are data, with no sort and no wait.
 *
 * Integers add up to the same in any order, so threads may add them atomically. Floats are made integers
 * first. Where the totals are few, each has a sum for every band of exponents, and is exact. Otherwise a
 * first pass finds each total's largest term, which sets its unit. */
#include "ops/build.h"

#include "base/util.h"

#include <float.h>
#include <math.h>

enum {
    SPARSEST = 4,           /* totals for each term; beyond that, a sort of the terms costs less */
    UNCROWDED = 1 << 16,    /* totals; additions to one address take turns */
    TERMS_FOR_A_COPY = 256, /* of each total */
    SPARE_BITS = 62 - 24    /* of a sum, beside its largest term's digits */
};

bool can_total_atomically(const node *values, int64_t extent) {
    const int64_t count = values->shape.extents[1];
    return values->device->facts.adds_atomically && count <= INT32_MAX && extent / SPARSEST <= count &&
           (values->dtype == KN_FLOAT32 || dtype_kind_of(values->dtype) == KIND_INTEGER);
}

static node *folded_from(call *c, op fold, node *start, node *values, node *positions, int64_t extent) {
    if (!values) return NULL;
    const shape s = {3, {values->shape.extents[0], extent, values->shape.extents[2]}};
    return folded_at(c, filled(c, values->device, values->dtype, &s, start), positions, values, fold);
}

/* Few totals are kept in several copies, which the terms take by turns. Most terms go to `busy` of them. */
static node *integer_totals(call *c, node *terms, node *positions, int64_t extent, int64_t busy) {
    if (!(terms = converted(c, terms, KN_INT64)) || !positions) return NULL;
    const int64_t outer = terms->shape.extents[0], count = terms->shape.extents[1],
                  inner = terms->shape.extents[2];
    const int64_t room =
        min_i64(UNCROWDED / (outer * busy * inner), count / max_i64(busy * TERMS_FOR_A_COPY, extent));
    if (room < 2) return folded_from(c, OP_add, weak_int(c, 0), terms, positions, extent);
    const int64_t copies = INT64_C(1) << (63 - __builtin_clzll((uint64_t)room));
    node *copy = binary(c, OP_bitwise_and, positions_along(c, terms->device, &positions->shape, 1),
                        weak_int(c, copies - 1));
    node *spread = binary(c, OP_add, positions, binary(c, OP_multiply, copy, weak_int(c, extent)));
    node *parts = folded_from(c, OP_add, weak_int(c, 0), terms, spread, copies * extent);
    return reduced(c, reshaped(c, parts, &(shape){4, {outer, copies, extent, inner}}), OP_add, 2, false);
}

/* Infinities are counted instead: the positive in a sum's low half, and the negative in its high half. */
static node *tally_of(call *c, node *values) {
    return choose(c, binary(c, OP_greater, values, weak_int(c, 0)), weak_int(c, 1),
                  weak_int(c, INT64_C(1) << 32));
}

static node *in_units(call *c, node *values, node *gaps, double units_in_gap) {
    node *units = binary(c, OP_multiply, binary(c, OP_divide, values, gaps), weak_float(c, units_in_gap));
    return choose(c, unary(c, OP_isinf, values), tally_of(c, values),
                  converted(c, unary(c, OP_round, units), KN_INT64));
}

static node *from_tally(call *c, node *tally, node *infinity) {
    node *has_positive = converted(c, converted(c, tally, KN_UINT32), KN_BOOL);
    node *has_negative = binary(c, OP_greater, tally, weak_int(c, UINT32_MAX));
    return choose(c, has_negative,
                  choose(c, has_positive, weak_float(c, NAN), unary(c, OP_negative, infinity)), infinity);
}

static node *totals_in_two_passes(call *c, node *values, node *positions, int64_t extent) {
    /* The gap between floats at a total's largest term is a power of two, or else infinite or NaN as that is.
     * -0 ranks lowest. It stays the total of no terms, and adding it changes nothing. */
    node *gap =
        unary(c, OP_abs, binary(c, OP_subtract, values, binary(c, OP_nextafter, values, weak_int(c, 0))));
    node *ranked = choose(c, binary(c, OP_equal, values, weak_int(c, 0)), values, gap);
    node *gaps = folded_from(c, OP_maximum, weak_float(c, -0.0), ranked, positions, extent);
    const double units_in_gap =
        ldexp(1, SPARE_BITS - (64 - __builtin_clzll((uint64_t)values->shape.extents[1])));
    node *terms = in_units(c, values, gathered(c, gaps, positions, 1, BOUNDS_CLAMP), units_in_gap);
    node *sums = integer_totals(c, terms, positions, extent, extent);
    node *finite =
        binary(c, OP_multiply,
               binary(c, OP_multiply, converted(c, sums, KN_FLOAT32), weak_float(c, 1 / units_in_gap)), gaps);
    return choose(c, unary(c, OP_isinf, gaps), from_tally(c, sums, gaps),
                  choose(c, binary(c, OP_equal, gaps, weak_int(c, 0)), gaps, finite));
}

/* The terms whose exponents lie in one band are whole numbers of its unit, and their sum fits 63 bits. */
typedef struct bands {
    int64_t width, count;
} bands;

static bands bands_for(int64_t terms) {
    const int64_t width = SPARE_BITS + 2 - (64 - __builtin_clzll((uint64_t)terms | 1));
    return (bands){width, divide_up(FLT_MAX_EXP - FLT_MIN_EXP + 1, width)};
}

static node *exponent_of_unit(call *c, node *band, bands all) {
    return binary(c, OP_add, binary(c, OP_multiply, band, weak_int(c, all.width)),
                  weak_int(c, FLT_MIN_EXP - FLT_MANT_DIG));
}

/* Shaped (outer, band, sign, extent, inner). The signs are kept apart, so a sum of 0 had no terms. After the
 * last band come a tally, in which NaN is both infinities, and the number of terms that are +0. */
static node *sums_in_bands(call *c, node *values, node *positions, int64_t extent, bands all) {
    node *zero = weak_int(c, 0), *is_finite = unary(c, OP_isfinite, values),
         *is_zero = binary(c, OP_equal, values, zero);
    node *above_least =
        binary(c, OP_subtract, unary(c, OP_exponent, values), weak_float(c, FLT_MIN_EXP - 0.5));
    node *band = unary(c, OP_floor,
                       binary(c, OP_multiply, binary(c, OP_maximum, above_least, zero),
                              weak_float(c, 1 / (double)all.width)));
    node *units =
        binary(c, OP_ldexp, unary(c, OP_abs, values), unary(c, OP_negative, exponent_of_unit(c, band, all)));
    node *is_negative = unary(c, OP_signbit, values);
    node *tally =
        choose(c, unary(c, OP_isnan, values), weak_int(c, (INT64_C(1) << 32) + 1), tally_of(c, values));
    node *terms = choose(c, is_zero, converted(c, unary(c, OP_logical_not, is_negative), KN_INT64),
                         choose(c, is_finite, converted(c, units, KN_INT64), tally));
    node *slot = converted(
        c, binary(c, OP_add, binary(c, OP_add, band, band), converted(c, is_negative, KN_FLOAT32)), KN_INT32);
    slot = choose(c, is_zero, weak_int(c, 2 * all.count + 1),
                  choose(c, is_finite, slot, weak_int(c, 2 * all.count)));
    node *spread = binary(c, OP_add, positions,
                          binary(c, OP_multiply, converted(c, slot, KN_INT64), weak_int(c, extent)));
    const shape s = {5, {values->shape.extents[0], all.count + 1, 2, extent, values->shape.extents[2]}};
    return reshaped(c, integer_totals(c, terms, spread, 2 * (all.count + 1) * extent, extent), &s);
}

static node *totals_in_one_pass(call *c, node *values, node *positions, int64_t extent, bands all) {
    enum { BAND = 1, SIGN = 2, BOTH = 1 << BAND | 1 << SIGN };
    node *sums = sums_in_bands(c, values, positions, extent, all);
    node *positive = sliced(c, sums, SIGN, 0, 1, 1),
         *net = binary(c, OP_subtract, positive, sliced(c, sums, SIGN, 1, 1, 1));
    node *band = converted(c, positions_along(c, values->device, &(shape){5, {1, all.count, 1, 1, 1}}, BAND),
                           KN_FLOAT64);
    node *parts = binary(c, OP_ldexp, converted(c, sliced(c, net, BAND, 0, all.count, 1), KN_FLOAT64),
                         exponent_of_unit(c, band, all));
    node *finite = converted(c, reduced(c, parts, OP_add, BOTH, false), KN_FLOAT32);
    node *tally = without_unit_axes(c, sliced(c, positive, BAND, all.count, 1, 1), BOTH);
    node *has_terms = converted(
        c, reduced(c, reduced(c, sums, OP_maximum, 1 << SIGN, true), OP_maximum, BOTH, false), KN_BOOL);
    node *infinity = converted_on(c, weak_float(c, INFINITY), KN_FLOAT32, values->device);
    return choose(c, converted(c, tally, KN_BOOL), from_tally(c, tally, infinity),
                  choose(c, has_terms, finite, weak_float(c, -0.0)));
}

/* One pass spares a random access for each term, and costs a table, which may be as large as the terms. */
node *totals_at(call *c, node *values, node *positions, int64_t extent) {
    if (!positions) return NULL;
    if (values->dtype != KN_FLOAT32)
        return converted(c, integer_totals(c, values, positions, extent, extent), values->dtype);
    const int64_t count = values->shape.extents[1];
    const bands all = bands_for(count);
    return values->device->facts.has_float64 && 2 * (all.count + 1) * extent <= count
               ? totals_in_one_pass(c, values, positions, extent, all)
               : totals_in_two_passes(c, values, positions, extent);
}
