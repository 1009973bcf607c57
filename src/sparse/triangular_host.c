/* Solving triangular systems on the CPU, by substitution. Threads share the right-hand sides. */
#include "backends/cpu/kernel.h"
#include "base/util.h"
#include "sparse/host_indices.h"
#include "sparse/triangular.h"

/* A row's entries on the near side of its diagonal: from `first`, in steps of `step`, up to `end`. The
 * diagonal is at `end` if it is stored. The unknown that was found last comes last. */
typedef struct row_part {
    int64_t first, step, end;
    bool has_diagonal;
} row_part;

static inline row_part part_of(indices starts, indices columns, int64_t row, bool upper) {
    const int64_t step = upper ? -1 : 1, first = index_at(starts, row + upper) - upper,
                  limit = index_at(starts, row + !upper) - upper;
    int64_t end = limit; /* already right, but for the diagonal, if the matrix is triangular */
    while (end != first && (index_at(columns, end - step) - row) * step >= 0) end -= step;
    return (row_part){first, step, end, end != limit && index_at(columns, end) == row};
}

/* Gives the first row with a zero on the diagonal, if there is one. */
#define DEFINE_SOLVE(name, T)                                                                      \
    static uint64_t name(const solve_words w, const bytes *buffers, int64_t system) {              \
        const indices starts = {buffers[SOLVE_STARTS].data, w.is_wide},                            \
                      columns = {buffers[SOLVE_COLUMNS].data, w.is_wide};                          \
        const int64_t matrix = system / w.strips, left = system % w.strips * w.width,              \
                      width = min_i64(w.width, w.k - left), offset = matrix * w.rows * w.k + left; \
        const T *values = (T *)buffers[SOLVE_VALUES].data + matrix * w.values_step;                \
        const T *b = (T *)buffers[SOLVE_B].data + offset;                                          \
        T *x = (T *)buffers[SOLVE_X].data + offset;                                                \
        uint64_t zero_at = UINT64_MAX;                                                             \
        for (int64_t done = 0; done < w.rows; done++) {                                            \
            const int64_t row = w.upper ? w.rows - 1 - done : done;                                \
            const row_part p = part_of(starts, columns, row, w.upper);                             \
            const T diagonal = w.unit_diagonal ? 1 : p.has_diagonal ? values[p.end] : 0;           \
            if (diagonal == 0 && (uint64_t)row < zero_at) zero_at = (uint64_t)row;                 \
            int64_t j = 0;                                                                         \
            for (; j + 8 <= width; j += 8) SOLVE_COLUMNS_AT(T, j, 8)                               \
            for (; j < width; j++) SOLVE_COLUMNS_AT(T, j, 1)                                       \
        }                                                                                          \
        return zero_at;                                                                            \
    }

/* The count is a constant, so the sums stay in registers. */
#define SOLVE_COLUMNS_AT(T, j, count)                                                 \
    {                                                                                 \
        T rest[count];                                                                \
        for (int u = 0; u < (count); u++) rest[u] = b[row * w.k + (j) + u];           \
        for (int64_t i = p.first; i != p.end; i += p.step) {                          \
            const T value = values[i], *known = x + index_at(columns, i) * w.k + (j); \
            for (int u = 0; u < (count); u++) rest[u] -= value * known[u];            \
        }                                                                             \
        for (int u = 0; u < (count); u++)                                             \
            x[row * w.k + (j) + u] = w.unit_diagonal ? rest[u] : rest[u] / diagonal;  \
    }

DEFINE_SOLVE(solve_float32, float)
DEFINE_SOLVE(solve_float64, double)
DEFINE_SOLVE(solve_complex64, float _Complex)
DEFINE_SOLVE(solve_complex128, double _Complex)

static void solve_systems(cpu_job *job, void *scratch) {
    static uint64_t (*const solvers[])(solve_words, const bytes *, int64_t) = {
        solve_float32, solve_float64, solve_complex64, solve_complex128};
    (void)scratch;
    solve_words w;
    memcpy(&w, job->words, sizeof w);
    _Atomic uint64_t *first_zero = (_Atomic uint64_t *)job->buffers[SOLVE_STATE].data + 1;
    for (int64_t system; cpu_job_claim(job, &system);) {
        const uint64_t row = solvers[w.dtype - KN_FLOAT32](w, job->buffers, system);
        for (uint64_t least = *first_zero;
             row < least && !atomic_compare_exchange_weak(first_zero, &least, row);) {
        }
    }
}

backend_kernel triangular_on_host = {solve_systems};
