/* The frame of a generated kernel: its rows, packs and lanes. THREADS, LANES, CLUSTER, HELD, PACK and index_t
 * come first. */
#define EACH(u) KN_UNROLL for (int u = 0; u < HELD; u++)
#define EACH_PACK(u) KN_UNROLL for (int u = 0; u < HELD; u += PACK)
#define IN_PACK(v, u) KN_UNROLL for (int v = u; v < u + PACK; v++)
#define THREAD (KN_THREAD & (THREADS - 1)) /* tells the compiler its range */
#define SKEWED(at) ((int)(at) + ((int)(at) >> 5))
#ifdef IS_ABREAST
#define TEAM LANES
#define LANE (THREAD / (THREADS / LANES))
#define ROW_IN_BLOCK (THREAD % (THREADS / LANES))
#define DECLARE_SLOTS(T, name) KN_SHARED T name[SHARED_SLOTS + THREADS / LANES + THREADS + THREADS / 32];
#elif LANES <= THREADS
#define TEAM LANES /* the threads that share a row */
#define LANE (THREAD % LANES)
#define ROW_IN_BLOCK (THREAD / LANES)
#define DECLARE_SLOTS(T, name) KN_SHARED T name[SHARED_SLOTS];
#endif
/* In a stencil: a cell on the rim of the patch of a thread so many after this one. */
#define RIM(T, cell, after) \
    ((KN_SHARED_POINTER T *)exchange)[(cell)*THREADS + ((THREAD + (after)) & (THREADS - 1))]
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#ifdef __OPENCL_VERSION__
typedef int flag_t; /* PoCL 3.1 loses elements of an array of bool that lives across a barrier */
#else
typedef bool flag_t;
#endif

/* PoCL 3.1 loses bits of a vector of conditions that it keeps across a barrier. It makes such vectors of any
 * values that it can see on both sides. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define PAST_BARRIER volatile __attribute__((aligned(1)))
#else
#define PAST_BARRIER
#endif

#define DEFINE_PACK(name, T)                                                      \
    typedef struct __attribute__((aligned(sizeof(T) > 4 ? 16 : 4 * sizeof(T)))) { \
        T at[4];                                                                  \
    } name;

/* n / d, from the slots that hold d and its magic number. */
KN_FUNCTION index_t quotient(index_t n, int64_t d, int64_t magic) {
    if (sizeof(index_t) == 8) return (index_t)((uint64_t)n / (uint64_t)d);
    return (index_t)((KN_MULHI((uint32_t)n, (uint32_t)magic) + (uint32_t)n) >> (uint32_t)(magic >> 32));
}

/* A group of lanes first combines within each warp, then across its warps through shared memory. All take
 * the first lane's result, since the order of two operands can decide the sign of a zero. */
#define NEAR_LANES LESSER(LANES, KN_WARP)
#define FAR_LANES (LANES / NEAR_LANES)
#define SHARED_SLOTS (FAR_LANES > 1 ? THREADS / NEAR_LANES : 1)
#define JOINED_AT_ONCE 8 /* where there are no warps, since each round costs a barrier */

#define COMBINE_IN_WARP(T, join, x, width) \
    KN_UNROLL for (int apart = 1; apart < (width); apart *= 2) x = join(x, KN_WARP_SWAP(x, apart));

/* Gives every lane the fold of all the lanes' x. */
#define DEFINE_FOLD_NEIGHBOURS(name, T, join)                                                    \
    KN_FUNCTION T name(T x, KN_SHARED_POINTER T *slots) {                                        \
        COMBINE_IN_WARP(T, join, x, NEAR_LANES)                                                  \
        if (FAR_LANES == 1) return KN_WARP_READ(x, THREAD & -LANES);                             \
        const int own = THREAD / NEAR_LANES, first = own - own % FAR_LANES;                      \
        if (THREAD % NEAR_LANES == 0) slots[own] = x;                                            \
        KN_SYNC();                                                                               \
        if (KN_WARP > 1) {                                                                       \
            x = slots[first + THREAD % FAR_LANES];                                               \
            COMBINE_IN_WARP(T, join, x, FAR_LANES)                                               \
            return KN_WARP_READ(x, 0);                                                           \
        }                                                                                        \
        KN_UNROLL for (int left = FAR_LANES; left > 1; left /= JOINED_AT_ONCE) {                 \
            const int apart = (left + JOINED_AT_ONCE - 1) / JOINED_AT_ONCE;                      \
            if (own - first < apart) {                                                           \
                KN_UNROLL for (int i = apart; i < left; i += apart) x = join(x, slots[own + i]); \
                slots[own] = x;                                                                  \
            }                                                                                    \
            KN_SYNC();                                                                           \
        }                                                                                        \
        return slots[first];                                                                     \
    }

