/* A direct convolution on the CPU. Each lane of a vector takes a tile of one channel, which is copied into
 * the cache with its padding. So every shape and layout comes to the same aligned loop. */
#include "nn/conv_direct.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/sharing.h"
#include "base/portable.h"

enum {
    TILE_WINDOWS = 2048,
    TALLEST_TILE = 32,
    FEWEST_TILE_WINDOWS = 64,
    USUAL_SHARES = 16, /* of the filter's gradient, whose order must not depend on the threads */
    MOST_LANES = 16,
    MOVE = 4,       /* floats that any processor moves at once, and that are transposed together */
    ROOM = 1 << 15, /* vectors, for a tile of the input */
    COPYING = 16    /* the multiplications that moving an element in and one out are worth */
};

typedef struct tiled_problem {
    direct_problem problem;
    int64_t tile[MOST_SPATIAL_AXES], tiles[MOST_SPATIAL_AXES]; /* the windows in each, and their number */
    int64_t all_tiles, channels, lanes, vectors;
} tiled_problem;

typedef struct workspace {
    _Alignas(64) float input[ROOM * MOST_LANES], taps[ROOM * MOST_LANES], sums[ROOM * MOST_LANES];
    float apart[ROOM * MOST_LANES]; /* one lane's tile after another's */
} workspace;
_Static_assert(sizeof(workspace) <= CPU_SCRATCH_BYTES, "a thread has room");

/* Moving tiles */

/* A tile of an array for each lane that is in use. Outside the array, it holds zeros. */
typedef struct lane_tiles {
    float *array;
    const int64_t *strides;
    int64_t extents[MOST_SPATIAL_AXES], height, width, count;
    int64_t channels[MOST_LANES], corners[MOST_LANES][MOST_SPATIAL_AXES];
} lane_tiles;

static int64_t area_of(const lane_tiles *t) { return round_up(t->height * t->width, MOVE); }

/* Whether the lanes have one tile of neighbouring channels, which lie as a vector already. */
static bool lie_as_vectors(const lane_tiles *t, int64_t lanes) {
    for (int64_t lane = 1; lane < t->count; lane++)
        if (t->channels[lane] != t->channels[0] + lane ||
            memcmp(t->corners[lane], t->corners[0], sizeof *t->corners) != 0)
            return false;
    return t->count == lanes;
}

KN_INLINED void move_floats(bool is_stored, float *array, float *tile, size_t count) {
    memcpy(is_stored ? array : tile, is_stored ? tile : array, count * sizeof *tile);
}

/* Each element of the tile is so many neighbours in the array. */
KN_INLINED void move_tile(bool is_stored, const lane_tiles *t, int64_t lane, float *tile,
                          int64_t neighbours) {
    const int64_t *corner = t->corners[lane], down = t->strides[DOWN], across = t->strides[ACROSS];
    const int64_t top = max_i64(corner[DOWN], 0),
                  rows = min_i64(corner[DOWN] + t->height, t->extents[DOWN]) - top,
                  left = max_i64(corner[ACROSS], 0),
                  columns = min_i64(corner[ACROSS] + t->width, t->extents[ACROSS]) - left;
    const bool is_outside = columns <= 0 || corner[DEPTH] < 0 || corner[DEPTH] >= t->extents[DEPTH];
    if (!is_stored && (is_outside || rows < t->height || columns < t->width))
        memset(tile, 0, (size_t)(area_of(t) * neighbours) * sizeof *tile);
    for (int64_t i = top; !is_outside && i < top + rows; i++) {
        float *line =
                  t->array + t->channels[lane] + corner[DEPTH] * t->strides[DEPTH] + i * down + left * across,
              *row = tile + ((i - corner[DOWN]) * t->width + left - corner[ACROSS]) * neighbours;
        if (neighbours > 1) {
            for (int64_t j = 0; j < columns; j++, line += across, row += neighbours) {
                __builtin_prefetch(line + down, 0, 2);
                for (int64_t k = 0; k < neighbours; k += MOVE)
                    move_floats(is_stored, line + k, row + k, MOVE);
            }
        } else if (across == 1 && columns >= MOVE) {
            for (int64_t j = 0; j < columns - MOVE; j += MOVE)
                move_floats(is_stored, line + j, row + j, MOVE);
            move_floats(is_stored, line + columns - MOVE, row + columns - MOVE, MOVE);
        } else {
            for (int64_t j = 0; j < columns; j++) move_floats(is_stored, line + j * across, row + j, 1);
        }
    }
}

