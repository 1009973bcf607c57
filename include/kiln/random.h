/* Random arrays. A draw is lazy like any other array, and element i is a function of the key and of i alone,
 * so it is the same however it is shaped, sliced or fused. docs/random.md gives the layout of the stream. */
#ifndef KILN_RANDOM_H
#define KILN_RANDOM_H

#include <kiln/index.h>

/* A stream, and a place in it. Use a key for one draw: two draws from one key are not independent. */
typedef struct kn_key {
    uint64_t bits;
    uint64_t offset; /* the element that a draw begins with */
} kn_key;

/* The key whose bits are the seed. */
KN_API kn_key kn_key_from_seed(uint64_t seed);

/* Child number `which` of a key, independent of it and of the others. The offset plays no part. */
KN_API kn_key kn_key_split(kn_key key, uint64_t which);

/* A key derived from a number such as a step or a rank, independent of every child that splitting gives. */
KN_API kn_key kn_key_fold_in(kn_key key, uint64_t number);

/* The same stream, so many elements further on. */
KN_API kn_key kn_key_skip(kn_key key, uint64_t elements);

/* With their parameters, a default after "=", and their types, the default first. */
typedef enum kn_distribution_kind {
    KN_BITS = 0,        /* uint32, uint64 */
    KN_UNIFORM = 1,     /* low = 0, high = 1, which is left out: any real float type */
    KN_NORMAL = 2,      /* loc = 0, scale = 1: the same types */
    KN_LOGNORMAL = 3,   /* mean = 0, sigma = 1, of the logarithm: float64, float32, as are the next five */
    KN_EXPONENTIAL = 4, /* scale = 1 */
    KN_CAUCHY = 5,      /* loc = 0, scale = 1 */
    KN_GAMMA = 6,       /* shape, scale = 1 */
    KN_BETA = 7,        /* a, b */
    KN_TRUNCATED_NORMAL = 8,    /* low, high, loc = 0, scale = 1. The result's bounds may be infinite */
    KN_INTEGERS = 9,            /* low, high, which is left out: int64, or any integer type, or bool */
    KN_INTEGERS_INCLUSIVE = 10, /* low, high, which is included: the same types */
    KN_BERNOULLI = 11,          /* p = 0.5: bool, or any real type */
    KN_POISSON =
        12, /* lam = 1, at most 2^52: int64, any integer type, float32, float64, as are the next two */
    KN_BINOMIAL = 13, /* n, at most 2^53, p */
    KN_DISCRETE = 14, /* weights, a vector that is read at once; the result is a position in it */
    /* The rest are as in NumPy's Generator. These are float64 or float32: */
    KN_CHISQUARE = 15,            /* df */
    KN_NONCENTRAL_CHISQUARE = 16, /* df, nonc */
    KN_FISHER_F = 17,             /* dfnum, dfden */
    KN_NONCENTRAL_F = 18,         /* dfnum, dfden, nonc */
    KN_STANDARD_T = 19,           /* df */
    KN_LAPLACE = 20,              /* loc = 0, scale = 1 */
    KN_LOGISTIC = 21,             /* loc = 0, scale = 1 */
    KN_GUMBEL = 22,               /* loc = 0, scale = 1 */
    KN_PARETO = 23,               /* a */
    KN_POWER_FUNCTION = 24,       /* a */
    KN_RAYLEIGH = 25,             /* scale = 1 */
    KN_WEIBULL = 26,              /* a */
    KN_TRIANGULAR = 27,           /* left, mode, right */
    KN_WALD = 28,                 /* mean, scale */
    KN_VONMISES = 29,             /* mu, kappa */
    /* These are int64 or float64: */
    KN_GEOMETRIC = 30,         /* p */
    KN_NEGATIVE_BINOMIAL = 31, /* n, p */
    KN_HYPERGEOMETRIC = 32,    /* ngood, nbad, each below 10^9, nsample */
    KN_LOGSERIES = 33,         /* p */
    KN_ZIPF = 34               /* a */
} kn_distribution_kind;

/* Parameters are weak scalars or arrays, which broadcast. NULL means the default. A bad weak scalar fails the
 * call; a bad element of an array fails the read. Either way the message names the parameter. */
typedef struct kn_distribution {
    size_t size KN_ZERO;
    kn_distribution_kind kind KN_ZERO;
    kn_array *parameters[4] KN_ZERO;
} kn_distribution;

/* KN_DISTRIBUTION(KN_GAMMA, kn_float(s, 2.5)), or KN_DISTRIBUTION(KN_NORMAL) for the defaults. */
#define KN_DISTRIBUTION(...) KN_DISTRIBUTION_OF(__VA_ARGS__, NULL, NULL, NULL, NULL, NULL)
#define KN_DISTRIBUTION_OF(which, a, b, c, d, ...) \
    KN_OPTIONS(kn_distribution, .kind = (which), .parameters = {a, b, c, d})

/* For parsers and bindings: a kind's name, such as "gamma", or NULL past the last. */
KN_API const char *kn_distribution_name(kn_distribution_kind kind);

