/* A direct convolution on CUDA and OpenCL: choosing a shape for the kernel, which is kernels/conv_direct.h.
 * The numbers are the best that were measured on an H200. */
#include "nn/conv_direct.h"

#include "codegen/preamble.h"
#include "runtime/kernel.h"

#include <inttypes.h>

extern const char kernel_text_divisor[], kernel_text_conv_direct_words[], kernel_text_conv_direct[];

enum {
    THREADS = 128,
    FILLING = 512, /* threads on a processor, which leaves each 128 registers */
    PIECE_REGISTERS = 81,
    DEEP_PIECE_REGISTERS = 50,
    PATCH_REGISTERS = 32,
    LONGEST_SIDE = 16, /* of a piece */
    LINE_PIECE = 32,
    LIGHT_PIECE = 9, /* taps, with which more threads are worth more than larger patches */
    TALLEST_PATCH = 8,
    PACK = 4,         /* elements that one access takes, at most */
    WIDEST_LOAD = 16, /* bytes */
    LONGEST_STEP = 4, /* in taps, between the windows of a patch */
    SLAB = 32
};

/* These and the next are as kernels/conv_direct.h describes them. */
typedef struct axis_form {
    int64_t taps, stride, dilation, piece, patch, spacing;
} axis_form;

/* All that the source depends on. */
typedef struct direct_form {
    char name[16];
    int64_t dtype, wants_filter, threads, outputs, inputs, is_long, deep, has_whole_patches;
    axis_form axes[MOST_SPATIAL_AXES];
    int64_t x_wide, y_wide, x_alignment, y_alignment, filter_alignment, lead, x_across, y_across, filter_down,
        filter_across;
} direct_form;

static int64_t count_patches(const axis_form *a, int64_t windows) {
    const int64_t span = a->patch * a->spacing;
    return windows / span * a->spacing + min_i64(windows % span, a->spacing);
}

static int64_t count_all_patches(const direct_problem *p, const direct_form *f) {
    int64_t patches = p->batch;
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) patches *= count_patches(&f->axes[d], p->axes[d].windows);
    return patches;
}

/* Of the output or of the filter, whichever is wanted, that have threads of their own. */
static int64_t count_channels(const direct_problem *p, const direct_form *f) {
    return p->groups / f->deep * p->outputs * (f->wants_filter ? p->inputs : 1);
}

static int64_t count_threads_of_patch(const direct_problem *p, const direct_form *f) {
    int64_t threads = count_channels(p, f);
    for (int d = 0; f->wants_filter && d < MOST_SPATIAL_AXES; d++)
        threads *= divide_up(f->axes[d].taps, f->axes[d].piece);
    return threads;
}

static int64_t reals_in(const direct_form *f, int registers) {
    return f->dtype == KN_FLOAT64 ? registers / 2 : registers;
}
static int64_t widest_pack(kn_dtype dtype) { return min_i64(PACK, WIDEST_LOAD / dtype_bytes(dtype)); }

/* A line of the filter is taken whole if it fits. Otherwise squares reuse the most. */
static void choose_piece(direct_form *f) {
    axis_form *down = &f->axes[DOWN], *across = &f->axes[ACROSS];
    const bool is_line = down->taps == 1;
    if (across->taps <= (is_line ? LINE_PIECE : LONGEST_SIDE)) across->piece = across->taps;
    else across->piece = even_part(across->taps, is_line ? LINE_PIECE : LONGEST_SIDE / 2, PACK);
    down->piece =
        even_part(down->taps, min_i64(reals_in(f, PIECE_REGISTERS) / across->piece, LONGEST_SIDE), 1);
}

/* A small filter is bound by its loads, so neighbouring groups share them as far as the registers go. */
static void choose_depth(const direct_problem *p, direct_form *f) {
    if (!p->has_channels_last || p->inputs * p->outputs > 1) return;
    const int64_t most = reals_in(f, DEEP_PIECE_REGISTERS) / (f->axes[DOWN].piece * f->axes[ACROSS].piece);
    while (2 * f->deep <= min_i64(most, widest_pack((kn_dtype)f->dtype)) && p->groups % (2 * f->deep) == 0)
        f->deep *= 2;
}

/* Where neighbouring threads go along a line, an odd number of accesses to a patch spreads them over the
 * cache's banks. */
static void choose_patch(const direct_problem *p, direct_form *f) {
    axis_form *down = &f->axes[DOWN], *across = &f->axes[ACROSS];
    const bool is_line = p->axes[DOWN].windows == 1 || down->taps == 1,
               is_light = f->deep == 1 && down->piece * across->piece <= LIGHT_PIECE,
               lacks_packs = !p->has_channels_last && (p->extents[ACROSS] % 2 || across->dilation > 1);
    const int64_t area =
        reals_in(f, f->wants_filter || is_light ? PATCH_REGISTERS / 2 : PATCH_REGISTERS) / f->deep;
    if (lacks_packs) across->patch = is_line ? 2 * PACK + 1 : 2;
    else if (is_line) across->patch = min_i64(area, (int64_t)3 * PACK);
    else across->patch = area == PATCH_REGISTERS && across->stride == 1 ? 2 * PACK : PACK;
    down->patch = is_line ? 1 : clamp_i64(area / across->patch / down->stride, 1, TALLEST_PATCH);
}

