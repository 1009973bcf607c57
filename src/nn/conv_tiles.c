/* A convolution's products on a GPU's tiles, which store no patches. The kernel has the channels last. */
#include "nn/conv.h"

#include "base/util.h"
#include "codegen/dialect.h"
#include "codegen/preamble.h"
#include "kernels/patch_product_words.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "target/target.h"

#include <math.h>
#include <stdlib.h>

extern const char kernel_text_divisor[], kernel_text_patch_product_words[], kernel_text_patch_product[];

enum {
    NARROWEST = 16,         /* columns of a box */
    LIBRARYS_COLUMNS = 64,  /* fewer cost it as much */
    TURNS_TO_FILL = 2,      /* what starting and storing a box are worth */
    MOST_WAVES = 4,         /* of the boxes that splitting makes */
    LATENCIES_OF_VIEWS = 32 /* what the host takes to build and capture stored patches */
};

/* A block's box of sums, its threads and its pipeline, and how many blocks share a multiprocessor. */
typedef struct tiling {
    int rows, columns, threads, stages, blocks_at_once;
    int percent; /* of the target's price for a term */
} tiling;

/* All that the source depends on. */
typedef struct patch_form {
    char name[16];
    int element, result, dims, of_filter, is_aligned;
    int is_cached; /* with few channels, a window's neighbours read the rest of its lines of memory */
    tiling tiling;
} patch_form;

typedef struct patch_arguments {
    patch_words words;
    patch_form form;
} patch_arguments;
_Static_assert((sizeof(patch_words) | sizeof(patch_form)) % sizeof(int64_t) == 0, "they are passed as words");

/* Running the kernel */

static kn_status find_kernel(kn_device *device, const patch_form *f, backend_kernel **kernel) {
    const bytes key = {(void *)f, sizeof *f};
    if ((*kernel = kernel_find(device, key))) return KN_OK;
    const tiling *t = &f->tiling;
    const dialect_uses uses = {.threads = {t->threads, 1, 1},
                               .tiles = true,
                               .pipelines = true,
                               .products = true,
                               .fills_by_threads = true,
                               .trusts_layouts = f->is_aligned};
    text source = {0};
    emit_dialect(device->backend->language, device->facts.has_float64, &source);
    text_add(&source, "#undef KN_INLINE\n#undef KN_SYNC\n#undef KN_UNROLL\n");
    emit_portable_dialect(&uses, device->backend->language, &device->facts, &source);
    text_add(&source, "#define ELEMENT %s\n#define RESULT %s\n#define OF_FILTER %d\n#define IS_CACHED %d\n",
             dialect_type(f->element), dialect_type(f->result), f->of_filter, f->is_cached);
    text_add(&source,
             "enum { DIMS = %d, ROWS = %d, COLUMNS = %d, STAGES = %d, BLOCKS_AT_ONCE = %d };\n%s%s%s",
             f->dims, t->rows, t->columns, t->stages, t->blocks_at_once, kernel_text_divisor,
             kernel_text_patch_product_words, kernel_text_patch_product);
    return kernel_build_text(device, f->name, key, source, kernel);
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    patch_arguments given;
    memcpy(&given, arguments, sizeof given);
    const tiling *t = &given.form.tiling;
    launch l = {.name = "conv",
                .blocks = given.words.boxes,
                .threads = t->threads,
                .buffer_count = 3,
                .word_count = sizeof given.words / sizeof(int64_t),
                .words = arguments,
                .may_overlap = true};
    /* Elsewhere it is not known how many blocks fit, and each takes one box. */
    if (device->facts.has_warp_groups)
        l.blocks = min_i64(l.blocks, (int64_t)t->blocks_at_once * device->facts.processors);
    TRY(find_kernel(device, &given.form, &l.kernel));
    return kernel_launch(device, l, (buffer *[]){results->buffer, inputs[0].buffer, inputs[1].buffer}, 1);
}

/* Choosing its tiles */

