/* Drawing by weight with Walker's alias method: one 64-bit word and one table entry for each draw.
 *
 * The table's size is a power of two. A word's low bits choose a column, whose entry holds a threshold in its
 * high bits and the column's alias in its low ones. The word's high bits then choose between the two. */
#include "random/draw.h"

#include "exec/read.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void scale_weights(call *c, double *weights, int64_t count) {
    double greatest = 0;
    for (int64_t i = 0; i < count && c->status == KN_OK; i++) {
        if (!(weights[i] >= 0) || isinf(weights[i]))
            call_record_failure(c, KN_ERROR_VALUE,
                                "weights must be finite and not negative, but number %" PRId64 " is not", i);
        if (weights[i] > greatest) greatest = weights[i];
    }
    if (greatest == 0) call_record_failure(c, KN_ERROR_VALUE, "none of the weights is positive");
    for (int64_t i = 0; i < count && c->status == KN_OK; i++) weights[i] /= greatest;
}

double *weights_on_host(call *c, node *weights) {
    if (weights->shape.ndim != 1)
        call_record_failure(c, KN_ERROR_VALUE, "weights must be a vector, not of shape %s",
                            SHAPE_TEXT(&weights->shape));
    if (dtype_is_complex(weights->dtype)) call_record_failure(c, KN_ERROR_TYPE, "weights must be real");
    node *wide = converted(c, weights, KN_FLOAT64);
    double *values = wide ? calloc((size_t)wide->size + 1, sizeof *values) : NULL;
    if (!values) call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
    else if (call_check(c, read_to_host(wide, values))) scale_weights(c, values, wide->size);
    if (c->status == KN_OK) return values;
    free(values);
    return NULL;
}

/* Whole numbers that add up to 2^63, so that filling the columns is exact and a weight of 0 is never drawn.
 * The heaviest takes what rounding leaves over. */
static void share_out(uint64_t *masses, const double *weights, int64_t count) {
    double total = 0, lost = 0;
    int64_t heaviest = 0;
    for (int64_t i = 0; i < count; i++) { /* Kahan's sum */
        const double term = weights[i] - lost, next = total + term;
        lost = (next - total) - term, total = next;
        if (weights[i] > weights[heaviest]) heaviest = i;
    }
    uint64_t left = UINT64_C(1) << 63;
    for (int64_t i = 0; i < count; i++) left -= masses[i] = (uint64_t)(weights[i] * (0x1p63 / total) + 0.5);
    masses[heaviest] += left;
}

/* Sweeps the light columns and the heavy ones in step, topping each light one up from the present heavy one.
 * A heavy column that this leaves light is topped up from the next. */
static void fill_columns(uint64_t *entries, uint64_t *masses, uint64_t columns) {
    const uint64_t full = (UINT64_C(1) << 63) / columns;
    for (uint64_t i = 0; i < columns; i++) entries[i] = i;
    uint64_t heavy = 0;
    for (uint64_t next = 0; next < columns; next++) {
        for (uint64_t light = next; masses[light] < full;) {
            while (masses[heavy] <= full) heavy++;
            entries[light] = 2 * masses[light] * columns | heavy;
            masses[heavy] -= full - masses[light];
            masses[light] = full;
            if (heavy < next) light = heavy;
        }
    }
}

node *drawn_by_weight(call *c, const draw *d, const double *weights, int64_t count) {
    int64_t columns = 2;
    while (columns < count) columns *= 2;
    uint64_t *masses = calloc((size_t)columns, sizeof *masses);
    uint64_t *entries = masses ? malloc((size_t)columns * sizeof *entries) : NULL;
    if (entries) {
        share_out(masses, weights, count);
        fill_columns(entries, masses, (uint64_t)columns);
    }
    free(masses);
    node *table = table_of(c, d->device, KN_UINT64, &(shape){1, {columns}}, entries);

    const kn_dtype position = columns <= INT32_MAX ? KN_INT32 : KN_INT64;
    node *word = flattened(c, random_bits(c, d, KN_UINT64)), *low_bits = weak_int(c, columns - 1);
    node *column = binary(c, OP_bitwise_and, converted(c, word, position), low_bits);
    node *entry = gathered(c, table, column, 0, BOUNDS_KNOWN);
    node *stays = binary(c, OP_less, binary(c, OP_bitwise_or, word, low_bits), entry);
    return reshaped(
        c, choose(c, stays, column, binary(c, OP_bitwise_and, converted(c, entry, position), low_bits)),
        &d->shape);
}
