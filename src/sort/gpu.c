/* Sorting on CUDA and OpenCL. A long row takes a pass for each byte of its keys, from the lowest, and no
 * block ever waits for another. That takes a thread for each value of a byte, so a device with smaller blocks
 * merges instead. The kernels are kernels/sort_*.h. */
#include "base/error.h"
#include "base/sort_key.h"
#include "base/util.h"
#include "codegen/preamble.h"
#include "runtime/kernel.h"
#include "sort/targets.h"

extern const char kernel_text_lanes[], kernel_text_sort_common[], kernel_text_sort_rank[],
    kernel_text_sort_tiny[], kernel_text_sort_short[], kernel_text_sort_count[], kernel_text_sort_scan[],
    kernel_text_sort_move[], kernel_text_sort_merge[];

enum {
    THREADS = 256,
    DIGITS = 256,
    LONGEST_TINY_ROW = 128,
    MERGED_RUNS = 4,           /* as in sort_merge.h */
    WANTED_GROUPS = 1024,      /* enough to fill a device, and few enough for one block to add up */
    MOST_GROUP_TILES = 1 << 19 /* a group's counts have 32 bits */
};

typedef enum sort_kernel { TINY, SHORT, COUNT, SCAN, MOVE, MERGE } sort_kernel;
static const char *const names[] = {"sort: tiny rows", "sort: short rows", "sort: count",
                                    "sort: scan",      "sort: move",       "sort: merge"};

/* Every kernel takes the same buffers and words. Those that it does not use are the keys. */
enum { ELEMENTS, LABELS, SORTED, POSITIONS, TABLE, BUFFER_COUNT };

typedef struct sort_words {
    key_coding coding;
    int64_t rows, length, writes_sorted;
    int64_t block_rows;                       /* of tiny and short rows */
    int64_t tiles, group_tiles, groups, pass; /* of each long row */
} sort_words;

typedef struct gpu_sort {
    kn_device *device;
    int threads, index_bytes;
    bool writes_positions;
    sort_words words;
    buffer *keys, *buffers[BUFFER_COUNT];
} gpu_sort;

/* Elements per thread. A tile and its counts fit the 32 KiB of shared memory that OpenCL promises. */
static int held_by(const gpu_sort *g, sort_kernel which) {
    if (which == TINY) return 2;
    if (which == SCAN) return 32;
    return g->words.coding.bytes == 8 || g->index_bytes == 8 ? 8 : 16;
}

static int64_t tile_of(const gpu_sort *g, sort_kernel which) { return (int64_t)THREADS * held_by(g, which); }

static kn_status find_kernel(const gpu_sort *g, sort_kernel which, backend_kernel **kernel) {
    static const char *const bodies[] = {kernel_text_sort_tiny,  kernel_text_sort_short,
                                         kernel_text_sort_count, kernel_text_sort_scan,
                                         kernel_text_sort_move,  kernel_text_sort_merge};
    /* A kernel for one width and one kind of result compiles in a fraction of the time of one for all. */
    const int element_bits = which == SCAN ? 32 : 8 * (int)g->words.coding.bytes,
              index_bits = 8 * g->index_bytes;
    const bool writes_positions = g->writes_positions && which != COUNT && which != SCAN;
    char name[] = {
        's', 'o', 'r', 't', (char)which, (char)element_bits, (char)index_bits, (char)writes_positions};
    const bytes key = {name, sizeof name};
    *kernel = kernel_find(g->device, key);
    if (*kernel) return KN_OK;

    text source = {0};
    emit_dialect(g->device->backend->language, g->device->facts.has_float64, &source);
    text_add(&source,
             "#define THREADS %d\n#define LANES THREADS\n#define HELD %d\n#define WRITES_POSITIONS %d\n"
             "typedef uint%d_t element_t;\ntypedef uint%d_t word_t;\ntypedef uint%d_t index_t;\n%s%s%s%s",
             g->threads, held_by(g, which), writes_positions, element_bits, element_bits == 64 ? 64 : 32,
             index_bits, kernel_text_lanes, kernel_text_sort_common,
             which == MERGE ? "" : kernel_text_sort_rank, bodies[which]);
    return kernel_build_text(g->device, names[which], key, source, kernel);
}

