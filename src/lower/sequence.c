/* Puts a builder's values in order. Each goes in the outermost loop that it can, reductions of one stage
 * share a pass, and a value that two passes need is computed in both. Numbers become slots on the way. */
#include "lower/kernel.h"

#include "base/util.h"
#include "kernels/divisor.h"

enum { MOST_SCOPES = 64, EARLY_LOADS = 8 };

/* Equal numbers share a slot only within a role, lest coincidences make kernels differ. */
typedef enum role { ROLE_SCALAR, ROLE_EXTENT, ROLE_FACTOR, ROLE_OFFSET, ROLE_DIVISOR } role;

/* The body of a loop, of the row, or of the whole kernel. */
typedef struct scope {
    struct scope *parent;
    uint32_t loop; /* its bit */
    int16_t first, last;
    int16_t step_of[BUILDER_MAX_VALUES];
} scope;

struct sequencer {
    const lowering *lowering;
    const builder *builder;
    kernel *kernel;
    uint32_t varying_loops;
    scope *resident; /* the loop that holds all of the row's steps, if one does */
    bool overflowed;
    role roles[LAUNCH_MAX_WORDS];
    int words_with_roles;
    step steps[NEST_MAX_STEPS];
    int16_t next[NEST_MAX_STEPS];
    int step_count, scope_count;
    scope scopes[MOST_SCOPES];
};

size_t sequencer_bytes(void) { return sizeof(sequencer); }

int16_t kernel_add_word(kernel *k, int64_t number) {
    const int16_t slot = (int16_t)k->word_count++;
    if (slot >= LAUNCH_MAX_WORDS) return SLOT_ZERO;
    k->words[slot] = number;
    return slot;
}

static int16_t new_slot(sequencer *s, int64_t number, role r) {
    const int16_t slot = kernel_add_word(s->kernel, number);
    if (slot >= 0) s->roles[slot] = r;
    s->overflowed |= slot < 0;
    return slot;
}

static int64_t magic_number(int64_t value) {
    if (value > INT32_MAX) return 0; /* such a kernel divides in 64 bits */
    const divisor magic = divisor_of(value);
    return magic.multiplier + ((int64_t)magic.shift << 32);
}

static int16_t slot_for(sequencer *s, int64_t number, role r) {
    if (number == 0) return SLOT_ZERO;
    if (number == 1 && r != ROLE_OFFSET) return SLOT_ONE;
    for (int16_t slot = 0; !s->overflowed && slot < s->kernel->word_count; slot++)
        if (s->roles[slot] == r && s->kernel->words[slot] == number) return slot;
    const int16_t slot = new_slot(s, number, r);
    if (r == ROLE_DIVISOR) new_slot(s, magic_number(number), ROLE_SCALAR);
    return slot;
}

static int16_t parameter_slot(sequencer *s, const value *v) {
    kernel *k = s->kernel;
    for (int i = 0; v->x >= 0 && i < k->binding_count; i++)
        if (k->bindings[i].parameter == v->x) return (int16_t)k->bindings[i].word;
    const int size = v->kind == STEP_DRAW     ? (int)sizeof(random_stream)
                     : v->kind == STEP_SCALAR ? dtype_bytes(v->dtype)
                                              : 1;
    const int16_t first = (int16_t)k->word_count;
    for (int i = 0; i < divide_up(size, sizeof(int64_t)); i++) {
        const int16_t slot = new_slot(s, i ? 0 : v->y, ROLE_SCALAR);
        if (v->x >= 0 && !s->overflowed) k->bindings[k->binding_count++] = (binding){slot, (int)v->x + i};
    }
    return first;
}

static void splice(sequencer *s, scope *in, int16_t first, int16_t last) {
    *(in->first == NO_STEP ? &in->first : &s->next[in->last]) = first;
    in->last = last;
}

static int16_t append(sequencer *s, scope *in, step st) {
    s->overflowed |= s->step_count == NEST_MAX_STEPS;
    if (s->overflowed) return 0;
    const int16_t at = (int16_t)s->step_count++;
    s->steps[at] = st;
    s->next[at] = NO_STEP;
    splice(s, in, at, at);
    return at;
}

static step step_of(step_kind kind, int16_t a, int16_t b, int16_t c) {
    return (step){.kind = kind, .a = a, .b = b, .c = c};
}

static scope *scope_new(sequencer *s, scope *parent, uint32_t loop) {
    s->overflowed |= s->scope_count == MOST_SCOPES;
    if (s->overflowed) return parent;
    scope *made = &s->scopes[s->scope_count++];
    made->parent = parent, made->loop = loop, made->first = made->last = NO_STEP;
    memset(made->step_of, 0xff, (size_t)s->builder->value_count * sizeof(int16_t));
    return made;
}

