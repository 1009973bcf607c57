/* A formula's function as a kn_step, and nested values as the flat lists of arrays that cross. */
#ifndef KILN_FORMULA_CALLBACK_H
#define KILN_FORMULA_CALLBACK_H

#include "formula/function.h"

typedef struct array_list {
    int count;
    kn_array **items;
} array_list;

/* Tuples nest, None holds nothing, and anything else is one array. */
array_list arrays_in(formula *f, value v);
/* The same for a value that must be nested as `like` is. With `allows_none`, None gives NULLs. */
array_list arrays_like(formula *f, value like, value v, const char *what, bool allows_none);
/* A value nested as `like` is, of the arrays from *next on. NULL gives None. */
value nested_like(formula *f, value like, kn_array *const **next);
static inline value rebuilt(formula *f, value like, kn_array *const *arrays) {
    return nested_like(f, like, &arrays);
}
/* So many NULLs. */
array_list room_for_arrays(formula *f, int count);
value tuple_of(formula *f, int count, const value *items);

/* For the outputs of a function that chooses their number. */
enum { MOST_OUTPUTS = 256 };

typedef struct formula_callback {
    formula *f;
    value function, condition;
    value arguments; /* a tuple */
    value crossing;  /* the same, with None for each argument that the function gets as it is */
    int most_outputs;
    bool is_step; /* of a loop: it draws from its turn's key, and is called again and again */
    bool has_results;
    value results;       /* of the first call, for their nesting; all calls must agree in that */
    const char *refusal; /* of results that are nested otherwise */
} formula_callback;

/* The context of both is a formula_callback. */
kn_step call_formula_function, call_formula_condition;

#endif
