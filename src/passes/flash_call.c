/* Chooses the tiles of fused attention, builds its kernels and launches them. */
#include "passes/flash_call.h"

#include "backends/cpu/attention.h"
#include "backends/cpu/loops.h"
#include "base/util.h"
#include "codegen/dialect.h"
#include "primitives/primitives.h"
#include "runtime/kernel.h"

#include <string.h>

extern const char kernel_text_attention_words[], kernel_text_attention_common[],
    kernel_text_attention_forward[], kernel_text_attention_of_queries[], kernel_text_attention_of_keys[];

typedef enum flash_pass { FORWARD, OF_QUERIES, OF_KEYS, OF_ALL } flash_pass;
enum { ROWS_OF_GROUP = 64, FLASH_WIDEST = 128, BAND_BYTES = 16 << 20 };

/* A block's own rows, and those of the other side that pass in a turn. */
typedef struct flash_tiles {
    int own, passing, stages, threads, blocks_at_once;
} flash_tiles;

/* All that the source depends on. */
typedef struct flash_form {
    char name[12];
    int pass, element, result;
    int width;
    flash_tiles tiles;
    int bias, has_lengths, has_pages, has_numbers, scales_first, is_aligned;
} flash_form;

int flash_rows(const kn_device *device, int64_t queries) {
    return device->facts.has_warp_groups && queries > ROWS_OF_GROUP ? 2 * ROWS_OF_GROUP : ROWS_OF_GROUP;
}

/* Registers bound the rows that pass, and shared memory the stages. Blocks that share a multiprocessor hide
 * each other's start and end. A long block gains more from a third warp group, which shares its loads. */
static flash_tiles tiles_for(const kn_device *device, const attention_words *w, const flash_form *f) {
    enum { LONG = 2048 };
    const bool is_wide = f->width == FLASH_WIDEST;
    const int64_t passing =
        f->pass == OF_KEYS ? w->queries : min_i64(w->keys, w->plan.before + w->plan.after);
    const bool is_long = min_i64(passing, w->queries) > LONG;
    if (!device->facts.has_warp_groups)
        return (flash_tiles){64, is_wide ? 16 : 32, 2, 128, 1}; /* in 48 KiB */
    if (f->element == KN_FLOAT32) return (flash_tiles){f->pass == FORWARD ? 128 : 64, 32, 2, 128, 1};
    switch (f->pass) {
    case OF_QUERIES:
        return !is_wide  ? (flash_tiles){128, 64, 4, 256, 2}
               : is_long ? (flash_tiles){192, 64, 3, 384, 1}
                         : (flash_tiles){128, 64, 4, 256, 1};
    case OF_KEYS:
        return is_wide || is_long ? (flash_tiles){128, 64, 4, 256, 1} : (flash_tiles){64, 64, 3, 128, 3};
    default:
        if (w->queries <= ROWS_OF_GROUP) return (flash_tiles){64, 128, 3, 128, 1};
        if (f->bias && !is_wide) return (flash_tiles){192, 128, 3, 384, 1}; /* its loads need registers */
        return is_wide && is_long && w->plan.after ? (flash_tiles){192, 128, 2, 384, 1}
                                                   : (flash_tiles){128, is_wide ? 64 : 128, 2, 256, 2};
    }
}