/* To the windows, and until there are threads enough. */
static void shrink_patch(const kn_device *device, const direct_problem *p, direct_form *f) {
    axis_form *down = &f->axes[DOWN], *across = &f->axes[ACROSS];
    for (int d = DOWN; d <= ACROSS; d++) {
        axis_form *a = &f->axes[d];
        if (a->spacing * a->stride / a->dilation > LONGEST_STEP) a->patch = 1;
        while (a->patch / 2 * a->spacing >= p->axes[d].windows) a->patch /= 2;
    }
    const int64_t enough = (int64_t)FILLING / 2 * device->facts.processors;
    while (down->patch * across->patch > 1 && count_threads_of_patch(p, f) * count_all_patches(p, f) < enough)
        (down->patch >= across->patch ? down : across)->patch /= 2;
}

/* So much of the form as decides the order of the sums, and so must not depend on where the arrays lie. */
static direct_form form_of(const kn_device *device, const direct_problem *p, kn_dtype dtype) {
    direct_form f = {"direct conv",
                     dtype,
                     p->wanted == CONV_FILTER,
                     min_i64(THREADS, device->facts.max_block_threads),
                     p->outputs,
                     p->inputs,
                     count_terms(p) > LONGEST_SERIAL_SUM,
                     .deep = 1};
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) {
        const sliding *s = &p->axes[d];
        f.axes[d] = (axis_form){s->taps, s->stride, s->dilation, 1, 1, 1};
        while (d != DEPTH && f.axes[d].spacing * s->stride % s->dilation) f.axes[d].spacing++;
    }
    choose_piece(&f);
    choose_depth(p, &f);
    choose_patch(p, &f);
    shrink_patch(device, p, &f);
    /* Only the gradient tests each term's window, and so gains enough for a kernel of its own. */
    f.has_whole_patches = f.wants_filter;
    for (int d = DOWN; d <= ACROSS; d++)
        f.has_whole_patches &= p->axes[d].windows % (f.axes[d].patch * f.axes[d].spacing) == 0;
    return f;
}

int64_t shares_on_gpu(const kn_device *device, const direct_problem *p, kn_dtype dtype) {
    const direct_form f = form_of(device, p, dtype);
    const int64_t patches = count_all_patches(p, &f),
                  fewest =
                      divide_up(patches, LONGEST_SERIAL_SUM / (f.axes[DOWN].patch * f.axes[ACROSS].patch));
    return clamp_i64((int64_t)FILLING * device->facts.processors / count_threads_of_patch(p, &f), fewest,
                     patches);
}

/* The most elements that the image is aligned to, wherever a multiple of `along` begins in a line or among
 * the groups. */
static int64_t alignment_of(const tensor *x, const direct_layout *l, bool is_deep, int64_t along) {
    const int64_t stride = is_deep ? l->outer[1] : l->spatial[ACROSS],
                  other = is_deep ? l->spatial[ACROSS] : l->outer[1];
    const int64_t all = l->offset | l->outer[0] | l->outer[2] | l->spatial[DEPTH] | l->spatial[DOWN] | other |
                        along | widest_pack(x->dtype);
    return stride == 1 && buffer_is_aligned(x->buffer) ? all & -all : 1;
}

/* The rest of the form. */
static void choose_accesses(const direct_problem *p, const tensor *inputs, const tensor *result,
                            direct_form *f) {
    const tensor *x = inputs, *y = f->wants_filter ? inputs + 1 : result;
    const axis_form *a = &f->axes[ACROSS];
    const bool is_deep = f->deep > 1;
    const int64_t x_steps = a->dilation > 1 ? 1 : a->patch * a->stride | (a->piece < a->taps ? a->piece : 0),
                  y_steps = a->spacing > 1 ? 1 : a->patch,
                  x_pack = alignment_of(x, &p->x, is_deep, is_deep ? f->deep : p->extents[ACROSS] | x_steps),
                  y_pack =
                      alignment_of(y, &p->y, is_deep, is_deep ? f->deep : p->axes[ACROSS].windows | y_steps);
    f->x_wide = is_deep ? 1 : x_pack, f->x_alignment = x_pack * dtype_bytes(x->dtype);
    f->y_wide = is_deep ? 1 : y_pack, f->y_alignment = y_pack * dtype_bytes(x->dtype);
    f->lead = -p->axes[ACROSS].padding & (f->x_wide - 1);
    f->x_across = p->x.spatial[ACROSS], f->y_across = p->y.spatial[ACROSS];
    f->filter_alignment = dtype_bytes(x->dtype);
    if (f->wants_filter) return;
    f->filter_alignment *= alignment_of(inputs + 1, &p->filter, true, f->deep);
    f->filter_down = p->filter.spatial[DOWN], f->filter_across = p->filter.spatial[ACROSS];
}

