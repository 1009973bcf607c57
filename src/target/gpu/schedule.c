/* How a GPU's blocks and threads share a nest's rows. Nothing decided here changes a result. */
#include "target/gpu/packs.h"

#include "base/util.h"
#include "target/gpu/abreast.h"
#include "target/gpu/ahead.h"
#include "target/gpu/prefetch.h"
#include "target/gpu/registers.h"
#include "target/gpu/tiling.h"
#include "target/target.h"
#include "vendor/gemm_routines.h"

enum {
    GPU_MOST_HELD = 16,
    GPU_MOST_CODE = 1536,
    GPU_MOST_UNROLLED_CODE = 3072, /* a thread has a copy of the code for each row or element that it holds */
    GPU_FILLING_THREADS = 1 << 17,
    GPU_CROWDED = 2048, /* threads on a multiprocessor, which leaves each 32 registers */
    GPU_ROOMY = 1024,   /* which leaves 64, enough for so many loads in flight, and so much code */
    GPU_ROOMY_LOADS = 40,
    GPU_ROOMY_CODE = 384,
    GPU_MOST_STAGED_BYTES = 36 << 10,
    GPU_SCATTERED_STORE_WORK = 512,  /* in steps */
    GPU_CACHED_ROW_BYTES = 128 << 10 /* two for each multiprocessor stay in the second cache */
};

/* What a nest's steps are like. */
typedef struct statistics {
    bool has_loop, has_limit, has_scan, has_bits, has_sampler, has_float64;
    bool rereads; /* two loads that vary read one buffer */
    int loads, scalars, passes;
    int widest_access; /* in bytes, of those that vary */
} statistics;

static statistics take_statistics(const nest *n) {
    statistics c = {0};
    buffer_set read = 0;
    for (const step *s = n->steps; s < n->steps + n->step_count; s++) {
        c.has_loop |= s->kind == STEP_LOOP;
        c.has_limit |= s->kind == STEP_LOOP && s->a != NO_STEP;
        c.has_scan |= step_scans(s);
        c.has_bits |= s->kind == STEP_DRAW;
        c.has_sampler |= s->kind == STEP_DRAW && s->op > SAMPLER_BELOW;
        c.has_float64 |= dtype_part(s->dtype) == KN_FLOAT64;
        c.scalars += s->kind == STEP_SCALAR;
        c.passes += s->kind == STEP_LOOP && (s->flags & STEP_COOPERATIVE);
        if (!(s->flags & STEP_VARIES) || (s->kind != STEP_LOAD && s->kind != STEP_STORE)) continue;
        c.widest_access = (int)max_i64(c.widest_access, dtype_bytes(s->dtype));
        if (s->kind == STEP_LOAD) c.loads++, c.rereads |= read >> s->x & 1, read |= (buffer_set)1 << s->x;
    }
    return c;
}

static bool can_hold(const lowering *l, int held) { return l->builder.code * held <= GPU_MOST_UNROLLED_CODE; }

/* Packs share what is the same for a whole thread: scalars, and the schedule of keys for random bits. */
static int held_in_packs(const nest *n, const statistics *c) {
    if (c->has_bits)
        return n->step_count > 64 ? GPU_PACK : c->has_float64 ? GPU_MOST_HELD / 2 : GPU_MOST_HELD;
    if (c->has_float64 || c->loads > 3) return GPU_PACK;
    if (c->widest_access == 1 && n->step_count <= 64) return GPU_MOST_HELD;
    return c->widest_access <= 2 || c->scalars >= 12 ? 2 * GPU_PACK : GPU_PACK;
}

/* More rows to a thread put more loads in flight and share the uniform ones, but take registers and threads.
 */
static int rows_held(const lowering *l, const nest *n, const statistics *c) {
    const int64_t fills = l->space.rows / GPU_FILLING_THREADS;
    if (l->space.tile_width) return GPU_PACK;
    if (n->packed) return fills >= 16 && !c->has_loop ? held_in_packs(n, c) : GPU_PACK;
    if (c->has_limit) return 1;
    if (c->has_loop) return fills >= 2 ? 2 : 1;
    if (c->rereads && c->loads <= 5 && !c->has_float64 && fills >= 16) return 2 * GPU_PACK;
    return c->loads <= 8 ? GPU_PACK : 1;
}

/* A thread that stores a few neighbours would touch a sector of its own with each. */
static bool should_stage(const kn_device *device, const lowering *l, const kernel *k) {
    const space *f = &l->space;
    if (!l->fills_outputs || f->columns < 3 || f->columns > SHORT_AXIS || f->rows < GPU_FILLING_THREADS ||
        f->order.chunk || work_per_row(k) > (double)(GPU_SCATTERED_STORE_WORK * f->columns) ||
        shape_span(&f->shape, f->column_axes[0], f->shape.ndim) != f->columns)
        return false;
    size_t bytes = 0;
    for (int i = 0; i < l->group->count; i++)
        bytes += (size_t)nest_stage_elements(k->threads, (int)f->columns) *
                 (size_t)dtype_bytes(l->buffers[i].dtype);
    return bytes <= GPU_MOST_STAGED_BYTES && bytes <= device->facts.max_shared_bytes;
}

