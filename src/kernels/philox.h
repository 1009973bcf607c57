/* Drawing from Philox, which comes first, for the CPU, CUDA and OpenCL. docs/random.md lists the domains. */

/* Where one element of a sampler takes its blocks from: always the element's own number, in a new domain each
 * time, so no element's rejections move another's draws. */
typedef struct {
    uint64_t key, element, domain;
    kn_philox_block block; /* the present domain's */
} draw_source;

KN_FUNCTION draw_source draw_source_of(uint64_t key, uint64_t element, uint64_t domain) {
    draw_source source;
    source.key = key, source.element = element, source.domain = domain;
    source.block = kn_philox(key, element, domain);
    return source;
}

KN_FUNCTION void draw_again(draw_source *source) {
    source->block = kn_philox(source->key, source->element, ++source->domain);
}

/* Lemire's method: a product's high half is uniform once the few with too small a low half are drawn again. A
 * range of 0 stands for the type's whole. The first try is `word`, from the main stream. */
KN_FUNCTION uint32_t sample_below_uint32(uint64_t key, uint64_t element, uint64_t domain, uint32_t word,
                                         uint32_t range) {
    if (range == 0) return word;
    while (word * range < range && word * range < (0 - range) % range)
        word = kn_philox(key, element, domain++).words[0];
    return (uint32_t)(KN_WIDE_PRODUCT(word, range) >> 32);
}

KN_FUNCTION uint64_t sample_below_uint64(uint64_t key, uint64_t element, uint64_t domain, uint64_t word,
                                         uint64_t range) {
    if (range == 0) return word;
    while (word * range < range && word * range < (0 - range) % range)
        word = kn_philox_pair(kn_philox(key, element, domain++), 0);
    return KN_MULHI_64(word, range);
}
