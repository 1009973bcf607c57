/* FFTW's plans for single lines, and the arithmetic that follows them. */
#include "fft/lines.h"

#include "backends/cpu/queue.h"
#include "backends/cpu/room.h"
#include "base/util.h"
#include "fft/planner.h"
#include "vendor/fftw.h"

#include <math.h>
#include <stdlib.h>

/* A plan's tables grow with its length, so the lengths are bounded too. */
enum { MOST_PLANS = 256, MOST_POINTS = 1 << 24 };

/* Address space for FFTW's code, and for what it takes whatever the length. */
enum { CODE_BYTES = 8 << 20, BASE_BYTES = 2 << 20 };

#define FIELD(result, name, parameters) result(*name) parameters;
typedef struct functions {
    FFTW_FUNCTIONS(FIELD, void, void)
} functions;
static functions narrow, wide;

#define NARROW_SYMBOL(result, name, parameters) {"fftwf_" #name, &narrow.name},
library fftw_narrow_library = {
    .name = "FFTW for float32",
    .package = "libfftw3-single3 (in Python, pyfftw), or set KILN_FFTWF to its path",
    .candidates = (const char *const[]){"$KILN_FFTWF", "libfftw3f.so.3", NULL},
    .symbols = (const library_symbol[]){FFTW_FUNCTIONS(NARROW_SYMBOL, , ){NULL, NULL}},
};

#define WIDE_SYMBOL(result, name, parameters) {"fftw_" #name, &wide.name},
library fftw_wide_library = {
    .name = "FFTW for float64",
    .package = "libfftw3-double3 (in Python, pyfftw), or set KILN_FFTW to its path",
    .candidates = (const char *const[]){"$KILN_FFTW", "libfftw3.so.3", NULL},
    .symbols = (const library_symbol[]){FFTW_FUNCTIONS(WIDE_SYMBOL, , ){NULL, NULL}},
};

struct line_transform {
    const functions *fftw;
    line_plan plan;
    fft_kind kind;
    int64_t length;
};

static cache plans;
static int64_t planned_points;

/* Plans are estimated, never timed, so that runs repeat. Then the planner looks at the addresses alone. */
static line_plan new_plan(const line_transform *t, bool is_aligned) {
    static _Alignas(64) char input[64], output[64];
    const line_axis axis = {t->length, 1, 1};
    const unsigned flags = PLAN_BY_ESTIMATE | PLAN_PRESERVES_INPUT | (is_aligned ? 0 : PLAN_UNALIGNED);
    if (t->kind == FFT_FROM_REAL)
        return t->fftw->plan_guru64_dft_r2c(1, &axis, 0, NULL, input, output, flags);
    if (t->kind == FFT_TO_REAL) return t->fftw->plan_guru64_dft_c2r(1, &axis, 0, NULL, input, output, flags);
    return t->fftw->plan_guru64_dft(1, &axis, 0, NULL, input, output, t->kind == FFT_FORWARD ? -1 : 1, flags);
}

static void free_transform(line_transform *t) {
    if (t->plan) t->fftw->destroy_plan(t->plan);
    planned_points -= t->length;
    free(t);
}

/* FFTW has no loops for a larger prime, and makes it a convolution of up to three times its length. */
static int64_t awkward_factor(int64_t length) {
    for (int64_t prime = 2; prime <= 13; prime++)
        while (length % prime == 0) length /= prime;
    return length;
}

/* A bound on what FFTW takes from malloc to plan a line, or to transform it. */
static size_t appetite(int64_t length, bool is_wide) {
    const size_t point = is_wide ? sizeof(complex128) : sizeof(complex64);
    return BASE_BYTES + point * (size_t)(3 * length + 10 * awkward_factor(length));
}

size_t line_transform_appetite(const line_transform *t) { return appetite(t->length, t->fftw == &wide); }

static kn_status make_room(int64_t length) {
    while (plans.count == MOST_PLANS || (plans.count > 2 && planned_points + length > MOST_POINTS)) {
        TRY(cpu_queue_wait(cpu_queue_position(), INFINITY));
        free_transform(cache_evict(&plans));
    }
    return KN_OK;
}

