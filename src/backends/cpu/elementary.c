/* Finds the fastest loop for an elementary function: our own polynomial, else glibc's vector library, else
 * the scalar C library. Compiled once per instruction set. */
#include "backends/cpu/elementary.h"

#include "base/util.h"

#include <math.h>

typedef void (*any_function)(void);

typedef struct library_function {
    const char *name; /* NULL for an op that the C library does not compute */
    int arity;
    any_function float32, float64;
} library_function;

#define OP(op, operand_count, rule, forms) {.arity = operand_count, forms},
#define HIDDEN OP
#define LIBRARY(stem) .name = #stem, .float32 = (any_function)stem##f, .float64 = (any_function)stem
#define BOOLEAN(form)
#define INTEGER(form)
#define SIGNED(form)
#define UNSIGNED(form)
#define NARROW(form)
#define REAL(form)
#define SINGLE(form)
#define DOUBLE(form)
#define MOSTLY_B(limit, single, wide)
#define FLOAT64(form)
#define COMPLEX(form)
#define COMPLEX128(form)
static const library_function library_functions[] = {
#include "ir/op_table.h"
};

/* Element i of an operand lies at i & index_mask(operand). */
static inline size_t index_mask(operand in) { return in.step ? SIZE_MAX : STRIP - 1; }

/* Defines two loops that call self->function on one element at a time. */
#define SCALAR_LOOPS(unary, binary, T)                                                             \
    static void unary(const elementary *self, void *out, const operand *in, size_t count) {        \
        T (*function)(T) = (T(*)(T))self->function;                                                \
        const T *a = in[0].data;                                                                   \
        size_t a_mask = index_mask(in[0]);                                                         \
        for (size_t i = 0; i < count; i++) ((T *)out)[i] = function(a[i & a_mask]);                \
    }                                                                                              \
    static void binary(const elementary *self, void *out, const operand *in, size_t count) {       \
        T (*function)(T, T) = (T(*)(T, T))self->function;                                          \
        const T *a = in[0].data, *b = in[1].data;                                                  \
        size_t a_mask = index_mask(in[0]), b_mask = index_mask(in[1]);                             \
        for (size_t i = 0; i < count; i++) ((T *)out)[i] = function(a[i & a_mask], b[i & b_mask]); \
    }
SCALAR_LOOPS(run_scalar_unary_f32, run_scalar_binary_f32, float)
SCALAR_LOOPS(run_scalar_unary_f64, run_scalar_binary_f64, double)

static elementary find_scalar(const library_function *f, kn_dtype dtype) {
    if (dtype == KN_FLOAT32)
        return (elementary){f->arity == 1 ? run_scalar_unary_f32 : run_scalar_binary_f32, f->float32};
    return (elementary){f->arity == 1 ? run_scalar_unary_f64 : run_scalar_binary_f64, f->float64};
}

#if (defined(__AVX2__) && defined(__FMA__)) || defined(__aarch64__)

#include "backends/cpu/vectors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { FLOAT_LANES = sizeof(floats) / sizeof(float), DOUBLE_LANES = sizeof(doubles) / sizeof(double) };

/* Our polynomials */

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Replaces the results of huge angles. The others stay as they are, so none depends on its neighbours. */
__attribute__((cold, noinline)) static void redo_huge_angles(float *out, const float *in, size_t count,
                                                             float (*exact)(float)) {
    for (size_t i = 0; i < count && i < FLOAT_LANES; i++)
        if (fabsf(in[i]) > LARGEST_ANGLE) out[i] = exact(in[i]);
}

/* `for_huge_angles` is NULL if the polynomial covers every float. */
ALWAYS_INLINE void run_polynomial(float *out, operand in, size_t count, floats (*polynomial)(floats),
                                  float (*for_huge_angles)(float)) {
    size_t mask = index_mask(in);
    for (size_t i = 0; i < count; i += FLOAT_LANES) {
        const float *from = (const float *)in.data + (i & mask);
        floats x;
        memcpy(&x, from, sizeof x);
        floats y = polynomial(x);
        memcpy(out + i, &y, sizeof y);
        if (for_huge_angles && any_above(magnitude(x), LARGEST_ANGLE))
            redo_huge_angles(out + i, from, count - i, for_huge_angles);
    }
}

static void run_exp(const elementary *self, void *out, const operand *in, size_t count) {
    (void)self;
    run_polynomial(out, in[0], count, vector_exp, NULL);
}

static void run_tanh(const elementary *self, void *out, const operand *in, size_t count) {
    (void)self;
    run_polynomial(out, in[0], count, vector_tanh, NULL);
}

static void run_log(const elementary *self, void *out, const operand *in, size_t count) {
    (void)self;
    run_polynomial(out, in[0], count, vector_log, NULL);
}

static void run_sin(const elementary *self, void *out, const operand *in, size_t count) {
    (void)self;
    run_polynomial(out, in[0], count, vector_sin, sinf);
}

static void run_cos(const elementary *self, void *out, const operand *in, size_t count) {
    (void)self;
    run_polynomial(out, in[0], count, vector_cos, cosf);
}

static elementary find_polynomial(const char *name) {
    if (strcmp(name, "exp") == 0) return (elementary){.run = run_exp};
    if (strcmp(name, "tanh") == 0) return (elementary){.run = run_tanh};
    if (strcmp(name, "log") == 0) return (elementary){.run = run_log};
    if (strcmp(name, "sin") == 0) return (elementary){.run = run_sin};
    if (strcmp(name, "cos") == 0) return (elementary){.run = run_cos};
    return (elementary){0};
}

/* glibc's vector library. On aarch64 its cos(0) is not 1, it loses the signs of zeros, and a lane's result
 * depends on its neighbours. */
