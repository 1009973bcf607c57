/* Reading the entries of a Matrix Market file. Threads first count each piece's entries, which checks the
 * header and says where they go, and then read them. */
#include "base/thread.h"
#include "base/util.h"
#include "io/mtx_parser.h"
#include "io/staging.h"

#include <stdlib.h>

enum { PIECE_BYTES = 256 << 10 };

/* The number of lines, if each plainly begins with an entry; else 0. The compiler vectorises it. */
static int64_t count_plain_lines(const char *at, const char *end) {
    enum { STRIDE = 240 };
    int64_t lines = 0;
    uint8_t is_odd = 0;
    for (at--, end--; at < end; at += STRIDE) { /* from the newline before each */
        uint8_t found = 0;
        for (int i = 0, count = (int)min_i64(STRIDE, end - at); i < count; i++)
            found += at[i] == '\n', is_odd |= (at[i] == '\n') & (at[i + 1] <= '%');
        lines += found;
    }
    return is_odd ? 0 : lines;
}

static void count_piece(void *context, int64_t index) {
    const parser *p = context;
    piece *own = &p->pieces[index];
    const char *at = own->start, *end = own[1].start;
    int64_t lines = count_plain_lines(at, end), entries = lines;
    for (at = lines ? end : at; at < end; at = next_line(at, end), lines++) entries += !line_is_over(at, end);
    own->entries = entries, own->lines = lines;
}

int64_t line_of_entry(const parser *p, int64_t entry) {
    const piece *own = p->pieces;
    while (own[1].entries <= entry) own++;
    int64_t line = own->lines, seen = own->entries;
    for (const char *at = own->start; seen <= entry; at = next_line(at, p->end), line++)
        seen += !line_is_over(at, p->end);
    return line;
}

static kn_status count_entries(parser *p, const char *body) {
    p->piece_count = divide_up(p->end - body, PIECE_BYTES);
    p->pieces = calloc((size_t)p->piece_count + 1, sizeof(piece));
    if (!p->pieces) return FAIL_HOST_MEMORY();
    for (int64_t i = 0; i <= p->piece_count; i++) {
        p->pieces[i].start = body;
        body = next_line(body + min_i64(PIECE_BYTES, p->end - body), p->end);
    }
    share_among_threads(p->threads, p->piece_count, count_piece, p);
    int64_t entries = 0, lines = p->header->lines;
    for (piece *own = p->pieces; own <= p->pieces + p->piece_count; own++) {
        const piece counted = *own;
        own->entries = entries, own->lines = lines;
        entries += counted.entries, lines += counted.lines;
    }
    const int64_t promised = p->header->count;
    if (entries < promised)
        return FAIL_AT_LINE(lines,
                            "the file ends after %" PRId64 " of the %" PRId64 " entries that line %" PRId64
                            " promises",
                            entries, promised, p->header->lines);
    if (entries > promised)
        return FAIL_AT_LINE(line_of_entry(p, promised),
                            "the file goes on after the %" PRId64 " entries that line %" PRId64 " promises",
                            promised, p->header->lines);
    return KN_OK;
}

/* Gives the word's end, or NULL with the failure recorded. */
static __attribute__((noinline)) const char *read_unusual_index(const parser *p, const char *at, int64_t line,
                                                                const char *what, int64_t extent,
                                                                int64_t *out) {
    mtx_number index = {0};
    const char *end = mtx_read_whole(at, true, &index);
    if (!end) return mtx_expected(line, what, at, p->end), NULL;
    if (index.integer < 1 || index.integer > extent)
        return (void)FAIL_AT_LINE(line, "%s is %" PRId64 ", not from 1 to %" PRId64, what, index.integer,
                                  extent),
               NULL;
    *out = index.integer - 1;
    return end;
}

static inline kn_status read_index(const parser *p, const char **at, int64_t line, const char *what,
                                   int64_t extent, int64_t *out) {
    const char *first = after_blanks(*at);
    uint64_t index = 0;
    const char *end = first + leading_digits(first, &index);
    const bool is_usual = index - 1 < (uint64_t)extent && ends_word(*end);
    *out = (int64_t)(index - 1);
    *at = is_usual ? end : read_unusual_index(p, first, line, what, extent, out);
    return *at ? KN_OK : KN_ERROR_FORMAT;
}

static inline kn_status read_number(const parser *p, const char **at, int64_t line, const char *what,
                                    mtx_number *out) {
    const mtx_field field = p->header->field;
    const char *first = after_blanks(*at);
    *at = field == MTX_REAL || field == MTX_COMPLEX ? decimal_read(first, &out->real)
                                                    : mtx_read_whole(first, field == MTX_INTEGER, out);
    return *at && ends_word(**at) ? KN_OK : mtx_expected(line, what, first, p->end);
}

