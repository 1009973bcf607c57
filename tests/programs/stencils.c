/* Seeded random stencils, whose loops on the default device must give the bits of the CPU's steps. */
#include "programs/run.h"

enum { MOST_FIELDS = 3, STEPS = 17, MOST_AXES = 4 };

typedef struct simulation {
    uint64_t seed;
    kn_dtype dtype;
    int field_count, ndim, component_axis; /* the last is -1 if every axis is the grid's */
    int64_t shape[MOST_AXES];
    kn_scope *scope;
    kn_array *fields[MOST_FIELDS + 1]; /* the last is a coefficient, which no step changes */
} simulation;

static bool one_in(int n) { return random_below(n) == 0; }

static int any_grid_axis(const simulation *m) {
    int axis = m->component_axis;
    while (axis == m->component_axis) axis = (int)random_below(m->ndim);
    return axis;
}

/* It takes the whole of every other axis. */
static int along(int axis, kn_subscript own, kn_subscript *all) {
    for (int d = 0; d < axis; d++) all[d] = KN_ALL;
    all[axis] = own;
    return axis + 1;
}

static kn_array *part_of(const simulation *m, kn_array *x, int axis, kn_subscript own) {
    kn_subscript all[MOST_AXES];
    return kn_index(m->scope, x, along(axis, own, all), all);
}

static kn_array *mixed(const simulation *m, kn_array *a, kn_array *b) {
    kn_scope *t = m->scope;
    if (one_in(6)) return kn_maximum(t, a, b);
    if (m->dtype == KN_INT32 || m->dtype == KN_UINT8)
        return one_in(2) ? kn_add(t, a, b) : kn_subtract(t, a, b);
    return kn_add(t, kn_multiply(t, a, kn_float(t, 0.625)), kn_multiply(t, b, kn_float(t, 0.375)));
}

static kn_array *padded(const simulation *m, kn_array *x, int axis) {
    static const kn_pad_mode modes[] = {KN_PAD_CONSTANT, KN_PAD_EDGE, KN_PAD_REFLECT, KN_PAD_WRAP};
    if (one_in(2))
        return kn_concat(
            m->scope,
            KN_ARRAYS(part_of(m, x, axis, KN_RANGE(-1, KN_NONE)), x, part_of(m, x, axis, KN_RANGE(1, 2))),
            axis);
    int64_t widths[MOST_AXES][2] = {{0}};
    widths[axis][0] = widths[axis][1] = 1;
    return kn_pad(m->scope, x, 2 * m->ndim, *widths, KN_PAD(.mode = modes[random_below(COUNT_OF(modes))]));
}

/* An array of the grid's shape, which depends on some field nearby. */
static kn_array *neighbourhood(const simulation *m) {
    kn_array *x = m->fields[random_below(m->field_count + one_in(3))];
    const int axis = any_grid_axis(m), other_axis = any_grid_axis(m);
    switch (random_below(6)) {
    case 0: return x;
    case 1:
        return kn_roll(m->scope, x, 2, (const int64_t[]){1, random_below(5) - 2},
                       (const int64_t[]){axis, other_axis});
    case 2: return mixed(m, x, part_of(m, m->fields[m->field_count], axis, KN_RANGE(3, 4)));
    case 3:
        if (m->component_axis < 0)
            return kn_roll(m->scope, neighbourhood(m), KN_INTS(-1), &(const int64_t){axis});
        return kn_flip(m->scope, x, KN_INTS(m->component_axis));
    default: {
        kn_array *wide = padded(m, x, axis);
        kn_array *faces =
            mixed(m, part_of(m, wide, axis, KN_RANGE(1, KN_NONE)), part_of(m, wide, axis, KN_RANGE(0, -1)));
        return mixed(m, part_of(m, faces, axis, KN_RANGE(1, KN_NONE)),
                     part_of(m, faces, axis, KN_RANGE(0, -1)));
    }
    }
}

static void write_interior(const simulation *m, kn_array *field) {
    int64_t margins[MOST_AXES][2];
    kn_subscript inside[MOST_AXES], moved[MOST_AXES];
    for (int d = 0; d < m->ndim; d++) {
        for (int side = 0; side < 2; side++) margins[d][side] = d == m->component_axis ? 0 : random_below(3);
        inside[d] = KN_RANGE(margins[d][0], m->shape[d] - margins[d][1]);
    }
    kn_array *value = kn_index(m->scope, field, m->ndim, inside);
    for (int64_t left = 1 + random_below(3); left--;) {
        for (int d = 0; d < m->ndim; d++) {
            const int64_t by = random_below(margins[d][0] + margins[d][1] + 1) - margins[d][0];
            moved[d] = KN_RANGE(inside[d].start + by, inside[d].stop + by);
        }
        value =
            mixed(m, value, kn_index(m->scope, m->fields[random_below(m->field_count + 1)], m->ndim, moved));
    }
    assert_ok(kn_assign(field, m->ndim, inside, value));
}

