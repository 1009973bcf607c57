/* Tiles on OpenCL, and on CUDA before sm_80. */
#define KN_TILE_ALIGNMENT(tile) 16
#define KN_PLACE(tile, name, row, column, access) KN_ROW_MAJOR_PLACE(tile, row, column)
#define KN_OPEN_PIPELINE(pipeline)
#define KN_WITHOUT_FEED(tile) enum { kn_feed_##tile }
#define KN_WITH_FEED(tile, pipeline) KN_WITHOUT_FEED(tile)
#define KN_BEFORE_LOADS(pipeline) KN_SYNC()
#define KN_AFTER_LOADS KN_SYNC()
#define KN_LOADS_QUICKLY(tile) false
#define KN_MULTIPLIES_QUICKLY(product, a, a_flip, b, b_flip) false
#define KN_AWAIT_SUMS(product) 0
#define KN_PINNED(sum) sum
#define KN_BEGIN_BODY