/* Rows that go abreast are first turned round, so that they are folded in the same order. */
#ifdef IS_ABREAST
#define DEFINE_FOLD_LANES(name, T, join)                                                          \
    DEFINE_FOLD_NEIGHBOURS(name##_turned, T, join)                                                \
    KN_FUNCTION T name(T x, KN_SHARED_POINTER T *slots) {                                         \
        KN_SHARED_POINTER T *results = slots + SHARED_SLOTS, *turned = results + THREADS / LANES; \
        turned[SKEWED(ROW_IN_BLOCK * LANES + LANE)] = x;                                          \
        KN_SYNC();                                                                                \
        x = name##_turned(turned[SKEWED(THREAD)], slots);                                         \
        if (THREAD % LANES == 0) results[THREAD / LANES] = x;                                     \
        KN_SYNC();                                                                                \
        return results[ROW_IN_BLOCK];                                                             \
    }
#elif LANES <= THREADS
#define DEFINE_FOLD_LANES DEFINE_FOLD_NEIGHBOURS
#endif

#define JOIN_BEFORE(join, left) KN_UNROLL for (int v = 0; v < count; v++) x[v] = join(left, x[v]);

/* Joins the totals of the lanes before this one, and then *carry, to the `count` running results at x, and
 * takes all the totals into *carry.
 *
 * This is Sklansky's scan: groups of lanes merge level by level, and a group's results are joined to the last
 * result before the group. Rounding is monotonic, so if the last of x is `total`, a sum that gains a term
 * which is not negative cannot fall, wherever groups meet. */
#define DEFINE_SCAN_LANES(name, T, join)                                                                  \
    KN_FUNCTION void name(T total, T *x, const int count, T *carry, KN_SHARED_POINTER T *slots) {         \
        KN_UNROLL for (int apart = 1; apart < NEAR_LANES; apart *= 2) {                                   \
            const T other = KN_WARP_SWAP(total, apart);                                                   \
            if (THREAD & apart) JOIN_BEFORE(join, other)                                                  \
            total = join(other, total);                                                                   \
        }                                                                                                 \
        const int own = THREAD / NEAR_LANES, rank = own % FAR_LANES;                                      \
        if (KN_WARP > 1 && FAR_LANES > 1) {                                                               \
            KN_SYNC();                                                                                    \
            if (THREAD % NEAR_LANES == 0) slots[own] = total;                                             \
            KN_SYNC();                                                                                    \
            total = slots[own - rank + (THREAD % FAR_LANES ^ rank)]; /* the first lane has this warp's */ \
            KN_UNROLL for (int apart = 1; apart < FAR_LANES; apart *= 2) {                                \
                if (count) {                                                                              \
                    const T left = KN_WARP_READ(total, apart);                                            \
                    if (rank & apart) JOIN_BEFORE(join, left)                                             \
                }                                                                                         \
                total = join(KN_WARP_SWAP(total, apart), total);                                          \
            }                                                                                             \
        }                                                                                                 \
        KN_UNROLL for (int apart = 1; KN_WARP == 1 && apart < LANES; apart *= JOINED_AT_ONCE) {           \
            const int groups = LESSER(JOINED_AT_ONCE, LANES / apart), place = rank / apart % groups;      \
            const int first = own - rank % (groups * apart);                                              \
            KN_SYNC();                                                                                    \
            slots[own] = total;                                                                           \
            KN_SYNC();                                                                                    \
            T left = total = slots[first];                                                                \
            KN_UNROLL for (int i = 1; i < JOINED_AT_ONCE; i++) {                                          \
                if (i == place) left = total;                                                             \
                if (i < groups) total = join(total, slots[first + i * apart]);                            \
            }                                                                                             \
            if (place) JOIN_BEFORE(join, left)                                                            \
        }                                                                                                 \
        JOIN_BEFORE(join, *carry)                                                                         \
        *carry = join(*carry, total);                                                                     \
    }
