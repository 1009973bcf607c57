/* The interpreter's state, and the steps that deal with indices and memory.
 *
 * A block is a run of rows or, in a cooperative program, a run of one row's loop. Where rows, or loops, are
 * short it is several `lines` of equal width. An index stays base + slope * lane, plus a skip after each
 * line, for as long as it can, and a value that is the same in every lane fills just one strip. */
#ifndef KILN_BACKENDS_CPU_MACHINE_H
#define KILN_BACKENDS_CPU_MACHINE_H

#include "backends/cpu/program.h"

enum { MOST_EXPECTED = 4, PREFETCHES_PER_STEP = 64 };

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
    size_t count; /* of the elements that this step takes */
    size_t width, lines;
} machine;

static inline int64_t word(const machine *m, int slot) { return slot_value(m->job->words, slot); }

static inline size_t lanes_of(const machine *m, const step *s) {
    return s->flags & STEP_VARIES ? m->count : 1;
}

static inline operand spread(const machine *m, const instruction *in, const void *element) {
    m->loops->fill(in->size, m->scratch + in->home, element, 1);
    return (operand){m->scratch + in->home, 0};
}

/* The usual case of a scale, which an unrolled loop has by the dozen. */
static inline bool try_linear_scale(const machine *m, const step *s, result *own) {
    static const result nothing;
    const result *a = &m->results[s->a], *b = s->b == NO_STEP ? &nothing : &m->results[s->b];
    if (a->index.list || b->index.list) return false;
    const int64_t factor = word(m, s->x);
    own->index =
        (address){NULL, a->index.base * factor + b->index.base, a->index.slope * factor + b->index.slope};
    own->skip = a->skip * factor + b->skip;
    return true;
}

static inline void compute(const cpu_loops *loops, const instruction *in, void *out, const operand *operands,
                           size_t count) {
    if (in->step.op == OP_cast) loops->cast(in->step.dtype, out, in->operand_dtype, operands[0], count);
    else if (in->elementary.run) in->elementary.run(&in->elementary, out, operands, count);
    else in->apply(in->operand_dtype, out, operands, count);
}

/* Zeroing it would show in a tiny kernel's time. */
static inline void machine_begin(machine *m, const cpu_job *job, void *scratch) {
    m->job = job, m->scratch = scratch, m->results = scratch, m->program = NULL;
}

/* Each takes some of a nest's rows. */
void interpret_rows(machine *m, const program *p, int64_t first, int64_t end);
void run_compiled(machine *m, const program *p, int64_t first, int64_t end);

static inline void machine_run(machine *m, const program *p, int64_t first, int64_t end) {
    (p->compiled.run ? run_compiled : interpret_rows)(m, p, first, end);
}

/* Each sets its step's result. */
void machine_listed_scale(const machine *m, const instruction *in, result *own);
void machine_digit(const machine *m, const instruction *in, result *own);
void machine_pick(const machine *m, const instruction *in, result *own);
void machine_repeat_index(const machine *m, const instruction *in, result *own);
void machine_load(machine *m, const instruction *in, result *own);

/* A step's index, as a list if it has a skip. */
address machine_address(const machine *m, int step_number);
void machine_store(const machine *m, const instruction *in);
/* Writes the columns that a store's group has kept back. A block must end with it. */
void machine_store_columns(const machine *m, const instruction *store);
/* Where a store will put its block, if the step before may write it there; else NULL. */
void *machine_destination(const machine *m, const instruction *store);
/* Asks for some of the cache lines that the next block is likely to read. */
void machine_prefetch(machine *m, int cache_lines);

#endif