/* In a stencil, neighbouring lines of the output read the same lines of an input. A thread's rows then lie
 * nearly above each other, and find those in the first cache; a whole number of warps keeps stores aligned.
 */
static int64_t distance_of_held_rows(const space *f, const nest *n) {
    const int64_t line = f->row_axis_count ? f->shape.extents[f->row_axes[f->row_axis_count - 1]] : 0;
    const bool pays =
        n->held > 1 && !n->packed && line >= GPU_BLOCK && f->rows / line >= 16 * (int64_t)n->held;
    return pays ? (line + 16) / 32 * 32 : 0;
}

static void share_rows(const kn_device *device, const lowering *l, kernel *k, const statistics *c,
                       bool is_small) {
    nest *n = k->nest;
    const space *f = &l->space;
    const bool has_room = !is_small && !c->has_sampler && c->loads <= 32 && can_hold(l, GPU_PACK) &&
                          f->rows >= GPU_FILLING_THREADS;
    if (k->threads != GPU_BLOCK) n->tile_width = SLOT_ZERO;
    n->held = 1;
    if (should_stage(device, l, k)) {
        n->staged = (int16_t)f->columns;
    } else if (has_room || f->tile_width) {
        n->packed = (int16_t)choose_packing(l, k);
        n->held = (int16_t)rows_held(l, n, c);
        if (n->held > GPU_PACK && !can_hold(l, n->held)) n->held = GPU_PACK;
    }
    const int64_t apart = c->rereads && n->tile_width == SLOT_ZERO ? distance_of_held_rows(f, n) : 0;
    if (apart) n->held_apart = kernel_add_word(k, apart);
    /* To save registers, the compiler would rather wait for each load than keep them all in flight. */
    const bool has_few_values =
        apart ? c->loads * n->held <= GPU_ROOMY_LOADS && l->builder.code * n->held <= GPU_ROOMY_CODE
              : c->has_loop && n->packed && n->step_count <= 32;
    if (c->has_loop && !is_small)
        load_ahead(k, f->rows / n->held, GPU_MOST_UNROLLED_CODE / (int)max_i64(l->builder.code * n->held, 1));
    if (has_few_values && !c->has_float64) n->filling = GPU_ROOMY;

    if (f->tile_width && n->tile_width != SLOT_ZERO)
        k->blocks += divide_up(f->tile_width, GPU_TILE) * divide_up(f->rows / f->tile_width, GPU_TILE);
    else
        k->blocks +=
            divide_up(apart ? round_up(f->rows, apart * n->held) : f->rows, (int64_t)k->threads * n->held);
}

/* For each of a thread's elements. */
static int words_kept_across_folds(const nest *n) {
    int16_t last_use[NEST_MAX_STEPS];
    find_last_uses(n, last_use);
    int most = 0;
    for (int i = 0; i < n->step_count; i++)
        if (n->steps[i].kind == STEP_RESULT) most = (int)max_i64(most, words_live_at(n, last_use, i));
    return most;
}

static void share_lanes(const lowering *l, kernel *k, const statistics *c, bool is_small) {
    nest *n = k->nest;
    const bool is_simple = n->step_count <= 64 && can_hold(l, 2 * GPU_PACK);
    n->packed = (int16_t)(is_small || n->interleaves ? PACKS_NONE : choose_packing(l, k));
    n->held = (int16_t)(n->resident ? n->resident : is_small || !is_simple ? GPU_PACK : 2 * GPU_PACK);
    if (n->is_abreast && !n->resident && n->held > GPU_PACK && c->loads <= 2) n->held = GPU_MOST_HELD;
    n->held = (int16_t)max_i64(n->held, (int64_t)lanes_in_thread(n) * (n->interleaves ? 1 : GPU_PACK));
    k->blocks += divide_up(l->space.rows * n->lanes / lanes_in_thread(n), k->threads);
    /* While a large block waits at a barrier, only other blocks keep its multiprocessor busy. But a row that
     * is read again should still be in the cache. */
    const bool rereads_much = c->passes > 1 && l->space.columns * c->widest_access > GPU_CACHED_ROW_BYTES;
    const int kept = n->held * words_kept_across_folds(n);
    if (n->lanes > GPU_BLOCK && !is_small && is_simple && kept <= 2 * GPU_PACK && n->held <= 2 * GPU_PACK &&
        c->loads <= 3 && !c->has_float64 && !c->has_bits && !(c->has_scan && n->interleaves) && !rereads_much)
        n->filling = GPU_CROWDED;
    else if (n->resident && kept <= GPU_EASILY_RESIDENT && !c->has_bits) n->filling = GPU_ROOMY;
}

