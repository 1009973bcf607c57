/* Writes a CPU kernel's functions: their preamble, their loops and their sweeps. */
#include "codegen/vector_writer.h"

#include "base/util.h"
#include "codegen/preamble.h"

#include <inttypes.h>
#include <stdlib.h>

extern const char kernel_text_dialect_vectors[], kernel_text_polynomials[], kernel_text_vector_functions[];

/* A sweep of so many steps gains from being unrolled. */
enum { LIGHT_SWEEP = 12 };

static bool is_loop(const vector_writer *w, int i) { return step_at(w, i)->kind == STEP_LOOP; }
static int span_of(const vector_plan *p) { return p->width * p->copies; }

/* An accumulator of a serial loop is written with that loop. */
static bool starts_serial_fold(const vector_writer *w, int i) {
    return step_at(w, i)->kind == STEP_START && !(step_at(w, i)->flags & STEP_COOPERATIVE);
}

static void write_limit(const vector_writer *w, int loop) {
    const step *s = step_at(w, loop);
    if (s->a == NO_STEP) text_add(w->out, "%" PRId64, constant_of(w->plan, s->x));
    else text_add(w->out, "LESSER(%" PRId64 ", v%d)", constant_of(w->plan, s->x), plan_at(w, s->a)->source);
}

static void begin_serial_loop(const vector_writer *w, int loop) {
    text_add(w->out, "for (index_t v%1$d = 0; v%1$d < ", loop), write_limit(w, loop);
    text_add(w->out, "; v%d++) {\n", loop);
}

static void write_starts(vector_writer *w, int loop) {
    for (int i = 0; i < loop; i++)
        if (starts_serial_fold(w, i) && plan_at(w, i)->loop == loop) write_step(w, i);
}

static void write_in_order(vector_writer *w, int first, int end);

/* What it needs from outside is defined before it, and so once. */
static void write_plain_loop(vector_writer *w, int loop) {
    int operands[3];
    write_starts(w, loop);
    for (int i = loop; i < plan_at(w, loop)->last; i++)
        for (int j = operands_of(w->plan, i, operands); j--;)
            if (operands[j] < loop) provide(w, operands[j]);
    begin_serial_loop(w, loop);
    write_in_order(w, loop + 1, plan_at(w, loop)->last);
    text_add(w->out, "}\n");
}

/* What a sweep has. */
typedef struct sweep_facts {
    int steps;
    int plain_store; /* one that fills neighbouring elements; or NO_STEP */
    bool needs_skip, folds_lanes;
} sweep_facts;

static sweep_facts facts_of_sweep(const vector_writer *w, int sweep) {
    sweep_facts facts = {.plain_store = NO_STEP, .needs_skip = w->plan->changes_what_it_reads};
    for (int i = 0; i < w->plan->nest->step_count; i++) {
        const step *s = step_at(w, i);
        if (plan_at(w, i)->sweep != sweep) continue;
        const bool is_plain = s->kind == STEP_STORE && s->op == OP_where && s->c == NO_STEP &&
                              plan_at(w, s->a)->variation == LINEAR && plan_at(w, s->a)->slope == 1;
        facts.steps += s->kind == STEP_APPLY && op_is_from_library(s->op, s->dtype) ? LIGHT_SWEEP
                       : s->kind == STEP_LOOP                                       ? LIGHT_SWEEP
                                                                                    : !step_is_index(s);
        facts.folds_lanes |= s->kind == STEP_FOLD && step_at(w, s->a)->flags & STEP_COOPERATIVE;
        facts.needs_skip |= s->kind == STEP_FOLD || s->kind == STEP_SCAN || s->kind == STEP_LOOP ||
                            (s->kind == STEP_STORE && !is_plain);
        if (is_plain) facts.plain_store = i;
    }
    return facts;
}

/* A cache line that is written partly past the caches and partly through them is written slowly. */
static bool has_few_partial_lines(const vector_writer *w, const step *store) {
    enum { LONG_RUN = 4096 };
    int64_t run = w->plan->line;
    for (int i = 0; i < w->plan->nest->step_count; i++)
        if (is_loop(w, i) && step_at(w, i)->flags & STEP_COOPERATIVE && i < store - step_at(w, 0))
            run = constant_of(w->plan, step_at(w, i)->x);
    return run * dtype_bytes(store->dtype) % 64 == 0 || run * dtype_bytes(store->dtype) >= LONG_RUN;
}