/* A fixed, mirrored or periodic boundary, or a source in one cell. */
static void write_little(const simulation *m, kn_array *field) {
    kn_subscript place[MOST_AXES];
    if (one_in(4)) {
        for (int d = 0; d < m->ndim; d++) place[d] = KN_AT(random_below(m->shape[d]));
        assert_ok(
            kn_assign(field, m->ndim, place,
                      kn_add(m->scope, kn_index(m->scope, field, m->ndim, place), kn_int(m->scope, 1))));
        return;
    }
    const int axis = any_grid_axis(m), count = along(axis, KN_AT(one_in(2) ? 0 : -1), place);
    kn_array *value = one_in(3) ? kn_int(m->scope, 1) : part_of(m, field, axis, KN_AT(one_in(2) ? 1 : -2));
    assert_ok(kn_assign(field, count, place, value));
}

static kn_status take_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                           void *context) {
    (void)key;
    simulation *m = context;
    random_seed(m->seed), m->scope = scope;
    for (int i = 0; i <= m->field_count; i++) m->fields[i] = kn_copy(scope, inputs[i]);
    for (int i = 0; i < m->field_count; i++) {
        if (one_in(2)) write_interior(m, m->fields[i]);
        else m->fields[i] = mixed(m, m->fields[i], neighbourhood(m));
        for (int64_t left = random_below(3); left--;) write_little(m, m->fields[i]);
    }
    const int turn = (int)random_below(m->field_count);
    for (int i = 0; i < m->field_count; i++) outputs[i] = m->fields[(i + turn) % m->field_count];
    return KN_OK;
}

static simulation choose_simulation(uint64_t seed, int64_t cells) {
    static const kn_dtype types[] = {KN_FLOAT32, KN_FLOAT32, KN_FLOAT32, KN_FLOAT64,
                                     KN_INT32,   KN_UINT8,   KN_FLOAT16};
    random_seed(seed);
    simulation m = {.seed = ~seed, .dtype = types[random_below(COUNT_OF(types))], .component_axis = -1};
    m.field_count = 1 + (int)random_below(MOST_FIELDS);
    const int grid_axes = one_in(2) ? 2 : 1 + (int)random_below(3);
    m.ndim = grid_axes + one_in(4);
    if (m.ndim > grid_axes) m.component_axis = one_in(3) ? grid_axes : 0;
    const int64_t unit = one_in(2) ? 4 : 1;
    for (int d = 0; d < m.ndim; d++) {
        const double side = fmax(20, pow((double)cells, 1.0 / grid_axes) * (0.4 + random_fraction()));
        m.shape[d] = d == m.component_axis ? 2 + random_below(2) : (int64_t)side / unit * unit;
    }
    return m;
}

static bool loop_shares_launches(simulation m) {
    kn_device *cpu = NULL;
    assert_ok(kn_device_open("cpu", &cpu));
    kn_array *inputs[MOST_FIELDS + 1], *expected[MOST_FIELDS + 1], *results[MOST_FIELDS];
    for (int i = 0; i <= m.field_count; i++) {
        inputs[i] = random_array(m.dtype, m.ndim, m.shape, 0, 100);
        expected[i] = kn_to_device(s, inputs[i], cpu);
    }
    for (int step = 0; step < STEPS; step++) {
        take_step(s, expected, (kn_key){0}, expected, &m);
        assert_ok(kn_eval(m.field_count, expected));
    }
    const kn_stats before = stats_now();
    assert_ok(kn_loop(s, take_step, STEPS, m.field_count + 1, inputs, m.field_count, results,
                      KN_LOOP(.context = &m)));
    assert_ok(kn_eval(m.field_count, results));
    const bool shares = RISE(before, launches) < STEPS;
    for (int i = 0; i < m.field_count; i++) assert_same(results[i], expected[i]);
    kn_scope_clear(s);
    return shares;
}

int run_stencils(int count, int64_t cells) {
    const char *only = getenv("KILN_TEST_SEED"), *start = only ? only : getenv("KILN_TEST_FIRST_SEED");
    const uint64_t first = start ? strtoull(start, NULL, 10) : 0;
    int sharing = 0;
    for (uint64_t seed = first; seed < first + (only ? 1 : (uint64_t)count); seed++) {
        describe_case("seed %llu", (unsigned long long)seed);
        sharing += loop_shares_launches(choose_simulation(seed, cells));
    }
    print_message("%d of %d loops took fewer launches than steps\n", sharing, count);
    return sharing;
}
