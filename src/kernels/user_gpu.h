/* The dialect of user kernels on any GPU: thread loops and private slots. */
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

#define KN_PRIVATE(type, name, n)      \
    enum { kn_count_of_##name = (n) }; \
    typedef type kn_slot_##name;       \
    kn_slot_##name kn_slots_##name[((n) + KN_THREADS - 1) / KN_THREADS]
#define KN_SLOT_COUNT(name) ((int)kn_count_of_##name)
#define KN_SLOT(name, i) kn_slots_##name[kn_turn]
#define KN_FOR_WHOLE_WARPS(name, i)                                                            \
    KN_UNROLL for (int kn_turn = 0, i = KN_THREAD; kn_turn * KN_THREADS < KN_SLOT_COUNT(name); \
                   kn_turn++, i += KN_THREADS)
#define KN_WARP_EXCHANGE(name, i, lane, ...)                                                                \
    {                                                                                                       \
        KN_FOR_WHOLE_WARPS(name, i) {                                                                       \
            const int kn_source = i < KN_SLOT_COUNT(name) ? KN_TURN_OF_LANE(i, lane) : i;                   \
            const kn_slot_##name kn_other = KN_READ_LANE(kn_slot_##name, KN_SLOT(name, i), kn_source % 32); \
            if (kn_source < KN_SLOT_COUNT(name)) {                                                          \
                __VA_ARGS__                                                                                 \
            }                                                                                               \
        }                                                                                                   \
    }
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
