/* Every write to an array, which reaches the base and shows in all of its views. */
#include "array.h"

/* Subscripts apply to the view's own axes, so they change a copy of it, which is then written back. */
static kn_status write_to_view(const array *x, kn_scatter_op op, int count, const kn_subscript *subscripts,
                               kn_array *value) {
    kn_array *base = x->base->handle;
    if (op == KN_SCATTER_SET && count == 0) return recipe_assign(x->recipe, base, value);
    kn_array *part = recipe_derive(x->recipe, base);
    kn_status status = kn_scatter(part, op, count, subscripts, value);
    if (status == KN_OK) status = recipe_assign(x->recipe, base, part);
    kn_release(part);
    return status;
}

bool array_takes_writes(array *x) {
    if (base_of(x)->is_diagonal)
        return REFUSE(PyExc_ValueError, "a diagonal is read-only; index the matrix, or copy the diagonal");
    for (int i = 0; x->base && i < x->recipe->count; i++) {
        const stage *s = &x->recipe->stages[i];
        for (int d = 0; d < s->output.ndim; d++)
            if (s->source[d] < 0 && s->output.extents[d] > 1 && shape_size(recipe_shape(x->recipe)))
                return REFUSE(PyExc_ValueError, "a broadcast view cannot be written to");
    }
    return true;
}

bool array_write(array *x, kn_scatter_op op, int count, const kn_subscript *subscripts, kn_array *value) {
    if (!array_takes_writes(x)) return false;
    kn_status status;
    forget_views(base_of(x));
    WITHOUT_GIL(status = x->base ? write_to_view(x, op, count, subscripts, value)
                                 : kn_scatter(x->handle, op, count, subscripts, value));
    const bool written = succeeded(status);
    forget_views(base_of(x)); /* another thread may have used one meanwhile */
    return written;
}
