/* Following recipes: a stage becomes a reshape, an index, a permutation and a broadcast, as needed. */
#include "recipe.h"

#include <string.h>

typedef struct calls {
    int count;
    kn_subscript subscripts[2 * KN_MAX_DIMS];
    int64_t order[KN_MAX_DIMS];
    bool permutes, broadcasts;
} calls;

static kn_subscript slice_for(const stage *s, int64_t axis) {
    const int64_t start = s->start[s->source[axis]], extent = s->output.extents[axis], step = s->step[axis];
    if (extent == 0) return KN_RANGE(0, 0);
    const int64_t stop = start + (extent - 1) * step + (step < 0 ? -1 : 1);
    return KN_SLICE(start, stop < 0 ? KN_NONE : stop, step);
}

/* New axes go straight to their places, and the input's axes fill the others in their own order. */
static void plan_calls(const stage *s, calls *c) {
    int64_t follower[KN_MAX_DIMS], input = 0;
    for (int d = 0; d < KN_MAX_DIMS; d++) follower[d] = -1;
    for (int d = 0; d < s->output.ndim; d++)
        if (s->source[d] >= 0) follower[s->source[d]] = d;
    c->count = 0, c->permutes = c->broadcasts = false;
    for (int d = 0;; d++) {
        while (input < s->input.ndim && follower[input] < 0)
            c->subscripts[c->count++] = KN_AT(s->start[input++]);
        if (d == s->output.ndim) return;
        const bool is_new = s->source[d] < 0;
        const int64_t axis = is_new ? d : follower[input++];
        c->subscripts[c->count++] = is_new ? KN_NEW_AXIS : slice_for(s, axis);
        c->order[axis] = d;
        c->permutes |= axis != d;
        c->broadcasts |= is_new && s->output.extents[d] != 1;
    }
}

static bool has_shape(const kn_array *x, const shape *s) {
    return kn_array_ndim(x) == s->ndim &&
           memcmp(kn_array_shape(x), s->extents, (size_t)s->ndim * sizeof(int64_t)) == 0;
}

static void advance(kn_array **x, kn_array *next) {
    kn_release(*x);
    *x = next;
}

kn_array *recipe_derive(const recipe *r, kn_array *base) {
    kn_array *x = kn_retain(base);
    for (const stage *s = r->stages; s < r->stages + r->count; s++) {
        calls c;
        plan_calls(s, &c);
        if (!has_shape(x, &s->input)) advance(&x, kn_reshape(NULL, x, (int)s->input.ndim, s->input.extents));
        advance(&x, kn_index(NULL, x, c.count, c.subscripts));
        if (c.permutes) advance(&x, kn_permute_dims(NULL, x, (int)s->output.ndim, c.order));
        if (c.broadcasts) advance(&x, kn_broadcast_to(NULL, x, (int)s->output.ndim, s->output.extents));
    }
    return x;
}

kn_status recipe_assign(const recipe *r, kn_array *base, kn_array *value) {
    calls c;
    plan_calls(r->stages, &c);
    if (r->count == 1 && has_shape(base, &r->stages[0].input) && !c.permutes && !c.broadcasts)
        return kn_assign(base, c.count, c.subscripts, value);

    /* A view of a long pending chain could be evaluated as it is made, and lose its tie to the base. */
    kn_status status = kn_eval(1, &base);
    if (status != KN_OK) return status;
    kn_array *view = recipe_derive(r, base);
    status = kn_assign_view(base, view, value);
    kn_release(view);
    return status;
}
