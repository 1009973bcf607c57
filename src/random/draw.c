/* The list of distributions, and the calls that draw from one. */
#include "random/draw.h"

#include "base/util.h"
#include "ops/assign.h"
#include "runtime/device.h"
#include "runtime/table.h"

#include <float.h>
#include <kiln/eval.h>
#include <math.h>
#include <stdlib.h>

draw independent_part(const draw *d, uint64_t number) {
    draw part = *d;
    part.key = kn_key_skip(derived_key(d->key, number, DOMAIN_PART), d->key.offset);
    return part;
}

node *random_bits(call *c, const draw *d, kn_dtype dtype) {
    const uint64_t per_block = dtype == KN_UINT32 ? 4 : 2;
    const random_stream from = {d->key.bits, d->key.offset / per_block, DOMAIN_MAIN};
    if (c->status != KN_OK) return NULL;
    return call_hold(c, node_draw(d->device, dtype, &d->shape, SAMPLER_BITS, from,
                                  (int)(d->key.offset % per_block), NULL));
}

node *sampled(call *c, const draw *d, sampler how, kn_dtype dtype, node *a, node *b) {
    node *const operands[] = {converted_on(c, a, dtype, d->device), converted_on(c, b, dtype, d->device)};
    const random_stream from = {d->key.bits, d->key.offset, DOMAIN_TRIES};
    return c->status == KN_OK ? call_hold(c, node_draw(d->device, dtype, &d->shape, how, from, 0, operands))
                              : NULL;
}

node *table_of(call *c, kn_device *device, kn_dtype dtype, const shape *s, void *elements) {
    if (!elements) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    const size_t size = (size_t)(shape_size(s) * dtype_bytes(dtype));
    buffer *b = NULL;
    if (size <= LARGEST_KEPT_TABLE) {
        device_lock(device);
        b = table_buffer(device, (bytes){elements, size});
        device_unlock(device);
    } else if ((b = buffer_new(device, size))) {
        call_check(c, buffer_upload(b, 0, elements, size));
    }
    free(elements);
    node *n = call_hold(c, b ? node_stored(b, dtype, s, NULL) : NULL);
    buffer_release(b);
    return n;
}

node *is_between(call *c, node *x, double low, double high) {
    node *wide = x && dtype_is_narrow(x->dtype) ? converted(c, x, KN_FLOAT32) : x;
    if (wide && wide->dtype == KN_FLOAT32) low = fmax(low, -FLT_MAX), high = fmin(high, FLT_MAX);
    return binary(c, OP_logical_and, binary(c, OP_greater_equal, wide, weak_float(c, low)),
                  binary(c, OP_less_equal, wide, weak_float(c, high)));
}

static node *draw_bits(call *c, const draw *d) { return random_bits(c, d, d->dtype); }

#define TYPE(dtype) (1U << (dtype))
enum {
    FLOATS = TYPE(KN_FLOAT32) | TYPE(KN_FLOAT64),
    ALL_FLOATS =
        FLOATS | TYPE(KN_FLOAT16) | TYPE(KN_BFLOAT16) | TYPE(KN_FLOAT8_E4M3FN) | TYPE(KN_FLOAT8_E5M2),
    INTEGERS = TYPE(KN_UINT64 + 1) - TYPE(KN_INT8),
    WIDE_COUNTS = TYPE(KN_INT64) | TYPE(KN_FLOAT64)
};

#define REQUIRED NAN