static kn_status find_kernel(kn_device *device, const flash_form *f, const char *name,
                             backend_kernel **kernel) {
    const bytes key = {(void *)f, sizeof *f};
    if ((*kernel = kernel_find(device, key))) return KN_OK;
    const char *const bodies[] = {kernel_text_attention_forward, kernel_text_attention_of_queries,
                                  kernel_text_attention_of_keys};
    const dialect_uses uses = {.threads = {f->tiles.threads, 1, 1},
                               .tiles = true,
                               .pipelines = true,
                               .products = true,
                               .whole_rows = true,
                               .trusts_layouts = f->is_aligned};
    text source = {0};
    emit_portable_dialect(&uses, device->backend->language, &device->facts, &source);
    text_add(&source,
             "#define ELEMENT %s\n#define RESULT %s\n#define BIAS %d\n#define HAS_LENGTHS %d\n#define "
             "HAS_PAGES %d\n#define HAS_NUMBERS %d\n#define SCALES_FIRST %d\n",
             dialect_type(f->element), dialect_type(f->result), f->bias, f->has_lengths, f->has_pages,
             f->has_numbers, f->scales_first);
    text_add(&source, "#define IS_FLOAT32 %d\n", f->element == KN_FLOAT32);
    text_add(&source,
             "enum { OWN = %d, PASSING = %d, WIDTH = %d, STAGES = %d, BLOCKS_AT_ONCE = %d };\n%s%s%s",
             f->tiles.own, f->tiles.passing, f->width, f->tiles.stages, f->tiles.blocks_at_once,
             kernel_text_attention_words, kernel_text_attention_common, bodies[f->pass]);
    return kernel_build_text(device, name, key, source, kernel);
}

static attention_layout layout_of(const tensor *x) {
    int64_t strides[4];
    for (int d = 0; d < 4; d++) strides[d] = x->shape.extents[d] > 1 ? x->layout.strides[d] : 0;
    return (attention_layout){x->layout.offset, strides[0], strides[1], strides[2], strides[3]};
}

/* A lone row is given a stride that a tensor map takes, and that divides a page's. */
static attention_layout layout_of_rows(const tensor *x, flash_form *f) {
    const int64_t piece = 16 / dtype_bytes(x->dtype), width = x->shape.extents[3];
    attention_layout where = layout_of(x);
    if (x->shape.extents[2] == 1)
        where.row_stride = f->has_pages && where.batch_stride ? where.batch_stride : round_up(width, piece);
    f->is_aligned &=
        buffer_is_aligned(x->buffer) &&
        (where.offset | where.batch_stride | where.head_stride | where.row_stride | width) % piece == 0;
    return where;
}

static kn_status prepare_for_gpu(kn_device *device, attention_words *w, flash_form *f, launch *l) {
    f->width = max_i64(w->width, w->value_width) > FLASH_WIDEST / 2 ? FLASH_WIDEST : FLASH_WIDEST / 2;
    f->tiles = tiles_for(device, w, f);
    const bool owns_keys = f->pass == OF_KEYS;
    const int64_t matrices = w->batch * (owns_keys ? w->shared_heads : w->heads),
                  passing_bytes = (owns_keys ? w->queries * w->heads / w->shared_heads : w->keys) *
                                  (w->width + w->value_width) * dtype_bytes(f->element);
    w->band = even_part(matrices, max_i64(BAND_BYTES / passing_bytes, 1), 1);
    l->blocks = matrices * w->plan.splits * divide_up(owns_keys ? w->keys : w->queries, f->tiles.own);
    l->may_overlap = true;
    l->threads = f->tiles.threads, l->word_count = sizeof *w / sizeof(int64_t);
    return find_kernel(device, f, l->name, &l->kernel);
}

