/* Runs a program, each step over a whole block of elements.
 *
 * A block is a run of rows or, in a cooperative program, a run of one row's loop. An index stays a line,
 * base + slope * lane, for as long as it can, and a value that is the same in every lane fills just one
 * strip. */
#include "backends/cpu/program.h"

#include "base/util.h"

#include <stdlib.h>

/* An output this large will have left the caches before anything reads it. */
enum { STREAM_FROM_BYTES = 16 << 20 };

enum {
    CACHE_LINE = 64,
    LINES_PER_STEP = 64,
    MOST_EXPECTED = 4,
    SHORTEST_EXPECTED = 256,
    WIDEST_EXPECTED = 16
};

/* Bytes of a buffer that the next block is likely to read. */
typedef struct expectation {
    int buffer;
    int64_t at, end;
} expectation;

typedef struct machine {
    expectation expected[MOST_EXPECTED];
    int expected_count;
    const program *program;
    const cpu_loops *loops;
    const cpu_job *job;
    char *scratch;
    result *results;
    size_t count; /* of the block's elements */
} machine;

static int64_t word(const machine *m, int slot) { return slot_value(m->job->words, slot); }

static size_t lanes_of(const machine *m, const step *s) { return s->flags & STEP_VARIES ? m->count : 1; }

static operand spread(const machine *m, const instruction *in, const void *element) {
    m->loops->fill(in->size, m->scratch + in->home, element, 1);
    return (operand){m->scratch + in->home, 0};
}

static address scaled(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const address a = m->results[s->a].index, b = s->b == NO_STEP ? (address){0} : m->results[s->b].index;
    const int64_t factor = word(m, s->x);
    if (!a.list && !b.list) return (address){NULL, a.base * factor + b.base, a.slope * factor + b.slope};
    int64_t *list = (int64_t *)(m->scratch + in->home);
    m->loops->scale(list, a, factor, b, m->count);
    return (address){.list = list};
}

static address digit(const machine *m, const instruction *in) {
    const address a = m->results[in->step.a].index;
    const int64_t divisor = max_i64(word(m, in->step.x), 1), given = word(m, in->step.y),
                  modulus = given ? given : INT64_MAX;
    const int64_t last = (int64_t)lanes_of(m, &in->step) - 1;
    int64_t *list = (int64_t *)(m->scratch + in->home);
    if (!a.list) {
        int64_t value = a.base / divisor % modulus, rest = a.base % divisor;
        const int64_t end = (divisor == 1 ? value : rest) + a.slope * last;
        if (end >= 0 && end < (divisor == 1 ? modulus : divisor))
            return (address){NULL, value, divisor == 1 ? a.slope : 0};
        if (a.slope == 1) {
            for (int64_t i = 0; i <= last; i++) {
                list[i] = value;
                if (++rest < divisor) continue;
                rest = 0;
                value = value + 1 < modulus ? value + 1 : 0;
            }
            return (address){.list = list};
        }
    }
    for (int64_t i = 0; i <= last; i++) list[i] = address_at(a, (size_t)i) / divisor % modulus;
    return (address){.list = list};
}

/* Several threads may report at once; any of their reports will do. */
static void report_fault(const machine *m, int64_t position, int64_t extent) {
    _Atomic int64_t *cell = m->job->buffers[m->program->fault_buffer].data;
    const int64_t report[] = {m->job->words[m->program->word_count - 1], position, extent};
    for (int i = 0; i < LENGTH(report); i++) atomic_store_explicit(&cell[i], report[i], memory_order_relaxed);
}

static address pick(const machine *m, const instruction *in) {
    const operand from = m->results[in->step.a].value;
    const int64_t *positions = from.data, extent = word(m, in->step.x),
                  count = from.step ? (int64_t)m->count : 1;
    const int64_t wrap = in->step.op == BOUNDS_CHECK ? extent : 0;
    int64_t *list = (int64_t *)(m->scratch + in->home);
    bool any_outside = false;
    for (int64_t i = 0; i < count; i++) {
        const int64_t position = positions[i] + (positions[i] < 0 ? wrap : 0);
        list[i] = clamp_i64(position, 0, extent - 1);
        any_outside |= list[i] != position;
    }
    for (int64_t i = 0; wrap && any_outside && i < count; i++)
        if (positions[i] < -extent || positions[i] >= extent) report_fault(m, positions[i], extent);
    return from.step ? (address){.list = list} : (address){.base = list[0]};
}

static operand position(const machine *m, const instruction *in) {
    const address at = m->results[in->step.a].index;
    if (!at.list && !at.slope) return spread(m, in, &at.base);
    m->loops->scale((int64_t *)(m->scratch + in->home), at, 1, (address){0}, m->count);
    return (operand){m->scratch + in->home, STRIP};
}

