/* A compiler moves the loads of a short loop together by itself, but not past the branches within a quotient
 * or a library's function. A thread would then have one load in flight. */
#include "target/gpu/ahead.h"

#include "base/util.h"

enum {
    MOST_TRIPS = 8,
    MOST_REGISTERS = 40,
    SHORTEST_LOOP = 2 * MOST_TRIPS,
    WORDS_IN_FLIGHT = 3 << 19 /* that keep the memory busy */
};

static bool is_marked(const bool *marks, int16_t operand) { return operand != NO_STEP && marks[operand]; }

/* Marks the loads of a loop without inner ones, and their addresses. Gives the registers that a trip's take,
 * or 0 if the loop would not gain. */
static int mark_loads(const nest *n, int loop, bool *is_ahead) {
    bool needs_data[NEST_MAX_STEPS] = {0}, branches = false, streams = false;
    int end = loop + 1, registers = 0;
    for (; n->steps[end].kind != STEP_END; end++) {
        const step *s = &n->steps[end];
        if (s->kind == STEP_LOOP) return 0;
        needs_data[end] = !step_is_index(s) || is_marked(needs_data, s->a) || is_marked(needs_data, s->b);
        branches |= s->kind == STEP_APPLY && op_cost(s->op, n->steps[s->a].dtype) > 1;
        if (s->kind != STEP_LOAD || needs_data[s->a]) continue;
        is_ahead[end] = true, streams |= s->flags & STEP_VARIES;
        const int held = !(s->flags & STEP_VARIES)  ? 1
                         : s->flags & STEP_PER_PACK ? n->held / GPU_PACK
                                                    : n->held;
        registers += held * (int)divide_up(dtype_bytes(s->dtype), 4);
    }
    for (int i = end - 1; i > loop; i--) {
        if (is_ahead[i] && n->steps[i].a > loop) is_ahead[n->steps[i].a] = true;
        if (is_ahead[i] && n->steps[i].b > loop) is_ahead[n->steps[i].b] = true;
    }
    return streams && (branches || end - loop > GPU_LONGEST_UNROLLED_LOOP) ? registers : 0;
}

void load_ahead(kernel *k, int64_t threads, int most_copies) {
    nest *n = k->nest;
    for (int loop = 0; loop < n->step_count; loop++) {
        step *s = &n->steps[loop];
        if (s->kind != STEP_LOOP || slot_value(k->words, s->x) < SHORTEST_LOOP) continue;
        bool is_ahead[NEST_MAX_STEPS] = {0};
        const int registers = mark_loads(n, loop, is_ahead);
        int trips = registers ? MOST_TRIPS : 1;
        while (trips > 1 && (trips * registers > MOST_REGISTERS || trips > most_copies ||
                             threads * trips * registers > WORDS_IN_FLIGHT))
            trips /= 2;
        for (int i = loop; trips > 1 && i < n->step_count; i++)
            n->steps[i].flags |= is_ahead[i] ? STEP_AHEAD : 0;
        if (trips > 1) s->y = (int16_t)trips;
    }
}