typedef struct patch_problem {
    const node *x;
    bool of_filter;
    int64_t groups, outputs, windows, taps;
    int64_t channels;    /* in whole pieces */
    int64_t rows, depth; /* of each group's product */
} patch_problem;

typedef struct patch_plan {
    tiling tiling;
    int64_t splits, turns;
    double cost;
} patch_plan;

static int64_t piece_of(const node *x) { return PATCH_PIECE_BYTES / dtype_bytes(x->dtype); }

static patch_problem problem_of(const conv_geometry *g, bool of_filter, const node *x, const node *other) {
    const int64_t *extents = x->shape.extents;
    patch_problem p = {x,
                       of_filter,
                       extents[GROUPS],
                       other->shape.extents[of_filter ? CHANNELS : 1],
                       .windows = extents[BATCH],
                       .taps = 1,
                       .channels = round_up(extents[CHANNELS], piece_of(x))};
    for (int d = 0; d < g->dims; d++) p.windows *= g->axes[d].windows, p.taps *= g->axes[d].taps;
    const int64_t patch = saturating_product(p.taps, p.channels);
    p.rows = of_filter ? patch : p.windows, p.depth = of_filter ? p.windows : patch;
    return p;
}

/* The kernel counts in 32 bits. */
static bool is_countable(const conv_geometry *g, const patch_problem *p) {
    const int64_t most = 1 << 30, all_outputs = p->groups * p->outputs;
    for (int d = 0; d < g->dims; d++) {
        const int64_t reach = covered_extent(&g->axes[d]) + llabs(g->axes[d].padding);
        if (max_i64(reach, p->x->shape.extents[FIRST_SPATIAL_AXIS + d]) >= PATCH_FARTHEST) return false;
    }
    return max_i64(max_i64(p->rows, p->depth), all_outputs) <= most &&
           p->x->size / p->x->shape.extents[CHANNELS] <= UINT32_MAX / (p->channels / piece_of(p->x)) &&
           saturating_product(p->rows * p->depth, all_outputs) <= most << 20;
}

static bool wants_tensor_cores(const node *x) {
    return dtype_is_half(x->dtype) && x->device->backend->language == LANGUAGE_CUDA;
}

static const product_prices *prices_for(const node *x) {
    const target *t = target_of(x->device);
    return wants_tensor_cores(x) ? &t->half_products : &t->float_products;
}

/* From narrow to wide, and then zeros. Without warp groups there are 48 KiB of shared memory. */
static const tiling *tilings_for(const node *x) {
    static const tiling plain[] = {{128, 64, 128, 2, 1, 100}, {0}},
                        of_floats[] = {{128, 64, 128, 3, 3, 92}, {256, 64, 128, 2, 2, 78}, {0}},
                        of_halves[] = {{128, 64, 128, 3, 3, 152},
                                       {128, 128, 256, 3, 2, 108},
                                       {192, 128, 384, 5, 1, 103},
                                       {128, 256, 256, 4, 1, 83},
                                       {0}};
    return !x->device->facts.has_warp_groups ? plain : dtype_is_half(x->dtype) ? of_halves : of_floats;
}

static int64_t count_boxes(const patch_problem *p, const tiling *t) {
    return p->groups * divide_up(p->rows, t->rows) * divide_up(p->outputs, t->columns);
}

/* Each split of the depth has boxes of its own, whose sums are stored and then added. */
static patch_plan priced_plan(const patch_problem *p, const tiling *t, int64_t most_splits) {
    const costs *prices = &target_of(p->x->device)->prices;
    const int64_t of_turn = PATCH_PANEL_PIECES * piece_of(p->x), all_turns = divide_up(p->depth, of_turn),
                  turns = divide_up(all_turns, most_splits), splits = divide_up(all_turns, turns);
    const int64_t boxes = count_boxes(p, t) * splits, processors = p->x->device->facts.processors;
    /* Room for a block that stays empty hides no waits, and costs about a quarter of a box. */
    const int64_t taken = round_up(boxes, processors),
                  empty = round_up(boxes, t->blocks_at_once * processors) - taken;
    const double terms = ((double)taken + (double)empty / 4) * t->rows * t->columns *
                         (double)((turns + TURNS_TO_FILL) * of_turn),
                 stored = (double)(splits * p->rows * p->groups * p->outputs) * sizeof(float);
    const double multiplying = launch_cost(prices, 0, terms * prices_for(p->x)->by_tiles * t->percent / 100),
                 adding = splits > 1 ? prices->latency + launch_cost(prices, 2 * stored, 0) : 0;
    return (patch_plan){*t, splits, turns, multiplying + adding};
}

