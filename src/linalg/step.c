/* Queues one of the solver's steps on a stack. */
#include "base/util.h"
#include "linalg/stack.h"
#include "ops/direct.h"
#include "runtime/kernel.h"

extern const char kernel_text_solver_addresses[], kernel_text_solver_row_places[];

bool has_32_bit_matrices(call *c, const shape *s) {
    if (shape_size(s) && shape_span(s, s->ndim - 2, s->ndim) > INT32_MAX)
        call_record_failure(c, KN_ERROR_VALUE, "matrices of shape %s have 2^31 elements or more",
                            SHAPE_TEXT(s));
    return c->status == KN_OK;
}

node *allocated_for(call *c, const node *x, kn_dtype dtype, int count, const int64_t *extents) {
    const shape s = stack_shape(x, count, extents);
    const bool valid = call_check(c, shape_check(&s)) && (count < 2 || has_32_bit_matrices(c, &s));
    return valid ? allocated(c, x->device, dtype, &s) : NULL;
}

node *column_major(call *c, node *x) {
    if (!x || !has_32_bit_matrices(c, &x->shape)) return NULL;
    node *transposes = matrices_transposed(c, x);
    if (!transposes) return NULL;
    device_lock(x->device);
    node *copy = dense_copy(c, transposes);
    device_unlock(x->device);
    return copy;
}

/* Both kernels take three words and three buffers. */
static void launch_text(call *c, const char *text, int64_t threads, const int64_t words[3], int inputs,
                        node *const nodes[3]) {
    enum { BLOCK = 128 };
    static const char name[] = "solver bookkeeping";
    const bytes source = {(void *)text, strlen(text) + 1};
    backend_kernel *kernel = kernel_find(nodes[0]->device, source);
    if (!kernel) call_check(c, kernel_build(nodes[0]->device, name, source, source, &kernel));
    const launch l = {.kernel = kernel,
                      .name = name,
                      .blocks = divide_up(threads, BLOCK),
                      .threads = BLOCK,
                      .word_count = 3,
                      .words = words};
    launch_on(c, l, inputs, 3 - inputs, nodes);
}

static void launch_step(call *c, const solver_problem *p, node *const nodes[SOLVER_ROLES]) {
    const bool is_cuda = is_on_cuda(nodes[MATRIX]);
    if (is_cuda && p->step == STEP_ROW_PLACES) {
        launch_text(c, kernel_text_solver_row_places, p->count * p->m,
                    (const int64_t[]){p->count, p->m, min_i64(p->m, p->n)}, 1,
                    (node *const[]){nodes[VALUES], nodes[OTHER], nodes[RIGHT]});
        return;
    }
    if (nodes[ADDRESSES] != nodes[REPORT])
        launch_text(c, kernel_text_solver_addresses, p->count,
                    (const int64_t[]){p->count, p->item_bytes[MATRIX], p->item_bytes[OTHER]}, 2,
                    (node *const[]){nodes[MATRIX], nodes[OTHER], nodes[ADDRESSES]});
    int64_t words[sizeof *p / sizeof(int64_t)];
    memcpy(words, p, sizeof words);
    const int given = p->step == STEP_TRIANGULAR || p->step == STEP_LU_SOLVE || p->step == STEP_ROW_PLACES;
    const launch l = {.routine = is_cuda ? &cusolver_routine : &lapack_routine,
                      .word_count = LENGTH(words),
                      .words = words};
    launch_on(c, l, given, SOLVER_ROLES - given, nodes);
}

node *step_reports(call *c, step_request r) {
    if (c->status != KN_OK) return NULL;
    kn_device *device = r.matrix->device;
    const shape stack = stack_shape(r.matrix, 0, NULL);
    if (!r.matrix->size || (r.other && !r.other->size))
        return filled(c, device, KN_INT32, &stack, weak_int(c, 0));
    solver_problem p = {.step = r.step,
                        .dtype = r.matrix->dtype,
                        .count = shape_size(&stack),
                        .m = column_count(r.matrix),
                        .n = row_count(r.matrix),
                        .width = r.width,
                        .wants_vectors = r.wants_vectors,
                        .is_upper = r.is_upper,
                        .is_transposed = r.is_transposed,
                        .has_unit_diagonal = r.has_unit_diagonal};
    node *nodes[SOLVER_ROLES] = {r.matrix, r.other, r.right, r.values,
                                 allocated(c, device, KN_INT32, &stack)};
    if (is_on_cuda(r.matrix) && p.count > 1 && r.step <= STEP_REFLECTIONS)
        nodes[ADDRESSES] = allocated(c, device, KN_INT64, &(shape){2, {2, p.count}});
    if (c->status != KN_OK) return NULL;
    for (int role = 0; role < SOLVER_ROLES; role++) {
        if (!nodes[role]) nodes[role] = nodes[REPORT];
        else p.item_bytes[role] = role == ADDRESSES ? 8 : (int64_t)node_bytes(nodes[role]) / p.count;
    }
    device_lock(device);
    launch_step(c, &p, nodes);
    device_unlock(device);
    return c->status == KN_OK ? nodes[REPORT] : NULL;
}
