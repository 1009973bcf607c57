/* Sparse products on CUDA and OpenCL: choosing a shape for the kernels, which are kernels/sparse_*.h. The
 * numbers are the best that were measured on an H200. */
#include "base/util.h"
#include "codegen/preamble.h"
#include "runtime/kernel.h"
#include "sparse/product.h"

extern const char kernel_text_sparse_words[], kernel_text_sparse_common[], kernel_text_sparse_dots[],
    kernel_text_sparse_partial[], kernel_text_sparse_fold[], kernel_text_sparse_short[],
    kernel_text_sparse_join[], kernel_text_sparse_opencl[];

enum {
    WIDEST_LOAD = 16, /* bytes */
    STEP = 4,         /* entries whose loads a thread has under way at once */
    SHARE = 64, /* loads that a thread makes in a tile. With more, neighbouring rows no longer meet in the
                   cache */
    DOTS_TILE = 512,
    LONGEST_TILE = 1024,
    SHORT_ROW = 128,         /* is never split */
    MIDDLING_ROW = 384,      /* nor is this, where that saves the second launch */
    TILES_PER_PROCESSOR = 8, /* a small matrix gets tiles short enough for this many */
    PIECES_PER_JOINER = 8,
    AMPLE_SHARED_BYTES = 48 << 10
};

/* How a group of threads spans a dense row: each lane loads `held` packs of elements, and that makes one
 * slab. */
typedef struct span {
    int pack, lanes, held;
} span;

static int64_t slab_of(span s) { return (int64_t)s.pack * s.lanes * s.held; }

typedef enum sparse_kernel { DOTS, FOLD, FOLD_SHORT_ROWS, JOIN } sparse_kernel;
static const char *const names[] = {"sparse dots", "sparse fold", "sparse short rows", "sparse join"};

/* All that a kernel's source depends on, and so its key. */
typedef struct variant {
    char name[8];
    sparse_kernel which;
    kn_dtype dtype, index_dtype;
    int form, is_mean, threads, capacity;
    span depth, width; /* zero where the kernel has none */
    int depth_is_one_slab, depth_is_whole_slabs, is_vector;
} variant;

static void emit_types(const variant *v, text *out) {
    emit_element(v->dtype, out);
    text_add(out, "typedef uint%d_t index_t;\n#define IS_DOUBLE %d\n", 8 * dtype_bytes(v->index_dtype),
             v->dtype == KN_FLOAT64);
}

static kn_status find_kernel(kn_device *device, variant v, backend_kernel **kernel) {
    static const char *const bodies[] = {"", kernel_text_sparse_fold, kernel_text_sparse_short,
                                         kernel_text_sparse_join};
    const bytes key = {&v, sizeof v};
    *kernel = kernel_find(device, key);
    if (*kernel) return KN_OK;

    text source = {0};
    emit_dialect(device->backend->language, device->facts.has_float64, &source);
    emit_types(&v, &source);
    text_add(&source,
             "#define FORM %d\n#define THREADS %d\n#define CAPACITY %d\n#define STEP %d\n#define DOT_LANES "
             "%d\n%s%s",
             v.form, v.threads, v.capacity, STEP, v.depth.lanes, kernel_text_sparse_words,
             kernel_text_sparse_common);
    if (device->backend->language == LANGUAGE_OPENCL) text_add(&source, "%s", kernel_text_sparse_opencl);
    if (v.depth.lanes)
        text_add(
            &source,
            "#define DOT_PACK %d\n#define DOT_HELD %d\n#define IS_ONE_SLAB %d\n#define IS_WHOLE_SLABS %d\n%s",
            v.depth.pack, v.depth.held, v.depth_is_one_slab, v.depth_is_whole_slabs, kernel_text_sparse_dots);
    if (v.width.lanes)
        text_add(&source,
                 "#define LANES %d\n#define PACK %d\n#define HELD %d\n#define IS_MEAN %d\n#define IS_VECTOR "
                 "%d\n%s%s",
                 v.width.lanes, v.width.pack, v.width.held, v.is_mean, v.is_vector,
                 kernel_text_sparse_partial, bodies[v.which]);
    return kernel_build_text(device, names[v.which], key, source, kernel);
}

