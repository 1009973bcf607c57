/* Hands each product to the target's BLAS, with its factors where they lie if strides can describe them, or
 * else spells it out. */
#include "passes/compiler.h"

#include "base/util.h"
#include "passes/factors.h"
#include "runtime/kernel.h"

#include <stdlib.h>

/* Matrices that lie one under another, times one and the same, are one tall matrix. */
static void join_batch(gemm_problem *p, int64_t largest) {
    if (p->batch == 1 || p->b.batch_stride || p->a.is_transposed || p->m * p->batch > largest) return;
    if (p->m == 1 && p->a.batch_stride >= p->k && p->a.batch_stride <= largest)
        p->a.leading = p->a.batch_stride;
    if (p->a.batch_stride == p->m * p->a.leading) p->m *= p->batch, p->batch = 1, p->a.batch_stride = 0;
}

static kn_status run_blas(kn_device *device, const void *arguments, const tensor *inputs,
                          const tensor *results) {
    gemm_problem p;
    memcpy(&p, arguments, sizeof p);
    const gemm_library *library = gemm_library_for(device, &p);
    gemm_operand *factors[] = {&p.a, &p.b};
    for (int i = 0; i < 2; i++) {
        describe_factor(&inputs[i].shape, inputs[i].layout.strides, INT32_MAX, factors[i]);
        factors[i]->offset = inputs[i].layout.offset;
    }
    if (library->needs_dense_depth) p.b.is_transposed = true;
    join_batch(&p, library->largest_extent);
    const int count = 2 + (p.has_bias != 0);
    buffer *buffers[4];
    for (int i = 0; i < count; i++) buffers[i] = inputs[i].buffer;
    buffers[count] = results->buffer;
    int64_t words[sizeof p / sizeof(int64_t)];
    const launch l = {.routine = library->routine,
                      .buffer_count = count + 1,
                      .word_count = LENGTH(words),
                      .words = memcpy(words, &p, sizeof p)};
    return kernel_launch(device, l, buffers, 1U << count);
}

static const callee blas_callee = {.name = "matmul", .accepts = accepts_factor, .run = run_blas};
/* Its second input is b.T. */
static const callee dense_blas_callee = {.name = "matmul", .run = run_blas};

/* One that could never be stored may yet be reduced as it is computed. */
static bool is_too_large(const node *product) { return node_bytes(product) > memory_room(product->device); }

bool has_library(const compiler *k, const node *product) {
    gemm_problem p = problem_of(k, product);
    return gemm_library_for(k->device, &p);
}

static bool lies_along(const node *factor, int axis_from_end) {
    node *base = NULL;
    layout where;
    return locate_operand(factor, &base, &where) && where.strides[factor->shape.ndim - axis_from_end] == 1;
}

/* Such as x.T @ y for many points in few dimensions, which would leave a GPU library's tiles nearly empty. */
static bool is_a_few_long_sums(const compiler *k, const node *product, const gemm_problem *p) {
    return k->target->reads_vectors_faster_than_blas && min_i64(p->m, p->n) > 1 && p->m * p->n <= 128 &&
           p->k >= LONGEST_SERIAL_SUM && dtype_kind_of(product->dtype) == KIND_REAL &&
           lies_along(product->inputs[0], 2) && lies_along(product->inputs[1], 1);
}

/* NULL if the product had better be spelled out. */
static const gemm_library *library_for(const compiler *k, const node *product, gemm_problem *p) {
    const gemm_library *library = gemm_library_for(k->device, p);
    const int64_t work = saturating_product(product->size, p->k);
    const bool is_thin = (k->target->reads_vectors_faster_than_blas && min_i64(p->m, p->n) == 1) ||
                         is_a_few_long_sums(k, product, p);
    const bool serves = library && !is_too_large(product) && !is_thin && work >= library->least_work &&
                        max_i64(max_i64(p->batch, p->k), max_i64(p->m, p->n)) <= library->largest_extent;
    return serves ? library : NULL;
}

