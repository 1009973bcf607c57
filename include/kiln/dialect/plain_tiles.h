/* Tiles on a device that has no asynchronous copies. They are row-major, and a pipeline keeps one stage,
 * which it loads as each turn begins. */
#ifndef KILN_DIALECT_PLAIN_TILES_H
#define KILN_DIALECT_PLAIN_TILES_H

#define KN_DATA(tile) kn_data_##tile
#define KN_ROW_MAJOR_PLACE(tile, row, column) ((int)(row)*kn_columns_##tile + (int)(column))

#define KN_STAGES_KEPT(pipeline) 1
#define KN_FOR_STAGES(pipeline, turn, count, ...)                                                          \
    for (int kn_turns = (int)(count), turn = 0;                                                            \
         turn < kn_turns && KN_VALUE_AFTER(true, KN_BEFORE_LOADS(pipeline); __VA_ARGS__; KN_AFTER_LOADS;); \
         turn++)

#define KN_MAY_FILL(tile) true
#define KN_GATHERS_QUICKLY(tile, row, source_row) false
#define KN_STORES_QUICKLY(type, product) false

#endif
