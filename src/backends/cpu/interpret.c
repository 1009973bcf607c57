/* Runs a program, each step over a whole block of elements. */
#include "backends/cpu/machine.h"

#include "base/util.h"

/* A block that ends an input is copied, to be padded. So a long one leaves its very end to another. */
enum { MOST_COPIED = 4096 };

static operand position(const machine *m, const instruction *in) {
    const address at = machine_address(m, in->step.a);
    if (!at.list && !at.slope) return spread(m, in, &at.base);
    m->loops->scale((int64_t *)(m->scratch + in->home), at, 1, (address){0}, m->count);
    return (operand){m->scratch + in->home, STRIP};
}

static operand repeat(const machine *m, const instruction *in) {
    const operand of_lines = m->results[in->step.a].value;
    if (!of_lines.step) return spread(m, in, of_lines.data);
    m->loops->load_lines(in->size, m->scratch + in->home, of_lines.data,
                         (lines){0, 0, 1, m->width, m->lines});
    return (operand){m->scratch + in->home, STRIP};
}

/* A loop writes whole strips, so a ragged end goes by way of the step's register. */
static void compute_into_memory(const machine *m, const instruction *in, char *memory, operand *operands) {
    const size_t strips = m->count / STRIP, rest = m->count % STRIP;
    if (strips) compute(m->loops, in, memory, operands, strips * STRIP);
    if (!rest) return;
    const int16_t sources[] = {in->step.a, in->step.b, in->step.c};
    for (int i = 0; i < LENGTH(sources) && sources[i] != NO_STEP; i++)
        operands[i].data = (const char *)operands[i].data +
                           strips * operands[i].step * m->program->instructions[sources[i]].size;
    compute(m->loops, in, m->scratch + in->home, operands, rest);
    memcpy(memory + strips * STRIP * in->size, m->scratch + in->home, rest * in->size);
}

static operand apply(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const operand a = m->results[s->a].value;
    operand operands[] = {a, s->b == NO_STEP ? a : m->results[s->b].value,
                          s->c == NO_STEP ? a : m->results[s->c].value};
    const size_t stride = a.step | operands[1].step | operands[2].step;
    char *out = in->writes_in_place && stride ? machine_destination(m, in + 1) : NULL;
    if (out) compute_into_memory(m, in, out, operands);
    else compute(m->loops, in, out = m->scratch + in->home, operands, stride ? m->count : 1);
    return stride ? (operand){out, stride} : spread(m, in, out); /* a loop need not fill its strip */
}

static operand draw(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const address at = machine_address(m, s->a);
    operand operands[2] = {{0}};
    if (s->b != NO_STEP) operands[0] = m->results[s->b].value, operands[1] = m->results[s->c].value;
    const bool varies = at.list || at.slope || operands[0].step || operands[1].step;
    random_stream from;
    memcpy(&from, &m->job->words[s->x], sizeof from);
    void *out = m->scratch + in->home;
    m->loops->draw(s->op, s->dtype, out, from, at, operands, varies ? m->count : 1);
    return varies ? (operand){out, STRIP} : spread(m, in, out);
}

static accumulator accumulator_of(const machine *m, int start) {
    const instruction *in = &m->program->instructions[start];
    return (accumulator){m->scratch + in->home, (int64_t *)(m->scratch + in->second_home)};
}

static operand start(const machine *m, const instruction *in, int index) {
    const step *s = &in->step;
    const accumulator lanes = accumulator_of(m, index);
    const scalar identity = fold_identity(s->op, s->dtype), zero = {{0}};
    m->loops->fill(in->size, lanes.values, &identity, lanes_of(m, s));
    if (fold_finds_position(s->op)) m->loops->fill(sizeof(int64_t), lanes.positions, &zero, lanes_of(m, s));
    return (operand){lanes.values, s->flags & STEP_VARIES ? STRIP : 0};
}

static void fold(const machine *m, const instruction *in) {
    const step *s = &in->step, *begun = &m->program->instructions[s->a].step;
    const accumulator lanes = accumulator_of(m, s->a);
    const operand operands[] = {m->results[s->a].value, m->results[s->b].value};
    const int64_t turn = m->results[s->c].index.base;
    if (begun->flags & STEP_COOPERATIVE)
        m->loops->fold_along(s->op, begun->dtype, lanes, operands[1], turn, m->count);
    else if (fold_finds_position(s->op))
        m->loops->search_across(s->op, begun->dtype, lanes, operands[1], turn, lanes_of(m, begun));
    else in->apply(begun->dtype, lanes.values, operands, lanes_of(m, begun));
}

static void *sums_of(const machine *m, const instruction *fold) {
    return accumulator_of(m, fold->step.a).values;
}

