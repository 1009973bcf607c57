/* Finds the maxima that a function subtracts only to keep exp in range, as a softmax or a log-sum-exp that is
 * written out does. The derivatives through such a peak add up to 0, but computing that takes more passes
 * than all the rest, and leaves a rounding error. */
#include "transform/rules.h"

#include "ops/reduce.h"

#include <string.h>

/* A peak is followed over at most so many nodes, so that the search stays linear. */
enum { REACH = 256 };

/* When the peak moves by d, a value moves by rate * d, or is multiplied by exp(rate * d). */
typedef struct response {
    double rate;
    bool is_factor;
    int8_t
        axes[KN_MAX_DIMS]; /* along which each axis of the peak lies: from -1 for the last, or 0 for none */
} response;

static response of_peak(const shape *peak) {
    response r = {.rate = 1};
    for (int d = 0; d < peak->ndim; d++) r.axes[d] = (int8_t)(peak->extents[d] > 1 ? d - peak->ndim : 0);
    return r;
}

/* Each of these takes r through a node, or gives false if the node's response has no such form. */

static bool through_view(const node *n, response *r) {
    const shape *from = &n->inputs[0]->shape;
    for (int d = 0; d < KN_MAX_DIMS; d++) {
        if (!r->axes[d]) continue;
        const int axis = from->ndim + r->axes[d];
        if (n->view.start[axis] || n->view.step[axis] != 1) return false;
        r->axes[d] = (int8_t)(n->view.follows[axis] - n->shape.ndim);
    }
    return true;
}

static bool through_sum(const node *n, response *r) {
    uint32_t summed = 0;
    if (!is_reduction(n, OP_add, &summed) || !r->is_factor) return false;
    for (int d = 0; d < KN_MAX_DIMS; d++) {
        if (!r->axes[d]) continue;
        const uint32_t from_own = summed >> (n->inputs[0]->shape.ndim + r->axes[d]);
        if (from_own & 1) return false;
        r->axes[d] = (int8_t)(r->axes[d] + __builtin_popcount(from_own));
    }
    return true;
}

/* This is the share of one input. Those of two add up. */
static bool through_op(const node *n, int input, response *r) {
    const bool was_factor = r->is_factor;
    double number = 0;
    switch (n->op) {
    case OP_cast: return !dtype_is_complex(n->dtype);
    case OP_add: return !was_factor;
    case OP_subtract: r->rate *= input ? -1 : 1; return !was_factor;
    case OP_negative: r->rate *= was_factor ? 1 : -1; return true;
    case OP_exp: r->is_factor = true; return !was_factor;
    case OP_log: r->is_factor = false; return was_factor;
    case OP_reciprocal: r->rate *= -1; return was_factor;
    case OP_divide:
        if (was_factor) r->rate *= input ? -1 : 1;
        else if (is_known_number(n->inputs[1], &number)) r->rate /= number;
        return was_factor || number != 0;
    case OP_multiply:
    case OP_absorbing_multiply:
        if (!was_factor && is_known_number(n->inputs[!input], &number)) r->rate *= number;
        return was_factor || number != 0;
    default: return false;
    }
}

static bool through(const node *n, int input, response *r) {
    if (n->primitive == &apply_primitive) return through_op(n, input, r);
    if (n->primitive == &view_primitive) return through_view(n, r);
    return n->primitive == &outcome_primitive || through_sum(n, r);
}

static bool add_share(response *total, response share) {
    if (total->rate != 0 && memcmp(total->axes, share.axes, sizeof share.axes) != 0) return false;
    share.rate += total->rate, *total = share;
    return true;
}

/* It cancels if every use of everything that responds to it has been followed, and none was as a result. */
static bool cancels(const subgraph *g, const bool *is_active, int peak, const shape *s) {
    response responses[REACH];
    responses[0] = of_peak(s);
    int uses_left = g->members[peak].uses;
    for (int i = 1; uses_left && i < REACH && peak + i < g->count; i++) {
        const member *m = &g->members[peak + i];
        responses[i].rate = 0;
        for (int j = 0; j < m->node->input_count; j++) {
            if (m->inputs[j] < peak || responses[m->inputs[j] - peak].rate == 0) continue;
            uses_left--;
            if (!is_active[peak + i] || j >= differentiable_inputs(m->node)) continue;
            response share = responses[m->inputs[j] - peak];
            if (!through(m->node, j, &share) || !add_share(&responses[i], share)) return false;
        }
        if (responses[i].rate != 0) uses_left += m->uses;
    }
    return !uses_left;
}

bool is_idle_shift(const subgraph *g, const bool *is_active, int place) {
    const node *n = g->members[place].node;
    uint32_t axes = 0;
    if (!is_reduction(n, OP_maximum, &axes) && !is_reduction(n, OP_minimum, &axes)) return false;
    shape peak = n->inputs[0]->shape;
    for (int d = peak.ndim; d--;)
        if (axes >> d & 1) peak = shape_without(&peak, d);
    return cancels(g, is_active, place, &peak);
}
