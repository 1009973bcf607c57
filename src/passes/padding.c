/* Tensor cores' fast kernels move 16 bytes at a time, and a library that is given lines of another length
 * runs several times as slowly. So a large product's extents are rounded up with zeros. */
#include "passes/compiler.h"

#include "base/util.h"
#include "graph/layout.h"
#include "passes/factors.h"

enum { PIECE = 8 /* 16-bit floats */, SLOWING = 4, MOST_REMEMBERED = 16 };

/* In a gradient, the products that share a factor share its copy. */
typedef struct copies {
    struct {
        const node *of;
        int64_t length;
        node *padded;
    } made[MOST_REMEMBERED];
    int count;
} copies;

/* The whole pieces of a line are a part of their own, which a kernel can take in packs. */
static node *with_zeros(call *c, node *x, int axis, int64_t extent) {
    if (!x || x->shape.extents[axis] == extent) return x;
    shape rest = x->shape;
    rest.extents[axis] = extent - x->shape.extents[axis];
    node *zeros = call_hold(c, node_constant(x->device, x->dtype, &rest, (scalar){{0}}));
    const int64_t length = x->shape.extents[axis],
                  whole = axis == x->shape.ndim - 1 ? length / PIECE * PIECE : 0;
    node *parts[] = {whole ? sliced(c, x, axis, 0, whole, 1) : NULL,
                     sliced(c, x, axis, whole, length - whole, 1), zeros};
    return c->status == KN_OK ? call_hold(c, node_concat(whole ? 3 : 2, parts + !whole, axis)) : NULL;
}

static bool lies_across(const node *stack) {
    node *base = NULL;
    layout where;
    return locate_operand(stack, &base, &where) && where.strides[1] == 1 && where.strides[2] != 1;
}

static node *with_longer_lines(call *c, copies *all, node *stack, int64_t length) {
    node *base = NULL;
    layout where;
    const int64_t *extents = stack->shape.extents;
    if (length == extents[2] || !locate_operand(stack, &base, &where) || node_class(base) == CLASS_MEMORY ||
        base->size != stack->size || !layout_is_dense(&where, &stack->shape))
        return with_zeros(c, stack, 2, length);
    node *padded = NULL;
    for (int i = 0; i < min_i64(all->count, MOST_REMEMBERED); i++)
        if (all->made[i].of == base && all->made[i].length == extents[2]) padded = all->made[i].padded;
    if (!padded) {
        padded =
            with_zeros(c, reshaped(c, base, &(shape){2, {base->size / extents[2], extents[2]}}), 1, length);
        const int place = all->count++ % MOST_REMEMBERED;
        all->made[place].of = base, all->made[place].length = extents[2], all->made[place].padded = padded;
    }
    return reshaped(c, padded, &(shape){3, {extents[0], extents[1], length}});
}

/* The copy lies as the factor does. */
static node *padded_factor(call *c, copies *all, node *stack, int64_t batch, int64_t rows, int64_t columns) {
    const bool is_across = lies_across(stack);
    node *x = is_across ? axis_moved(c, stack, 2, 1) : stack;
    if (x)
        x = with_zeros(c, with_longer_lines(c, all, x, is_across ? rows : columns), 1,
                       is_across ? columns : rows);
    return broadcast(c, is_across ? axis_moved(c, x, 2, 1) : x, &(shape){3, {batch, rows, columns}});
}

/* Of the copy that padding a stack takes, or 0. */
static double bytes_copied(const node *stack, int64_t rows, int64_t columns) {
    const int last = stack->shape.ndim - 1;
    return stack->shape.extents[last - 1] == rows && stack->shape.extents[last] == columns
               ? 0
               : (double)node_bytes(stack);
}

static bool padding_pays(const compiler *k, double terms, double padded_terms, const double copied[3]) {
    const double term = k->target->half_products.by_library;
    double cost = term * padded_terms, bytes = 0;
    for (int i = 0; i < 3; i++)
        if (copied[i] > 0) cost += launch_cost(&k->target->prices, 2 * copied[i], 0), bytes += copied[i];
    return cost < SLOWING * term * terms && PRODUCT_ROOM * bytes <= (double)memory_room(k->device);
}

static node *pad_product(compiler *k, node *product, const node *old, void *context) {
    (void)old;
    if (product->primitive != &product_primitive) return product;
    call *c = k->call;
    gemm_problem p = problem_of(k, product);
    const gemm_library *library = gemm_library_for(k->device, &p);
    const kn_dtype type = gemm_type_of(&p, p.a);
    if (!library || !dtype_is_half(type) || min_i64(p.m, p.n) == 1 || (p.m | p.n | p.k) % PIECE == 0)
        return product;
    node *a = as_stack(c, product->inputs[0], type), *b = as_stack(c, product->inputs[1], type);
    if (!a || !b) return NULL;

    /* Only an extent that some matrix lies along matters. */
    const int64_t m = lies_across(a) ? round_up(p.m, PIECE) : p.m, n = round_up(p.n, PIECE),
                  depth = lies_across(a) && !lies_across(b) ? p.k : round_up(p.k, PIECE);
    if (m == p.m && n == p.n && depth == p.k) return product;
    const double copied[] = {bytes_copied(a, m, depth), bytes_copied(b, depth, n),
                             bytes_copied(product, m, n)};
    if (!padding_pays(k, (double)product->size * (double)p.k, (double)(p.batch * m * n) * (double)depth,
                      copied))
        return product;
    a = padded_factor(c, context, a, p.batch, m, depth), b = padded_factor(c, context, b, p.batch, depth, n);
    node *padded = new_product(c, a, b, product->dtype, product->allows_tf32);
    return reshaped(c, sliced(c, sliced(c, padded, 1, 0, p.m, 1), 2, 0, p.n, 1), &product->shape);
}

void pad_products(compiler *k) {
    if (k->target->half_products.by_library && graph_count(&k->graph, &product_primitive))
        rewrite_graph(k, pad_product, &(copies){0});
}
