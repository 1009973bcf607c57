/* One of the solver's steps on a stack, as a call. */
#include "base/util.h"
#include "linalg/stack.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "target/target.h"

extern const char kernel_text_solver_addresses[], kernel_text_solver_row_places[];

/* A call's inputs, and its results, are in the order of their roles. */
typedef struct step_arguments {
    solver_problem problem;
    int64_t read, written; /* a bit for each role */
} step_arguments;

/* Both kernels take three words and three buffers. */
static kn_status launch_text(kn_device *device, const char *text, int64_t threads, const int64_t words[3],
                             buffer *const buffers[3], buffer_set written) {
    enum { BLOCK = 128 };
    const bytes source = {(void *)text, strlen(text) + 1};
    launch l = {.kernel = kernel_find(device, source),
                .name = "solver bookkeeping",
                .blocks = divide_up(threads, BLOCK),
                .threads = BLOCK,
                .buffer_count = 3,
                .word_count = 3,
                .words = words};
    if (!l.kernel) TRY(kernel_build(device, l.name, source, source, &l.kernel));
    return kernel_launch(device, l, buffers, written);
}

static kn_status launch_step(kn_device *device, const solver_problem *p, buffer **buffers,
                             buffer_set written) {
    if (buffers[ADDRESSES])
        TRY(launch_text(
            device, kernel_text_solver_addresses, p->count,
            (const int64_t[]){p->count, p->item_bytes[MATRIX], p->item_bytes[OTHER]},
            (buffer *[]){buffers[MATRIX], buffers[buffers[OTHER] ? OTHER : REPORT], buffers[ADDRESSES]},
            1U << 2));
    for (int role = 0; role < SOLVER_ROLES; role++)
        if (!buffers[role]) buffers[role] = buffers[REPORT];
    int64_t words[sizeof *p / sizeof(int64_t)];
    const launch l = {.routine = target_of(device)->solver,
                      .buffer_count = SOLVER_ROLES,
                      .word_count = LENGTH(words),
                      .words = memcpy(words, p, sizeof words)};
    return kernel_launch(device, l, buffers, written | 1U << REPORT);
}

static kn_status run_step(kn_device *device, const void *arguments, const tensor *inputs,
                          const tensor *results) {
    step_arguments a;
    memcpy(&a, arguments, sizeof a);
    solver_problem *p = &a.problem;
    buffer *buffers[SOLVER_ROLES] = {NULL};
    for (int role = 0; role < SOLVER_ROLES; role++) {
        const tensor *t = a.read >> role & 1 ? inputs++ : NULL;
        if (a.written >> role & 1) t = results++;
        if (t)
            buffers[role] = t->buffer,
            p->item_bytes[role] = shape_size(&t->shape) / p->count * dtype_bytes(t->dtype);
    }
    const bool is_cusolver = target_of(device)->solver == &cusolver_routine;
    if (is_cusolver && p->step == STEP_ROW_PLACES)
        return launch_text(device, kernel_text_solver_row_places, p->count * p->m,
                           (const int64_t[]){p->count, p->m, min_i64(p->m, p->n)},
                           (buffer *[]){buffers[VALUES], buffers[OTHER], buffers[RIGHT]}, 1U << 1 | 1U << 2);

    p->item_bytes[REPORT] = sizeof(int32_t);
    buffer *reports = buffers[REPORT] ? buffer_retain(buffers[REPORT])
                                      : buffer_new(device, (size_t)p->count * sizeof(int32_t));
    if (!(buffers[REPORT] = reports)) return error_status();
    buffer *addresses = NULL;
    kn_status status = KN_OK;
    if (is_cusolver && p->count > 1 && p->step <= STEP_REFLECTIONS) {
        p->item_bytes[ADDRESSES] = sizeof(int64_t);
        buffers[ADDRESSES] = addresses = buffer_new(device, 2 * (size_t)p->count * sizeof(int64_t));
        if (!addresses) status = error_status();
    }
    if (status == KN_OK) status = launch_step(device, p, buffers, (buffer_set)a.written);
    buffer_release(addresses), buffer_release(reports);
    return status;
}

#define STEP_CALLEE(step, label) [step] = {.name = (label), .run = run_step}
static const callee callees[] = {STEP_CALLEE(STEP_CHOLESKY, "cholesky"),
                                 STEP_CALLEE(STEP_LU, "lu"),
                                 STEP_CALLEE(STEP_LU_SOLVE, "lu solve"),
                                 STEP_CALLEE(STEP_ROW_PLACES, "lu permutation"),
                                 STEP_CALLEE(STEP_TRIANGULAR, "triangular solve"),
                                 STEP_CALLEE(STEP_REFLECTIONS, "qr reflections"),
                                 STEP_CALLEE(STEP_FORM_Q, "qr form q"),
                                 STEP_CALLEE(STEP_EIGH, "eigh"),
                                 STEP_CALLEE(STEP_EIG, "eig"),
                                 STEP_CALLEE(STEP_SVD, "svd"),
                                 STEP_CALLEE(STEP_JACOBI_SVD, "jacobi svd"),
                                 STEP_CALLEE(STEP_POLAR_SVD, "polar svd")};

