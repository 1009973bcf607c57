/* Saving Matrix Market files. */
#include "base/util.h"
#include "exec/read.h"
#include "io/decimal.h"
#include "io/mtx.h"
#include "io/replace.h"
#include "io/sparse_files.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

/* A matrix on the host, in CSR form. */
typedef struct saving {
    mtx_header h;
    const char *comment;
    bool is_gzipped;
    int64_t *starts, *columns;
    mtx_number *values;
} saving;

static const mtx_number zero[2], one = {.real = 1};

static const mtx_number *value_of(const saving *m, int64_t entry) {
    return m->h.field == MTX_PATTERN ? &one : m->values + entry * mtx_parts(m->h.field);
}

static const mtx_number *element_at(const saving *m, int64_t row, int64_t column) {
    int64_t low = m->starts[row], high = m->starts[row + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (m->columns[middle] == column) return value_of(m, middle);
        if (m->columns[middle] < column) low = middle + 1;
        else high = middle;
    }
    return zero;
}

static bool are_equal(mtx_field field, const mtx_number *a, const mtx_number *b) {
    if (mtx_is_whole(field)) return a->bits == b->bits;
    for (int i = 0; i < mtx_parts(field); i++)
        if (a[i].real != b[i].real && !(isnan(a[i].real) && isnan(b[i].real))) return false;
    return true;
}

static bool is_written(const mtx_header *h, int64_t row, int64_t column) {
    return h->symmetry == KN_MTX_GENERAL || column < row + (h->symmetry != KN_MTX_SKEW_SYMMETRIC);
}

/* Also counts the entries that are to be written. */
static kn_status check_symmetry(saving *m) {
    mtx_header *h = &m->h;
    const char *name = mtx_symmetry_names[h->symmetry];
    if (h->rows != h->columns) return FAIL(KN_ERROR_VALUE, "the matrix is not square, so not %s", name);
    h->count = 0;
    for (int64_t row = 0; row < h->rows; row++)
        for (int64_t i = m->starts[row]; i < m->starts[row + 1]; i++) {
            const int64_t column = m->columns[i];
            mtx_number image[2] = {0};
            const bool is_left_out = row == column && h->symmetry == KN_MTX_SKEW_SYMMETRIC;
            if (!mtx_mirror(h, value_of(m, i), image) ||
                !are_equal(h->field, image, is_left_out ? zero : element_at(m, column, row)))
                return FAIL(KN_ERROR_VALUE, "the matrix is not %s at element (%" PRId64 ", %" PRId64 ")",
                            name, row, column);
            h->count += is_written(h, row, column);
        }
    return KN_OK;
}

static char *with_number(char *out, mtx_field field, mtx_number x) {
    const bool is_negative = field == MTX_INTEGER && x.integer < 0;
    if (is_negative) *out++ = '-';
    out = mtx_is_whole(field) ? decimal_write_whole(out, is_negative ? 0 - x.bits : x.bits)
                              : decimal_write(out, x.real);
    *out = ' ';
    return out + 1;
}

static bool write_entry(gzFile file, const mtx_header *h, int64_t row, int64_t column,
                        const mtx_number *value) {
    if (!is_written(h, row, column)) return true;
    char line[4 * DECIMAL_ROOM], *end = line;
    if (!h->is_array) {
        end = with_number(end, MTX_INTEGER, (mtx_number){.integer = row + 1});
        end = with_number(end, MTX_INTEGER, (mtx_number){.integer = column + 1});
    }
    for (int i = 0; h->field != MTX_PATTERN && i < mtx_parts(h->field); i++)
        end = with_number(end, h->field, value[i]);
    end[-1] = '\n';
    return gzwrite(file, line, (unsigned)(end - line)) > 0;
}

static void write_header(gzFile file, const saving *m) {
    const mtx_header *h = &m->h;
    gzprintf(file, "%%%%MatrixMarket matrix %s %s %s\n", h->is_array ? "array" : "coordinate",
             mtx_field_names[h->field], mtx_symmetry_names[h->symmetry]);
    for (const char *at = m->comment; at && *at; at += *at == '\n') {
        gzputc(file, '%');
        while (*at && *at != '\n' && *at != '\r') gzputc(file, *at++); /* some readers end a line at either */
        gzputc(file, '\n');
        at += *at == '\r';
    }
    gzprintf(file, "%" PRId64 " %" PRId64, h->rows, h->columns);
    gzprintf(file, h->is_array ? "\n" : " %" PRId64 "\n", h->count);
}