/* The next rows of a tile use the rest of each cache line that this one touches, so they are read with it. */
static const void *load_ahead(const machine *m, const instruction *in, result *own, address at) {
    const bytes memory = m->job->buffers[in->step.x];
    const size_t pitch = (size_t)m->program->block + STRIP;
    int64_t row = at.base - own->ahead.base;
    if (own->limit != (int64_t)m->count || own->ahead.slope != at.slope || row < 0 || row >= TRANSPOSE_ROWS) {
        const int64_t end = at.base + max_i64(at.slope * ((int64_t)m->count - 1), 0) + TRANSPOSE_ROWS;
        if ((size_t)end * in->size > memory.size) return NULL;
        m->loops->load_transposed(in->size, m->scratch + in->second_home, pitch, memory.data, at, m->count);
        own->ahead = at;
        own->limit = (int64_t)m->count;
        row = 0;
    }
    return m->scratch + in->second_home + (size_t)row * pitch * in->size;
}

/* The hardware's prefetcher follows a stream only while it is being read. So a load guesses its next block
 * from its last two, and the steps after it each ask for some of that block's lines, to arrive meanwhile. Of
 * several loads from one buffer, the furthest ahead is the one that misses. */
static void expect_next_block(machine *m, const instruction *in, result *own, address at) {
    const int64_t first = at.base * in->size, next = 2 * first - own->previous;
    own->previous = first;
    const int64_t end =
        min_i64(next + (int64_t)m->count * at.slope * in->size, (int64_t)m->job->buffers[in->step.x].size);
    if (next < 0 || next >= end || m->count < SHORTEST_EXPECTED) return;
    int i = 0;
    while (i < m->expected_count && m->expected[i].buffer != in->step.x) i++;
    if (i == MOST_EXPECTED || (i < m->expected_count && next < m->expected[i].end)) return;
    m->expected[i] = (expectation){in->step.x, next, end};
    m->expected_count += i == m->expected_count;
}

static void prefetch(machine *m, int lines) {
    for (int i = 0; i < m->expected_count; i++) {
        expectation *e = &m->expected[i];
        const char *memory = m->job->buffers[e->buffer].data;
        for (; lines > 0 && e->at < e->end; lines--, e->at += CACHE_LINE)
            __builtin_prefetch(memory + e->at, 0, 2);
    }
}

static operand load(machine *m, const instruction *in, result *own) {
    const bytes memory = m->job->buffers[in->step.x];
    const address at = m->results[in->step.a].index;
    if (!at.list) {
        const char *first = (const char *)memory.data + at.base * in->size;
        if (at.slope == 0) return spread(m, in, first);
        if (at.slope > 0 && at.slope < WIDEST_EXPECTED) expect_next_block(m, in, own, at);
        const size_t padded_end = (size_t)at.base + (m->count + STRIP - 1) / STRIP * STRIP;
        if (at.slope == 1 && padded_end * in->size <= memory.size) return (operand){first, STRIP};
        const bool is_transposed = m->program->tile_width != SLOT_ZERO && llabs(at.slope) >= TRANSPOSE_ROWS;
        const void *row = is_transposed ? load_ahead(m, in, own, at) : NULL;
        if (row) return (operand){row, STRIP};
    }
    m->loops->load(in->size, m->scratch + in->home, memory.data, at, m->count);
    return (operand){m->scratch + in->home, STRIP};
}

static operand apply(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const operand a = m->results[s->a].value;
    const operand operands[] = {a, s->b == NO_STEP ? a : m->results[s->b].value,
                                s->c == NO_STEP ? a : m->results[s->c].value};
    const size_t stride = a.step | operands[1].step | operands[2].step, count = stride ? m->count : 1;
    void *out = m->scratch + in->home;
    if (s->op == OP_cast) m->loops->cast(s->dtype, out, in->operand_dtype, a, count);
    else if (in->elementary.run) in->elementary.run(&in->elementary, out, operands, count);
    else in->apply(in->operand_dtype, out, operands, count);
    return stride ? (operand){out, stride} : spread(m, in, out); /* a loop need not fill its strip */
}

