/* Checks a kernel's nests before a back end trusts them. */
#include "ir/nest.h"

#include "base/error.h"
#include "base/util.h"

typedef enum sort { ANY, INDEX, VALUE } sort;

/* What each kind of step takes as a, b and c, where it takes anything. */
static const sort operand_sorts[STEP_END + 1][3] = {[STEP_LOOP] = {INDEX},
                                                    [STEP_SCALE] = {INDEX, INDEX},
                                                    [STEP_DIGIT] = {INDEX},
                                                    [STEP_REPEAT_INDEX] = {INDEX},
                                                    [STEP_CLAMP] = {INDEX},
                                                    [STEP_PICK] = {VALUE},
                                                    [STEP_WITHIN] = {INDEX},
                                                    [STEP_SHIFT] = {VALUE},
                                                    [STEP_POSITION] = {INDEX},
                                                    [STEP_REPEAT] = {VALUE},
                                                    [STEP_LOAD] = {INDEX},
                                                    [STEP_APPLY] = {VALUE, VALUE, VALUE},
                                                    [STEP_DRAW] = {INDEX, VALUE, VALUE},
                                                    [STEP_RESULT] = {VALUE, VALUE},
                                                    [STEP_SCAN] = {VALUE, VALUE, INDEX},
                                                    [STEP_FOLD] = {VALUE, VALUE, INDEX},
                                                    [STEP_STORE] = {INDEX, VALUE, VALUE},
                                                    [STEP_END] = {INDEX}};

static bool has_slot(const step *s) {
    return s->kind == STEP_LOOP || s->kind == STEP_OFFSET || s->kind == STEP_SCALE || s->kind == STEP_DIGIT ||
           s->kind == STEP_CLAMP || s->kind == STEP_WITHIN || s->kind == STEP_PICK ||
           s->kind == STEP_SCALAR || s->kind == STEP_DRAW;
}

static const char *flaw_of(const nest *n, int i, const bool *has_ended) {
    const step *s = &n->steps[i];
    if (s->kind > STEP_END) return "is of no known kind";
    const int16_t operands[] = {s->a, s->b, s->c};
    for (int j = 0; j < LENGTH(operands); j++) {
        if (operands[j] == NO_STEP) continue;
        if (operands[j] < 0 || operands[j] >= i) return "uses a later step";
        const step *from = &n->steps[operands[j]];
        if (from->kind >= STEP_FOLD || operand_sorts[s->kind][j] != (step_is_index(from) ? INDEX : VALUE))
            return "has an operand of the wrong sort";
        /* In a batch, a result takes over its fold's operand. */
        if (has_ended[operands[j]] && !(s->kind == STEP_RESULT && j == 1))
            return "uses a step of a loop that has ended";
    }
    if (has_slot(s) && (s->x < SLOT_ONE || s->x >= n->word_count)) return "has no such word";
    if (s->kind == STEP_LOAD && (s->x < 0 || s->x >= n->buffer_count)) return "loads from no buffer";
    if (s->kind == STEP_STORE && (s->x < 0 || s->x >= n->output_count)) return "stores to no output";
    if (s->kind == STEP_STORE && n->steps[s->b].dtype != s->dtype) return "stores another type";
    if (s->kind == STEP_PICK && s->op == BOUNDS_CHECK && n->fault_buffer < 0)
        return "has no cell to report in";
    return NULL;
}

kn_status nest_verify(const nest *n) {
    for (; n; n = nest_next(n)) {
        bool has_ended[NEST_MAX_STEPS] = {0};
        int open_loops = 0;
        for (int i = 0; i < n->step_count; i++) {
            const step *s = &n->steps[i];
            const char *flaw = flaw_of(n, i, has_ended);
            if (flaw) return FAIL(KN_ERROR_COMPILE, "internal error: step %d of a nest %s", i, flaw);
            open_loops += (s->kind == STEP_LOOP) - (s->kind == STEP_END);
            for (int j = s->a; s->kind == STEP_END && j < i; j++) has_ended[j] = true;
        }
        if (open_loops) return FAIL(KN_ERROR_COMPILE, "internal error: a nest's loops do not all end");
    }
    return KN_OK;
}
