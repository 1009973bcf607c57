/* From a formula's values to the arguments of Kiln's functions. A value of the wrong kind fails the formula.
 */
#ifndef KILN_FORMULA_CONVERT_H
#define KILN_FORMULA_CONVERT_H

#include "formula/value.h"

/* Fails the formula, saying what the value should have been. */
value value_refused(formula *f, value v, const char *wanted);

/* A number stays weak, and a list becomes an array. */
kn_array *as_operand(formula *f, value v);
/* The same, but None gives NULL. */
kn_array *as_optional_operand(formula *f, value v);
/* A number lands on the formula's device. */
kn_array *as_array(formula *f, value v);
/* The same, converted unless the type is KN_DEFAULT_DTYPE. A tuple of arrays is stacked too. */
kn_array *as_array_of(formula *f, value v, kn_dtype dtype);
/* For NumPy's axis=None, which means the elements in row-major order: the array, and the axis along it. */
kn_array *as_array_along(formula *f, value x, value axis, int64_t *along);
/* v.count arrays. */
kn_array **as_arrays(formula *f, value v);

/* These take an array of no dimensions too, and evaluate it at once. */
int64_t as_integer(formula *f, value v);
double as_real(formula *f, value v);
bool as_flag(formula *f, value v);

typedef struct integers {
    int count;
    int64_t *items; /* NULL for None */
} integers;
/* From one integer, or a tuple or list of them. */
integers as_integers(formula *f, value v);
/* The same, or None. */
integers as_axes(formula *f, value v);

/* None gives KN_DEFAULT_DTYPE. */
kn_dtype as_dtype(formula *f, value v);
/* The position of a string among choices such as "'left' or 'right'". */
int as_choice(formula *f, value v, const char *choices);

/* The value itself, if it can be called. */
value as_function(formula *f, value v);

/* list.c */
kn_array *array_of_sequence(formula *f, value sequence, kn_dtype dtype);

/* subscript.c */
typedef struct subscripts {
    int count;
    kn_subscript *items;
} subscripts;
subscripts as_subscripts(formula *f, value index);
/* v[index] */
value value_subscripted(formula *f, value v, value index);

#endif