static kn_status run_pass(flash_pass pass, kn_device *device, const void *arguments, const tensor *inputs,
                          const tensor *results) {
    flash_arguments given;
    memcpy(&given, arguments, sizeof given);
    const int64_t *q = inputs[FLASH_Q].shape.extents, *v = inputs[FLASH_V].shape.extents;
    attention_words w = {
        given.plan, q[0], q[1], v[1], q[2], v[2], q[3], v[3], .bias = layout_of(&inputs[FLASH_BIAS])};
    if (given.has_pages)
        w.pages_each = inputs[FLASH_LENGTHS].shape.extents[1] - 1, w.page_tokens = v[2],
        w.keys *= w.pages_each;
    const bool is_positive = (int32_t)w.plan.scale > 0;
    flash_form f = {"attention",
                    pass,
                    inputs[FLASH_Q].dtype,
                    results->dtype,
                    .bias = (int)given.bias,
                    .has_numbers = (int)given.has_numbers,
                    .has_lengths = (int)given.has_lengths,
                    .has_pages = (int)given.has_pages,
                    .scales_first = pass == FORWARD && (given.bias || given.has_numbers || !is_positive),
                    .is_aligned = true};
    w.q = layout_of_rows(&inputs[FLASH_Q], &f), w.k = layout_of_rows(&inputs[FLASH_K], &f),
    w.v = layout_of_rows(&inputs[FLASH_V], &f);
    if (pass != FORWARD) w.cotangent = layout_of_rows(&inputs[FLASH_COTANGENT], &f);

    const int result_count = pass == OF_QUERIES ? 1
                             : pass == OF_ALL   ? 3
                                                : 2,
              input_count = pass == FORWARD ? FLASH_COTANGENT : FLASH_INPUTS;
    buffer *buffers[3 + FLASH_INPUTS];
    for (int i = 0; i < result_count + input_count; i++)
        buffers[i] = i < result_count ? results[i].buffer : inputs[i - result_count].buffer;
    int64_t words[sizeof(attention_problem) / sizeof(int64_t)];
    launch l = {.name = "attention",
                .buffer_count = result_count + input_count,
                .word_count = LENGTH(words),
                .words = words};
    if (device_is_cpu(device)) l.routine = pass == FORWARD ? &cpu_attention : &cpu_attention_gradient;
    else TRY(prepare_for_gpu(device, &w, &f, &l));
    memcpy(words, &(attention_problem){w, f.element, f.bias, f.has_lengths, f.has_numbers}, sizeof words);
    return kernel_launch(device, l, buffers, (1U << result_count) - 1);
}

/* An absent input is never read, and so may lie as q does. */
static bool accepts(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device;
    if (input == FLASH_BIAS) return true;
    return s->ndim == 4 && input != FLASH_SUMMARIES && (s->extents[3] == 1 || strides[3] == 1) &&
           (s->extents[2] == 1 || (strides[2] >= s->extents[3] && strides[2] <= INT32_MAX));
}

static bool accepts_pages(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    const bool is_paged = (input == FLASH_K || input == FLASH_V) && s->extents[0] > 1;
    return accepts(device, input, s, strides) &&
           (!is_paged ||
            (strides[0] >= s->extents[3] && (s->extents[2] == 1 || strides[0] % strides[2] == 0)));
}

#define DEFINE_RUN(name, pass)                                                            \
    static kn_status name(kn_device *device, const void *arguments, const tensor *inputs, \
                          const tensor *results) {                                        \
        return run_pass(pass, device, arguments, inputs, results);                        \
    }
DEFINE_RUN(run_forward, FORWARD)
DEFINE_RUN(run_of_queries, OF_QUERIES)
DEFINE_RUN(run_of_keys, OF_KEYS)
DEFINE_RUN(run_of_all, OF_ALL)

/* Making the calls */

flash_arguments flash_arguments_for(double scale, int64_t window, bool is_causal) {
    const int64_t farthest = 2 * (int64_t)FLASH_LONGEST,
                  reach = window ? min_i64(window - 1, farthest) : farthest;
    int32_t bits;
    memcpy(&bits, &(float){(float)scale}, sizeof bits);
    return (flash_arguments){.plan = {reach, is_causal ? 0 : reach, 1, 1, bits}};
}

/* Without tensor cores, the library's products are faster than a GPU's tiles, so those only save memory.
 * NVRTC also takes tens of seconds over them. */
static bool has_gpu_kernels(const node *q, double scores) {
    enum { SHARE_OF_MEMORY = 32 };
    const device_facts *facts = &q->device->facts;
    const bool is_large = scores * sizeof(float) * SHARE_OF_MEMORY > (double)facts->memory_bytes;
    if (!dtype_is_half(q->dtype)) return q->dtype == KN_FLOAT32 && facts->has_warp_groups && is_large;
    if (q->device->backend->language == LANGUAGE_CUDA) return facts->has_tensor_cores || is_large;
    return !facts->shuns_tiles;
}