/* Stops at a failure, which the file remembers. */
static void write_entries(gzFile file, const saving *m) {
    const mtx_header *h = &m->h;
    for (int64_t column = 0; h->is_array && h->rows && column < h->columns; column++)
        for (int64_t row = 0; row < h->rows; row++)
            if (!write_entry(file, h, row, column, element_at(m, row, column))) return;
    for (int64_t row = 0; !h->is_array && row < h->rows; row++)
        for (int64_t i = m->starts[row]; i < m->starts[row + 1]; i++)
            if (!write_entry(file, h, row, m->columns[i], value_of(m, i))) return;
}

static kn_status write_file(const char *path, void *context) {
    const saving *m = context;
    gzFile file = gzopen(path, m->is_gzipped ? "wbe" : "wbeT");
    if (!file) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    gzbuffer(file, 256 << 10);
    const fenv_t callers = decimal_begin();
    write_header(file, m);
    int code = Z_OK;
    write_entries(file, m);
    gzerror(file, &code);
    const int error = code == Z_OK ? 0 : errno, closed = gzclose(file);
    fesetenv(&callers);
    if (code == Z_MEM_ERROR || closed == Z_MEM_ERROR) return FAIL_HOST_MEMORY();
    return code == Z_OK && closed == Z_OK ? KN_OK : FAIL(KN_ERROR_IO, "%s", strerror(error ? error : errno));
}

/* It is converted on the CPU, since another device may have no float64. */
static void *fetched(call *c, node *x, kn_dtype dtype) {
    kn_device *cpu = NULL;
    x = call_check(c, kn_device_open("cpu", &cpu)) ? converted(c, moved(c, x, cpu), dtype) : NULL;
    void *host = x ? malloc(node_bytes(x) + 1) : NULL;
    if (x) call_check(c, host ? read_to_host(x, host) : FAIL_HOST_MEMORY());
    return host;
}

static mtx_field field_for(kn_dtype dtype) {
    if (dtype_is_exact(dtype)) return dtype == KN_UINT64 ? MTX_UNSIGNED : MTX_INTEGER;
    return dtype_is_complex(dtype) ? MTX_COMPLEX : MTX_REAL;
}

kn_status kn_sparse_save_mtx(const char *path, kn_sparse *matrix, const kn_save_mtx_options *options) {
    BEGIN_FILE_CALL(NULL, "sparse_save_mtx", path);
    kn_save_mtx_options o;
    call_options(c, options, &o, sizeof o);
    if ((unsigned)o.symmetry > KN_MTX_HERMITIAN)
        call_record_failure(c, KN_ERROR_VALUE, "%d is not a symmetry", (int)o.symmetry);
    if (o.pattern && o.dense) call_record_failure(c, KN_ERROR_VALUE, "a pattern cannot be dense");
    const sparse s = matrix_to_save(c, matrix);
    if (!s.pattern) return call_end(c);

    const char *extension = strrchr(path, '.');
    saving m = {.h = {.is_array = o.dense,
                      .field = o.pattern ? MTX_PATTERN : field_for(s.values->dtype),
                      .symmetry = o.symmetry,
                      .rows = s.pattern->rows,
                      .columns = s.pattern->columns,
                      .count = s.pattern->entries},
                .comment = o.comment,
                .is_gzipped = extension && strcasecmp(extension, ".gz") == 0};
    if (m.h.symmetry == KN_MTX_HERMITIAN && m.h.field != MTX_COMPLEX)
        m.h.symmetry = KN_MTX_SYMMETRIC; /* as the format asks */
    m.starts = fetched(c, s.pattern->row_starts, KN_INT64);
    m.columns = fetched(c, s.pattern->column_indices, KN_INT64);
    if (!o.pattern) m.values = fetched(c, s.values, mtx_dtype(m.h.field));
    if (c->status == KN_OK && m.h.symmetry != KN_MTX_GENERAL) call_check(c, check_symmetry(&m));
    if (c->status == KN_OK) call_check(c, replace_file(path, write_file, &m));
    free(m.starts);
    free(m.columns);
    free(m.values);
    return call_end(c);
}
