/* One step of heat flow on a plate: each cell moves towards the mean of its four neighbours. */
#include <kiln/kernel.h>

KN_CONSTANT(STENCIL_ROWS, 4)
KN_CONSTANT(STENCIL_COLUMNS, 4096)

// clang-format off
KN_KERNEL(stencil, (KN_IN(float, u), KN_OUT(float, next), KN_VALUE(int64_t, rows), KN_VALUE(int64_t, columns),
                    KN_VALUE(float, rate)),
    /* A block takes a patch of the interior. The edges are held fixed. */
    const int64_t top = 1 + KN_BLOCK_Y * STENCIL_ROWS, left = 1 + KN_BLOCK_X * STENCIL_COLUMNS;
    KN_FOR_THREADS_2D(x, y, KN_MIN(STENCIL_COLUMNS, columns - 1 - left), KN_MIN(STENCIL_ROWS, rows - 1 - top)) {
        const int64_t at = (top + y) * columns + left + x;
        next[at] = u[at] + rate * (u[at - columns] + u[at + columns] + u[at - 1] + u[at + 1] - 4 * u[at]);
    }
)
// clang-format on

static inline kn_status heat_step(kn_array *u, kn_array *next, float rate) {
    const int64_t rows = kn_array_shape(u)[0], columns = kn_array_shape(u)[1];
    const int64_t across = (columns + STENCIL_COLUMNS - 3) / STENCIL_COLUMNS,
                  down = (rows + STENCIL_ROWS - 3) / STENCIL_ROWS;
    return stencil_launch(KN_LAUNCH(.grid = {across, down}), u, next, rows, columns, rate);
}