kn_status line_library_load(bool is_wide) {
    library *fftw = is_wide ? &fftw_wide_library : &fftw_narrow_library;
    if (!fftw->loaded) TRY(room_check("FFTW", CODE_BYTES));
    return library_load(fftw);
}

kn_status line_transform_for(fft_kind kind, kn_dtype input_type, int64_t length, bool is_aligned,
                             const line_transform **found) {
    const int64_t key[] = {kind, input_type, length, is_aligned};
    if ((*found = cache_find(&plans, key, sizeof key))) return KN_OK;
    const bool is_wide = dtype_part(input_type) == KN_FLOAT64;
    TRY(make_room(length));
    TRY(line_library_load(is_wide));
    TRY(room_check("FFTW", appetite(length, is_wide)));
    line_transform *t = malloc(sizeof *t);
    if (!t) return FAIL_HOST_MEMORY();
    *t = (line_transform){.fftw = is_wide ? &wide : &narrow, .kind = kind, .length = length};
    planned_points += length;
    const planner_setting programs = planner_enter(is_wide ? "fftw_" : "fftwf_", t->fftw->destroy_plan);
    t->plan = new_plan(t, is_aligned);
    planner_leave(programs);
    const kn_status status =
        t->plan ? cache_add(&plans, key, sizeof key, t)
                : FAIL(KN_ERROR_UNAVAILABLE, "FFTW has no plan for %lld points", (long long)length);
    if (status == KN_OK) *found = t;
    else free_transform(t);
    return status;
}

void line_transform_run(const line_transform *t, void *input, void *output) {
    if (t->kind == FFT_FROM_REAL) t->fftw->execute_dft_r2c(t->plan, input, output);
    else if (t->kind == FFT_TO_REAL) t->fftw->execute_dft_c2r(t->plan, input, output);
    else t->fftw->execute_dft(t->plan, input, output);
}

static inline complex128 times(complex128 a, complex128 b) {
    return (complex128){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Whole quarter turns are taken off exactly, so that the angle's rounding stays small. */
static complex128 turn(int64_t numerator, int64_t denominator) {
    static const complex128 quarters[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    const int64_t whole = llround(4 * (double)numerator / (double)denominator);
    const double angle = M_PI_2 * (double)(4 * numerator - whole * denominator) / (double)denominator;
    return times(quarters[whole & 3], (complex128){cos(angle), sin(angle)});
}

/* Each factor is the product of two that are computed directly, so errors do not build up along the line. */
void line_twiddle(void *line, kn_dtype dtype, int64_t length, int64_t numerator, int64_t denominator) {
    enum { RUN = 32 };
    complex128 within[RUN], *doubles = line;
    complex64 *floats = line;
    for (int k = 0; k < RUN; k++) within[k] = turn(k * numerator, denominator);
    for (int64_t first = 0; first < length; first += RUN) {
        const complex128 start = turn(first * numerator, denominator);
        for (int64_t k = first; k < min_i64(first + RUN, length); k++) {
            const complex128 factor = times(start, within[k - first]);
            if (dtype == KN_COMPLEX128) {
                doubles[k] = times(doubles[k], factor);
            } else {
                const complex128 product = times((complex128){floats[k].re, floats[k].im}, factor);
                floats[k] = (complex64){(float)product.re, (float)product.im};
            }
        }
    }
}

/* Runs of a fixed length are vectorised at any level of optimisation that vectorises. */
#define SCALE(type)                                             \
    do {                                                        \
        type *x = line, *end = x + count, factor = (type)scale; \
        for (; end - x >= 4; x += 4)                            \
            for (int i = 0; i < 4; i++) x[i] *= factor;         \
        for (; x < end; x++) *x *= factor;                      \
    } while (0)

void line_scale(void *line, kn_dtype dtype, int64_t length, double scale) {
    const int64_t count = dtype_is_complex(dtype) ? 2 * length : length;
    if (dtype_part(dtype) == KN_FLOAT32) SCALE(float);
    else SCALE(double);
}
