/* A convolution as a product with its patches, which exist only as tiles. They form a matrix with a row for
 * each window, and a column for each tap and channel. The output is that times the filter. The filter's
 * gradient is its transpose times the output's. nn/conv_tiles.c defines the types and the extents. */
enum {
    PIECE = PATCH_PIECE_BYTES / sizeof(ELEMENT),
    DEPTH = PATCH_PANEL_PIECES * PIECE,
    TILE_WINDOWS = OF_FILTER ? DEPTH : ROWS,
    PANELS = OF_FILTER ? ROWS / DEPTH : 1,
    /* A thread copies one piece of each panel, in rows that are so far apart. */
    APART = KN_THREADS / PATCH_PANEL_PIECES,
    LINES = TILE_WINDOWS / APART
};

/* These expand their types, as the dialect's own macros do not. */
#define FACTOR_TILE(type, name, rows, columns) KN_STAGED_TILE(type, name, rows, columns, loads)
#define STORE_SUMS(type, ...) KN_STORE_PRODUCT(type, __VA_ARGS__)

#if KN_HAS_TENSOR_CORES
#define COPY_PIECE(tile, row, column, from, exists)                                              \
    if (IS_CACHED) kn_copy_cached_piece(KN_VIEW(tile), row, column, from, (exists) ? PIECE : 0); \
    else kn_copy_piece(KN_VIEW(tile), row, column, from, (exists) ? PIECE : 0)
#else
#define COPY_PIECE(tile, row, column, from, exists)             \
    for (int e = 0; e < PIECE; e++) {                           \
        ELEMENT element = {0};                                  \
        if (exists) element = (from)[e];                        \
        KN_ELEMENT(tile, row, column + e, KN_WRITES) = element; \
    }
#endif

/* A window's and a tap's add up to a place in the input. The sums wrap, so each may be negative. */
typedef struct {
    uint32_t at[DIMS], offset; /* in pieces */
} place;

KN_INLINE place place_in(const patch_words w, const lattice points, uint32_t number) {
    const bool exists = number < points.size;
    place p;
    KN_UNROLL for (int d = DIMS - 1; d >= 0; d--) p.at[d] =
        take_digit(&number, points.counts[d]) * points.steps[d] - points.paddings[d];
    KN_UNROLL for (int d = 0; d < DIMS; d++) number = number * w.extents[d] + p.at[d];
    p.offset = number * (w.groups.value * w.pieces.value);
    if (!exists) p.at[0] = 2 * PATCH_FARTHEST;
    return p;
}

KN_INLINE place place_of_column(const patch_words w, uint32_t group, uint32_t piece) {
    const uint32_t channels = take_digit(&piece, w.pieces);
    place p = place_in(w, w.taps, piece);
    p.offset += group * w.pieces.value + channels;
    return p;
}

KN_INLINE bool is_inside(const patch_words w, place window, place tap) {
    bool holds = true;
    KN_UNROLL for (int d = 0; d < DIMS; d++) holds &= window.at[d] + tap.at[d] < w.extents[d];
    return holds;
}

/* Of the result. Each split of the depth has a result of its own. */
typedef struct {
    uint32_t left, group, top, split;
} box;

KN_INLINE box own_box(const patch_words w, uint32_t which) {
    box b;
    b.split = (uint32_t)KN_BLOCK_X + which * (uint32_t)KN_GRID_X;
    b.left = take_digit(&b.split, w.across) * COLUMNS;
    b.group = take_digit(&b.split, w.groups);
    b.top = take_digit(&b.split, w.down) * ROWS;
    return b;
}

#define FIND_WINDOWS(first) \
    KN_UNROLL for (int i = 0; i < LINES; i++) windows[i] = place_in(w, w.windows, (first) + row + i * APART)
#define FIND_TAPS(first)                                 \
    KN_UNROLL for (int j = 0; j < PANELS; j++) taps[j] = \
        place_of_column(w, loading.group, (first) / PIECE + j * PATCH_PANEL_PIECES + piece)
