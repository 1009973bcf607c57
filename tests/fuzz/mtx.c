/* A Matrix Market file is refused in plain words, or gives a sound matrix that comes back from a save. Its
 * numbers are read as strtod reads them. */
#include "support.h"

#include "io/decimal.h"

#include <math.h>

static void check_numbers(const char *input, size_t size) {
    char *padded = calloc(size + DECIMAL_PADDING, 1);
    REQUIRE(padded);
    (void)decimal_begin();
    for (char *at = memcpy(padded, input, size); *at; at += strcspn(at, " \n"), at += *at != '\0') {
        double found = 0;
        const char *end = decimal_read(at, &found);
        char *expected_end = NULL;
        const double expected = end ? strtod(at, &expected_end) : 0;
        if (end && end == expected_end)
            REQUIRE(isnan(found) ? isnan(expected)
                                 : found == expected && !signbit(found) == !signbit(expected));
    }
    free(padded);
}

/* Threads share a file in pieces of 256 KiB, so a comment that long cuts the entries in two. */
static void check_in_pieces(kn_scope *s, kn_sparse *matrix, const char *input, size_t size) {
    enum { COMMENT = 256 << 10 };
    const char *cut = memrchr(input, '\n', size - size / 8);
    if (!cut || !memmem(input, (size_t)(cut - input), "%%MatrixMarket", 14) || *input != '%') return;
    char *longer = malloc(size + 1 + COMMENT);
    REQUIRE(longer);
    char *comment = mempcpy(longer, input, (size_t)(cut + 1 - input));
    memcpy((char *)memset(comment, '%', COMMENT) + COMMENT, cut, size - (size_t)(cut - input));
    write_file("in.mtx", longer, size + 1 + COMMENT);
    free(longer);
    REQUIRE(are_same_matrix(kn_sparse_load(s, NULL, "in.mtx"), matrix));
}

void fuzz_one(kn_scope *s, char *input, size_t size) {
    check_numbers(input, size);
    write_file("in.mtx", input, size);
    kn_sparse *matrix = kn_sparse_load(s, NULL, "in.mtx");
    const kn_status status = kn_sparse_status(matrix);
    if (status != KN_OK) {
        const char *message = kn_sparse_message(matrix);
        REQUIRE(status == KN_ERROR_FORMAT || (status == KN_ERROR_MEMORY && strstr(message, "limit")));
        REQUIRE(is_printable(message));
        return;
    }
    if (kn_sparse_row_count(matrix) > 2000 || kn_sparse_entry_count(matrix) > 2000) return;
    const char *path = size % 4 ? "out.mtx" : "out.mtx.gz";
    REQUIRE(kn_sparse_save_mtx(path, matrix, KN_SAVE_MTX(.comment = input)) == KN_OK);
    REQUIRE(are_same_matrix(kn_sparse_load(s, NULL, path), matrix) && remove(path) == 0);
    /* This checks every index, and puts the entries in order by other code. */
    REQUIRE(are_same_matrix(kn_sparse_from_coo(s, kn_sparse_row_count(matrix), kn_sparse_column_count(matrix),
                                               kn_sparse_row_indices(s, matrix),
                                               kn_sparse_column_indices(s, matrix),
                                               kn_sparse_values(s, matrix), NULL),
                            matrix));
    if (size % 16 == 1) check_in_pieces(s, matrix, input, size);
}
