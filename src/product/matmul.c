/* Matrix products, as they enter the graph. */
#include "product/matmul.h"

#include "backends/cpu/loops_product.h"

#include <kiln/matmul.h>

static node *stacked(call *c, node *matrices, const shape *batch) {
    shape s = *batch;
    for (int d = matrices->shape.ndim - 2; d < matrices->shape.ndim; d++)
        s.extents[s.ndim++] = matrices->shape.extents[d];
    return call_check(c, shape_check(&s)) ? broadcast(c, matrices, &s) : NULL;
}

static shape batch_of(const node *matrices) {
    shape batch = matrices->shape;
    batch.ndim -= 2;
    return batch;
}

typedef struct precision {
    int32_t dtype, allows_tf32;
} precision;

static const precision *precision_of(const application *a) { return a->attributes; }

static void build(call *c, const application *a, node **results) {
    const shape left = batch_of(a->operands[0]), right = batch_of(a->operands[1]);
    shape batch;
    shape_broadcast(&left, &right, &batch);
    node *first = stacked(c, a->operands[0], &batch);
    *results = new_product(c, first, stacked(c, a->operands[1], &batch), (kn_dtype)precision_of(a)->dtype,
                           precision_of(a)->allows_tf32);
}

static node *transposed(call *c, node *x) {
    return x ? axis_moved(c, x, x->shape.ndim - 1, x->shape.ndim - 2) : NULL;
}

node *all_rows(call *c, node *x) {
    return x ? reshaped(
                   c, x,
                   &(shape){
                       2, {shape_span(&x->shape, 0, x->shape.ndim - 1), x->shape.extents[x->shape.ndim - 1]}})
             : NULL;
}

static int64_t count_matrices(const node *x) { return shape_span(&x->shape, 0, x->shape.ndim - 2); }

/* x^T y, as a factor's cotangent. Its sum over a stack is one product, if it is taken over all of the stack;
 * what is yet to be summed is not rounded. */
static node *crossed(call *c, const application *a, node *x, node *y, const node *factor) {
    const bool is_summed = count_matrices(factor) == 1,
               is_final = is_summed || count_matrices(factor) == count_matrices(a->results[0]);
    return multiplied_as(c, transposed(c, is_summed ? all_rows(c, x) : x), is_summed ? all_rows(c, y) : y,
                         is_final ? factor->dtype : dtype_worked_in(factor->dtype),
                         precision_of(a)->allows_tf32);
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *first = performed_again(c, a, (node *const[]){tangents[0], a->operands[1]});
    *of_results = plus(c, first, performed_again(c, a, (node *const[]){a->operands[0], tangents[1]}));
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    node *left = a->operands[0], *right = a->operands[1];
    if (is_wanted[0]) of_operands[0] = crossed(c, a, transposed(c, *cotangents), transposed(c, right), left);
    if (is_wanted[1]) of_operands[1] = crossed(c, a, left, *cotangents, right);
}

/* One matrix times a batch of vectors is a product of matrices. */
static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    const int ndim = a->results[0]->shape.ndim;
    if (ndim == 2 && !batched[0] && a->operands[1]->shape.extents[1] == 1) {
        node *rows = reshaped(c, batched[1], &(shape){2, {size, a->operands[1]->size}});
        *results =
            with_unit_axes(c, performed_again(c, a, (node *const[]){rows, transposed(c, a->operands[0])}), 4);
        return;
    }
    node *factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] = batched[i] ? with_batch_rank(c, batched[i], ndim) : a->operands[i];
    *results = performed_again(c, a, factors);
}

static const operation matmul = {"matmul", build, .forward = forward, .backward = backward, .batch = batch};

static kn_dtype type_of_sums(kn_dtype promoted, kn_dtype result) {
    return dtype_worked_in(dtype_is_exact(promoted) ? result : kn_result_type(promoted, result));
}

static bool is_small(kn_dtype dtype) { return product_widens(dtype, KN_FLOAT32); }

node *multiplied_as(call *c, node *a, node *b, kn_dtype dtype, bool allows_tf32) {
    if (!a || !b) return NULL;
    if (!a->shape.ndim || !b->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not both have an axis", SHAPE_TEXT(&a->shape),
                      SHAPE_TEXT(&b->shape));
    const bool is_row = a->shape.ndim == 1, is_column = b->shape.ndim == 1;
    const kn_dtype promoted = kn_result_type(a->dtype, b->dtype);
    if (!call_dtype(c, &dtype, promoted)) return NULL;
    if (dtype_kind_of(dtype) < dtype_kind_of(promoted))
        return REFUSE(c, KN_ERROR_TYPE,
                      "a product of %s and %s cannot be given as %s; convert it with astype",
                      kn_dtype_name(a->dtype), kn_dtype_name(b->dtype), kn_dtype_name(dtype));
    const kn_dtype sums = type_of_sums(promoted, dtype);
    /* Two narrow factors stay so, for a library to read. */
    const kn_dtype of_a = a->dtype == KN_BOOL ? promoted : a->dtype,
                   of_b = b->dtype == KN_BOOL ? promoted : b->dtype;
    const bool is_narrow = (sums == KN_FLOAT32 || sums == KN_INT32) && is_small(of_a) && is_small(of_b);
    const precision own = {(int32_t)(is_narrow ? dtype : sums), allows_tf32};
    node *left = converted(c, a, is_narrow ? of_a : sums);
    node *right = converted_on(c, b, is_narrow ? of_b : sums, a->device);
    if (is_row && is_column && a->size == b->size && a->size && !((a->taints | b->taints) & IS_TRACED))
        return converted(c, summed_terms(c, left, right, sums, 0, false), dtype);
    left = with_unit_axes(c, left, is_row), right = with_unit_axes(c, right, is_column ? 2 : 0);
    if (!left || !right) return NULL;

    shape left_batch = batch_of(left), right_batch = batch_of(right), both;
    if (left->shape.extents[left_batch.ndim + 1] != right->shape.extents[right_batch.ndim])
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s differ in their inner extents",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    if (!shape_broadcast(&left_batch, &right_batch, &both))
        return REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not broadcast before their last two axes",
                      SHAPE_TEXT(&a->shape), SHAPE_TEXT(&b->shape));
    node *product = performed(c, &matmul, &own, sizeof own, 2, (node *const[]){left, right});
    if (!product) return NULL;
    shape s = is_column ? shape_without(&product->shape, both.ndim + 1) : product->shape;
    if (is_row) s = shape_without(&s, both.ndim);
    return converted(c, reshaped(c, product, &s), dtype);
}

node *multiplied(call *c, node *a, node *b) { return multiplied_as(c, a, b, KN_DEFAULT_DTYPE, false); }

kn_array *kn_matmul_as(kn_scope *scope, kn_array *a, kn_array *b, kn_dtype dtype,
                       const kn_matmul_options *options) {
    BEGIN_CALL(scope, "matmul");
    kn_matmul_options o;
    call_options(c, options, &o, sizeof o);
    node *left = call_array(c, a);
    return call_result(c, multiplied_as(c, left, call_array(c, b), dtype, o.tf32));
}

kn_array *kn_matmul(kn_scope *scope, kn_array *a, kn_array *b, const kn_matmul_options *options) {
    return kn_matmul_as(scope, a, b, KN_DEFAULT_DTYPE, options);
}
