/* Bringing operands to a solver, and its results and failures back. */
#include "exec/read.h"
#include "linalg/stack.h"
#include "runtime/future.h"
#include "target/target.h"

#include <inttypes.h>
#include <kiln/eval.h>
#include <stdlib.h>
#include <string.h>

node *square_operand(call *c, kn_array *x) {
    node *n = matrix_operand(c, x);
    if (n && row_count(n) != column_count(n))
        return REFUSE(c, KN_ERROR_VALUE, "the matrices of shape %s are not square", SHAPE_TEXT(&n->shape));
    return n;
}

node *solvable(call *c, node *x, origin *home) {
    *home = (origin){0};
    if (!x || !has_32_bit_matrices(c, &x->shape)) return NULL;
    *home = (origin){x->device, dtype_is_exact(x->dtype) ? KN_FLOAT64 : x->dtype};
    return converted(c, target_of(x->device)->solver ? x : fallen_back(c, x),
                     dtype_is_narrow(x->dtype) ? KN_FLOAT32 : home->dtype);
}

bool solvable_system(call *c, node **a, node **b, origin *home) {
    *home = (origin){0};
    if (c->status != KN_OK) return false;
    const shape *left = &(*a)->shape, *right = &(*b)->shape;
    const bool is_vector = right->ndim == 1;
    const shape own = stack_shape(*a, 0, NULL), other = right->ndim > 1 ? stack_shape(*b, 0, NULL) : own;
    if (!right->ndim || right->extents[is_vector ? 0 : right->ndim - 2] != row_count(*a) ||
        !shape_broadcast(&own, &other, &(shape){0}))
        call_record_failure(c, KN_ERROR_VALUE, "shapes %s and %s do not fit", SHAPE_TEXT(left),
                            SHAPE_TEXT(right));
    const kn_dtype dtype = kn_result_type((*a)->dtype, (*b)->dtype);
    *b = converted_on(c, is_vector ? as_column(c, *b) : *b, dtype, (*a)->device);
    *a = solvable(c, converted(c, *a, dtype), home);
    *b = *a ? converted(c, moved(c, *b, (*a)->device), (*a)->dtype) : NULL;
    return is_vector;
}

node *sent_home(call *c, node *result, const origin *home) {
    if (result && dtype_is_narrow(home->dtype) && result->dtype == KN_FLOAT32)
        result = converted(c, result, home->dtype);
    return moved(c, result, home->device);
}

void hand_over(call *c, const origin *home, int count, node **results, kn_array **const *pointers) {
    for (int i = 0; i < count; i++)
        if (pointers[i]) results[i] = sent_home(c, results[i], home);
    for (int i = 0; i < count; i++)
        if (pointers[i]) *pointers[i] = call_extra_result(c, results[i]);
}

static kn_status read_truths(node *truths, kn_future *stored, char *host) {
    if (!host) return FAIL_HOST_MEMORY();
    if (!stored) return read_to_host(truths, host);
    TRY(kn_future_wait(stored));
    return buffer_peek(truths->buffer, host, (size_t)truths->size);
}

static int64_t first_true(call *c, node *truths, kn_future *stored) {
    if (!truths || !truths->size || c->status != KN_OK) return -1;
    char *host = malloc((size_t)truths->size);
    const bool was_read = call_check(c, read_truths(truths, stored, host));
    const char *found = was_read && host ? memchr(host, true, (size_t)truths->size) : NULL;
    const int64_t first = found ? found - host : -1;
    free(host);
    return first;
}

int64_t first_flagged(call *c, node *flags) { return first_true(c, converted(c, flags, KN_BOOL), NULL); }

static bool refuse_first(call *c, node *flags, int64_t first, const char *complaint) {
    if (first < 0) return c->status != KN_OK;
    shape index = flags->shape;
    for (int64_t d = index.ndim - 1, rest = first; d >= 0; rest /= flags->shape.extents[d--])
        index.extents[d] = rest % flags->shape.extents[d];
    if (integer_value(c, sliced(c, flattened(c, flags), 0, first, 1, 1)) == SOLVER_OUT_OF_MEMORY)
        call_check(c, FAIL_HOST_MEMORY());
    else if (index.ndim == 0) call_record_failure(c, KN_ERROR_LINALG, "the matrix %s", complaint);
    else if (index.ndim == 1)
        call_record_failure(c, KN_ERROR_LINALG, "the matrix at batch index %" PRId64 " %s", first, complaint);
    else
        call_record_failure(c, KN_ERROR_LINALG, "the matrix at batch index %s %s", SHAPE_TEXT(&index),
                            complaint);
    return true;
}

bool refuse_flagged(call *c, node *flags, const char *complaint) {
    return refuse_first(c, flags, first_flagged(c, flags), complaint);
}

early_flags flags_started(call *c, node *flags) {
    early_flags f = {.truths = evaluated(c, in_own_memory(c, converted(c, flags, KN_BOOL)))};
    if (!f.truths) return f;
    device_lock(flags->device);
    f.stored = future_of_queue(flags->device, f.truths->buffer->faults);
    device_unlock(flags->device);
    return f;
}

bool refuse_early_flagged(call *c, early_flags f, const char *complaint) {
    const int64_t first = first_true(c, f.truths, f.stored);
    kn_future_release(f.stored);
    return refuse_first(c, f.truths, first, complaint);
}
