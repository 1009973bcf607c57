/* Random loops. Every turn starts from one seed, and so does the same operations on the state. */
#include "programs/generator.h"

enum { MOST_STATES = 3, TABLE_ROWS = 7, TABLE_SLOT = SLOTS - 1 };

typedef struct loop {
    uint64_t seed;
    int states, statements;                                              /* the state is in the first slots */
    int turns_between_copies, turns_between_probes, turns_between_reads; /* or 0 for never */
} loop;

static value *random_state(const loop *l) { return &program.slots[random_below(l->states)]; }

/* Something of x's shape, or that broadcasts to it. */
static value *random_term(const loop *l, value *x) {
    switch (random_below(8)) {
    case 0:
    case 1: return random_neighbours(random_state(l));
    case 2: return random_state(l);
    case 3: return random_run(&program.slots[TABLE_SLOT], &x->host.shape);
    case 4: return partner_of(x, false);
    default: return random_scalar(x->host.dtype);
    }
}

/* The state depends on all of its past, and neither settles nor overflows. */
static void advance_state(const loop *l, value *state) {
    const kn_dtype dtype = state->host.dtype;
    value *x = random_state(l);
    for (int64_t count = 1 + random_below(4); count > 0; count--)
        x = one_in(6) ? random_unary(x) : random_binary(x, random_term(l, x));
    if (!is_exact(dtype)) { /* through an integer, which has no NaN or infinity */
        x = cast(cast(x, KN_INT8), dtype);
        x = function_of(ADD, function_of(MULTIPLY, state, weak(dtype, 0.5)), x);
    } else {
        x = function_of(ADD, function_of(MULTIPLY, state, weak(dtype, 3)), cast(x, dtype));
    }
    keep_in(state, x);
}

static bool is_due(int turns_between) {
    return turns_between && program.turn % turns_between == turns_between - 1;
}

static void run_turn(const loop *l) {
    random_seed(l->seed);
    for (int i = 0; i < l->statements; i++) {
        if (i && one_in(3)) random_write(random_state(l));
        else advance_state(l, random_state(l));
        end_step();
    }
    value *x = random_state(l);
    if (is_due(l->turns_between_copies)) remember(x);
    if (is_due(l->turns_between_probes))
        remember(one_in(2) ? random_run(x, &(extents){0}) : random_reduction(x, false));
    if (is_due(l->turns_between_reads)) random_read(x);
    end_step();
}

/* Reads as one array the entries of the history that are like its last. */
static void read_history_stacked(void) {
    const dense *last = &program.history[program.history_count - 1].host;
    value *alike[MOST_HISTORY];
    int count = 0;
    for (value *x = program.history; x < program.history + program.history_count; x++)
        if (x->host.dtype == last->dtype && x->host.shape.ndim == last->shape.ndim &&
            memcmp(x->host.shape.of, last->shape.of, (size_t)last->shape.ndim * sizeof(int64_t)) == 0)
            alike[count++] = x;
    if (last->shape.ndim < MOST_DIMS) random_read(stacked(alike, count, 0));
    end_step();
}

static void make_state(const loop *l) {
    extents shape = program.latest->host.shape;
    if (!shape.ndim || !program.latest->host.size)
        shape = (extents){1, {random_extent(program.most_elements)}};
    const kn_dtype dtype = ONE_OF(kn_dtype, KN_FLOAT32, KN_FLOAT32, KN_FLOAT64, KN_INT32, KN_INT64, KN_UINT8);
    for (int i = 0; i < l->states; i++) keep_in(&program.slots[i], input(dtype, &shape));
    const int64_t spare = extents_size(&shape) < 10000 ? TABLE_ROWS * extents_size(&shape) : 100;
    keep_in(&program.slots[TABLE_SLOT], input(dtype, &(extents){1, {extents_size(&shape) + spare}}));
    program.latest = program.slots;
    end_step();
}

void random_loop(int most_turns) {
    loop l = {.seed = random_bits()};
    l.states = 1 + (int)random_below(MOST_STATES);
    l.statements = 1 + (int)random_below(4);
    l.turns_between_copies = ONE_OF(int, 0, 0, 0, 1, 10, 37);
    l.turns_between_probes = ONE_OF(int, 0, 0, 1, 1, 7);
    l.turns_between_reads = ONE_OF(int, 0, 0, 0, 1, 5, 60);
    const int turns = most_turns - (int)random_below(most_turns * 3 / 4);
    const uint64_t afterwards = random_bits();
    program.is_in_loop = true;
    make_state(&l);
    for (; program.turn < turns; program.turn++) {
        list_line(" turn %d of %d, with a copy every %d, a probe every %d and a read every %d\n",
                  program.turn, turns, l.turns_between_copies, l.turns_between_probes, l.turns_between_reads);
        run_turn(&l);
    }
    program.is_in_loop = false, program.turn = 0;
    list_line(" after the loop\n");
    random_seed(afterwards);
    if (program.history_count && one_in(2)) read_history_stacked();
}
