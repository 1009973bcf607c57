/* Steps that are written as formulas of a, b, c and so on, and that count their calls. */
#ifndef KILN_TESTS_SUPPORT_STEPS_H
#define KILN_TESTS_SUPPORT_STEPS_H

#include "support.h"

typedef struct text_step {
    const char *text;
    int inputs, outputs, calls;
} text_step;

static inline kn_status run_text(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *context) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    text_step *step = context;
    kn_formula_result results[COUNT_OF(names)];
    int count = 0;
    step->calls++;
    const kn_status status =
        kn_formula_results(scope, step->text, step->inputs, names, inputs, KN_FORMULA_OPTIONS(.key = &key),
                           step->outputs, results, &count);
    for (int i = 0; i < count; i++) outputs[i] = results[i].array;
    return status;
}

#endif