bool has_32_bit_matrices(call *c, const shape *s) {
    if (shape_size(s) && shape_span(s, s->ndim - 2, s->ndim) > INT32_MAX)
        call_record_failure(c, KN_ERROR_VALUE, "matrices of shape %s have 2^31 elements or more",
                            SHAPE_TEXT(s));
    return c->status == KN_OK;
}

node *column_major(call *c, node *x) {
    return x && has_32_bit_matrices(c, &x->shape) ? matrices_transposed(c, x) : NULL;
}

/* What the step writes in each role. A role that it does not write has no type. */
static void find_result_types(const step_request *r, result_type types[SOLVER_ROLES]) {
    const node *x = r->matrix;
    const int64_t m = column_count(x), n = row_count(x);
    const kn_dtype dtype = x->dtype;
#define ITEMS(type, ...) ((result_type){.dtype = (type), .shape = STACK_OF(x, __VA_ARGS__)})
    switch (r->step) {
    case STEP_LU_SOLVE:
    case STEP_TRIANGULAR: types[OTHER] = (result_type){.dtype = dtype, .shape = r->other->shape}; return;
    case STEP_ROW_PLACES: types[OTHER] = types[RIGHT] = ITEMS(KN_INT32, m); return;
    case STEP_CHOLESKY:
    case STEP_FORM_Q: break;
    case STEP_LU: types[VALUES] = ITEMS(KN_INT32, min_i64(m, n)); break;
    case STEP_REFLECTIONS: types[OTHER] = ITEMS(dtype, min_i64(m, n)); break;
    case STEP_EIGH: types[VALUES] = ITEMS(dtype_part(dtype), n); break;
    case STEP_EIG:
        types[VALUES] = ITEMS(dtype, dtype_is_complex(dtype) ? n : 2 * n);
        if (r->wants_vectors) types[OTHER] = ITEMS(dtype, n, n);
        break;
    case STEP_SVD:
    case STEP_JACOBI_SVD:
    case STEP_POLAR_SVD:
        types[VALUES] = ITEMS(dtype_part(dtype), n);
        if (r->wants_vectors || r->step != STEP_SVD)
            types[OTHER] = ITEMS(dtype, r->width, m), types[RIGHT] = ITEMS(dtype, n, n);
    }
    types[MATRIX] = ITEMS(dtype, n, m);
    if (r->step != STEP_REFLECTIONS && r->step != STEP_FORM_Q)
        types[REPORT] = (result_type){.dtype = KN_INT32, .shape = stack_shape(x, 0, NULL)};
}

static solver_problem problem_of(const step_request *r) {
    const shape *s = &r->matrix->shape;
    return (solver_problem){.step = r->step,
                            .dtype = r->matrix->dtype,
                            .count = shape_span(s, 0, s->ndim - 2),
                            .m = column_count(r->matrix),
                            .n = row_count(r->matrix),
                            .width = r->width,
                            .wants_vectors = r->wants_vectors,
                            .is_upper = r->is_upper,
                            .is_transposed = r->is_transposed,
                            .has_unit_diagonal = r->has_unit_diagonal};
}

static void call_step(call *c, const step_request *r, const result_type types[SOLVER_ROLES],
                      node *written[SOLVER_ROLES]) {
    node *const read[SOLVER_ROLES] = {[MATRIX] = r->matrix, [OTHER] = r->other, [VALUES] = r->values};
    node *inputs[SOLVER_ROLES], *results[SOLVER_ROLES];
    result_type listed[SOLVER_ROLES];
    step_arguments a = {.problem = problem_of(r)};
    call_request request = {.callee = &callees[r->step],
                            .device = r->matrix->device,
                            .inputs = inputs,
                            .results = listed,
                            .arguments = &a,
                            .argument_bytes = sizeof a};
    for (int role = 0; role < SOLVER_ROLES; role++) {
        if (read[role]) inputs[request.input_count++] = read[role], a.read |= 1 << role;
        if (!types[role].dtype) continue;
        a.written |= 1 << role;
        listed[request.result_count] = types[role];
        listed[request.result_count++].overwrites = read[role] ? request.input_count : 0;
    }
    called(c, &request, results);
    for (int role = 0, i = 0; role < SOLVER_ROLES; role++)
        if (types[role].dtype) written[role] = read_in_time(c, results[i++]);
}

step_results solver_results(call *c, step_request r) {
    if (c->status != KN_OK) return (step_results){0};
    result_type types[SOLVER_ROLES] = {0};
    find_result_types(&r, types);
    const shape *other = &types[OTHER].shape;
    if (other->ndim == r.matrix->shape.ndim &&
        !(call_check(c, shape_check(other)) && has_32_bit_matrices(c, other)))
        return (step_results){0};
    node *written[SOLVER_ROLES] = {NULL};
    if (r.matrix->size && (!r.other || r.other->size)) call_step(c, &r, types, written);
    else
        for (int role = 0; role < SOLVER_ROLES; role++)
            if (types[role].dtype)
                written[role] =
                    filled(c, r.matrix->device, types[role].dtype, &types[role].shape, weak_int(c, 0));
    if (c->status != KN_OK) return (step_results){0};
    return (step_results){written[MATRIX], written[OTHER], written[RIGHT], written[VALUES], written[REPORT]};
}
