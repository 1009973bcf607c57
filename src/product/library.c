/* Hands a product to the device's BLAS, with its factors where they lie if strides can describe them. */
#include "product/product.h"

#include "base/util.h"
#include "ops/direct.h"
#include "vendor/gemm.h"

/* Whether a stored stack of matrices has a form that BLAS takes. */
static bool describe(const node *x, int64_t largest, gemm_operand *out) {
    const int64_t *extents = x->shape.extents, *strides = x->layout.strides;
    *out = (gemm_operand){.offset = x->layout.offset, .batch_stride = extents[0] > 1 ? strides[0] : 0};
    for (int along = 2; along >= 1; along--, out->is_transposed = true) {
        out->leading = extents[3 - along] > 1 ? strides[3 - along] : extents[along];
        if ((extents[along] == 1 || strides[along] == 1) && out->leading >= extents[along] &&
            out->leading <= largest)
            return out->batch_stride >= 0;
    }
    return false;
}

/* A factor in memory, as a stack along one axis. */
static node *factor(call *c, node *x, const gemm_library *library, gemm_operand *where) {
    if (!x) return NULL;
    const int rows = x->shape.ndim - 2;
    const shape s = {3, {shape_span(&x->shape, 0, rows), x->shape.extents[rows], x->shape.extents[rows + 1]}};
    node *stack = in_memory(c, reshaped(c, x, &s));
    if (!stack || describe(stack, library->largest_extent, where)) return stack;
    const bool is_repeated = stack->layout.strides[0] == 0;
    stack = dense_copy(c, is_repeated ? sliced(c, stack, 0, 0, 1, 1) : stack);
    if (stack) describe(stack, library->largest_extent, where);
    return stack;
}

/* Matrices that lie one under another, times one and the same, are one tall matrix. */
static void join_batch(gemm_problem *p, int64_t largest) {
    if (p->batch == 1 || p->b.batch_stride || p->a.is_transposed || p->m * p->batch > largest) return;
    if (p->m == 1 && p->a.batch_stride >= p->k && p->a.batch_stride <= largest)
        p->a.leading = p->a.batch_stride;
    if (p->a.batch_stride == p->m * p->a.leading) p->m *= p->batch, p->batch = 1, p->a.batch_stride = 0;
}

node *carry_out_product(call *c, node *product, epilogue after) {
    kn_dtype dtype = product->dtype;
    const gemm_library *library = gemm_library_for(product->device, dtype);
    if (!library && dtype_is_half(dtype)) library = gemm_library_for(product->device, dtype = KN_FLOAT32);
    node *a = product->inputs[0], *b = product->inputs[1];
    const int last = a->shape.ndim - 1;
    gemm_problem p = {.dtype = dtype,
                      .batch = shape_span(&a->shape, 0, last - 1),
                      .m = a->shape.extents[last - 1],
                      .n = b->shape.extents[last],
                      .k = a->shape.extents[last],
                      .allows_tf32 = product->allows_tf32};
    /* One that could never be stored may yet be reduced as it is computed. */
    const bool is_too_large = node_bytes(product) > memory_room(product->device);
    /* Generated sums read a matrix at the speed of memory, which a GPU's BLAS does not, and they fuse. */
    const bool is_large_by_vector = !device_is_cpu(product->device) && p.batch == 1 &&
                                    min_i64(p.m, p.n) == 1 &&
                                    saturating_product(product->size, p.k) >= 1 << 20;
    if (!library || is_too_large || is_large_by_vector ||
        max_i64(max_i64(p.batch, p.k), max_i64(p.m, p.n)) > library->largest_extent ||
        saturating_product(product->size, p.k) < library->least_work) {
        a = reshaped(c, a, last + 1 < KN_MAX_DIMS ? &a->shape : &(shape){3, {p.batch, p.m, p.k}});
        b = reshaped(c, b, last + 1 < KN_MAX_DIMS ? &b->shape : &(shape){3, {p.batch, p.k, p.n}});
        node *spelled = a && b ? spelled_product(c, a, b, is_too_large && p.k <= LONGEST_SERIAL_SUM) : NULL;
        if (spelled) node_become(product, spelled);
        return product;
    }

    p.has_bias = after.bias && library->folds_bias && dtype == product->dtype;
    node *target = p.has_bias ? after.biased : product, *nodes[4];
    int count = 0;
    nodes[count++] = factor(c, converted(c, a, dtype), library, &p.a);
    nodes[count++] = factor(c, converted(c, b, dtype), library, &p.b);
    if (p.has_bias) nodes[count++] = dense(c, after.bias);
    node *out = nodes[count] = allocated(c, product->device, dtype, &product->shape);
    join_batch(&p, library->largest_extent);
    int64_t words[sizeof p / sizeof(int64_t)];
    memcpy(words, &p, sizeof words);
    launch_on(c, (launch){.routine = library->routine, .word_count = LENGTH(words), .words = words}, count, 1,
              nodes);
    if (c->status == KN_OK && dtype == product->dtype) node_store(target, out->buffer, NULL);
    else if ((out = converted(c, out, product->dtype))) node_become(product, out);
    return target;
}
