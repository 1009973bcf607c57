/* The body of loops_sort.c, for one type of WORD.
 *
 * Words are dealt out by their leading digit until the runs are short. Those go through a sorting network a
 * strip of runs at a time, one in each lane, which takes only minimum and maximum and no shuffles. */

/* Written as choices, these loops come out with branches and no vectors. */
#define ONES_IF(condition) (-(WORD)(condition))

#define BY_ELEMENT_TYPE(X)     \
    switch (coding->bytes) {   \
    case 1: X(uint8_t) break;  \
    case 2: X(uint16_t) break; \
    case 4: X(uint32_t) break; \
    default: X(WORD) break;    \
    }

static bool FOR_THIS_WORD(encode)(const key_coding *coding, void *words, const void *elements, size_t count) {
    const WORD magnitude = (WORD)coding->magnitude, infinity = (WORD)coding->infinity,
               toggle = (WORD)coding->toggle, negative_zero = magnitude ? magnitude + 1 : 0;
    WORD *restrict out = words;
    WORD changed = 0;
#define ENCODE(T)                                                                                        \
    for (size_t i = 0; i < count; i++) {                                                                 \
        const WORD bits = ((const T *)elements)[i], is_nan = ONES_IF((bits & magnitude) > infinity);     \
        const WORD canonical = (bits & ~is_nan & ONES_IF(bits != negative_zero)) | (magnitude & is_nan); \
        changed |= canonical ^ bits;                                                                     \
        out[i] = canonical ^ (magnitude & ONES_IF(canonical > magnitude)) ^ toggle;                      \
    }
    BY_ELEMENT_TYPE(ENCODE)
    return changed != 0;
}

static void FOR_THIS_WORD(decode)(const key_coding *coding, void *elements, const void *words, size_t count) {
    const WORD magnitude = (WORD)coding->magnitude, toggle = (WORD)coding->toggle;
    const WORD *restrict in = words;
#define DECODE(T)                                                                 \
    for (size_t i = 0; i < count; i++) {                                          \
        const WORD bits = in[i] ^ toggle;                                         \
        ((T *)elements)[i] = (T)(bits ^ (magnitude & ONES_IF(bits > magnitude))); \
    }
    BY_ELEMENT_TYPE(DECODE)
}

static void FOR_THIS_WORD(place)(uint32_t *restrict places, const void *words, size_t count,
                                 key_range range) {
    const WORD *restrict in = words;
    const WORD least = (WORD)range.least, most = (WORD)range.most;
    const int bits = 8 * sizeof(WORD), scale = bits - bit_length((most - least) | 1);
    for (size_t i = 0; i < count; i++) {
        const WORD raised = in[i] < least ? least : in[i], clamped = raised > most ? most : raised;
        places[i] = (uint32_t)((clamped - least) << scale >> (bits - 32));
    }
}

/* Short runs that wait for the network. */
#define BATCH struct FOR_THIS_WORD(batch)
BATCH {
    const WORD *from[STRIP];
    WORD *to[STRIP];
    size_t lengths[STRIP], count, longest;
};

/* Batcher's merge exchange, which works for any length. */
static void FOR_THIS_WORD(sort_lanes)(WORD (*strips)[STRIP], size_t length) {
    const size_t half = (size_t)1 << bit_length(length - 1) >> 1;
    for (size_t bit = half; bit > 0; bit /= 2)
        for (size_t apart = bit, side = 0, next = half;; apart = next - bit, side = bit, next /= 2) {
            for (size_t i = side; i + apart < length; i = (((i | bit) + 1) & ~bit) | side) {
                WORD *low = strips[i], *high = strips[i + apart];
                EACH_LANE(lane) {
                    const WORD a = low[lane], b = high[lane];
                    low[lane] = a < b ? a : b;
                    high[lane] = a < b ? b : a;
                }
            }
            if (next == bit) break;
        }
}

static void FOR_THIS_WORD(flush)(BATCH *batch) {
    if (!batch->count) return;
    _Alignas(64) WORD strips[LONGEST_LANE][STRIP];
    memset(strips, 0xff, batch->longest * sizeof *strips);
    for (size_t lane = 0; lane < batch->count; lane++) {
        const WORD *from = batch->from[lane];
        for (size_t i = 0, length = batch->lengths[lane]; i < length; i++) strips[i][lane] = from[i];
    }
    FOR_THIS_WORD(sort_lanes)(strips, batch->longest);
    for (size_t lane = 0; lane < batch->count; lane++) {
        WORD *to = batch->to[lane];
        for (size_t i = 0, length = batch->lengths[lane]; i < length; i++) to[i] = strips[i][lane];
    }
    batch->count = batch->longest = 0;
}

