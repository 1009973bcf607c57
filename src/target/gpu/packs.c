/* Finds the loads, stores and draws that a GPU's thread can do for four neighbours at once. */
#include "target/gpu/packs.h"

/* What an index or value does across a pack of neighbouring rows or elements that starts at a multiple of 4.
 */
typedef enum pattern { PATTERN_ALIGNED, PATTERN_UNIFORM, PATTERN_RUN, PATTERN_OTHER } pattern;

static bool is_multiple(const kernel *k, int slot) { return slot_value(k->words, slot) % GPU_PACK == 0; }

static pattern pattern_of(const kernel *k, const step *s, const pattern *known) {
    const pattern a = s->a == NO_STEP ? PATTERN_ALIGNED : known[s->a],
                  b = s->b == NO_STEP ? PATTERN_ALIGNED : known[s->b];
    switch (s->kind) {
    case STEP_ROW:
    case STEP_LOOP: return s->flags & STEP_VARIES ? PATTERN_RUN : PATTERN_UNIFORM;
    case STEP_CELL: return s->x == k->nest->tiled_axis_count - 1 ? PATTERN_RUN : PATTERN_UNIFORM;
    case STEP_SHIFT: return PATTERN_OTHER;
    case STEP_LITERAL: return s->x % GPU_PACK ? PATTERN_UNIFORM : PATTERN_ALIGNED;
    case STEP_OFFSET: return is_multiple(k, s->x) ? PATTERN_ALIGNED : PATTERN_UNIFORM;
    case STEP_SCALE: {
        pattern term = a == PATTERN_RUN && s->x != SLOT_ONE ? PATTERN_OTHER : a;
        if (term == PATTERN_UNIFORM && is_multiple(k, s->x)) term = PATTERN_ALIGNED;
        if (term == PATTERN_ALIGNED || b == PATTERN_ALIGNED) return term > b ? term : b;
        return term == PATTERN_UNIFORM && b == PATTERN_UNIFORM ? PATTERN_UNIFORM : PATTERN_OTHER;
    }
    case STEP_DIGIT:
        if (a != PATTERN_OTHER && s->x == SLOT_ONE && is_multiple(k, s->y)) return a;
        return a <= PATTERN_UNIFORM || (a == PATTERN_RUN && is_multiple(k, s->x)) ? PATTERN_UNIFORM
                                                                                  : PATTERN_OTHER;
    case STEP_START:
    case STEP_RESULT:
    case STEP_SCAN: return s->flags & STEP_VARIES ? PATTERN_OTHER : PATTERN_UNIFORM;
    default: {
        const bool uniform = a <= PATTERN_UNIFORM && b <= PATTERN_UNIFORM &&
                             (s->c == NO_STEP || known[s->c] <= PATTERN_UNIFORM);
        return uniform ? PATTERN_UNIFORM : PATTERN_OTHER;
    }
    }
}

static bool draws_pack(const step *s, const pattern *known) {
    return s->kind == STEP_DRAW && s->op == SAMPLER_BITS && known[s->a] == PATTERN_RUN;
}

static bool has_aligned_buffer(const lowering *l, const step *access) {
    return l->buffers[access->x].is_aligned;
}

static bool moves_pack(const lowering *l, const step *s, const pattern *known) {
    return (s->kind == STEP_LOAD || (s->kind == STEP_STORE && s->op == OP_where)) &&
           known[s->a] == PATTERN_RUN && s->c == NO_STEP && has_aligned_buffer(l, s);
}

void mark_aligned_loads(const lowering *l, kernel *k) {
    bool is_aligned[NEST_MAX_STEPS];
    for (int i = 0; i < k->nest->step_count; i++) {
        step *s = &k->nest->steps[i];
        if (s->kind == STEP_SCALE)
            is_aligned[i] =
                (is_aligned[s->a] || is_multiple(k, s->x)) && (s->b == NO_STEP || is_aligned[s->b]);
        else if (s->kind == STEP_OFFSET) is_aligned[i] = is_multiple(k, s->x);
        else is_aligned[i] = s->kind == STEP_LITERAL && s->x % GPU_PACK == 0;
        if (s->kind == STEP_LOAD && is_aligned[s->a] && has_aligned_buffer(l, s)) s->flags |= STEP_ALIGNED;
    }
}

/* Among rows, most accesses must gain. A ragged last pack is worth its trouble only to random bits, which
 * cost a quarter in packs. */
packing choose_packing(const lowering *l, kernel *k) {
    nest *n = k->nest;
    const space *f = &l->space;
    pattern known[NEST_MAX_STEPS];
    bool is_full = n->lanes > 1 || f->rows % GPU_PACK == 0, has_bits = false;
    int gain = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        known[i] = pattern_of(k, s, known);
        const pattern first = s->a == NO_STEP ? PATTERN_ALIGNED : known[s->a];
        if (s->kind == STEP_LOOP && (s->flags & STEP_COOPERATIVE))
            is_full &= is_multiple(k, s->x) && first == PATTERN_ALIGNED;
        else if (s->kind == STEP_LOOP && first > PATTERN_UNIFORM) return PACKS_NONE;
        if ((s->kind == STEP_LOAD || s->kind == STEP_STORE) && first > PATTERN_UNIFORM)
            gain += moves_pack(l, s, known) ? 1 : -1;
        has_bits |= draws_pack(s, known);
    }
    const bool pays =
        has_bits || (is_full && (n->lanes > 1 || f->tile_width || n->tiled_axis_count || gain > 0));
    if (!pays || f->tile_width % GPU_PACK) return PACKS_NONE;
    for (int i = 0; i < n->step_count; i++) {
        step *s = &n->steps[i];
        if (draws_pack(s, known) || (moves_pack(l, s, known) && (is_full || s->kind == STEP_STORE)))
            s->flags |= STEP_PACKED;
        if (s->kind < STEP_FOLD && (s->flags & STEP_VARIES) && known[i] <= PATTERN_UNIFORM)
            s->flags |= STEP_PER_PACK;
    }
    return is_full ? PACKS_FULL : PACKS_RAGGED;
}
