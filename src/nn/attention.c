/* Attention: its arguments, and its meaning as a composition. */
#include "nn/attention.h"

#include "base/util.h"
#include "nn/operands.h"
#include "product/matmul.h"

#include <inttypes.h>
#include <kiln/nn.h>
#include <math.h>

/* Axes, counted back from the end. */
enum { WIDTH = 1, TOKENS = 2, HEADS = 3 };

static int64_t extent_of(const node *x, int back) { return x->shape.extents[x->shape.ndim - back]; }

static shape with_last_three(const node *x, int64_t heads, int64_t tokens, int64_t width) {
    shape s = x->shape;
    s.extents[s.ndim - HEADS] = heads, s.extents[s.ndim - TOKENS] = tokens, s.extents[s.ndim - WIDTH] = width;
    return s;
}

static node *both_if_given(call *c, node *a, node *b) { return a && b ? BOTH(a, b) : a ? a : b; }

int64_t count_keys(const attention *a) {
    return extent_of(a->k, TOKENS) * (a->pages ? extent_of(a->pages, 1) : 1);
}

void gather_pages(call *c, attention *a) {
    if (!a->pages) return;
    const int axis = a->pages->shape.ndim - 1;
    node **both[] = {&a->k, &a->v}, *positions = with_trailing_axes(c, a->pages, HEADS);
    for (int i = 0, merged = 0; i < 2; i++) {
        node *pages =
            gathered(c, with_unit_axes(c, *both[i], (1U << axis) - 1), positions, axis, BOUNDS_CLAMP);
        *both[i] = pages ? axes_merged(c, axis_moved(c, pages, axis, axis + 1), 6U << axis, &merged) : NULL;
    }
    a->pages = NULL;
}

/* Which keys each query sees; NULL for all. */
static node *visible_keys(call *c, const attention *a, node *lengths) {
    const int64_t queries = extent_of(a->q, TOKENS), keys = extent_of(a->k, TOKENS);
    node *key = ascending(c, a->q->device, keys, 0);
    node *first =
        lengths ? binary(c, OP_maximum, SUBTRACT(lengths, WHOLE(queries)), WHOLE(min_i64(keys - queries, 0)))
                : WHOLE(keys - queries);
    node *own = ADD(ascending(c, a->q->device, queries, 1), first), *visible = a->mask;
    if (a->bias) visible = both_if_given(c, visible, IS(a->bias, not_equal, NUMBER(-INFINITY)));
    if (lengths) visible = both_if_given(c, visible, IS(key, less, lengths));
    if (a->is_causal && queries > 1) visible = both_if_given(c, visible, IS(key, less_equal, own));
    if (a->window)
        visible = both_if_given(c, visible, IS(OF(abs, SUBTRACT(own, key)), less, WHOLE(a->window)));
    return visible;
}

/* A weight of 0 would not absorb a NaN in a cache's unused part. */
static node *cleared_past(call *c, node *x, node *lengths) {
    if (!lengths) return x;
    return choose(c, IS(ascending(c, x->device, extent_of(x, TOKENS), 1), less, lengths), x, NUMBER(0));
}

/* The heads of x that share a matrix of y are rows of one product, so y is not repeated. */
static node *grouped_product(call *c, node *x, node *y, kn_dtype dtype) {
    if (!x || !y) return NULL;
    const int64_t heads = extent_of(x, HEADS), shared = extent_of(y, HEADS), rows = extent_of(x, TOKENS);
    const shape grouped = with_last_three(x, shared, heads / max_i64(shared, 1) * rows, extent_of(x, WIDTH)),
                result = with_last_three(x, heads, rows, extent_of(y, WIDTH));
    return reshaped(c, multiplied_as(c, reshaped(c, x, &grouped), y, dtype, false), &result);
}

