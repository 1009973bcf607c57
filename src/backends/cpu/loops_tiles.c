/* The product of two tiles of a user's kernel. A panel of the right one is widened to float32, and each few
 * rows of sums stay in registers while they run down it. */
#include "backends/cpu/loops_parts.h"
#include "base/half.h"
#include "base/portable.h"

#if defined(__AVX512F__)
enum { ROWS = 8, WIDTH = 32 };
#elif defined(__AVX2__)
enum { ROWS = 4, WIDTH = 16 };
#else
enum { ROWS = 4, WIDTH = 8 };
#endif
enum { DEPTH = 128 };

static inline int lesser(int a, int b) { return a < b ? a : b; }

KN_INLINED void widen(kn_dtype dtype, float *restrict out, const void *tile, int offset, int count) {
    const uint16_t *bits = (const uint16_t *)tile + offset;
    if (dtype == KN_FLOAT32) memcpy(out, (const float *)tile + offset, (size_t)count * sizeof *out);
    else if (dtype == KN_BFLOAT16)
        for (int i = 0; i < count; i++) out[i] = float_from_bfloat16(bits[i]);
    else
        for (int i = 0; i < count; i++) out[i] = float_from_float16(bits[i]);
}

KN_INLINED void copy_rows(float *to, int to_stride, const float *from, int from_stride, int rows, int width) {
    for (int r = 0; r < rows; r++) {
        if (width == WIDTH) memcpy(to + r * to_stride, from + r * from_stride, WIDTH * sizeof *to);
        else memcpy(to + r * to_stride, from + r * from_stride, (size_t)width * sizeof *to);
    }
}

static __attribute__((noinline)) void add_block(float (*restrict sums)[WIDTH], float (*restrict a)[DEPTH],
                                                float (*restrict b)[WIDTH], int depth) {
    float held[ROWS][WIDTH];
    memcpy(held, sums, sizeof held);
    for (int k = 0; k < depth; k++) {
        KN_UNROLL for (int r = 0; r < ROWS; r++) {
            _Pragma("GCC unroll 2") for (int c = 0; c < WIDTH; c++) held[r][c] =
                KN_MADD_FLOAT(a[r][k], b[k][c], held[r][c]);
        }
    }
    memcpy(sums, held, sizeof held);
}

void FOR_THIS_ISA(multiply_add_tiles)(kn_dtype dtype, int rows, int columns, int depth, const void *a,
                                      int a_stride, const void *b, float *sums) {
    _Alignas(64) float left[ROWS][DEPTH] = {{0}}, panel[DEPTH][WIDTH], block[ROWS][WIDTH] = {{0}};
    for (int first = 0; first < depth; first += DEPTH) {
        const int length = lesser(DEPTH, depth - first);
        for (int column = 0; column < columns; column += WIDTH) {
            const int width = lesser(WIDTH, columns - column);
            if (width < WIDTH) memset(panel, 0, sizeof panel);
            for (int k = 0; k < length; k++) widen(dtype, panel[k], b, (first + k) * columns + column, width);
            for (int row = 0; row < rows; row += ROWS) {
                const int height = lesser(ROWS, rows - row);
                for (int r = 0; r < height; r++)
                    widen(dtype, left[r], a, (row + r) * a_stride + first, length);
                copy_rows(block[0], WIDTH, sums + row * columns + column, columns, height, width);
                add_block(block, left, panel, length);
                copy_rows(sums + row * columns + column, columns, block[0], WIDTH, height, width);
            }
        }
    }
}