#define COPY_PATCHES                                                                                   \
    KN_UNROLL for (int n = 0; n < LINES * PANELS; n++) {                                               \
        const place window = windows[n / PANELS], tap = taps[n % PANELS];                              \
        COPY_PIECE(patches, row + n / PANELS * APART, n % PANELS * DEPTH + piece * PIECE,              \
                   input + (uint64_t)(window.offset + tap.offset) * PIECE, is_inside(w, window, tap)); \
    }

#if OF_FILTER
#define FIND_ALONG_ROWS FIND_TAPS
#define FIND_ALONG_DEPTH FIND_WINDOWS
#define LOAD_OTHER(column, k) KN_LOAD(others, other, kn_row_major(w.windows.size, all_outputs), k, column)
#define FACTORS KN_TRANSPOSED(patches), others
#else
#define FIND_ALONG_ROWS FIND_WINDOWS
#define FIND_ALONG_DEPTH FIND_TAPS
#define LOAD_OTHER(column, k) KN_LOAD(others, other, kn_row_major(all_outputs, patch), column, k)
#define FACTORS patches, KN_TRANSPOSED(others)
#endif
#define MULTIPLY_ADD(...) KN_MULTIPLY_ADD(__VA_ARGS__)

KN_KERNEL_FILLING(KN_THREADS, (BLOCKS_AT_ONCE * KN_THREADS))
kiln_kernel(KN_GLOBAL RESULT *__restrict out, KN_GLOBAL const ELEMENT *input, KN_GLOBAL const ELEMENT *other,
            const patch_words w) {
    KN_BEGIN_BODY
    KN_PIPELINE(loads, STAGES);
    FACTOR_TILE(ELEMENT, patches, TILE_WINDOWS, PANELS * DEPTH);
    FACTOR_TILE(ELEMENT, others, OF_FILTER ? DEPTH : COLUMNS, OF_FILTER ? COLUMNS : DEPTH);
    KN_PRODUCT(float, sums, ROWS, COLUMNS);

    KN_AWAIT_EARLIER();
    const int64_t all_outputs = w.groups.value * w.outputs, patch = w.taps.size * w.pieces.value * PIECE,
                  rows = OF_FILTER ? patch : w.windows.size;
    const uint32_t row = (uint32_t)KN_THREAD / PATCH_PANEL_PIECES,
                   piece = (uint32_t)KN_THREAD % PATCH_PANEL_PIECES,
                   boxes = (w.boxes - 1 - (uint32_t)KN_BLOCK_X) / (uint32_t)KN_GRID_X + 1;

    /* The loads remember what is the same in all of a box's turns. */
    uint32_t known = ~0U;
    box loading;
    place windows[LINES], taps[PANELS];

    /* One loop takes all of the block's boxes, so the next one's loads run while this one is stored. */
    KN_FOR_STAGES(loads, turn, boxes * w.turns.value, {
        uint32_t which = turn, k = take_digit(&which, w.turns);
        if (which != known) {
            loading = own_box(w, known = which);
            FIND_ALONG_ROWS(loading.top);
        }
        k = (loading.split * w.turns.value + k) * DEPTH;
        LOAD_OTHER(loading.group * w.outputs + loading.left, k);
        FIND_ALONG_DEPTH(k);
        if (KN_MAY_FILL(patches)) COPY_PATCHES;
    }) {
        uint32_t which = turn;
        const uint32_t k = take_digit(&which, w.turns);
        if (k == 0) KN_RESET(sums); /* after a store of floats, ptxas would wait for each wgmma */
        MULTIPLY_ADD(sums, FACTORS);
        if (k + 1 < w.turns.value) continue;
        const box b = own_box(w, which);
        STORE_SUMS(RESULT, sums, out + b.split * rows * all_outputs + b.group * w.outputs,
                   kn_strided(rows, w.outputs, all_outputs, 1), b.top, b.left);
    }
}