static void begin_sweep(vector_writer *w, int sweep, bool is_whole) {
    const sweep_facts facts = facts_of_sweep(w, sweep);
    const int span = span_of(w->plan);
    w->sweep = sweep;
    w->streams = w->plan->request->has_large_output && facts.plain_store != NO_STEP && !facts.needs_skip &&
                 has_few_partial_lines(w, step_at(w, facts.plain_store));
    if (w->streams) {
        const step *s = step_at(w, facts.plain_store);
        text_add(w->out, "EACH_STREAMED_VECTOR(%1$d, (%2$s *)b%3$d + v%4$d) { PLACE_STREAMED(%1$d);\n", span,
                 element_type(s->dtype), s->x, s->a);
        return;
    }
    if (facts.steps <= LIGHT_SWEEP && w->plan->copies == 1)
        text_add(w->out, "#pragma GCC unroll %d\n", facts.folds_lanes ? (int)min_i64(STRIP / span, 4) : 2);
    text_add(w->out,
             is_whole ? "EACH_VECTOR(%1$d) { PLACE_WHOLE;\n" : "EACH_VECTOR(%1$d) { PLACE_RAGGED(%1$d);\n",
             span);
}

/* The innermost loop that has the sweep, or NO_STEP. */
static int loop_around(const vector_writer *w, int sweep) {
    int loop = NO_STEP;
    for (int i = 0; i < w->plan->nest->step_count && plan_at(w, i)->sweep != sweep; i++)
        if (plan_at(w, i)->has_sweeps) loop = i;
    return loop;
}

/* A row's later sweeps leave memory idle, so the one that is longest asks for the next row. */
static void write_prefetches(const vector_writer *w) {
    const vector_plan *p = w->plan;
    if (loop_around(w, w->sweep) != loop_around(w, 1)) return; /* the first one's indices have ended */
    for (int sweep = 2; sweep <= p->sweep_count; sweep++)
        if (facts_of_sweep(w, sweep).steps > facts_of_sweep(w, w->sweep).steps - (sweep < w->sweep)) return;
    for (int i = 0; w->sweep > 1 && p->nest->lanes > 1 && i < p->nest->step_count; i++) {
        const step *s = step_at(w, i);
        const int64_t leap = s->kind == STEP_LOAD && plan_at(w, i)->sweep == 1 && is_redone(p, i)
                                 ? stride_along(p, s->a, p->row)
                                 : 0;
        if (leap && p->nest->resident)
            text_add(w->out, "__builtin_prefetch((%s *)b%d + v%d + at + %" PRId64 ", 0, 2);\n",
                     element_type(s->dtype), s->x, s->a, leap);
    }
}

static void end_sweep(vector_writer *w) {
    write_prefetches(w);
    text_add(w->out, "}\n");
    for (int i = 0; i < w->plan->nest->step_count; i++) {
        const step *s = step_at(w, i);
        if (plan_at(w, i)->sweep == w->sweep && s->kind == STEP_FOLD &&
            step_at(w, s->a)->flags & STEP_COOPERATIVE)
            write_unrotation(w, s->a);
    }
    w->sweep = 0;
}

/* `is_whole` if the block is a whole number of spans. */
static void write_block(vector_writer *w, int first, int end, bool is_whole);

static void write_outer_loop(vector_writer *w, int loop, bool is_whole) {
    text_add(w->out, "EACH_VECTOR(%1$d) { PLACE_RAGGED(%1$d);\n", span_of(w->plan));
    w->sweep = -1 - loop, write_starts(w, loop), w->sweep = 0;
    text_add(w->out, "}\n");
    begin_serial_loop(w, loop);
    write_block(w, loop + 1, plan_at(w, loop)->last, is_whole);
    text_add(w->out, "}\n");
}