static operand draw(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const address at = m->results[s->a].index;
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

static operand finish(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const accumulator lanes = accumulator_of(m, s->a);
    const void *values = fold_finds_position(s->op) ? lanes.positions : lanes.values;
    if (!(m->program->instructions[s->a].step.flags & STEP_COOPERATIVE))
        return (operand){values, m->results[s->a].value.step};
    m->loops->fold_lanes(s->op, in->operand_dtype, lanes);
    return spread(m, in, values);
}

static void store(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const bytes memory = m->job->buffers[s->x];
    const address at = m->results[s->a].index;
    const operand value = m->results[s->b].value;
    if (s->c != NO_STEP)
        m->loops->store_where(in->size, memory.data, at, value, m->results[s->c].value, lanes_of(m, s));
    else if (s->op != OP_where) m->loops->fold_into(s->op, s->dtype, memory.data, at, value, lanes_of(m, s));
    else m->loops->store(in->size, memory.data, at, value, lanes_of(m, s), memory.size >= STREAM_FROM_BYTES);
}

/* Moves a loop to its turn, or block, at `base`. False if the loop is over. */
static bool enter(machine *m, const step *loop, result *counter, int64_t base) {
    const bool shared = loop->flags & STEP_COOPERATIVE;
    counter->index = (address){NULL, base, shared};
    if (shared) m->count = (size_t)clamp_i64(counter->limit - base, 1, m->program->block);
    return base < counter->limit;
}

static void run_steps(machine *m, int first, int end) {
    const instruction *instructions = m->program->instructions;
    for (int i = first; i < end; i++) {
        const instruction *in = &instructions[i];
        const step *s = &in->step;
        result *own = &m->results[i];
        if (in->run) {
            prefetch(m, 2 * LINES_PER_STEP);
            in->run(m->scratch, m->count);
            i = in->run_end;
            continue;
        }
        switch ((step_kind)s->kind) {
        case STEP_ROW: break;
        case STEP_LITERAL: own->index = (address){.base = s->x}; break;
        case STEP_OFFSET: own->index = (address){.base = word(m, s->x)}; break;
        case STEP_SCALE: own->index = scaled(m, in); break;
        case STEP_DIGIT: own->index = digit(m, in); break;
        case STEP_PICK: own->index = pick(m, in); break;
        case STEP_SCALAR: own->value = spread(m, in, &m->job->words[s->x]); break;
        case STEP_POSITION: own->value = position(m, in); break;
        case STEP_LOAD: own->value = load(m, in, own); break;
        case STEP_APPLY:
            prefetch(m, LINES_PER_STEP);
            own->value = apply(m, in);
            break;
        case STEP_DRAW: own->value = draw(m, in); break;
        case STEP_START: own->value = start(m, in, i); break;
        case STEP_RESULT: own->value = finish(m, in); break;
        case STEP_SCAN: own->value = scan(m, in); break;
        case STEP_FOLD:
            prefetch(m, 2 * LINES_PER_STEP); /* often the only step */
            fold(m, in);
            break;
        case STEP_STORE: store(m, in); break;
        case STEP_LOOP:
            own->limit = min_i64(word(m, s->x), s->a == NO_STEP ? INT64_MAX : m->results[s->a].index.base);
            enter(m, s, own, 0);
            break;
        case STEP_END: {
            m->expected_count = 0;
            const step *loop = &instructions[s->a].step;
            result *counter = &m->results[s->a];
            const int64_t stride = loop->flags & STEP_COOPERATIVE ? m->program->block : 1;
            if (enter(m, loop, counter, counter->index.base + stride)) i = s->a;
            break;
        }
        }
    }
}

static void run_block(machine *m, int64_t row, int64_t count) {
    m->results[m->program->row_step].index = (address){NULL, row, !m->program->is_cooperative};
    m->count = (size_t)count;
    m->expected_count = 0;
    run_steps(m, m->program->row_step + 1, m->program->count);
}

static void run_rows(machine *m, int64_t row, int64_t end) {
    const program *p = m->program;
    const int64_t period = word(m, p->period), width = word(m, p->tile_width);
    if (width) {
        for (; row < end; row += TRANSPOSE_ROWS * width)
            for (int64_t x = 0; x < width; x += p->block)
                for (int64_t at = row; at < min_i64(end, row + TRANSPOSE_ROWS * width); at += width)
                    run_block(m, at + x, min_i64(p->block, width - x));
        return;
    }
    while (row < end) {
        int64_t count = p->is_cooperative ? 1 : min_i64(p->block, end - row);
        if (period) count = min_i64(count, period - row % period);
        run_block(m, row, count);
        row += count;
    }
}

void interpret(cpu_job *job, void *scratch) {
    const program *p = (const program *)job->kernel;
    machine m = {
        .program = p, .loops = p->loops, .job = job, .scratch = scratch, .results = scratch, .count = 1};
    memset(m.results, 0, (size_t)p->count * sizeof(result));
    run_steps(&m, 0, p->row_step);
    const int64_t rows = word(&m, p->rows), share = word(&m, p->rows_per_task);
    for (int64_t task = 0; cpu_job_claim(job, &task);)
        run_rows(&m, task * share, min_i64(rows, (task + 1) * share));
    if (job->tasks > 1) atomic_thread_fence(memory_order_seq_cst); /* completes the streamed stores */
}
