/* Accesses with a short stride, made as whole vectors and shuffles.
 *
 * W rows of s columns fill s vectors. Transposing them takes place q from place q s modulo s W - 1, and the
 * way back from place q W. Since s W is 1 there, either is a run of perfect shuffles, which double or halve
 * each place and need just two vectors for each that they give. */
#include "codegen/vector_writer.h"

#include "backends/cpu/loops.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>

/* Beyond this stride, shuffling a lone column together costs more than loading its lanes. */
enum { WIDEST_LONE_STRIDE = 4, MOST_COLUMNS = 64 };

/* An index as another, or none, plus what is known when it is compiled. */
typedef struct split_index {
    int root;
    int64_t offset;
} split_index;

static split_index split(const vector_plan *p, int index) {
    if (index == NO_STEP) return (split_index){NO_STEP, 0};
    const step *s = &p->nest->steps[index = p->steps[index].source];
    if (s->kind == STEP_LITERAL) return (split_index){NO_STEP, s->x};
    if ((s->kind != STEP_OFFSET && s->kind != STEP_SCALE) || slot_varies(p, s->x))
        return (split_index){index, 0};
    const int64_t x = constant_of(p, s->x);
    if (s->kind == STEP_OFFSET) return (split_index){NO_STEP, x};
    const split_index a = split(p, s->a), b = split(p, s->b);
    if (a.root == NO_STEP) return (split_index){b.root, a.offset * x + b.offset};
    return x == 1 && b.root == NO_STEP ? (split_index){a.root, a.offset + b.offset} : (split_index){index, 0};
}

/* 0 unless the step is an access that vectors can be shuffled for. */
static int64_t stride_of(const vector_plan *p, int i) {
    const step *s = &p->nest->steps[i];
    if ((s->kind != STEP_LOAD && s->kind != STEP_STORE) || s->dtype == KN_BOOL ||
        !fills_register(p, s->dtype))
        return 0;
    const step_plan *address = &p->steps[p->steps[s->a].source];
    return address->variation == LINEAR ? address->slope : 0;
}

/* Whether it can be made at the same time as its neighbours. */
static bool can_move(const vector_plan *p, const step *s) {
    if (s->kind == STEP_LOAD) return s->x >= p->nest->output_count;
    return s->op == OP_where && s->c == NO_STEP && !p->changes_what_it_reads;
}

/* Only a full set will do: the memory of a column that is left out may not be there, or not be ours. */
static void find_set_from(vector_plan *p, int first) {
    const step *steps = p->nest->steps, *own = &steps[first];
    const int64_t stride = stride_of(p, first);
    if (stride < 2 || stride > MOST_COLUMNS || p->steps[first].columns || !can_move(p, own)) return;
    const split_index from = split(p, own->a);
    int members[MOST_COLUMNS], count = 0;
    int64_t lowest = from.offset;
    for (int i = first; i < p->nest->step_count && count < stride; i++) {
        if (steps[i].kind == STEP_LOOP || steps[i].kind == STEP_END) return;
        if (stride_of(p, i) != stride || steps[i].kind != own->kind || steps[i].x != own->x) continue;
        const split_index at = split(p, steps[i].a);
        if (at.root == from.root && llabs(at.offset - from.offset) < stride && !p->steps[i].columns &&
            p->steps[i].sweep == p->steps[first].sweep && can_move(p, &steps[i]))
            members[count++] = i, lowest = min_i64(lowest, at.offset);
    }
    uint64_t present = 0;
    for (int j = 0; j < count; j++) {
        const int64_t column = split(p, steps[members[j]].a).offset - lowest;
        if (column < stride) present |= 1ULL << column;
    }
    if (present != UINT64_MAX >> (MOST_COLUMNS - stride)) return;
    for (int j = 0; j < count; j++) {
        step_plan *member = &p->steps[members[j]];
        member->columns = count, member->column = (int)(split(p, steps[members[j]].a).offset - lowest);
        member->mover = own->kind == STEP_LOAD ? first : members[count - 1];
    }
}

void find_column_sets(vector_plan *p) {
    for (int i = 0; i < p->nest->step_count; i++) find_set_from(p, i);
}

bool is_shuffled(const vector_plan *p, int i) {
    const int64_t stride = stride_of(p, i);
    return p->steps[i].columns || (p->nest->steps[i].kind == STEP_LOAD && stride && stride != 1 &&
                                   llabs(stride) <= min_i64(WIDEST_LONE_STRIDE, p->width / 2));
}

/* The vectors of one stage, which are named c<step>_<copy>_<stage>_<place>. */
typedef struct stage {
    int step, copy, number;
} stage;

static void write_name(const vector_writer *w, stage of, int place) {
    text_add(w->out, "c%d_%d_%d_%d", of.step, of.copy, of.number, place);
}

static void begin_definition(const vector_writer *w, stage of, int place) {
    text_add(w->out, "const %s ", kn_dtype_name(step_at(w, of.step)->dtype));
    write_name(w, of, place), text_add(w->out, " = ");
}