node *composed_attention(call *c, const attention *a) {
    const kn_dtype dtype = a->q->dtype, wide = dtype_worked_in(dtype);
    const int last = a->q->shape.ndim - 1;
    node *lengths = with_trailing_axes(c, a->lengths, HEADS);
    /* Unused keys reach only q's derivative. */
    node *k = a->q->taints & READS_ARGUMENT ? cleared_past(c, a->k, lengths) : a->k;
    node *scores =
        MULTIPLY(grouped_product(c, a->q, axis_moved(c, k, last, last - 1), wide), NUMBER(a->scale));
    if (a->bias) scores = ADD(scores, converted(c, a->bias, wide));
    node *visible = visible_keys(c, a, lengths);
    if (visible) scores = choose(c, visible, scores, NUMBER(-INFINITY));
    node *weights = softmax_along(c, scores, 1U << last);
    /* The softmax of a row that sees nothing is NaN. */
    if (visible) weights = choose(c, IS(scores, equal, NUMBER(-INFINITY)), NUMBER(0), weights);
    if (dtype_is_half(dtype)) weights = converted(c, weights, dtype);
    return grouped_product(c, weights, cleared_past(c, a->v, lengths), dtype);
}

/* Gives q, k and v an axis of heads, and broadcasts the axes before it. With pages, k and v keep theirs. */
static bool align_operands(call *c, node **x, const node *pages) {
    node *const given[] = {x[0], x[1], x[2]};
    shape batch = {0};
    bool fits = true;
    if (pages && (!pages->shape.ndim || x[1]->shape.ndim != 4 || x[2]->shape.ndim != 4 ||
                  !x[1]->shape.extents[0] || x[1]->shape.extents[0] != x[2]->shape.extents[0]))
        return REFUSE(c, KN_ERROR_VALUE,
                      "pages of shape %s, and a cache of shapes %s and %s, are not (..., pages of a "
                      "sequence) and twice (pages, heads, tokens of a page, width)",
                      SHAPE_TEXT(&pages->shape), SHAPE_TEXT(&x[1]->shape), SHAPE_TEXT(&x[2]->shape));
    for (int i = 0; fits && i < 3; i++) {
        x[i] = with_unit_axes(c, x[i], x[i]->shape.ndim == 2);
        if (!x[i]) return false;
        shape own = i && pages ? pages->shape : x[i]->shape, so_far = batch;
        own.ndim -= i && pages ? 1 : HEADS;
        fits = own.ndim >= 0 && shape_broadcast(&own, &so_far, &batch);
    }
    if (!fits && pages)
        return REFUSE(c, KN_ERROR_VALUE,
                      "pages of shape %s do not list those of each sequence in q, of shape %s",
                      SHAPE_TEXT(&pages->shape), SHAPE_TEXT(&given[0]->shape));
    if (!fits || extent_of(x[0], WIDTH) != extent_of(x[1], WIDTH) ||
        extent_of(x[1], TOKENS) != extent_of(x[2], TOKENS) ||
        extent_of(x[1], HEADS) != extent_of(x[2], HEADS) ||
        (extent_of(x[1], HEADS) ? extent_of(x[0], HEADS) % extent_of(x[1], HEADS) : extent_of(x[0], HEADS)))
        call_record_failure(
            c, KN_ERROR_VALUE,
            "shapes %s, %s and %s are not (..., a multiple of h, queries, d), (..., h, keys, d) "
            "and (..., h, keys, e)",
            SHAPE_TEXT(&given[0]->shape), SHAPE_TEXT(&given[1]->shape), SHAPE_TEXT(&given[2]->shape));
    for (int i = 0; c->status == KN_OK && i < (pages ? 1 : 3); i++) {
        shape s = batch;
        if (pages && s.ndim + HEADS >= KN_MAX_DIMS)
            return REFUSE(c, KN_ERROR_VALUE, "there are too many axes before the heads");
        for (int back = HEADS; back; back--) s.extents[s.ndim++] = extent_of(x[i], back);
        if (call_check(c, shape_check(&s))) x[i] = broadcast(c, x[i], &s);
    }
    return c->status == KN_OK;
}

static node *integers_fitting(call *c, node *x, const char *name, const shape *s, kn_device *device) {
    if (dtype_kind_of(x->dtype) != KIND_INTEGER)
        return REFUSE(c, KN_ERROR_TYPE, "%s are integers, not %s", name, kn_dtype_name(x->dtype));
    return converted_on(c, fitting(c, x, name, s), KN_INT64, device);
}

