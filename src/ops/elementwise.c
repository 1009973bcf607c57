/* Weak scalars, promotion, broadcasting, and the elementwise functions. */
#include "backends/cpu/loops.h"
#include "exec/immediate.h"
#include "exec/unasked.h"
#include "ops/build.h"
#include "ops/number.h"
#include "ops/shortcuts.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <kiln/create.h>
#include <kiln/elementwise.h>
#include <math.h>

static node *weak(call *c, kn_dtype dtype, scalar value) {
    if (dtype == KN_UINT64 && value.i64 >= 0) dtype = KN_INT64;
    return c->status == KN_OK ? call_hold(c, node_scalar(NULL, dtype, value)) : NULL;
}

node *weak_int(call *c, int64_t value) { return weak(c, KN_INT64, (scalar){{value}}); }
node *weak_float(call *c, double value) { return weak(c, KN_FLOAT64, (scalar){.c128 = {value, 0}}); }

static kn_array *weak_array(kn_scope *scope, kn_dtype dtype, scalar value) {
    BEGIN_CALL(scope, "scalar");
    return call_result(c, weak(c, dtype, value));
}

kn_array *kn_bool(kn_scope *scope, bool value) { return weak_array(scope, KN_BOOL, (scalar){{value}}); }
kn_array *kn_int(kn_scope *scope, int64_t value) { return weak_array(scope, KN_INT64, (scalar){{value}}); }
kn_array *kn_uint(kn_scope *scope, uint64_t value) {
    return weak_array(scope, KN_UINT64, (scalar){{(int64_t)value}});
}
kn_array *kn_float(kn_scope *scope, double value) {
    return weak_array(scope, KN_FLOAT64, (scalar){.c128 = {value, 0}});
}

kn_array *kn_complex(kn_scope *scope, double real, double imaginary) {
    return weak_array(scope, KN_COMPLEX128, (scalar){.c128 = {real, imaginary}});
}

bool weak_overflows(const node *x, kn_dtype dtype) {
    if (x->device || dtype_kind_of(x->dtype) != KIND_INTEGER || dtype_kind_of(dtype) != KIND_INTEGER)
        return false;
    if (x->dtype == KN_INT64 && x->constant.i64 < 0) return x->constant.i64 < dtype_lowest(dtype);
    return x->constant.u64 > dtype_highest(dtype);
}

bool weak_becomes_nan(const node *x, kn_dtype dtype) {
    if (dtype != KN_FLOAT8_E4M3FN || x->device) return false;
    const double halfway_beyond_largest = 464;
    return fabs(cpu_convert(x->constant, x->dtype, KN_FLOAT64).f64) > halfway_beyond_largest;
}

node *converted_on(call *c, node *x, kn_dtype dtype, kn_device *device) {
    if (!x || c->status != KN_OK) return NULL;
    if (x->device && x->device != device)
        return REFUSE(c, KN_ERROR_VALUE, "arrays are on %s and %s; move one with to_device", device->name,
                      x->device->name);
    if (x->device) return x->dtype == dtype ? x : call_hold(c, node_apply(OP_cast, dtype, &x->shape, &x));
    if (weak_overflows(x, dtype)) {
        const bool negative = x->dtype == KN_INT64 && x->constant.i64 < 0;
        return REFUSE(c, KN_ERROR_OVERFLOW, "%s%" PRIu64 " does not fit in %s", negative ? "-" : "",
                      negative ? 0 - x->constant.u64 : x->constant.u64, kn_dtype_name(dtype));
    }
    return call_hold(c, node_scalar(device, dtype, cpu_convert(x->constant, x->dtype, dtype)));
}