static void emit_form(const direct_form *f, text *out) {
    const kn_dtype dtype = (kn_dtype)f->dtype;
    emit_element(dtype, out);
    text_add(out, "typedef %s real;\n", element_type(dtype_worked_in(dtype)));
#define DEFINE(name, value) text_add(out, "#define " #name " %" PRId64 "\n", value)
#define DEFINE_STRIDE(name, value) text_add(out, "#define " #name " ((int64_t)%" PRId64 ")\n", value)
#define DEFINE_FOR_AXES(name, member)                                                       \
    DEFINE(name##_DEPTH, f->axes[DEPTH].member), DEFINE(name##_DOWN, f->axes[DOWN].member), \
        DEFINE(name##_ACROSS, f->axes[ACROSS].member)
    DEFINE_FOR_AXES(TAPS, taps), DEFINE_FOR_AXES(STRIDE, stride), DEFINE_FOR_AXES(DILATION, dilation);
    DEFINE_FOR_AXES(PIECE, piece), DEFINE_FOR_AXES(PATCH, patch), DEFINE_FOR_AXES(SPACING, spacing);
    DEFINE(WANTS_FILTER, f->wants_filter), DEFINE(THREADS, f->threads), DEFINE(FILLING, (int64_t)FILLING);
    DEFINE(OUTPUTS, f->outputs), DEFINE(INPUTS, f->inputs), DEFINE(IS_LONG, f->is_long);
    DEFINE(DEEP, f->deep), DEFINE(X_WIDE, f->x_wide), DEFINE(Y_WIDE, f->y_wide), DEFINE(LEAD, f->lead);
    DEFINE(X_ALIGNMENT, f->x_alignment), DEFINE(Y_ALIGNMENT, f->y_alignment),
        DEFINE(FILTER_ALIGNMENT, f->filter_alignment), DEFINE(HAS_WHOLE_PATCHES, f->has_whole_patches);
    DEFINE_STRIDE(X_ACROSS, f->x_across), DEFINE_STRIDE(Y_ACROSS, f->y_across);
    DEFINE_STRIDE(FILTER_DOWN, f->filter_down), DEFINE_STRIDE(FILTER_ACROSS, f->filter_across);
}

static kn_status find_kernel(kn_device *device, const direct_form *f, backend_kernel **kernel) {
    const bytes key = {(void *)f, sizeof *f};
    if ((*kernel = kernel_find(device, key))) return KN_OK;
    text source = {0};
    emit_dialect(device->backend->language, device->facts.has_float64, &source);
    emit_form(f, &source);
    text_add(&source, "%s%s%s", kernel_text_divisor, kernel_text_conv_direct_words, kernel_text_conv_direct);
    return kernel_build_text(device, f->name, key, source, kernel);
}

static direct_words words_of(const direct_problem *p, const direct_form *f) {
    const int64_t channels = count_channels(p, f), patches = count_all_patches(p, f);
    direct_words w = {.threads = count_threads_of_patch(p, f) * (f->wants_filter ? p->shares : patches),
                      .all_patches = patches,
                      .share_stride = p->has_channels_last ? channels * f->deep : 1,
                      .slab = divisor_of(!p->has_channels_last ? 1
                                         : channels % SLAB     ? channels
                                                               : SLAB),
                      .batch = divisor_of(p->batch),
                      .shares = divisor_of(max_i64(p->shares, 1)),
                      p->x,
                      p->filter,
                      p->y};
    for (int d = 0; d < MOST_SPATIAL_AXES; d++) {
        w.extents[d] = p->extents[d], w.padding[d] = p->axes[d].padding, w.windows[d] = p->axes[d].windows;
        w.patches[d] = divisor_of(count_patches(&f->axes[d], w.windows[d]));
    }
    return w;
}

kn_status run_direct_on_gpu(kn_device *device, const direct_problem *p, const tensor *inputs,
                            const tensor *result) {
    direct_form f = form_of(device, p, inputs->dtype);
    choose_accesses(p, inputs, result, &f);
    const direct_words w = words_of(p, &f);
    int64_t words[sizeof w / sizeof(int64_t)];
    launch l = {.name = "direct conv",
                .blocks = divide_up(w.threads, f.threads),
                .threads = (int)f.threads,
                .buffer_count = 3,
                .word_count = LENGTH(words),
                .words = memcpy(words, &w, sizeof w)};
    TRY(find_kernel(device, &f, &l.kernel));
    return kernel_launch(device, l, (buffer *[]){inputs[0].buffer, inputs[1].buffer, result->buffer},
                         1U << 2);
}
