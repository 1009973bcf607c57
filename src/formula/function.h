/* The functions that a formula can call. A new one is a row in one of the tables, and a few lines beside it;
 * an elementwise one needs neither. */
#ifndef KILN_FORMULA_FUNCTION_H
#define KILN_FORMULA_FUNCTION_H

#include "formula/convert.h"

enum { MOST_PARAMETERS = 10 };

typedef struct function {
    const char *name;
    /* As in Python: "x, axis=None, *, keepdims=False". "a|b" gives a parameter two names, and "*rest" gathers
     * arguments into a tuple. A default is a constant, an integer or a string. */
    const char *parameters;
    /* Gets a value for each parameter. Its own row is f->called. */
    value (*run)(formula *f, const value *arguments);
    int variant; /* tells apart the rows that share `run` */
} function;

/* Each ends with a row of zeros. */
extern const function creation_functions[], view_functions[], assembly_functions[], reduction_functions[],
    ordering_functions[], linalg_functions[], product_functions[], fft_functions[], loop_functions[],
    gradient_functions[], numerical_functions[], nn_functions[];
/* All of those, and then NULL. */
extern const function *const function_tables[];

/* table_random.c, whose rows come from the list of distributions. */
bool find_random_function(span name, function *out);
void visit_random_names(name_visitor *visit, void *context);

/* arguments.c. Fills in a value for each parameter of f->called. */
void bind_arguments(formula *f, int count, const value *arguments, value *bound);

/* Arguments that have a name are keywords. Failures are reported at f->at. */
value formula_call(formula *f, span name, int count, const value *arguments);
/* The same in two steps. */
bool find_function(span name, function *out);
value formula_call_found(formula *f, const function *found, int count, const value *arguments);
void visit_function_names(name_visitor *visit, void *context);
bool formula_has_function(span name);

/* What a function that is a value does. It may begin a larger struct. */
typedef struct callable {
    value (*call)(formula *f, value self, int count, const value *arguments);
} callable;
value value_of_function(formula *f, const callable *how, int count, const value *items);
/* One of the tables', or an elementwise one, as a value. */
value value_of_builtin(formula *f, span name);
value value_call(formula *f, value called, int count, const value *arguments);
/* Whether the function of that name takes others as arguments. */
bool formula_takes_functions(span name);

/* v.name */
value formula_attribute(formula *f, value v, span name);

/* operator.c. The function that an operator stands for, except that numbers alone follow Python's arithmetic.
 */
value formula_unary(formula *f, const char *function_name, value x);
value formula_binary(formula *f, const char *function_name, value a, value b);

#endif
