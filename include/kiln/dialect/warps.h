/* Operations across a warp, in the kernel dialect. A warp is 32 consecutive turns of a thread loop, whatever
 * the device's own width, and its values are private slots.
 *
 * A device supplies KN_WARP_EXCHANGE(slots, i, lane, statement). For each turn i whose warp has that lane,
 * the statement sees as kn_other what the lane's slot held before. */
#ifndef KILN_DIALECT_WARPS_H
#define KILN_DIALECT_WARPS_H

#define KN_TURN_OF_LANE(i, lane) (((i) & ~31) | ((int)(lane)&31))

#define KN_WARP_SHUFFLE(slots, i, ...) \
    do KN_WARP_EXCHANGE(slots, i, (__VA_ARGS__), KN_SLOT(slots, i) = kn_other;) while (0)
#define KN_WARP_BROADCAST(slots, lane) KN_WARP_SHUFFLE(slots, kn_i, lane)

/* In a warp that is cut short, only the first lane meets all the others. */
#define KN_WARP_REDUCE(slots, op)                                                                          \
    do {                                                                                                   \
        KN_UNROLL for (int kn_apart = 1; kn_apart < 32; kn_apart *= 2) KN_WARP_EXCHANGE(                   \
            slots, kn_i, kn_i ^ kn_apart, const kn_slot_##slots kn_mine = KN_SLOT(slots, kn_i);            \
            KN_SLOT(slots, kn_i) = (kn_slot_##slots)op(kn_mine, kn_other);) if (KN_SLOT_COUNT(slots) % 32) \
            KN_WARP_BROADCAST(slots, 0);                                                                   \
    } while (0)

#define KN_WARP_SCAN(slots, op)                                                                        \
    do {                                                                                               \
        KN_UNROLL for (int kn_apart = 1; kn_apart < 32; kn_apart *= 2) KN_WARP_EXCHANGE(               \
            slots, kn_i, kn_i - kn_apart < (kn_i & ~31) ? 0 : kn_i - kn_apart,                         \
            const kn_slot_##slots kn_mine = KN_SLOT(slots, kn_i);                                      \
            if (kn_i % 32 >= kn_apart) KN_SLOT(slots, kn_i) = (kn_slot_##slots)op(kn_other, kn_mine);) \
    } while (0)

#define KN_EITHER_BITS(a, b) ((uint32_t)(a) | (uint32_t)(b))
#define KN_WARP_BALLOT(slots)                                                 \
    do {                                                                      \
        KN_REQUIRE(sizeof(kn_slot_##slots) == 4 && (kn_slot_##slots) - 1 > 0, \
                   "a ballot needs slots of uint32_t");                       \
        KN_GATHER_VOTES(slots);                                               \
    } while (0)
#ifndef KN_GATHER_VOTES
#define KN_GATHER_VOTES(slots)                                                 \
    KN_FOR_THREADS(kn_i, KN_SLOT_COUNT(slots))                                 \
    KN_SLOT(slots, kn_i) = (uint32_t)(KN_SLOT(slots, kn_i) != 0) << kn_i % 32; \
    KN_WARP_REDUCE(slots, KN_EITHER_BITS)
#endif

#endif
