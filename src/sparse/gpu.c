/* Sparse products on CUDA and OpenCL: choosing a shape for the kernels, which are kernels/sparse_*.h. */
#include "base/util.h"
#include "codegen/preamble.h"
#include "ops/direct.h"
#include "runtime/kernel.h"
#include "sparse/product.h"

#include <stdlib.h>

extern const char kernel_text_sparse_words[], kernel_text_sparse_common[], kernel_text_sparse_dots[],
    kernel_text_sparse_partial[], kernel_text_sparse_fold[], kernel_text_sparse_short[], kernel_text_sparse_join[];

static int TUNE(const char *name, int fallback) {
    const char *all = getenv("TUNE"), *at = all ? strstr(all, name) : NULL;
    return at ? atoi(at + strlen(name)) : fallback;
}

enum {
    LONGEST_TILE = 1024,
    CAPACITY =
        LONGEST_TILE + 256, /* entries that a block can stage; what a tile leaves is for keeping rows whole */
    BLOCKS_PER_PROCESSOR = 8, /* a small matrix gets tiles short enough for this many */
    PIECES_PER_JOINER = 8
};

/* All that a kernel's source depends on, and so its key. */
typedef struct variant {
    char tag[4];
    int form, is_join, is_mean, is_vector, dtype, index_dtype, threads, capacity;
    int lanes, pack, held, step;
    int dot_lanes, dot_pack, dot_step, is_shallow;
    int has_short_rows, dot_held, is_even, share, left, stream, resident;
} variant;

static void emit_types(const variant *v, text *out) {
    const kn_dtype dtype = (kn_dtype)v->dtype;
    text_add(out, "typedef %s element_t;\ntypedef uint%d_t index_t;\n", element_type(dtype),
             8 * dtype_bytes((kn_dtype)v->index_dtype));
    if (dtype == KN_FLOAT64)
        text_add(out, "typedef double real;\n#define REAL_FROM_BITS KN_DOUBLE_FROM_BITS\n#define LOWEST_REAL "
                      "-0x1.fffffffffffffp1023\n");
    else
        text_add(out, "typedef float real;\n#define REAL_FROM_BITS(bits) "
                      "KN_FLOAT_FROM_BITS((uint32_t)(bits))\n#define LOWEST_REAL -0x1.fffffep127f\n");
    if (dtype_is_half(dtype))
        text_add(out, "#define WIDENED float_from_%1$s\n#define NARROWED %1$s_from_float\n",
                 kn_dtype_name(dtype));
    else text_add(out, "#define WIDENED(x) (x)\n#define NARROWED(x) (x)\n");
}

static kn_status find_kernel(kn_device *device, variant v, backend_kernel **kernel) {
    const bytes key = {&v, sizeof v};
    *kernel = kernel_find(device, key);
    if (*kernel) return KN_OK;

    text source = {0};
    emit_dialect(device->backend->language, device->facts.has_float64, &source);
    emit_types(&v, &source);
    text_add(&source, "#define DOT_HELD %d\n#define IS_EVEN %d\n#define SHARE %d\n", v.dot_held, v.is_even, v.share);
 text_add(&source, "#define LEFT %d\n#define STREAM %d\n", v.left, v.stream);
    if (v.resident && device->backend->language == LANGUAGE_CUDA) text_add(&source, "#define BOUNDS THREADS, %d\n", v.resident / v.threads);
    else text_add(&source, "#define BOUNDS THREADS\n");
    text_add(&source, "#define FORM %d\n#define THREADS %d\n#define CAPACITY %d\n%s%s", v.form, v.threads,
             v.capacity, kernel_text_sparse_words, kernel_text_sparse_common);
    if (v.dot_lanes)
        text_add(&source, "#define DOT_LANES %d\n#define DOT_PACK %d\n#define DOT_STEP %d\n#define IS_SHALLOW %d\n%s", v.dot_lanes,
                 v.dot_pack, v.dot_step, v.is_shallow, kernel_text_sparse_dots);
    if (v.lanes)
        text_add(&source,
                 "#define LANES %d\n#define PACK %d\n#define HELD %d\n#define STEP %d\n#define IS_MEAN "
                 "%d\n#define IS_VECTOR %d\n%s%s",
                 v.lanes, v.pack, v.held, v.step, v.is_mean, v.is_vector, kernel_text_sparse_partial,
                 v.is_join ? kernel_text_sparse_join : v.has_short_rows ? kernel_text_sparse_short : kernel_text_sparse_fold);
    const kn_status status = source.failed
                                 ? FAIL_HOST_MEMORY()
                                 : kernel_build(device, key, (bytes){source.chars, source.length}, kernel);
    free(source.chars);
    return status;
}

static void run(call *c, const sparse_launch *l, const variant *v, int64_t blocks_per_matrix) {
    kn_device *device = l->pattern->device;
    launch how = {.blocks = saturating_product(blocks_per_matrix, l->words.batch), .threads = v->threads};
    if (how.blocks > INT32_MAX)
        call_record_failure(c, KN_ERROR_VALUE, "the batch is too large for one launch");
    if (c->status != KN_OK) return;
    device_lock(device);
    if (call_check(c, find_kernel(device, *v, &how.kernel))) queue_sparse(c, l, how);
    device_unlock(device);
}

/* The least power of two that reaches n, but at most `most`. */
static int power_reaching(int64_t n, int64_t most) {
    int power = 1;
    while (power < n && power < most) power *= 2;
    return power;
}

