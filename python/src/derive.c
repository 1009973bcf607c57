/* Following recipes: a stage becomes a reshape or a diagonal, an index, a permutation and a broadcast, as
 * needed. */
#include "core.h"
#include "recipe.h"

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

static void advance(kn_array **x, kn_array *next) {
    kn_release(*x);
    *x = next;
}

static kn_array *positions_in(kn_scope *scope, const recipe *r, kn_array *base) {
    const layout where = recipe_layout(r);
    return layout_positions(scope, &where, kn_array_device(base));
}

kn_array *recipe_derive(const recipe *r, kn_array *base) {
    if (recipe_goes_by_position(r)) {
        OWNED_SCOPE scope = kn_scope_new();
        return kn_take(NULL, kn_reshape(scope, base, KN_INTS(-1)), positions_in(scope, r, base), 0);
    }
    kn_array *x = kn_retain(base);
    for (const stage *s = r->stages; s < r->stages + r->count; s++) {
        calls c;
        plan_calls(s, &c);
        if (s->is_diagonal) advance(&x, kn_diagonal(NULL, x, s->diagonal_offset));
        else if (!has_shape(x, &s->input))
            advance(&x, kn_reshape(NULL, x, (int)s->input.ndim, s->input.extents));
        advance(&x, kn_index(NULL, x, c.count, c.subscripts));
        if (c.permutes) advance(&x, kn_permute_dims(NULL, x, (int)s->output.ndim, c.order));
        if (c.broadcasts) advance(&x, kn_broadcast_to(NULL, x, (int)s->output.ndim, s->output.extents));
    }
    return x;
}

/* Unlike a write through a view, this can stay pending; but it may copy the base. */
static kn_status assign_reshaped(const stage *s, const calls *c, kn_array *base, kn_array *value) {
    OWNED_SCOPE scope = kn_scope_new();
    kn_array *reshaped = kn_reshape(scope, base, (int)s->input.ndim, s->input.extents);
    const kn_status status = kn_assign(reshaped, c->count, c->subscripts, value);
    if (status != KN_OK) return status;
    return kn_assign(base, 0, NULL, kn_reshape(scope, reshaped, kn_array_ndim(base), kn_array_shape(base)));
}

static kn_status assign_all(const recipe *r, kn_array *base, bool is_shared, kn_array *value) {
    calls c;
    plan_calls(r->stages, &c);
    const bool is_slice = r->count == 1 && !c.permutes && !c.broadcasts;
    if (is_slice && has_shape(base, &r->stages[0].input))
        return kn_assign(base, c.count, c.subscripts, value);
    if (is_slice && !is_shared && shape_size(recipe_shape(r)) > kn_array_size(base) / 2)
        return assign_reshaped(r->stages, &c, base, value);

    /* A view of a long pending chain could be evaluated as it is made, and lose its tie to the base. */
    kn_status status = kn_eval(1, &base);
    if (status != KN_OK) return status;
    kn_array *view = recipe_derive(r, base);
    status = kn_assign_view(base, view, value);
    kn_release(view);
    return status;
}

/* Subscripts apply to the view's own axes, so this changes a copy of it, and writes all of that back. */
static kn_status scatter_by_copy(const recipe *r, kn_array *base, bool is_shared, kn_scatter_op op, int count,
                                 const kn_subscript *subscripts, kn_array *value) {
    OWNED_HANDLE shown = recipe_derive(r, base);
    const kn_status status = kn_scatter(shown, op, count, subscripts, value);
    return status == KN_OK ? assign_all(r, base, is_shared, shown) : status;
}

/* The positions are row-major ones. */
static kn_status scatter_at(kn_scope *scope, kn_array *base, kn_scatter_op op, kn_array *positions,
                            kn_array *value) {
    const shape whole = shape_of(base);
    kn_subscript coordinates[KN_MAX_DIMS];
    for (int64_t d = whole.ndim - 1; d > 0; d--) {
        kn_array *extent = kn_int(scope, whole.extents[d]);
        coordinates[d] = KN_BY(kn_remainder(scope, positions, extent));
        positions = kn_floor_divide(scope, positions, extent);
    }
    coordinates[0] = KN_BY(positions);
    return kn_scatter(base, op, (int)whole.ndim, coordinates, value);
}

static bool has_mask(int count, const kn_subscript *subscripts) {
    for (int i = 0; i < count; i++)
        if (kn_array_dtype(subscripts[i].array) == KN_BOOL) return true;
    return false;
}

kn_status recipe_scatter(const recipe *r, kn_array *base, bool is_shared, kn_scatter_op op, int count,
                         const kn_subscript *subscripts, kn_array *value) {
    const bool is_view = !recipe_goes_by_position(r);
    const bool is_plain = is_view && count == 0;
    if (is_plain && op == KN_SCATTER_SET) return assign_all(r, base, is_shared, value);
    if (is_plain || kn_array_ndim(base) == 0)
        return scatter_by_copy(r, base, is_shared, op, count, subscripts, value);

    OWNED_SCOPE scope = kn_scope_new();
    kn_array *positions = kn_index(scope, positions_in(scope, r, base), count, subscripts);
    /* Copying an element costs far less than working out a position. A mask has been searched by now. */
    const bool is_dense = kn_array_size(positions) > shape_size(recipe_shape(r)) / 4;
    if (is_view && count && is_dense && !is_shared && !has_mask(count, subscripts))
        return scatter_by_copy(r, base, is_shared, op, count, subscripts, value);
    return scatter_at(scope, base, op, positions, value);
}