static kn_status read_piece(const parser *p, piece *own) {
    static const struct {
        const char *value, *rest;
    } expected[] = {[MTX_REAL] = {"a real number", "nothing after a real value"},
                    [MTX_COMPLEX] = {"a real part", "nothing after the imaginary part"},
                    [MTX_INTEGER] = {"an integer that fits in int64", "nothing after an integer value"},
                    [MTX_UNSIGNED] = {"an integer that fits in uint64", "nothing after an integer value"},
                    [MTX_PATTERN] = {NULL, "no value, as the banner says pattern"}};
    const mtx_header h = *p->header;
    const mtx_entries out = *p->out;
    int64_t i = own->entries, line = own->lines + 1, above = 0, below = 0;
    for (const char *at = own->start, *end = own[1].start; at < end; at = next_line(at, end), line++) {
        if (line_is_over(at, end)) continue;
        mtx_entry *e = mtx_entry_at(&out, i++);
        if (!h.is_array) TRY(read_index(p, &at, line, "the row", h.rows, &e->row));
        if (h.is_vector) e->column = 0;
        else if (!h.is_array) TRY(read_index(p, &at, line, "the column", h.columns, &e->column));
        if (!h.is_array) above += e->column > e->row, below += e->row > e->column;
        mtx_number *value = e->value;
        if (h.field == MTX_PATTERN) value->real = 1;
        else TRY(read_number(p, &at, line, expected[h.field].value, value));
        if (h.field == MTX_COMPLEX) TRY(read_number(p, &at, line, "an imaginary part", value + 1));
        if (!line_is_over(at, end)) return mtx_expected(line, expected[h.field].rest, at, p->end);
    }
    own->above = above, own->below = below;
    return KN_OK;
}

static void try_piece(void *context, int64_t index) {
    const parser *p = context;
    p->pieces[index].has_failed = p->step(p, &p->pieces[index]) != KN_OK;
}

kn_status for_each_piece(parser *p, piece_step *step) {
    p->step = step;
    share_among_threads(p->threads, p->piece_count, try_piece, p);
    /* A failure is recorded on the thread that met it, so the first is met again here. */
    for (int64_t i = 0; i < p->piece_count; i++)
        if (p->pieces[i].has_failed) return step(p, &p->pieces[i]);
    return KN_OK;
}

/* An array goes column by column, and with a symmetry holds only the lower triangle. */
static void number_array(const parser *p) {
    const mtx_header *h = p->header;
    piece *own = p->pieces;
    for (int64_t column = 0, i = 0; i < h->count; column++) {
        const int64_t top =
            h->symmetry == KN_MTX_GENERAL ? 0 : column + (h->symmetry == KN_MTX_SKEW_SYMMETRIC);
        for (int64_t row = top; row < h->rows; row++, i++) {
            while (own[1].entries <= i) own++;
            *mtx_entry_at(p->out, i) = (mtx_entry){row, column};
            own->below += row > column;
        }
    }
}

static kn_status read_entries(parser *p, size_t text_bytes, size_t memory) {
    const mtx_header *h = p->header;
    mtx_entries *out = p->out;
    const int64_t room = h->symmetry == KN_MTX_GENERAL ? h->count : 2 * h->count + h->is_array * h->rows;
    out->entry_bytes = sizeof(mtx_entry) + mtx_parts(h->field) * sizeof(mtx_number);
    const size_t needed = text_bytes + 2 * (size_t)room * out->entry_bytes; /* sorting takes a second copy */
    if (needed > memory)
        return FAIL(KN_ERROR_MEMORY,
                    "reading %" PRId64 " entries takes %zu bytes; the CPU's memory limit is %zu", h->count,
                    needed, memory);
    out->memory = staging_memory((size_t)room * out->entry_bytes);
    if (!out->memory) return FAIL_HOST_MEMORY();
    TRY(for_each_piece(p, read_piece));
    if (h->is_array) number_array(p);
    out->count = h->count;
    return h->symmetry == KN_MTX_GENERAL ? KN_OK : add_mirror_images(p);
}

kn_status mtx_parse(const char *text, size_t size, mtx_means means, mtx_header *header, mtx_entries *out) {
    parser p = {.header = header, .out = out, .end = text + size, .threads = means.threads};
    *out = (mtx_entries){0};
    const fenv_t callers = decimal_begin();
    kn_status status = mtx_read_header(&text, p.end, header);
    if (status == KN_OK) status = count_entries(&p, text);
    if (status == KN_OK) status = read_entries(&p, size, means.memory);
    if (status == KN_OK) status = mtx_put_in_order(header, means.threads, out);
    fesetenv(&callers);
    free(p.pieces);
    return status;
}
