/* The dialect of user kernels on any GPU: thread loops, and which thread holds which sums of a product. */
#define kn_checked false
#define KN_NOTE_ATOMIC(is_float)
#define KN_REACHES(name, address) true
#define KN_UNTYPED(POINTER, at) (POINTER void *)(at)
#define kn_shared_sum32 kn_atomic_sum32
#define kn_shared_sum64 kn_atomic_sum64
#define kn_shared_swap32 kn_atomic_swap32
#define kn_shared_swap64 kn_atomic_swap64

KN_INLINE float kn_f32_from_bf16_bits(uint16_t bits) { return kn_f32_of_bits((uint32_t)bits << 16); }

KN_INLINE uint16_t kn_bf16_bits_from_f32(float x) {
    const uint32_t bits = kn_bits_of_f32(x);
    return (uint16_t)((x != x ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
}

/* Counting turns lets a loop of constant length unroll, which keeps private slots in registers. */
#define KN_FOR_THREADS(i, n)                                  \
    for (int kn_count = (int)(n), kn_turn = 0, i = KN_THREAD; \
         kn_turn * KN_THREADS < kn_count && i < kn_count; kn_turn++, i += KN_THREADS)
#define KN_FOR_THREADS_2D(x, y, width, height)                                                              \
    KN_FOR_THREADS(kn_at, (int)(width) > 0 ? (int)(width) * (int)(height) : 0)                              \
    for (int x = (uint32_t)kn_at % (uint32_t)(width), y = (uint32_t)kn_at / (uint32_t)(width), kn_once = 1; \
         kn_once; kn_once = 0)

#define KN_PRIVATE(type, name, n) type kn_slots_##name[((n) + KN_THREADS - 1) / KN_THREADS]
#define KN_SLOT(name, i) kn_slots_##name[kn_turn]
#define KN_DYNAMIC_SHARED(type, name) \
    KN_SHARED_POINTER type *const name = (KN_SHARED_POINTER type *)kn_dynamic_shared

#define KN_SCRATCH(type, name) KN_SHARED_POINTER type *const name = (KN_SHARED_POINTER type *)kn_scratch
#define KN_FOLD_BY_THREAD(type, parts, op, i, count, ...)           \
    {                                                               \
        type kn_own = 0;                                            \
        KN_FOR_THREADS(i, count) {                                  \
            const type kn_term = (type)(__VA_ARGS__);               \
            kn_own = kn_turn ? (type)op(kn_own, kn_term) : kn_term; \
        }                                                           \
        parts[KN_THREAD] = kn_own;                                  \
    }

/* A product lies as tensor cores hold it, whether or not they are used. Each part is cut into strips of 16
 * rows, and a strip into fragments of 8 columns, of which a thread has 4 sums. Warps take strips in turn, and
 * if there are warps to spare they share a strip's fragments. */
#define KN_WARPS (KN_THREADS / 32)
#define KN_STRIPS_OF_PART(rows) (((rows) + 15) / 16)
#define KN_STRIPS(rows, parts) (KN_STRIPS_OF_PART(rows) * (parts))
#define KN_STRIPS_OF_WARP(rows, parts) ((KN_STRIPS(rows, parts) + KN_WARPS - 1) / KN_WARPS)
#define KN_WARPS_OF_STRIP(rows, parts) \
    (KN_WARPS > KN_STRIPS(rows, parts) ? KN_WARPS / KN_STRIPS(rows, parts) : 1)
#define KN_FRAGMENTS_OF_WARP(rows, columns, parts) \
    (((columns) + 8 * KN_WARPS_OF_STRIP(rows, parts) - 1) / (8 * KN_WARPS_OF_STRIP(rows, parts)))
#define KN_HELD_OF(rows, columns, parts) \
    (4 * KN_STRIPS_OF_WARP(rows, parts) * KN_FRAGMENTS_OF_WARP(rows, columns, parts))

typedef struct {
    int part, row, column;
    bool exists;
} kn_fragment;

/* The corner of the fragment that holds a thread's sum number `held`. */
KN_INLINE kn_fragment kn_fragment_of(int rows, int columns, int parts, int held) {
    const int warp = KN_THREAD / 32, strips = KN_STRIPS(rows, parts),
              fragments = KN_FRAGMENTS_OF_WARP(rows, columns, parts);
    const bool shares = KN_WARPS_OF_STRIP(rows, parts) > 1;
    const int strip = shares ? warp % strips : held / 4 / fragments * KN_WARPS + warp;
    kn_fragment f;
    f.part = parts == 1 ? 0 : strip / KN_STRIPS_OF_PART(rows);
    f.row = (strip - f.part * KN_STRIPS_OF_PART(rows)) * 16;
    f.column = ((shares ? warp / strips * fragments : 0) + held / 4 % fragments) * 8;
    f.exists = (strips % KN_WARPS == 0 || strip < strips) && (!shares || f.column < columns);
    return f;
}

KN_INLINE kn_fragment kn_place_of_sum(int rows, int columns, int parts, int held) {
    kn_fragment f = kn_fragment_of(rows, columns, parts, held);
    f.row += KN_THREAD % 32 / 4 + held % 4 / 2 * 8;
    f.column += KN_THREAD % 4 * 2 + held % 2;
    f.exists &= (rows % 16 == 0 || f.row < rows) && (columns % 8 == 0 || f.column < columns);
    return f;
}

#define KN_FOR_PRODUCT(product, r, c)                                                                 \
    KN_UNROLL for (int kn_held = KN_AWAIT_SUMS(product);                                              \
                   kn_held < (int)(sizeof kn_data_##product / sizeof *kn_data_##product);             \
                   kn_held++) for (kn_fragment kn_own =                                               \
                                       kn_place_of_sum(kn_rows_##product, kn_columns_##product,       \
                                                       kn_parts_##product, kn_held);                  \
                                   kn_own.exists;                                                     \
                                   kn_own.exists = false) for (int r = kn_own.row, c = kn_own.column, \
                                                               kn_part = kn_own.part, kn_once = 1;    \
                                                               kn_once; kn_once = 0)

#define KN_MULTIPLY_ADD_SUMS(product, a, b, depth)                                                \
    if (!KN_ON_TENSOR_CORES(product, a, b))                                                       \
        for (int kn_k = 0; kn_k < depth; kn_k++) KN_FOR_PRODUCT(product, kn_r, kn_c) {            \
                const kn_sum_##product kn_x = KN_GET(a, kn_r, kn_part * depth + kn_k),            \
                                       kn_y = KN_GET(b, kn_part * depth + kn_k, kn_c);            \
                KN_SUM(product) = kn_kind_##product == KN_KIND_float                              \
                                      ? (kn_sum_##product)kn_fma_f32(kn_x, kn_y, KN_SUM(product)) \
                                      : KN_SUM(product) + kn_x * kn_y;                            \
            }