static node *by_library(call *c, const gemm_library *library, const node *product, gemm_problem p,
                        node *bias) {
    const kn_dtype dtype = (kn_dtype)p.dtype;
    node *inputs[] = {NULL, NULL, bias}, *result = NULL;
    for (int i = 0; i < 2; i++) {
        const gemm_operand factor = i ? p.b : p.a;
        node *x = factor.narrow_dtype ? before_widening(c, product->inputs[i]) : product->inputs[i];
        if (x) inputs[i] = as_stack(c, x, gemm_type_of(&p, factor));
    }
    if (library->needs_dense_depth) inputs[1] = axis_moved(c, inputs[1], 2, 1);
    p.has_bias = bias != NULL;
    const call_request r = {.callee = library->needs_dense_depth ? &dense_blas_callee : &blas_callee,
                            .device = product->device,
                            .input_count = 2 + (bias != NULL),
                            .result_count = 1,
                            .inputs = inputs,
                            .results = &(result_type){.dtype = dtype, .shape = product->shape},
                            .arguments = &p,
                            .argument_bytes = sizeof p};
    called(c, &r, &result);
    return as_type(c, result, product->dtype);
}

static node *by_reduction(call *c, const node *product, gemm_problem p) {
    const bool has_room = product->shape.ndim < KN_MAX_DIMS;
    node *a = product->inputs[0], *b = product->inputs[1];
    a = reshaped(c, a, has_room ? &a->shape : &(shape){3, {p.batch, p.m, p.k}});
    b = reshaped(c, b, has_room ? &b->shape : &(shape){3, {p.batch, p.k, p.n}});
    const bool is_serial = is_too_large(product) && p.k <= LONGEST_SERIAL_SUM;
    return a && b ? reshaped(c, spelled_product(c, a, b, product->dtype, is_serial), &product->shape) : NULL;
}

/* Neighbouring threads take all the sums of one chunk, and so read it once, from memory. */
static node *by_chunks(call *c, const node *product, gemm_problem p) {
    node *terms[2];
    for (int i = 0; i < 2; i++) {
        node *x = product->inputs[i], *base = base_of_operand(x);
        if (node_class(base) != CLASS_MEMORY && base->size <= x->size) base->marks |= MARK_OPERAND;
        terms[i] = reshaped(c, as_type(c, x, dtype_worked_in(product->dtype)),
                            &(shape){4, {p.batch, i ? 1 : p.m, p.k, i ? p.n : 1}});
    }
    node *all = applied(c, OP_multiply, terms[0], terms[1]);
    const reduction_order order = {.lanes = 1, .chunk = even_part(p.k, SHORT_AXIS, 1)};
    node *sums = axis_folded(c, all ? call_hold(c, node_reduce(all, OP_add, 2, order)) : NULL, OP_add, 0);
    return reshaped(c, as_type(c, sums, product->dtype), &product->shape);
}

typedef struct products {
    int *uses;
    node **of; /* by the place of each old product, that on its new inputs */
} products;

/* The sum of a product that nothing else needs and a row, if the library adds that before it stores. */
static node *with_bias(compiler *k, node *sum, const node *old, const products *all) {
    for (int i = 0; i < 2; i++) {
        const node *product = all->of[old->inputs[i]->place];
        node *bias = sum->inputs[1 - i];
        if (!product || all->uses[old->inputs[i]->place] > 1 || old->inputs[i]->marks ||
            !shape_equal(&sum->shape, &product->shape))
            continue;
        gemm_problem p = problem_of(k, product);
        const gemm_library *library = library_for(k, product, &p);
        const bool is_row =
            bias->shape.ndim && bias->size == p.n && bias->shape.extents[bias->shape.ndim - 1] == p.n;
        if (is_row && library && library->folds_bias && p.dtype == product->dtype)
            return by_library(k->call, library, product, p, bias);
    }
    return sum;
}

static node *replace_product(compiler *k, node *n, const node *old, void *context) {
    products *all = context;
    if (n->primitive == &apply_primitive && n->op == OP_add) return with_bias(k, n, old, all);
    if (n->primitive != &product_primitive) return n;
    all->of[old->place] = n;
    gemm_problem p = problem_of(k, n);
    const gemm_library *library = library_for(k, n, &p);
    if (library) return by_library(k->call, library, n, p, NULL);
    return is_a_few_long_sums(k, n, &p) ? by_chunks(k->call, n, p) : by_reduction(k->call, n, p);
}

void choose_libraries(compiler *k) {
    const graph *g = &k->graph;
    if (!graph_count(g, &product_primitive)) return;
    products all = {compiler_allocate(k, (size_t)g->count, sizeof(int)),
                    compiler_allocate(k, (size_t)g->count, sizeof(node *))};
    for (int i = 0; all.of && i < g->count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) all.uses[g->nodes[i]->inputs[j]->place]++;
    rewrite_graph(k, replace_product, &all);
    free(all.uses), free(all.of);
}
