/* The stable order of a tile's elements by one digit. A team of 32 threads, which on CUDA is a warp, holds a
 * stretch of the tile, and goes through it 32 elements at a time with a count for each digit. */
#define TEAM 32
#define TEAMS (THREADS / TEAM)
#define MEMBER ((uint32_t)KN_THREAD % TEAM)
#define OWN_TEAM ((uint32_t)KN_THREAD / TEAM)
#define HELD_AT(u) ((int)(OWN_TEAM * TEAM * HELD + MEMBER) + (u)*TEAM) /* in the tile */

typedef struct {
    uint16_t counts[TEAMS][DIGITS];
    index_t sums[SHARED_SLOTS];
    union {
        uint8_t each[THREADS];
        uint32_t fours[THREADS / 4];
    } digits;
} rank_memory;

/* peers_of gives a bit for each member of the team that has the same digit, and synchronises the team. */
#if KN_WARP == TEAM
#define SYNC_TEAM() __syncwarp()
#define EACH_IN_STEP EACH

/* The hardware's own match takes time in proportion to the number of distinct digits, and the same ballots
 * written in C take twice as many instructions. */
KN_FUNCTION uint32_t peers_of(uint32_t digit, rank_memory *) {
    uint32_t peers = 0xffffffffu;
    KN_UNROLL for (uint32_t bit = 1; bit < DIGITS; bit *= 2) {
        uint32_t alike;
        asm volatile("{\n"
                     ".reg .pred is_set;\n"
                     "and.b32 %0, %1, %2;\n"
                     "setp.ne.u32 is_set, %0, 0;\n"
                     "vote.sync.ballot.b32 %0, is_set, 0xffffffff;\n"
                     "@!is_set not.b32 %0, %0;\n"
                     "}"
                     : "=r"(alike)
                     : "r"(digit), "r"(bit));
        peers &= alike;
    }
    SYNC_TEAM();
    return peers;
}
#else
#define SYNC_TEAM() KN_SYNC()
#define EACH_IN_STEP(u) KN_NO_UNROLL for (int u = 0; u < HELD; u++) /* barriers compile slowly */

KN_FUNCTION uint32_t peers_of(uint32_t digit, KN_SHARED_POINTER rank_memory *m) {
    m->digits.each[KN_THREAD] = (uint8_t)digit;
    SYNC_TEAM();
    uint32_t peers = 0;
    KN_UNROLL for (int i = 0; i < TEAM / 4; i++) {
        const uint32_t unlike = m->digits.fours[OWN_TEAM * (TEAM / 4) + i] ^ digit * 0x01010101u;
        const uint32_t zero_bytes = ~(((unlike & 0x7f7f7f7fu) + 0x7f7f7f7fu) | unlike) & 0x80808080u;
        peers |= zero_bytes * 0x00204081u >> 28 << 4 * i; /* gathers the top bit of each byte */
    }
    return peers;
}
#endif

/* Adds to each held digit DIGITS times its place in the ordered tile, and returns where the digit with the
 * thread's own number starts. The block must synchronise between two calls. */
KN_FUNCTION uint32_t rank_digits(uint32_t *digits, KN_SHARED_POINTER rank_memory *m) {
    KN_SHARED_POINTER uint16_t *counts = m->counts[OWN_TEAM];
    KN_UNROLL for (int i = 0; i < DIGITS; i += TEAM) counts[i + MEMBER] = 0;
    EACH_IN_STEP(u) {
        const uint32_t digit = digits[u], peers = peers_of(digit, m);
        const uint32_t rank = counts[digit] + KN_POPCOUNT(peers & ((1u << MEMBER) - 1));
        SYNC_TEAM();
        if (!(peers & (~1u << MEMBER))) counts[digit] = (uint16_t)(rank + 1);
        digits[u] = digit + rank * DIGITS;
    }
    KN_SYNC();
    index_t total = 0, carry = 0;
    KN_UNROLL for (int team = 0; team < TEAMS; team++) total += m->counts[team][KN_THREAD];
    const uint32_t start = (uint32_t)sum_before(total, &carry, m->sums);
    uint32_t next = start;
    KN_UNROLL for (int team = 0; team < TEAMS; team++) {
        const uint32_t count = m->counts[team][KN_THREAD];
        m->counts[team][KN_THREAD] = (uint16_t)next;
        next += count;
    }
    KN_SYNC();
    EACH(u) digits[u] += counts[digits[u] % DIGITS] * DIGITS;
    return start;
}