static double scale_of(const machine *m, const instruction *scaled_square) {
    return *(const double *)m->results[scaled_square->step.b].value.data;
}

/* Does a step and those after it, up to a fold, in one loop. */
static void sum_directly(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const instruction *fold = in + in->summed_steps - 1;
    const operand a = m->results[s->a].value;
    const bool is_along = m->program->instructions[fold->step.a].step.flags & STEP_COOPERATIVE;
    if (in->operand_dtype == KN_FLOAT16) m->loops->sum_float16(sums_of(m, fold), is_along, a, m->count);
    else if (fold[-1].step.op == OP_scaled_square)
        m->loops->sum_scaled_squares(
            (void *const[]){sums_of(m, in + 1), sums_of(m, in + 3), sums_of(m, fold)}, is_along, a,
            scale_of(m, in + 2), scale_of(m, in + 4), m->count);
    else
        m->loops->sum_products(s->dtype, in->operand_dtype, sums_of(m, fold), is_along, a,
                               s->op == OP_cast ? a : m->results[s->b].value, m->count);
}

static operand scan(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const operand running = m->results[s->a].value;
    if (!(m->program->instructions[s->a].step.flags & STEP_COOPERATIVE)) {
        fold(m, in);
        return running;
    }
    m->loops->scan(s->op, s->dtype, (void *)running.data, m->scratch + in->home, m->results[s->b].value,
                   m->count);
    return (operand){m->scratch + in->home, STRIP};
}

/* The whole fold of each line of a batch, in the order that a row on its own has. */
static operand fold_lines(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const operand x = m->results[s->b].value;
    const size_t width = (size_t)word(m, s->x);
    char *out = m->scratch + in->home;
    if (x.step && m->loops->fold_lines(s->op, in->operand_dtype, out, x.data, width, m->lines))
        return (operand){out, STRIP};
    const instruction *begun = &m->program->instructions[s->a];
    const accumulator lanes = accumulator_of(m, s->a);
    for (size_t i = 0; i < m->lines; i++) {
        const operand line = {(const char *)x.data + (x.step ? i * width * begun->size : 0), x.step};
        start(m, begun, s->a);
        m->loops->fold_along(s->op, in->operand_dtype, lanes, line, 0, width);
        m->loops->fold_lanes(s->op, in->operand_dtype, lanes);
        memcpy(out + i * in->size, fold_finds_position(s->op) ? lanes.positions : lanes.values, in->size);
    }
    return (operand){out, STRIP};
}

static operand finish(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const accumulator lanes = accumulator_of(m, s->a);
    const void *values = fold_finds_position(s->op) ? lanes.positions : lanes.values;
    if (!(m->program->instructions[s->a].step.flags & STEP_COOPERATIVE))
        return (operand){values, m->results[s->a].value.step};
    m->loops->fold_lanes(s->op, in->operand_dtype, lanes);
    return spread(m, in, values);
}

/* Moves a loop to its turn, or block, at `base`. False if the loop is over. */
static bool enter(machine *m, const step *loop, result *counter, int64_t base) {
    const bool shared = loop->flags & STEP_COOPERATIVE;
    counter->index = (address){NULL, base, shared};
    if (m->program->is_batched) {
        m->width = (size_t)counter->limit, counter->skip = -counter->limit;
    } else if (shared) {
        const int64_t count = clamp_i64(counter->limit - base, 1, m->program->block);
        m->count = m->width =
            (size_t)(m->program->streams && count > MOST_COPIED ? count - count % STRIP : count);
    }
    return base < counter->limit;
}

