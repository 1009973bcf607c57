/* Solving sparse triangular systems. OpenCL does not promise that one block can wait for another, so there
 * the host does it. */
#include "sparse/triangular.h"

#include "base/util.h"
#include "codegen/preamble.h"
#include "exec/read.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "sparse/batch.h"
#include "sparse/product.h"

#include <inttypes.h>

extern const char kernel_text_sparse_triangular[];

enum { THREADS = 256, WARP = 32, LEAST_HOST_WIDTH = 16, BRIEF_TERMS = 1 << 14 };

static const char kernel_name[] = "sparse triangular solve";

static kn_status find_kernel(kn_device *device, const solve_words *w, backend_kernel **kernel) {
    char name[] = {'t', 'r', 's', 'v', (char)w->dtype, (char)w->is_wide};
    const bytes key = {name, sizeof name};
    *kernel = kernel_find(device, key);
    if (*kernel) return KN_OK;
    const kn_dtype dtype = (kn_dtype)w->dtype, part = dtype_part(dtype);
    text source = {0};
    emit_dialect(LANGUAGE_CUDA, true, &source);
    text_add(&source,
             "#define THREADS %d\n#define PARTS %d\ntypedef %s real_t;\ntypedef uint%d_t bits_t;\ntypedef "
             "int%d_t index_t;\n%s",
             THREADS, dtype == part ? 1 : 2, part == KN_FLOAT32 ? "float" : "double", 8 * dtype_bytes(part),
             w->is_wide ? 64 : 32, kernel_text_sparse_triangular);
    return kernel_build_text(device, kernel_name, key, source, kernel);
}

static kn_status run_solve(kn_device *device, const void *arguments, const tensor *inputs,
                           const tensor *results) {
    solve_words w;
    memcpy(&w, arguments, sizeof w);
    const bool is_cpu = device_is_cpu(device);
    const int64_t batch = shape_size(&inputs[SOLVE_B].shape) / (w.rows * w.k),
                  entries = inputs[SOLVE_COLUMNS].shape.extents[0];
    if (is_cpu)
        w.width = round_up(divide_up(w.k, divide_up(device->facts.processors, batch)), LEAST_HOST_WIDTH);
    else
        for (w.width = 1; w.width < min_i64(w.k, WARP);) w.width *= 2;
    w.strips = divide_up(w.k, w.width), w.systems = batch * w.strips;
    int64_t words[sizeof w / sizeof(int64_t)];
    launch l = {.kernel = &triangular_on_host,
                .name = kernel_name,
                .blocks = is_cpu ? w.systems : divide_up(w.systems * w.rows, THREADS / WARP),
                .threads = THREADS,
                .brief = saturating_product(entries + w.rows, batch * w.k) < BRIEF_TERMS,
                .buffer_count = SOLVE_BUFFERS,
                .word_count = LENGTH(words),
                .words = memcpy(words, &w, sizeof words)};
    if (!is_cpu) TRY(find_kernel(device, &w, &l.kernel));
    buffer *buffers[SOLVE_BUFFERS];
    for (int i = 0; i < SOLVE_BUFFERS; i++)
        buffers[i] = i < SOLVE_STATE ? inputs[i].buffer : results[i - SOLVE_STATE].buffer;
    return kernel_launch(device, l, buffers, 1U << SOLVE_STATE | 1U << SOLVE_X);
}

static const callee solve_callee = {.name = kernel_name, .run = run_solve};

/* So many bytes, in which every bit is set. */
static node *all_ones(call *c, kn_device *device, size_t size) {
    return filled(c, device, KN_INT32, &(shape){1, {(int64_t)(size / sizeof(int32_t))}}, weak_int(c, -1));
}

static node *solved(call *c, const pattern *p, node *values, node *b, solve_words w) {
    if (p->device->backend->language == LANGUAGE_OPENCL) b = fallen_back(c, b);
    if (c->status != KN_OK) return NULL;
    kn_device *device = b->device;
    const bool starts_unknown = !device_is_cpu(device); /* a GPU's rows wait for the bits of x to change */
    int64_t state[] = {-1, -1};
    node *inputs[SOLVE_BUFFERS] = {p->row_starts, p->column_indices, values, b,
                                   all_ones(c, device, sizeof state)};
    for (int i = 0; i < SOLVE_B; i++) inputs[i] = moved(c, inputs[i], device);
    if (starts_unknown) inputs[SOLVE_X] = all_ones(c, device, node_bytes(b));
    const result_type types[] = {{KN_INT64, 1 + SOLVE_STATE, {1, {LENGTH(state)}}},
                                 {b->dtype, starts_unknown ? 1 + SOLVE_X : 0, b->shape}};
    const call_request r = {.callee = &solve_callee,
                            .device = device,
                            .input_count = SOLVE_X + starts_unknown,
                            .result_count = LENGTH(types),
                            .inputs = inputs,
                            .results = types,
                            .arguments = &w,
                            .argument_bytes = sizeof w};
    node *results[LENGTH(types)];
    if (called(c, &r, results) && !w.unit_diagonal) call_check(c, read_to_host(results[0], state));
    if (state[1] >= 0)
        return REFUSE(c, KN_ERROR_LINALG,
                      "the matrix is singular: row %" PRId64 " has a zero on the diagonal", state[1]);
    return moved(c, read_in_time(c, results[1]), p->device);
}