/* How many elements one load can take from the operand's rows. */
static int pack_of(const node *x, const sparse_layout *where, int64_t width) {
    const int64_t all =
        width | where->offset | where->row_stride | where->batch_stride | 16 / dtype_bytes(x->dtype);
    return buffer_is_aligned(x->buffer) ? (int)(all & -all) : 1;
}

static int64_t tile_length_for(const pattern *p, int64_t least, int64_t most) {
    const int64_t wanted_tiles = (int64_t)TUNE("fill=", BLOCKS_PER_PROCESSOR) * p->device->facts.processors;
    return power_reaching(max_i64((p->rows + p->entries) / wanted_tiles, least), most);
}

static void choose_dots(const sparse_launch *l, variant *v) {
    const sparse_words *w = &l->words;
    v->dot_pack = (int)min_i64(pack_of(l->buffers[SPARSE_LEFT], &w->left, w->depth),
                               pack_of(l->buffers[SPARSE_RIGHT], &w->right, w->depth));
    v->dot_lanes = power_reaching(w->depth / v->dot_pack >= 16 && v->dot_pack > 1 ? divide_up(w->depth / v->dot_pack, 2) : w->depth / v->dot_pack, TUNE("dl=", 32));
    v->dot_step = TUNE("ds=", 4);
    v->dot_held = power_reaching(divide_up(w->depth / v->dot_pack, v->dot_lanes), TUNE("dh=", 2));
    const int64_t slab = (int64_t)v->dot_lanes * v->dot_pack * v->dot_held;
    v->is_shallow = w->depth <= slab, v->is_even = w->depth % slab == 0;
    v->left = TUNE("left=", 1), v->share = TUNE("sh=", 1);
    v->resident = TUNE("res=", v->dot_held > 1 ? 768 : 1024);
}

static void run_dots(call *c, sparse_launch *l, variant v) {
    sparse_words *w = &l->words;
    const int64_t round = (int64_t)v.threads / v.dot_lanes * v.dot_step;
    v.capacity = TUNE("cap=", clamp_i64(TUNE("per=", 32) * v.threads / v.dot_lanes, v.threads, 4 * v.threads));
    w->tile_length = tile_length_for(l->pattern, max_i64(round, 8), v.capacity);
    w->tiles = divide_up(w->entries, w->tile_length);
    run(c, l, &v, w->tiles);
}

static void run_fold(call *c, sparse_launch *l, variant v) {
    sparse_words *w = &l->words;
    v.is_vector = w->width == 1 && w->form != SPARSE_ATTENTION;
    v.pack = pack_of(l->buffers[SPARSE_X], &w->x, w->width);
    const int64_t packs = w->width / v.pack;
    v.lanes = power_reaching(packs >= 16 && v.pack > 1 ? divide_up(packs, 2) : packs, TUNE("ln=", 32));
    v.held = power_reaching(divide_up(packs, v.lanes), TUNE("held=", v.pack > 1 ? 2 : 4));
    v.step = TUNE("step=", 4);
    w->slabs = divide_up(packs, (int64_t)v.lanes * v.held);
    const int64_t groups = v.threads / v.lanes, longest_row = l->pattern->longest_row;
    const int64_t tile_length = tile_length_for(l->pattern, groups * v.step, TUNE("tile=", min_i64(TUNE("per=", 32) * groups, v.is_vector ? 8 * v.threads : 1024)));
    v.capacity = TUNE("cap=", max_i64(tile_length, v.threads) + (longest_row > v.threads && longest_row <= 512 ? 512 : v.threads));
    v.has_short_rows = v.is_vector && longest_row <= min_i64(TUNE("short=", 128), v.capacity - tile_length);
    const bool splits_rows = cut_into_tiles(c, l, tile_length, v.capacity - tile_length);
    if (splits_rows) {
        const int reals = v.held * v.pack + (w->form == SPARSE_ATTENTION ? 2 : 0);
        l->buffers[SPARSE_PARTIALS] =
            allocated(c, l->pattern->device, w->dtype == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32,
                      &(shape){6, {w->batch, w->slabs, w->tiles, 2, v.lanes, reals}});
    }
    run(c, l, &v, w->tiles * w->slabs);
    if (!splits_rows) return;
    w->joiners = power_reaching(l->pattern->longest_row / tile_length / PIECES_PER_JOINER, groups);
    v.is_join = true, v.dot_lanes = v.dot_pack = v.dot_step = v.is_shallow = 0;
    v.capacity = v.threads, v.dot_held = v.is_even = v.share = v.left = v.resident = v.stream = 0, v.step = 4;
    run(c, l, &v, divide_up(w->tiles, groups / w->joiners) * w->slabs);
}

void run_on_gpu(call *c, sparse_launch *l) {
    const sparse_words *w = &l->words;
    variant v = {.tag = {'s', 'p', 'r', 's'},
                 .form = (int)w->form,
                 .is_mean = (int)w->is_mean,
                 .dtype = (int)w->dtype,
                 .index_dtype = (int)w->index_dtype,
                 .threads = TUNE("th=", 128),
                 .stream = TUNE("cs=", 1),
                 .resident = TUNE("res=", 0)};
    if (w->depth) choose_dots(l, &v);
    (w->form == SPARSE_DOTS ? run_dots : run_fold)(c, l, v);
}
