/* Putting a file's entries in order, on the host. Threads deal them into buckets of neighbouring rows, and
 * then each bucket is sorted in the cache. Every pass is stable, so a file that goes by column needs none for
 * its columns. */
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"
#include "io/mtx.h"
#include "io/staging.h"

#include <stdatomic.h>

enum { LEAST_SLICE = 1 << 15, BUCKET_BITS = 8, BUCKETS = 1 << BUCKET_BITS, WIDEST_DIGIT = 11 };

typedef struct digit {
    bool of_row;
    int shift, width;
} digit;

typedef struct sorter {
    const mtx_header *header;
    mtx_entries all, spare;
    int slices;
    digit top;
    atomic_bool is_out_of_order;
    int64_t (*places)[BUCKETS]; /* for each slice: how many of its entries a bucket gets, then where the next
                                   goes */
    int64_t starts[BUCKETS + 1], kept[BUCKETS];
} sorter;

static mtx_entries part_of(mtx_entries all, int64_t first, int64_t end) {
    return (mtx_entries){end - first, all.entry_bytes, (char *)mtx_entry_at(&all, first)};
}

static inline int64_t digit_of(digit d, const mtx_entry *e) {
    return (d.of_row ? e->row : e->column) >> d.shift & ((1 << d.width) - 1);
}

static void count_digits(mtx_entries from, digit d, int64_t *counts) {
    memset(counts, 0, sizeof *counts << d.width);
    for (int64_t i = 0; i < from.count; i++) counts[digit_of(d, mtx_entry_at(&from, i))]++;
}

static void deal(mtx_entries from, digit d, int64_t *places, mtx_entries to) {
    for (int64_t i = 0; i < from.count; i++) {
        const mtx_entry *e = mtx_entry_at(&from, i);
        mtx_entry *place = mtx_entry_at(&to, places[digit_of(d, e)]++);
        __builtin_prefetch((char *)place + 128,
                           1); /* there are too many streams for the hardware to follow */
        mtx_entry_copy(&to, place, e);
    }
}

static int bits_below(int64_t end) { return end > 1 ? 64 - __builtin_clzll((uint64_t)end - 1) : 0; }

/* By the low bits of the row or column. The entries go back and forth, and end in pair[0]. */
static void sort_by(mtx_entries pair[2], bool of_row, int bits) {
    const int passes = (int)divide_up(bits, clamp_i64(bits_below(pair->count), 4, WIDEST_DIGIT));
    for (int pass = 0; pass < passes; pass++) {
        const int width = (int)divide_up(bits, passes);
        const digit d = {of_row, pass * width, width};
        int64_t places[1 << WIDEST_DIGIT];
        count_digits(pair[0], d, places);
        for (int64_t i = 0, next = 0; i < 1 << width; i++) next += places[i], places[i] = next - places[i];
        deal(pair[0], d, places, pair[1]);
        const mtx_entries sorted = pair[1];
        pair[1] = pair[0], pair[0] = sorted;
    }
}

typedef enum trend { RISES, REPEATS, FALLS } trend;

static trend trend_of(mtx_entries some) {
    bool repeats = false;
    for (int64_t i = 1; i < some.count; i++) {
        const mtx_entry *a = mtx_entry_at(&some, i - 1), *b = mtx_entry_at(&some, i);
        if ((a->row > b->row) | ((a->row == b->row) & (a->column > b->column))) return FALLS;
        repeats |= (a->row == b->row) & (a->column == b->column);
    }
    return repeats ? REPEATS : RISES;
}

/* Gives the number that are left. The two may be the same memory. */
static int64_t add_up_duplicates(mtx_field field, mtx_entries from, mtx_entries to) {
    mtx_entry *last = NULL;
    int64_t kept = 0;
    for (int64_t i = 0; i < from.count; i++) {
        const mtx_entry *e = mtx_entry_at(&from, i);
        if (!last || e->row != last->row || e->column != last->column)
            mtx_entry_copy(&to, last = mtx_entry_at(&to, kept++), e);
        else if (mtx_is_whole(field)) last->value->bits += e->value->bits;
        else
            for (int part = 0; part < mtx_parts(field); part++) last->value[part].real += e->value[part].real;
    }
    return kept;
}

static mtx_entries slice_of(const sorter *s, int64_t slice, bool with_the_one_before) {
    return part_of(s->all, s->all.count * slice / s->slices - (slice && with_the_one_before),
                   s->all.count * (slice + 1) / s->slices);
}

static void inspect_slice(void *context, int64_t slice) {
    sorter *s = context;
    if (trend_of(slice_of(s, slice, true)) != RISES) s->is_out_of_order = true;
}

static void count_slice(void *context, int64_t slice) {
    sorter *s = context;
    count_digits(slice_of(s, slice, false), s->top, s->places[slice]);
}

static void deal_slice(void *context, int64_t slice) {
    sorter *s = context;
    deal(slice_of(s, slice, false), s->top, s->places[slice], s->spare);
}

static void sort_bucket(void *context, int64_t bucket) {
    sorter *s = context;
    const int64_t first = s->starts[bucket], end = s->starts[bucket + 1];
    const mtx_entries home = part_of(s->all, first, end);
    mtx_entries pair[] = {part_of(s->spare, first, end), home};
    sort_by(pair, true, s->top.shift);
    const trend found = trend_of(pair[0]);
    if (found == FALLS)
        sort_by(pair, false, bits_below(s->header->columns)), sort_by(pair, true, s->top.shift);
    const bool is_done = found == RISES && pair->memory == home.memory;
    s->kept[bucket] = is_done ? home.count : add_up_duplicates(s->header->field, pair[0], home);
}

/* Gives the number of entries that are left. */
static int64_t sort_all(sorter *s) {
    share_among_threads(s->slices, s->slices, count_slice, s);
    for (int64_t bucket = 0, next = 0; bucket < BUCKETS; s->starts[++bucket] = next)
        for (int slice = 0; slice < s->slices; slice++) {
            int64_t *place = &s->places[slice][bucket];
            next += *place, *place = next - *place;
        }
    share_among_threads(s->slices, s->slices, deal_slice, s);
    share_among_threads(s->slices, BUCKETS, sort_bucket, s);
    int64_t count = 0;
    for (int bucket = 0; bucket < BUCKETS; count += s->kept[bucket++])
        if (count < s->starts[bucket])
            memmove(mtx_entry_at(&s->all, count), mtx_entry_at(&s->all, s->starts[bucket]),
                    (size_t)s->kept[bucket] * s->all.entry_bytes);
    return count;
}

kn_status mtx_put_in_order(const mtx_header *h, int threads, mtx_entries *entries) {
    sorter s = {.header = h,
                .all = *entries,
                .spare = *entries,
                .slices = (int)clamp_i64(entries->count / LEAST_SLICE, 1, threads),
                .top = {true, (int)max_i64(bits_below(h->rows) - BUCKET_BITS, 0), BUCKET_BITS}};
    share_among_threads(s.slices, s.slices, inspect_slice, &s);
    if (!s.is_out_of_order) return KN_OK;
    s.spare.memory = staging_memory((size_t)entries->count * entries->entry_bytes);
    s.places = malloc((size_t)s.slices * sizeof *s.places);
    const bool has_room = s.spare.memory && s.places;
    if (has_room) entries->count = sort_all(&s);
    free(s.spare.memory);
    free(s.places);
    return has_room ? KN_OK : FAIL_HOST_MEMORY();
}