static void run_steps(machine *m, int first, int end) {
    const instruction *instructions = m->program->instructions;
    const bool is_batched = m->program->is_batched;
    for (int i = first; i < end; i++) {
        const instruction *in = &instructions[i];
        const step *s = &in->step;
        result *own = &m->results[i];
        if (is_batched) m->count = s->flags & STEP_PER_LINE ? m->lines : m->lines * m->width;
        switch ((step_kind)s->kind) {
        case STEP_CELL: /* these four are a GPU's */
        case STEP_CLAMP:
        case STEP_WITHIN:
        case STEP_SHIFT:
        case STEP_ROW: break;
        case STEP_LITERAL: own->index = (address){.base = s->x}; break;
        case STEP_OFFSET: own->index = (address){.base = word(m, s->x)}; break;
        case STEP_SCALE:
            if (!try_linear_scale(m, s, own)) machine_listed_scale(m, in, own);
            break;
        case STEP_DIGIT: machine_digit(m, in, own); break;
        case STEP_PICK: machine_pick(m, in, own); break;
        case STEP_REPEAT_INDEX: machine_repeat_index(m, in, own); break;
        case STEP_REPEAT: own->value = repeat(m, in); break;
        case STEP_SCALAR: own->value = spread(m, in, &m->job->words[s->x]); break;
        case STEP_POSITION: own->value = position(m, in); break;
        case STEP_LOAD: machine_load(m, in, own); break;
        case STEP_APPLY:
            if (in->summed_steps) {
                sum_directly(m, in);
                i += in->summed_steps - 1;
                break;
            }
            machine_prefetch(m, PREFETCHES_PER_STEP);
            own->value = apply(m, in);
            break;
        case STEP_DRAW: own->value = draw(m, in); break;
        case STEP_START: own->value = start(m, in, i); break;
        case STEP_RESULT: own->value = is_batched ? fold_lines(m, in) : finish(m, in); break;
        case STEP_SCAN: own->value = scan(m, in); break;
        case STEP_FOLD:
            /* Along a row, a fold straight from memory keeps the hardware's prefetcher going. */
            if (!m->program->is_cooperative || instructions[s->b].step.kind != STEP_LOAD)
                machine_prefetch(m, 2 * PREFETCHES_PER_STEP);
            if (!is_batched) fold(m, in);
            break;
        case STEP_STORE: machine_store(m, in); break;
        case STEP_LOOP:
            own->limit = min_i64(word(m, s->x), s->a == NO_STEP ? INT64_MAX : m->results[s->a].index.base);
            enter(m, s, own, 0);
            break;
        case STEP_END: {
            m->expected_count = 0;
            const step *loop = &instructions[s->a].step;
            result *counter = &m->results[s->a];
            const int64_t stride = loop->flags & STEP_COOPERATIVE ? (int64_t)m->count : 1;
            if (enter(m, loop, counter, counter->index.base + stride)) i = s->a;
            break;
        }
        }
    }
}

static void run_block(machine *m, int64_t row, int64_t lines, int64_t width) {
    const program *p = m->program;
    m->results[p->row_step].index = (address){NULL, row, !p->is_cooperative || p->is_batched};
    m->lines = (size_t)lines, m->width = (size_t)width, m->count = m->lines * m->width;
    m->expected_count = 0;
    run_steps(m, p->row_step + 1, p->count);
    for (int i = 0; i < p->column_store_count; i++)
        machine_store_columns(m, &p->instructions[p->column_stores[i]]);
}

static void run_rows(machine *m, int64_t row, int64_t end) {
    const program *p = m->program;
    const int64_t period = word(m, p->period), width = word(m, p->tile_width);
    if (width) {
        for (; row < end; row += TRANSPOSE_ROWS * width)
            for (int64_t x = 0; x < width; x += p->block)
                for (int64_t at = row; at < min_i64(end, row + TRANSPOSE_ROWS * width); at += width)
                    run_block(m, at + x, 1, min_i64(p->block, width - x));
        return;
    }
    const int64_t line = word(m, p->line), most = !p->is_cooperative ? p->block : line ? p->block / line : 1;
    for (int64_t count = 0; row < end; row += count) {
        count = min_i64(most, end - row);
        if (period) count = min_i64(count, period - row % period);
        if (p->is_batched && row + count == word(m, p->rows) && (count - 1) * line > MOST_COPIED)
            count -= divide_up(STRIP, line);
        if (p->is_batched) run_block(m, row, count, line);
        else if (line && count >= line && row % line == 0)
            run_block(m, row, (count -= count % line) / line, line);
        else run_block(m, row, 1, count = line ? min_i64(count, line - row % line) : count);
    }
}

/* Runs the steps that come before any row. */
static void begin_nest(machine *m, const program *p) {
    m->program = p, m->loops = p->loops;
    m->count = m->width = m->lines = 1, m->expected_count = 0;
    memset(m->results, 0, (size_t)p->count * sizeof(result));
    run_steps(m, 0, p->row_step);
}

void interpret_rows(machine *m, const program *p, int64_t first, int64_t end) {
    if (m->program != p) begin_nest(m, p);
    run_rows(m, first, end);
}

int64_t run_tasks(const program *first, cpu_job *job, void *scratch) {
    machine m;
    machine_begin(&m, job, scratch);
    int64_t done = 0;
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task); done++) {
        for (const program *p = first; p; p = p->next) {
            const int64_t rows = word(&m, p->rows), share = word(&m, p->rows_per_task);
            if (task * share < rows) machine_run(&m, p, task * share, min_i64(rows, (task + 1) * share));
        }
    }
    if (job->tasks > 1) atomic_thread_fence(memory_order_seq_cst); /* completes the streamed stores */
    return done;
}

void interpret(cpu_job *job, void *scratch) { run_tasks((const program *)job->kernel, job, scratch); }
