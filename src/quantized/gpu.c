/* Products with quantised weights on CUDA and OpenCL: choosing a kernel of kernels/quantized_*, and its
 * shape. The numbers are the best that were measured on an H200. */
#include "quantized/quantized.h"

#include "base/util.h"
#include "codegen/preamble.h"
#include "kernels/quantized_words.h"
#include "primitives/call.h"
#include "runtime/kernel.h"

extern const char kernel_text_quantized_words[], kernel_text_quantized_formats[],
    kernel_text_quantized_plain[], kernel_text_quantized_tensor_cores[], kernel_text_quantized_unpack[];

enum {
    CHUNK = 256, /* values of a row that a warp takes at a time */
    TILE = 16,   /* rows of weights in a product of the tensor cores */
    FEWEST_WARPS = 4,
    MOST_WARPS = 16,
    MOST_UNARRANGED_COLUMNS = 6,
    SHARED_BYTES = 48 << 10,
    PLAIN_THREADS = 128,
    MOST_PLAIN_ROWS = 32,
    LONGEST_ROW = 1 << 24 /* in bytes: a warp reaches all of its rows with 32 bits */
};

typedef enum quantized_kernel { PLAIN, TENSOR_CORES, ARRANGE, UNPACK } quantized_kernel;

/* All that a kernel's source depends on, and so its key. The kernels explain the numbers. */
typedef struct variant {
    char name[12];
    quantized_kernel which;
    kn_quantization format;
    kn_dtype dtype;
    int is_transposed, is_aligned, is_arranged;
    int rows, held, along, across, filling;
} variant;

typedef struct plan {
    variant kernel;
    quantized_words words;
} plan;

static int parts_of(kn_dtype dtype) { return dtype == KN_BFLOAT16 ? 1 : dtype == KN_FLOAT16 ? 2 : 3; }

static int threads_of(const variant *v) { return v->along * v->across * (v->which == TENSOR_CORES ? 32 : 1); }

static kn_status find_kernel(kn_device *device, variant v, launch *l) {
    static const char *const bodies[] = {kernel_text_quantized_plain, kernel_text_quantized_tensor_cores,
                                         kernel_text_quantized_tensor_cores, kernel_text_quantized_unpack};
    const bytes key = {&v, sizeof v};
    if ((l->kernel = kernel_find(device, key))) return KN_OK;
    const block_format *format = block_format_of(v.format);
    text source = {0};
    emit_dialect(device->backend->language, device->facts.has_float64, &source);
    text_add(&source, "#define FORMAT_%s\n#define BLOCK_VALUES %d\n#define BLOCK_BYTES %d\n", format->name,
             format->values, format->bytes);
    emit_element(v.dtype, &source);
#define NUMBER(name, value) text_add(&source, "#define " #name " %d\n", value)
    NUMBER(IS_TRANSPOSED, v.is_transposed), NUMBER(IS_ALIGNED, v.is_aligned),
        NUMBER(IS_ARRANGED, v.is_arranged);
    NUMBER(ONLY_ARRANGES, v.which == ARRANGE), NUMBER(THREADS, threads_of(&v)), NUMBER(ROWS, v.rows),
        NUMBER(HELD, v.held);
    NUMBER(PARTS, parts_of(v.dtype)), NUMBER(ALONG, v.along), NUMBER(ACROSS, v.across),
        NUMBER(FILLING, v.filling);
    text_add(&source, "%s%s%s", kernel_text_quantized_words, kernel_text_quantized_formats, bodies[v.which]);
    return kernel_build_text(device, l->name, key, source, &l->kernel);
}

/* The first buffer is the result. */
static kn_status queue(kn_device *device, const variant *v, int64_t blocks, const void *words,
                       buffer *const *buffers) {
    const bool unpacks = v->which == UNPACK;
    launch l = {.name = unpacks ? "unpack" : "quantized matmul",
                .blocks = blocks,
                .threads = threads_of(v),
                .may_overlap = true,
                .buffer_count = unpacks ? 2 : 3,
                .word_count = (unpacks ? sizeof(panel_words) : sizeof(quantized_words)) / sizeof(int64_t),
                .words = words};
    TRY(find_kernel(device, *v, &l));
    return kernel_launch(device, l, buffers, 1);
}

kn_status gpu_unpack(kn_device *device, const panel_words *p, buffer *packed, buffer *values) {
    const variant v = {"quantized",
                       UNPACK,
                       (kn_quantization)p->format,
                       KN_FLOAT32,
                       .along = (int)min_i64(256, device->facts.max_block_threads),
                       .across = 1};
    return queue(device, &v, divide_up(p->rows * p->columns / 4, v.along), p, (buffer *[]){values, packed});
}

static int64_t blocks_of(const plan *p) {
    const variant *v = &p->kernel;
    const int64_t columns = (int64_t)v->across * v->held * (v->which == PLAIN ? 1 : TILE);
    return p->words.slices * divide_up(p->words.m, v->rows) *
           divide_up(v->is_transposed ? p->words.n : p->words.k, columns);
}

