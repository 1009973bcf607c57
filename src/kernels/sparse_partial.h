/* Partial results of rows, and joining them in a fixed order. A group of LANES threads spans one slab of the
 * width, each lane holding HELD packs of it. */
#define GROUPS (THREADS / LANES)
#define GROUP (KN_THREAD / LANES)
#define LANE (KN_THREAD % LANES)
#define PACK_START(slab, h) ((int)(((slab)*HELD + (h)) * LANES + LANE) * PACK)
DEFINE_PACK(pack, element_t, PACK)

/* Aligned for wide loads as far as that adds no padding. */
#define PARTIAL_ALIGNMENT LESSER((FORM == SPARSE_ATTENTION ? LESSER(PACK, 2) : PACK) * sizeof(real), 16)
typedef struct __attribute__((aligned(PARTIAL_ALIGNMENT))) {
    real at[HELD * PACK];
#if FORM == SPARSE_ATTENTION
    real peak, total; /* each term has the weight exp2(score - peak), and this is the sum of those */
#endif
} partial;

KN_FUNCTION partial nothing() {
    partial p;
    EACH_OF(i, HELD * PACK) p.at[i] = FORM == SPARSE_MAX ? KN_FLOAT_FROM_BITS(0xff800000u) : 0.0f;
#if FORM == SPARSE_ATTENTION
    p.peak = LOWEST_REAL, p.total = 0; /* finite, so that a score of minus infinity just has no weight */
#endif
    return p;
}

KN_FUNCTION partial joined(partial a, partial b) {
#if FORM == SPARSE_ATTENTION
    const real ratio = exp2(-fabs(a.peak - b.peak));
    const bool rises = b.peak > a.peak;
    const real of_a = rises ? ratio : 1, of_b = rises ? 1 : ratio;
    EACH_OF(i, HELD * PACK) a.at[i] = fma(of_b, b.at[i], of_a * a.at[i]);
    a.total = fma(of_a, a.total, of_b * b.total), a.peak = rises ? b.peak : a.peak;
#elif FORM == SPARSE_MAX
    EACH_OF(i, HELD * PACK) a.at[i] = b.at[i] > a.at[i] || b.at[i] != b.at[i] ? b.at[i] : a.at[i];
#else
    EACH_OF(i, HELD * PACK) a.at[i] += b.at[i];
#endif
    return a;
}

/* Takes in one entry. */
KN_FUNCTION partial with_term(partial sum, real weight, const pack *packs) {
    partial term;
    EACH_OF(i, HELD * PACK) {
        const real value = WIDENED(packs[i / PACK].at[i % PACK]);
        if (FORM == SPARSE_SUM) sum.at[i] = fma(weight, value, sum.at[i]);
        term.at[i] = FORM == SPARSE_MAX ? weight * value : value;
    }
#if FORM == SPARSE_ATTENTION
    term.peak = weight, term.total = 1;
#endif
    return FORM == SPARSE_SUM ? sum : joined(sum, term);
}

/* A row may run on from one group through those after it. Each group leaves in `heads` its part of such a
 * row, and in `ends` whether that row goes no further. Where groups are many, the first of each run then
 * gathers the run, so that no walk over them is long. */
#define RUN (GROUPS > 32 ? 16 : 1)
KN_FUNCTION void share_heads(KN_SHARED_POINTER partial *heads, KN_SHARED_POINTER uint8_t *ends) {
    KN_SYNC();
#if RUN > 1
    if (GROUP % RUN == 0) {
        partial run = heads[KN_THREAD];
        int last = KN_THREAD;
        NOT_UNROLLED while (!ends[last] && last < KN_THREAD + (RUN - 1) * LANES) run =
            joined(run, heads[last += LANES]);
        heads[KN_THREAD] = run, ends[KN_THREAD] = ends[last];
    }
    KN_SYNC();
#endif
}

/* Adds the rest of a row, from that thread's group on. */
KN_FUNCTION partial with_heads(partial sum, uint32_t thread, KN_SHARED_POINTER partial *heads,
                               KN_SHARED_POINTER uint8_t *ends) {
    NOT_UNROLLED for (; thread < THREADS; thread += thread / LANES % RUN ? LANES : RUN * LANES) {
        sum = joined(sum, heads[thread]);
        if (ends[thread]) break;
    }
    return sum;
}

KN_FUNCTION void write_row(KN_GLOBAL element_t *row, uint32_t slab, int width, partial sum, real factor) {
    EACH_OF(h, HELD) {
        pack out;
        EACH_OF(i, PACK) out.at[i] = NARROWED(sum.at[h * PACK + i] * factor);
        if (IS_VECTOR || PACK_START(slab, h) < width) *(KN_GLOBAL pack *)(row + PACK_START(slab, h)) = out;
    }
}

/* These use the kernel's parameters, and its `batch` and `slab`. */
#if FORM == SPARSE_ATTENTION
#define FACTOR(row, sum) (1 / (sum.total + (sum.peak - sum.peak))) /* an infinite score gives NaN */
#else
#define FACTOR(row, sum) (IS_MEAN ? SCALE / (real)(row_starts[(row) + 1] - row_starts[row]) : SCALE)
#endif
#define RESULT_ROW(row)                                         \
    (&IN_ROW(element_t, result + batch * w.rows * w.width, row, \
             (IS_VECTOR ? 1 : (uint32_t)w.width) * (uint32_t)sizeof(element_t)))
#define FINISH_ROW(row, sum) write_row(RESULT_ROW(row), slab, w.width, sum, FACTOR(row, sum))
#define PARTIAL(tile, place) \
    ((KN_GLOBAL partial *)   \
         partials)[(((batch * w.slabs + slab) * w.tiles + (tile)) * 2 + (place)) * LANES + LANE]
#define BOUND_ROW(tile) bounds[2 * (uint64_t)(tile)]
#define BOUND_ENTRY(tile) bounds[2 * (uint64_t)(tile) + 1]

/* Where x is a vector: the product of `weight` and x at `column` goes to a place for each round i. */
#define STAGE_TERMS(place)                                                                                \
    element_t other[ROUNDS];                                                                              \
    EACH_OF(i, ROUNDS)                                                                                    \
    other[i] =                                                                                            \
        IS_BELOW(i, count) ? IN_ROW(element_t, MATRIX(x, batch), column[i], ROW_BYTES(x)) : (element_t)0; \
    EACH_OF(i, ROUNDS) place = WIDENED(weight[i]) * WIDENED(other[i])
