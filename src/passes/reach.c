/* Bounds of a nest's addresses. */
#include "passes/reach.h"

#include "base/util.h"

#include <stdlib.h>

typedef struct interval {
    int64_t low, high;
    bool moves;
} interval;

static bool is_parameter(const kernel *k, int word) {
    for (int i = 0; i < k->binding_count; i++)
        if (k->bindings[i].word == word) return true;
    return false;
}

static interval of_digit(interval a, int64_t divisor, int64_t modulus) {
    const int64_t low = a.low / divisor, high = a.high / divisor;
    if (!modulus) return (interval){low, high, a.moves};
    return !a.moves && low / modulus == high / modulus ? (interval){low % modulus, high % modulus, false}
                                                       : (interval){0, modulus - 1, false};
}

static interval of_index(const kernel *k, const step *s, const interval *earlier, interval rows) {
    const int64_t x = s->kind == STEP_LITERAL || s->kind == STEP_ROW || s->kind == STEP_REPEAT_INDEX
                          ? s->x
                          : slot_value(k->words, s->x);
    switch (s->kind) {
    case STEP_ROW: return rows;
    case STEP_LITERAL: return (interval){x, x, false};
    case STEP_OFFSET: return is_parameter(k, s->x) ? (interval){0, 0, true} : (interval){x, x, false};
    case STEP_REPEAT_INDEX: return earlier[s->a];
    case STEP_DIGIT: return of_digit(earlier[s->a], max_i64(x, 1), slot_value(k->words, s->y));
    case STEP_SCALE: {
        const interval a = earlier[s->a], b = s->b == NO_STEP ? (interval){0} : earlier[s->b];
        return (interval){x * (x < 0 ? a.high : a.low) + b.low, x * (x < 0 ? a.low : a.high) + b.high,
                          a.moves || b.moves};
    }
    default: return (interval){0, x - 1, false}; /* a loop's counter, or a pick */
    }
}

static int compare_reaches(const void *first, const void *second) {
    const reach *a = first, *b = second;
    return a->slot != b->slot ? a->slot - b->slot : (a->first > b->first) - (a->first < b->first);
}

void sort_reaches(reach *all, size_t count) {
    if (count) qsort(all, count, sizeof *all, compare_reaches);
}

static bool absorbs(reach *earlier, const reach *later) {
    if (earlier->slot != later->slot || earlier->is_written != later->is_written ||
        earlier->is_known != later->is_known || later->first > earlier->end || earlier->first > later->end)
        return false;
    earlier->first = min_i64(earlier->first, later->first), earlier->end = max_i64(earlier->end, later->end);
    return true;
}

int find_reaches(const task *t, const nest *n, int64_t first_row, int64_t end_row, reach *out) {
    interval of[NEST_MAX_STEPS];
    int count = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        if (step_is_index(s)) of[i] = of_index(&t->kernel, s, of, (interval){first_row, end_row - 1, false});
        if (s->kind != STEP_LOAD && s->kind != STEP_STORE) continue;
        const int64_t size = dtype_bytes(s->dtype);
        out[count] =
            (reach){of[s->a].low * size, (of[s->a].high + 1) * size, t->slots[s->x], 0, s->kind == STEP_STORE,
                    !of[s->a].moves};
        int earlier = 0;
        while (earlier < count && !absorbs(&out[earlier], &out[count])) earlier++;
        count += earlier == count;
    }
    return count;
}
