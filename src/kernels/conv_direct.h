/* A convolution, or its filter's gradient, straight from memory. A thread holds a patch of the output and a
 * piece of the filter in registers, and each element of the input that it loads meets all of both that it
 * can.
 *
 * nn/conv_direct_gpu.c defines the types, and these for the axes DEPTH, DOWN and ACROSS:
 *   TAPS, STRIDE, DILATION   of the convolution
 *   PIECE, PATCH             the taps and the windows that a thread holds
 *   SPACING                  between those windows, at which their taps fall on each other
 * One access takes DEEP neighbouring groups, or else X_WIDE or Y_WIDE neighbours in a line. A line's first
 * begins LEAD elements early. X_ACROSS, Y_ACROSS, FILTER_DOWN and FILTER_ACROSS are strides, so that most
 * addresses differ by constants. */
#define IN_TURN(i, count) _Pragma("unroll 1") for (int i = 0; i < KN_PER_THREAD(count); i++)
#define IS_BELOW(i, limit) ((uint32_t)(i) < (uint32_t)(limit))
#define INPUT KN_GLOBAL const element_t *KN_RESTRICT

#define PIECES(axis) ((TAPS_##axis + PIECE_##axis - 1) / PIECE_##axis)
#define ALL_PIECES (PIECES(DEPTH) * PIECES(DOWN) * PIECES(ACROSS))
/* Only the last piece can be short. A zero would not do for a missing tap, since the input may be infinite.
 */
