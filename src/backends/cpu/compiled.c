/* Calling a nest's compiled code, and doing for it what it has no vector form for. */
#include "backends/cpu/machine.h"

#include "backends/cpu/compiler.h"
#include "base/error.h"
#include "base/util.h"

#include <dlfcn.h>
#include <stdio.h>

static void assist(const nest_call *call, int step_number, void *out, const operand *in, int64_t base,
                   int64_t slope, size_t count) {
    const program *p = call->program;
    const instruction *own = &p->instructions[step_number];
    if (own->step.kind == STEP_APPLY) {
        compute(p->loops, own, out, in, count);
        return;
    }
    random_stream from;
    memcpy(&from, &call->words[own->step.x], sizeof from);
    p->loops->draw(own->step.op, own->step.dtype, out, from, (address){NULL, base, slope}, in, count);
}

/* Where the rows begin or end within a span of a line's end, the interpreter takes those few. */
void run_compiled(machine *m, const program *p, int64_t first, int64_t end) {
    const int64_t line = p->compiled.line, span = p->compiled.span;
    int64_t from = first, to = end;
    if (line && line - first % line < span) from = min_i64(round_up(first, line), end);
    if (line && end % line < span) to = max_i64(end - end % line, from);
    if (to - from < span) from = to = end;
    if (first < from) interpret_rows(m, p, first, from);
    if (from < to) {
        p->compiled.run(
            &(nest_call){m->job->buffers, m->job->words, m->scratch, assist, p, !m->job->keeps_in_cache},
            from, to);
        m->program = NULL; /* its registers are gone */
    }
    if (to < end) interpret_rows(m, p, to, end);
}

kn_status program_bind(program *first, const compiled_nest *each, bytes object) {
    void *library = NULL;
    TRY(compiler_open(object, &library));
    int number = 0;
    for (program *p = first; p; p = p->next, number++) {
        char name[32];
        snprintf(name, sizeof name, COMPILED_NEST_NAME, number);
        p->compiled = each[number];
        if (!each[number].span || (*(void **)&p->compiled.run = dlsym(library, name))) continue;
        dlclose(library);
        return FAIL(KN_ERROR_COMPILE, "the compiler's output has no %s", name);
    }
    return KN_OK;
}