static kn_status run(kn_device *device, const void *arguments, const tensor *inputs, const tensor *results) {
    plan p;
    memcpy(&p, arguments, sizeof p);
    const variant *v = &p.kernel;
    buffer *x = inputs[0].buffer, *weights = inputs[1].buffer;
    if (!v->is_arranged)
        return queue(device, v, blocks_of(&p), &p.words, (buffer *[]){results->buffer, x, weights});

    const variant arranging = {
        "quantized", ARRANGE, KN_Q8_0, v->dtype, .rows = v->rows, .held = 1, .along = PLAIN_THREADS,
        .across = 1};
    const int64_t values = divide_up(p.words.m, v->rows) * p.words.k;
    buffer *arranged = buffer_new(device, (size_t)(values * v->rows * parts_of(v->dtype)) * sizeof(uint16_t));
    if (!arranged) return error_status();
    kn_status status = queue(device, &arranging, divide_up(values / 8, arranging.along), &p.words,
                             (buffer *[]){arranged, x, weights});
    if (status == KN_OK)
        status = queue(device, v, blocks_of(&p), &p.words, (buffer *[]){results->buffer, arranged, weights});
    buffer_release(arranged);
    return status;
}

static int power_reaching(int64_t n, int64_t most) {
    int power = 1;
    while (power < n && power < most) power *= 2;
    return power;
}

static void choose_plain(const kn_device *device, const block_format *format, plan *p) {
    enum { BLOCKS_OF_PROCESSOR = 8, FEWEST_TURNS = 4 };
    variant *v = &p->kernel;
    v->which = PLAIN, v->is_aligned = format->bytes % 4 == 0;
    v->rows = power_reaching(p->words.m, device->facts.max_shared_bytes >= SHARED_BYTES ? 8 : 4);
    v->held = v->is_transposed ? 4 : 8, v->across = v->is_transposed ? 1 : 8;
    v->along = PLAIN_THREADS / v->across;
    if (v->is_transposed) return;
    p->words.slices = clamp_i64((int64_t)BLOCKS_OF_PROCESSOR * device->facts.processors / blocks_of(p), 1,
                                divide_up(p->words.n, (int64_t)FEWEST_TURNS * v->along));
}

static int columns_of(const variant *v) { return v->rows * parts_of(v->dtype); }
static int chunk_bytes(const block_format *format) { return CHUNK / format->values * format->bytes; }

/* As the kernel lays it out. */
static int64_t shared_bytes_of_warp(const block_format *format, const variant *v) {
    const int64_t lines = (int64_t)TILE * v->held, columns = columns_of(v);
    const int64_t pitch = divide_up(chunk_bytes(format) + (v->is_aligned ? 0 : 14), 16) | 1;
    return max_i64(lines * pitch * 16 + (v->is_arranged ? 0 : columns * CHUNK * 2),
                   columns * (lines + 4) * 4);
}

static void choose_tensor_cores(const kn_device *device, const block_format *format, plan *p) {
    const int64_t processors = device->facts.processors, chunks = divide_up(p->words.k, CHUNK);
    variant *v = &p->kernel;
    v->which = TENSOR_CORES, v->across = 1;
    v->is_aligned = p->words.k % CHUNK == 0 && chunk_bytes(format) % 16 == 0;
    v->rows = power_reaching(p->words.m, 64 / power_reaching(parts_of(v->dtype), 4));
    v->is_arranged = columns_of(v) > MOST_UNARRANGED_COLUMNS;
    v->held = 2; /* halves the loads of x, which pays if they are many and no processor is left idle */
    if (columns_of(v) <= 8 || blocks_of(p) < processors) v->held = 1;

    /* A block gets its share of the warps that the registers allow, and they get equal numbers of chunks. */
    const int resident = columns_of(v) <= 8 ? 28 : columns_of(v) <= 32 ? 16 : 8;
    const int64_t share =
        clamp_i64(processors * resident / blocks_of(p), FEWEST_WARPS, min_i64(MOST_WARPS, resident));
    const int64_t warps = min_i64(share, SHARED_BYTES / shared_bytes_of_warp(format, v));
    v->along = (int)divide_up(chunks, divide_up(chunks, warps)), v->filling = 32 * resident;
}

static bool uses_tensor_cores(const node *packed, bool is_transposed) {
    return is_transposed && packed->device->facts.has_tensor_cores && packed->shape.extents[1] <= LONGEST_ROW;
}

bool has_gpu_product(const node *rows, const node *packed, bool is_transposed) {
    return !device_is_cpu(rows->device) && dtype_worked_in(rows->dtype) == KN_FLOAT32 &&
           rows->device->facts.max_block_threads >= PLAIN_THREADS &&
           (rows->shape.extents[0] <= MOST_PLAIN_ROWS || uses_tensor_cores(packed, is_transposed));
}

node *gpu_product(call *c, const block_format *format, node *rows, node *packed, bool is_transposed) {
    static const callee product = {.name = "quantized matmul", .run = run};
    const shape weights = unpacked_shape(format, &packed->shape);
    plan p = {{"quantized", .format = format->id, .dtype = rows->dtype, .is_transposed = is_transposed},
              {rows->shape.extents[0], weights.extents[0], weights.extents[1], 1}};
    (uses_tensor_cores(packed, is_transposed) ? choose_tensor_cores : choose_plain)(rows->device, format, &p);
    const call_request r = {
        .callee = &product,
        .device = rows->device,
        .input_count = 2,
        .result_count = 1,
        .inputs = (node *[]){rows, packed},
        .results =
            &(result_type){KN_FLOAT32, 0, {3, {p.words.slices, p.words.m, weights.extents[!is_transposed]}}},
        .arguments = &p,
        .argument_bytes = sizeof p};
    node *sums = NULL;
    called(c, &r, &sums);
    return p.words.slices > 1 ? reduced(c, sums, OP_add, 1, false) : sums;
}
