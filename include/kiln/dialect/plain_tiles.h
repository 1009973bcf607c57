/* Tiles on a device that has no asynchronous copies. They are row-major, and a pipeline keeps one stage,
 * which it loads as each turn begins. */
#ifndef KILN_DIALECT_PLAIN_TILES_H
#define KILN_DIALECT_PLAIN_TILES_H

#define KN_DATA(tile) kn_data_##tile
#define KN_ROW_MAJOR_PLACE(tile, row, column) ((int)(row)*kn_columns_##tile + (int)(column))

#define KN_STAGES_KEPT(pipeline) 1
/* A `break` leaves only the inner loop, so that the outer one has one exit, right after a barrier. PoCL 3.1
 * aborts on some loops with more. */
#define KN_FOR_STAGES(pipeline, turn, count, ...)                       \
    for (int kn_turns = (int)(count), turn = 0, kn_is_left = 0;         \
         (KN_BEFORE_LOADS(pipeline), turn < kn_turns && !kn_is_left) && \
         KN_VALUE_AFTER(true, __VA_ARGS__; KN_AFTER_LOADS;);            \
         turn++)                                                        \
        for (kn_is_left = 1; kn_is_left; kn_is_left = 0)

#define KN_MAY_FILL(tile) true
#define KN_GATHERS_QUICKLY(tile, row, source_row) false
#define KN_STORES_QUICKLY(type, product) false

#endif