static int block_size(const kn_device *device, const lowering *l, const nest *n, const statistics *c,
                      bool is_small) {
    if (n->lanes > GPU_LARGEST_BLOCK && !n->has_clusters) return GPU_LARGEST_BLOCK;
    if (n->has_clusters) return (int)max_i64(GPU_BLOCK, n->lanes / device->facts.max_cluster_blocks);
    if (n->lanes > 1 || l->space.tile_width || is_small) return (int)max_i64(GPU_BLOCK, n->lanes);
    if (c->has_bits) return GPU_BLOCK;
    /* Where an input is paired with itself, a block's threads walk the same chunk, and fetch it once. */
    if (l->space.period && c->rereads) return 2 * GPU_BLOCK;
    /* Long arithmetic takes many registers, of which smaller blocks leave fewer unused. */
    return !c->has_loop && c->loads <= 8 && n->step_count > 64 ? GPU_BLOCK / 2 : GPU_BLOCK;
}

static int residence(const lowering *l, const value *loop) {
    const reduction_order order = l->space.order;
    const int64_t held = round_up(divide_up(loop->x, order.lanes), order.interleaves ? 1 : GPU_PACK);
    const bool has_something_to_keep = count_passes(l) > 1 && l->space.rows * loop->x >= SMALL_WORK;
    int64_t code = 0;
    for (const value *v = l->builder.values; v < l->builder.values + l->builder.value_count; v++)
        code += v->code * (v->loops & loop->loops ? held : 1);
    return has_something_to_keep && held <= GPU_MOST_RESIDENT && code <= GPU_MOST_UNROLLED_CODE ? (int)held
                                                                                                : 0;
}

static void schedule(const kn_device *device, const lowering *l, kernel *k) {
    nest *n = k->nest;
    const statistics c = take_statistics(n);
    const bool is_small = work_per_row(k) * (double)l->space.rows < 4.0 * SMALL_WORK;
    n->wide = (int16_t)(l->largest_index > INT32_MAX / 2);
    if (l->group->stencil) {
        schedule_stencil(device, l, k);
        return;
    }
    n->has_clusters = (int16_t)(n->lanes > GPU_LARGEST_BLOCK &&
                                (n->resident || !can_hold(l, n->lanes / GPU_LARGEST_BLOCK * GPU_PACK)));
    const bool is_first = !k->threads;
    const int abreast = n->lanes > 1 && !is_small ? threads_abreast(device, l, n) : 0;
    if (abreast) n->is_abreast = true, k->threads = abreast;
    if (!k->threads) k->threads = block_size(device, l, n, &c, is_small);
    while (k->threads > device->facts.max_block_threads) k->threads /= 2;
    n->threads = (int16_t)k->threads;
    if (n->lanes > 1) share_lanes(l, k, &c, is_small);
    else share_rows(device, l, k, &c, is_small);
    if (l->has_unrolled && !is_small) mark_aligned_loads(l, k);
    if (is_first && c.has_loop && device->facts.overlaps_launches) choose_prefetches(l, k);
}

/* Shared memory, and the functions that join lanes, are declared once for a whole kernel. */
static bool can_follow(const nest *first, const lowering *next) {
    return first->lanes == 1 && next->space.order.lanes == 1;
}

static const gemm_library *cuda_blas(const device_facts *facts, gemm_problem *p) {
    static atomic_bool is_missing;
    const gemm_library *library = cublaslt_choose(facts, p);
    return library && library_is_installed(cublaslt_load, &is_missing) ? library : NULL;
}

/* CLBlast would accumulate 16-bit floats in 16 bits. */
static const gemm_library *opencl_blas(const device_facts *facts, gemm_problem *p) {
    static atomic_bool is_missing;
    gemm_widen(p);
    const kn_dtype part = dtype_part((kn_dtype)p->dtype);
    const bool has_type = part == KN_FLOAT32 || (part == KN_FLOAT64 && facts->has_float64);
    return has_type && library_is_installed(clblast_load, &is_missing) ? &gemm_clblast : NULL;
}

#define GPU_TARGET                                                          \
    .prices = {.byte = 4,                                                   \
               .launch = 1 << 17,                                           \
               .latency = 3 << 23,                                          \
               .code = 1 << 13,                                             \
               .wrap = 3,                                                   \
               .rows_sharing_uniforms = 1,                                  \
               .most_code = GPU_MOST_CODE},                                 \
    .residence = residence, .schedule = schedule, .can_follow = can_follow, \
    .reads_vectors_faster_than_blas = true

/* The prices of products are an H200's. OpenCL has neither tensor cores nor asynchronous copies. */
const target cuda_target = {GPU_TARGET,
                            .float_products = {0.79, 1.2, 0.4, 12, 0, 12, 0.7},
                            .half_products = {0.042, 0.054, 0.085, 22, 13, 12, 0.45},
                            .prices.has_half_arithmetic = true,
                            .blas = cuda_blas,
                            .solver = &cusolver_routine};
const target opencl_target = {GPU_TARGET, .float_products = {1.2, 1.5, 0, 4, 0, 4, 1}, .blas = opencl_blas};