node *storable(call *c, node *x, kn_dtype dtype) {
    if (!x || dtype == KN_BOOL) return x;
    if (dtype_is_complex(x->dtype) && !dtype_is_complex(dtype))
        return REFUSE(c, KN_ERROR_TYPE, "a complex value cannot be stored in %s", kn_dtype_name(dtype));
    if (x->device || x->dtype != KN_FLOAT64 || !dtype_is_exact(dtype)) return x;
    const double number = x->constant.f64;
    if (trunc(number) >= (double)dtype_lowest(dtype) && trunc(number) < (double)dtype_highest(dtype) + 1)
        return x;
    return REFUSE(c, isnan(number) ? KN_ERROR_VALUE : KN_ERROR_OVERFLOW, "%g does not fit in %s", number,
                  kn_dtype_name(dtype));
}

node *converted(call *c, node *x, kn_dtype dtype) { return x ? converted_on(c, x, dtype, x->device) : NULL; }

node *detached(call *c, node *x) {
    return x && c->status == KN_OK ? call_hold(c, node_apply(OP_cast, x->dtype, &x->shape, &x)) : NULL;
}

node *placed(call *c, node *x, kn_device *device) {
    if (!x || x->device) return x;
    return call_device(c, &device) ? converted_on(c, x, x->dtype, device) : NULL;
}

static kn_dtype promoted_type(int count, node *const *operands) {
    if (count == 2 && operands[0]->dtype == operands[1]->dtype) return operands[0]->dtype;
    kn_dtype of_arrays = KN_BOOL, of_scalars = KN_BOOL;
    bool has_array = false;
    for (int i = 0; i < count; i++) {
        const node *x = operands[i];
        if (x->device && !x->is_weak) of_arrays = kn_result_type(of_arrays, x->dtype), has_array = true;
        else if (x->dtype > of_scalars) of_scalars = x->dtype;
    }
    return has_array ? dtype_with_weak(of_arrays, of_scalars) : of_scalars;
}

bool promote(call *c, int count, node *const *operands, kn_dtype *dtype, kn_device **device) {
    *dtype = c->status == KN_OK ? promoted_type(count, operands) : KN_BOOL;
    for (int i = 0; i < count && c->status == KN_OK && !*device; i++) *device = operands[i]->device;
    return c->status == KN_OK;
}

static kn_dtype type_by_rule(op o, kn_dtype promoted, int count, node *const *operands) {
    switch (op_table[o].rule) {
    case RULE_NUMBER: return promoted == KN_BOOL ? KN_INT8 : promoted;
    case RULE_FLOAT: return dtype_as_float(promoted);
    case RULE_RATIO: return dtype_is_exact(promoted) ? KN_FLOAT64 : promoted;
    case RULE_LOGIC: return KN_BOOL;
    case RULE_TEST: /* any integer can be compared with any other */
        for (int i = 0; i < count; i++)
            if (weak_overflows(operands[i], promoted)) return operands[i]->dtype;
        return promoted;
    default: return promoted;
    }
}

/* No type holds both a negative number and every uint64, so the sign is looked at first. */
static node *compare_across_signs(call *c, op o, node *a, node *b) {
    const bool a_is_signed = dtype_is_signed(a->dtype);
    node *signed_one = a_is_signed ? a : b, *zero = weak_int(c, 0), *minus_one = weak_int(c, -1);
    node *if_negative = a_is_signed ? binary(c, o, minus_one, zero) : binary(c, o, zero, minus_one);
    if (!a->device && !b->device) return if_negative;
    if (!signed_one->device) /* it is negative, or it would have fitted */
        return broadcast(c, placed(c, if_negative, a->device ? a->device : b->device),
                         a_is_signed ? &b->shape : &a->shape);
    node *same_bits = converted(c, signed_one, KN_UINT64);
    return choose(c, binary(c, OP_less, signed_one, zero), if_negative,
                  a_is_signed ? binary(c, o, same_bits, b) : binary(c, o, a, same_bits));
}