static void write_phase(vector_writer *w, int first, int end, int phase, bool is_whole) {
    for (int i = first; i < end; i = plan_at(w, i)->last + 1) {
        const step_plan *own = plan_at(w, i);
        const bool starts_fold = step_at(w, i)->kind == STEP_START;
        if (starts_fold ? starts_serial_fold(w, i) || phase
                        : own->phase != phase || (is_redone(w->plan, i) && !own->is_kept))
            continue;
        if (phase % 2 && !w->sweep) begin_sweep(w, own->sweep, is_whole);
        if (own->has_sweeps) write_outer_loop(w, i, is_whole);
        else if (is_loop(w, i)) write_plain_loop(w, i);
        else if (is_redone(w->plan, i)) provide(w, i);
        else write_step(w, i);
    }
    if (w->sweep) end_sweep(w);
}

static void write_block(vector_writer *w, int first, int end, bool is_whole) {
    int highest = 0;
    for (int i = first; i < end; i = plan_at(w, i)->last + 1)
        highest = (int)max_i64(highest, plan_at(w, i)->phase);
    for (int phase = 0; phase <= highest; phase++) write_phase(w, first, end, phase, is_whole);
}

/* A block takes in a remainder that is too short for a span. */
static void write_cut_to_block(const vector_writer *w) {
    if (w->plan->block)
        text_add(w->out, "if (count >= %" PRId64 ") count = %" PRId64 ";\n",
                 w->plan->block + span_of(w->plan), w->plan->block);
}

static void write_cooperative_loop(vector_writer *w, int loop) {
    const step *s = step_at(w, loop);
    const int64_t extent = constant_of(w->plan, s->x);
    const bool is_one_block = !w->plan->block || extent < w->plan->block + span_of(w->plan);
    text_add(w->out,
             is_one_block ? "{ const index_t v%1$d = 0, count = "
                          : "for (index_t v%1$d = 0, count; (count = -v%1$d + ",
             loop),
        write_limit(w, loop);
    text_add(w->out, is_one_block ? ";\n" : ") > 0; v%d += count) {\n", loop);
    if (!is_one_block) write_cut_to_block(w);
    write_block(w, loop + 1, plan_at(w, loop)->last, s->a == NO_STEP && extent % span_of(w->plan) == 0);
    text_add(w->out, "}\n");
}

static void write_in_order(vector_writer *w, int first, int end) {
    for (int i = first; i < end; i = plan_at(w, i)->last + 1) {
        if (plan_at(w, i)->has_sweeps) write_cooperative_loop(w, i);
        else if (is_loop(w, i)) write_plain_loop(w, i);
        else if (!starts_serial_fold(w, i)) write_step(w, i);
    }
}

static void write_nest(vector_writer *w, int number) {
    const vector_plan *p = w->plan;
    text_add(w->out,
             "\nvoid " COMPILED_NEST_NAME "(const nest_call *call, index_t row, index_t end) {\n"
             "const int64_t *const words = call->words;\nchar *const scratch = call->scratch;\nconst _Bool "
             "streams = call->may_stream;\n",
             number);
    for (int i = 0; i < p->nest->buffer_count; i++)
        text_add(w->out, "char *const b%1$d = call->buffers[%1$d].data;\n", i);
    write_in_order(w, 0, p->row);
    if (p->nest->lanes > 1 || p->is_scalar) {
        text_add(w->out, "for (; row < end; row++) {\n");
        write_in_order(w, p->row, p->nest->step_count);
    } else {
        text_add(w->out, "for (index_t count; (count = end - row) > 0; row += count) {\n");
        if (p->line)
            text_add(w->out,
                     "count = LESSER(count, %1$" PRId64 " - (index_t)((uint64_t)row %% %1$" PRId64 "));\n",
                     p->line);
        write_cut_to_block(w);
        write_step(w, p->row);
        write_block(w, p->row + 1, p->nest->step_count, false);
    }
    text_add(w->out, "}\n}\n");
}

/* Which functions have been defined, by op or type and then by type. */
typedef struct preamble {
    bool ops[OP_LIMIT][DTYPE_LIMIT], scalar_ops[OP_LIMIT][DTYPE_LIMIT], casts[DTYPE_LIMIT][DTYPE_LIMIT],
        polynomials;
} preamble;

