/* The product of two sparse matrices on the CPU, by Gustavson's method: a row of the result is a sum of b's
 * rows. One pass counts each row's entries and another fills them in. A tree of bits collects a row's
 * columns, and gives them back in order, so nothing is sorted. */
#include "backends/cpu/kernel.h"
#include "base/util.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "sparse/host_indices.h"
#include "sparse/spgemm.h"

enum { LEVELS = 3, LEAST_TERMS_PER_WORKER = 1 << 14, STRIPS_PER_WORKER = 32 };

enum { A_STARTS, A_COLUMNS, B_STARTS, B_COLUMNS, WORK, STARTS, COUNTING_BUFFERS };
enum { A_VALUES = COUNTING_BUFFERS, B_VALUES, ROWS, COLUMNS, VALUES, FILLING_BUFFERS };

typedef struct problem {
    int64_t rows, width, strip_rows, workers,
        work_words; /* each worker has this many words, which begin as 0 */
    int64_t a_is_wide, b_is_wide, is_wide, dtype;
    int64_t batch, a_step, b_step, step; /* from one matrix's values to the next's */
} problem;

/* A bit of each level says whether a word of the level before has any. */
typedef struct column_set {
    uint64_t *levels[LEVELS];
    int64_t top_words;
} column_set;

typedef struct worker {
    problem p;
    const bytes *buffers;
    indices a_starts, a_columns, b_starts, b_columns;
    column_set set;
    /* For each column: */
    int64_t *seen_by; /* the last row to have counted it, from 1 */
    void *sums;
} worker;

static int64_t level_words(int64_t width, int level) { return (width >> 6 * (level + 1)) + 1; }

/* The first words of the workspace count the strips that have been taken, in each pass. */
enum { TICKET_WORDS = 8 };

static worker worker_for(const cpu_job *job, int64_t number) {
    worker w = {.buffers = job->buffers};
    memcpy(&w.p, job->words, sizeof w.p);
    w.a_starts = (indices){w.buffers[A_STARTS].data, w.p.a_is_wide};
    w.a_columns = (indices){w.buffers[A_COLUMNS].data, w.p.a_is_wide};
    w.b_starts = (indices){w.buffers[B_STARTS].data, w.p.b_is_wide};
    w.b_columns = (indices){w.buffers[B_COLUMNS].data, w.p.b_is_wide};
    uint64_t *words = (uint64_t *)w.buffers[WORK].data + TICKET_WORDS + number * w.p.work_words;
    for (int level = 0; level < LEVELS; words += level_words(w.p.width, level++)) w.set.levels[level] = words;
    w.set.top_words = level_words(w.p.width, LEVELS - 1), w.seen_by = (int64_t *)words,
    w.sums = words + w.p.width;
    return w;
}

/* Loops over the terms of a row: entry i of a times entry j of b. */
#define FOR_TERMS(w, row, i, j)                                                                          \
    for (int64_t i = index_at((w).a_starts, row), end = index_at((w).a_starts, (row) + 1); i < end; i++) \
        for (int64_t middle = index_at((w).a_columns, i), j = index_at((w).b_starts, middle),            \
                     last = index_at((w).b_starts, middle + 1);                                          \
             j < last; j++)