static void load_tiles(const lane_tiles *t, int64_t lanes, float *vectors, workspace *room) {
    if (lie_as_vectors(t, lanes)) {
        move_tile(false, t, 0, vectors, lanes);
        return;
    }
    const int64_t area = area_of(t);
    for (int64_t lane = 0; lane < t->count; lane++) move_tile(false, t, lane, room->apart + lane * area, 1);
    /* Whatever an idle lane held might be subnormal, and so slow. */
    memset(room->apart + t->count * area, 0, (size_t)((lanes - t->count) * area) * sizeof(float));
    cpu_loops_chosen()->transpose(sizeof(float), vectors, (size_t)lanes, room->apart,
                                  (address){.slope = area}, (size_t)area, (size_t)lanes);
}

static void store_tiles(const lane_tiles *t, int64_t lanes, workspace *room) {
    if (lie_as_vectors(t, lanes)) {
        move_tile(true, t, 0, room->sums, lanes);
        return;
    }
    const int64_t area = area_of(t);
    cpu_loops_chosen()->transpose(sizeof(float), room->apart, (size_t)area, room->sums,
                                  (address){.slope = lanes}, (size_t)lanes, (size_t)area);
    for (int64_t lane = 0; lane < t->count; lane++) move_tile(true, t, lane, room->apart + lane * area, 1);
}

/* A vector's work */

/* What one lane has: a tile of the windows, which begins at `first`, and a plane of the filter. */
typedef struct item {
    int64_t image, first[MOST_SPATIAL_AXES], group, output, input;
} item;

typedef struct vector_work {
    const tiled_problem *tiled;
    workspace *room;
    float *x, *filter, *y;
    int64_t count, depth_tap;
    item items[MOST_LANES];
} vector_work;

static int64_t reach_of(const sliding *s, int64_t windows) {
    return (windows - 1) * s->stride + window_span(s);
}

static int64_t start_of(const direct_layout *l, int64_t first, int64_t second, int64_t third) {
    return l->offset + first * l->outer[0] + second * l->outer[1] + third * l->outer[2];
}

static void find_tiles(const vector_work *v, conv_role role, int64_t height, int64_t width, lane_tiles *t) {
    const direct_problem *p = &v->tiled->problem;
    const direct_layout *l = role == CONV_INPUT ? &p->x : role == CONV_FILTER ? &p->filter : &p->y;
    t->array = role == CONV_INPUT ? v->x : role == CONV_FILTER ? v->filter : v->y;
    t->strides = l->spatial, t->height = height, t->width = width, t->count = v->count;
    for (int64_t lane = 0; lane < v->count; lane++) {
        const item *it = &v->items[lane];
        t->channels[lane] = start_of(l, role == CONV_FILTER ? it->input : it->image, it->group,
                                     role == CONV_INPUT ? it->input : it->output);
    }
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) {
        const sliding *s = &p->axes[d];
        const int64_t tap = d == DEPTH ? v->depth_tap : 0;
        t->extents[d] = role == CONV_INPUT ? p->extents[d] : role == CONV_FILTER ? s->taps : s->windows;
        for (int64_t lane = 0; lane < v->count; lane++) {
            const int64_t first = v->items[lane].first[d];
            t->corners[lane][d] = role == CONV_INPUT    ? first * s->stride + tap * s->dilation - s->padding
                                  : role == CONV_FILTER ? tap
                                                        : first;
        }
    }
}

static void load(const vector_work *v, conv_role role, int64_t height, int64_t width) {
    lane_tiles t = {0};
    find_tiles(v, role, height, width, &t);
    load_tiles(&t, v->tiled->lanes, role == CONV_INPUT ? v->room->input : v->room->taps, v->room);
}

static void store(const vector_work *v, conv_role role, int64_t height, int64_t width) {
    lane_tiles t = {0};
    find_tiles(v, role, height, width, &t);
    store_tiles(&t, v->tiled->lanes, v->room);
}