static kn_status run(const gpu_sort *g, sort_kernel which, int64_t blocks) {
    int64_t words[sizeof g->words / sizeof(int64_t)];
    memcpy(words, &g->words, sizeof words);
    launch l = {.name = names[which],
                .blocks = blocks,
                .threads = g->threads,
                .buffer_count = BUFFER_COUNT,
                .word_count = LENGTH(words),
                .words = words};
    TRY(find_kernel(g, which, &l.kernel));
    uint32_t written = 0;
    for (int i = SORTED; i < BUFFER_COUNT; i++) written |= (uint32_t)(g->buffers[i] != g->keys) << i;
    return kernel_launch(g->device, l, g->buffers, written);
}

static kn_status run_passes(gpu_sort *g, int64_t passes, kn_status (*pass)(const gpu_sort *),
                            temporaries *held) {
    sort_words *w = &g->words;
    /* The passes write to each of a pair by turns, and the last one to the first, which is the result. */
    const size_t count = (size_t)(w->rows * w->length);
    const bool wants_sorted = w->writes_sorted;
    buffer *elements[] = {g->buffers[SORTED], g->buffers[SORTED]},
           *labels[] = {g->buffers[POSITIONS], g->buffers[POSITIONS]};
    if (passes > 1) TRY(temporary_new(held, count * w->coding.bytes, &elements[1]));
    if (passes > 2 && !wants_sorted) TRY(temporary_new(held, count * w->coding.bytes, &elements[0]));
    if (passes > 1 && g->writes_positions)
        TRY(temporary_new(held, count * (size_t)g->index_bytes, &labels[1]));

    for (w->pass = 0; w->pass < passes; w->pass++) {
        const int64_t later_passes = passes - 1 - w->pass;
        w->writes_sorted = wants_sorted || later_passes > 0;
        g->buffers[SORTED] = elements[later_passes % 2];
        g->buffers[POSITIONS] = labels[later_passes % 2];
        TRY(pass(g));
        g->buffers[ELEMENTS] = g->buffers[SORTED];
        g->buffers[LABELS] = g->buffers[POSITIONS];
    }
    return KN_OK;
}

static kn_status order_by_byte(const gpu_sort *g) {
    const sort_words *w = &g->words;
    TRY(run(g, COUNT, w->rows * w->groups));
    TRY(run(g, SCAN, w->rows));
    return run(g, MOVE, w->rows * w->tiles);
}

static kn_status sort_long_rows(gpu_sort *g, temporaries *held) {
    sort_words *w = &g->words;
    const int64_t wanted_groups = divide_up(WANTED_GROUPS, w->rows);
    w->tiles = divide_up(w->length, tile_of(g, MOVE));
    w->group_tiles = min_i64(divide_up(w->tiles, wanted_groups), MOST_GROUP_TILES);
    w->groups = divide_up(w->tiles, w->group_tiles);
    TRY(temporary_new(held, (size_t)(w->rows * (w->tiles + w->groups + 1) * DIGITS * g->index_bytes),
                      &g->buffers[TABLE]));
    return run_passes(g, (int64_t)w->coding.bytes, order_by_byte, held);
}

static kn_status merge_runs(const gpu_sort *g) {
    return run(g, MERGE, divide_up(g->words.rows * g->words.length, g->threads));
}

static kn_status sort_by_merging(gpu_sort *g, temporaries *held) {
    int64_t passes = 1;
    for (int64_t runs = g->words.length; runs > MERGED_RUNS; runs = divide_up(runs, MERGED_RUNS)) passes++;
    return run_passes(g, passes, merge_runs, held);
}

kn_status sort_on_gpu(kn_device *device, const sort_request *request, temporaries *held) {
    gpu_sort g = {.device = device,
                  .keys = request->keys,
                  .threads = (int)min_i64(THREADS, device->facts.max_block_threads),
                  .index_bytes = request->length > UINT32_MAX ? 8 : 4,
                  .writes_positions = request->positions != NULL,
                  .words = {.coding = key_coding_of(request->dtype, request->descending),
                            .rows = request->rows,
                            .length = request->length,
                            .writes_sorted = request->sorted != NULL}};
    for (int i = 0; i < BUFFER_COUNT; i++) g.buffers[i] = request->keys;
    if (request->sorted) g.buffers[SORTED] = request->sorted;
    if (request->positions) g.buffers[POSITIONS] = request->positions;
    if (g.threads < THREADS) return sort_by_merging(&g, held);
    if (request->length > tile_of(&g, SHORT)) return sort_long_rows(&g, held);
    const sort_kernel which = request->length <= LONGEST_TINY_ROW ? TINY : SHORT;
    g.words.block_rows = tile_of(&g, which) / request->length;
    return run(&g, which, divide_up(request->rows, g.words.block_rows));
}
