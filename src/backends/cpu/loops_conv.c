/* A convolution as a matrix product whose patches are only ever copied into the cache, or lane by lane. */
#include "backends/cpu/loops_parts.h"

#ifdef HAS_FUSED_VECTORS
#include "backends/cpu/loops_lanes.h"
#include "base/util.h"

enum { DEEPEST = 384, WIDEST = 256, PITCH = DEEPEST + 2 * LANES };

/* Columns of the patches that lie at even steps in the input. */
typedef struct run {
    int64_t position, count;
} run;

typedef struct workspace {
    _Alignas(64) char of_products[PRODUCT_SCRATCH_BYTES];
    float patches[DEEPEST * PITCH];
    run runs[DEEPEST], rows[DEEPEST];
} workspace;

/* Gives how many runs along the last axis those positions make. */
static int list_runs(const patch_axes *a, int64_t first, int64_t count, run *out) {
    int listed = 0;
    for (const int64_t end = first + count; first < end; first += out[listed++].count) {
        out[listed] =
            (run){0, min_i64(a->extents[PATCH_AXES - 1] - first % a->extents[PATCH_AXES - 1], end - first)};
        for (int64_t d = PATCH_AXES, rest = first; d--; rest /= a->extents[d])
            out[listed].position += rest % a->extents[d] * a->strides[d];
    }
    return listed;
}

/* Whole vectors are copied where the input has them, and the next run overwrites what is too much. */
KN_INLINED void copy_row(float *restrict to, const float *restrict row, const float *end, const run *runs,
                         int count, int64_t step) {
    const bool has_room =
        step <= 2 && end - row > runs[count - 1].position + (runs[count - 1].count + LANES) * step;
    for (const run *r = runs; r < runs + count; to += r++->count) {
        const float *from = row + r->position;
        for (int64_t j = 0; has_room && j < r->count; j += LANES) {
            floats some;
            if (step == 1) memcpy(&some, from + j, sizeof some);
            else some = even_lanes(from + 2 * j);
            memcpy(to + j, &some, sizeof some);
        }
        for (int64_t j = 0; !has_room && j < r->count; j++) to[j] = from[j * step];
    }
}

/* Gives the distance between the rows. */
static int64_t copy_patches(const conv_block *b, workspace *room, int64_t top, int64_t height, int64_t left,
                            int64_t width) {
    const conv_problem *p = b->problem;
    const int count = list_runs(&p->columns, left, width, room->runs),
              row_runs = list_runs(&p->rows, top, height, room->rows);
    const int64_t step = p->columns.strides[PATCH_AXES - 1], pitch = round_up(width, LANES) + LANES;
    float *to = room->patches;
    for (const run *r = room->rows; r < room->rows + row_runs; r++) {
        for (int64_t i = 0; i < r->count; i++, to += pitch) {
            const float *row = b->input + r->position + i * p->rows.strides[PATCH_AXES - 1];
            if (step == 1) copy_row(to, row, b->input_end, room->runs, count, 1);
            else copy_row(to, row, b->input_end, room->runs, count, step);
        }
    }
    return pitch;
}

static void convolve(const conv_block *b, void *scratch) {
    const conv_problem *p = b->problem;
    const product_loop *loop = &FOR_THIS_ISA(product_loop_float32);
    workspace *room = scratch;
    const bool turns = p->is_transposed;
    const int64_t n = count_positions(turns ? &p->rows : &p->columns),
                  k = count_positions(turns ? &p->columns : &p->rows);
    const int64_t width = even_part(b->end - b->first, WIDEST, loop->columns),
                  depth = even_part(k, DEEPEST, LANES);
    for (int64_t j = b->first; j < b->end; j += width) {
        for (int64_t at = 0; at < k; at += depth) {
            product_block part = {b->outputs,
                                  min_i64(width, b->end - j),
                                  min_i64(depth, k - at),
                                  {(const char *)(b->left + at), k, KN_FLOAT32, false},
                                  {(const char *)room->patches, 0, KN_FLOAT32, turns},
                                  b->out + j,
                                  n,
                                  at > 0};
            part.b.leading = turns ? copy_patches(b, room, j, part.n, at, part.k)
                                   : copy_patches(b, room, at, part.k, j, part.n);
            loop->run(&part, room->of_products);
        }
    }
}

/* Three strips are enough sums to keep the multipliers busy, and fit sixteen registers. */
enum { STRIPS_AT_ONCE = 3 };

KN_INLINED void convolve_strips(const conv_tile *t, const int64_t *starts, floats *out, int64_t count,
                                int64_t window_step) {
    floats sums[STRIPS_AT_ONCE][CONV_STRIP] = {0};
    const floats *tap = (const floats *)t->taps;
    for (int64_t u = 0; u < t->down.taps; u++) {
        const floats *from[STRIPS_AT_ONCE];
        KN_UNROLL for (int i = 0; i < STRIPS_AT_ONCE; i++) from[i] =
            (const floats *)t->input + starts[i] + u * t->down.tap_step;
        for (const floats *end = tap + t->across.taps; tap < end; tap++) {
            KN_UNROLL for (int i = 0; i < STRIPS_AT_ONCE; i++) {
                KN_UNROLL for (int j = 0; j < CONV_STRIP; j++) sums[i][j] =
                    multiply_add(from[i][j * window_step], *tap, sums[i][j]);
                from[i] += t->across.tap_step;
            }
        }
    }
    KN_UNROLL for (int i = 0; i < STRIPS_AT_ONCE; i++) {
        if (i == count) break;
        KN_UNROLL for (int j = 0; j < CONV_STRIP; j++, out++) *out =
            sums[i][j] + (t->adds ? *out : spread(0));
    }
}

static void convolve_tile(const conv_tile *t) {
    const int64_t strips = t->down.windows * t->across.windows / CONV_STRIP, step = t->across.window_step;
    for (int64_t first = 0, row = 0, column = 0; first < strips; first += STRIPS_AT_ONCE) {
        int64_t starts[STRIPS_AT_ONCE] = {0};
        for (int i = 0; i < STRIPS_AT_ONCE && first + i < strips; i++) {
            starts[i] = row * t->down.window_step + column * step;
            if ((column += CONV_STRIP) == t->across.windows) row++, column = 0;
        }
        floats *out = (floats *)t->sums + first * CONV_STRIP;
        if (step == 1) convolve_strips(t, starts, out, strips - first, 1);
        else convolve_strips(t, starts, out, strips - first, step);
    }
}

const conv_loop FOR_THIS_ISA(conv_loop) = {convolve, convolve_tile};
#else
const conv_loop FOR_THIS_ISA(conv_loop);
#endif
