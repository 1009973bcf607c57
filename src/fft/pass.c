/* A pass on the CPU. Kiln's threads share the lines, and copy those that are not contiguous to a tile. */
#include "fft/pass.h"

#include "backends/cpu/queue.h"
#include "backends/cpu/room.h"
#include "base/util.h"
#include "fft/lines.h"
#include "fft/loader.h"
#include "primitives/call.h"
#include "runtime/kernel.h"

#include <math.h>

enum { TASK_BYTES = 32 << 10, TILE_LINES = 16 /* so that a strided tile uses whole cache lines */ };

/* The input or the output of a pass. */
typedef struct side {
    spacing spacing;
    kn_dtype dtype;
    int64_t length, pitch; /* of a line in the tile, in bytes */
    bool is_aligned, is_tiled;
} side;

typedef struct work {
    pass p;
    side in, out;
    int64_t tile_lines, tiles_per_slab;
    const line_transform *transform;
} work;
_Static_assert(sizeof(work) <= LAUNCH_MAX_WORDS * sizeof(int64_t), "the routine queues it as words");

static inline __attribute__((always_inline)) void copy_elements(char *to, spacing to_bytes, const char *from,
                                                                spacing from_bytes, int64_t length,
                                                                int64_t lines, size_t size) {
    for (int64_t i = 0; i < length; i++)
        for (int64_t line = 0; line < lines; line++)
            memcpy(to + i * to_bytes.point + line * to_bytes.line,
                   from + i * from_bytes.point + line * from_bytes.line, size);
}

static void copy_lines(const side *s, char *array, char *tile, int64_t lines, bool into_tile) {
    const int64_t size = dtype_bytes(s->dtype);
    const spacing in_array = {s->spacing.point * size, s->spacing.line * size}, in_tile = {size, s->pitch};
    const spacing to_bytes = into_tile ? in_tile : in_array, from_bytes = into_tile ? in_array : in_tile;
    char *to = into_tile ? tile : array;
    const char *from = into_tile ? array : tile;
    if (s->spacing.point == 1)
        copy_elements(to, to_bytes, from, from_bytes, 1, lines, (size_t)(s->length * size));
    else if (size == 4) copy_elements(to, to_bytes, from, from_bytes, s->length, lines, 4);
    else if (size == 8) copy_elements(to, to_bytes, from, from_bytes, s->length, lines, 8);
    else copy_elements(to, to_bytes, from, from_bytes, s->length, lines, 16);
}

static char *line_in_array(const work *w, const side *s, bytes memory, int64_t slab, int64_t line) {
    return (char *)memory.data +
           (slab * w->p.lines * s->length + line * s->spacing.line) * dtype_bytes(s->dtype);
}

static void run_tiles(cpu_job *job, void *scratch) {
    work w;
    memcpy(&w, job->words, sizeof w);
    const pass *p = &w.p;
    char *in_tile = scratch, *out_tile = in_tile + (w.in.is_tiled ? w.tile_lines * w.in.pitch : 0);
    for (int64_t task = 0; cpu_job_claim(job, &task);) {
        const int64_t slab = task / w.tiles_per_slab, first = task % w.tiles_per_slab * w.tile_lines;
        const int64_t lines = min_i64(w.tile_lines, p->lines - first);
        char *input = line_in_array(&w, &w.in, job->buffers[0], slab, first);
        char *output = line_in_array(&w, &w.out, job->buffers[1], slab, first);
        if (w.in.is_tiled) copy_lines(&w.in, input, in_tile, lines, true);
        for (int64_t i = 0; i < lines; i++) {
            char *result = (w.out.is_tiled ? out_tile : output) + i * w.out.pitch;
            line_transform_run(w.transform, (w.in.is_tiled ? in_tile : input) + i * w.in.pitch, result);
            if (p->whole_length)
                line_twiddle(result, w.out.dtype, w.out.length,
                             p->kind == FFT_BACKWARD ? first + i : -(first + i), p->whole_length);
            if (p->scale != 1) line_scale(result, w.out.dtype, w.out.length, p->scale);
        }
        if (w.out.is_tiled) copy_lines(&w.out, output, out_tile, lines, false);
    }
}