static kn_status run(const sparse_launch *l, const variant *v, int64_t blocks_per_matrix) {
    launch how = {.name = names[v->which],
                  .blocks = saturating_product(blocks_per_matrix, l->words.batch),
                  .threads = v->threads};
    if (how.blocks > INT32_MAX) return FAIL(KN_ERROR_VALUE, "the batch is too large for one launch");
    TRY(find_kernel(l->device, *v, &how.kernel));
    return queue_sparse(l, how);
}

/* The least power of two that reaches n, or `most` if that is less. */
static int power_reaching(int64_t n, int64_t most) {
    int power = 1;
    while (power < n && power < most) power *= 2;
    return power;
}

/* That many threads, or else the greatest power of two that one of the device's blocks may have. */
static int fitting_a_block(const kn_device *device, int threads) {
    return power_reaching(device->facts.max_block_threads / 2 + 1, threads);
}

/* Its lowest bit that is set tells how many elements one load can take. */
static int64_t alignment_of(const sparse_launch *l, int operand, const sparse_layout *where) {
    return where->offset | where->row_stride | where->batch_stride |
           (buffer_is_aligned(l->buffers[operand]) ? WIDEST_LOAD / dtype_bytes((kn_dtype)l->words.dtype) : 1);
}

/* Beyond 8 lanes, it pays for each to hold more packs, as far as the registers go. */
static span span_of(const kn_device *device, int64_t length, int64_t alignment, kn_dtype dtype,
                    int most_paired_lanes) {
    span s = {.pack = 1 << __builtin_ctzll((uint64_t)(length | alignment))};
    const int64_t packs = length / s.pack;
    const bool is_full = s.pack * dtype_bytes(dtype) == WIDEST_LOAD;
    const int most_held = !is_full && s.pack <= 2 ? 4 : dtype_is_half(dtype) || packs < 16 ? 1 : 2;
    s.lanes = power_reaching(max_i64(divide_up(packs, most_held), min_i64(packs, 8)),
                             fitting_a_block(device, most_held == 2 ? most_paired_lanes : 32));
    s.held = (int)clamp_i64(divide_up(packs, s.lanes), 1, most_held);
    return s;
}

/* The items are the pattern's rows and entries. */
static int64_t tile_length_for(const kn_device *device, int64_t items, int64_t groups, int64_t most) {
    const int64_t wanted_tiles = (int64_t)TILES_PER_PROCESSOR * device->facts.processors;
    return power_reaching(max_i64(items / wanted_tiles, groups * STEP), most);
}

static bool folds_a_vector(int64_t form, int64_t width) {
    return width == 1 && (form == SPARSE_SUM || form == SPARSE_MAX);
}

static bool has_ample_shared_memory(const kn_device *device) {
    return device->facts.max_shared_bytes >= AMPLE_SHARED_BYTES;
}

/* Twice the threads are faster for wide rows, and for a vector where the rows are long and the tiles can grow
 * no longer. */
static int threads_for(const kn_device *device, const sparse_problem *p, int64_t items, int64_t width,
                       span leading) {
    const bool is_large_and_skewed_spmv = folds_a_vector(p->form, width) && p->longest_row > SHORT_ROW &&
                                          tile_length_for(device, items, 1, LONGEST_TILE) == LONGEST_TILE;
    const bool is_doubled =
        has_ample_shared_memory(device) && (leading.lanes * leading.held >= 32 || is_large_and_skewed_spmv);
    return fitting_a_block(device, is_doubled ? 256 : 128);
}

