/* Sorting rows on one thread. Elements become words that differ wherever order can be seen, so the sort of
 * the words need not be stable. */
#include "sort/host_rows.h"

#include "base/util.h"

/* Zeros shared one key, and so did NaNs. This gives them their own bits back, in their first order. */
static void restore_equals(const key_coding *coding, void *words, uint64_t word_bytes, const void *elements,
                           size_t first, size_t end) {
    const uint64_t zero = key_flipped(coding, 0), nan = key_flipped(coding, coding->magnitude);
    size_t next_zero = first, next_nan = first;
    for (size_t i = first; i < end; i++) {
        next_zero += load_bits(words, i, word_bytes) < zero;
        next_nan += load_bits(words, i, word_bytes) < nan;
    }
    for (size_t i = first; i < end; i++) {
        const uint64_t bits = load_bits(elements, i, coding->bytes), magnitude = bits & coding->magnitude;
        if (magnitude == 0 || magnitude > coding->infinity)
            store_bits(words, magnitude ? next_nan++ : next_zero++, word_bytes, key_flipped(coding, bits));
    }
}

static void sort_keys(const key_coding *coding, const host_rows *r, char *words, size_t *counters) {
    const size_t count = r->rows * r->length, word_bytes = host_key_bytes(coding);
    const sort_loops *loops = host_key_loops(coding);
    const bool lost_bits = loops->encode(coding, words, r->elements, count);
    loops->sort(words, words + count * word_bytes, counters, r->rows, r->length);
    for (size_t at = 0; lost_bits && at < count; at += r->length)
        restore_equals(coding, words, word_bytes, r->elements, at, at + r->length);
    loops->decode(coding, r->sorted, words, count);
}

/* A tagged word holds an index within the row in its low bits, and as much of the key as fits above them. */
typedef struct tagging {
    const key_coding *coding;
    int index_bits;
    uint64_t index_mask;
    uint64_t least; /* is taken from each key, so that fewer bits are needed */
    size_t *counters;
} tagging;

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

static int bits_left_out(const tagging *t, int key_bits) {
    return (int)max_i64(key_bits + t->index_bits - 64, 0);
}

/* Sorts each run of words that are equal so far by the `key_bits` low bits of their keys, which did not fit.
 */
static void break_ties(const tagging *t, const char *row, uint64_t *words, uint64_t *spare, size_t count,
                       int key_bits) {
    const sort_loops *loops = cpu_loops_chosen()->sort_64;
    const int left_out = bits_left_out(t, key_bits);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (words[end] ^ words[first]) <= t->index_mask) end++;
        if (end - first == 1) continue;
        bool in_order = true;
        for (size_t i = first; i < end; i++) {
            const uint64_t index = words[i] & t->index_mask;
            uint64_t key = 0;
            loops->encode(t->coding, &key, row + index * t->coding->bytes, 1);
            words[i] = (key - t->least) >> left_out << t->index_bits | index;
            in_order &= i == first || words[i - 1] < words[i];
        }
        if (!in_order) loops->sort(words + first, spare, t->counters, 1, end - first);
        if (left_out) break_ties(t, row, words + first, spare, end - first, left_out);
    }
}

/* Leaves in `words` the index within its row of each element, in order. */
static void find_order(const key_coding *coding, const host_rows *r, uint64_t *words, uint64_t *spare,
                       size_t *counters) {
    const sort_loops *loops = cpu_loops_chosen()->sort_64;
    const size_t length = r->length, count = r->rows * length;
    loops->encode(coding, words, r->elements, count);
    uint64_t least = 0, most = UINT32_MAX;
    if (coding->bytes == 8) {
        least = most = words[0];
        for (size_t i = 1; i < count; i++) {
            least = words[i] < least ? words[i] : least;
            most = words[i] > most ? words[i] : most;
        }
    }
    const int index_bits = bit_length(length - 1);
    const tagging t = {coding, index_bits, ((uint64_t)1 << index_bits) - 1, least, counters};
    const int left_out = bits_left_out(&t, bit_length(most - least));
    for (uint64_t *row = words; row < words + count; row += length)
        for (size_t i = 0; i < length; i++) row[i] = (row[i] - least) >> left_out << index_bits | i;
    loops->sort(words, spare, counters, r->rows, length);
    for (size_t at = 0; left_out && at < count; at += length)
        break_ties(&t, (const char *)r->elements + at * coding->bytes, words + at, spare, length, left_out);
    for (size_t i = 0; i < count; i++) words[i] &= t.index_mask;
}

/* By way of `spare`, as the result may be the input. */
static void permute(const host_rows *r, void *to, const void *from, uint64_t bytes, const uint64_t *order,
                    void *spare) {
    const size_t length = r->length, count = r->rows * length;
    for (size_t at = 0; at < count; at += length)
        for (size_t i = at; i < at + length; i++)
            store_bits(spare, i, bytes, load_bits(from, at + order[i], bytes));
    memcpy(to, spare, count * bytes);
}

void host_sort_rows(const key_coding *coding, const host_rows *r, void *work, size_t *counters) {
    const size_t count = r->rows * r->length;
    if (!count) return;
    if (!r->positions) {
        sort_keys(coding, r, work, counters);
        return;
    }
    uint64_t *order = work, *spare = order + count;
    find_order(coding, r, order, spare, counters);
    if (r->sorted) permute(r, r->sorted, r->elements, coding->bytes, order, spare);
    if (r->labels) permute(r, r->positions, r->labels, sizeof *r->labels, order, spare);
    else memcpy(r->positions, order, count * sizeof *order);
}
