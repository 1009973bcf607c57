/* The elementwise functions and their type rules, one element at a time and without any of Kiln's code. */
#ifndef KILN_TESTS_REFERENCE_FUNCTIONS_H
#define KILN_TESTS_REFERENCE_FUNCTIONS_H

#include "reference/element.h"

// clang-format off
typedef enum function {
    ABS, ACOS, ACOSH, ADD, ASIN, ASINH, ATAN, ATAN2, ATANH, BITWISE_AND, BITWISE_INVERT, BITWISE_LEFT_SHIFT,
    BITWISE_OR, BITWISE_RIGHT_SHIFT, BITWISE_XOR, CEIL, CONJ, COPYSIGN, COS, COSH, DIGAMMA, DIVIDE, EQUAL, ERF,
    ERFC, ERFINV, EXP, EXPIT, EXPM1, FLOOR, FLOOR_DIVIDE, GREATER, GREATER_EQUAL, HYPOT, I0, IMAG, ISFINITE, ISINF,
    ISNAN, J0, LESS, LESS_EQUAL, LGAMMA, LOG, LOG10, LOG1P, LOG2, LOGADDEXP, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR,
    LOGICAL_XOR, MAXIMUM, MINIMUM, MULTIPLY, NDTR, NDTRI, NEGATIVE, NEXTAFTER, NOT_EQUAL, POSITIVE, POW, REAL,
    RECIPROCAL, REMAINDER, ROUND, SIGN, SIGNBIT, SIN, SINH, SQRT, SQUARE, SUBTRACT, TAN, TANH, TRUNC, FUNCTION_COUNT
} function;
// clang-format on

/* Its name in Kiln, without "kn_". */
const char *function_name(function f);
int function_arity(function f);

/* NumPy's promotion of two arrays' types. */
kn_dtype promoted(kn_dtype a, kn_dtype b);
/* The type that operands of this promoted type are converted to, or 0 if the function refuses them. */
kn_dtype operand_type(function f, kn_dtype promoted_type);
kn_dtype result_type(function f, kn_dtype operands);

/* Whether every device must give the very value of function_value. */
bool function_is_exact(function f, kn_dtype operands);
/* f of operands that have been converted already, in the result's type. A unary function ignores b. */
number function_value(function f, kn_dtype operands, number a, number b);

#endif
