/* Finds softmax(q @ k.mT * scale + bias) @ v, written plainly, and makes it a call that stores no scores. */
#include "passes/compiler.h"

#include "base/util.h"
#include "passes/flash_call.h"

#include <stdlib.h>

enum { MOST_LINKS = 32, FEWEST_QUERIES = 16 };

/* The nodes between the two products are its links. */
typedef struct chain {
    node *links[MOST_LINKS];
    int link_count;
    node *scores; /* the first product */
    /* Either may be NULL. The first multiplies or divides, and the second is a sum or a `where`. */
    node *scaling, *biasing;
    int scale, bias; /* their operands that do not come from the scores; in a `where`, that is the fill */
} chain;

typedef struct usage {
    int count, by_links;
    chain *ended;
    node *now; /* what stands for it in the new graph */
} usage;

static node *linked(chain *found, node *n) {
    for (int i = 0; i < found->link_count; i++)
        if (found->links[i] == n) return n;
    return n && found->link_count < MOST_LINKS ? found->links[found->link_count++] = n : NULL;
}

static bool applies(const node *n, op o) { return n->primitive == &apply_primitive && n->op == o; }
static bool is_float(kn_dtype dtype) { return dtype == KN_FLOAT32 || dtype_is_half(dtype); }

static node *before_casts(chain *found, node *n) {
    while (n && applies(n, OP_cast) && is_float(n->dtype) && n->size == n->inputs[0]->size)
        n = linked(found, n) ? n->inputs[0] : NULL;
    return n && is_float(n->dtype) ? n : NULL;
}

static node *link_applying(chain *found, node *n, op o) {
    return (n = before_casts(found, n)) && applies(n, o) ? linked(found, n) : NULL;
}

static bool only_adds_last_axis(const node *n) {
    const shape *rows = &n->inputs[0]->shape;
    bool does =
        n->shape.ndim == rows->ndim + 1 && n->size == n->inputs[0]->size && n->shape.extents[rows->ndim] == 1;
    for (int d = 0; does && n->primitive == &view_primitive && d < rows->ndim; d++)
        does = rows->extents[d] == 1 || (n->view.follows[d] == d && n->view.step[d] == 1);
    for (int d = 0; does && d < rows->ndim; d++) does = n->shape.extents[d] == rows->extents[d];
    return does;
}

/* The operand of an op whose second operand is a fold of the first one's rows. A long row is folded in
 * chunks. */
static node *operand_of_row_op(chain *found, node *n, op o, op fold) {
    if (!(n = link_applying(found, n, o))) return NULL;
    node *x = before_casts(found, n->inputs[0]), *column = before_casts(found, n->inputs[1]);
    if (!x || !column || !node_is_view(column) || !only_adds_last_axis(column) || !linked(found, column))
        return NULL;
    node *stage = before_casts(found, column->inputs[0]);
    if (!stage || node_class(stage) != CLASS_REDUCTION || stage->op != fold || stage->order.chunk)
        return NULL;
    for (node *earlier; linked(found, stage) && node_is_chunked(earlier = stage->inputs[0]) &&
                        node_class(earlier) == CLASS_REDUCTION && earlier->op == fold &&
                        chunks_axis(earlier->axis, earlier->order) == stage->axis;)
        stage = earlier;
    return linked(found, stage) && stage->axis == x->shape.ndim - 1 && shape_equal(&x->shape, &n->shape) &&
                   before_casts(found, stage->inputs[0]) == x
               ? x
               : NULL;
}

static bool comes_from_product(const node *x, const shape *s) {
    for (int depth = 0; depth < MOST_LINKS && x->primitive == &apply_primitive && x->op != OP_where; depth++)
        x = x->inputs[x->input_count == 2 && x->inputs[0]->size < x->inputs[1]->size];
    return x->primitive == &product_primitive && shape_equal(&x->shape, s);
}

/* These look only at shapes. Whether a number is yet known, or has changed, must not decide how a result
 * rounds. */

static node *before_bias(chain *found, node *x) {
    node *n = link_applying(found, x, OP_where);
    for (int i = 1; n && i <= 2; i++)
        if (n->inputs[i]->size == 1) return found->biasing = n, found->bias = i, n->inputs[3 - i];
    n = link_applying(found, x, OP_add);
    for (int i = 0; n && i < 2; i++)
        if (comes_from_product(n->inputs[1 - i], &n->shape))
            return found->biasing = n, found->bias = i, n->inputs[1 - i];
    return x;
}

static node *before_scale(chain *found, node *x) {
    node *n = link_applying(found, x, OP_multiply);
    n = n ? n : link_applying(found, x, OP_divide);
    for (int i = 1; n && i >= (n->op == OP_divide); i--)
        if (n->inputs[i]->size == 1) return found->scaling = n, found->scale = i, n->inputs[1 - i];
    return x;
}

static bool find_chain(const node *product, chain *found) {
    node *weights = operand_of_row_op(found, product->inputs[0], OP_divide, OP_add);
    node *power = link_applying(found, weights, OP_exp);
    node *x = power ? operand_of_row_op(found, power->inputs[0], OP_subtract, OP_maximum) : NULL;
    x = before_casts(found, before_scale(found, before_bias(found, x)));
    return x && x->primitive == &product_primitive && (found->scores = linked(found, x)) &&
           shape_equal(&x->shape, &product->inputs[0]->shape);
}