/* The operands are the values, and right sides that are matrices, whose batch the values' broadcasts to. */
typedef struct triangle {
    int32_t is_upper, has_unit_diagonal;
} triangle;

static void build(call *c, const application *a, node **results) {
    const pattern *p = (const pattern *)a->attachment;
    const triangle *t = a->attributes;
    node *b = a->operands[1];
    shape batch = b->shape;
    batch.ndim -= 2;
    node *values = values_over(c, a->operands[0], b->dtype, b->device, &batch);
    if (!values) return;
    const solve_words w = {.rows = p->rows,
                           .k = width_of(b),
                           .upper = t->is_upper,
                           .unit_diagonal = t->has_unit_diagonal,
                           .values_step = step_of(values),
                           .dtype = b->dtype,
                           .is_wide = p->index_dtype == KN_INT64};
    *results = solved(c, p, values, b, w);
}

static void sketch(call *c, const application *a, node **results) {
    *results = zeros_like(c, a->operands[1]);
}

static node *solution(call *c, sparse s, node *b, triangle t);

static node *part_that_is_read(call *c, const application *a, node *values) {
    const pattern *p = (const pattern *)a->attachment;
    const triangle *t = a->attributes;
    node *is_read = binary(c, t->has_unit_diagonal ? OP_less : OP_less_equal,
                           t->is_upper ? p->row_indices : p->column_indices,
                           t->is_upper ? p->column_indices : p->row_indices);
    return choose(c, is_read, values, weak_int(c, 0));
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    const sparse s = {(pattern *)a->attachment, part_that_is_read(c, a, tangents[0])};
    node *change = s.values
                       ? sparse_times(c, s, a->results[0], KN_SPARSE_SUM, weak_int(c, -1), KN_SPARSE_DEFAULT)
                       : NULL;
    *of_results = performed_again(c, a, (node *const[]){a->operands[0], plus(c, tangents[1], change)});
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    const triangle *t = a->attributes;
    const sparse s = {(pattern *)a->attachment, a->operands[0]};
    of_operands[1] =
        solution(c, sparse_transposed(c, s), *cotangents, (triangle){!t->is_upper, t->has_unit_diagonal});
    if (is_wanted[0])
        of_operands[0] = part_that_is_read(
            c, a,
            sparse_dots(c, s.pattern, of_operands[1], a->results[0], weak_int(c, -1), KN_SPARSE_DEFAULT));
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    node *values =
        batched[0] ? with_batch_rank(c, batched[0], a->operands[1]->shape.ndim - 1) : a->operands[0];
    *results =
        performed_again(c, a, (node *const[]){values, with_batch_axis(c, a->operands[1], batched[1], size)});
}

static node *solution(call *c, sparse s, node *b, triangle t) {
    static const operation solve = {
        "sparse_solve_triangular", build, sketch, forward, backward, .batch = batch};
    return performed_again(
        c, &(application){&solve, 2, 1, NULL, &t, sizeof t, .attachment = (attachment *)s.pattern},
        (node *const[]){s.values, b});
}

kn_array *kn_sparse_solve_triangular(kn_scope *scope, kn_sparse *matrix, kn_array *b,
                                     const kn_triangle_options *options) {
    BEGIN_CALL(scope, "sparse_solve_triangular");
    kn_triangle_options o;
    call_options(c, options, &o, sizeof o);
    const sparse s = sparse_operand(c, matrix);
    const pattern *p = s.pattern;
    node *right = call_operand(c, b);
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!p || !right || !promote(c, 2, (node *const[]){s.values, right}, &dtype, &device))
        return call_result(c, NULL);
    const int axes = right->shape.ndim == 1 ? 1 : 2;
    if (p->rows != p->columns)
        call_record_failure(c, KN_ERROR_VALUE, "a matrix of shape (%" PRId64 ", %" PRId64 ") is not square",
                            p->rows, p->columns);
    else if (!right->shape.ndim || right->shape.extents[right->shape.ndim - axes] != p->rows)
        call_record_failure(c, KN_ERROR_VALUE, "shape %s does not fit a matrix of %" PRId64 " rows",
                            SHAPE_TEXT(&right->shape), p->rows);
    shape batch;
    if (!common_batch(c, s.values, 1, right, axes, &batch)) return call_result(c, NULL);

    const int64_t k = axes == 1 ? 1 : right->shape.extents[right->shape.ndim - 1];
    shape whole = shape_with(&batch, batch.ndim, p->rows);
    if (axes == 2) whole = shape_with(&whole, whole.ndim, k);
    if (dtype_is_exact(dtype)) dtype = KN_FLOAT64;
    const kn_dtype working = dtype_worked_in(dtype);
    node *values = converted_on(c, s.values, working, device);
    right = broadcast(c, converted_on(c, right, working, device), &whole);
    if (!right || !right->size) return call_result(c, filled(c, device, dtype, &whole, weak_int(c, 0)));
    node *x = solution(c, (sparse){s.pattern, values}, axes == 1 ? to_column(c, right) : right,
                       (triangle){o.upper, o.unit_diagonal});
    return call_result(c, converted(c, axes == 1 ? from_column(c, x) : x, dtype));
}
