/* Putting a file's entries in order, on the host. Most files are in order already, or are after one stable
 * pass by row, so this costs far less than building a matrix from entries in any order would. */
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"
#include "io/mtx.h"
#include "io/staging.h"

#include <stdatomic.h>

enum { LEAST_SLICE = 1 << 17, WIDEST_DIGIT = 17, PREFETCH_DISTANCE = 24 };

/* Each thread has a slice of the entries. */
typedef struct sorter {
    mtx_entries from, to;
    int slices;
    atomic_bool falls, repeats;
    bool by_row;
    int shift, width; /* of the digit */
    int64_t *places;  /* for each slice and digit: how many entries there are, then where the next goes */
} sorter;

static int64_t slice_start(const sorter *s, int64_t slice) { return s->from.count * slice / s->slices; }

static void inspect_slice(void *context, int64_t slice) {
    sorter *s = context;
    bool repeats = false;
    for (int64_t i = max_i64(slice_start(s, slice), 1), end = slice_start(s, slice + 1); i < end; i++) {
        const mtx_entry *a = mtx_entry_at(&s->from, i - 1), *b = mtx_entry_at(&s->from, i);
        repeats |= (a->row == b->row) & (a->column == b->column);
        if ((a->row > b->row) | ((a->row == b->row) & (a->column > b->column))) {
            s->falls = true;
            return;
        }
    }
    if (repeats) s->repeats = true;
}

static bool is_in_order(sorter *s) {
    s->falls = false;
    share_among_threads(s->slices, s->slices, inspect_slice, s);
    return !s->falls;
}

static inline int64_t digit_of(const sorter *s, const mtx_entry *e) {
    return (s->by_row ? e->row : e->column) >> s->shift & ((1 << s->width) - 1);
}

static void count_slice(void *context, int64_t slice) {
    const sorter *s = context;
    int64_t *restrict counts = memset(s->places + (slice << s->width), 0, sizeof(int64_t) << s->width);
    for (int64_t i = slice_start(s, slice), end = slice_start(s, slice + 1); i < end; i++)
        counts[digit_of(s, mtx_entry_at(&s->from, i))]++;
}

static void move_slice(void *context, int64_t slice) {
    const sorter s = *(sorter *)context;
    int64_t *places = s.places + (slice << s.width);
    for (int64_t i = slice_start(&s, slice), end = slice_start(&s, slice + 1); i < end; i++) {
        const mtx_entry *e = mtx_entry_at(&s.from, i);
        const mtx_entry *later = mtx_entry_at(&s.from, min_i64(i + PREFETCH_DISTANCE, end - 1));
        const char *later_place = (char *)mtx_entry_at(&s.to, places[digit_of(&s, later)]);
        __builtin_prefetch(later_place, 1), __builtin_prefetch(later_place + s.to.entry_bytes - 1, 1);
        mtx_entry_copy(&s.to, mtx_entry_at(&s.to, places[digit_of(&s, e)]++), e);
    }
}

static int bits_below(int64_t end) { return end > 1 ? 64 - __builtin_clzll((uint64_t)end - 1) : 0; }

/* A radix sort, and so a stable one. */
static void sort_by(sorter *s, bool by_row, int64_t extent) {
    const int bits = bits_below(extent),
              passes = (int)divide_up(bits, min_i64(bits_below(s->from.count), WIDEST_DIGIT));
    s->by_row = by_row;
    for (int pass = 0; pass < passes; pass++) {
        s->width = (int)divide_up(bits, passes), s->shift = pass * s->width;
        share_among_threads(s->slices, s->slices, count_slice, s);
        for (int64_t digit = 0, next = 0; digit < 1 << s->width; digit++)
            for (int64_t slice = 0; slice < s->slices; slice++) {
                int64_t *place = &s->places[(slice << s->width) + digit], count = *place;
                *place = next, next += count;
            }
        share_among_threads(s->slices, s->slices, move_slice, s);
        const mtx_entries sorted = s->to;
        s->to = s->from, s->from = sorted;
    }
}

/* Whether the first entries go by row or by column. */
static bool begins_in_order(const mtx_entries *all) {
    bool rows_fall = false, columns_fall = false;
    for (int64_t i = 1; i < min_i64(all->count, 64); i++) {
        const mtx_entry *a = mtx_entry_at(all, i - 1), *b = mtx_entry_at(all, i);
        rows_fall |= a->row > b->row, columns_fall |= a->column > b->column;
    }
    return !rows_fall || !columns_fall;
}

static void add_up_duplicates(mtx_field field, mtx_entries *all) {
    int64_t kept = 1;
    for (int64_t i = 1; i < all->count; i++) {
        mtx_entry *last = mtx_entry_at(all, kept - 1), *e = mtx_entry_at(all, i);
        if (e->row != last->row || e->column != last->column)
            mtx_entry_copy(all, mtx_entry_at(all, kept++), e);
        else if (mtx_is_whole(field)) last->value->bits += e->value->bits;
        else
            for (int part = 0; part < mtx_parts(field); part++) last->value[part].real += e->value[part].real;
    }
    all->count = kept;
}

kn_status mtx_put_in_order(const mtx_header *h, int threads, mtx_entries *entries) {
    sorter s = {
        .from = *entries, .to = *entries, .slices = (int)clamp_i64(entries->count / LEAST_SLICE, 1, threads)};
    if (!is_in_order(&s)) {
        s.to.memory = staging_memory((size_t)entries->count * entries->entry_bytes);
        s.places = staging_memory((size_t)s.slices * sizeof(int64_t) << WIDEST_DIGIT);
        const bool has_room = s.to.memory && s.places;
        if (has_room && begins_in_order(entries)) sort_by(&s, true, h->rows);
        while (has_room && !is_in_order(&s)) sort_by(&s, false, h->columns), sort_by(&s, true, h->rows);
        free(s.to.memory);
        free(s.places);
        *entries = s.from;
        if (!has_room) return FAIL_HOST_MEMORY();
    }
    if (s.repeats) add_up_duplicates(h->field, entries);
    return KN_OK;
}
