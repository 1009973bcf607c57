/* Arrays as text: fetching the elements that are shown, and laying them out. */
#include "backends/cpu/loops.h"
#include "base/text.h"
#include "base/util.h"
#include "exec/read.h"
#include "io/print_number.h"
#include "ops/build.h"

#include <errno.h>
#include <inttypes.h>
#include <kiln/print.h>
#include <math.h>
#include <stdlib.h>

typedef struct printer {
    kn_print_options options;
    kn_dtype dtype;
    shape shown;
    uint32_t cut_axes;
    scalar *elements; /* as int64, uint64, or complex128 for any float */
    int64_t next;
    int integer_width;
    real_format real, imaginary;
    text out;
    size_t line_start;
    int first_column; /* where the text of this line begins */
} printer;

/* Keeps both ends of an axis, lazily, so that nothing between them is computed. */
static node *ends_of(call *c, node *x, int axis, int64_t kept) {
    shape line = {x->shape.ndim, {0}};
    for (int d = 0; d < line.ndim; d++) line.extents[d] = d == axis ? 2 * kept : 1;
    node *position = positions_along(c, x->device, &line, axis);
    node *from_end = binary(c, OP_add, position, weak_int(c, x->shape.extents[axis] - 2 * kept));
    position = choose(c, binary(c, OP_less, position, weak_int(c, kept)), position, from_end);
    return gathered(c, x, position, axis, BOUNDS_CLAMP);
}

static bool fetch(call *c, printer *p, node *x) {
    const bool is_cut = x->size > p->options.threshold;
    for (int d = 0; x && is_cut && d < x->shape.ndim; d++) {
        if (x->shape.extents[d] <= 2 * (int64_t)p->options.edge_items) continue;
        x = ends_of(c, x, d, p->options.edge_items);
        p->cut_axes |= 1U << d;
    }
    if (!x) return false;
    /* The fewest digits that tell 8-bit floats apart would show 448 as 450. */
    p->dtype = dtype_is_float8(x->dtype) ? KN_FLOAT32 : x->dtype, p->shown = x->shape;
    p->elements = malloc((size_t)(x->size + 1) * sizeof(scalar));
    if (!p->elements) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    if (!call_check(c, read_to_host(x, p->elements))) return false;

    /* Widened on the host, since a device may lack float64, and from the end, since it is done in place. */
    const kn_dtype wide = !dtype_is_exact(x->dtype)   ? KN_COMPLEX128
                          : dtype_is_signed(x->dtype) ? KN_INT64
                                                      : KN_UINT64;
    const size_t size = kn_dtype_size(x->dtype);
    for (size_t i = (size_t)x->size; i-- > 0;) {
        scalar element = {{0}};
        memcpy(&element, (char *)p->elements + i * size, size);
        p->elements[i] = cpu_convert(element, x->dtype, wide);
    }
    return true;
}

static int format_integer(const printer *p, scalar value, char out[NUMBER_ROOM]) {
    if (p->dtype == KN_BOOL)
        return snprintf(out, NUMBER_ROOM, "%*s", p->integer_width, value.u64 ? "True" : "False");
    if (dtype_is_signed(p->dtype))
        return snprintf(out, NUMBER_ROOM, "%*" PRId64, p->integer_width, value.i64);
    return snprintf(out, NUMBER_ROOM, "%*" PRIu64, p->integer_width, value.u64);
}

static void choose_formats(printer *p) {
    const int64_t count = shape_size(&p->shown);
    if (dtype_is_exact(p->dtype)) {
        char word[NUMBER_ROOM];
        if (p->dtype == KN_BOOL) p->integer_width = (int)strlen("False");
        for (int64_t i = 0; i < count; i++) p->integer_width = format_integer(p, p->elements[i], word);
        return;
    }
    p->real = p->imaginary = (real_format){.dtype = dtype_part(p->dtype), .precision = p->options.precision};
    p->imaginary.always_signed = true;
    real_format_fit(&p->real, (const double *)p->elements, count, 2);
    if (dtype_is_complex(p->dtype)) real_format_fit(&p->imaginary, (const double *)p->elements + 1, count, 2);
}

static void format_element(const printer *p, scalar value, char out[2 * NUMBER_ROOM]) {
    if (dtype_is_exact(p->dtype)) format_integer(p, value, out);
    else real_format_apply(&p->real, value.c128.re, "", out);
    if (dtype_is_complex(p->dtype)) real_format_apply(&p->imaginary, value.c128.im, "j", out + strlen(out));
}

