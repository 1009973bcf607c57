/* Solving sparse triangular systems. OpenCL does not promise that one block can wait for another, so there
 * the host does it. */
#include "sparse/triangular.h"

#include "base/util.h"
#include "codegen/preamble.h"
#include "exec/read.h"
#include "ops/direct.h"
#include "runtime/kernel.h"
#include "sparse/batch.h"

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

/* Memory for an array, in which every bit is set. */
static node *all_ones(call *c, kn_device *device, kn_dtype dtype, const shape *s) {
    node *words = dense(c, filled(c, device, KN_INT32, &(shape){1, {shape_size(s) * dtype_bytes(dtype) / 4}},
                                  weak_int(c, -1)));
    return words ? call_hold(c, node_stored(words->buffer, dtype, s, NULL)) : NULL;
}

/* Fills in the state and x. */
static void solve(call *c, solve_words w, node **nodes) {
    const node *b = nodes[SOLVE_B];
    kn_device *device = b->device;
    const bool is_cpu = device_is_cpu(device);
    const int64_t batch = b->size / (w.rows * w.k);
    if (is_cpu)
        w.width = round_up(divide_up(w.k, divide_up(device->facts.processors, batch)), LEAST_HOST_WIDTH);
    else
        for (w.width = 1; w.width < min_i64(w.k, WARP);) w.width *= 2;
    w.strips = divide_up(w.k, w.width), w.systems = batch * w.strips;
    launch l = {.kernel = &triangular_on_host,
                .name = kernel_name,
                .blocks = is_cpu ? w.systems : divide_up(w.systems * w.rows, THREADS / WARP),
                .threads = THREADS,
                .brief = saturating_product(nodes[SOLVE_COLUMNS]->size + w.rows, batch * w.k) < BRIEF_TERMS,
                .word_count = sizeof w / sizeof(int64_t),
                .words = (const int64_t *)&w};
    device_lock(device);
    for (int i = 0; i < SOLVE_STATE; i++) nodes[i] = dense(c, nodes[i]);
    nodes[SOLVE_STATE] = all_ones(c, device, KN_INT64, &(shape){1, {2}});
    nodes[SOLVE_X] = (is_cpu ? allocated : all_ones)(c, device, b->dtype, &b->shape);
    if (!is_cpu && c->status == KN_OK) call_check(c, find_kernel(device, &w, &l.kernel));
    launch_on(c, l, SOLVE_STATE, 2, nodes);
    device_unlock(device);
}

static node *solved(call *c, const pattern *p, node *values, node *b, solve_words w) {
    node *nodes[SOLVE_BUFFERS] = {p->row_starts, p->column_indices, values, b};
    if (p->device->backend->language == LANGUAGE_OPENCL) nodes[SOLVE_B] = fallen_back(c, b);
    for (int i = 0; i < SOLVE_B && c->status == KN_OK; i++)
        nodes[i] = moved(c, nodes[i], nodes[SOLVE_B]->device);
    if (c->status == KN_OK) solve(c, w, nodes);
    int64_t state[] = {-1, -1};
    if (c->status == KN_OK && !w.unit_diagonal) call_check(c, read_to_host(nodes[SOLVE_STATE], state));
    if (state[1] >= 0)
        return REFUSE(c, KN_ERROR_LINALG,
                      "the matrix is singular: row %" PRId64 " has a zero on the diagonal", state[1]);
    return moved(c, nodes[SOLVE_X], p->device);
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
    node *values = values_over(c, s.values, working, device, &batch);
    right = broadcast(c, converted_on(c, right, working, device), &whole);
    if (!right || !right->size) return call_result(c, allocated(c, device, dtype, &whole));
    const solve_words w = {.rows = p->rows,
                           .k = k,
                           .upper = o.upper,
                           .unit_diagonal = o.unit_diagonal,
                           .values_step = step_of(values),
                           .dtype = working,
                           .is_wide = p->index_dtype == KN_INT64};
    return call_result(c, converted(c, solved(c, p, values, right, w), dtype));
}