#define HAS_TAP(axis, piece, tap) \
    ((PIECES(axis) - 1) * PIECE_##axis + (tap) < TAPS_##axis || (piece) < PIECES(axis) - 1)
/* How many taps further on the next window of a patch begins. */
#define STEP(axis) (SPACING_##axis * STRIDE_##axis / DILATION_##axis)
#define REACH(axis) ((PATCH_##axis - 1) * STEP(axis) + PIECE_##axis)
#define FIRST_WINDOW(axis, patch) \
    ((patch) / SPACING_##axis * (SPACING_##axis * PATCH_##axis) + (patch) % SPACING_##axis)
#define POSITION(axis, window, piece) \
    ((window)*STRIDE_##axis + (piece)*PIECE_##axis * DILATION_##axis - (int)w->padding[axis])

typedef struct __attribute__((aligned(X_ALIGNMENT))) {
    element_t at[X_WIDE][DEEP];
} x_pack;
typedef struct __attribute__((aligned(Y_ALIGNMENT))) {
    element_t at[Y_WIDE][DEEP];
} y_pack;
typedef struct __attribute__((aligned(FILTER_ALIGNMENT))) {
    element_t at[DEEP];
} filter_pack;
typedef real patch_sums[PATCH_DOWN][PATCH_ACROSS][DEEP];
typedef real piece_taps[PIECE_DOWN][PIECE_ACROSS][DEEP];

/* Of a window, or of a piece of the filter. */
typedef struct {
    int depth, down, across;
} place;

KN_FUNCTION place take_patch(uint32_t *number, const direct_words *w) {
    const uint32_t across = take_digit(number, w->patches[ACROSS]),
                   down = take_digit(number, w->patches[DOWN]);
    const place first = {(int)take_digit(number, w->patches[DEPTH]), (int)FIRST_WINDOW(DOWN, down),
                         (int)FIRST_WINDOW(ACROSS, across)};
    return first;
}

KN_FUNCTION place numbered_piece(int number) {
    const place piece = {number / PIECES(ACROSS) / PIECES(DOWN), number / PIECES(ACROSS) % PIECES(DOWN),
                         number % PIECES(ACROSS)};
    return piece;
}

KN_FUNCTION int64_t start_of(const direct_layout *l, int first, int second, int third, int depth) {
    return l->offset + (first * (int)l->outer[0] + second * (int)l->outer[1] + third * (int)l->outer[2] +
                        depth * (int)l->spatial[DEPTH]);
}

#define EACH_TAP(piece, u, v) \
    EACH_OF(u, PIECE_DOWN)    \
    EACH_OF(v, PIECE_ACROSS) if (HAS_TAP(DOWN, piece.down, u) && HAS_TAP(ACROSS, piece.across, v))
#define HAS_WINDOW(first, i, j)                                                     \
    (HAS_WHOLE_PATCHES || ((i)*SPACING_DOWN < (int)w->windows[DOWN] - first.down && \
                           (j) / Y_WIDE * Y_WIDE * SPACING_ACROSS < (int)w->windows[ACROSS] - first.across))
#define EACH_PACK_OF_PATCH(first, i, j) \
    EACH_OF(i, PATCH_DOWN)              \
    KN_UNROLL for (int j = 0; j < PATCH_ACROSS; j += Y_WIDE) if (HAS_WINDOW(first, i, j))
#define PACK_OF_PATCH(plane, first, i, j)                                                       \
    (*(KN_GLOBAL y_pack *)(plane + first.across * Y_ACROSS +                                    \
                           (int64_t)(first.down + (i)*SPACING_DOWN) * (int)w->y.spatial[DOWN] + \
                           (j)*SPACING_ACROSS * Y_ACROSS))

/* Adds the terms that join a patch and a piece to the one that is wanted. x is a channel of an image. */
KN_FUNCTION void add_terms(patch_sums patch, piece_taps taps, INPUT x, place first, place piece,
                           const direct_words *w) {
    enum { PACKS = (LEAD + REACH(ACROSS) + X_WIDE - 1) / X_WIDE };
    const int depth = POSITION(DEPTH, first.depth, piece.depth), top = POSITION(DOWN, first.down, piece.down),
              left = POSITION(ACROSS, first.across, piece.across) - LEAD;
    const int height = IS_BELOW(depth, w->extents[DEPTH]) ? (int)w->extents[DOWN] : 0;
    x += (int64_t)depth * (int)w->x.spatial[DEPTH] + (int64_t)top * (int)w->x.spatial[DOWN] + left * X_ACROSS;
    EACH_OF(row, REACH(DOWN)) {
        const int width = IS_BELOW(top + row * DILATION_DOWN, height) ? (int)w->extents[ACROSS] : 0;
        real line[PACKS * X_WIDE][DEEP];
        EACH_OF(p, PACKS) {
            const int column = p * X_WIDE * DILATION_ACROSS;
            x_pack loaded = {{{0}}};
            if (IS_BELOW(left + column, width)) loaded = *(KN_GLOBAL const x_pack *)(x + column * X_ACROSS);
            EACH_OF(k, X_WIDE) EACH_OF(g, DEEP) line[p * X_WIDE + k][g] = WIDENED(loaded.at[k][g]);
        }
        x += DILATION_DOWN * w->x.spatial[DOWN];
        EACH_OF(i, PATCH_DOWN) {
            const int u = row - i * STEP(DOWN);
            if (!IS_BELOW(u, PIECE_DOWN) || !HAS_TAP(DOWN, piece.down, u)) continue;
            EACH_OF(j, PATCH_ACROSS) EACH_OF(v, PIECE_ACROSS) EACH_OF(g, DEEP) {
                const real input = line[LEAD + j * STEP(ACROSS) + v][g];
#if WANTS_FILTER
                if (HAS_WINDOW(first, i, j)) taps[u][v][g] = fma(input, patch[i][j][g], taps[u][v][g]);
#else
                if (HAS_TAP(ACROSS, piece.across, v))
                    patch[i][j][g] = fma(input, taps[u][v][g], patch[i][j][g]);
#endif
            }
        }
    }
}

#define DIRECT_KERNEL(second, Result, result) \
    KN_KERNEL_FILLING(THREADS, FILLING)       \
    kiln_kernel(INPUT x, INPUT second, KN_GLOBAL Result *KN_RESTRICT result, const direct_words words)

#if WANTS_FILTER
/* A thread takes one piece through its share of the patches. */
DIRECT_KERNEL(y, real, sums) {
    const direct_words *w = &words;
    uint32_t rest = KN_BLOCK * THREADS + KN_THREAD;
    if (!IS_BELOW(rest, w->threads)) return;
    const uint32_t in_slab = take_digit(&rest, w->slab), share = take_digit(&rest, w->shares),
                   plane = rest / ALL_PIECES * w->slab.value + in_slab;
    const int input = plane % INPUTS, output = plane / INPUTS % OUTPUTS,
              group = plane / INPUTS / OUTPUTS * DEEP;
    const place piece = numbered_piece(rest % ALL_PIECES);

    piece_taps taps = {{{0}}};
    for (uint32_t number = share; IS_BELOW(number, w->all_patches); number += w->shares.value) {
        uint32_t image = number;
        const place first = take_patch(&image, w);
        INPUT from = y + start_of(&w->y, image, group, output, first.depth);
        patch_sums patch = {{{0}}};
        EACH_PACK_OF_PATCH(first, i, j) {
            const y_pack loaded = PACK_OF_PATCH(from, first, i, j);
            EACH_OF(k, Y_WIDE) EACH_OF(g, DEEP) patch[i][j + k][g] = WIDENED(loaded.at[k][g]);
        }
        add_terms(patch, taps, x + start_of(&w->x, image, group, input, 0), first, piece, w);
    }
    sums += start_of(&w->filter, input, group, output, piece.depth) + share * w->share_stride;
    EACH_TAP(piece, u, v) EACH_OF(g, DEEP) {
        sums[(piece.down * PIECE_DOWN + u) * (int)w->filter.spatial[DOWN] +
             (piece.across * PIECE_ACROSS + v) * (int)w->filter.spatial[ACROSS] + g] = taps[u][v][g];
    }
}
#else
/* A thread takes one patch through all of the pieces. */
DIRECT_KERNEL(filter, element_t, y) {
    const direct_words *w = &words;
    uint32_t rest = KN_BLOCK * THREADS + KN_THREAD;
    if (!IS_BELOW(rest, w->threads)) return;
    const uint32_t in_slab = take_digit(&rest, w->slab);
    const place first = take_patch(&rest, w);
    const uint32_t image = take_digit(&rest, w->batch), channel = rest * w->slab.value + in_slab;
    const int output = channel % OUTPUTS, group = channel / OUTPUTS * DEEP;

    patch_sums patch = {{{0}}};
    IN_TURN(input, INPUTS) IN_TURN(number, ALL_PIECES) {
        const place piece = numbered_piece(number);
        piece_taps taps = {{{0}}};
        INPUT from = filter + start_of(&w->filter, input, group, output, piece.depth) +
                     piece.down * PIECE_DOWN * FILTER_DOWN + piece.across * PIECE_ACROSS * FILTER_ACROSS;
        EACH_TAP(piece, u, v) {
            const filter_pack loaded =
                *(KN_GLOBAL const filter_pack *)(from + u * FILTER_DOWN + v * FILTER_ACROSS);
            EACH_OF(g, DEEP) taps[u][v][g] = WIDENED(loaded.at[g]);
        }
        patch_sums apart = {{{0}}}; /* a long sum rounds less for it */
        add_terms(IS_LONG ? apart : patch, taps, x + start_of(&w->x, image, group, input, 0), first, piece,
                  w);
        if (IS_LONG)
            EACH_OF(i, PATCH_DOWN) EACH_OF(j, PATCH_ACROSS) EACH_OF(g, DEEP) patch[i][j][g] += apart[i][j][g];
    }
    y += start_of(&w->y, image, group, output, first.depth);
    EACH_PACK_OF_PATCH(first, i, j) {
        y_pack stored;
        EACH_OF(k, Y_WIDE) EACH_OF(g, DEEP) stored.at[k][g] = NARROWED(patch[i][j + k][g]);
        PACK_OF_PATCH(y, first, i, j) = stored;
    }
}
#endif
