/* Transforms on the CPU: one pass, or two for a long line. */
#include "fft/pass.h"

#include <math.h>

enum { LONGEST_STRIDED = 1 << 17 /* points */, FOLDED_BYTES = 4 << 20, FEWEST_ROWS = 32 };

/* The rows of the squarest matrix that a long line can be folded into, or 1 if there is none of use. */
static int64_t folded_rows(const node *x, int64_t length) {
    const int64_t most_columns = LONGEST_TILED_BYTES / dtype_bytes(fft_output_type(FFT_FORWARD, x->dtype));
    if (length < FOLDED_BYTES / dtype_bytes(x->dtype)) return 1;
    for (int64_t rows = (int64_t)sqrt((double)length); rows >= FEWEST_ROWS && length / rows <= most_columns;
         rows--)
        if (length % rows == 0) return rows;
    return 1;
}

/* Term k of a folded spectrum is at [k / rows, k % rows], and that of a real line needs only the first `kept`
 * columns. This makes those from half spectra. */
static node *kept_columns(call *c, node *x, int64_t n, int64_t rows, int64_t kept) {
    const shape folded = {3, {1, n / rows, kept}};
    node *k = binary(c, OP_multiply, positions_along(c, x->device, &folded, 1), weak_int(c, rows));
    k = binary(c, OP_add, k, positions_along(c, x->device, &folded, 2));
    node *mirror = binary(c, OP_subtract, weak_int(c, n), k);
    node *terms = gathered(c, with_unit_axes(c, x, 2), binary(c, OP_minimum, k, mirror), 2, BOUNDS_KNOWN);
    return choose(c, binary(c, OP_less, mirror, k), unary(c, OP_conj, terms), terms);
}

/* And back. The missing columns are the others, turned over and conjugated. */
static node *half_spectra(call *c, node *folded, int64_t n, int64_t rows, int64_t kept) {
    const int64_t needed = n / 2 / rows + 1;
    node *turned = sliced(c, sliced(c, folded, 1, n / rows - 1, needed, -1), 2, rows - kept, rows - kept, -1);
    node *parts[] = {sliced(c, folded, 1, 0, needed, 1), unary(c, OP_conj, turned)};
    if (c->status != KN_OK) return NULL;
    int axis = 0;
    return sliced(c, axes_merged(c, concatenated(c, 2, parts, 2), 6, &axis), 1, 0, n / 2 + 1, 1);
}

/* Bailey's four steps, for each line of a matrix: fold it, transform the columns, twiddle, and transform the
 * rows into the transpose. Both passes fit the caches and have lines for every thread. The inverse of a real
 * transform takes the steps backwards. */
static node *transformed_folded(call *c, node *x, const transform *t, int64_t rows) {
    const int64_t n = t->lengths[0], columns = n / rows, kept = fft_is_real(t->kind) ? rows / 2 + 1 : rows;
    const int64_t slabs = x->shape.extents[0];
    const shape spectra = {3, {slabs, columns, kept}};
    const spacing down = {columns, 1}, along = {1, columns}, transposed = {kept, 1};
    pass of_columns = {t->kind,       .length = rows, .slabs = slabs, .lines = columns,
                       .input = down, .output = down, .scale = 1};
    pass of_rows = {fft_complex_kind(t->kind), .length = columns, .slabs = slabs, .lines = kept,
                    .scale = t->scale};
    if (t->kind == FFT_TO_REAL) {
        of_rows.input = transposed, of_rows.output = along, of_rows.whole_length = n;
        node *halfway = passed(c, kept_columns(c, x, n, rows, kept), &spectra, of_rows);
        return passed(c, halfway, &(shape){2, {slabs, n}}, of_columns);
    }
    of_rows.input = along, of_rows.output = transposed, of_columns.whole_length = n;
    node *terms = passed(c, passed(c, x, &spectra, of_columns), &spectra, of_rows);
    return t->kind == FFT_FROM_REAL ? half_spectra(c, terms, n, rows, kept) : terms;
}

node *transformed_on_host(call *c, node *x, const transform *t) {
    const int axis = t->axes[0], last = x->shape.ndim - 1;
    const int64_t n = t->lengths[0], given = x->shape.extents[axis];
    const int64_t before = shape_span(&x->shape, 0, axis), after = shape_span(&x->shape, axis + 1, last + 1);
    if (after > 1 && (x->fast_axis == axis || n > LONGEST_STRIDED)) {
        transform along_last = *t;
        along_last.axes[0] = last;
        x = axis_moved(c, x, axis, last);
        return x ? axis_moved(c, transformed_on_host(c, x, &along_last), last, axis) : NULL;
    }
    shape s = x->shape;
    s.extents[axis] = fft_output_length(t->kind, n);
    const int64_t rows = folded_rows(x, n);
    if (rows > 1) {
        x = reshaped(c, x, &(shape){2, {before, given}});
        return x ? reshaped(c, transformed_folded(c, x, t, rows), &s) : NULL;
    }
    pass p = {t->kind,          .length = n,         .slabs = before,
              .lines = after,   .input = {after, 1}, .output = {after, 1},
              .scale = t->scale};
    if (after == 1) p.slabs = 1, p.lines = before, p.input.line = given, p.output.line = s.extents[axis];
    return passed(c, x, &s, p);
}