/* The sums round by their splits, so those depend on nothing but shapes and the device. */
static patch_plan best_plan(const patch_problem *p) {
    patch_plan best = {.cost = INFINITY};
    const tiling *tilings = tilings_for(p->x);
    for (const tiling *listed = tilings; listed->rows; listed++) {
        tiling t = *listed;
        /* For the filter, the threads must share a turn's windows evenly. */
        if (p->of_filter && PATCH_PANEL_PIECES * piece_of(p->x) % (t.threads / PATCH_PANEL_PIECES)) continue;
        /* Only the narrowest tilings are made narrower. Half the columns save a quarter of the time. */
        if (t.columns > tilings->columns && t.columns / 2 >= p->outputs) break;
        while (t.columns > NARROWEST && t.columns / 2 >= p->outputs)
            t.columns /= 2, t.percent += t.percent / 2;
        for (int64_t waves = 0; waves <= MOST_WAVES; waves++) {
            const patch_plan plan =
                priced_plan(p, &t, max_i64(waves * p->x->device->facts.processors / count_boxes(p, &t), 1));
            if (plan.cost < best.cost) best = plan;
        }
    }
    return best;
}

/* The other way pads the input, stores its patches, and has a library multiply them. */
static bool beats_stored_patches(const patch_problem *p, const patch_plan *plan) {
    /* An older GPU has tensor cores that only its library uses. */
    if (wants_tensor_cores(p->x)) return p->x->device->facts.has_tensor_cores;
    const costs *prices = &target_of(p->x->device)->prices;
    const double elements = (double)(p->groups * p->windows * p->taps * p->x->shape.extents[CHANNELS]),
                 patch_bytes = elements * dtype_bytes(p->x->dtype);
    const double terms = elements * (double)max_i64(p->outputs, LIBRARYS_COLUMNS),
                 padding = launch_cost(prices, 2 * (double)node_bytes(p->x), 0),
                 storing = p->taps > 1 ? padding + launch_cost(prices, 2 * patch_bytes, 0) : 0,
                 multiplying = launch_cost(prices, patch_bytes, terms * prices_for(p->x)->by_library);
    return plan->cost < fmax(storing + multiplying, LATENCIES_OF_VIEWS * prices->latency);
}

/* Making the call */

static patch_words words_of(const conv_geometry *g, const patch_problem *p, const patch_plan *plan) {
    patch_words w = {.windows.size = (uint32_t)p->windows,
                     .taps.size = (uint32_t)p->taps,
                     .outputs = (uint32_t)p->outputs,
                     .pieces = divisor_of(p->channels / piece_of(p->x)),
                     .across = divisor_of(divide_up(p->outputs, plan->tiling.columns)),
                     .groups = divisor_of(p->groups),
                     .down = divisor_of(divide_up(p->rows, plan->tiling.rows)),
                     .turns = divisor_of(plan->turns),
                     .boxes = (uint32_t)(count_boxes(p, &plan->tiling) * plan->splits)};
    for (int d = 0; d < g->dims; d++) {
        const sliding *s = &g->axes[d];
        w.extents[d] = (uint32_t)p->x->shape.extents[FIRST_SPATIAL_AXIS + d];
        w.windows.counts[d] = divisor_of(s->windows), w.windows.steps[d] = (uint32_t)s->stride;
        w.windows.paddings[d] = (uint32_t)s->padding;
        w.taps.counts[d] = divisor_of(s->taps), w.taps.steps[d] = (uint32_t)s->dilation;
    }
    return w;
}

