/* What the sparse kernels share. sparse/gpu.c defines their shapes, and two types: element_t is how a value
 * is stored, and index_t a row, a column or an entry. */
#if IS_DOUBLE
typedef double real;
#define SCALE KN_DOUBLE_FROM_BITS(w.scale)
#define LOWEST_REAL (-0x1.fffffffffffffp1023)
#else
typedef float real;
#define SCALE KN_FLOAT_FROM_BITS((uint32_t)w.scale)
#define LOWEST_REAL (-0x1.fffffep127f)
#endif

#define NOT_UNROLLED _Pragma("unroll 1")
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define DEFINE_PACK(name, T, count)                                            \
    typedef struct __attribute__((aligned(LESSER((count) * sizeof(T), 16)))) { \
        T at[count];                                                           \
    } name;

/* The pattern and the weights should not push dense rows out of the caches. */
#ifdef __CUDACC__
#define READ_ONCE(address) __ldcs(address)
#else
#define READ_ONCE(address) (*(address))
#endif

/* Unless it is told how many registers it may use, ptxas saves some by putting each load of a dot product off
 * until the one before has arrived. */
#if defined(__CUDACC__) && DOT_LANES
#define LAUNCH_BOUNDS THREADS, 768 / THREADS
#else
#define LAUNCH_BOUNDS THREADS
#endif

#define INPUT(T) KN_GLOBAL const T *KN_RESTRICT
#define SPARSE_KERNEL                                                                                 \
    KN_KERNEL_OF(LAUNCH_BOUNDS)                                                                       \
    kiln_kernel(INPUT(index_t) row_starts, INPUT(index_t) row_indices, INPUT(index_t) column_indices, \
                INPUT(index_t) bounds, INPUT(element_t) weights, INPUT(element_t) left,               \
                INPUT(element_t) right, INPUT(element_t) x, KN_GLOBAL element_t *KN_RESTRICT result,  \
                KN_GLOBAL real *KN_RESTRICT partials, const sparse_words w)

#define MATRIX(name, batch) (name + w.name.offset + (batch)*w.name.batch_stride)
#define ROW_BYTES(name) ((uint32_t)w.name.row_stride * (uint32_t)sizeof(element_t))
/* With 32-bit indices, the address takes one instruction. */
#define ROW_OFFSET(row, row_bytes) \
    (sizeof(index_t) == 4 ? KN_WIDE_PRODUCT(row, row_bytes) : (uint64_t)(row) * (row_bytes))
#define IN_ROW(T, start, row, row_bytes) \
    (*(KN_GLOBAL T *)((KN_GLOBAL char *)(start) + ROW_OFFSET(row, row_bytes)))

/* A tile's entries are staged in shared memory, in a few rounds of one for each thread. Zeros follow them. */
#define STAGED(T, name) KN_SHARED T name[CAPACITY] __attribute__((aligned(16)))
#define ROUNDS (CAPACITY / THREADS)
#define IN_ROUND(i) ((i)*THREADS + KN_THREAD)
#define IS_BELOW(i, count) ((i)*THREADS < (count)-KN_THREAD)
#define LOAD_ROUNDS(T, name, from, count) \
    T name[ROUNDS];                       \
    EACH_OF(i, ROUNDS) name[i] = IS_BELOW(i, count) ? READ_ONCE((from) + KN_THREAD + i * THREADS) : (T)0

/* They are then read back a step at a time. */
DEFINE_PACK(step_indices, index_t, STEP)
#define STEP_AT(T, staged, at) (*(KN_SHARED_POINTER const T *)((staged) + (at)))
#define STEPS_FOR(count, groups) ((int)((uint32_t)((count) + (groups)*STEP - 1) / ((groups)*STEP)))

/* The remainder of *number by the count, which leaves the quotient there. */
KN_FUNCTION uint32_t split_off(uint32_t *number, uint32_t count) {
    const uint32_t whole = *number;
    *number = count == 1 ? whole : whole < count ? 0 : whole / count;
    return whole - *number * count;
}
