/* Single elements by value. */
#include "ops/number.h"

#include "backends/cpu/loops.h"
#include "exec/evaluate.h"
#include "exec/immediate.h"
#include "exec/write.h"
#include "graph/recorder.h"
#include "ops/build.h"

#include <kiln/number.h>

static inline bool is_valid(const kn_number *x) {
    if (!x || x->device) return x && dtype_is_valid(x->dtype);
    return x->dtype == KN_FLOAT64 || x->dtype == KN_INT64 || x->dtype == KN_BOOL || x->dtype == KN_COMPLEX128;
}

/* A caller's bool may be any byte. */
static inline scalar element_at(const void *memory, kn_dtype dtype) {
    return dtype == KN_BOOL ? (scalar){{*(const uint8_t *)memory != 0}} : scalar_at(memory, dtype);
}

static void set_number(kn_number *out, kn_device *device, kn_dtype dtype, scalar value) {
    out->device = device, out->dtype = dtype;
    memcpy(&out->as, &value, sizeof value);
}

/* Sets as much of a constant's node as the rules of promotion look at. */
static void describe(const kn_number *x, node *out) {
    out->primitive = &constant_primitive, out->device = x->device, out->dtype = x->dtype,
    out->is_weak = false;
    memcpy(&out->constant, &x->as, sizeof out->constant);
}

/* The handle must be well, and not of a recording, which has to see what is done with it. */
static inline bool names_element(const kn_array *x, int count, const int64_t *given, int64_t *position) {
    if (!x || !x->device || x->epoch || count != x->shape.ndim || (count && !given)) return false;
    for (int d = 0; d < count; d++) {
        position[d] = given[d] < 0 ? given[d] + x->shape.extents[d] : given[d];
        if (position[d] < 0 || position[d] >= x->shape.extents[d]) return false;
    }
    return true;
}

bool kn_try_get(kn_array *x, int count, const int64_t *position, kn_number *out) {
    int64_t at[KN_MAX_DIMS];
    if (!out || !names_element(x, count, position, at) || !immediate_begin(x->device)) return false;
    const void *element = element_at_hand(x->node, at);
    if (element) set_number(out, x->device, x->dtype, element_at(element, x->dtype));
    immediate_end(x->device);
    return element;
}

bool kn_try_set(kn_array *x, int count, const int64_t *position, const kn_number *value) {
    int64_t at[KN_MAX_DIMS];
    if (!names_element(x, count, position, at) || x->writes == WRITE_REFUSED || !is_valid(value) ||
        (value->device && value->device != x->device))
        return false;
    node given;
    describe(value, &given);
    if (given.dtype != x->dtype) {
        if (dtype_kind_of(given.dtype) > dtype_kind_of(x->dtype) || weak_overflows(&given, x->dtype))
            return false;
        given.constant = cpu_convert(given.constant, given.dtype, x->dtype);
    }
    if (!immediate_begin(x->device)) return false;
    void *element = !x->is_being_written && is_writable_in_place(x) ? element_at_hand(x->node, at) : NULL;
    if (element) copy_element(element, &given.constant, x->dtype);
    immediate_end(x->device);
    return element;
}

bool kn_try_elementwise(int position, int count, const kn_number *operands, kn_number *out) {
    if (position < 0 || position >= OP_LIMIT || !op_table[position].is_public ||
        count != op_table[position].arity || count > 2 || !operands || !out)
        return false;
    const kn_number *a = operands, *b = operands + count - 1;
    kn_device *device = a->device ? a->device : b->device;
    if (!is_valid(a) || !is_valid(b) || !device || (b->device && b->device != device) ||
        !device->immediate_elements || is_building_only())
        return false;
    node first, second;
    describe(a, &first), describe(b, &second);
    op o = (op)position;
    kn_dtype dtype = KN_BOOL;
    if (!comes_to_one_op(&o, (node *const[]){&first, &second}, &dtype) || !cpu_applies_in_one_loop(o, dtype))
        return false;
    if (first.dtype != dtype) first.constant = cpu_convert(first.constant, first.dtype, dtype);
    if (second.dtype != dtype) second.constant = cpu_convert(second.constant, second.dtype, dtype);
    const scalar values[] = {first.constant, second.constant};
    set_number(out, device, op_result_type(o, dtype), cpu_apply(o, dtype, values));
    return true;
}

kn_array *kn_from_number(kn_scope *scope, const kn_number *value) {
    BEGIN_CALL(scope, "from_number");
    if (!value) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the number is NULL"));
    if (!is_valid(value))
        return call_result(c, REFUSE(c, KN_ERROR_TYPE, "%d is not the type of a %s", (int)value->dtype,
                                     value->device ? "number" : "weak scalar"));
    kn_array *x = call_result(
        c, call_hold(c, node_scalar(value->device, value->dtype, element_at(&value->as, value->dtype))));
    if (x->node) x->epoch = 0;
    return x;
}

/* Reading one element of a pending array takes a launch, which costs about as much as computing a thousand.
 * So the array is stored once its reads have cost as much as that would. A failure is for a read to find. */
void count_element_read(kn_array *x, node *whole) {
    enum { ELEMENTS_PER_LAUNCH = 1024, FREE_READS = 4 };
    if (!whole->device->immediate_elements || whole->taints ||
        ++x->element_reads < FREE_READS + whole->size / ELEMENTS_PER_LAUNCH)
        return;
    x->element_reads = 0;
    device_lock(whole->device);
    if (!node_is_view(whole)) (void)evaluate(&whole, 1);
    device_unlock(whole->device);
}
