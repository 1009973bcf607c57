/* Making and checking assumptions about a program's parameters. */
#include "passes/assume.h"

#include "base/error.h"
#include "base/util.h"
#include "ir/nest.h"

#include <stdlib.h>

/* Numbers that are equal by chance would go on breaking assumptions, one at a time. */
enum { MOST_REVISIONS_WITH_EQUALS = 2 };

kn_status assumptions_new(const int64_t *values, int count, const assumptions *broken, assumptions *out) {
    *out = (assumptions){calloc((size_t)count + 1, sizeof(parameter)), count,
                         broken ? broken->revisions + 1 : 0};
    if (!out->of) return FAIL_HOST_MEMORY();
    for (int i = 0; i < count; i++) {
        const parameter *seen = broken ? &broken->of[i] : &(parameter){.value = values[i]};
        const bool has_varied = seen->has_varied || seen->value != values[i];
        const bool is_alone = has_varied && out->revisions > MOST_REVISIONS_WITH_EQUALS;
        out->of[i] = (parameter){
            .value = values[i],
            .signature = hash_word(seen->signature + (is_alone ? (uint64_t)i + 1 : 0), (uint64_t)values[i]),
            .has_varied = has_varied,
            .has_been_misaligned = seen->has_been_misaligned || values[i] % GPU_PACK,
            .same_as = -1};
    }
    return KN_OK;
}

bool assumptions_hold(const assumptions *a, const int64_t *values) {
    bool hold = true;
    for (int i = 0; i < a->count; i++) {
        const parameter *p = &a->of[i];
        hold &= (!p->is_fixed || values[i] == p->value) && (!p->is_aligned || values[i] % GPU_PACK == 0) &&
                (p->same_as < 0 || values[i] == values[p->same_as]);
    }
    return hold;
}

bool assume_fixed(assumptions *a, int which) { return a->of[which].is_fixed = !a->of[which].has_varied; }

bool assume_aligned(assumptions *a, int which) {
    return a->of[which].is_aligned = !a->of[which].has_been_misaligned;
}

bool assume_equal(assumptions *a, int which, int other) {
    parameter *p = &a->of[which];
    if (p->signature != a->of[other].signature || p->value != a->of[other].value) return false;
    p->same_as = other;
    return true;
}
