/* The cross-entropy of logits, against classes or their probabilities. */
#include "nn/operands.h"

#include <kiln/nn.h>

/* The logits less their greatest, which would take a small loss's digits. */
typedef struct prediction {
    node *shifted, *log_total;
    node *weights; /* of the classes, along their axis; or NULL */
    int axis;
    int64_t classes;
} prediction;

/* Each position's loss, and what the mean divides their sum by. */
typedef struct losses {
    node *each, *total_weight;
} losses;

static node *sum_of_all(call *c, node *x) {
    return x ? reduced(c, x, OP_add, (1U << x->shape.ndim) - 1, false) : NULL;
}
static node *over_classes(call *c, const prediction *p, node *x) {
    return reduced(c, x, OP_add, 1U << p->axis, true);
}

/* A class whose share is 0 may have a logit of -infinity. */
static node *expected_loss(call *c, const prediction *p, node *shares) {
    node *surprise = SUBTRACT(p->log_total, p->shifted);
    return over_classes(c, p, scaled_by(c, surprise, p->weights ? MULTIPLY(shares, p->weights) : shares));
}

static losses against_probabilities(call *c, const prediction *p, node *target, double smoothing) {
    if (smoothing > 0)
        target = ADD(MULTIPLY(target, NUMBER(1 - smoothing)), NUMBER(smoothing / (double)p->classes));
    return (losses){expected_loss(c, p, target), WHOLE(p->shifted->size / p->classes)};
}

/* The class is chosen by comparing, so that the gradient fuses and is no scatter. */
static losses against_classes(call *c, const prediction *p, node *target, double smoothing, int64_t ignored) {
    node *x = p->shifted, *counts = IS(target, not_equal, WHOLE(ignored));
    node *is_class = BOTH(IS(target, greater_equal, WHOLE(0)), IS(target, less, WHOLE(p->classes)));
    counts = required(c, counts, EITHER(is_class, OF(logical_not, counts)),
                      "cross_entropy: a target is neither a class nor the index to ignore");
    node *is_target = IS(ascending(c, x->device, p->classes, x->shape.ndim - p->axis - 1), equal, target);
    node *weight = p->weights ? over_classes(c, p, choose(c, is_target, p->weights, NUMBER(0)))
                              : converted(c, counts, x->dtype);
    node *each =
        MULTIPLY(SUBTRACT(p->log_total, over_classes(c, p, choose(c, is_target, x, NUMBER(0)))), weight);
    if (smoothing > 0)
        each = ADD(MULTIPLY(each, NUMBER(1 - smoothing)),
                   expected_loss(c, p, NUMBER(smoothing / (double)p->classes)));
    return (losses){choose(c, counts, each, NUMBER(0)), sum_of_all(c, choose(c, counts, weight, NUMBER(0)))};
}

static bool check_arguments(call *c, const node *x, const node *target, int axis,
                            const kn_cross_entropy_options *o) {
    if (!(o->label_smoothing >= 0 && o->label_smoothing <= 1))
        call_record_failure(c, KN_ERROR_VALUE, "label_smoothing is from 0 to 1, not %g", o->label_smoothing);
    if ((unsigned)o->reduction > KN_LOSS_EACH)
        call_record_failure(c, KN_ERROR_VALUE, "%d is not a reduction", (int)o->reduction);
    if (!x->shape.ndim || !x->shape.extents[axis]) {
        call_record_failure(c, KN_ERROR_VALUE, "logits of shape %s have no classes", SHAPE_TEXT(&x->shape));
        return false;
    }
    const shape due = dtype_is_exact(target->dtype) ? shape_without(&x->shape, axis) : x->shape;
    if (!shape_equal(&target->shape, &due))
        call_record_failure(c, KN_ERROR_VALUE, "logits of shape %s take a target of %s with shape %s, not %s",
                            SHAPE_TEXT(&x->shape), kn_dtype_name(target->dtype), SHAPE_TEXT(&due),
                            SHAPE_TEXT(&target->shape));
    return c->status == KN_OK;
}

static node *cross_entropy(call *c, node *logits, node *target, const kn_cross_entropy_options *o) {
    const bool has_classes = dtype_is_exact(target->dtype);
    node *floats[] = {logits, optional_operand(c, o->weight), has_classes ? NULL : target};
    prediction p = {.axis = logits->shape.ndim > 1};
    if (!as_common_floats(c, 3, floats) || !check_arguments(c, logits, target, p.axis, o)) return NULL;
    const uint32_t classes = 1U << p.axis;
    node *x = widened(c, floats[0]);
    p.classes = logits->shape.extents[p.axis];
    p.weights = with_trailing_axes(c, widened(c, fitting(c, floats[1], "weight", &(shape){1, {p.classes}})),
                                   logits->shape.ndim - p.axis - 1);
    p.shifted = SUBTRACT(x, without_derivative(c, reduced(c, x, OP_maximum, classes, true)));
    p.log_total = logsumexp_along(c, p.shifted, classes, true);
    target = has_classes ? with_unit_axes(c, converted_on(c, target, KN_INT64, floats[0]->device), classes)
                         : widened(c, floats[2]);
    if (!p.log_total || !target) return NULL;
    const losses l = has_classes ? against_classes(c, &p, target, o->label_smoothing,
                                                   o->ignore_index ? *o->ignore_index : -100)
                                 : against_probabilities(c, &p, target, o->label_smoothing);
    node *loss = o->reduction == KN_LOSS_EACH ? without_unit_axes(c, l.each, classes) : sum_of_all(c, l.each);
    return converted(c, o->reduction == KN_LOSS_MEAN ? DIVIDE(loss, l.total_weight) : loss, floats[0]->dtype);
}

kn_array *kn_cross_entropy(kn_scope *scope, kn_array *logits, kn_array *target,
                           const kn_cross_entropy_options *options) {
    BEGIN_CALL(scope, "cross_entropy");
    kn_cross_entropy_options o;
    node *x = call_operand(c, logits), *t = call_operand(c, target);
    return call_result(c,
                       call_options(c, options, &o, sizeof o) && x && t ? cross_entropy(c, x, t, &o) : NULL);
}