bool flash_serves(const node *q, const node *v) {
    const int64_t width = q->shape.extents[q->shape.ndim - 1],
                  value_width = v->shape.extents[v->shape.ndim - 1];
    if (!q->size || !v->size || max_i64(q->size / width, v->size / value_width) > FLASH_LONGEST) return false;
    const int64_t scores = q->size / width * v->shape.extents[v->shape.ndim - 2];
    if (!device_is_cpu(q->device))
        return has_gpu_kernels(q, (double)scores) && max_i64(width, value_width) <= FLASH_WIDEST;
    return cpu_loops_chosen()->attention->attend && dtype_worked_in(q->dtype) == KN_FLOAT32 &&
           max_i64(width, value_width) <= ATTENTION_CPU_WIDEST;
}

node *flash_operand(call *c, node *x) {
    if (!x) return NULL;
    shape s = {4, {1, 1, 1, 1}};
    for (int d = 0; d < x->shape.ndim; d++)
        s.extents[max_i64(4 - x->shape.ndim + d, 0)] *= x->shape.extents[d];
    return reshaped(c, x, &s);
}

node *flash_bias(call *c, node *bias, const node *q) {
    if (!bias || bias->shape.ndim <= 3 || shape_span(&bias->shape, 0, bias->shape.ndim - 3) == 1)
        return flash_operand(c, bias);
    shape whole = q->shape;
    for (int back = 1; back <= 3; back++)
        whole.extents[whole.ndim - back] = bias->shape.extents[bias->shape.ndim - back];
    return flash_operand(c, broadcast(c, bias, &whole));
}

static bool call_kernel(call *c, const callee *kernel, const flash_arguments *arguments, int input_count,
                        node *const *inputs, int result_count, const result_type *types, node **results) {
    const call_request r = {.callee = kernel,
                            .device = inputs[0]->device,
                            .input_count = input_count,
                            .result_count = result_count,
                            .inputs = inputs,
                            .results = types,
                            .arguments = arguments,
                            .argument_bytes = sizeof *arguments};
    return called(c, &r, results);
}

static kn_dtype result_dtype(const node *q) { return device_is_cpu(q->device) ? KN_FLOAT32 : q->dtype; }

bool flash_forward(call *c, const flash_arguments *a, node *const *inputs, node **results) {
    static const callee whole = {.name = "attention", .accepts = accepts, .run = run_forward},
                        paged = {.name = "attention", .accepts = accepts_pages, .run = run_forward};
    if (c->status != KN_OK) return false;
    const node *q = inputs[FLASH_Q];
    const shape s = a->plan.splits > 1 ? shape_with(&q->shape, 0, a->plan.splits) : q->shape;
    result_type types[] = {{a->plan.splits > 1 ? KN_FLOAT32 : result_dtype(q), 0, s}, {KN_FLOAT32, 0, s}};
    types[0].shape.extents[s.ndim - 1] = inputs[FLASH_V]->shape.extents[3];
    types[1].shape.extents[s.ndim - 1] = sizeof(attention_total) / sizeof(float);
    return call_kernel(c, a->has_pages ? &paged : &whole, a, FLASH_COTANGENT, inputs, 2, types, results);
}

bool flash_gradient(call *c, const flash_arguments *a, node *const *inputs, node **results) {
    static const callee of_queries = {.name = "attention's gradient in q",
                                      .accepts = accepts,
                                      .run = run_of_queries},
                        of_keys = {.name = "attention's gradient in k and v",
                                   .accepts = accepts,
                                   .run = run_of_keys},
                        of_all = {.name = "attention's gradient", .accepts = accepts, .run = run_of_all};
    if (c->status != KN_OK) return false;
    result_type types[3];
    for (int i = FLASH_Q; i <= FLASH_V; i++)
        types[i] = (result_type){result_dtype(inputs[i]), 0, inputs[i]->shape};
    if (device_is_cpu(inputs[FLASH_Q]->device))
        return call_kernel(c, &of_all, a, FLASH_INPUTS, inputs, 3, types, results);
    return call_kernel(c, &of_queries, a, FLASH_INPUTS, inputs, 1, types, results) &&
           call_kernel(c, &of_keys, a, FLASH_INPUTS, inputs, 2, types + FLASH_K, results + FLASH_K);
}