static uint8_t varies(const sequencer *s, const value *v) {
    return v->loops & s->varying_loops ? STEP_VARIES : 0;
}

static int16_t place(sequencer *s, value_id id, scope *in);

static scope *begin_loop(sequencer *s, value_id id, scope *parent) {
    const value *loop = &s->builder->values[id];
    if (s->resident && loop->cooperative) return s->resident;
    step st = step_of(STEP_LOOP, place(s, loop->a, parent), NO_STEP, NO_STEP);
    st.flags = loop->cooperative ? STEP_COOPERATIVE | STEP_VARIES : 0;
    st.x = slot_for(s, loop->x, ROLE_EXTENT);
    scope *body = scope_new(s, parent, loop->loops);
    body->step_of[id] = append(s, body, st);
    return body;
}

static void end_loop(sequencer *s, scope *body) {
    if (body == s->resident) return;
    append(s, body, step_of(STEP_END, body->first, NO_STEP, NO_STEP));
    if (!s->overflowed) splice(s, body->parent, body->first, body->last);
}

static int16_t start_accumulator(sequencer *s, const value *v, scope *in) {
    step st = step_of(STEP_START, NO_STEP, NO_STEP, NO_STEP);
    st.op = v->op, st.dtype = s->builder->values[v->a].dtype;
    st.flags = s->builder->values[v->c].cooperative ? STEP_COOPERATIVE : varies(s, v);
    return append(s, in, st);
}

static bool shares_pass(const value *p, const value *q) {
    return q->kind == STEP_RESULT && q->c == p->c && q->loops == p->loops && q->stage == p->stage;
}

static void place_reductions(sequencer *s, const value *leader, scope *in) {
    const value *values = s->builder->values;
    scope *body = begin_loop(s, leader->c, in);
    for (int i = 0; i < s->builder->value_count && !s->overflowed; i++) {
        if (!shares_pass(leader, &values[i])) continue;
        const int16_t element = place(s, values[i].a, body);
        in->step_of[i] = start_accumulator(s, &values[i], in);
        step fold = step_of(STEP_FOLD, in->step_of[i], element, body->first);
        fold.op = values[i].op;
        append(s, body, fold);
    }
    end_loop(s, body);
    for (int i = 0; i < s->builder->value_count; i++) {
        if (!shares_pass(leader, &values[i])) continue;
        step result = step_of(STEP_RESULT, in->step_of[i], NO_STEP, NO_STEP);
        result.op = values[i].op, result.dtype = values[i].dtype, result.flags = varies(s, &values[i]);
        in->step_of[i] = append(s, in, result);
    }
}

static int16_t place_plain(sequencer *s, const value *v, scope *in) {
    step st = {.kind = v->kind, .dtype = v->dtype, .op = v->op, .flags = varies(s, v)};
    st.a = place(s, v->a, in), st.b = place(s, v->b, in), st.c = place(s, v->c, in);
    switch (v->kind) {
    case VALUE_AFTER: return st.a;
    case VALUE_PARAMETER: st.kind = STEP_OFFSET, st.x = parameter_slot(s, v); break;
    case STEP_LITERAL:
    case STEP_CELL:
    case STEP_SHIFT:
    case STEP_LOAD: st.x = (int16_t)v->x; break;
    case STEP_CLAMP:
    case STEP_WITHIN: st.x = slot_for(s, v->x, ROLE_EXTENT); break;
    case STEP_OFFSET: st.x = slot_for(s, v->x, ROLE_OFFSET); break;
    case STEP_SCALE: st.x = slot_for(s, v->x, ROLE_FACTOR); break;
    case STEP_DIGIT: st.x = slot_for(s, v->x, ROLE_DIVISOR), st.y = slot_for(s, v->y, ROLE_DIVISOR); break;
    case STEP_DRAW:
    case STEP_SCALAR: st.x = parameter_slot(s, v); break;
    case STEP_PICK:
        st.x = slot_for(s, v->x, ROLE_EXTENT);
        if (v->op == BOUNDS_CHECK) s->kernel->nest->fault_buffer = 0; /* for now */
        break;
    case STEP_SCAN: st.b = st.a, st.a = start_accumulator(s, v, in == s->resident ? in : in->parent); break;
    default: break;
    }
    return append(s, in, st);
}

