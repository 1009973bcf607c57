/* A formula's derivatives, and vmap. Most give a function, whose items are the arguments that made it. */
#include "formula/callback.h"

/* Each order multiplies the graph's size. */
enum { HIGHEST_ORDER = 8 };

typedef struct transform {
    formula_callback callback;
    kn_function_options options;
    array_list inputs, outputs;
    int output_count;
} transform;

/* `crossing` has None for each argument that stays as it is; NULL is all of them. */
static bool begin_transform(formula *f, transform *t, value transformed, int count, const value *arguments,
                            const value *crossing) {
    const value given = tuple_of(f, count, arguments);
    *t = (transform){{f, as_function(f, transformed), .arguments = given,
                      .crossing = crossing ? tuple_of(f, count, crossing) : given,
                      .most_outputs = MOST_OUTPUTS},
                     {sizeof t->options, &t->callback, f->device, .output_count = &t->output_count},
                     .outputs = room_for_arrays(f, MOST_OUTPUTS)};
    t->inputs = arrays_in(f, t->callback.crossing);
    if (kn_derivative_depth() >= HIGHEST_ORDER)
        formula_fail(f, f->at, KN_ERROR_VALUE, "derivatives may be nested at most %d deep", HIGHEST_ORDER);
    return f->status == KN_OK;
}

/* The arguments that argnums chooses, in its order: a tuple of them if it is one itself. */
static value picked(formula *f, value all, value argnums) {
    if (!value_is_sequence(argnums)) return value_subscripted(f, all, argnums);
    value_list items = {0};
    for (int i = 0; i < argnums.count; i++)
        value_list_add(f, &items, value_subscripted(f, all, argnums.items[i]));
    return value_of_items(f, VALUE_TUPLE, f->at, items);
}

/* `self` holds the function, argnums and holomorphic. */
static bool begin_derivative(formula *f, transform *t, value self, int count, const value *arguments) {
    const integers argnums = as_integers(f, self.items[1]);
    value *crossing = formula_memory(f, (size_t)count, sizeof *crossing);
    for (int i = 0; i < argnums.count && f->status == KN_OK; i++) {
        const int64_t position = argnums.items[i] + (argnums.items[i] < 0 ? count : 0);
        if (position >= 0 && position < count) crossing[position] = arguments[position];
        else formula_fail(f, f->at, KN_ERROR_VALUE, "argnums is beyond the call's %d arguments", count);
    }
    if (f->status != KN_OK || !begin_transform(f, t, self.items[0], count, arguments, crossing)) return false;
    bool *all = formula_memory(f, (size_t)t->inputs.count, sizeof *all);
    for (int i = 0; all && i < t->inputs.count; i++) all[i] = true;
    t->options.with_respect_to = all, t->options.holomorphic = as_flag(f, self.items[2]);
    return f->status == KN_OK;
}

static value call_value_and_grad(formula *f, value self, int count, const value *arguments) {
    transform t;
    if (!begin_derivative(f, &t, self, count, arguments)) return (value){0};
    const array_list gradients = room_for_arrays(f, t.inputs.count);
    t.callback.has_results = true, t.callback.results.kind = VALUE_ARRAY;
    t.callback.refusal = "grad: the function must give one array; for more, use jacobian";
    if (f->status != KN_OK) return (value){0};
    const value result = formula_result(f, kn_value_and_grad(f->scope, call_formula_function, t.inputs.count,
                                                             t.inputs.items, gradients.items, &t.options));
    const value all = rebuilt(f, t.callback.crossing, gradients.items);
    return tuple_of(f, 2, (value[]){result, picked(f, all, self.items[1])});
}

static value call_grad(formula *f, value self, int count, const value *arguments) {
    const value both = call_value_and_grad(f, self, count, arguments);
    return f->status == KN_OK ? both.items[1] : both;
}

/* Nested as the outputs are, and within as the chosen arguments are. */
static value nested_blocks(formula *f, const transform *t, value output, value argnums,
                           kn_array *const **next) {
    if (output.kind == VALUE_NONE) return output;
    if (output.kind != VALUE_TUPLE) return picked(f, nested_like(f, t->callback.crossing, next), argnums);
    value_list items = {0};
    for (int i = 0; i < output.count; i++)
        value_list_add(f, &items, nested_blocks(f, t, output.items[i], argnums, next));
    return value_of_items(f, VALUE_TUPLE, f->at, items);
}

static value call_jacobian(formula *f, value self, int count, const value *arguments) {
    transform t;
    if (!begin_derivative(f, &t, self, count, arguments)) return (value){0};
    const array_list blocks = room_for_arrays(f, MOST_OUTPUTS * t.inputs.count);
    kn_array *const *next = blocks.items;
    const bool is_done =
        next && formula_check(f, kn_jacobian(f->scope, call_formula_function, t.inputs.count, t.inputs.items,
                                             MOST_OUTPUTS, blocks.items, &t.options));
    return is_done ? nested_blocks(f, &t, t.callback.results, self.items[1], &next) : (value){0};
}

