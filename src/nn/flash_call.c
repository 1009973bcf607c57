/* Chooses the tiles of fused attention, builds its kernels and launches them. */
#include "nn/flash_call.h"

#include "base/util.h"
#include "codegen/dialect.h"
#include "runtime/kernel.h"

#include <string.h>

extern const char kernel_text_attention_words[], kernel_text_attention_common[],
    kernel_text_attention_forward[], kernel_text_attention_of_queries[], kernel_text_attention_of_keys[];

typedef enum flash_pass { FORWARD, OF_QUERIES, OF_KEYS } flash_pass;
enum { ROWS_OF_GROUP = 64, THREADS_OF_ROW = 2 };

/* All that the source depends on. */
typedef struct flash_form {
    char name[12];
    int pass, element, result;
    int own, passing, width, stages;
    int has_bias, has_lengths, scales_first, is_aligned;
} flash_form;

/* Three warp groups take about 0.87 of the time of two for each row. */
int flash_rows(const kn_device *device, int64_t queries) {
    if (!device->facts.has_warp_groups || queries <= ROWS_OF_GROUP) return ROWS_OF_GROUP;
    const int64_t two = 2 * (int64_t)ROWS_OF_GROUP, three = 3 * (int64_t)ROWS_OF_GROUP;
    return (int)(87 * round_up(queries, three) < 100 * round_up(queries, two) ? three : two);
}

/* Registers bound the rows that pass, and shared memory the stages. Without warp groups there are 48 KiB. */
static void choose_tiles(const kn_device *device, const attention_words *w, flash_form *f) {
    const bool is_wide = max_i64(w->width, w->value_width) > FLASH_WIDEST / 2;
    f->width = is_wide ? FLASH_WIDEST : FLASH_WIDEST / 2;
    if (!device->facts.has_warp_groups) f->own = ROWS_OF_GROUP, f->passing = is_wide ? 16 : 32, f->stages = 2;
    else if (f->pass == FORWARD)
        f->own = flash_rows(device, w->queries), f->passing = 128,
        f->stages = is_wide && f->own > 2 * ROWS_OF_GROUP ? 2 : 3;
    else f->own = 2 * ROWS_OF_GROUP, f->passing = is_wide || f->pass == OF_KEYS ? 64 : 128, f->stages = 4;
}

static kn_status find_kernel(kn_device *device, const flash_form *f, const char *name,
                             backend_kernel **kernel) {
    const bytes key = {(void *)f, sizeof *f};
    if ((*kernel = kernel_find(device, key))) return KN_OK;
    const char *const bodies[] = {kernel_text_attention_forward, kernel_text_attention_of_queries,
                                  kernel_text_attention_of_keys};
    const dialect_uses uses = {.threads = {THREADS_OF_ROW * f->own, 1, 1},
                               .tiles = true,
                               .pipelines = true,
                               .products = true,
                               .whole_rows = true,
                               .trusts_layouts = f->is_aligned};
    text source = {0};
    emit_portable_dialect(&uses, device->backend->language, &device->facts, &source);
    text_add(&source,
             "#define ELEMENT %s\n#define RESULT %s\n#define HAS_BIAS %d\n#define HAS_LENGTHS %d\n#define "
             "SCALES_FIRST %d\n",
             dialect_type(f->element), dialect_type(f->result), f->has_bias, f->has_lengths, f->scales_first);
    text_add(&source, "enum { OWN = %d, PASSING = %d, WIDTH = %d, STAGES = %d };\n%s%s%s", f->own, f->passing,
             f->width, f->stages, kernel_text_attention_words, kernel_text_attention_common, bodies[f->pass]);
    return kernel_build_text(device, name, key, source, kernel);
}

static attention_layout layout_of(const tensor *x) {
    int64_t strides[4];
    for (int d = 0; d < 4; d++) strides[d] = x->shape.extents[d] > 1 ? x->layout.strides[d] : 0;
    return (attention_layout){x->layout.offset, strides[0], strides[1], strides[2], strides[3]};
}

