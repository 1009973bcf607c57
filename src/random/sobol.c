/* Sobol points, in Gray-code order, with Matousek's linear scrambling and a digital shift.
 *
 * All of that is linear in the bits of a point's number, so a coordinate is the exclusive or of one table
 * entry for each four of them. */
#include "base/portable.h"
#include "graph/recorder.h"
#include "random/draw.h"

#include "kernels/philox.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BITS = 32, NIBBLE = 4, NIBBLE_VALUES = 16, HIGHEST_DEGREE = 13 };

/* For each dimension but the first: a primitive polynomial's bits, then its initial direction numbers. */
static const uint16_t seeds[KN_SOBOL_MAX_DIMENSIONS - 1][1 + HIGHEST_DEGREE] = {
#include "random/sobol_directions.inc"
};

static void direction_numbers(int64_t dimension, uint32_t *directions) {
    const uint16_t *seed = seeds[dimension ? dimension - 1 : 0];
    const int degree = dimension ? 31 - __builtin_clz(seed[0]) : BITS;
    for (int bit = 0; bit < BITS; bit++) {
        if (bit < degree) {
            directions[bit] = (uint32_t)(dimension ? seed[1 + bit] : 1) << (BITS - 1 - bit);
            continue;
        }
        directions[bit] = directions[bit - degree] >> degree;
        for (int back = 1; back <= degree; back++)
            if (seed[0] >> (degree - back) & 1) directions[bit] ^= directions[bit - back];
    }
}

/* Multiplies by a random triangular matrix with ones on its diagonal, and gives the shift. */
static uint32_t scramble(uint64_t key, int64_t dimension, uint32_t *directions, int count) {
    enum { BLOCKS = BITS / 4 };
    kn_philox_block random[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        random[i] = kn_philox(key, (uint64_t)(dimension * BLOCKS + i), DOMAIN_SCRAMBLE);
    for (int i = 0; i < count; i++) {
        uint32_t mixed = directions[i];
        for (int bit = 1; bit < BITS; bit++)
            mixed ^= (directions[i] >> bit & 1) * (random[bit / 4].words[bit % 4] >> (BITS - bit));
        directions[i] = mixed;
    }
    return random[0].words[0]; /* the lowest bit has none beneath it to mix into, so its word is free */
}

/* Of shape (nibbles * NIBBLE_VALUES, dimensions). */
static uint32_t *nibble_tables(int nibbles, int64_t dimensions, const kn_key *key) {
    uint32_t *tables = malloc((size_t)(dimensions * nibbles * NIBBLE_VALUES) * sizeof *tables);
    for (int64_t d = 0; tables && d < dimensions; d++) {
        uint32_t directions[BITS];
        direction_numbers(d, directions);
        const uint32_t shift = key ? scramble(key->bits, d, directions, nibbles * NIBBLE) : 0;
        for (int bit = BITS - 1; bit > 0; bit--) directions[bit] ^= directions[bit - 1]; /* the Gray code */
        for (int row = 0; row < nibbles * NIBBLE_VALUES; row++) {
            const int value = row % NIBBLE_VALUES,
                      lowest = row / NIBBLE_VALUES * NIBBLE + __builtin_ctz(value | NIBBLE_VALUES);
            tables[row * dimensions + d] =
                value ? tables[(row & (row - 1)) * dimensions + d] ^ directions[lowest]
                : row ? 0
                      : shift;
        }
    }
    return tables;
}

static node *sobol_bits(call *c, const draw *d, bool scrambled) {
    const int64_t count = d->shape.extents[0], dimensions = d->shape.extents[1];
    int nibbles = 2;
    if (scrambled && recorder_knows_key(d->key.bits) &&
        !call_check(c, recorder_allows("use its key for this, since it is worked out on the host")))
        return NULL;
    while (nibbles < BITS / NIBBLE && d->key.offset + (uint64_t)count > UINT64_C(1) << nibbles * NIBBLE)
        nibbles += 2;
    const shape all = {2, {(int64_t)nibbles * NIBBLE_VALUES, dimensions}};
    node *tables = table_of(c, d->device, KN_UINT32, &all,
                            nibble_tables(nibbles, dimensions, scrambled ? &d->key : NULL));
    node *number = binary(c, OP_add, positions_along(c, d->device, &(shape){2, {count, 1}}, 0),
                          weak_int(c, (int64_t)d->key.offset));
    node *bits = NULL, *mask = weak_int(c, NIBBLE_VALUES - 1);
    for (int64_t i = 0; i < nibbles; i++) {
        node *nibble = binary(c, OP_bitwise_and,
                              binary(c, OP_bitwise_right_shift, number, weak_int(c, i * NIBBLE)), mask);
        node *part =
            gathered(c, sliced(c, tables, 0, i * NIBBLE_VALUES, NIBBLE_VALUES, 1), nibble, 0, BOUNDS_KNOWN);
        bits = i ? binary(c, OP_bitwise_xor, bits, part) : part;
    }
    return bits;
}

kn_array *kn_sobol(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t count, int64_t dimensions,
                   kn_key key, const kn_sobol_options *options) {
    BEGIN_CALL(scope, "sobol");
    kn_sobol_options o;
    draw d = {device, dtype, {2, {count, dimensions}}, key, {NULL}};
    if (dimensions < 1 || dimensions > KN_SOBOL_MAX_DIMENSIONS)
        call_record_failure(c, KN_ERROR_VALUE, "dimensions is %" PRId64 ", not from 1 to %d", dimensions,
                            KN_SOBOL_MAX_DIMENSIONS);
    if (count < 0 || key.offset > UINT64_C(1) << BITS || (uint64_t)count > (UINT64_C(1) << BITS) - key.offset)
        call_record_failure(c, KN_ERROR_VALUE,
                            "count is %" PRId64 " from point %" PRIu64 " on, but there are 2^32 points",
                            count, key.offset);
    if (call_dtype(c, &d.dtype, KN_FLOAT64) && d.dtype != KN_FLOAT32 && d.dtype != KN_FLOAT64)
        call_record_failure(c, KN_ERROR_TYPE, "it cannot be drawn as %s", kn_dtype_name(d.dtype));
    if (!call_options(c, options, &o, sizeof o) || !call_device(c, &d.device)) return call_result(c, NULL);

    node *bits = sobol_bits(c, &d, !o.unscrambled);
    if (d.dtype == KN_FLOAT64) {
        bits = binary(c, OP_bitwise_left_shift, converted(c, bits, KN_UINT64), weak_int(c, BITS));
        if (!o.unscrambled)
            bits =
                binary(c, OP_bitwise_or, bits, weak_int(c, INT64_C(1) << (BITS - 1))); /* the cell's middle */
    }
    return call_result(c, o.normal ? normal_from_bits(c, bits) : unit_interval(c, bits, d.dtype));
}
