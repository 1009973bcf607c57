/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw), for the library and for user kernels, on every device. A
 * block's counter is two 64-bit halves: its number within a domain, and the domain. */
#ifndef KILN_DIALECT_PHILOX_H
#define KILN_DIALECT_PHILOX_H

#ifndef KN_WIDE_PRODUCT
#define KN_WIDE_PRODUCT(a, b) ((uint64_t)(a) * (b))
#endif

#define KN_PHILOX_MULTIPLIER_0 0xd2511f53u
#define KN_PHILOX_MULTIPLIER_1 0xcd9e8d57u
#define KN_PHILOX_KEY_STEP_0 0x9e3779b9u
#define KN_PHILOX_KEY_STEP_1 0xbb67ae85u

typedef struct {
    uint32_t words[4];
} kn_philox_block;

KN_INLINE kn_philox_block kn_philox(uint64_t key, uint64_t number, uint64_t domain) {
    uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
    uint32_t c0 = (uint32_t)number, c1 = (uint32_t)(number >> 32), c2 = (uint32_t)domain,
             c3 = (uint32_t)(domain >> 32);
    KN_UNROLL for (int turn = 0; turn < 10; turn++) {
        const uint64_t p0 = KN_WIDE_PRODUCT(KN_PHILOX_MULTIPLIER_0, c0),
                       p1 = KN_WIDE_PRODUCT(KN_PHILOX_MULTIPLIER_1, c2);
        c0 = (uint32_t)(p1 >> 32) ^ c1 ^ k0;
        c2 = (uint32_t)(p0 >> 32) ^ c3 ^ k1;
        c1 = (uint32_t)p1;
        c3 = (uint32_t)p0;
        k0 += KN_PHILOX_KEY_STEP_0;
        k1 += KN_PHILOX_KEY_STEP_1;
    }
    kn_philox_block block = {{c0, c1, c2, c3}};
    return block;
}

/* Without indexing by a variable, which would take a GPU's block out of its registers. */
KN_INLINE uint32_t kn_philox_word(kn_philox_block block, int which) {
    return which & 2 ? (which & 1 ? block.words[3] : block.words[2])
                     : (which & 1 ? block.words[1] : block.words[0]);
}

KN_INLINE uint64_t kn_philox_pair(kn_philox_block block, int which) {
    return kn_philox_word(block, 2 * which) | (uint64_t)kn_philox_word(block, 2 * which + 1) << 32;
}

#endif
