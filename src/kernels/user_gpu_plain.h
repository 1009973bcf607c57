/* Tiles on OpenCL, and on CUDA before sm_80. */
#define KN_TILE_ALIGNMENT(tile) 16
#define KN_PLACE(tile, name, row, column, access) KN_ROW_MAJOR_PLACE(tile, row, column)
#define KN_STAGE_SYNC() KN_SYNC()
#define KN_LOADS_QUICKLY(tile) false
#define KN_MULTIPLIES_QUICKLY(product, a, a_flip, b, b_flip) false
#define KN_AWAIT_SUMS(product) 0
#define KN_SUM(product) kn_data_##product[kn_held]
#define KN_BEGIN_BODY
