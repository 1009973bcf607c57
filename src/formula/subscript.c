/* What stands between square brackets. */
#include "base/util.h"
#include "formula/convert.h"

#include <inttypes.h>

static int64_t slice_bound(formula *f, value v) {
    return v.kind == VALUE_NONE ? KN_NONE : max_i64(as_integer(f, v), KN_NONE + 1);
}

static kn_subscript as_subscript(formula *f, value v) {
    if (v.kind == VALUE_NONE) return KN_NEW_AXIS;
    if (v.kind == VALUE_ELLIPSIS) return KN_ELLIPSIS;
    if (v.kind == VALUE_SLICE)
        return KN_SLICE(slice_bound(f, v.items[0]), slice_bound(f, v.items[1]),
                        v.items[2].kind == VALUE_NONE ? 1 : slice_bound(f, v.items[2]));
    if (value_is_number(v) && kn_array_dtype(v.array) != KN_BOOL) return KN_AT(as_integer(f, v));
    if (value_is_sequence(v) && v.count == 0) return KN_BY(as_array_of(f, v, KN_INT64));
    return KN_BY(as_operand(f, v));
}

subscripts as_subscripts(formula *f, value index) {
    const bool is_many = index.kind == VALUE_TUPLE;
    subscripts out = {is_many ? index.count : 1, NULL};
    out.items = formula_memory(f, (size_t)out.count, sizeof *out.items);
    for (int i = 0; out.items && i < out.count; i++)
        out.items[i] = as_subscript(f, is_many ? index.items[i] : index);
    return f->status == KN_OK ? out : (subscripts){0};
}

static value item_at(formula *f, value sequence, value index) {
    const int64_t position = as_integer(f, index);
    if (position < -sequence.count || position >= sequence.count)
        return formula_fail(f, index.at, KN_ERROR_INDEX, "index %" PRId64 " is out of range for %d items",
                            position, sequence.count);
    return sequence.items[position < 0 ? position + sequence.count : position];
}

/* The bound's position among `count` items, when walking by this step. */
static int64_t resolved(int64_t bound, int64_t fallback, int64_t count, int64_t step) {
    const int64_t position = bound == KN_NONE ? fallback : bound < 0 ? bound + count : bound;
    return step < 0 ? clamp_i64(position, -1, count - 1) : clamp_i64(position, 0, count);
}

static value items_within(formula *f, value sequence, value index) {
    const kn_subscript slice = as_subscript(f, index);
    if (slice.step == 0) return formula_fail(f, index.at, KN_ERROR_VALUE, "a slice's step is 0");
    const int64_t count = sequence.count, step = clamp_i64(slice.step, -count - 1, count + 1);
    const int64_t stop = resolved(slice.stop, step < 0 ? -1 : count, count, step);
    value_list kept = {0};
    for (int64_t i = resolved(slice.start, step < 0 ? count : 0, count, step); step < 0 ? i > stop : i < stop;
         i += step)
        value_list_add(f, &kept, sequence.items[i]);
    return value_of_items(f, sequence.kind, sequence.at, kept);
}

value value_subscripted(formula *f, value v, value index) {
    if (value_is_sequence(v) && value_is_number(index)) return item_at(f, v, index);
    if (value_is_sequence(v) && index.kind == VALUE_SLICE) return items_within(f, v, index);
    kn_array *x = as_array(f, v);
    const subscripts chosen = as_subscripts(f, index);
    return formula_result(f, kn_index(f->scope, x, chosen.count, chosen.items));
}