static bool is_comparison_across_signs(op o, node *const *operands) {
    if (op_table[o].rule != RULE_TEST || op_table[o].arity != 2) return false;
    const bool first_is_unsigned = operands[0]->dtype == KN_UINT64;
    const node *unsigned_one = operands[!first_is_unsigned], *other = operands[first_is_unsigned];
    return unsigned_one->dtype == KN_UINT64 && dtype_is_signed(other->dtype) &&
           (other->device || other->constant.i64 < 0);
}

/* Weak scalars alone are worked out at once, and give a weak scalar of the result's kind. */
static node *apply_to_scalars(call *c, op o, kn_dtype dtype, node *const operands[3]) {
    scalar values[3];
    for (int i = 0; i < 3 && operands[i]; i++) values[i] = operands[i]->constant;
    const kn_dtype result = op_result_type(o, dtype);
    static const kn_dtype weak_types[] = {KN_BOOL, KN_INT64, KN_FLOAT64, KN_COMPLEX128};
    const kn_dtype kept = result == KN_UINT64 ? result : weak_types[dtype_kind_of(result)];
    return weak(c, kept, cpu_convert(cpu_apply(o, dtype, values), result, kept));
}

/* Most often it is an operand's own, which needs neither a copy nor a check. NULL if the call fails. */
static const shape *broadcast_shape(call *c, int count, node *const *operands, shape *room) {
    const shape *s = &operands[0]->shape;
    for (int i = 1; i < count; i++) {
        const shape *other = &operands[i]->shape;
        if (!s->ndim) s = other;
        if (!other->ndim || shape_equal(s, other)) continue;
        if (!shape_broadcast(s, other, room)) {
            call_record_failure(c, KN_ERROR_VALUE, "shapes %s and %s do not broadcast", SHAPE_TEXT(s),
                                SHAPE_TEXT(other));
            return NULL;
        }
        s = room;
    }
    return s != room || call_check(c, shape_check(s)) ? s : NULL;
}

/* So that x < 1000, x / 1000 and maximum(x, -inf) are right in a type that has no such number. */
static node *with_number_beyond(call *c, op o, kn_dtype dtype, node *a, node *b) {
    if (o == OP_nextafter && !b->device) {
        const double side = cpu_convert(b->constant, b->dtype, KN_FLOAT64).f64;
        return binary(c, o, a, weak_float(c, copysign(dtype_table[dtype].largest, side)));
    }
    node *wide = a->device ? converted(c, a, KN_FLOAT32) : a;
    return converted(c, binary(c, o, wide, b->device ? converted(c, b, KN_FLOAT32) : b),
                     op_result_type(o, dtype));
}

/* There are always three operands; those that the op does not take repeat an earlier one. */
static node *apply(call *c, op o, node *const *operands) {
    const int arity = op_table[o].arity < 3 ? op_table[o].arity : 3, first = o == OP_where;
    if (c->status != KN_OK || !operands[0] || !operands[1] || !operands[2]) return NULL;
    kn_device *device = operands[0]->device;
    kn_dtype promoted = KN_BOOL;
    promote(c, arity - first, operands + first, &promoted, &device);
    shape room;
    const shape *s = broadcast_shape(c, arity, operands, &room);
    if (!s) return NULL;
    if (is_comparison_across_signs(o, operands)) return compare_across_signs(c, o, operands[0], operands[1]);

    kn_dtype dtype = type_by_rule(o, promoted, arity, operands);
    bool is_weak = true;
    for (int i = 0; i < arity; i++) is_weak &= !operands[i]->device || operands[i]->is_weak;
    if (is_weak && dtype_kind_of(dtype) == KIND_REAL) dtype = KN_FLOAT64;
    if ((o == OP_ndtr || o == OP_ndtri || o == OP_erfinv || o == OP_expit) && !dtype_is_complex(dtype))
        return composed_function(c, o, converted(c, operands[0], dtype));
    if (!op_working_type(o, dtype))
        return REFUSE(c, KN_ERROR_TYPE, "not defined for %s", kn_dtype_name(dtype));
    node *cheaper = shortcut(c, o, dtype, operands);
    if (cheaper) return cheaper;
    if (arity == 2 && (weak_becomes_nan(operands[0], dtype) || weak_becomes_nan(operands[1], dtype)))
        return with_number_beyond(c, o, dtype, operands[0], operands[1]);
    node *inputs[3] = {0};
    for (int i = 0; i < arity; i++)
        inputs[i] = converted_on(c, operands[i], i < first ? KN_BOOL : dtype, device);
    if (c->status != KN_OK) return NULL;
    if (!device) return apply_to_scalars(c, o, dtype, inputs);
    node *result = call_hold(c, node_apply(o, op_result_type(o, dtype), s, inputs));
    if (result) result->is_weak = is_weak;
    return result && o == OP_subtract && result->taints & (READS_STEP_INPUT | READS_ARGUMENT)
               ? folded_difference(c, result)
               : result;
}