#if defined(__x86_64__)

/* The vector at element i, with padding replaced by its first element: libmvec sends each lane that holds an
 * unusual value through slow scalar code. */
static inline words load_without_padding(operand in, size_t i, size_t count, size_t element_size) {
    const char *from = (const char *)in.data + (i & index_mask(in)) * element_size;
    words x;
    memcpy(&x, from, sizeof x);
    size_t used_words = (count - i) * element_size / sizeof(uint32_t);
    if (used_words >= FLOAT_LANES) return x;

    words first = element_size == sizeof(float) ? (words)spread(*(const float *)from)
                                                : (words)(*(const double *)from - (doubles){0});
    signed_words lane;
    for (int k = 0; k < FLOAT_LANES; k++) lane[k] = k;
    words used = (words)(lane < (int32_t)used_words);
    return (x & used) | (first & ~used);
}

/* Defines two loops that call self->function on one vector V of T at a time. */
#define VECTOR_LOOPS(unary, binary, T, V)                                                    \
    static void unary(const elementary *self, void *out, const operand *in, size_t count) {  \
        V (*function)(V) = (V(*)(V))self->function;                                          \
        for (size_t i = 0; i < count; i += sizeof(V) / sizeof(T)) {                          \
            V y = function((V)load_without_padding(in[0], i, count, sizeof(T)));             \
            memcpy((T *)out + i, &y, sizeof y);                                              \
        }                                                                                    \
    }                                                                                        \
    static void binary(const elementary *self, void *out, const operand *in, size_t count) { \
        V (*function)(V, V) = (V(*)(V, V))self->function;                                    \
        for (size_t i = 0; i < count; i += sizeof(V) / sizeof(T)) {                          \
            V y = function((V)load_without_padding(in[0], i, count, sizeof(T)),              \
                           (V)load_without_padding(in[1], i, count, sizeof(T)));             \
            memcpy((T *)out + i, &y, sizeof y);                                              \
        }                                                                                    \
    }
VECTOR_LOOPS(run_vector_unary_f32, run_vector_binary_f32, float, floats)
VECTOR_LOOPS(run_vector_unary_f64, run_vector_binary_f64, double, doubles)

/* A negative base is such an unusual value, so its sign is taken off where the exponent is whole. Adding
 * `shift`, from which on a T has no fraction, rounds the exponent and leaves its parity in the last bit. */
#define POWER_LOOP(name, T, V, U, shift)                                                               \
    static void name(const elementary *self, void *out, const operand *in, size_t count) {             \
        typedef U bits __attribute__((vector_size(sizeof(V))));                                        \
        V (*function)(V, V) = (V(*)(V, V))self->function;                                              \
        const int top = 8 * sizeof(T) - 1;                                                             \
        for (size_t i = 0; i < count; i += sizeof(V) / sizeof(T)) {                                    \
            const bits base = (bits)load_without_padding(in[0], i, count, sizeof(T));                  \
            const V exponent = (V)load_without_padding(in[1], i, count, sizeof(T));                    \
            const V size = (V)((bits)exponent << 1 >> 1), shifted = size + shift;                      \
            const bits sign = base >> top << top & (bits)((size < shift) & (shifted - shift == size)); \
            const bits y = (bits)function((V)(base ^ sign), exponent) ^ (sign & (bits)shifted << top); \
            memcpy((T *)out + i, &y, sizeof y);                                                        \
        }                                                                                              \
    }
POWER_LOOP(run_power_f32, float, floats, uint32_t, 0x1p23F)
POWER_LOOP(run_power_f64, double, doubles, uint64_t, 0x1p52)

static void *libmvec; /* never closed: plans keep pointers into it */
static void open_libmvec(void) { libmvec = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL); }

static elementary find_in_libmvec(const library_function *f, kn_dtype dtype) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_libmvec);
    if (!libmvec) return (elementary){0};

    /* The x86-64 vector ABI: d for AVX2 or e for AVX-512, N for no mask, the lanes, and a v for each operand.
     */
    bool single = dtype == KN_FLOAT32;
    char symbol[48];
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%s_%s%s", sizeof(floats) == 32 ? 'd' : 'e',
             single ? FLOAT_LANES : DOUBLE_LANES, f->arity == 1 ? "v" : "vv", f->name, single ? "f" : "");
    any_function function = (any_function)dlsym(libmvec, symbol);
    if (!function) return (elementary){0};
    if (strcmp(f->name, "pow") == 0) return (elementary){single ? run_power_f32 : run_power_f64, function};
    if (single) return (elementary){f->arity == 1 ? run_vector_unary_f32 : run_vector_binary_f32, function};
    return (elementary){f->arity == 1 ? run_vector_unary_f64 : run_vector_binary_f64, function};
}
#endif

static elementary find_fastest(const library_function *f, kn_dtype dtype) {
    elementary found = dtype == KN_FLOAT32 ? find_polynomial(f->name) : (elementary){0};
#if defined(__x86_64__)
    if (!found.run) found = find_in_libmvec(f, dtype);
#endif
    return found.run ? found : find_scalar(f, dtype);
}

#else

/* Without FMA in hardware, the polynomials would be far slower than the C library. */
static elementary find_fastest(const library_function *f, kn_dtype dtype) { return find_scalar(f, dtype); }

#endif

elementary FOR_THIS_ISA(elementary_find)(const char *name, kn_dtype dtype) {
    if (dtype != KN_FLOAT32 && dtype != KN_FLOAT64) return (elementary){0};
    for (int i = 0; i < LENGTH(library_functions); i++) {
        const library_function *f = &library_functions[i];
        if (f->name && strcmp(f->name, name) == 0) return find_fastest(f, dtype);
    }
    return (elementary){0};
}
