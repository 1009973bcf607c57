/* The frame of a generated kernel: its rows, packs and lanes. THREADS, LANES, HELD, PACK and index_t come
 * first. */
#define EACH(u) KN_UNROLL for (int u = 0; u < HELD; u++)
#define EACH_PACK(u) KN_UNROLL for (int u = 0; u < HELD; u += PACK)
#define IN_PACK(v, u) KN_UNROLL for (int v = u; v < u + PACK; v++)
#define THREAD (KN_THREAD & (THREADS - 1)) /* tells the compiler its range */
#define SKEWED(at) ((int)(at) + ((int)(at) >> 5))
#define LANE (THREAD % LANES)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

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
#define DEFINE_FOLD_LANES(name, T, join)                                                         \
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

#define SCAN_IN_WARP(T, join, x, width)                          \
    KN_UNROLL for (int apart = 1; apart < (width); apart *= 2) { \
        const T other = KN_WARP_READ(x, THREAD - apart);         \
        if (THREAD % (width) >= apart) x = join(other, x);       \
    }

/* Gives each lane the fold of *carry and the x of the lanes before it, and takes all of them into *carry. */
#define DEFINE_SCAN_LANES(name, T, join)                                                     \
    KN_FUNCTION T name(T x, T *carry, KN_SHARED_POINTER T *slots) {                          \
        SCAN_IN_WARP(T, join, x, NEAR_LANES)                                                 \
        const T near = KN_WARP_READ(x, THREAD - 1);                                          \
        T before = *carry, total = KN_WARP_READ(x, THREAD | (NEAR_LANES - 1));               \
        if (FAR_LANES > 1) {                                                                 \
            const int own = THREAD / NEAR_LANES, rank = own % FAR_LANES, first = own - rank; \
            KN_SYNC();                                                                       \
            if (THREAD % NEAR_LANES == 0) slots[own] = total;                                \
            KN_SYNC();                                                                       \
            T far;                                                                           \
            if (KN_WARP > 1) {                                                               \
                x = slots[first + THREAD % FAR_LANES];                                       \
                SCAN_IN_WARP(T, join, x, FAR_LANES)                                          \
                far = KN_WARP_READ(x, rank - 1);                                             \
                total = KN_WARP_READ(x, FAR_LANES - 1);                                      \
            } else {                                                                         \
                KN_UNROLL for (int apart = 1; apart < FAR_LANES; apart *= JOINED_AT_ONCE) {  \
                    KN_UNROLL for (int i = 1; i < JOINED_AT_ONCE; i++) {                     \
                        if (rank >= i * apart) x = join(slots[own - i * apart], x);          \
                    }                                                                        \
                    KN_SYNC();                                                               \
                    slots[own] = x;                                                          \
                    KN_SYNC();                                                               \
                }                                                                            \
                far = slots[rank ? own - 1 : own];                                           \
                total = slots[first + FAR_LANES - 1];                                        \
            }                                                                                \
            if (rank) before = join(before, far);                                            \
        }                                                                                    \
        *carry = join(*carry, total);                                                        \
        return THREAD % NEAR_LANES ? join(before, near) : before;                            \
    }