/* (splits, batch, windows..., groups, outputs), or (splits, taps..., channels, groups, outputs) */
static shape shape_of_sums(const conv_geometry *g, const patch_problem *p, int64_t splits) {
    shape s = {1, {splits}};
    if (!p->of_filter) s.extents[s.ndim++] = p->x->shape.extents[BATCH];
    for (int d = 0; d < g->dims; d++)
        s.extents[s.ndim++] = p->of_filter ? g->axes[d].taps : g->axes[d].windows;
    if (p->of_filter) s.extents[s.ndim++] = p->channels;
    s.extents[s.ndim++] = p->groups, s.extents[s.ndim++] = p->outputs;
    return s;
}

/* The first axis stays, and the others go round, so that this one becomes the second. */
static node *rotated(call *c, node *x, int second) {
    if (!x) return NULL;
    int axes[KN_MAX_DIMS] = {0};
    for (int d = 1; d < x->shape.ndim; d++) axes[d] = 1 + (second + d - 2) % (x->shape.ndim - 1);
    return permuted(c, x, axes);
}

/* Zeros fill up the last axis. A concatenation would write each piece in two parts. */
static node *in_whole_pieces(call *c, node *x) {
    if (!x) return NULL;
    const int last = x->shape.ndim - 1;
    const int64_t channels = x->shape.extents[last];
    if (channels % piece_of(x) == 0) return x;
    node *at = ascending(c, x->device, round_up(channels, piece_of(x)), 0);
    node *found = gathered(c, x, with_unit_axes(c, at, (1U << last) - 1), last, BOUNDS_CLAMP);
    return choose(c, IS(at, less, WHOLE(channels)), found, NUMBER(0));
}

node *tiled_conv(call *c, const conv_geometry *g, conv_role wanted, node *x, node *other) {
    static const callee conv = {.name = "conv", .run = run};
    if (device_is_cpu(x->device) || x->device->facts.shuns_tiles || dtype_worked_in(x->dtype) != KN_FLOAT32)
        return NULL;
    const patch_problem p = problem_of(g, wanted == CONV_FILTER, x, other);
    if (!is_countable(g, &p)) return NULL;
    const patch_plan plan = best_plan(&p);
    if (!beats_stored_patches(&p, &plan)) return NULL;

    const int dims = (int)g->dims;
    const result_type type = {plan.splits > 1 ? KN_FLOAT32 : x->dtype, 0, shape_of_sums(g, &p, plan.splits)};
    const patch_arguments arguments = {
        words_of(g, &p, &plan),
        {"conv", x->dtype, type.dtype, dims, p.of_filter, .is_aligned = p.outputs % piece_of(x) == 0,
         .is_cached = p.channels < PATCH_PANEL_PIECES * piece_of(x), .tiling = plan.tiling}};
    node *inputs[] = {in_whole_pieces(c, rotated(c, x, FIRST_SPATIAL_AXIS)),
                      p.of_filter ? rotated(c, other, FIRST_SPATIAL_AXIS)
                                  : in_whole_pieces(c, axis_moved(c, other, CHANNELS, CHANNELS + dims))},
         *sums = NULL;
    const call_request r = {.callee = &conv,
                            .device = x->device,
                            .input_count = LENGTH(inputs),
                            .result_count = 1,
                            .inputs = inputs,
                            .results = &type,
                            .arguments = &arguments,
                            .argument_bytes = sizeof arguments};
    called(c, &r, &sums);
    /* The splits are added in the order that they lie in, and not in their reader's. */
    sums = plan.splits > 1 ? in_own_memory(c, converted(c, reduced(c, sums, OP_add, 1, false), x->dtype))
                           : without_unit_axes(c, sums, 1);
    if (!p.of_filter) return rotated(c, sums, 1 + dims);
    const int axes[KN_MAX_DIMS] = {dims + 1, dims + 2, dims, 0, 1, 2};
    return permuted(c, sliced(c, sums, dims, 0, x->shape.extents[CHANNELS], 1), axes);
}
