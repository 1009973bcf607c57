/* The entries that a Matrix Market file's symmetry implies. */
#include "base/util.h"
#include "io/mtx_parser.h"

#include <stdlib.h>

typedef struct folded_entry {
    int64_t high, low, entry;
} folded_entry;

static int compare_folded(const void *left, const void *right) {
    const folded_entry *a = left, *b = right;
    if (a->high != b->high) return a->high < b->high ? -1 : 1;
    return a->low != b->low ? (a->low < b->low ? -1 : 1) : a->entry < b->entry ? -1 : 1;
}

/* An entry may be on either side of the diagonal. One on both sides would silently count twice. */
static kn_status check_one_sided(const parser *p) {
    const int64_t count = p->header->count;
    folded_entry *folded = malloc((size_t)count * sizeof *folded);
    if (!folded) return FAIL_HOST_MEMORY();
    for (int64_t i = 0; i < count; i++) {
        const mtx_entry *e = mtx_entry_at(p->out, i);
        folded[i] = (folded_entry){max_i64(e->row, e->column), min_i64(e->row, e->column), i};
    }
    qsort(folded, (size_t)count, sizeof *folded, compare_folded);
    kn_status status = KN_OK;
    for (int64_t i = 1; i < count && status == KN_OK; i++) {
        const int64_t a = folded[i - 1].entry, b = folded[i].entry;
        const mtx_entry *x = mtx_entry_at(p->out, a), *y = mtx_entry_at(p->out, b);
        if (x->row == y->column && x->column == y->row && x->row != x->column)
            status = FAIL_AT_LINE(line_of_entry(p, b),
                                  "the entry mirrors that of line %" PRId64 ", but a %s file holds only one "
                                  "of each pair; if it holds the whole matrix, its banner must say general",
                                  line_of_entry(p, a), mtx_symmetry_names[p->header->symmetry]);
    }
    free(folded);
    return status;
}

static kn_status mirror_piece(const parser *p, piece *own) {
    const mtx_header h = *p->header;
    const mtx_entries out = *p->out;
    for (int64_t i = own->entries, end = own[1].entries, place = own->first_image; i < end; i++) {
        const mtx_entry *e = mtx_entry_at(&out, i);
        if (e->row != e->column) {
            mtx_entry *image = mtx_entry_at(&out, place++);
            *image = (mtx_entry){e->column, e->row};
            if (!mtx_mirror(&h, e->value, image->value))
                return FAIL_AT_LINE(line_of_entry(p, i), "the value's negative does not fit in %s",
                                    h.field == MTX_INTEGER ? "int64" : "uint64");
        } else if (h.symmetry == KN_MTX_SKEW_SYMMETRIC && !mtx_is_zero(h.field, e->value)) {
            return FAIL_AT_LINE(line_of_entry(p, i),
                                "a skew-symmetric matrix has only zeros on its diagonal");
        }
    }
    return KN_OK;
}

kn_status add_mirror_images(parser *p) {
    const mtx_header *h = p->header;
    mtx_entries *out = p->out;
    int64_t above = 0, below = 0;
    for (piece *own = p->pieces; own < p->pieces + p->piece_count; own++)
        own->first_image = h->count + above + below, above += own->above, below += own->below;
    out->count += above + below;
    TRY(for_each_piece(p, mirror_piece));
    for (int64_t i = 0; h->is_array && h->symmetry == KN_MTX_SKEW_SYMMETRIC && i < h->rows; i++) {
        mtx_entry *zero = memset(mtx_entry_at(out, out->count++), 0, out->entry_bytes);
        *zero = (mtx_entry){i, i};
    }
    return above && below ? check_one_sided(p) : KN_OK;
}