/* Many taps go in pieces, each summed apart: whole rows, or parts of one. */
static void add_terms(const vector_work *v, tile_axis down, tile_axis across, bool has_sums) {
    const int64_t columns = min_i64(across.taps, LONGEST_SERIAL_SUM), rows = LONGEST_SERIAL_SUM / columns,
                  lanes = v->tiled->lanes;
    for (int64_t i = 0; i < down.taps; i += rows) {
        for (int64_t j = 0; j < across.taps; j += columns) {
            conv_tile piece = {v->room->input + (i * down.tap_step + j * across.tap_step) * lanes,
                               v->room->taps + (i * across.taps + j) * lanes,
                               v->room->sums,
                               down,
                               across,
                               has_sums || i || j};
            piece.down.taps = min_i64(rows, down.taps - i),
            piece.across.taps = min_i64(columns, across.taps - j);
            cpu_loops_chosen()->conv->run_tile(&piece);
        }
    }
}

static void place_in_tile(const tiled_problem *t, int64_t number, item *it) {
    for (int d = MOST_SPATIAL_AXES; d--; number /= t->tiles[d])
        it->first[d] = number % t->tiles[d] * t->tile[d];
    it->image = number;
}

/* The lanes take the channels of one tile, and then of the next. */
static void make_output(vector_work *v, int64_t number) {
    const tiled_problem *t = v->tiled;
    const direct_problem *p = &t->problem;
    const sliding *down = &p->axes[DOWN], *across = &p->axes[ACROSS];
    const int64_t first = number * t->lanes, pitch = reach_of(across, t->tile[ACROSS]);
    v->count = min_i64(t->lanes, t->all_tiles * t->channels - first);
    item next = {.group = first / p->outputs % p->groups, .output = first % p->outputs};
    place_in_tile(t, first / t->channels, &next);
    for (int64_t lane = 0; lane < v->count; lane++) {
        v->items[lane] = next;
        if (++next.output == p->outputs) next.output = 0, next.group++;
        if (next.group == p->groups)
            next.group = 0, place_in_tile(t, (first + lane + 1) / t->channels, &next);
    }
    for (int64_t input = 0; input < p->inputs; input++) {
        for (int64_t lane = 0; lane < v->count; lane++) v->items[lane].input = input;
        for (v->depth_tap = 0; v->depth_tap < p->axes[DEPTH].taps; v->depth_tap++) {
            load(v, CONV_INPUT, reach_of(down, t->tile[DOWN]), pitch);
            load(v, CONV_FILTER, down->taps, across->taps);
            add_terms(v, (tile_axis){t->tile[DOWN], down->stride * pitch, down->taps, down->dilation * pitch},
                      (tile_axis){t->tile[ACROSS], across->stride, across->taps, across->dilation},
                      input || v->depth_tap);
        }
    }
    store(v, CONV_OUTPUT, t->tile[DOWN], t->tile[ACROSS]);
}

/* The same loop with the roles of taps and windows swapped. The lanes go through a share's tiles together. */
static void make_filter(vector_work *v, int64_t number) {
    const tiled_problem *t = v->tiled;
    const direct_problem *p = &t->problem;
    const sliding *down = &p->axes[DOWN], *across = &p->axes[ACROSS];
    const int64_t each = t->vectors / p->shares, share = number / each, first = number % each * t->lanes,
                  first_tile = cut_at(t->all_tiles, 1, share, p->shares),
                  width = round_up(across->taps, CONV_STRIP);
    v->count = min_i64(t->lanes, t->channels - first);
    for (int64_t lane = 0, plane = first; lane < v->count; lane++, plane++)
        v->items[lane] = (item){
            .group = plane / p->inputs / p->outputs, plane / p->inputs % p->outputs, plane % p->inputs};
    for (v->depth_tap = 0; v->depth_tap < p->axes[DEPTH].taps; v->depth_tap++) {
        for (int64_t tile = first_tile; tile < cut_at(t->all_tiles, 1, share + 1, p->shares); tile++) {
            for (int64_t lane = 0; lane < v->count; lane++) place_in_tile(t, tile, &v->items[lane]);
            const int64_t rows = min_i64(t->tile[DOWN], down->windows - v->items->first[DOWN]),
                          columns = min_i64(t->tile[ACROSS], across->windows - v->items->first[ACROSS]),
                          pitch = reach_of(across, columns);
            load(v, CONV_INPUT, reach_of(down, rows), pitch);
            load(v, CONV_OUTPUT, rows, columns);
            add_terms(v, (tile_axis){down->taps, down->dilation * pitch, rows, down->stride * pitch},
                      (tile_axis){width, across->dilation, columns, across->stride}, tile > first_tile);
        }
        vector_work own = *v;
        own.filter += share * (p->has_channels_last ? t->channels : 1);
        store(&own, CONV_FILTER, down->taps, width);
    }
}

