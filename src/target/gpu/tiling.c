/* A larger tile wastes less on its halo, and a larger patch exchanges less with other threads. Both take
 * registers and code. Every shape that fits is priced. */
#include "target/gpu/tiling.h"

#include "base/util.h"
#include "target/gpu/packs.h"
#include "target/gpu/registers.h"

#include <math.h>

enum {
    LONGEST_PATCH = TINY_AXIS, /* so it wraps round the grid once at most */
    MOST_CODE =
        2048, /* less than for others, since a loop's first, middle and last steps each need a kernel */
    NARROWEST_TILE = 32,
    CELLS_LOST_AT_ENDS = 16,
    REGISTERS = 1 << 16, /* of a multiprocessor */
    FEWEST_BLOCKS = 2,   /* on one, so that some compute while others wait for memory */
    MOST_BLOCKS = 4,
    SPARE_REGISTERS = 24, /* for addresses and the work in hand */
    MOST_SOURCES = 64,
    AXIS_SETS = 1 << STENCIL_AXES,

    /* In additions for each cell. */
    PACKED_ACCESS = 1,
    LONE_ACCESS = 3,
    STRIDED_ACCESS = 8, /* a thread's neighbouring cells, one at a time */
    EXCHANGE = 3,       /* of a cell that another thread has */
    /* For each thread. */
    BARRIERS = 24,
    PROLOGUE = 128
};

/* Without addresses or branches, an addition takes this share of its usual price. */
static const double dense_code = 0.625;
/* What the longest compile must save. */
static const double gain_for_most_code = 0.15;

/* How far before and after a cell lie the cells that a value depends on. */
typedef struct radius {
    int16_t before[STENCIL_AXES], after[STENCIL_AXES];
} radius;

/* A value that is shifted. */
typedef struct source {
    int step, bytes;
    radius shifts;
} source;

typedef struct statistics {
    radius halo;
    source sources[MOST_SOURCES + 1];
    int source_count;
    int live_words;                                    /* for each cell, at the fullest exchange */
    double arithmetic[AXIS_SETS], accesses[AXIS_SETS]; /* by the axes along which a step varies */
    double bytes_read, bytes_written;
    bool is_aligned;
} statistics;

static void widen(radius *r, const radius *other, int64_t shift) {
    for (int axis = 0; axis < STENCIL_AXES; axis++) {
        r->before[axis] = (int16_t)max_i64(r->before[axis], other->before[axis] - shift_along(shift, axis));
        r->after[axis] = (int16_t)max_i64(r->after[axis], other->after[axis] + shift_along(shift, axis));
    }
}

static void note_sources(const nest *n, statistics *c) {
    int16_t last_use[NEST_MAX_STEPS];
    find_last_uses(n, last_use);
    for (int i = 0; i < n->step_count && c->source_count <= MOST_SOURCES; i++) {
        const step *s = &n->steps[i];
        if (s->kind != STEP_SHIFT) continue;
        source *own = c->sources;
        while (own < c->sources + c->source_count && own->step != s->a) own++;
        if (own == c->sources + c->source_count) {
            *own = (source){.step = s->a, .bytes = dtype_bytes(s->dtype)}, c->source_count++;
            c->live_words = (int)max_i64(c->live_words, words_live_at(n, last_use, i));
        }
        widen(&own->shifts, &(radius){0}, s->x);
    }
}

static void note_step(const stencil *grid, const nest *n, const step *s, int axes, statistics *c) {
    if (s->kind != STEP_LOAD && s->kind != STEP_STORE) {
        c->arithmetic[axes] += s->kind == STEP_APPLY  ? op_cost(s->op, n->steps[s->a].dtype)
                               : s->kind == STEP_DRAW ? sampler_cost(s->op)
                               : s->kind == STEP_CLAMP || s->kind == STEP_DIGIT ? 2
                                                                                : 0;
        return;
    }
    double moved = dtype_bytes(s->dtype);
    for (int axis = 0; axis < grid->axis_count; axis++)
        moved *= axes >> axis & 1 ? (double)grid->extents[axis] : 1;
    *(s->kind == STEP_LOAD ? &c->bytes_read : &c->bytes_written) += moved;
    c->accesses[axes]++;
}

