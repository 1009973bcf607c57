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

typedef struct kn_formula_options {
    size_t size KN_ZERO;
    kn_device *device KN_ZERO; /* where zeros, arange and the like go if no operand has a device */
    /* The text's random call number i, from 0, draws with kn_key_split(*key, i) at the key's offset. Without
     * a key, a random call is an error. */
    const kn_key *key KN_ZERO;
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

/* KN_FORMULA(scope, text, operands...). Each operand, if there are any, is a variable of type kn_array *,
 * which the text knows by the same name. */
#define KN_FORMULA(scope, ...) KN_FORMULA_WITH_COMMAS(scope, __VA_ARGS__, )

/* Every operand arrives with a comma after it. The null pointer keeps a list of none from being empty. */
#define KN_FORMULA_WITH_COMMAS(scope, text, ...)                                                      \
    kn_formula_listed(scope, text, KN_COUNT(kn_array *, __VA_ARGS__(kn_array *) 0) - 1, #__VA_ARGS__, \
                      KN_ITEMS(kn_array *, __VA_ARGS__(kn_array *) 0), NULL)

#endif