bool comes_to_one_op(op *o, node *const *operands, kn_dtype *dtype) {
    const int arity = op_table[*o].arity;
    *dtype = type_by_rule(*o, promoted_type(arity, operands), arity, operands);
    for (int i = 0; i < arity; i++)
        if (weak_overflows(operands[i], *dtype) || weak_becomes_nan(operands[i], *dtype)) return false;
    if (*o != OP_pow) return !is_comparison_across_signs(*o, operands);
    if (!power_has_shortcut(*dtype, operands)) return !dtype_is_exact(*dtype);
    const double exponent = weak_number(operands[1]);
    *o = exponent == 2 ? OP_square : exponent == -1 ? OP_reciprocal : OP_sqrt;
    return *o != OP_sqrt || (exponent == 0.5 && operands[0]->primitive == &constant_primitive &&
                             operands[0]->dtype == KN_FLOAT64 && operands[0]->constant.f64 > 0);
}

node *unary(call *c, op o, node *x) { return apply(c, o, (node *const[]){x, x, x}); }
node *binary(call *c, op o, node *a, node *b) { return apply(c, o, (node *const[]){a, b, b}); }
node *choose(call *c, node *condition, node *a, node *b) {
    return apply(c, OP_where, (node *const[]){condition, a, b});
}

/* An integer's negative power is no integer, so NumPy refuses it. */
static node *checked_power(call *c, node *base, node *exponent) {
    node *result = binary(c, OP_pow, base, exponent);
    if (!result || !result->size || !dtype_is_exact(result->dtype) || !dtype_is_signed(exponent->dtype))
        return result;
    node *is_natural = binary(c, OP_greater_equal, exponent, weak_int(c, 0));
    exponent =
        required(c, exponent, is_natural,
                 "pow: an integer cannot be raised to a negative integer power; make one of them a float");
    return binary(c, OP_pow, base, exponent);
}

/* Small arrays of one shape, or one and a scalar, are so common that they skip the call's own bookkeeping. */
static node *applied_at_once(op o, const kn_array *a, const kn_array *b) {
    if (!a || !b || a->status || b->status || a->epoch || b->epoch) return NULL;
    const bool is_first = a->device && (a->shape.ndim || !b->shape.ndim);
    const kn_array *largest = is_first ? a : b, *other = is_first ? b : a;
    kn_device *device = largest->device;
    if (!device || (other->device && other->device != device) ||
        shape_size(&largest->shape) > device->immediate_elements ||
        (other->shape.ndim && !shape_equal(&a->shape, &b->shape)) || !immediate_begin(device))
        return NULL;
    node *const operands[] = {a->node, b->node};
    kn_dtype dtype = KN_BOOL;
    node *result =
        comes_to_one_op(&o, operands, &dtype) ? apply_immediately(o, dtype, largest->node, operands) : NULL;
    immediate_end(device);
    return result;
}

