/* Liveness, by the order of a nest's steps. */
#include "target/gpu/registers.h"

#include "base/util.h"

void find_last_uses(const nest *n, int16_t *last_use) {
    for (int i = 0; i < n->step_count; i++) {
        const int16_t operands[] = {n->steps[i].a, n->steps[i].b, n->steps[i].c};
        last_use[i] = 0;
        for (const int16_t *x = operands; x < operands + LENGTH(operands); x++)
            if (*x != NO_STEP) last_use[n->steps[*x].kind == STEP_SHIFT ? n->steps[*x].a : *x] = (int16_t)i;
    }
}

int words_live_at(const nest *n, const int16_t *last_use, int at) {
    int words = 0;
    for (int i = 0; i < at; i++) {
        const step *s = &n->steps[i];
        if (last_use[i] >= at && s->flags & STEP_VARIES && !step_is_index(s) && s->dtype != KN_BOOL)
            words += (int)divide_up(dtype_bytes(s->dtype), 4);
    }
    return words;
}