/* Loops over the set bits of word `at`, which becomes 0. Each is counted from the level's first. */
#define TAKE_BITS(level, at, bit)                                                       \
    for (uint64_t rest_##bit = (level)[at], bit = (level)[at] = 0;                      \
         rest_##bit && (bit = 64 * (at) + (uint64_t)__builtin_ctzll(rest_##bit), true); \
         rest_##bit &= rest_##bit - 1)

static inline void add_column(const column_set *set, uint64_t column) {
    set->levels[0][column >> 6] |= UINT64_C(1) << (column & 63);
    set->levels[1][column >> 12] |= UINT64_C(1) << (column >> 6 & 63);
    set->levels[2][column >> 18] |= UINT64_C(1) << (column >> 12 & 63);
}

/* Loops over a set's columns in order, and empties it. */
#define TAKE_COLUMNS(set, column)                                                               \
    for (int64_t top = 0; top < (set).top_words; top++) TAKE_BITS((set).levels[2], top, branch) \
    TAKE_BITS((set).levels[1], branch, leaf) TAKE_BITS((set).levels[0], leaf, column)

static void count_strip(const worker w, int64_t first_row, int64_t end_row) {
    for (int64_t row = first_row; row < end_row; row++) {
        const int64_t first = index_at(w.a_starts, row);
        int64_t count = 0;
        if (index_at(w.a_starts, row + 1) == first + 1) { /* so that an outer product is sized at once */
            const int64_t middle = index_at(w.a_columns, first);
            count = index_at(w.b_starts, middle + 1) - index_at(w.b_starts, middle);
        } else {
            FOR_TERMS(w, row, i, j) {
                int64_t *seen_by = &w.seen_by[index_at(w.b_columns, j)];
                count += *seen_by != row + 1, *seen_by = row + 1;
            }
        }
        ((int64_t *)w.buffers[STARTS].data)[row + 1] = count;
    }
}

#define FILL_STRIP(T)                                                                         \
    for (int64_t matrix = 0; matrix < w.p.batch; matrix++) {                                  \
        const T *a = (T *)w.buffers[A_VALUES].data + matrix * w.p.a_step;                     \
        const T *b = (T *)w.buffers[B_VALUES].data + matrix * w.p.b_step;                     \
        T *restrict sums = w.sums, *values = (T *)w.buffers[VALUES].data + matrix * w.p.step; \
        for (int64_t row = first_row, at = starts[row]; row < end_row; row++) {               \
            FOR_TERMS(w, row, i, j) {                                                         \
                const int64_t column = index_at(w.b_columns, j);                              \
                if (sums[column] == 0) add_column(&w.set, (uint64_t)column);                  \
                sums[column] += a[i] * b[j];                                                  \
            }                                                                                 \
            TAKE_COLUMNS(w.set, column) {                                                     \
                index_set(rows, at, row), index_set(columns, at, (int64_t)column);            \
                values[at++] = sums[column], sums[column] = 0;                                \
            }                                                                                 \
        }                                                                                     \
    }

static void fill_strip(const worker w, int64_t first_row, int64_t end_row) {
    const indices rows = {w.buffers[ROWS].data, w.p.is_wide},
                  columns = {w.buffers[COLUMNS].data, w.p.is_wide};
    const int64_t *starts = w.buffers[STARTS].data;
    switch (w.p.dtype) {
    case KN_FLOAT32: FILL_STRIP(float) break;
    case KN_FLOAT64: FILL_STRIP(double) break;
    case KN_COMPLEX64: FILL_STRIP(float _Complex) break;
    case KN_COMPLEX128: FILL_STRIP(double _Complex) break;
    default: FILL_STRIP(uint64_t) break;
    }
}

/* A task is a worker, which takes strips of rows while there are any. */
static void visit_strips(cpu_job *job, int pass,
                         void (*visit)(worker w, int64_t first_row, int64_t end_row)) {
    _Atomic int64_t *taken = (_Atomic int64_t *)job->buffers[WORK].data + pass;
    for (int64_t number; cpu_job_claim(job, &number);) {
        const worker w = worker_for(job, number);
        for (int64_t first; (first = (*taken)++ * w.p.strip_rows) < w.p.rows;)
            visit(w, first, min_i64(first + w.p.strip_rows, w.p.rows));
    }
}

static void count_rows(cpu_job *job, void *scratch) {
    (void)scratch;
    *(_Atomic int64_t *)job->buffers[STARTS].data = 0;
    visit_strips(job, 0, count_strip);
}

static void fill_rows(cpu_job *job, void *scratch) {
    (void)scratch;
    visit_strips(job, 1, fill_strip);
}

/* Both passes take the buffers before `first_new` as inputs. Their results are the workspace and the rest. */
static kn_status run_pass(kn_device *cpu, launch l, int first_new, const tensor *inputs,
                          const tensor *results) {
    problem p;
    memcpy(&p, l.words, sizeof p);
    l.name = "spgemm", l.blocks = p.workers, l.word_count = sizeof p / sizeof(int64_t);
    buffer *buffers[FILLING_BUFFERS];
    for (int i = 0; i < l.buffer_count; i++)
        buffers[i] = i < first_new ? inputs[i].buffer : results[1 + i - first_new].buffer;
    buffers[WORK] = results->buffer;
    return kernel_launch(cpu, l, buffers, 1U << WORK | ((1U << l.buffer_count) - (1U << first_new)));
}

static kn_status run_counting(kn_device *cpu, const void *words, const tensor *inputs,
                              const tensor *results) {
    static backend_kernel kernel = {count_rows};
    const launch l = {.kernel = &kernel, .buffer_count = COUNTING_BUFFERS, .words = words};
    return run_pass(cpu, l, STARTS, inputs, results);
}

static kn_status run_filling(kn_device *cpu, const void *words, const tensor *inputs, const tensor *results) {
    static backend_kernel kernel = {fill_rows};
    const launch l = {.kernel = &kernel, .buffer_count = FILLING_BUFFERS, .words = words};
    return run_pass(cpu, l, ROWS, inputs, results);
}

static const callee counting = {.name = "spgemm count", .run = run_counting, .never_allocates = true},
                    filling = {.name = "spgemm fill", .run = run_filling, .never_allocates = true};

/* Replaces the workspace among the nodes, and adds `count` new ones from `first_new` on. */
static void call_pass(call *c, const callee *pass, const problem *p, node **nodes, int first_new, int count,
                      const result_type *new_types) {
    if (c->status != KN_OK) return;
    result_type types[1 + FILLING_BUFFERS - ROWS] = {{KN_INT64, 1 + WORK, nodes[WORK]->shape}};
    memcpy(types + 1, new_types, (size_t)count * sizeof *types);
    const call_request r = {.callee = pass,
                            .device = nodes[WORK]->device,
                            .input_count = first_new,
                            .result_count = 1 + count,
                            .inputs = nodes,
                            .results = types,
                            .arguments = p,
                            .argument_bytes = sizeof *p};
    node *results[LENGTH(types)];
    called(c, &r, results);
    nodes[WORK] = results[0];
    for (int i = 0; i < count; i++) nodes[first_new + i] = results[1 + i];
}

/* Counts now, since the result's shape needs it, and leaves the filling pending. */
static void call_passes(call *c, const spgemm *job, problem p, node **nodes) {
    kn_device *cpu = job->a.values->device;
    nodes[WORK] =
        filled(c, cpu, KN_INT64, &(shape){1, {TICKET_WORDS + p.workers * p.work_words}}, weak_int(c, 0));
    call_pass(c, &counting, &p, nodes, STARTS, 1,
              &(result_type){.dtype = KN_INT64, .shape = {1, {p.rows + 1}}});
    nodes[STARTS] = evaluated(c, scanned(c, nodes[STARTS], OP_add, 0));
    p.step = integer_value(c, sliced(c, nodes[STARTS], 0, p.rows, 1, 1));
    if (!evaluated(c, nodes[WORK]) || !product_fits(c, job, job->device, p.step) ||
        !product_fits(c, job, cpu, p.step))
        return;

    const result_type positions = {.dtype = index_dtype_for(max_i64(max_i64(p.rows, job->columns), p.step)),
                                   .shape = {1, {p.step}}},
                      values = {.dtype = (kn_dtype)p.dtype,
                                .shape = shape_with(&job->batch, job->batch.ndim, p.step)};
    p.is_wide = positions.dtype == KN_INT64;
    call_pass(c, &filling, &p, nodes, ROWS, 3, (result_type[]){positions, positions, values});
}

void spgemm_on_host(call *c, spgemm *job) {
    const csr a = job->a, b = job->b;
    kn_device *cpu = a.values->device;
    problem p = {.rows = job->rows,
                 .width = min_i64(job->columns, b.columns->size),
                 .a_is_wide = a.starts->dtype == KN_INT64,
                 .b_is_wide = b.starts->dtype == KN_INT64,
                 .dtype = a.values->dtype,
                 .batch = shape_size(&job->batch),
                 .a_step = step_of(a.values),
                 .b_step = step_of(b.values)};
    node *nodes[FILLING_BUFFERS] = {a.starts, a.columns, b.starts, b.columns, [A_VALUES] = a.values,
                                    b.values};
    /* Columns that outnumber b's entries are renumbered, so that the workspace is no larger than b. */
    node *names = NULL;
    if (p.width < job->columns) {
        sort_last_axis(c, b.columns, false, &names, NULL);
        nodes[B_COLUMNS] = converted(c, insertion_points(c, names, b.columns, false), b.columns->dtype);
    }

    const int64_t likely_terms =
        saturating_product(a.columns->size, divide_up(b.columns->size, b.starts->size - 1));
    p.workers = clamp_i64(likely_terms / LEAST_TERMS_PER_WORKER, 1, min_i64(cpu->facts.processors, p.rows));
    p.strip_rows = divide_up(p.rows, p.workers * STRIPS_PER_WORKER);
    p.work_words = p.width + divide_up(p.width * dtype_bytes(a.values->dtype), sizeof(uint64_t));
    for (int level = 0; level < LEVELS; level++) p.work_words += level_words(p.width, level);
    p.work_words = round_up(p.work_words, TICKET_WORDS); /* a cache line */

    BEGIN_NESTED_CALL(passes, c); /* which lets go of the workspace, so that the filling takes it over */
    call_passes(passes, job, p, nodes);
    for (int i = STARTS; i < FILLING_BUFFERS; i++)
        nodes[i] = passes->status == KN_OK ? call_hold(c, node_retain(nodes[i])) : NULL;
    if (call_end(passes) != KN_OK) c->status = passes->status;
    /* A result that stayed pending would keep the workspace in use. */
    for (int i = ROWS; i < FILLING_BUFFERS; i++) nodes[i] = evaluated(c, nodes[i]);
    job->result =
        (csr){nodes[STARTS], names ? taken(c, names, nodes[COLUMNS], 0) : nodes[COLUMNS], nodes[VALUES]};
    job->result_rows = nodes[ROWS];
}