static inline void FOR_THIS_WORD(defer)(BATCH *batch, const WORD *from, WORD *to, size_t length) {
    if (!length) return;
    batch->from[batch->count] = from, batch->to[batch->count] = to, batch->lengths[batch->count] = length;
    if (length > batch->longest) batch->longest = length;
    if (++batch->count == STRIP) FOR_THIS_WORD(flush)(batch);
}

/* Leaves in `ends` where the words with each digit end. */
static void FOR_THIS_WORD(deal)(const WORD *from, WORD *to, size_t length, WORD least, int shift,
                                size_t *ends, size_t digits) {
    const size_t grouped = length - length % SORT_GROUP;
    size_t at[SORT_GROUP];
    memset(ends, 0, digits * sizeof *ends);
    for (size_t i = 0; i < grouped; i += SORT_GROUP) {
        EACH_IN_GROUP(j) at[j] = (from[i + j] - least) >> shift;
        EACH_IN_GROUP(j) ends[at[j]]++;
    }
    for (size_t i = grouped; i < length; i++) ends[(from[i] - least) >> shift]++;
    for (size_t digit = 0, start = 0; digit < digits; digit++) {
        const size_t count = ends[digit];
        ends[digit] = start;
        start += count;
    }
    for (size_t i = 0; i < grouped; i += SORT_GROUP) {
        EACH_IN_GROUP(j) at[j] = (from[i + j] - least) >> shift;
        EACH_IN_GROUP(j) at[j] = ends[at[j]]++;
        EACH_IN_GROUP(j) to[at[j]] = from[i + j];
    }
    for (size_t i = grouped; i < length; i++) to[ends[(from[i] - least) >> shift]++] = from[i];
}

/* The result is `from` or `other`. Each level consumes at least 4 bits, which bounds the recursion. */
static void FOR_THIS_WORD(sort_run)(BATCH *batch, WORD *from, WORD *other, WORD *result, size_t *ends,
                                    size_t length) {
    WORD least = from[0], most = from[0], descents = 0;
    for (size_t i = 1; i < length; i++) {
        least = from[i] < least ? from[i] : least;
        most = from[i] > most ? from[i] : most;
        descents |= from[i] < from[i - 1];
    }
    if (!descents) {
        if (result != from) memcpy(result, from, length * sizeof *from);
        return;
    }
    const int digit_bits = (int)min_i64(bit_length(length) - 3, MOST_DIGIT_BITS),
              shift = (int)max_i64(bit_length(most - least) - digit_bits, 0);
    const size_t digits = (size_t)((most - least) >> shift) + 1;
    FOR_THIS_WORD(deal)(from, other, length, least, shift, ends, digits);
    if (shift == 0) {
        if (result != other) memcpy(result, other, length * sizeof *from);
        return;
    }
    size_t first = 0; /* neighbouring digits share a run, to fill the lanes */
    for (size_t digit = 0, start = 0; digit < digits; start = ends[digit++]) {
        if (ends[digit] - first <= SHORT_RUN) continue;
        FOR_THIS_WORD(defer)(batch, other + first, result + first, start - first);
        first = start;
        if (ends[digit] - start <= SHORT_RUN) continue;
        FOR_THIS_WORD(sort_run)
        (batch, other + start, from + start, result + start, ends + digits, ends[digit] - start);
        first = ends[digit];
    }
    FOR_THIS_WORD(defer)(batch, other + first, result + first, length - first);
}

static void FOR_THIS_WORD(sort)(void *words, void *spare, size_t *counters, size_t rows, size_t length) {
    BATCH batch;
    batch.count = batch.longest = 0;
    for (size_t at = 0; at < rows * length; at += length) {
        WORD *row = (WORD *)words + at;
        if (length <= LONGEST_LANE) FOR_THIS_WORD(defer)(&batch, row, row, length);
        else FOR_THIS_WORD(sort_run)(&batch, row, (WORD *)spare + at, row, counters, length);
    }
    FOR_THIS_WORD(flush)(&batch);
}
