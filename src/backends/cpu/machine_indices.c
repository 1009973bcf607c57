/* The interpreter's steps that make indices. */
#include "backends/cpu/machine.h"

#include "base/util.h"

static int64_t *list_of(const machine *m, const instruction *in) {
    return (int64_t *)(m->scratch + in->home);
}

static void set_index(result *own, address at, int64_t skip) { own->index = at, own->skip = skip; }

address machine_address(const machine *m, int step_number) {
    const result *r = &m->results[step_number];
    if (!r->skip) return r->index;
    int64_t *list = list_of(m, &m->program->instructions[step_number]), at = r->index.base;
    for (size_t line = 0, i = 0; line < m->lines; line++, at += r->skip)
        for (size_t j = 0; j < m->width; j++, at += r->index.slope) list[i++] = at;
    return (address){.list = list};
}

void machine_listed_scale(const machine *m, const instruction *in, result *own) {
    const step *s = &in->step;
    m->loops->scale(list_of(m, in), machine_address(m, s->a), word(m, s->x),
                    s->b == NO_STEP ? (address){0} : machine_address(m, s->b), m->count);
    set_index(own, (address){.list = list_of(m, in)}, 0);
}

/* False unless the digit needs no list. */
static bool find_regular_digit(const machine *m, const result *of, int64_t divisor, int64_t modulus,
                               result *own) {
    const address a = of->index;
    const int64_t value = a.base / divisor % modulus, rest = a.base % divisor, width = (int64_t)m->width;
    const int64_t along = a.slope * ((of->skip ? width : (int64_t)m->count) - 1),
                  down = of->skip ? (a.slope * width + of->skip) * ((int64_t)m->lines - 1) : 0;
    const int64_t first = divisor == 1 ? value : rest, least = first + min_i64(along, 0) + min_i64(down, 0),
                  most = first + max_i64(along, 0) + max_i64(down, 0);
    const bool counts_lines = a.slope == 1 && !of->skip && m->lines > 1 && !m->program->is_batched;
    if (least >= 0 && divisor == 1 && most < modulus)
        set_index(own, (address){NULL, value, a.slope}, of->skip);
    else if (least >= 0 && divisor > 1 && most < divisor) set_index(own, (address){.base = value}, 0);
    else if (counts_lines && divisor == 1 && modulus == width && !value)
        set_index(own, (address){NULL, 0, 1}, -width);
    else if (counts_lines && divisor == width && !rest && value + (int64_t)m->lines <= modulus)
        set_index(own, (address){.base = value}, 1);
    else return false;
    return true;
}

void machine_digit(const machine *m, const instruction *in, result *own) {
    const result *of = &m->results[in->step.a];
    const int64_t divisor = max_i64(word(m, in->step.x), 1), given = word(m, in->step.y),
                  modulus = given ? given : INT64_MAX;
    if (!of->index.list && find_regular_digit(m, of, divisor, modulus, own)) return;
    const address a = machine_address(m, in->step.a);
    int64_t *list = list_of(m, in), previous = 0, value = 0, rest = 0;
    set_index(own, (address){.list = list}, 0);
    /* Most indices are the one before, or the next after it, and then need no division. */
    for (size_t i = 0, count = m->count; i < count; i++) {
        const int64_t index = address_at(a, i), step = index - previous;
        if ((uint64_t)step > 1) value = index / divisor % modulus, rest = index % divisor;
        else if ((rest += step) == divisor) rest = 0, value = value + 1 < modulus ? value + 1 : 0;
        list[i] = value, previous = index;
    }
}

void machine_repeat_index(const machine *m, const instruction *in, result *own) {
    const address of_lines = m->results[in->step.a].index;
    if (!of_lines.list) {
        set_index(own, (address){.base = of_lines.base}, of_lines.slope);
        return;
    }
    m->loops->load_lines(sizeof(int64_t), list_of(m, in), of_lines.list,
                         (lines){0, 0, 1, m->width, m->lines});
    set_index(own, (address){.list = list_of(m, in)}, 0);
}

/* Several threads may report at once; any of their reports will do. */
static void report_fault(const machine *m, int64_t position, int64_t extent) {
    _Atomic int64_t *cell = m->job->buffers[m->program->fault_buffer].data;
    const int64_t report[] = {m->job->words[m->program->word_count - 1], position, extent};
    for (int i = 0; i < LENGTH(report); i++) atomic_store_explicit(&cell[i], report[i], memory_order_relaxed);
}

void machine_pick(const machine *m, const instruction *in, result *own) {
    const operand from = m->results[in->step.a].value;
    const int64_t *positions = from.data, extent = word(m, in->step.x),
                  count = from.step ? (int64_t)m->count : 1;
    const int64_t wrap = in->step.op == BOUNDS_CHECK ? extent : 0;
    int64_t *list = list_of(m, in);
    const bool any_outside = m->loops->clamp(list, positions, wrap, extent - 1, (size_t)count);
    for (int64_t i = 0; wrap && any_outside && i < count; i++)
        if (positions[i] < -extent || positions[i] >= extent) report_fault(m, positions[i], extent);
    set_index(own, from.step ? (address){.list = list} : (address){.base = list[0]}, 0);
}
