/* A GPU's sums at positions that are data, with no sort and no wait.
 *
 * Integers add up to the same in any order, so threads may add them atomically. Floats are made integers
 * first, in a unit that each total takes from its largest term. */
#include "ops/build.h"

#include "base/util.h"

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

/* Few totals are kept in several copies, which the terms take by turns. */
static node *integer_totals(call *c, node *terms, node *positions, int64_t extent) {
    if (!(terms = converted(c, terms, KN_INT64))) return NULL;
    const int64_t outer = terms->shape.extents[0], count = terms->shape.extents[1],
                  inner = terms->shape.extents[2];
    const int64_t room = min_i64(UNCROWDED / (outer * extent * inner), count / extent / TERMS_FOR_A_COPY);
    if (room < 2) return folded_from(c, OP_add, weak_int(c, 0), terms, positions, extent);
    const int64_t copies = INT64_C(1) << (63 - __builtin_clzll((uint64_t)room));
    node *copy = binary(c, OP_bitwise_and, positions_along(c, terms->device, &positions->shape, 1),
                        weak_int(c, copies - 1));
    node *spread = binary(c, OP_add, positions, binary(c, OP_multiply, copy, weak_int(c, extent)));
    node *parts = folded_from(c, OP_add, weak_int(c, 0), terms, spread, copies * extent);
    return reduced(c, reshaped(c, parts, &(shape){4, {outer, copies, extent, inner}}), OP_add, 2, false);
}

/* Infinities are counted instead: the positive in a sum's low half, and the negative in its high half. */
static node *in_units(call *c, node *values, node *gaps, double units_in_gap) {
    node *units = binary(c, OP_multiply, binary(c, OP_divide, values, gaps), weak_float(c, units_in_gap));
    node *tally = choose(c, binary(c, OP_greater, values, weak_int(c, 0)), weak_int(c, 1),
                         weak_int(c, INT64_C(1) << 32));
    return choose(c, unary(c, OP_isinf, values), tally, converted(c, unary(c, OP_round, units), KN_INT64));
}

static node *from_tally(call *c, node *tally, node *infinity) {
    node *has_positive = converted(c, converted(c, tally, KN_UINT32), KN_BOOL);
    node *has_negative = binary(c, OP_greater, tally, weak_int(c, UINT32_MAX));
    return choose(c, has_negative,
                  choose(c, has_positive, weak_float(c, NAN), unary(c, OP_negative, infinity)), infinity);
}

static node *float_totals(call *c, node *values, node *positions, int64_t extent) {
    /* The gap between floats at a total's largest term is a power of two, or else infinite or NaN as that is.
     * -0 ranks lowest. It stays the total of no terms, and adding it changes nothing. */
    node *gap =
        unary(c, OP_abs, binary(c, OP_subtract, values, binary(c, OP_nextafter, values, weak_int(c, 0))));
    node *ranked = choose(c, binary(c, OP_equal, values, weak_int(c, 0)), values, gap);
    node *gaps = folded_from(c, OP_maximum, weak_float(c, -0.0), ranked, positions, extent);
    const double units_in_gap =
        ldexp(1, SPARE_BITS - (64 - __builtin_clzll((uint64_t)values->shape.extents[1])));
    node *terms = in_units(c, values, gathered(c, gaps, positions, 1, BOUNDS_CLAMP), units_in_gap);
    node *sums = integer_totals(c, terms, positions, extent);
    node *finite =
        binary(c, OP_multiply,
               binary(c, OP_multiply, converted(c, sums, KN_FLOAT32), weak_float(c, 1 / units_in_gap)), gaps);
    return choose(c, unary(c, OP_isinf, gaps), from_tally(c, sums, gaps),
                  choose(c, binary(c, OP_equal, gaps, weak_int(c, 0)), gaps, finite));
}

node *totals_at(call *c, node *values, node *positions, int64_t extent) {
    if (!positions) return NULL;
    return values->dtype == KN_FLOAT32
               ? float_totals(c, values, positions, extent)
               : converted(c, integer_totals(c, values, positions, extent), values->dtype);
}
