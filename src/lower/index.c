/* Index arithmetic. An index is a sum of terms, and a term is a counter or a digit of another index. Digits
 * that lie side by side in memory merge again, so a dense array of any shape is read at just the counter. */
#include "lower/builder.h"

#include "base/util.h"

enum { MOST_TERMS = 48 };

typedef struct term {
    value_id index;
    int64_t factor;
} term;

typedef struct sum {
    int64_t offset;
    int count;
    term terms[MOST_TERMS];
} sum;

static void add_term(builder *d, sum *s, value_id index, int64_t factor) {
    const value *v = &d->values[index];
    for (; v->kind == STEP_SCALE; v = &d->values[index = v->b]) {
        add_term(d, s, v->a, factor * v->x);
        if (v->b == NO_STEP) return;
    }
    if (v->kind == STEP_OFFSET) {
        s->offset += factor * v->x;
        return;
    }
    int i = 0;
    while (i < s->count && s->terms[i].index != index) i++;
    d->overflowed |= i == MOST_TERMS;
    if (i == MOST_TERMS) return;
    if (i == s->count) s->terms[s->count++] = (term){index, 0};
    s->terms[i].factor += factor;
    if (!s->terms[i].factor) s->terms[i] = s->terms[--s->count];
}

static bool merge_two_digits(builder *d, sum *s) {
    for (int i = 0; i < s->count; i++) {
        const term low = s->terms[i];
        const value *l = &d->values[low.index];
        for (int j = 0; l->kind == STEP_DIGIT && l->y && j < s->count; j++) {
            const term high = s->terms[j];
            const value *h = &d->values[high.index];
            if (h->kind != STEP_DIGIT || h->a != l->a || h->x != l->x * l->y ||
                high.factor != low.factor * l->y)
                continue;
            add_term(d, s, low.index, -low.factor);
            add_term(d, s, high.index, -high.factor);
            add_term(d, s, index_digit(d, l->a, l->x, l->y * h->y), low.factor);
            return true;
        }
    }
    return false;
}

/* Outer loops' terms come first, to be hoisted, and literals last, so that unrolled turns share the rest. */
static int64_t rank(const builder *d, term t) {
    const uint32_t loops = d->values[t.index].loops;
    return (int64_t)(loops ? loops : UINT32_MAX) << 16 | t.index;
}

static value_id extend(builder *d, value_id rest, term t) {
    if (rest == NO_STEP && t.factor == 1) return t.index;
    return builder_add(d, (value){.kind = STEP_SCALE, .x = t.factor}, t.index, rest, NO_STEP);
}

static value_id constant(builder *d, int64_t offset) {
    return builder_add(d, (value){.kind = STEP_OFFSET, .x = offset}, NO_STEP, NO_STEP, NO_STEP);
}

value_id index_sum(builder *d, int64_t offset, int count, const value_id *indices, const int64_t *factors) {
    sum s;
    s.offset = offset, s.count = 0;
    for (int i = 0; i < count; i++) add_term(d, &s, indices[i], factors[i]);
    while (!d->overflowed && merge_two_digits(d, &s)) {
    }
    value_id total = NO_STEP;
    while (s.count) {
        int first = 0;
        for (int i = 1; i < s.count; i++)
            if (rank(d, s.terms[i]) < rank(d, s.terms[first])) first = i;
        total = extend(d, total, s.terms[first]);
        s.terms[first] = s.terms[--s.count];
    }
    if (s.offset || total == NO_STEP) total = extend(d, total, (term){constant(d, s.offset), 1});
    return total;
}

/* If the index is chunk * length + the counter of a loop over that length, the chunk. Otherwise NO_STEP. */
static value_id chunk_of(const builder *d, const value *index, int64_t length) {
    if (index->kind != STEP_SCALE || index->x != 1 || index->b == NO_STEP) return NO_STEP;
    const value *counter = &d->values[index->a], *start = &d->values[index->b];
    const bool fits = counter->kind == STEP_LOOP && counter->x == length && start->kind == STEP_SCALE &&
                      start->x == length && start->b == NO_STEP;
    return fits ? start->a : NO_STEP;
}

bool index_is_linear(builder *d, value_id index, value_id *counter, int64_t *factor, int64_t *offset) {
    sum s;
    s.offset = 0, s.count = 0;
    add_term(d, &s, index, 1);
    if (s.count != 1) return false;
    *counter = s.terms[0].index, *factor = s.terms[0].factor, *offset = s.offset;
    return true;
}

value_id index_digit(builder *d, value_id index, int64_t divisor, int64_t modulus) {
    const value v = d->values[index];
    if (divisor == 1 && !modulus) return index;
    const value_id chunk = chunk_of(d, &v, divisor);
    if (chunk != NO_STEP) return index_digit(d, chunk, 1, modulus);
    if (v.kind == STEP_OFFSET || v.kind == STEP_LITERAL) {
        const int64_t digit = modulus ? v.x / divisor % modulus : v.x / divisor;
        return v.kind == STEP_OFFSET ? constant(d, digit) : builder_literal(d, digit);
    }
    if (v.kind == STEP_DIGIT && v.y % (divisor * max_i64(modulus, 1)) == 0)
        return index_digit(d, v.a, v.x * divisor, modulus ? modulus : v.y / divisor);
    return builder_add(d, (value){.kind = STEP_DIGIT, .x = divisor, .y = modulus}, index, NO_STEP, NO_STEP);
}

void index_split(builder *d, value_id flat, const shape *s, const int *axes, int count, position *out) {
    int64_t inner = 1, total = 1;
    for (int i = 0; i < count; i++) total *= s->extents[axes[i]];
    for (int i = count - 1; i >= 0; i--) {
        const int64_t extent = s->extents[axes[i]];
        if (extent == 1) out->at[axes[i]] = d->zero;
        else out->at[axes[i]] = index_digit(d, flat, inner, inner * extent == total ? 0 : extent);
        inner *= extent;
    }
}