static kn_array *call_op(kn_scope *scope, op o, kn_array *const *operands) {
    const int arity = op_table[o].arity;
    node *known = arity < 3 ? applied_at_once(o, operands[0], operands[arity - 1]) : NULL;
    if (known) return bound_pending_work(known), array_taking(scope, known);
    BEGIN_CALL(scope, op_table[o].name);
    node *inputs[3] = {0};
    for (int i = 0; i < 3; i++) inputs[i] = i < arity ? call_operand(c, operands[i]) : inputs[0];
    return call_result(c, o == OP_pow ? checked_power(c, inputs[0], inputs[1]) : apply(c, o, inputs));
}

#define PARAMETERS_1 kn_array *x
#define PARAMETERS_2 kn_array *a, kn_array *b
#define PARAMETERS_3 kn_array *condition, kn_array *a, kn_array *b
#define OPERANDS_1 x, x, x
#define OPERANDS_2 a, b, b
#define OPERANDS_3 condition, a, b
#define OP(name, arity, rule, forms)                                             \
    kn_array *kn_##name(kn_scope *scope, PARAMETERS_##arity) {                   \
        return call_op(scope, OP_##name, (kn_array *const[]){OPERANDS_##arity}); \
    }
#define HIDDEN(name, arity, rule, forms)
#include "ir/op_table.h"

const char *kn_elementwise_name(int position, int *arity) {
    if (position < 0 || position >= OP_LIMIT || !op_table[position].is_public) return NULL;
    if (arity) *arity = op_table[position].arity;
    return op_table[position].name;
}

kn_array *kn_elementwise(kn_scope *scope, int position, int count, kn_array *const *operands) {
    int arity = 0;
    const char *name = kn_elementwise_name(position, &arity);
    if (name && count == arity && operands) return call_op(scope, (op)position, operands);
    BEGIN_CALL(scope, name ? name : "elementwise");
    if (!name)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "there is no function at position %d", position));
    return call_result(c, REFUSE(c, KN_ERROR_VALUE, "takes %d operand%s, not %d", arity,
                                 arity == 1 ? "" : "s", operands ? count : 0));
}

/* Integers as the nearest that another integer type has. */
static node *saturated(call *c, node *x, kn_dtype dtype) {
    if (dtype_lowest(x->dtype) < dtype_lowest(dtype))
        x = binary(c, OP_maximum, x, weak_int(c, dtype_lowest(dtype)));
    if (x && dtype_highest(x->dtype) > dtype_highest(dtype))
        x = binary(c, OP_minimum, x, weak_int(c, (int64_t)dtype_highest(dtype)));
    return converted(c, x, dtype);
}

static node *bounded(call *c, node *x, op o, node *bound) {
    if (c->status != KN_OK) return NULL;
    const bool is_beyond_the_type =
        weak_overflows(bound, x->dtype) &&
        (bound->dtype == KN_INT64 && bound->constant.i64 < 0) == (o == OP_maximum);
    if (is_beyond_the_type) return x;
    if (x->device && bound->device && dtype_kind_of(x->dtype) == KIND_INTEGER &&
        dtype_kind_of(bound->dtype) == KIND_INTEGER)
        bound = saturated(c, bound, x->dtype);
    if (!bound) return NULL;
    node *result = binary(c, o, x, bound);
    return result && x->device && dtype_kind_of(bound->dtype) <= dtype_kind_of(x->dtype)
               ? converted(c, result, x->dtype)
               : result;
}

kn_array *kn_clip(kn_scope *scope, kn_array *x, kn_array *low, kn_array *high) {
    BEGIN_CALL(scope, "clip");
    node *result = call_operand(c, x);
    if (low) result = bounded(c, result, OP_maximum, call_operand(c, low));
    if (high) result = bounded(c, result, OP_minimum, call_operand(c, high));
    return call_result(c, result);
}

kn_array *kn_astype(kn_scope *scope, kn_array *x, kn_dtype dtype) {
    BEGIN_CALL(scope, "astype");
    node *n = call_array(c, x);
    return call_result(c, n && call_dtype(c, &dtype, n->dtype) ? converted(c, n, dtype) : NULL);
}