/* False if there are too many sources. */
static bool take_statistics(const stencil *grid, const nest *n, statistics *c) {
    struct {
        radius radius;
        uint8_t axes;
    } of[NEST_MAX_STEPS];
    memset(of, 0, (size_t)n->step_count * sizeof *of);
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        const int16_t operands[] = {s->a, s->b, s->c};
        if (s->kind == STEP_CELL) of[i].axes = 1 << s->x;
        for (const int16_t *x = operands; x < operands + LENGTH(operands); x++)
            if (*x != NO_STEP)
                widen(&of[i].radius, &of[*x].radius, s->kind == STEP_SHIFT ? s->x : 0),
                    of[i].axes |= of[*x].axes;
        widen(&c->halo, &of[i].radius, 0);
        note_step(grid, n, s, of[i].axes, c);
    }
    note_sources(n, c);
    c->is_aligned = true;
    for (int i = 0; i < grid->stage_count; i++) {
        const shape *s = &grid->stages[i]->shape;
        c->is_aligned &= s->extents[s->ndim - 1] == grid->extents[grid->axis_count - 1] &&
                         s->extents[s->ndim - 1] % GPU_PACK == 0;
    }
    return c->source_count <= MOST_SOURCES;
}

typedef struct search {
    const kn_device *device;
    const lowering *lowering;
    statistics statistics;
    int axis_count;
    tiled_axis tried[STENCIL_AXES], best[STENCIL_AXES];
    double best_cost;
    int64_t best_tiles;
    int best_registers;
} search;

static int cells_in_patch(const search *s, int axes) {
    int cells = 1;
    for (int axis = 0; axis < s->axis_count; axis++) cells *= axes >> axis & 1 ? s->tried[axis].patch : 1;
    return cells;
}

static int64_t count_tiles(const stencil *grid, const tiled_axis *axes) {
    int64_t tiles = 1;
    for (int axis = 0; axis < grid->axis_count; axis++)
        tiles *= divide_up(grid->extents[axis], tile_core(&axes[axis]));
    return tiles;
}

static int depth_of(const source *x, int axis) { return x->shifts.before[axis] + x->shifts.after[axis]; }

/* That a thread gets from others. */
static int cells_borrowed(const search *s, const source *x, int held) {
    int cells = 0;
    for (int axis = 0; axis < s->axis_count; axis++) cells += held / s->tried[axis].patch * depth_of(x, axis);
    return cells;
}

static bool fits_shared_memory(const search *s, const source *x, int held) {
    int inner = 1;
    for (int axis = 0; axis < s->axis_count; axis++)
        inner *= (int)max_i64(s->tried[axis].patch - depth_of(x, axis), 0);
    return (size_t)(held - inner) * GPU_BLOCK * (size_t)x->bytes <= s->device->facts.max_shared_bytes;
}

static int registers_needed(const search *s, int held) {
    const statistics *c = &s->statistics;
    int64_t borrowed = 0;
    for (const source *x = c->sources; x < c->sources + c->source_count; x++)
        borrowed = max_i64(borrowed, cells_borrowed(s, x, held) * divide_up(x->bytes, 4));
    return c->live_words * held + (int)borrowed + SPARE_REGISTERS;
}

