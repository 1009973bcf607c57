/* A product of a pattern with dense operands, as an operation. Its operands are those that its form takes. */
#include "sparse/product.h"

typedef struct product_attributes {
    double scale;
    int32_t form, algorithm, is_mean;
    uint32_t operands; /* a bit for each that it has */
} product_attributes;

/* From a list with an item for each of the application's operands, to one for each of a product's. */
static void spread(const application *a, node *const *listed, node *out[OPERAND_COUNT]) {
    const product_attributes *own = a->attributes;
    for (int i = 0; i < OPERAND_COUNT; i++) out[i] = own->operands >> i & 1 ? *listed++ : NULL;
}

static product product_of(const application *a) {
    const product_attributes *own = a->attributes;
    product p = {(pattern *)a->attachment, own->form, {0}, own->scale, own->is_mean, own->algorithm};
    spread(a, a->operands, p.operands);
    return p;
}

static void build(call *c, const application *a, node **results) {
    *results = product_kernels(c, product_of(a));
}

static void forward_of_bilinear(call *c, const application *a, node *const *tangents, node **of_results) {
    node *first = performed_again(c, a, (node *const[]){tangents[0], a->operands[1]});
    *of_results = plus(c, first, performed_again(c, a, (node *const[]){a->operands[0], tangents[1]}));
}

static node *times(call *c, const product *p, sparse s, node *x) {
    return x && s.values ? sparse_times(c, s, x, KN_SPARSE_SUM, weak_float(c, p->scale), p->algorithm) : NULL;
}

static void backward_of_sums(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                             node **of_operands) {
    const product p = product_of(a);
    node *g = *cotangents, *weights = p.operands[WEIGHTS];
    if (p.is_mean) {
        node *lengths = binary(c, OP_maximum, row_lengths(c, p.pattern->row_starts), weak_int(c, 1));
        g = binary(c, OP_divide, g, converted(c, to_column(c, lengths), dtype_worked_in(g->dtype)));
    }
    if (is_wanted[0])
        of_operands[0] =
            to_column(c, sparse_dots(c, p.pattern, g, p.operands[X], weak_float(c, p.scale), p.algorithm));
    if (is_wanted[1])
        of_operands[1] = times(c, &p, sparse_transposed(c, (sparse){p.pattern, from_column(c, weights)}), g);
}

static void backward_of_dots(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                             node **of_operands) {
    const product p = product_of(a);
    const sparse g = {p.pattern, *cotangents};
    if (is_wanted[0]) of_operands[0] = times(c, &p, g, p.operands[RIGHT]);
    if (is_wanted[1]) of_operands[1] = times(c, &p, sparse_transposed(c, g), p.operands[LEFT]);
}

/* The terms that are equal to a row's greatest share its derivative evenly. */
static void backward_of_greatest(call *c, const application *a, node *const *cotangents,
                                 const bool *is_wanted, node **of_operands) {
    const product p = product_of(a);
    const pattern *at = p.pattern;
    const kn_dtype dtype = dtype_worked_in(a->results[0]->dtype);
    node *weights = converted(c, p.operands[WEIGHTS], dtype), *x = converted(c, p.operands[X], dtype);
    node *best =
        sparse_product_of(c, (product){p.pattern, SPARSE_MAX, {[WEIGHTS] = weights, [X] = x}, .scale = 1});
    node *factors = taken(c, x, at->column_indices, -2);
    node *wins =
        binary(c, OP_equal, binary(c, OP_multiply, weights, factors), taken(c, best, at->row_indices, -2));
    node *counts = grouped(c, converted(c, wins, dtype), at->row_indices, -2, at->rows, OP_add);
    node *shares = scaled_by(c, binary(c, OP_divide, *cotangents, counts), weak_float(c, p.scale));
    node *own = choose(c, wins, taken(c, shares, at->row_indices, -2), weak_int(c, 0));
    if (is_wanted[0]) of_operands[0] = scaled_by(c, own, factors);
    if (is_wanted[1])
        of_operands[1] = grouped(c, scaled_by(c, own, weights), at->column_indices, -2, at->columns, OP_add);
}

static void backward_of_attention(call *c, const application *a, node *const *cotangents,
                                  const bool *is_wanted, node **of_operands) {
    const product p = product_of(a);
    const attention whole = {p.pattern,     p.operands[LEFT],       p.operands[RIGHT],
                             p.operands[X], weak_float(c, p.scale), a->results[0]->dtype};
    attention_gradients(c, &whole, *cotangents, is_wanted, of_operands);
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    (void)size;
    const int ndim = a->results[0]->shape.ndim + (product_of(a).form == SPARSE_DOTS);
    node *operands[OPERAND_COUNT];
    for (int i = 0; i < a->operand_count; i++)
        operands[i] = batched[i] ? with_batch_rank(c, batched[i], ndim) : a->operands[i];
    *results = performed_again(c, a, operands);
}

node *sparse_product_of(call *c, product p) {
    static const operation operations[] = {
        [SPARSE_SUM] = {"spmm", build, .forward = forward_of_bilinear, .backward = backward_of_sums,
                        .batch = batch},
        [SPARSE_MAX] = {"spmm", build, .backward = backward_of_greatest, .batch = batch},
        [SPARSE_DOTS] = {"sddmm", build, .forward = forward_of_bilinear, .backward = backward_of_dots,
                         .batch = batch},
        [SPARSE_ATTENTION] = {"sparse_attention", build, .backward = backward_of_attention, .batch = batch}};
    if (c->status != KN_OK) return NULL;
    product_attributes own = {p.scale, p.form, (int32_t)p.algorithm, p.is_mean, 0};
    node *operands[OPERAND_COUNT];
    application a = {
        &operations[p.form], 0, 1, operands, &own, sizeof own, .attachment = &p.pattern->counted};
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (p.operands[i]) operands[a.operand_count++] = p.operands[i], own.operands |= 1U << i;
    return performed_again(c, &a, operands);
}
