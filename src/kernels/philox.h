/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw), for the CPU, CUDA and OpenCL. A block's counter is two
 * 64-bit halves: its number within a domain, and the domain. docs/random.md lists the domains. */
#define PHILOX_MULTIPLIER_0 0xd2511f53u
#define PHILOX_MULTIPLIER_1 0xcd9e8d57u
#define PHILOX_KEY_STEP_0 0x9e3779b9u
#define PHILOX_KEY_STEP_1 0xbb67ae85u

typedef struct {
    uint32_t words[4];
} philox_block;

KN_FUNCTION philox_block philox(uint64_t key, uint64_t number, uint64_t domain) {
    uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
    uint32_t c0 = (uint32_t)number, c1 = (uint32_t)(number >> 32), c2 = (uint32_t)domain,
             c3 = (uint32_t)(domain >> 32);
    KN_UNROLL for (int turn = 0; turn < 10; turn++) {
        const uint64_t p0 = KN_WIDE_PRODUCT(PHILOX_MULTIPLIER_0, c0),
                       p1 = KN_WIDE_PRODUCT(PHILOX_MULTIPLIER_1, c2);
        c0 = (uint32_t)(p1 >> 32) ^ c1 ^ k0;
        c2 = (uint32_t)(p0 >> 32) ^ c3 ^ k1;
        c1 = (uint32_t)p1;
        c3 = (uint32_t)p0;
        k0 += PHILOX_KEY_STEP_0;
        k1 += PHILOX_KEY_STEP_1;
    }
    philox_block block = {{c0, c1, c2, c3}};
    return block;
}

/* Without indexing by a variable, which would take a GPU's block out of its registers. */
KN_FUNCTION uint32_t philox_word(philox_block block, int which) {
    return which & 2 ? (which & 1 ? block.words[3] : block.words[2])
                     : (which & 1 ? block.words[1] : block.words[0]);
}

KN_FUNCTION uint64_t philox_pair(philox_block block, int which) {
    return philox_word(block, 2 * which) | (uint64_t)philox_word(block, 2 * which + 1) << 32;
}

/* Where one element of a sampler takes its blocks from: always the element's own number, in a new domain each
 * time, so no element's rejections move another's draws. */
typedef struct {
    uint64_t key, element, domain;
    philox_block block; /* the present domain's */
} draw_source;

KN_FUNCTION draw_source draw_source_of(uint64_t key, uint64_t element, uint64_t domain) {
    draw_source source;
    source.key = key, source.element = element, source.domain = domain;
    source.block = philox(key, element, domain);
    return source;
}

KN_FUNCTION void draw_again(draw_source *source) {
    source->block = philox(source->key, source->element, ++source->domain);
}

/* Lemire's method: a product's high half is uniform once the few with too small a low half are drawn again. A
 * range of 0 stands for the type's whole. The first try is `word`, from the main stream. */
KN_FUNCTION uint32_t sample_below_uint32(uint64_t key, uint64_t element, uint64_t domain, uint32_t word,
                                         uint32_t range) {
    if (range == 0) return word;
    while (word * range < range && word * range < (0 - range) % range)
        word = philox(key, element, domain++).words[0];
    return (uint32_t)(KN_WIDE_PRODUCT(word, range) >> 32);
}

KN_FUNCTION uint64_t sample_below_uint64(uint64_t key, uint64_t element, uint64_t domain, uint64_t word,
                                         uint64_t range) {
    if (range == 0) return word;
    while (word * range < range && word * range < (0 - range) % range)
        word = philox_pair(philox(key, element, domain++), 0);
    return KN_MULHI_64(word, range);
}
