/* Reading the banner, the comments and the sizes of a Matrix Market file. */
#include "base/shape.h"
#include "base/text.h"
#include "base/util.h"
#include "io/mtx_text.h"

const char *const mtx_field_names[] = {"real", "complex", "integer", "unsigned-integer", "pattern", NULL};
const char *const mtx_symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian", NULL};

static bool take_word(const char **at, const char *word) {
    const char *end = after_word(after_blanks(*at), word);
    if (!end || !ends_word(*end)) return false;
    *at = end;
    return true;
}

/* The position of the next word in the list, or -1. */
static int take_one_of(const char **at, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (take_word(at, words[i])) return i;
    return -1;
}

static kn_status read_banner(const char **at, const char *end, mtx_header *h) {
    if (after_word(*at, "\xff\xfe") || after_word(*at, "\xfe\xff"))
        return FAIL_AT_LINE(h->lines, "the text is UTF-16; save it as ASCII or UTF-8");
    *at = past_byte_order_mark(*at);
    for (*at = after_blanks(*at); **at == '\n'; h->lines++) *at = after_blanks(*at + 1);
    if (!take_word(at, "%%matrixmarket") && !take_word(at, "%matrixmarket"))
        return mtx_expected(h->lines, "a Matrix Market file's first word, %%MatrixMarket", *at, end);
    h->is_vector = take_word(at, "vector");
    if (!h->is_vector && !take_word(at, "matrix"))
        return mtx_expected(h->lines, "matrix or vector", *at, end);
    h->is_array = take_word(at, "array");
    if (!h->is_array && !take_word(at, "coordinate"))
        return mtx_expected(h->lines, "coordinate or array", *at, end);
    const int field = take_word(at, "double") ? MTX_REAL : take_one_of(at, mtx_field_names);
    if (field < 0) return mtx_expected(h->lines, "real, complex, integer or pattern", *at, end);
    const int symmetry = take_one_of(at, mtx_symmetry_names);
    if (symmetry < 0)
        return mtx_expected(h->lines, "general, symmetric, skew-symmetric or hermitian", *at, end);
    h->field = (mtx_field)field, h->symmetry = (kn_mtx_symmetry)symmetry;
    if (h->is_array && h->field == MTX_PATTERN) return FAIL_AT_LINE(h->lines, "an array cannot be a pattern");
    if (h->is_vector && h->symmetry != KN_MTX_GENERAL)
        return FAIL_AT_LINE(h->lines, "a vector must be general");
    const char *line_end = *at + strcspn(*at, "\r\n");
    line_end += strspn(line_end, "\r");
    if (line_end < end && line_end[-1] == '\r' && *line_end != '\n')
        return FAIL_AT_LINE(h->lines, "lines end with CR alone; they must end with LF or CRLF");
    *at = line_end + strcspn(line_end, "\n"); /* some programs add words of their own */
    return KN_OK;
}

kn_status mtx_check_banner(const char *text, const char *end) {
    return read_banner(&text, end, &(mtx_header){.lines = 1});
}

static kn_status read_size(const char **at, const char *end, int64_t line, const char *what, int64_t *out) {
    mtx_number size = {0};
    const char *after = mtx_read_whole(after_blanks(*at), false, &size);
    if (!after) return mtx_expected(line, what, *at, end);
    if (size.bits > SHAPE_MAX_ELEMENTS)
        return FAIL_AT_LINE(line, "%s, %" PRIu64 ", is too large", what, size.bits);
    *at = after, *out = size.integer;
    return KN_OK;
}

kn_status mtx_read_header(const char **at, const char *end, mtx_header *h) {
    *h = (mtx_header){.columns = 1, .lines = 1};
    if (*at == end) return FAIL_AT_LINE(h->lines, "the file is empty");
    TRY(read_banner(at, end, h));
    for (; *at < end && line_is_over(*at, end); h->lines += (*at)[-1] == '\n') *at = next_line(*at, end);

    TRY(read_size(at, end, h->lines, "the number of rows", &h->rows));
    if (!h->is_vector) TRY(read_size(at, end, h->lines, "the number of columns", &h->columns));
    if (!h->is_array) TRY(read_size(at, end, h->lines, "the number of entries", &h->count));
    if (!line_is_over(*at, end)) return mtx_expected(h->lines, "nothing after the sizes", *at, end);
    *at = next_line(*at, end);

    if (h->symmetry != KN_MTX_GENERAL && h->rows != h->columns)
        return FAIL_AT_LINE(h->lines, "a %s matrix must be square, not %" PRId64 " by %" PRId64,
                            mtx_symmetry_names[h->symmetry], h->rows, h->columns);
    if (!h->is_array) return KN_OK;
    h->count = saturating_product(h->rows, h->columns);
    if (h->count > SHAPE_MAX_ELEMENTS)
        return FAIL_AT_LINE(h->lines, "an array of %" PRId64 " by %" PRId64 " is too large", h->rows,
                            h->columns);
    if (h->symmetry != KN_MTX_GENERAL)
        h->count = (h->count + (h->symmetry == KN_MTX_SKEW_SYMMETRIC ? -h->rows : h->rows)) / 2;
    return KN_OK;
}