/* A page that no key of its sequence lies in may be any number. */
static void take_lengths(call *c, node *lengths, attention *a) {
    if (!lengths && !a->pages) return;
    shape batch = a->q->shape;
    batch.ndim -= HEADS;
    kn_device *device = a->q->device;
    lengths = lengths ? lengths : WHOLE(count_keys(a));
    if (!lengths || !(lengths = integers_fitting(c, lengths, "lengths", &batch, device))) return;
    node *fits = BOTH(IS(lengths, greater_equal, WHOLE(0)), IS(lengths, less_equal, WHOLE(count_keys(a))));
    a->lengths =
        required(c, lengths, fits, "attention: a length is negative, or more than the number of keys");
    if (!a->pages) return;
    const shape table = shape_with(&batch, batch.ndim, extent_of(a->pages, 1));
    node *pages = integers_fitting(c, a->pages, "pages", &table, device),
         *starts = MULTIPLY(ascending(c, device, extent_of(a->pages, 1), 0), WHOLE(extent_of(a->k, TOKENS)));
    node *is_used = IS(starts, less, with_trailing_axes(c, lengths, 1));
    pages = broadcast(c, choose(c, is_used, pages, WHOLE(0)), &table);
    node *exists = BOTH(IS(pages, greater_equal, WHOLE(0)), IS(pages, less, WHOLE(a->k->shape.extents[0])));
    a->pages =
        required(c, choose(c, exists, pages, WHOLE(0)), exists, "attention: a page is not in the cache");
}

static bool take_options(call *c, const kn_attention_options *o, attention *a) {
    const shape scores =
        with_last_three(a->q, extent_of(a->q, HEADS), extent_of(a->q, TOKENS), count_keys(a));
    call_check(c, shape_check(&scores));
    node *mask = fitting(c, optional_operand(c, o->mask), "mask", &scores),
         *bias = fitting(c, optional_operand(c, o->bias), "bias", &scores);
    if (mask && mask->dtype != KN_BOOL)
        call_record_failure(c, KN_ERROR_TYPE, "a mask is bool, not %s; numbers go in the bias",
                            kn_dtype_name(mask->dtype));
    if (bias && (bias->dtype == KN_BOOL || dtype_is_complex(bias->dtype)))
        call_record_failure(c, KN_ERROR_TYPE, "a bias is real, not %s", kn_dtype_name(bias->dtype));
    if (o->window < 0)
        call_record_failure(c, KN_ERROR_VALUE, "a window of %" PRId64 " is negative", o->window);
    a->mask = converted_on(c, mask, KN_BOOL, a->q->device);
    if (bias)
        a->bias = converted_on(
            c, bias, bias->device ? dtype_as_float(bias->dtype) : dtype_worked_in(a->q->dtype), a->q->device);
    take_lengths(c, optional_operand(c, o->lengths), a);
    a->scale = o->scale ? *o->scale : 1 / sqrt((double)max_i64(extent_of(a->q, WIDTH), 1));
    a->window = o->window, a->is_causal = o->causal;
    return c->status == KN_OK;
}

kn_array *kn_attention(kn_scope *scope, kn_array *q, kn_array *k, kn_array *v,
                       const kn_attention_options *options) {
    BEGIN_CALL(scope, "attention");
    kn_attention_options o;
    node *x[] = {call_operand(c, q), call_operand(c, k), call_operand(c, v)};
    if (!call_options(c, options, &o, sizeof o) || !as_common_floats(c, 3, x)) return call_result(c, NULL);
    const bool lacks_heads = x[0]->shape.ndim == 2 && x[1]->shape.ndim == 2 && x[2]->shape.ndim == 2;
    node *pages = optional_operand(c, o.pages);
    if (c->status != KN_OK || !align_operands(c, x, pages)) return call_result(c, NULL);
    attention a = {.q = x[0], .k = x[1], .v = x[2], .pages = pages};
    const bool is_fused = take_options(c, &o, &a) && can_be_fused(&a);
    if (!is_fused && c->status == KN_OK) gather_pages(c, &a);
    node *result = c->status == KN_OK ? (is_fused ? fused_attention : composed_attention)(c, &a) : NULL;
    return call_result(c, without_unit_axes(c, result, lacks_heads));
}
