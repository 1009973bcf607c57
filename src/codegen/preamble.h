/* What stands before a kernel's entry point: the dialect, and a function for each op and type that it uses.
 */
#ifndef KILN_CODEGEN_PREAMBLE_H
#define KILN_CODEGEN_PREAMBLE_H

#include "codegen/emit.h"

/* The C type that holds an element. A 16-bit float is held as its bits. */
const char *element_type(kn_dtype dtype);

/* The dialect and kernels/common.h, with which any portable kernel begins. */
void emit_dialect(kernel_language language, bool has_float64, text *out);

/* For a hand-written kernel of floats: element_t, and WIDENED and NARROWED, to and from the type of its sums.
 */
void emit_element(kn_dtype dtype, text *out);

/* For a kernel that needs it, on a device that lacks it. */
kn_status fail_for_float64(void);

/* Defines, as the nest needs them, with the names of types as in kn_dtype_name:
 *   <op>_<type>(operands), <type>_to_<type>(x) and pack_of_<type>;
 *   identity_<fold>_<type>(), join_<fold>_<type>(a, b), fold_lanes_<fold>_<type> and
 * scan_lanes_<fold>_<type>, all on the type running_<fold>_<type>, which for a search is a value with its
 * position. */
void emit_functions(const nest *n, text *out);

/* One of the first two kinds of function. */
void emit_op(op o, kn_dtype dtype, text *out);
void emit_cast(kn_dtype from, kn_dtype to, text *out);

/* An element from the text of its one or two words. */
void emit_from_words(kn_dtype dtype, const char *first, const char *second, text *out);

#endif