static void price_tile(search *s) {
    const statistics *c = &s->statistics;
    const lowering *l = s->lowering;
    const int held = cells_in_patch(s, AXIS_SETS - 1);
    int exchanged = 0;
    for (const source *x = c->sources; x < c->sources + c->source_count; x++) {
        if (!fits_shared_memory(s, x, held)) return;
        exchanged += cells_borrowed(s, x, held);
    }
    const int code = l->builder.code * held + exchanged;
    if (held > STENCIL_MOST_CELLS || registers_needed(s, held) > REGISTERS / (FEWEST_BLOCKS * GPU_BLOCK) ||
        code > MOST_CODE)
        return;
    const int access = s->tried[s->axis_count - 1].patch == 1 ? LONE_ACCESS
                       : c->is_aligned                        ? PACKED_ACCESS
                                                              : STRIDED_ACCESS;
    double of_thread = PROLOGUE + BARRIERS * c->source_count + EXCHANGE * exchanged;
    for (int axes = 0; axes < AXIS_SETS; axes++)
        of_thread += cells_in_patch(s, axes) * (c->arithmetic[axes] + access * c->accesses[axes]);
    const int64_t tiles = count_tiles(l->group->stencil, s->tried);
    const double arithmetic = (double)round_up(tiles, s->device->facts.processors) * GPU_BLOCK * of_thread;
    /* A halo is read again, but from the second cache. A line that ends within a sector shares it with
     * another block. */
    const tiled_axis *last = &s->tried[s->axis_count - 1];
    const double overlap = (double)tiles * GPU_BLOCK * held / (double)l->space.rows,
                 ends = 1 + (access == PACKED_ACCESS ? 0 : (double)CELLS_LOST_AT_ENDS / tile_core(last));
    const double cost = launch_cost(l->prices, (c->bytes_read * (1 + overlap) / 2 + c->bytes_written) * ends,
                                    arithmetic * dense_code) *
                        (1 + gain_for_most_code * code / MOST_CODE);
    if (cost >= s->best_cost) return;
    s->best_cost = cost, s->best_tiles = tiles, s->best_registers = registers_needed(s, held),
    memcpy(s->best, s->tried, sizeof s->best);
}

/* The last axis takes the threads that are left, and a patch is a pack or one cell wide there. */
static void try_tiles(search *s, int axis, int threads_left) {
    const bool is_last = axis + 1 >= min_i64(s->axis_count, STENCIL_AXES);
    const radius *halo = &s->statistics.halo;
    tiled_axis *a = &s->tried[axis];
    for (int threads = is_last ? threads_left : 1; threads <= threads_left; threads *= 2) {
        for (int patch = 1; patch <= (is_last ? GPU_PACK : LONGEST_PATCH); patch *= is_last ? GPU_PACK : 2) {
            const int unit = is_last && s->statistics.is_aligned ? patch : 1;
            *a =
                (tiled_axis){0, (int16_t)threads, (int16_t)patch, (int16_t)round_up(halo->before[axis], unit),
                             (int16_t)round_up(halo->after[axis], unit)};
            if (tile_core(a) < 1) continue;
            if (!is_last) try_tiles(s, axis + 1, threads_left / threads);
            else if (threads * patch >= NARROWEST_TILE) price_tile(s);
        }
    }
}

void schedule_stencil(const kn_device *device, const lowering *l, kernel *k) {
    const stencil *grid = l->group->stencil;
    nest *n = k->nest;
    search s = {.device = device,
                .lowering = l,
                .axis_count = grid->axis_count,
                .best_cost = INFINITY,
                .best_registers = 1};
    if (device->facts.max_block_threads >= GPU_BLOCK && take_statistics(grid, n, &s.statistics) &&
        s.statistics.source_count)
        try_tiles(&s, 0, GPU_BLOCK);
    if (isinf(k->work = s.best_cost)) return;
    n->threads = (int16_t)(k->threads = GPU_BLOCK),
    n->filling = (int16_t)(GPU_BLOCK * min_i64(MOST_BLOCKS, REGISTERS / GPU_BLOCK / s.best_registers)),
    n->held = 1;
    n->tiled_axis_count = (int16_t)grid->axis_count;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        n->tiled_axes[axis] = s.best[axis],
        n->tiled_axes[axis].extent = kernel_add_word(k, grid->extents[axis]);
        n->held = (int16_t)(n->held * s.best[axis].patch);
    }
    if (s.statistics.is_aligned && s.best[grid->axis_count - 1].patch == GPU_PACK)
        n->packed = (int16_t)choose_packing(l, k);
    k->blocks = s.best_tiles;
}