static side side_of(const pass *p, spacing s, kn_dtype dtype, int64_t length) {
    const int64_t size = length * dtype_bytes(dtype);
    const bool is_aligned = size % LINE_ALIGNMENT == 0 || p->slabs * p->lines == 1;
    const bool is_tiled = s.point != 1 || (!is_aligned && size <= LONGEST_TILED_BYTES);
    /* The extra cache line keeps the lines of a tile out of each other's cache sets. */
    return (side){s,       dtype, length, is_tiled ? round_up(size, 64) + 64 : size, is_aligned || is_tiled,
                  is_tiled};
}

static kn_status run(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel kernel = {run_tiles};
    work w = {0};
    const pass *p = memcpy(&w.p, l->words, sizeof w.p);
    const fft_kind kind = (fft_kind)p->kind;
    w.in = side_of(p, p->input, (kn_dtype)p->input_type, fft_input_length(kind, p->length));
    w.out = side_of(p, p->output, fft_output_type(kind, w.in.dtype), fft_output_length(kind, p->length));
    TRY(line_transform_for(kind, w.in.dtype, p->length, w.in.is_aligned && w.out.is_aligned, &w.transform));
    const int64_t both = w.in.pitch + w.out.pitch,
                  least = p->input.point == 1 && p->output.point == 1 ? 1 : TILE_LINES;
    w.tile_lines = max_i64(1, min_i64(round_up(TASK_BYTES / both + 1, least), CPU_SCRATCH_BYTES / both));
    w.tiles_per_slab = divide_up(p->lines, w.tile_lines);
    int64_t words[sizeof w / sizeof(int64_t)];
    const launch tiles = {.kernel = &kernel,
                          .blocks = p->slabs * w.tiles_per_slab,
                          .brief = p->slabs * p->lines * both < INT64_C(4) * TASK_BYTES,
                          .buffer_count = l->buffer_count,
                          .buffers = l->buffers,
                          .word_count = LENGTH(words),
                          .words = memcpy(words, &w, sizeof w)};
    if (!address_space_is_limited()) return cpu_queue_launch(&tiles);
    const size_t appetite = line_transform_appetite(w.transform);
    return launch_within_limit("FFTW", &tiles, cpu_queue_threads(), appetite, appetite);
}

static kn_status run_pass(kn_device *device, const void *arguments, const tensor *input,
                          const tensor *output) {
    static const routine fftw_routine = {"FFTW", run};
    const launch l = {.routine = &fftw_routine,
                      .blocks = 1,
                      .buffer_count = 2,
                      .word_count = sizeof(pass) / sizeof(int64_t),
                      .words = arguments};
    return kernel_launch(device, l, (buffer *const[]){input->buffer, output->buffer}, 2);
}

static kn_status load_narrow(backend_device *device, const launch *l) {
    (void)device, (void)l;
    return line_library_load(false);
}

static kn_status load_wide(backend_device *device, const launch *l) {
    (void)device, (void)l;
    return line_library_load(true);
}

node *passed(call *c, node *x, const shape *result, pass p) {
    static const callee pass_callee = {.name = "fft", .run = run_pass};
    static loader narrow = {.routine = {"FFTW", load_narrow}}, wide = {.routine = {"FFTW", load_wide}};
    if (!x || !call_loader(c, x->device, dtype_part(x->dtype) == KN_FLOAT64 ? &wide : &narrow)) return NULL;
    p.input_type = x->dtype;
    const result_type type = {.dtype = fft_output_type((fft_kind)p.kind, x->dtype), .shape = *result};
    const call_request r = {.callee = &pass_callee,
                            .device = x->device,
                            .input_count = 1,
                            .result_count = 1,
                            .inputs = &x,
                            .results = &type,
                            .arguments = &p,
                            .argument_bytes = sizeof p};
    node *output = NULL;
    called(c, &r, &output);
    return read_in_time(c, output);
}