/* An expression with those of the stage's elements, and with one shuffle for each vector after the first. */
static void write_shuffles(const vector_writer *w, stage from, const int *places) {
    const int width = w->plan->width;
    int sources[STRIP], count = 0;
    for (int lane = 0; lane < width; lane++) {
        int j = 0;
        while (j < count && sources[j] != places[lane] / width) j++;
        if (j == count) sources[count++] = places[lane] / width;
    }
    if (count == 1) sources[count++] = sources[0];
    for (int j = 1; j < count; j++)
        text_add(w->out, "SHUFFLE(%s, ", kn_dtype_name(step_at(w, from.step)->dtype));
    write_name(w, from, places[0] / width);
    for (int j = 1; j < count; j++) {
        text_add(w->out, ", "), write_name(w, from, sources[j]);
        for (int lane = 0; lane < width; lane++) {
            const int source = places[lane] / width, within = places[lane] % width;
            text_add(w->out, ", %d",
                     j == 1 && source == sources[0] ? within
                     : source == sources[j]         ? width + within
                                                    : lane);
        }
        text_add(w->out, ")");
    }
}

/* Each stage takes place q from place q factor. */
typedef struct route {
    int stages, factor;
} route;

/* A few columns are quicker to take straight from all the vectors. */
static route route_of(const vector_writer *w, int i) {
    const int width = w->plan->width, count = plan_at(w, i)->columns;
    const bool loads = step_at(w, i)->kind == STEP_LOAD, by_count = count < width && !(count & (count - 1));
    const int stages = __builtin_ctz((unsigned)(by_count ? count : width));
    if (count - 1 <= stages) return (route){1, loads ? count : width};
    return (route){stages, by_count == loads ? 2 : count * width / 2};
}

static void write_transposition(const vector_writer *w, stage from) {
    const int width = w->plan->width, count = plan_at(w, from.step)->columns, size = count * width;
    for (const route r = route_of(w, from.step); from.number < r.stages; from.number++)
        for (int j = 0; j < count; j++) {
            int places[STRIP] = {0};
            for (int lane = 0, q = j * width; lane < width; lane++, q++)
                places[lane] = q >= size - 1 ? q : q * r.factor % (size - 1);
            begin_definition(w, (stage){from.step, from.copy, from.number + 1}, j);
            write_shuffles(w, from, places), text_add(w->out, ";\n");
        }
}

static void write_vector_at(const vector_writer *w, int i, const char *element, int64_t offset) {
    text_add(w->out, "AT(%s, &%s + %" PRId64 ")", kn_dtype_name(step_at(w, i)->dtype), element, offset);
}

/* The last vector is moved back, to end with the last element that is wanted. */
static void write_lone_load(const vector_writer *w, stage loaded, const char *element, const char *name) {
    const int width = w->plan->width, stride = (int)stride_of(w->plan, loaded.step);
    const int lowest = stride < 0 ? (width - 1) * stride : 0, span = (width - 1) * abs(stride) + 1,
              last = (span - 1) / width;
    int places[STRIP] = {0};
    for (int j = 0; j <= last; j++) {
        begin_definition(w, loaded, j);
        write_vector_at(w, loaded.step, element, lowest + (j < last ? j * width : span - width));
        text_add(w->out, ";\n");
    }
    for (int lane = 0; lane < width; lane++) {
        const int at = lane * stride - lowest;
        places[lane] = at < last * width ? at : at + (last + 1) * width - span;
    }
    text_add(w->out, "const %s %s = ", kn_dtype_name(step_at(w, loaded.step)->dtype), name);
    write_shuffles(w, loaded, places), text_add(w->out, ";\n");
}

void write_shuffled_load(const vector_writer *w, int i, int copy, const char *element, const char *name) {
    const step_plan *own = plan_at(w, i);
    const stage loaded = {i, copy, 0};
    if (!own->columns) {
        write_lone_load(w, loaded, element, name);
        return;
    }
    if (own->mover == i) {
        for (int j = 0; j < own->columns; j++) {
            begin_definition(w, loaded, j), write_vector_at(w, i, element, j * w->plan->width - own->column);
            text_add(w->out, ";\nPREFETCH_AHEAD("), write_vector_at(w, i, element, j * w->plan->width);
            text_add(w->out, ");\n");
        }
        write_transposition(w, loaded);
    }
    text_add(w->out, "const %s %s = ", kn_dtype_name(step_at(w, i)->dtype), name);
    write_name(w, (stage){own->mover, copy, route_of(w, i).stages}, own->column), text_add(w->out, ";\n");
}

void write_shuffled_store(const vector_writer *w, int i, int copy, const char *element, const char *value) {
    const step_plan *own = plan_at(w, i);
    const stage columns = {own->mover, copy, 0};
    begin_definition(w, columns, own->column), text_add(w->out, "%s;\n", value);
    if (own->mover != i) return;
    write_transposition(w, columns);
    const stage last = {i, copy, route_of(w, i).stages};
    for (int j = 0; j < own->columns; j++) {
        write_vector_at(w, i, element, j * w->plan->width - own->column);
        text_add(w->out, " = "), write_name(w, last, j), text_add(w->out, ";\n");
    }
}
