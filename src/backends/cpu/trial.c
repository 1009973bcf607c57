/* Times a program's compiled runs against the interpreter's loops for the same steps. Both give the same
 * bits, so the outcome changes no result. */
#include "backends/cpu/program.h"

#include "base/util.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

enum { ELEMENTS = 256, TRIES = 16 };

typedef struct trial {
    _Alignas(64) int64_t in[ELEMENTS], out[ELEMENTS], positions[ELEMENTS];
    char scratch[];
} trial;

static double time_runs(const program *p, trial *t) {
    result *results = (result *)t->scratch;
    for (int i = 0; i < p->count; i++) results[i].value = (operand){t->in, STRIP};
    const double start = clock_seconds();
    for (const instruction *in = p->instructions; in < p->instructions + p->count; in++)
        if (in->run) in->run(t->scratch, ELEMENTS);
    return clock_seconds() - start;
}

static double time_loops(const program *p, trial *t) {
    const operand x = {t->in, STRIP}, operands[] = {x, x, x};
    const double start = clock_seconds();
    for (const instruction *in = p->instructions; in < p->instructions + p->count; in++) {
        const step *s = &in->step;
        if (!(s->flags & STEP_COMPILED)) continue;
        if (s->op == OP_cast) p->loops->cast(s->dtype, t->out, in->operand_dtype, x, ELEMENTS);
        else if (s->kind == STEP_FOLD && fold_finds_position(s->op))
            p->loops->search_across(s->op, in->operand_dtype, (accumulator){t->out, t->positions}, x, 0,
                                    ELEMENTS);
        else in->apply(in->operand_dtype, t->out, operands, ELEMENTS);
    }
    return clock_seconds() - start;
}

/* The operands are zeros, of which a division would raise flags, or traps, in the caller's thread. */
bool program_gains(const program *p) {
    const size_t size = (size_t)round_up((int64_t)(sizeof(trial) + p->scratch_bytes), 64);
    trial *t = aligned_alloc(64, size);
    if (!t) return false;
    memset(t, 0, size);
    fenv_t callers;
    feholdexcept(&callers);
    double runs = INFINITY, loops = INFINITY;
    for (int i = 0; i < TRIES; i++) runs = fmin(runs, time_runs(p, t)), loops = fmin(loops, time_loops(p, t));
    fesetenv(&callers);
    free(t);
    return runs < loops;
}