static const struct distribution {
    const char *name;
    distribution_function *draw;
    kn_dtype usual_type;
    unsigned types;
    struct {
        const char *name;
        double fallback;
    } parameters[4];
} distributions[] = {
    [KN_BITS] = {"bits", draw_bits, KN_UINT32, TYPE(KN_UINT32) | TYPE(KN_UINT64), {{NULL, 0}}},
    [KN_UNIFORM] = {"uniform", draw_uniform, KN_FLOAT64, ALL_FLOATS, {{"low", 0}, {"high", 1}}},
    [KN_NORMAL] = {"normal", draw_normal, KN_FLOAT64, ALL_FLOATS, {{"loc", 0}, {"scale", 1}}},
    [KN_LOGNORMAL] = {"lognormal", draw_lognormal, KN_FLOAT64, FLOATS, {{"mean", 0}, {"sigma", 1}}},
    [KN_EXPONENTIAL] = {"exponential", draw_exponential, KN_FLOAT64, FLOATS, {{"scale", 1}}},
    [KN_CAUCHY] = {"cauchy", draw_cauchy, KN_FLOAT64, FLOATS, {{"loc", 0}, {"scale", 1}}},
    [KN_GAMMA] = {"gamma", draw_gamma, KN_FLOAT64, FLOATS, {{"shape", REQUIRED}, {"scale", 1}}},
    [KN_BETA] = {"beta", draw_beta, KN_FLOAT64, FLOATS, {{"a", REQUIRED}, {"b", REQUIRED}}},
    [KN_TRUNCATED_NORMAL] = {"truncated_normal",
                             draw_truncated_normal,
                             KN_FLOAT64,
                             FLOATS,
                             {{"low", REQUIRED}, {"high", REQUIRED}, {"loc", 0}, {"scale", 1}}},
    [KN_INTEGERS] = {"integers",
                     draw_integers,
                     KN_INT64,
                     INTEGERS | TYPE(KN_BOOL),
                     {{"low", REQUIRED}, {"high", REQUIRED}}},
    [KN_INTEGERS_INCLUSIVE] = {"integers_inclusive",
                               draw_integers_inclusive,
                               KN_INT64,
                               INTEGERS | TYPE(KN_BOOL),
                               {{"low", REQUIRED}, {"high", REQUIRED}}},
    [KN_BERNOULLI] =
        {"bernoulli", draw_bernoulli, KN_BOOL, TYPE(KN_BOOL) | INTEGERS | ALL_FLOATS, {{"p", 0.5}}},
    [KN_POISSON] = {"poisson", draw_poisson, KN_INT64, INTEGERS | FLOATS, {{"lam", 1}}},
    [KN_BINOMIAL] =
        {"binomial", draw_binomial, KN_INT64, INTEGERS | FLOATS, {{"n", REQUIRED}, {"p", REQUIRED}}},
    [KN_DISCRETE] = {"discrete", draw_discrete, KN_INT64, INTEGERS | FLOATS, {{"weights", REQUIRED}}},
    [KN_CHISQUARE] = {"chisquare", draw_chisquare, KN_FLOAT64, FLOATS, {{"df", REQUIRED}}},
    [KN_NONCENTRAL_CHISQUARE] = {"noncentral_chisquare",
                                 draw_noncentral_chisquare,
                                 KN_FLOAT64,
                                 FLOATS,
                                 {{"df", REQUIRED}, {"nonc", REQUIRED}}},
    [KN_FISHER_F] =
        {"fisher_f", draw_fisher_f, KN_FLOAT64, FLOATS, {{"dfnum", REQUIRED}, {"dfden", REQUIRED}}},
    [KN_NONCENTRAL_F] = {"noncentral_f",
                         draw_noncentral_f,
                         KN_FLOAT64,
                         FLOATS,
                         {{"dfnum", REQUIRED}, {"dfden", REQUIRED}, {"nonc", REQUIRED}}},
    [KN_STANDARD_T] = {"standard_t", draw_standard_t, KN_FLOAT64, FLOATS, {{"df", REQUIRED}}},
    [KN_LAPLACE] = {"laplace", draw_laplace, KN_FLOAT64, FLOATS, {{"loc", 0}, {"scale", 1}}},
    [KN_LOGISTIC] = {"logistic", draw_logistic, KN_FLOAT64, FLOATS, {{"loc", 0}, {"scale", 1}}},
    [KN_GUMBEL] = {"gumbel", draw_gumbel, KN_FLOAT64, FLOATS, {{"loc", 0}, {"scale", 1}}},
    [KN_PARETO] = {"pareto", draw_pareto, KN_FLOAT64, FLOATS, {{"a", REQUIRED}}},
    [KN_POWER_FUNCTION] = {"power_function", draw_power_function, KN_FLOAT64, FLOATS, {{"a", REQUIRED}}},
    [KN_RAYLEIGH] = {"rayleigh", draw_rayleigh, KN_FLOAT64, FLOATS, {{"scale", 1}}},
    [KN_WEIBULL] = {"weibull", draw_weibull, KN_FLOAT64, FLOATS, {{"a", REQUIRED}}},
    [KN_TRIANGULAR] = {"triangular",
                       draw_triangular,
                       KN_FLOAT64,
                       FLOATS,
                       {{"left", REQUIRED}, {"mode", REQUIRED}, {"right", REQUIRED}}},
    [KN_WALD] = {"wald", draw_wald, KN_FLOAT64, FLOATS, {{"mean", REQUIRED}, {"scale", REQUIRED}}},
    [KN_VONMISES] = {"vonmises", draw_vonmises, KN_FLOAT64, FLOATS, {{"mu", REQUIRED}, {"kappa", REQUIRED}}},
    [KN_GEOMETRIC] = {"geometric", draw_geometric, KN_INT64, WIDE_COUNTS, {{"p", REQUIRED}}},
    [KN_NEGATIVE_BINOMIAL] = {"negative_binomial",
                              draw_negative_binomial,
                              KN_INT64,
                              WIDE_COUNTS,
                              {{"n", REQUIRED}, {"p", REQUIRED}}},
    [KN_HYPERGEOMETRIC] = {"hypergeometric",
                           draw_hypergeometric,
                           KN_INT64,
                           WIDE_COUNTS,
                           {{"ngood", REQUIRED}, {"nbad", REQUIRED}, {"nsample", REQUIRED}}},
    [KN_LOGSERIES] = {"logseries", draw_logseries, KN_INT64, WIDE_COUNTS, {{"p", REQUIRED}}},
    [KN_ZIPF] = {"zipf", draw_zipf, KN_INT64, WIDE_COUNTS, {{"a", REQUIRED}}}};

