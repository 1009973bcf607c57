/* The difference of two integers that a traced step computes from one input, as the ends of a slice are. It
 * is known at once, though neither of them is. */
#include "ops/build.h"

/* factor * root + offset, modulo 2^64 */
typedef struct linear_form {
    const node *root;
    uint64_t factor, offset;
} linear_form;

/* A traced node never changes, and a weak scalar's constant has no handle, so neither needs the lock. */
static linear_form form_of(const node *n, int depth) {
    const linear_form itself = {n, 1, 0};
    if (!(n->taints & (READS_STEP_INPUT | READS_ARGUMENT)))
        return n->primitive == &constant_primitive && !n->handles && n->dtype == KN_INT64
                   ? (linear_form){NULL, 0, n->constant.u64}
                   : itself;
    if (!depth || n->primitive != &apply_primitive || n->dtype != KN_INT64 || n->input_count != 2)
        return itself;
    const linear_form a = form_of(n->inputs[0], depth - 1), b = form_of(n->inputs[1], depth - 1);
    const node *root = a.root ? a.root : b.root;
    if (a.root && b.root && (a.root != b.root || n->op == OP_multiply)) return itself;
    if (n->op == OP_add) return (linear_form){root, a.factor + b.factor, a.offset + b.offset};
    if (n->op == OP_subtract) return (linear_form){root, a.factor - b.factor, a.offset - b.offset};
    if (n->op == OP_multiply)
        return (linear_form){root, a.factor * b.offset + b.factor * a.offset, a.offset * b.offset};
    return itself;
}

node *folded_difference(call *c, node *difference) {
    enum { DEEPEST = 6 };
    const linear_form form = form_of(difference, DEEPEST);
    if (form.factor) return difference;
    node *n = call_hold(
        c, node_constant(difference->device, KN_INT64, &difference->shape, (scalar){.u64 = form.offset}));
    if (n) n->is_weak = difference->is_weak;
    return n;
}
