/* The interpreter's loads and stores. */
#include "backends/cpu/machine.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* A smaller input is likely to be in a cache already. */
enum { PREFETCH_FROM_BYTES = 2 << 20 };

enum { CACHE_LINE = 64, SHORTEST_EXPECTED = 256, WIDEST_EXPECTED = 64 };

/* The next rows of a tile, or the next columns of short rows, use the rest of each cache line that this load
 * touches, so they are read with it. A group of columns shares what the first of them keeps. */
static const void *load_ahead(const machine *m, const instruction *in, address at) {
    const bytes memory = m->job->buffers[in->step.x];
    result *kept = &m->results[in->keeper];
    const size_t pitch = (size_t)column_pitch(m->program);
    const int64_t rows = min_i64(round_up(llabs(at.slope), 4), TRANSPOSE_ROWS);
    int64_t row = at.base - kept->ahead.base;
    if (kept->limit != (int64_t)m->count || kept->ahead.slope != at.slope || row < 0 || row >= rows) {
        const int64_t end = at.base + max_i64(at.slope * ((int64_t)m->count - 1), 0) + rows;
        if (in != &m->program->instructions[in->keeper] || (size_t)end * in->size > memory.size) return NULL;
        m->loops->transpose(in->size, m->scratch + in->second_home, pitch, memory.data, at, (size_t)rows,
                            m->count);
        kept->ahead = at;
        kept->limit = (int64_t)m->count;
        row = 0;
    }
    return m->scratch + in->second_home + (size_t)row * pitch * in->size;
}

/* The hardware's prefetcher follows a stream only while it is being read. So a load guesses its next block
 * from its last two, and the steps after it each ask for some of that block's lines, to arrive meanwhile. Of
 * several loads from one buffer, the furthest ahead is the one that misses. */
static void expect_next_block(machine *m, const instruction *in, result *own, address at) {
    const int64_t first = at.base * in->size, length = (int64_t)m->count * at.slope * in->size;
    const int64_t next = first == own->previous_end ? first + length : 2 * first - own->previous;
    own->previous = first, own->previous_end = first + length;
    const int64_t end = min_i64(next + length, (int64_t)m->job->buffers[in->step.x].size);
    if (next < 0 || next >= end || m->count < SHORTEST_EXPECTED) return;
    int i = 0;
    while (i < m->expected_count && m->expected[i].buffer != in->step.x) i++;
    if (i == MOST_EXPECTED || (i < m->expected_count && next < m->expected[i].end)) return;
    m->expected[i] = (expectation){in->step.x, next, end};
    m->expected_count += i == m->expected_count;
}

void machine_prefetch(machine *m, int cache_lines) {
    for (int i = 0; i < m->expected_count; i++) {
        expectation *e = &m->expected[i];
        const char *memory = m->job->buffers[e->buffer].data;
        for (; cache_lines > 0 && e->at < e->end; cache_lines--, e->at += CACHE_LINE)
            __builtin_prefetch(memory + e->at, 0, 2);
    }
}

static lines lines_of(const machine *m, const result *index) {
    const address at = index->index;
    return (lines){at.base, at.slope, at.slope * (int64_t)m->width + index->skip, m->width, m->lines};
}

static operand load(machine *m, const instruction *in, result *own) {
    const bytes memory = m->job->buffers[in->step.x];
    const result *index = &m->results[in->step.a];
    const address at = index->index;
    const operand home = {m->scratch + in->home, STRIP};
    if (index->skip) {
        const lines wanted = lines_of(m, index);
        if (!in->recurs || memcmp(&wanted, &own->held, sizeof wanted) != 0)
            m->loops->load_lines(in->size, m->scratch + in->home, memory.data, own->held = wanted);
        return home;
    }
    own->held.count = 0;
    if (!at.list) {
        const char *first = (const char *)memory.data + at.base * in->size;
        if (at.slope == 0) return spread(m, in, first);
        const bool is_column = in->step.flags & STEP_PACKED;
        if (memory.size >= PREFETCH_FROM_BYTES && at.slope > 0 &&
            at.slope <= (is_column ? WIDEST_EXPECTED : TRANSPOSE_ROWS - 1))
            expect_next_block(m, in, own, at);
        /* Folding lines reads a whole strip from wherever the last one's tail begins. */
        const size_t padded =
            m->program->is_batched ? m->count + STRIP : (m->count + STRIP - 1) / STRIP * STRIP;
        if (at.slope == 1 && ((size_t)at.base + padded) * in->size <= memory.size)
            return (operand){first, STRIP};
        const bool is_transposed = m->program->tile_width != SLOT_ZERO && llabs(at.slope) >= TRANSPOSE_ROWS;
        const void *row = is_column || is_transposed ? load_ahead(m, in, at) : NULL;
        if (row) return (operand){row, STRIP};
    }
    m->loops->load(in->size, m->scratch + in->home, memory.data, at, m->count);
    return home;
}

void machine_load(machine *m, const instruction *in, result *own) { own->value = load(m, in, own); }

static bool is_streamed(const machine *m, bytes memory) {
    return memory.size >= STREAM_FROM_BYTES && !m->job->keeps_in_cache;
}

void *machine_destination(const machine *m, const instruction *store) {
    const bytes memory = m->job->buffers[store->step.x];
    const result *index = &m->results[store->step.a];
    const bool is_contiguous = !index->index.list && index->index.slope == 1 && !index->skip;
    return is_contiguous && !is_streamed(m, memory) ? (char *)memory.data + index->index.base * store->size
                                                    : NULL;
}

void machine_store_columns(const machine *m, const instruction *store) {
    result *kept = &m->results[store->keeper];
    if (!kept->limit) return;
    char *rows = (char *)m->job->buffers[store->step.x].data + kept->ahead.base * store->size;
    m->loops->transpose(store->size, rows, (size_t)kept->ahead.slope, m->scratch + store->second_home,
                        (address){.slope = column_pitch(m->program)}, m->count, (size_t)kept->limit);
    kept->limit = 0;
}

/* Neighbouring columns wait in the scratch memory, to be transposed into their rows together. */
static void keep_column(const machine *m, const instruction *in, address at, operand value) {
    result *kept = &m->results[in->keeper];
    if (kept->limit == TRANSPOSE_ROWS || at.base != kept->ahead.base + kept->limit ||
        at.slope != kept->ahead.slope)
        machine_store_columns(m, in);
    if (!kept->limit) kept->ahead = at;
    const address column = {.base = kept->limit++ * column_pitch(m->program), .slope = 1};
    m->loops->store(in->size, m->scratch + in->second_home, column, value, m->count, false);
}

void machine_store(const machine *m, const instruction *in) {
    const step *s = &in->step;
    const bytes memory = m->job->buffers[s->x];
    const operand value = m->results[s->b].value;
    const bool is_plain = s->c == NO_STEP && s->op == OP_where;
    if (in[-1].writes_in_place && value.data == machine_destination(m, in)) return;
    if (is_plain && m->results[s->a].skip) {
        m->loops->store_lines(in->size, memory.data, lines_of(m, &m->results[s->a]), value);
        return;
    }
    const address at = machine_address(m, s->a);
    if (s->flags & STEP_PACKED && !at.list && m->count % 4 == 0) keep_column(m, in, at, value);
    else if (is_plain)
        m->loops->store(in->size, memory.data, at, value, lanes_of(m, s), is_streamed(m, memory));
    else if (s->c == NO_STEP) m->loops->fold_into(s->op, s->dtype, memory.data, at, value, lanes_of(m, s));
    else m->loops->store_where(in->size, memory.data, at, value, m->results[s->c].value, lanes_of(m, s));
}