/* A lone row is given a stride that a tensor map takes. */
static attention_layout layout_of_rows(const tensor *x, flash_form *f) {
    const int64_t piece = 16 / dtype_bytes(x->dtype), width = x->shape.extents[3];
    attention_layout where = layout_of(x);
    if (x->shape.extents[2] == 1) where.row_stride = round_up(width, piece);
    f->is_aligned &=
        buffer_is_aligned(x->buffer) &&
        (where.offset | where.batch_stride | where.head_stride | where.row_stride | width) % piece == 0;
    return where;
}

static kn_status run_pass(flash_pass pass, kn_device *device, const void *arguments, const tensor *inputs,
                          const tensor *results) {
    flash_arguments given;
    memcpy(&given, arguments, sizeof given);
    const int64_t *q = inputs[FLASH_Q].shape.extents, *v = inputs[FLASH_V].shape.extents;
    attention_words w = {
        given.plan, q[0], q[1], v[1], q[2], v[2], q[3], v[3], .bias = layout_of(&inputs[FLASH_BIAS])};
    const bool is_positive = (int32_t)w.plan.scale > 0;
    flash_form f = {"attention",
                    pass,
                    inputs[FLASH_Q].dtype,
                    results->dtype,
                    .has_bias = (int)given.has_bias,
                    .has_lengths = (int)given.has_lengths,
                    .scales_first = pass == FORWARD && (given.has_bias || !is_positive),
                    .is_aligned = true};
    w.q = layout_of_rows(&inputs[FLASH_Q], &f), w.k = layout_of_rows(&inputs[FLASH_K], &f),
    w.v = layout_of_rows(&inputs[FLASH_V], &f);
    if (pass != FORWARD) w.cotangent = layout_of_rows(&inputs[FLASH_COTANGENT], &f);
    choose_tiles(device, &w, &f);

    const int result_count = pass == OF_QUERIES ? 1 : 2,
              input_count = pass == FORWARD ? FLASH_COTANGENT : FLASH_INPUTS;
    buffer *buffers[2 + FLASH_INPUTS];
    for (int i = 0; i < result_count + input_count; i++)
        buffers[i] = i < result_count ? results[i].buffer : inputs[i - result_count].buffer;
    int64_t words[sizeof w / sizeof(int64_t)];
    launch l = {.name = "attention",
                .blocks = w.batch * w.plan.splits *
                          (pass == OF_KEYS ? w.shared_heads * divide_up(w.keys, f.own)
                                           : w.heads * divide_up(w.queries, f.own)),
                .threads = THREADS_OF_ROW * f.own,
                .buffer_count = result_count + input_count,
                .word_count = LENGTH(words),
                .words = memcpy(words, &w, sizeof w)};
    TRY(find_kernel(device, &f, l.name, &l.kernel));
    return kernel_launch(device, l, buffers, (1U << result_count) - 1);
}

/* An absent input is never read, and so may lie as q does. */
static bool accepts(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device;
    if (input == FLASH_BIAS) return true;
    return s->ndim == 4 && input != FLASH_SUMMARIES && (s->extents[3] == 1 || strides[3] == 1) &&
           (s->extents[2] == 1 || (strides[2] >= s->extents[3] && strides[2] <= INT32_MAX));
}

static kn_status run_forward(kn_device *device, const void *arguments, const tensor *inputs,
                             const tensor *results) {
    return run_pass(FORWARD, device, arguments, inputs, results);
}
static kn_status run_of_queries(kn_device *device, const void *arguments, const tensor *inputs,
                                const tensor *results) {
    return run_pass(OF_QUERIES, device, arguments, inputs, results);
}
static kn_status run_of_keys(kn_device *device, const void *arguments, const tensor *inputs,
                             const tensor *results) {
    return run_pass(OF_KEYS, device, arguments, inputs, results);
}

const callee flash_forward = {.name = "attention", .accepts = accepts, .run = run_forward},
             flash_of_queries = {.name = "attention's gradient in q",
                                 .accepts = accepts,
                                 .run = run_of_queries},
             flash_of_keys = {
                 .name = "attention's gradient in k and v", .accepts = accepts, .run = run_of_keys};
