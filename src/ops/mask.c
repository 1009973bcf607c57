/* Writing through a mask as a choice at each element. That needs no search for the mask's positions, so it
 * fuses, never waits, and can be recorded. */
#include "base/util.h"
#include "exec/write.h"
#include "graph/recorder.h"
#include "ops/assign.h"

#include <string.h>

enum { MOST_NODES_VISITED = 64 };

/* Whether a few of its elements can be computed without the rest. Needs the lock. */
static bool is_easily_sampled(const node *n, int *room) {
    bool is_easy = --*room >= 0 && node_class(n) <= CLASS_ELEMENTWISE;
    for (int i = 0; is_easy && i < n->input_count; i++) is_easy = is_easily_sampled(n->inputs[i], room);
    return is_easy;
}

/* Whether going by positions costs less than a pass over the `size` elements that the mask covers in x. It is
 * asked only where the answer is cheap: a GPU would have to be waited for, and a pending x would not fuse. */
static bool selects_little(call *c, const kn_array *x, node *mask, int64_t size) {
    /* Costs are in elements of the pass. */
    enum { SAMPLES = 2048, SEARCH_COST = 1 << 17, POSITION_COST = 32, PICKED_ELEMENT_COST = 8 };
    if (!device_is_cpu(x->device) || size < SEARCH_COST || step_is_being_recorded()) return false;
    int room = MOST_NODES_VISITED / 8;
    device_lock(x->device);
    const bool is_cheap = node_is_stored(beneath_views(x->node)) && !(mask->taints & IS_TRACED) &&
                          is_easily_sampled(mask, &room);
    device_unlock(x->device);
    if (!is_cheap) return false;
    const int64_t step = mask->size / SAMPLES | 1, samples = divide_up(mask->size, step);
    node *some = converted(c, sliced(c, flattened(c, mask), 0, 0, samples, step), KN_INT32);
    const int64_t selected = integer_value(c, reduced(c, some, OP_add, 1, false)), width = size / mask->size;
    return c->status == KN_OK && (double)selected * (POSITION_COST + PICKED_ELEMENT_COST * (double)width) <
                                     (double)(samples * width);
}

node *sole_mask(const selection *chosen, int *axes_after) {
    if (!chosen->picked_axes) return NULL;
    const int last = 31 - __builtin_clz(chosen->picked_axes);
    node *mask = chosen->positions[last];
    *axes_after = chosen->shape.ndim - 1 - last;
    return mask->dtype == KN_BOOL && mask->size &&
                   __builtin_popcount(chosen->picked_axes) == max_i64(mask->shape.ndim, 1)
               ? mask
               : NULL;
}

bool assign_by_choice(call *c, kn_array *x, const selection *chosen, node *value) {
    int after = 0;
    node *mask = sole_mask(chosen, &after);
    if (!mask || !value || x->writes == WRITE_THROUGH ||
        (mask->taints | value->taints) & READS_SHARED_MEMORY ||
        selects_little(c, x, mask, shape_size(&chosen->shape)))
        return false;
    settle_checks(c, mask), settle_checks(c, value);
    value = fitted(c, value, x, &chosen->shape);
    mask = with_unit_axes(c, mask, ((1U << after) - 1) << mask->shape.ndim);
    if (!value || !mask) return true;
    begin_write(x);
    /* On a GPU only a write by positions can keep a check that fails from spoiling a sound array. */
    const int own = x->node->taints, operands = mask->taints | value->taints;
    const bool needs_guard = operands & ~own & MAY_FAIL && !device_is_cpu(x->device) &&
                             !step_is_being_recorded() && !((own | operands) & IS_TRACED);
    const bool chooses = !needs_guard && !writes_through(x) && !(own & READS_SHARED_MEMORY);
    if (chooses)
        write_slice(c, x, chosen, choose(c, mask, value, viewed(c, x->node, &chosen->shape, &chosen->view)));
    finish_write(c, x);
    return chooses;
}

static bool select_by_mask(call *c, const kn_array *x, kn_array *mask, selection *out) {
    const node *n = call_operand(c, mask);
    if (n && n->dtype != KN_BOOL)
        return REFUSE(c, KN_ERROR_TYPE, "a mask holds bools, not %s", kn_dtype_name(n->dtype));
    return n && select_by(c, &x->shape, x->device, 1, &KN_BY(mask), out);
}

kn_status kn_assign_where(kn_array *x, kn_array *mask, kn_array *value) {
    BEGIN_CALL(NULL, "assign");
    selection chosen;
    if (!call_writable(c, x) || !select_by_mask(c, x, mask, &chosen)) return call_end(c);
    node *whole = viewed(c, fitted(c, call_operand(c, value), x, &x->shape), &chosen.shape, &chosen.view);
    if (!assign_by_choice(c, x, &chosen, whole) && search_masks(c, &chosen))
        scatter_to(c, x, &chosen, picked_from(c, whole, &chosen), OP_where);
    return call_end(c);
}

bool kn_mask_is_sparse(kn_array *x, kn_array *mask) {
    BEGIN_CALL(NULL, "mask_is_sparse");
    selection chosen;
    int after = 0;
    node *n = call_in_memory(c, x) && select_by_mask(c, x, mask, &chosen) ? sole_mask(&chosen, &after) : NULL;
    const bool is_sparse = n && selects_little(c, x, n, shape_size(&x->shape));
    return call_end(c) == KN_OK && is_sparse;
}

static bool have_same_attributes(const node *a, const node *b) {
    const primitive *p = a->primitive;
    if (p != b->primitive || a->dtype != b->dtype || a->op != b->op || a->axis != b->axis ||
        a->input_count != b->input_count || a->extra_bytes || !shape_equal(&a->shape, &b->shape))
        return false;
    int count = 0;
    const int64_t *parameters = p->parameters ? p->parameters(a, &count) : NULL;
    if (parameters && memcmp(parameters, p->parameters(b, &count), (size_t)count * sizeof(int64_t)) != 0)
        return false;
    int64_t words[2][MOST_DESCRIBED_WORDS] = {{0}};
    if (p->describe) p->describe(a, words[0]), p->describe(b, words[1]);
    return memcmp(words[0], words[1], sizeof *words) == 0;
}

/* Needs the lock. */
static bool are_made_alike(const node *a, const node *b, int *room) {
    if (a == b) return true;
    bool are_alike = --*room >= 0 && node_class(a) != CLASS_MEMORY && node_class(a) < CLASS_PIECEWISE &&
                     have_same_attributes(a, b);
    for (int i = 0; are_alike && i < a->input_count; i++)
        are_alike = are_made_alike(a->inputs[i], b->inputs[i], room);
    return are_alike;
}

bool kn_known_equal(kn_array *a, kn_array *b) {
    BEGIN_CALL(NULL, "known_equal");
    const node *first = call_operand(c, a), *second = call_operand(c, b);
    bool are_equal = first && second && first->device && first->device == second->device &&
                     !(first->taints & READS_SHARED_MEMORY);
    if (are_equal && first != second) {
        int room = MOST_NODES_VISITED;
        device_lock(first->device);
        are_equal = are_made_alike(first, second, &room);
        device_unlock(first->device);
    }
    return call_end(c) == KN_OK && are_equal;
}