static void run_tasks(cpu_job *job, void *scratch) {
    tiled_problem t;
    memcpy(&t, job->words, sizeof t);
    const bool wants_filter = t.problem.wanted == CONV_FILTER;
    vector_work v = {&t, scratch, job->buffers[0].data, job->buffers[1 + wants_filter].data,
                     .y = job->buffers[2 - wants_filter].data};
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);)
        for (int64_t i = cut_at(t.vectors, 1, task, job->tasks),
                     end = cut_at(t.vectors, 1, task + 1, job->tasks);
             i < end; i++)
            (wants_filter ? make_filter : make_output)(&v, i);
}

/* Planning */

static int64_t input_area(const tiled_problem *t) {
    const sliding *axes = t->problem.axes;
    return saturating_product(reach_of(&axes[DOWN], t->tile[DOWN]), reach_of(&axes[ACROSS], t->tile[ACROSS]));
}

/* The largest tiles that fit, and that leave a vector of the output for each thread. The smallest otherwise.
 */
static tiled_problem tiled(const direct_problem *p, int64_t threads) {
    const bool wants_filter = p->wanted == CONV_FILTER;
    tiled_problem t = {*p,
                       {1},
                       .channels = p->groups * p->outputs * (wants_filter ? p->inputs : 1),
                       .lanes = cpu_loops_chosen()->register_bytes / (int)sizeof(float)};
    for (int64_t most = TILE_WINDOWS, tallest = TALLEST_TILE; most >= CONV_STRIP; most /= 2) {
        if (tallest * tallest > most) tallest /= 2;
        t.tile[DOWN] = even_part(p->axes[DOWN].windows, min_i64(tallest, most / CONV_STRIP), 1);
        t.tile[ACROSS] = even_part(p->axes[ACROSS].windows, most / t.tile[DOWN], CONV_STRIP);
        t.all_tiles = p->batch;
        for (int d = 0; d < MOST_SPATIAL_AXES; d++)
            t.all_tiles *= t.tiles[d] = divide_up(p->axes[d].windows, t.tile[d]);
        t.vectors = wants_filter ? p->shares * divide_up(t.channels, t.lanes)
                                 : divide_up(t.all_tiles * t.channels, t.lanes);
        if (input_area(&t) <= ROOM && (wants_filter || t.vectors >= threads || most <= FEWEST_TILE_WINDOWS))
            break;
    }
    return t;
}

static int64_t terms_of_tile(const tiled_problem *t) {
    return t->tile[DOWN] * t->tile[ACROSS] * t->problem.axes[DOWN].taps * t->problem.axes[ACROSS].taps;
}

/* Wide strides or dilations would have more elements copied than multiplied. */
bool cpu_has_tiles_for(const direct_problem *p) {
    const tiled_problem t = tiled(p, 1);
    return input_area(&t) <= min_i64(ROOM, 2 * terms_of_tile(&t));
}

int64_t shares_on_cpu(const direct_problem *p) {
    const int64_t tiles = tiled(p, 1).all_tiles;
    return clamp_i64(divide_up(tiles, LONGEST_SERIAL_SUM), min_i64(tiles, USUAL_SHARES), tiles);
}

static kn_status launch_tasks(backend_device *device, const launch *given) {
    (void)device;
    static backend_kernel kernel = {run_tasks};
    direct_problem p;
    const tiled_problem t = tiled(memcpy(&p, given->words, sizeof p), cpu_queue_threads());
    launch l = *given;
    l.words = (const int64_t *)&t, l.word_count = sizeof t / sizeof(int64_t);
    const int64_t planes = t.all_tiles * p.groups * p.outputs * p.inputs * p.axes[DEPTH].taps;
    return cpu_share(&l, &kernel, saturating_product(planes, terms_of_tile(&t) + COPYING * input_area(&t)),
                     t.vectors);
}

kn_status run_direct_on_cpu(kn_device *device, const direct_problem *p, const tensor *inputs,
                            const tensor *result) {
    static const routine conv = {"direct conv", launch_tasks};
    return run_routine(device, &conv, p, sizeof *p, inputs, result);
}
