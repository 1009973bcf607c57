/* From lists and tuples to arrays. */
#include "backends/cpu/loops.h"
#include "formula/convert.h"
#include "ops/build.h"

/* False unless there are only numbers. `widest` gets their type. */
static bool holds_only_numbers(value v, kn_dtype *widest) {
    if (value_is_number(v) && v.array->dtype > *widest) *widest = v.array->dtype;
    for (int i = 0; i < v.count; i++)
        if (!holds_only_numbers(v.items[i], widest)) return false;
    return value_is_sequence(v) || value_is_number(v);
}

typedef struct number_table {
    shape shape;
    kn_dtype dtype;
    char *next;
} number_table;

static void pack_number(formula *f, value v, number_table *p) {
    BEGIN_CALL(NULL, "asarray");
    const node *n = storable(c, v.array->node, p->dtype);
    const kn_status status = n && weak_overflows(n, p->dtype) ? KN_ERROR_OVERFLOW : c->status;
    call_end(c);
    if (status != KN_OK || !n)
        formula_fail(f, v.at, status, "the number does not fit in %s", kn_dtype_name(p->dtype));
    else
        p->next =
            mempcpy(p->next, cpu_convert(n->constant, n->dtype, p->dtype).words, kn_dtype_size(p->dtype));
}

/* A number is written only where the shape has room for it, so never more are written than the list holds. */
static void pack(formula *f, value v, int axis, number_table *p) {
    const bool wants_number = axis == p->shape.ndim;
    if (value_is_number(v) != wants_number || (!wants_number && v.count != p->shape.extents[axis]))
        formula_fail(f, v.at, KN_ERROR_VALUE, "the list is ragged: its first items give it shape %s",
                     SHAPE_TEXT(&p->shape));
    else if (wants_number) pack_number(f, v, p);
    for (int i = 0; i < v.count && f->status == KN_OK; i++) pack(f, v.items[i], axis + 1, p);
}

static kn_array *array_of_numbers(formula *f, value sequence, kn_dtype dtype) {
    char *data = formula_memory(f, (size_t)sequence.weight, kn_dtype_size(dtype));
    if (!data) return NULL;
    number_table p = {.dtype = dtype, .next = data};
    for (value v = sequence; value_is_sequence(v); v = v.count ? v.items[0] : (value){0})
        p.shape.extents[p.shape.ndim++] = v.count;
    pack(f, sequence, 0, &p);
    if (f->status != KN_OK) return NULL;
    return formula_result(f, kn_from_host(f->scope, f->device, dtype, p.shape.ndim, p.shape.extents, data))
        .array;
}

kn_array *array_of_sequence(formula *f, value sequence, kn_dtype dtype) {
    kn_dtype widest = KN_DEFAULT_DTYPE;
    if (holds_only_numbers(sequence, &widest))
        return array_of_numbers(f, sequence, dtype ? dtype : widest ? widest : KN_FLOAT64);
    kn_array **parts = formula_memory(f, (size_t)sequence.count, sizeof(kn_array *));
    for (int i = 0; parts && i < sequence.count; i++) parts[i] = as_array_of(f, sequence.items[i], dtype);
    return formula_result(f, kn_stack(f->scope, sequence.count, parts, 0)).array;
}
