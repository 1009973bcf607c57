/* The table of a draft's values. */
#include "plan/draft.h"

#include "backends/cpu/loops.h"
#include "base/util.h"

static bool same_value(const value *p, const value *q) {
    return p->kind == q->kind && p->dtype == q->dtype && p->op == q->op && p->a == q->a && p->b == q->b &&
           p->c == q->c && p->x == q->x && p->y == q->y;
}

static void inherit(const draft *d, value *v, value_id operand) {
    if (operand == NO_STEP) return;
    v->loops |= d->values[operand].loops;
    v->inputs |= d->values[operand].inputs;
    v->checks |= d->values[operand].checks;
    v->stage = (int16_t)max_i64(v->stage, d->values[operand].stage);
}

value_id draft_add(draft *d, value v, value_id a, value_id b, value_id c) {
    v.a = a, v.b = b, v.c = c;
    const int32_t operands[] = {v.kind << 16 | v.dtype << 8 | v.op, a, b, c};
    uint64_t slot = hash_bytes(hash_word((uint64_t)v.x, (uint64_t)v.y << 20), operands, sizeof operands);
    for (;; slot++) {
        const value_id found = d->table[slot %= LENGTH(d->table)];
        if (found == NO_STEP) break;
        if (same_value(&d->values[found], &v)) return found;
    }
    d->overflowed |= d->value_count == DRAFT_MAX_VALUES;
    if (d->overflowed) return d->zero;
    if (v.kind != STEP_LOOP) inherit(d, &v, a), inherit(d, &v, b), inherit(d, &v, c);
    if (v.kind == STEP_LOAD) v.inputs |= 1U << v.x;
    if (v.kind == STEP_PICK && v.op == BOUNDS_CHECK) v.checks |= 1U << d->check_count++ % 32;
    if (v.kind == STEP_RESULT) {
        v.loops = (v.loops & ~d->values[c].loops) | ROW_LOOP;
        v.stage++;
    }
    d->values[d->value_count] = v;
    return d->table[slot] = (value_id)d->value_count++;
}

void draft_reset(draft *d) {
    memset(d->table, 0xff, sizeof d->table);
    d->value_count = d->check_count = d->loop_count = d->store_count = 0;
    d->overflowed = false;
    d->zero = draft_add(d, (value){.kind = STEP_OFFSET}, NO_STEP, NO_STEP, NO_STEP);
    d->row = draft_add(d, (value){.kind = STEP_ROW, .loops = ROW_LOOP}, NO_STEP, NO_STEP, NO_STEP);
}

value_id draft_loop(draft *d, int64_t extent, value_id limit, bool cooperative, uint32_t busy) {
    for (int i = 0; i < d->loop_count; i++) {
        const value *loop = &d->values[d->loops[i]];
        if (loop->x == extent && loop->a == limit && loop->cooperative == cooperative &&
            !(loop->loops & busy))
            return d->loops[i];
    }
    d->overflowed |= d->loop_count == NEST_MAX_LOOPS;
    if (d->overflowed) return d->zero;
    const int bit = d->loop_count + 1;
    const value loop = {
        .kind = STEP_LOOP, .cooperative = cooperative, .loops = 1U << bit, .x = extent, .y = bit};
    return d->loops[d->loop_count++] = draft_add(d, loop, limit, NO_STEP, NO_STEP);
}

value_id draft_literal(draft *d, int64_t turn) {
    if (turn == 0) return d->zero;
    return draft_add(d, (value){.kind = STEP_LITERAL, .x = turn}, NO_STEP, NO_STEP, NO_STEP);
}

value_id draft_cast(draft *d, value_id x, kn_dtype dtype) {
    while (!d->overflowed && d->values[x].dtype != dtype) {
        const value cast = {
            .kind = STEP_APPLY, .op = OP_cast, .dtype = cast_next_type(d->values[x].dtype, dtype)};
        x = draft_add(d, cast, x, NO_STEP, NO_STEP);
    }
    return x;
}

value_id draft_apply(draft *d, op o, value_id a, value_id b, value_id c) {
    if (d->overflowed) return d->zero;
    const kn_dtype dtype = d->values[o == OP_where ? b : a].dtype;
    /* The CPU has this function in vectors only for real operands. */
    if (d->is_for_cpu && o == OP_abs && dtype_is_complex(dtype)) {
        const value_id real = draft_apply(d, OP_real, a, NO_STEP, NO_STEP);
        return draft_apply(d, OP_hypot, real, draft_apply(d, OP_imag, a, NO_STEP, NO_STEP), NO_STEP);
    }
    const bool has_own_loop = d->is_for_cpu && dtype == KN_FLOAT16 && cpu_loops_baseline.apply_float16[o];
    const kn_dtype working = has_own_loop ? dtype : op_working_type(o, dtype);
    if (working != dtype) {
        a = draft_cast(d, a, working);
        if (b != NO_STEP) b = draft_cast(d, b, working);
    }
    const value v = {.kind = STEP_APPLY, .op = o, .dtype = op_result_type(o, working)};
    return draft_cast(d, draft_add(d, v, a, b, c), op_result_type(o, dtype));
}