static kn_array *with_axis_moved(formula *f, kn_array *x, int64_t from, int64_t to) {
    return kn_moveaxis(f->scope, x, 1, &from, &to);
}

/* in_axes is one axis or None for all the arguments, or a tuple with one for each. */
static value call_vmap(formula *f, value self, int count, const value *arguments) {
    const value in_axes = self.items[1];
    if (value_is_sequence(in_axes) && in_axes.count != count)
        return formula_fail(f, f->at, KN_ERROR_VALUE, "vmap: in_axes has %d items, and the call %d arguments",
                            in_axes.count, count);
    value *crossing = formula_memory(f, (size_t)count, sizeof *crossing);
    for (int i = 0; crossing && i < count; i++) {
        const value axis = value_is_sequence(in_axes) ? in_axes.items[i] : in_axes;
        const array_list own = arrays_in(f, axis.kind == VALUE_NONE ? axis : arguments[i]);
        for (int j = 0; j < own.count; j++)
            own.items[j] = with_axis_moved(f, own.items[j], as_integer(f, axis), 0);
        if (own.count) crossing[i] = rebuilt(f, arguments[i], own.items);
    }
    transform t;
    if (!crossing || !begin_transform(f, &t, self.items[0], count, arguments, crossing) ||
        !formula_check(f, kn_vmap(f->scope, call_formula_function, t.inputs.count, t.inputs.items, NULL,
                                  MOST_OUTPUTS, t.outputs.items, &t.options)))
        return (value){0};
    for (int i = 0; i < t.output_count; i++)
        t.outputs.items[i] = with_axis_moved(f, t.outputs.items[i], 0, as_integer(f, self.items[2]));
    return rebuilt(f, t.callback.results, t.outputs.items);
}

static value call_checkpoint(formula *f, value self, int count, const value *arguments) {
    const value *none = formula_memory(f, (size_t)count, sizeof *none);
    transform t;
    const bool is_done = none && begin_transform(f, &t, self.items[0], count, arguments, none) &&
                         formula_check(f, kn_checkpoint(f->scope, call_formula_function, 0, NULL,
                                                        MOST_OUTPUTS, t.outputs.items, &t.options));
    return is_done ? rebuilt(f, t.callback.results, t.outputs.items) : (value){0};
}

enum { GRAD, VALUE_AND_GRAD, JACOBIAN, VMAP, CHECKPOINT };
static const callable transformed[] = {[GRAD] = {call_grad},
                                       [VALUE_AND_GRAD] = {call_value_and_grad},
                                       [JACOBIAN] = {call_jacobian},
                                       [VMAP] = {call_vmap},
                                       [CHECKPOINT] = {call_checkpoint}};

static value run_transform(formula *f, const value *a) {
    return value_of_function(f, &transformed[f->called->variant], 3,
                             (value[]){as_function(f, a[0]), a[1], a[2]});
}

static value run_hessian(formula *f, const value *a) {
    return value_of_function(f, &transformed[JACOBIAN], 3, (value[]){run_transform(f, a), a[1], a[2]});
}

static value run_jvp(formula *f, const value *a) {
    if (a[1].kind != VALUE_TUPLE) return value_refused(f, a[1], "a tuple, with an item for each argument");
    transform t;
    if (!begin_transform(f, &t, a[0], a[1].count, a[1].items, NULL)) return (value){0};
    const array_list tangents = arrays_like(f, a[1], a[2],
                                            "jvp: the tangents are not nested as the primals are", true),
                     derivatives = room_for_arrays(f, MOST_OUTPUTS);
    if (f->status != KN_OK || !formula_check(f, kn_jvp(f->scope, call_formula_function, t.inputs.count,
                                                       t.inputs.items, tangents.items, MOST_OUTPUTS,
                                                       t.outputs.items, derivatives.items, &t.options)))
        return (value){0};
    const value results = t.callback.results;
    return tuple_of(f, 2,
                    (value[]){rebuilt(f, results, t.outputs.items), rebuilt(f, results, derivatives.items)});
}

static value run_stop_gradient(formula *f, const value *a) {
    const array_list arrays = arrays_in(f, a[0]);
    for (int i = 0; i < arrays.count; i++) arrays.items[i] = kn_stop_gradient(f->scope, arrays.items[i]);
    return rebuilt(f, a[0], arrays.items);
}

const function gradient_functions[] = {
    {"grad", "fun, argnums=0, *, holomorphic=False", run_transform, GRAD},
    {"value_and_grad", "fun, argnums=0, *, holomorphic=False", run_transform, VALUE_AND_GRAD},
    {"jacobian", "fun, argnums=0, *, holomorphic=False", run_transform, JACOBIAN},
    {"hessian", "fun, argnums=0, *, holomorphic=False", run_hessian, JACOBIAN},
    {"vmap", "fun, in_axes=0, out_axes=0", run_transform, VMAP},
    {"checkpoint", "fun", run_transform, CHECKPOINT},
    {"jvp", "fun, primals, tangents", run_jvp, 0},
    {"stop_gradient", "x", run_stop_gradient, 0},
    {0}};
