/* The analysis of a pattern: cutting it into tiles of about equal work.
 *
 * Each row counts as one item, followed by one for each entry, and a tile is a fixed number of items. A bound
 * that falls within a short row moves back to its start, so only long rows are split, and have to be joined
 * afterwards. */
#include "base/util.h"
#include "sparse/product.h"

/* For each tile, and for the end: the row that it begins in, and its first entry. */
static node *find_bounds(call *c, const pattern *p, int64_t tiles, int64_t tile_length,
                         int64_t longest_whole_row) {
    node *starts = converted(c, p->row_starts, KN_INT64);
    node *first_items = binary(c, OP_add, starts, positions_along(c, p->device, &p->row_starts->shape, 0));
    node *tile = positions_along(c, p->device, &(shape){1, {tiles + 1}}, 0);
    node *item = binary(c, OP_minimum, binary(c, OP_multiply, tile, weak_int(c, tile_length)),
                        weak_int(c, p->rows + p->entries));
    node *next_row = evaluated(c, insertion_points(c, evaluated(c, first_items), item, true));
    node *row = binary(c, OP_subtract, next_row, weak_int(c, 1)), *start = taken(c, starts, row, 0);
    node *end = taken(c, starts, binary(c, OP_minimum, next_row, weak_int(c, p->rows)), 0);
    node *is_long = binary(c, OP_greater, binary(c, OP_subtract, end, start), weak_int(c, longest_whole_row));
    node *entry =
        choose(c, is_long, binary(c, OP_maximum, start, binary(c, OP_subtract, item, next_row)), start);
    node *is_second = positions_along(c, p->device, &(shape){1, {2}}, 0);
    return converted(c, choose(c, is_second, with_unit_axes(c, entry, 2), with_unit_axes(c, row, 2)),
                     p->index_dtype);
}

node *tile_bounds(call *c, pattern *p, int64_t tile_length, int64_t longest_whole_row) {
    _Atomic(node *) *kept = &p->tile_bounds[__builtin_ctzll((uint64_t)tile_length)];
    if (*kept) return *kept;
    const int64_t tiles = divide_up(p->rows + p->entries, tile_length);
    node *bounds = stored_densely(c, flattened(c, find_bounds(c, p, tiles, tile_length, longest_whole_row)));
    device_lock(p->device);
    if (bounds && !*kept) *kept = node_retain(bounds); /* another thread may have been at it too */
    device_unlock(p->device);
    return *kept;
}