/* The name of a kind's parameter, or NULL past the last. */
KN_API const char *kn_distribution_parameter(kn_distribution_kind kind, int position);

/* Draws an array. With no dimensions given, the shape is that of the parameters; with no device given, so is
 * the device, if they have one. */
KN_API kn_array *kn_random(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *shape,
                           const kn_distribution *distribution, kn_key key);

/* Fills x[subscripts] with a draw of that shape and of x's type, without waiting for it. The caller releases
 * the future, which reports success or the error. */
KN_API kn_future *kn_random_fill(kn_array *x, int count, const kn_subscript *subscripts,
                                 const kn_distribution *distribution, kn_key key);

/* The next four draw vectors, along a last axis that `shape` leaves out. The parameters' leading axes
 * broadcast to that shape, or give it if it has no dimensions. A key's offset counts vectors. */

typedef struct kn_multivariate_normal_options {
    size_t size KN_ZERO;
    kn_dtype dtype KN_ZERO; /* float64 or float32 */
    bool cholesky KN_ZERO;  /* faster, but the covariance must be positive definite */
    /* A covariance that is not symmetric and positive semidefinite fails the read, unless this gets a bool
     * that tells. The tolerance is relative to its greatest element, and 1e-8 if it is 0. */
    kn_array **is_valid KN_ZERO;
    double tolerance KN_ZERO;
} kn_multivariate_normal_options;
#define KN_MULTIVARIATE_NORMAL(...) KN_OPTIONS(kn_multivariate_normal_options, __VA_ARGS__)

/* Normal vectors. It waits for the covariance's factor, which is its symmetric root by default. */
KN_API kn_array *kn_multivariate_normal(kn_scope *scope, kn_array *mean, kn_array *covariance, int ndim,
                                        const int64_t *shape, kn_key key,
                                        const kn_multivariate_normal_options *options);

/* Vectors of float64 or float32 that add up to 1. No concentration is negative, and some are positive. */
KN_API kn_array *kn_dirichlet(kn_scope *scope, kn_array *alpha, kn_dtype dtype, int ndim,
                              const int64_t *shape, kn_key key);

/* How many of n trials have each outcome, as int64. The last outcome takes what the other chances leave of 1.
 */
KN_API kn_array *kn_multinomial(kn_scope *scope, kn_array *n, kn_array *chances, int ndim,
                                const int64_t *shape, kn_key key);

/* How many of n items, taken without replacement, are of each kind, as int64. There are fewer than 10^9 in
 * all. */
KN_API kn_array *kn_multivariate_hypergeometric(kn_scope *scope, kn_array *counts, kn_array *n, int ndim,
                                                const int64_t *shape, kn_key key);

/* x with each line along an axis in a random order of its own. */
KN_API kn_array *kn_permuted(kn_scope *scope, kn_array *x, int64_t axis, kn_key key);

/* The int64 numbers from 0 to n - 1 in random order. */
KN_API kn_array *kn_permutation(kn_scope *scope, kn_device *device, int64_t n, kn_key key);

/* `count` distinct int64 numbers from 0 to n - 1, in the order drawn. Unless NULL, `weights` holds n of them,
 * and each draw is in proportion to the weights that remain. It waits for the device. */
KN_API kn_array *kn_choice(kn_scope *scope, kn_device *device, int64_t n, int64_t count, kn_array *weights,
                           kn_key key);

#define KN_SOBOL_MAX_DIMENSIONS 1111

typedef struct kn_sobol_options {
    size_t size KN_ZERO;
    bool normal KN_ZERO;      /* the points' normal quantiles, which are always finite */
    bool unscrambled KN_ZERO; /* the plain sequence, which begins at the origin */
} kn_sobol_options;
#define KN_SOBOL(...) KN_OPTIONS(kn_sobol_options, __VA_ARGS__)

/* Sobol points in [0, 1), one to a row, in float64 or float32. The key chooses the scrambling, and its offset
 * the first point. There are 2^32 points; runs of a power of two, at a multiple of it, are balanced. */
KN_API kn_array *kn_sobol(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t count,
                          int64_t dimensions, kn_key key, const kn_sobol_options *options);

/* A source of fresh keys: the children of its seed's key, in order. Threads may share one. */
typedef struct kn_generator kn_generator;

#define KN_GENERATOR_STATE_BYTES 24

/* Makes a generator, which the caller frees. */
KN_API kn_status kn_generator_new(kn_key key, kn_generator **generator);

/* NULL is allowed. */
KN_API void kn_generator_free(kn_generator *generator);

/* The next key. The generator must not be NULL. */
KN_API kn_key kn_generator_next(kn_generator *generator);

/* Writes the state, which takes KN_GENERATOR_STATE_BYTES and can be restored on any machine by any later
 * Kiln. */
KN_API kn_status kn_generator_save(const kn_generator *generator, void *state, size_t size);

/* Makes a generator that goes on from a saved state. */
KN_API kn_status kn_generator_restore(const void *state, size_t size, kn_generator **generator);

#endif
