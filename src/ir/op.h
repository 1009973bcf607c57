/* The elementwise operations of op_table.h, and the reductions built on them. */
#ifndef KILN_IR_OP_H
#define KILN_IR_OP_H

#include "base/dtype.h"

typedef enum op {
#define OP(name, arity, rule, forms) OP_##name,
#define HIDDEN OP
#include "ir/op_table.h"
#undef OP
#undef HIDDEN
    OP_cast, /* its result type is stated beside it; the back ends write the conversions out */
    OP_LIMIT
} op;

/* From the operands' promoted type, to the type computed in and the result's. */
typedef enum op_rule {
    RULE_SAME,
    RULE_NUMBER, /* bools count as int8 */
    RULE_FLOAT,  /* integers become the smallest float that holds them */
    RULE_RATIO,  /* integers become float64 */
    RULE_TEST,   /* the result is bool */
    RULE_LOGIC,  /* operands become bool */
    RULE_PART,   /* a complex operand gives a real result */
    RULE_JOIN,   /* real operands give a complex result */
    RULE_BITS,   /* a float gives an unsigned integer of its size, and the other way round */
    RULE_SELECT  /* the first operand is a bool that takes no part in promotion */
} op_rule;

typedef struct op_facts {
    const char *name;
    int arity;
    op_rule rule;
    bool is_public;
} op_facts;

extern const op_facts op_table[OP_LIMIT];

/* The text of the op's form for this very type, or NULL. */
const char *op_form(op o, kn_dtype dtype);
/* Whether that text is just the name of a function to call on the operands. */
bool op_is_from_library(op o, kn_dtype dtype);
/* The type itself, or the next wider one, that has a form; KN_DEFAULT_DTYPE if none has. */
kn_dtype op_working_type(op o, kn_dtype dtype);
kn_dtype op_result_type(op o, kn_dtype operands);
/* The unsigned integer of the same size, for a type that is not complex. */
kn_dtype dtype_of_bits(kn_dtype dtype);
/* Roughly, in additions. */
int op_cost(op o, kn_dtype dtype);
/* The same for the time that a GPU's compiler takes over it. */
int op_code(op o, kn_dtype dtype);

/* Kernels convert in steps; this is the first one's result. A narrow float only becomes float32, and only
 * comes from a float32 or float64, except that a bfloat16 also comes from an integer of 32 or 64 bits. A
 * complex number only becomes a bool, its real part, or the other complex type. */
kn_dtype cast_next_type(kn_dtype from, kn_dtype to);

/* A fold is named by its op: add, scan_add, multiply, maximum or minimum, or beats_max or beats_min, whose
 * result is the position of the winner. */
static inline bool fold_finds_position(op fold) { return fold == OP_beats_max || fold == OP_beats_min; }
scalar fold_identity(op fold, kn_dtype dtype);
/* Such as "sum". */
const char *fold_name(op fold);

#endif
