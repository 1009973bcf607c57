/* Expressions as text, in Python's syntax and with the Array API's function names:
 *
 *     kn_array *p = KN_FORMULA(s, "e = exp(x - max(x)); e / sum(e)", x);
 *
 * A formula builds the same graph as the calls would. It never changes its operands, and adds only its result
 * to the scope. A failure says where it arose: "formula: line 1, column 3: add: shapes (2,) and (3,) do not
 * broadcast". The language is described in docs/formulas.md. */
#ifndef KILN_FORMULA_H
#define KILN_FORMULA_H

#include <kiln/random.h>

/* The most bytes in a formula. */
#define KN_FORMULA_MAX_LENGTH 65536
/* The most brackets, prefix operators and powers that may enclose an operand. */
#define KN_FORMULA_MAX_NESTING 100
/* The most turns that its loops may take in all, unless the options say otherwise. */
#define KN_FORMULA_DEFAULT_TURNS 1048576

typedef struct kn_formula_options {
    size_t size KN_ZERO;
    kn_device *device KN_ZERO; /* where zeros, arange and the like go if no operand has a device */
    /* The text's random call number i, from 0, draws with kn_key_split(*key, i) at the key's offset. Without
     * a key, a random call is an error. */
    const kn_key *key KN_ZERO;
    int64_t most_turns KN_ZERO; /* of all its loops, their derivatives' included; 0 is the default */
} kn_formula_options;
#define KN_FORMULA_OPTIONS(...) KN_OPTIONS(kn_formula_options, __VA_ARGS__)

/* The value of the text's last statement, in which names[i] stands for operands[i]. A number is passed as a
 * weak scalar, from kn_float, kn_int and so on; it acts as a literal does, so it may be an axis or an extent.
 */
KN_API kn_array *kn_formula(kn_scope *scope, const char *text, int count, const char *const *names,
                            kn_array *const *operands, const kn_formula_options *options);

/* The same, with the names in one string and commas between or after them: "x, y". */
KN_API kn_array *kn_formula_listed(kn_scope *scope, const char *text, int count, const char *names,
                                   kn_array *const *operands, const kn_formula_options *options);

typedef struct kn_formula_result {
    kn_array *array;
    /* Of the variable that holds it when the formula ends, or NULL. It points into the text or into one of
     * the operands' names, and is not terminated. */
    const char *name;
    size_t name_length;
} kn_formula_result;

/* As kn_formula, but a text that ends in a tuple of arrays, such as "m = mean(x); m, x - m", has a result for
 * each item. Any other has one: that of kn_formula, to which a tuple of mere numbers is one array.
 *
 * `results` has space for `room` of them, and *result_count gets their number. Too little room is
 * KN_ERROR_VALUE. After any failure the number is 0. */
KN_API kn_status kn_formula_results(kn_scope *scope, const char *text, int count, const char *const *names,
                                    kn_array *const *operands, const kn_formula_options *options, int room,
                                    kn_formula_result *results, int *result_count);

/* The value of a formula of shape (), and its gradient in each operand that `with_respect_to` names, as in
 * "spot, rate". `gradients` has room for those, in that order; they belong to the scope, and carry any
 * failure. */
KN_API kn_array *kn_formula_grad(kn_scope *scope, const char *text, int count, const char *const *names,
                                 kn_array *const *operands, const char *with_respect_to, kn_array **gradients,
                                 const kn_formula_options *options);
/* The same, with the names in one string. */
KN_API kn_array *kn_formula_grad_listed(kn_scope *scope, const char *text, int count, const char *names,
                                        kn_array *const *operands, const char *with_respect_to,
                                        kn_array **gradients, const kn_formula_options *options);

/* A formula as a function, for kn_loop, kn_grad, kn_record and whatever else takes a kn_step:
 *
 *     void *swing = KN_FORMULA_FUNCTION(.parameters = "x, v, dt", .text = "x + dt * v, v - dt * x",
 *                                       .output_count = 2);
 *     kn_loop(s, kn_formula_step, 100, KN_ARRAYS(x, v, dt), 2, last, KN_LOOP(.context = swing)); */
typedef struct kn_formula_function {
    size_t size KN_ZERO;
    const char *parameters KN_ZERO; /* a name for each input, with commas between them */
    const char *text KN_ZERO;       /* it draws from the step's key */
    int output_count KN_ZERO;       /* the length of the tuple that the text ends in; 0 is one array */
    const char *condition KN_ZERO;  /* another text, for kn_loop_while */
    kn_device *device KN_ZERO;      /* if no input is on one */
} kn_formula_function;
#define KN_FORMULA_FUNCTION(...) ((void *)KN_OPTIONS(kn_formula_function, __VA_ARGS__))

/* The kn_step whose context is a kn_formula_function. As with any step, the inputs and the outputs must be as
 * many as its caller has. */
KN_API kn_status kn_formula_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *function);
/* The same for the function's condition, which has one output and cannot draw. */
KN_API kn_status kn_formula_condition(kn_scope *scope, kn_array *const *inputs, kn_key key,
                                      kn_array **outputs, void *function);

/* KN_FORMULA(scope, text, operands...). Each operand, if there are any, is a variable of type kn_array *,
 * which the text knows by the same name. */
#define KN_FORMULA(scope, ...) KN_FORMULA_WITH_COMMAS(scope, __VA_ARGS__, )

/* Every operand arrives with a comma after it. The null pointer keeps a list of none from being empty. */
#define KN_FORMULA_WITH_COMMAS(scope, text, ...)                                                      \
    kn_formula_listed(scope, text, KN_COUNT(kn_array *, __VA_ARGS__(kn_array *) 0) - 1, #__VA_ARGS__, \
                      KN_ITEMS(kn_array *, __VA_ARGS__(kn_array *) 0), NULL)

/* KN_FORMULA_GRAD(scope, gradients, with_respect_to, text, operands...), with operands as KN_FORMULA's. */
#define KN_FORMULA_GRAD(scope, gradients, with_respect_to, text, ...)                    \
    kn_formula_grad_listed(scope, text, KN_COUNT(kn_array *, __VA_ARGS__), #__VA_ARGS__, \
                           KN_ITEMS(kn_array *, __VA_ARGS__), with_respect_to, gradients, NULL)

#endif