/* Whether nothing but the product needs any link, and none rounds more than the factors do. */
static bool is_closed(usage *all, const node *product, const chain *found) {
    for (int i = 0; i < found->link_count; i++) all[found->links[i]->place].by_links = 0;
    all[product->inputs[0]->place].by_links = 1;
    for (int i = 0; i < found->link_count; i++)
        for (int j = 0; j < found->links[i]->input_count; j++)
            all[found->links[i]->inputs[j]->place].by_links++;
    for (int i = 0; i < found->link_count; i++) {
        const node *n = found->links[i];
        if (n->marks || all[n->place].by_links != all[n->place].count ||
            (n->dtype != KN_FLOAT32 && n->dtype != found->scores->inputs[0]->dtype))
            return false;
    }
    return true;
}

/* A GPU must be filled by blocks of queries. With few of them the scores are small anyway. */
static bool fusing_pays(const compiler *k, const node *product, const chain *found) {
    node *q = found->scores->inputs[0], *v = product->inputs[1];
    const int64_t queries = q->shape.extents[q->shape.ndim - 2], keys = v->shape.extents[v->shape.ndim - 2],
                  rows = found->scores->size / keys;
    const bool fills = device_is_cpu(k->device) ||
                       2 * rows >= (int64_t)flash_rows(k->device, queries) * k->device->facts.processors;
    return q->dtype == v->dtype && q->dtype == found->scores->inputs[1]->dtype && flash_serves(q, v) &&
           fills && min_i64(queries, keys) >= FEWEST_QUERIES;
}

static node *operand_now(call *c, const usage *all, const node *link, int which) {
    return as_type(c, all[link->inputs[which]->place].now, KN_FLOAT32);
}

static bool has_mask(const chain *found) { return found->biasing && found->biasing->op == OP_where; }

/* The scale and the fill. A pass makes no constant but 0. */
static node *numbers_of(call *c, const usage *all, const chain *found, kn_device *device) {
    node *zero = call_hold(c, node_scalar(device, KN_FLOAT32, (scalar){0}));
    node *scale = as_type(c, applied(c, OP_equal, zero, zero), KN_FLOAT32);
    if (found->scaling)
        scale = applied(c, found->scaling->op, scale, operand_now(c, all, found->scaling, found->scale));
    node *both[] = {flattened(c, scale),
                    flattened(c, has_mask(found) ? operand_now(c, all, found->biasing, found->bias) : zero)};
    return c->status == KN_OK ? call_hold(c, node_concat(2, both, 0)) : NULL;
}

static node *fused(compiler *k, node *n, const node *old, void *context) {
    usage *all = context, *own = &all[old->place];
    const chain *found = own->ended;
    if (!found) return own->now = n;
    call *c = k->call;
    node *const *factors = all[found->scores->place].now->inputs;
    const int last = n->shape.ndim - 1;
    node *q = flash_operand(c, factors[0]), *bias = q, *results[2];
    flash_arguments arguments = flash_arguments_for(1, 0, false);
    arguments.has_numbers = true;
    if (found->biasing) {
        bias =
            flash_bias(c, operand_now(c, all, found->biasing, has_mask(found) ? 0 : found->bias), factors[0]);
        arguments.bias = !has_mask(found) ? BIAS_ADDS : found->bias == 1 ? BIAS_FILLS : BIAS_KEEPS;
    }
    node *inputs[] = {q, flash_operand(c, axis_moved(c, factors[1], last, last - 1)),
                      flash_operand(c, n->inputs[1]), bias, numbers_of(c, all, found, k->device)};
    if (!flash_forward(c, &arguments, inputs, results)) return NULL;
    /* Unlike `attention`, a softmax of nothing but minus infinity is NaN, as is its peak less itself. */
    node *peaks = sliced(c, results[1], 3, 0, 1, 1);
    node *result =
        applied(c, OP_subtract, as_type(c, results[0], KN_FLOAT32), applied(c, OP_subtract, peaks, peaks));
    return own->now = reshaped(c, as_type(c, result, n->dtype), &n->shape);
}

void fuse_attention(compiler *k) {
    const graph *g = &k->graph;
    const int count = g->count;
    usage *all =
        graph_count(g, &product_primitive) > 1 ? compiler_allocate(k, (size_t)count, sizeof *all) : NULL;
    if (!all) return;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) all[g->nodes[i]->inputs[j]->place].count++;
    bool has_found = false;
    for (int i = 0; i < count && k->call->status == KN_OK; i++) {
        const node *n = g->nodes[i];
        chain found = {0};
        if (n->primitive != &product_primitive || !find_chain(n, &found) || all[found.scores->place].ended ||
            !is_closed(all, n, &found) || !fusing_pays(k, n, &found))
            continue;
        if ((all[i].ended = compiler_allocate(k, 0, sizeof found))) *all[i].ended = found, has_found = true;
    }
    if (has_found && k->call->status == KN_OK) rewrite_graph(k, fused, all);
    for (int i = 0; i < count; i++) free(all[i].ended);
    free(all);
}
