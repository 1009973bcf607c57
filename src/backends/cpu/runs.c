/* Gathers a nest's arithmetic into runs. Between the ends of loops, each step goes as early as it can, by
 * turns: what the interpreter must do, and then all the arithmetic that this has made ready. */
#include "backends/cpu/runs.h"

#include "base/util.h"

#include <stdlib.h>

enum { SHORTEST_GAINFUL_RUN = 3 };

static bool is_plain(kn_dtype dtype) { return !dtype_is_half(dtype) && !dtype_is_complex(dtype); }

/* A form that calls a function is left to the loops that have it. */
static bool is_arithmetic(op o, kn_dtype dtype) {
    const char *form = op_form(o, dtype);
    return form && !op_is_from_library(o, dtype) && !strstr(form, "real_") && !strstr(form, "integer_") &&
           !strstr(form, "normal_") && !strstr(form, "rough_") && !strstr(form, "nextafter");
}

static bool can_be_compiled(const nest *n, const step *s) {
    if (s->kind == STEP_FOLD) {
        const step *start = &n->steps[s->a];
        return (start->flags & (STEP_VARIES | STEP_COOPERATIVE)) == STEP_VARIES && is_plain(start->dtype);
    }
    if (s->kind != STEP_APPLY || (s->flags & (STEP_VARIES | STEP_PER_LINE)) != STEP_VARIES) return false;
    const kn_dtype operands = n->steps[s->op == OP_where ? s->b : s->a].dtype;
    return is_plain(operands) && is_plain(s->dtype) && (s->op == OP_cast || is_arithmetic(s->op, operands));
}

static bool is_boundary(const step *s) {
    return s->kind == STEP_ROW || s->kind == STEP_LOOP || s->kind == STEP_END;
}
static bool uses_accumulator(const step *s) {
    return s->kind == STEP_FOLD || s->kind == STEP_RESULT || s->kind == STEP_SCAN;
}

/* Steps of odd turns are compiled. Stores keep their order, and so do the uses of one accumulator. */
static int assign_turns(const nest *n, int16_t *turns) {
    int floor = 0, highest = 0, latest_store = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        int turn = is_boundary(s)          ? highest
                   : s->kind == STEP_STORE ? (int)max_i64(floor, latest_store)
                                           : floor;
        const int16_t operands[] = {s->a, s->b, s->c};
        for (int j = 0; j < LENGTH(operands); j++)
            if (operands[j] != NO_STEP) turn = (int)max_i64(turn, turns[operands[j]]);
        for (int j = s->a + 1; uses_accumulator(s) && j < i; j++)
            if (n->steps[j].a == s->a && uses_accumulator(&n->steps[j])) turn = (int)max_i64(turn, turns[j]);
        turn += turn % 2 != can_be_compiled(n, s);
        turns[i] = (int16_t)turn, highest = (int)max_i64(highest, turn);
        if (is_boundary(s)) floor = turn;
        if (s->kind == STEP_STORE) latest_store = turn;
    }
    return highest;
}

static int16_t moved(const int16_t *places, int16_t operand) {
    return (int16_t)(operand == NO_STEP ? NO_STEP : places[operand]);
}

nest *nest_with_runs(const nest *n) {
    int16_t turns[NEST_MAX_STEPS] = {0}, places[NEST_MAX_STEPS] = {0}, count = 0;
    const int highest = assign_turns(n, turns);
    nest *out = malloc(nests_bytes(n));
    if (!out) return NULL;
    memcpy(out, n, nests_bytes(n));
    bool gains = false;
    for (int turn = 0; turn <= highest; turn++) {
        const int first = count;
        for (int i = 0; i < n->step_count; i++) {
            if (turns[i] != turn) continue;
            step *s = &out->steps[places[i] = count++];
            *s = n->steps[i];
            s->a = moved(places, s->a), s->b = moved(places, s->b), s->c = moved(places, s->c);
            s->flags |= turn % 2 ? STEP_COMPILED : 0;
        }
        gains |= turn % 2 && count - first >= SHORTEST_GAINFUL_RUN;
    }
    if (!gains) free(out);
    return gains ? out : NULL;
}