static void define_op(const vector_plan *p, preamble *has, op o, kn_dtype dtype, text *out) {
    if (op_is_from_library(o, dtype) && !has->polynomials)
        text_add(out, "%s%s", kernel_text_polynomials, kernel_text_vector_functions), has->polynomials = true;
    if (!has->ops[o][dtype]) emit_vector_op(p, o, dtype, out);
    has->ops[o][dtype] = true;
}

static void define_cast(const vector_plan *p, preamble *has, kn_dtype from, kn_dtype to, text *out) {
    if (!has->casts[from][to]) emit_vector_cast(p, from, to, out);
    has->casts[from][to] = true;
}

static void define_functions(const vector_plan *p, preamble *has, text *out) {
    for (int i = 0; i < p->nest->step_count; i++) {
        const step *s = &p->nest->steps[i];
        const bool is_applied = s->kind == STEP_APPLY && !p->steps[i].is_assisted;
        if (s->dtype == KN_BOOL)
            define_cast(p, has, KN_BOOL, KN_UINT8, out), define_cast(p, has, KN_UINT8, KN_BOOL, out);
        if (is_applied && s->op == OP_cast) define_cast(p, has, operand_type(p->nest, s), s->dtype, out);
        else if (is_applied) define_op(p, has, s->op, operand_type(p->nest, s), out);
        else if (s->kind == STEP_START) define_op(p, has, s->op, s->dtype, out);
        for (kn_dtype at = KN_INT32; s->kind == STEP_START && fold_finds_position(s->op) && at <= KN_INT64;
             at++)
            define_op(p, has, OP_where, s->dtype, out), define_op(p, has, OP_where, at, out),
                define_op(p, has, OP_less, at, out);
        if (s->kind != STEP_STORE || s->op == OP_where || has->scalar_ops[s->op][s->dtype]) continue;
        text_add(out, "#define %1$s_%2$s one_%1$s_%2$s\n", op_table[s->op].name, kn_dtype_name(s->dtype));
        emit_op(s->op, s->dtype, out);
        text_add(out, "#undef %s_%s\n", op_table[s->op].name, kn_dtype_name(s->dtype));
        has->scalar_ops[s->op][s->dtype] = true;
    }
}

static void write_dialect(const vector_plan *p, text *out) {
    text_add(out, "#define W %d\n#define MASK_BITS %d\n#define LANE_NUMBERS 0", p->width, 8 * mask_bytes(p));
    for (int lane = 1; lane < p->width; lane++) text_add(out, ", %d", lane);
    for (kn_dtype dtype = KN_FLOAT32; dtype <= KN_FLOAT64; dtype++)
        text_add(out, "\n#define DEFINE_FLOAT%d DEFINE_%s", 8 * dtype_bytes(dtype),
                 fills_register(p, dtype) ? "BY_INSTRUCTIONS" : "LANEWISE");
    text_add(out, "\n#define FLOAT32_FILLS_REGISTER %d\n%s", fills_register(p, KN_FLOAT32),
             kernel_text_dialect_vectors);
}

typedef struct emitter {
    vector_plan plan;
    vector_writer writer;
    preamble has;
} emitter;

bool emit_vectors(const nest *first, const vector_request *request, compiled_nest *each, text *out) {
    emitter *e = calloc(1, sizeof *e);
    if (!e) return false;
    vector_plan *p = &e->plan;
    p->request = request, p->width = choose_vector_width(first, request);
    write_dialect(p, out);
    bool has_any = false;
    int number = 0;
    for (p->nest = first; p->nest; p->nest = nest_next(p->nest), number++) {
        each[number] = (compiled_nest){0};
        if (!plan_vectors(p)) continue;
        define_functions(p, &e->has, out);
        e->writer = (vector_writer){.plan = p, .out = out};
        write_nest(&e->writer, number);
        each[number].line = p->line, each[number].span = p->nest->lanes > 1 || p->is_scalar ? 1 : span_of(p);
        has_any = true;
    }
    free(e);
    return has_any && !out->failed;
}