/* Where x will lie is not known yet. The length is the best for an aligned one, and serves for any. */
void choose_gpu_tiling(const pattern *p, kn_dtype dtype, int64_t width, sparse_problem *problem) {
    const span across = span_of(p->device, width, WIDEST_LOAD / dtype_bytes(dtype), dtype, 32);
    const int64_t items = p->rows + p->entries,
                  groups = threads_for(p->device, problem, items, width, across) / across.lanes,
                  longest_tile = has_ample_shared_memory(p->device) ? LONGEST_TILE : LONGEST_TILE / 2;
    problem->tile_length =
        tile_length_for(p->device, items, groups, min_i64(groups * SHARE / across.held, longest_tile));
    problem->longest_whole_row =
        p->longest_row > SHORT_ROW && p->longest_row <= MIDDLING_ROW ? MIDDLING_ROW : SHORT_ROW;
}

static kn_status run_dots(sparse_launch *l, variant v) {
    sparse_words *w = &l->words;
    v.which = DOTS, v.capacity = DOTS_TILE;
    w->tile_length = tile_length_for(l->device, w->rows + w->entries, v.threads / v.depth.lanes, DOTS_TILE);
    w->tiles = divide_up(w->entries, w->tile_length);
    return run(l, &v, w->tiles);
}

static kn_status run_fold(sparse_launch *l, variant v) {
    sparse_words *w = &l->words;
    const sparse_problem *p = &l->problem;
    const int64_t groups = v.threads / v.width.lanes;
    v.is_vector = folds_a_vector(w->form, w->width);
    v.which = v.is_vector && p->longest_row <= SHORT_ROW ? FOLD_SHORT_ROWS : FOLD;
    v.capacity = (int)round_up(p->tile_length + p->longest_whole_row, v.threads);
    w->slabs = divide_up(w->width, slab_of(v.width));
    if (!splits_rows(p)) return run(l, &v, w->tiles * w->slabs);

    const int reals = v.width.held * v.width.pack + (w->form == SPARSE_ATTENTION ? 2 : 0);
    TRY(allocate_partials(l, v.dtype == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32,
                          &(shape){6, {w->batch, w->slabs, w->tiles, 2, v.width.lanes, reals}}));
    TRY(run(l, &v, w->tiles * w->slabs));
    w->joiners = power_reaching(p->longest_row / p->tile_length / PIECES_PER_JOINER, groups);
    v.which = JOIN, v.depth = (span){0}, v.capacity = v.depth_is_one_slab = v.depth_is_whole_slabs = 0;
    return run(l, &v, divide_up(w->tiles, groups / w->joiners) * w->slabs);
}

kn_status run_on_gpu(sparse_launch *l) {
    const sparse_words *w = &l->words;
    if (w->dtype == KN_FLOAT64 && !l->device->facts.has_float64) return fail_for_float64();
    variant v = {.name = "sparse",
                 .dtype = (kn_dtype)w->dtype,
                 .index_dtype = (kn_dtype)w->index_dtype,
                 .form = (int)w->form,
                 .is_mean = (int)w->is_mean};
    if (w->form == SPARSE_DOTS || w->form == SPARSE_ATTENTION) {
        const int64_t alignment =
            alignment_of(l, SPARSE_LEFT, &w->left) | alignment_of(l, SPARSE_RIGHT, &w->right);
        v.depth = span_of(l->device, w->depth, alignment, v.dtype, 16);
        v.depth_is_one_slab = w->depth <= slab_of(v.depth),
        v.depth_is_whole_slabs = w->depth % slab_of(v.depth) == 0;
    }
    if (w->form != SPARSE_DOTS)
        v.width = span_of(l->device, w->width, alignment_of(l, SPARSE_X, &w->x), v.dtype, 32);
    v.threads = threads_for(l->device, &l->problem, w->rows + w->entries, w->width,
                            w->form == SPARSE_DOTS ? v.depth : v.width);
    return w->form == SPARSE_DOTS ? run_dots(l, v) : run_fold(l, v);
}
