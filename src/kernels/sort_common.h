/* What the sorting kernels share. After lanes.h; element_t holds an element's bits in memory, word_t holds
 * them in a register, and index_t is a place in a row. */
#define DIGITS 256 /* as many as there are threads */
#define TILE (THREADS * HELD)

/* As in sort/gpu.c. */
typedef struct {
    uint64_t bytes, magnitude, infinity, toggle;
    uint64_t rows, length, writes_sorted;
    uint64_t block_rows;
    uint64_t tiles, group_tiles, groups, pass;
} sort_words;

#define SORT_KERNEL                                                                                   \
    KN_KERNEL_OF(THREADS)                                                                             \
    kiln_kernel(KN_GLOBAL const element_t *KN_RESTRICT elements,                                      \
                KN_GLOBAL const index_t *KN_RESTRICT labels, KN_GLOBAL element_t *KN_RESTRICT sorted, \
                KN_GLOBAL int64_t *KN_RESTRICT positions, KN_GLOBAL index_t *KN_RESTRICT table,       \
                const sort_words w)

/* Keys in the order of those in base/sort_key.h, in fewer instructions: a negative number becomes the two's
 * complement of its magnitude, which joins the zeros, and every NaN is clamped to the first. */
KN_FUNCTION word_t key_from(word_t bits, word_t magnitude, word_t infinity, word_t toggle) {
    const word_t ones = ~(word_t)0, kept = magnitude ? magnitude : ones,
                 first_nan = magnitude ? infinity + 1 : ones;
    const word_t sign = kept + 1, past_sign = bits - sign;
    const word_t key = past_sign <= infinity ? sign - bits : min(bits & kept, first_nan);
    return (key & (kept | sign)) ^ toggle;
}
#define KEY(bits) key_from(bits, (word_t)w.magnitude, (word_t)w.infinity, (word_t)w.toggle)
#define DIGIT(bits, pass) ((uint32_t)(KEY(bits) >> 8 * (int)(pass)) % DIGITS)

#define SUM(a, b) ((a) + (b))
DEFINE_SCAN_LANES(sum_lanes, index_t, SUM)

/* *carry plus the x of the lanes before this one. It adds them all to *carry. */
KN_FUNCTION index_t sum_before(index_t x, index_t *carry, KN_SHARED_POINTER index_t *slots) {
    index_t before = 0;
    sum_lanes(x, &before, 1, carry, slots);
    return before;
}

/* A long row is cut into tiles, and those into groups. Its part of the table has lines of DIGITS counts: for
 * each tile, of the group's elements before it; for each group, of the row's before it; and last, where each
 * digit starts. This is the thread's own digit in one line. */
#define TABLE(row, line) table[((row) * (w.tiles + w.groups + 1) + (line)) * DIGITS + KN_THREAD]
#define TILE_COUNT(row, tile) TABLE(row, tile)
#define GROUP_COUNT(row, group) TABLE(row, w.tiles + (group))
#define DIGIT_START(row) TABLE(row, w.tiles + w.groups)