static int16_t place(sequencer *s, value_id id, scope *in) {
    if (id == NO_STEP) return NO_STEP;
    const value *v = &s->builder->values[id];
    while (in->parent && !(in->loop & v->loops)) in = in->parent;
    if (s->overflowed) return 0;
    if (in->step_of[id] != NO_STEP) return in->step_of[id];
    if (v->kind == STEP_RESULT) place_reductions(s, v, in);
    else in->step_of[id] = place_plain(s, v, in);
    return in->step_of[id];
}

/* A GPU's compiler does not move a load above a barrier, or the branch inside a division, and a late load
 * leaves its latency bare. So the first few that the stores need outside any reduction go first. */
static void place_loads_early(sequencer *s, scope *in) {
    const builder *d = s->builder;
    bool needed[BUILDER_MAX_VALUES] = {0};
    for (int i = 0; i < d->store_count; i++) needed[d->stores[i].value] = true;
    for (int i = d->value_count - 1; i >= 0; i--) {
        const value *v = &d->values[i];
        if (!needed[i] || (v->kind != STEP_APPLY && v->kind != STEP_SHIFT)) continue;
        needed[v->a] = true;
        if (v->b != NO_STEP) needed[v->b] = true;
        if (v->c != NO_STEP) needed[v->c] = true;
    }
    for (int i = 0, placed = 0; i < d->value_count && placed < EARLY_LOADS; i++)
        if (needed[i] && d->values[i].kind == STEP_LOAD) place(s, (value_id)i, in), placed++;
}

static void place_stores(sequencer *s, scope *row, scope *columns) {
    const lowering *l = s->lowering;
    for (const store *made = s->builder->stores; made < s->builder->stores + s->builder->store_count;
         made++) {
        scope *in = columns && !made->is_per_row ? columns : row;
        step st = step_of(STEP_STORE, NO_STEP, place(s, made->value, in), NO_STEP);
        st.a = place(s, made->address, in), st.c = place(s, made->condition, in);
        st.op = made->combine;
        st.dtype = s->builder->values[made->value].dtype;
        st.flags = l->space.order.lanes == 1 || (columns && !made->is_per_row) ? STEP_VARIES : 0;
        st.x = (int16_t)made->buffer;
        append(s, in, st);
    }
}

static void number_steps(const sequencer *s, const scope *all, nest *n) {
    int16_t number[NEST_MAX_STEPS];
    for (int16_t at = all->first; at != NO_STEP; at = s->next[at]) {
        step st = s->steps[at];
        if (st.a != NO_STEP) st.a = number[st.a];
        if (st.b != NO_STEP) st.b = number[st.b];
        if (st.c != NO_STEP) st.c = number[st.c];
        n->steps[number[at] = n->step_count++] = st;
    }
}

bool sequence(sequencer *s, const lowering *l, int resident, kernel *k) {
    const builder *d = &l->builder;
    s->lowering = l, s->builder = d, s->kernel = k, s->resident = NULL, s->overflowed = false;
    s->step_count = s->scope_count = 0;
    /* The words that a schedule added for an earlier nest are shared with none. */
    for (int slot = s->words_with_roles; slot < k->word_count; slot++) s->roles[slot] = ROLE_SCALAR;
    *k->nest = (nest){.fault_buffer = -1,
                      .lanes = (int16_t)l->space.order.lanes,
                      .interleaves = l->space.order.interleaves,
                      .held_apart = SLOT_ZERO,
                      .line = SLOT_ZERO,
                      .resident = (uint16_t)resident};
    s->varying_loops = l->space.order.lanes > 1 ? 0 : ROW_LOOP;
    value_id shared_loop = NO_STEP;
    for (int i = 0; i < d->loop_count; i++)
        if (d->values[d->loops[i]].cooperative)
            s->varying_loops |= d->values[shared_loop = d->loops[i]].loops;

    scope *all = scope_new(s, NULL, 0), *row = scope_new(s, all, ROW_LOOP), *in = row;
    step first = step_of(STEP_ROW, NO_STEP, NO_STEP, NO_STEP);
    first.flags = varies(s, &d->values[d->row]);
    row->step_of[d->row] = append(s, row, first);
    if (resident) {
        in = s->resident = begin_loop(s, shared_loop, row);
        in->loop |= ROW_LOOP;
        in->step_of[d->row] = row->first;
    }
    scope *columns = l->column_loop == NO_STEP ? NULL : begin_loop(s, l->column_loop, in);
    if (l->space.order.lanes == 1 && !columns) place_loads_early(s, in);
    place_stores(s, in, columns);
    if (columns) end_loop(s, columns);
    s->resident = NULL;
    if (resident) end_loop(s, in);
    s->words_with_roles = k->word_count;
    if (s->overflowed) return false;
    splice(s, all, row->first, row->last);
    number_steps(s, all, k->nest);
    return true;
}
