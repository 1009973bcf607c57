/* The table of a nest's values. */
#include "lower/builder.h"

#include "backends/cpu/loops.h"
#include "base/util.h"

static bool same_value(const value *p, const value *q) {
    return p->kind == q->kind && p->dtype == q->dtype && p->op == q->op && p->a == q->a && p->b == q->b &&
           p->c == q->c && p->x == q->x && p->y == q->y;
}

static void inherit(const builder *d, value *v, value_id operand) {
    if (operand == NO_STEP) return;
    v->loops |= d->values[operand].loops;
    v->inputs |= d->values[operand].inputs;
    v->checks |= d->values[operand].checks;
    v->stage = (int16_t)max_i64(v->stage, d->values[operand].stage);
}

static void bound_index(const builder *d, value *v) {
    const value *a = &d->values[max_i64(v->a, 0)], *b = &d->values[max_i64(v->b, 0)];
    switch (v->kind) {
    case STEP_LITERAL:
    case STEP_OFFSET: v->low = v->high = v->x; break;
    case STEP_CELL: v->high = v->y - 1; break;
    case STEP_LOOP:
    case STEP_CLAMP:
    case STEP_PICK: v->high = v->x - 1; break;
    case STEP_DIGIT: v->high = v->y ? v->y - 1 : a->high / v->x; break;
    case STEP_SCALE:
        v->low = v->x * (v->x < 0 ? a->high : a->low) + b->low; /* value 0 is the index 0 */
        v->high = v->x * (v->x < 0 ? a->low : a->high) + b->high;
        break;
    default: break;
    }
}

/* A reduction among lanes is a tree of shuffles and barriers. */
static int code_of(const builder *d, const value *v) {
    enum { AMONG_LANES = 24 };
    switch (v->kind) {
    case STEP_APPLY: return op_code(v->op, d->values[v->op == OP_where ? v->b : v->a].dtype);
    case STEP_DRAW: return sampler_code(v->op);
    case STEP_RESULT:
    case STEP_SCAN: return d->values[v->c].cooperative ? AMONG_LANES : 4;
    case STEP_DIGIT:
    case STEP_CLAMP:
    case STEP_PICK: return 2;
    default: return v->kind == STEP_LOAD || v->kind == STEP_SCALE;
    }
}

value_id builder_add(builder *d, value v, value_id a, value_id b, value_id c) {
    v.a = a, v.b = b, v.c = c;
    const int32_t operands[] = {v.kind << 16 | v.dtype << 8 | v.op, a, b, c};
    uint64_t slot = hash_bytes(hash_word((uint64_t)v.x, (uint64_t)v.y << 20), operands, sizeof operands);
    for (;; slot++) {
        const value_id found = d->table[slot %= LENGTH(d->table)];
        if (found == NO_STEP) break;
        if (same_value(&d->values[found], &v)) return found;
    }
    d->overflowed |= d->value_count == BUILDER_MAX_VALUES;
    if (d->overflowed) return d->zero;
    if (v.kind != STEP_LOOP) inherit(d, &v, a), inherit(d, &v, b), inherit(d, &v, c);
    if (v.kind == STEP_LOAD) v.inputs |= 1U << v.x % 32;
    if (v.kind == STEP_PICK && v.op == BOUNDS_CHECK) v.checks |= 1U << d->check_count++ % 32;
    if (v.kind == STEP_RESULT) {
        v.loops = (v.loops & ~d->values[c].loops) | ROW_LOOP;
        v.stage++;
    }
    bound_index(d, &v);
    v.code = (int16_t)code_of(d, &v), d->code += v.code;
    d->values[d->value_count] = v;
    return d->table[slot] = (value_id)d->value_count++;
}

void builder_store(builder *d, store made) {
    d->overflowed |= d->store_count == BUILDER_MAX_STORES;
    if (!d->overflowed) d->stores[d->store_count++] = made, d->code++;
}

void builder_reset(builder *d, const costs *prices) {
    memset(d->table, 0xff, sizeof d->table);
    d->value_count = d->check_count = d->loop_count = d->store_count = d->code = 0;
    d->overflowed = false, d->is_for_cpu = prices->is_interpreted,
    d->has_half_arithmetic = prices->has_half_arithmetic;
    d->zero = builder_add(d, (value){.kind = STEP_OFFSET}, NO_STEP, NO_STEP, NO_STEP);
    d->row = builder_add(d, (value){.kind = STEP_ROW, .loops = ROW_LOOP}, NO_STEP, NO_STEP, NO_STEP);
}

value_id builder_loop(builder *d, int64_t extent, value_id limit, bool cooperative, uint32_t busy) {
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
    return d->loops[d->loop_count++] = builder_add(d, loop, limit, NO_STEP, NO_STEP);
}

value_id builder_literal(builder *d, int64_t turn) {
    if (turn == 0) return d->zero;
    return builder_add(d, (value){.kind = STEP_LITERAL, .x = turn}, NO_STEP, NO_STEP, NO_STEP);
}

value_id builder_position(builder *d, value_id index) {
    return builder_add(d, (value){.kind = STEP_POSITION, .dtype = KN_INT64}, index, NO_STEP, NO_STEP);
}

value_id builder_cast(builder *d, value_id x, kn_dtype dtype) {
    while (!d->overflowed && d->values[x].dtype != dtype) {
        const value cast = {
            .kind = STEP_APPLY, .op = OP_cast, .dtype = cast_next_type(d->values[x].dtype, dtype)};
        x = builder_add(d, cast, x, NO_STEP, NO_STEP);
    }
    return x;
}

value_id builder_apply(builder *d, op o, value_id a, value_id b, value_id c) {
    if (d->overflowed) return d->zero;
    const kn_dtype dtype = d->values[o == OP_where ? b : a].dtype;
    /* The CPU has this function in vectors only for real operands. */
    if (d->is_for_cpu && o == OP_abs && dtype_is_complex(dtype)) {
        const value_id real = builder_apply(d, OP_real, a, NO_STEP, NO_STEP);
        return builder_apply(d, OP_hypot, real, builder_apply(d, OP_imag, a, NO_STEP, NO_STEP), NO_STEP);
    }
    const bool has_narrow_form = d->is_for_cpu ? dtype == KN_FLOAT16 && cpu_loops_baseline.apply_float16[o]
                                               : d->has_half_arithmetic && dtype_is_half(dtype) &&
                                                     (o == OP_add || o == OP_subtract || o == OP_multiply);
    const kn_dtype working = has_narrow_form ? dtype : op_working_type(o, dtype);
    if (working != dtype) {
        a = builder_cast(d, a, working);
        if (b != NO_STEP) b = builder_cast(d, b, working);
    }
    const value v = {.kind = STEP_APPLY, .op = o, .dtype = op_result_type(o, working)};
    return builder_cast(d, builder_add(d, v, a, b, c), op_result_type(o, dtype));
}