static void write_lone_number(printer *p, scalar value) {
    char real[NUMBER_ROOM], imaginary[NUMBER_ROOM];
    const bool is_complex = dtype_is_complex(p->dtype),
               has_real_part = value.c128.re != 0 || signbit(value.c128.re);
    if (dtype_is_exact(p->dtype)) format_integer(p, value, real);
    else format_lone_real(value.c128.re, dtype_part(p->dtype), false, is_complex ? "" : ".0", real);
    if (!is_complex) {
        text_add(&p->out, "%s", real);
        return;
    }
    format_lone_real(value.c128.im, dtype_part(p->dtype), has_real_part, "", imaginary);
    if (has_real_part) text_add(&p->out, "(%s%sj)", real, imaginary);
    else text_add(&p->out, "%sj", imaginary);
}

static void begin_line(printer *p, int blank_lines, int axis) {
    while (p->out.length && p->out.chars[p->out.length - 1] == ' ') p->out.length--;
    for (int i = 0; i <= blank_lines; i++) text_add(&p->out, "\n");
    p->line_start = p->out.length, p->first_column = 0;
    text_add(&p->out, "%*s", p->options.indent + axis + 1, "");
}

/* Writes what goes before any item but the first. A row leaves room for all the brackets that may close. */
static void separate(printer *p, int axis, const char *word) {
    const int inner_axes = p->shown.ndim - 1 - axis;
    text_add(&p->out, "%s", p->options.commas ? ", " : " ");
    const size_t end =
        (size_t)p->first_column + p->out.length - p->line_start + strlen(word) + (size_t)p->shown.ndim;
    if (inner_axes) begin_line(p, inner_axes - 1, axis);
    else if (end > (size_t)p->options.line_width) begin_line(p, 0, axis);
}

static void write_axis(printer *p, int axis) {
    const bool is_row = axis == p->shown.ndim - 1;
    text_add(&p->out, "[");
    for (int64_t i = 0; i < p->shown.extents[axis]; i++) {
        if (p->cut_axes >> axis & 1 && i == p->options.edge_items) {
            separate(p, axis, "...");
            text_add(&p->out, "...");
        }
        char word[2 * NUMBER_ROOM] = "";
        if (is_row) format_element(p, p->elements[p->next++], word);
        if (i) separate(p, axis, word);
        if (is_row) text_add(&p->out, "%s", word);
        else write_axis(p, axis + 1);
    }
    text_add(&p->out, "]");
}

static bool read_options(call *c, const kn_print_options *given, kn_print_options *o) {
    if (!call_options(c, given, o, sizeof *o)) return false;
    if (o->threshold < 0 || o->edge_items < 0 || o->line_width < 0 || o->indent < 0 || o->indent > UINT16_MAX)
        return REFUSE(c, KN_ERROR_VALUE, "the threshold, edge_items, line_width or indent is out of range");
    if (!o->threshold) o->threshold = 1000;
    if (!o->edge_items) o->edge_items = 3;
    if (!o->line_width) o->line_width = 75;
    if (!o->precision) o->precision = 8;
    return true;
}

/* The caller frees the text, which is valid if the call is still well. */
static text render(call *c, kn_array *x, const kn_print_options *options) {
    printer p = {0};
    node *n = call_operand(c, x);
    if (n && read_options(c, options, &p.options) && fetch(c, &p, n)) {
        p.first_column = p.options.indent;
        if (n->size == 0) text_add(&p.out, "[]");
        else if (n->shape.ndim == 0) write_lone_number(&p, p.elements[0]);
        else choose_formats(&p), write_axis(&p, 0);
        if (p.out.failed) call_check(c, FAIL_HOST_MEMORY());
    }
    free(p.elements);
    return p.out;
}

kn_status kn_print(FILE *stream, kn_array *x, const kn_print_options *options) {
    BEGIN_CALL(NULL, "print");
    if (!stream) return FAIL(KN_ERROR_VALUE, "print: the stream is NULL");
    const text shown = render(c, x, options);
    if (c->status == KN_OK &&
        (fwrite(shown.chars, 1, shown.length, stream) != shown.length || fputc('\n', stream) == EOF))
        call_record_failure(c, KN_ERROR_IO, "%s", strerror(errno));
    free(shown.chars);
    return call_end(c);
}

kn_status kn_format(char *buffer, size_t size, size_t *length, kn_array *x, const kn_print_options *options) {
    BEGIN_CALL(NULL, "format");
    if (size && !buffer) return FAIL(KN_ERROR_VALUE, "format: the buffer is NULL");
    const text shown = render(c, x, options);
    if (size) snprintf(buffer, size, "%s", c->status == KN_OK ? shown.chars : "");
    if (length) *length = c->status == KN_OK ? shown.length : 0;
    free(shown.chars);
    return call_end(c);
}