const char *kn_distribution_name(kn_distribution_kind kind) {
    return (unsigned)kind < LENGTH(distributions) ? distributions[kind].name : NULL;
}

const char *kn_distribution_parameter(kn_distribution_kind kind, int position) {
    const bool exists =
        kn_distribution_name(kind) && position >= 0 && position < LENGTH(distributions->parameters);
    return exists ? distributions[kind].parameters[position].name : NULL;
}

static void take_parameter(call *c, const struct distribution *facts, const kn_distribution *given,
                           int position, bool has_shape, draw *d) {
    const char *name = facts->parameters[position].name;
    const double fallback = facts->parameters[position].fallback;
    if (!name) {
        if (given->parameters[position])
            call_record_failure(c, KN_ERROR_VALUE, "it has no parameter number %d", position + 1);
        return;
    }
    if (!given->parameters[position] && isnan(fallback))
        call_record_failure(c, KN_ERROR_VALUE, "%s is required", name);
    node *n = d->parameters[position] =
        given->parameters[position] ? call_operand(c, given->parameters[position]) : weak_float(c, fallback);
    if (!n) return;
    if (dtype_is_complex(n->dtype))
        call_record_failure(c, KN_ERROR_TYPE, "%s must be real, not %s", name, kn_dtype_name(n->dtype));
    if (!d->device) d->device = n->device;
    if (!n->device || given->kind == KN_DISCRETE) return;
    converted_on(c, n, n->dtype, d->device);
    shape both;
    if (!shape_broadcast(&d->shape, &n->shape, &both) || (has_shape && !shape_equal(&both, &d->shape)))
        call_record_failure(c, KN_ERROR_VALUE, "%s has shape %s, which does not broadcast to %s", name,
                            SHAPE_TEXT(&n->shape), SHAPE_TEXT(&d->shape));
    else d->shape = both;
}

static node *drawn(call *c, const kn_distribution *distribution, bool has_shape, draw d) {
    kn_distribution given;
    if (!distribution) return REFUSE(c, KN_ERROR_VALUE, "the distribution is NULL");
    if (!call_options(c, distribution, &given, sizeof given)) return NULL;
    if (!kn_distribution_name(given.kind))
        return REFUSE(c, KN_ERROR_VALUE, "%d is not a kind of distribution", (int)given.kind);
    const struct distribution *facts = &distributions[given.kind];
    c->name = facts->name;
    if (call_dtype(c, &d.dtype, facts->usual_type) && !(facts->types & TYPE(d.dtype)))
        return REFUSE(c, KN_ERROR_TYPE, "it cannot be drawn as %s", kn_dtype_name(d.dtype));
    for (int i = 0; i < LENGTH(given.parameters); i++) take_parameter(c, facts, &given, i, has_shape, &d);
    if (!call_device(c, &d.device) || !call_check(c, shape_check(&d.shape))) return NULL;
    return converted(c, facts->draw(c, &d), d.dtype);
}

kn_array *kn_random(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents,
                    const kn_distribution *distribution, kn_key key) {
    BEGIN_CALL(scope, "random");
    draw d = {.device = device, .dtype = dtype, .key = key};
    return call_result(c,
                       call_shape(c, ndim, extents, &d.shape) ? drawn(c, distribution, ndim > 0, d) : NULL);
}

kn_future *kn_random_fill(kn_array *x, int count, const kn_subscript *subscripts,
                          const kn_distribution *distribution, kn_key key) {
    BEGIN_CALL(NULL, "random_fill");
    selection chosen;
    if (call_writable(c, x) && select_by(c, &x->shape, x->device, count, subscripts, &chosen)) {
        if (chosen.picked_axes)
            call_record_failure(c, KN_ERROR_VALUE,
                                "the subscripts must not be arrays; draw, and then assign");
        assign_slice(c, x, &chosen,
                     drawn(c, distribution, true, (draw){x->device, x->dtype, chosen.shape, key, {NULL}}));
    }
    const kn_status status = call_end(c);
    return status == KN_OK ? kn_eval_async(1, &x) : future_ended(status);
}
