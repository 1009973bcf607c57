/* Transforms through cuFFT. */
#include "base/util.h"
#include "fft/loader.h"
#include "fft/transform.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "vendor/cufft.h"

#include <math.h>
#include <stdlib.h>

/* A plan keeps its twiddle factors on the device. All share one workspace. */
enum { MOST_PLANS = 64 };

/* The launch's words. Its buffers are the input and the output, both dense. The batch comes before the
 * transform's axes, or after them if it is interleaved. */
typedef struct problem {
    int64_t kind, input_type, rank, lengths[FFT_CUDA_AXES], batch, is_interleaved;
} problem;

#define FIELD(name, parameters) cufft_result(*name) parameters;
static struct { CUFFT_FUNCTIONS(FIELD) } cufft;

#define SYMBOL(name, parameters) {#name, &cufft.name},
toolkit_library cufft_library = {
    .library = {.name = "cuFFT",
                .package = CUDA_PACKAGE("12 or 13", "libcufft"),
                .candidates = CUDA_CANDIDATES("cufft", "libcufft.so.12", "libcufft.so.11"),
                .companions = (const char *const[]){CUDA_LINKER, NULL},
                .symbols = (const library_symbol[]){CUFFT_FUNCTIONS(SYMBOL){NULL, NULL}}},
    .version_function = "cufftGetProperty",
    .first_of_cuda_13 = {12, 0, 0},
};

static kn_status check(cufft_result result) {
    if (result == CUFFT_OUT_OF_MEMORY) return FAIL(KN_ERROR_MEMORY, "cuFFT is out of memory");
    if (result == CUFFT_BAD_SIZE) return FAIL(KN_ERROR_VALUE, "cuFFT cannot take a transform of that size");
    return result ? FAIL(KN_ERROR_DEVICE, "cuFFT failed with result %d", result) : KN_OK;
}

typedef struct session {
    bytes workspace;
    cache plans;
} session;

typedef struct plan {
    bool has_handle;
    cufft_plan handle;
    size_t workspace_bytes;
} plan;

static void free_plan(plan *made) {
    if (made->has_handle) cufft.cufftDestroy(made->handle);
    free(made);
}

static kn_status fill_plan(session *s, const problem *p, plan *made) {
    TRY(check(cufft.cufftCreate(&made->handle)));
    made->has_handle = true;
    TRY(check(cufft.cufftSetAutoAllocation(made->handle, 0)));
    long long lengths[FFT_CUDA_AXES], *extents = p->is_interleaved ? lengths : NULL; /* NULL: dense */
    for (int i = 0; i < FFT_CUDA_AXES; i++) lengths[i] = p->lengths[i];
    const long long stride = p->is_interleaved ? p->batch : 1;
    const kn_dtype input = (kn_dtype)p->input_type, output = fft_output_type((fft_kind)p->kind, input);
    TRY(check(cufft.cufftXtMakePlanMany(made->handle, (int)p->rank, lengths, extents, stride, 1,
                                        toolkit_type_of(input), extents, stride, 1, toolkit_type_of(output),
                                        p->batch, &made->workspace_bytes,
                                        toolkit_type_of(dtype_is_complex(input) ? input : output))));
    return cache_add(&s->plans, p, sizeof *p, made);
}

static kn_status find_plan(backend_device *device, session *s, problem p, plan **found) {
    if (p.kind == FFT_BACKWARD) p.kind = FFT_FORWARD; /* one plan serves both */
    if ((*found = cache_find(&s->plans, &p, sizeof p))) return KN_OK;
    if (s->plans.count == MOST_PLANS) {
        TRY(cuda_backend.wait(device, NULL, INFINITY));
        free_plan(cache_evict(&s->plans));
    }
    if (!(*found = calloc(1, sizeof **found))) return FAIL_HOST_MEMORY();
    const kn_status status = fill_plan(s, &p, *found);
    if (status != KN_OK) free_plan(*found);
    return status;
}

static kn_status load(backend_device *device, const launch *l) {
    (void)l;
    TRY(toolkit_check_device(device, cufft_library.library.name));
    return toolkit_load(&cufft_library);
}

static kn_status run(backend_device *device, const launch *l) {
    static session sessions[TOOLKIT_MOST_DEVICES];
    TRY(load(device, l));
    session *s = &sessions[device->number];
    problem p;
    memcpy(&p, l->words, sizeof p);
    plan *found = NULL;
    TRY(find_plan(device, s, p, &found));
    TRY(toolkit_reserve(device, &s->workspace, found->workspace_bytes));
    if (found->workspace_bytes) TRY(check(cufft.cufftSetWorkArea(found->handle, s->workspace.data)));
    TRY(check(cufft.cufftSetStream(found->handle, device->stream)));
    const int sign = fft_complex_kind((fft_kind)p.kind) == FFT_FORWARD ? -1 : 1;
    return check(cufft.cufftXtExec(found->handle, l->buffers[0].data, l->buffers[1].data, sign));
}

static kn_status run_transform(kn_device *device, const void *arguments, const tensor *input,
                               const tensor *results) {
    static const routine cufft_routine = {"cuFFT", run};
    problem p;
    memcpy(&p, arguments, sizeof p);
    const launch l = {.routine = &cufft_routine,
                      .blocks = 1,
                      .buffer_count = 2,
                      .word_count = sizeof p / sizeof(int64_t),
                      .words = arguments};
    return kernel_launch(device, l, (buffer *const[]){input->buffer, results->buffer},
                         p.kind == FFT_TO_REAL ? 3 : 2);
}

/* cuFFT overwrites a half spectrum, which is therefore a second result, that nothing reads. */
static node *by_cufft(call *c, node *x, const shape *s, const problem *p) {
    static const callee cufft_callee = {.name = "fft", .run = run_transform};
    static loader cufft_loader = {.routine = {"cuFFT", load}};
    if (!call_loader(c, x->device, &cufft_loader)) return NULL;
    const result_type types[] = {{.dtype = fft_output_type((fft_kind)p->kind, x->dtype), .shape = *s},
                                 {.dtype = x->dtype, .overwrites = 1, .shape = x->shape}};
    const call_request r = {.callee = &cufft_callee,
                            .device = x->device,
                            .input_count = 1,
                            .result_count = p->kind == FFT_TO_REAL ? 2 : 1,
                            .inputs = &x,
                            .results = types,
                            .arguments = p,
                            .argument_bytes = sizeof *p};
    node *results[2] = {0};
    called(c, &r, results);
    return read_in_time(c, results[0]);
}

static node *scaled(call *c, node *x, double scale) {
    return scale == 1 ? x : binary(c, OP_multiply, x, weak_float(c, scale));
}

/* What cuFFT gives is defined only if the terms that are their own mirror image along the last axis are
 * Hermitian along the others, so this keeps that part of them alone. */
static node *half_spectrum(call *c, node *x, const transform *t) {
    if (!x) return NULL;
    const int last = x->shape.ndim - 1;
    const int64_t n = t->lengths[t->count - 1];
    node *blank = call_hold(c, node_blank(x->device, x->dtype, &x->shape));
    node *place = sliced(c, blank, last, 0, 2 - n % 2, n / 2), *whole = scaled(c, x, t->scale);
    node *edges = scaled(c, sliced(c, x, last, 0, 2 - n % 2, n / 2), t->scale), *mirrored = edges;
    for (int i = 0; i < t->count - 1; i++) {
        const int axis = last - (t->count - 1) + i;
        node *at = positions_along(c, x->device, &(shape){1, {t->lengths[i]}}, 0);
        at = binary(c, OP_remainder, unary(c, OP_negative, at), weak_int(c, t->lengths[i]));
        mirrored = gathered(c, mirrored, with_unit_axes(c, at, ((2U << last) - 1) & ~(1U << axis)), axis,
                            BOUNDS_KNOWN);
    }
    node *even = binary(c, OP_add, scaled(c, edges, 0.5), scaled(c, unary(c, OP_conj, mirrored), 0.5));
    return c->status == KN_OK ? call_hold(c, node_scatter(whole, even, place, OP_where)) : NULL;
}

/* Whether the axes can stay where they are, with the batch after them. */
static bool can_interleave(const node *x, const transform *t) {
    const int first = t->axes[0], last = t->axes[t->count - 1];
    return !fft_is_real(t->kind) && last - first == t->count - 1 && shape_span(&x->shape, 0, first) == 1 &&
           shape_span(&x->shape, last + 1, x->shape.ndim) > 1 &&
           (x->fast_axis < first || x->fast_axis > last);
}

node *transformed_on_cuda(call *c, node *x, const transform *t) {
    problem p = {t->kind, x->dtype, t->count, .batch = x->size, .is_interleaved = can_interleave(x, t)};
    const int ndim = x->shape.ndim;
    uint32_t moved_last = 0;
    for (int i = 0; i < t->count; i++) {
        p.lengths[i] = t->lengths[i], p.batch /= x->shape.extents[t->axes[i]];
        if (!p.is_interleaved) moved_last |= 1U << t->axes[i];
    }
    int order[KN_MAX_DIMS] = {0}, back[KN_MAX_DIMS] = {0}, placed_axes = 0;
    for (int d = 0; d < ndim; d++)
        if (!(moved_last >> d & 1)) order[placed_axes++] = d;
    for (int i = 0; placed_axes < ndim; i++) order[placed_axes++] = t->axes[i];
    for (int d = 0; d < ndim; d++) back[order[d]] = d;

    x = permuted(c, x, order);
    if (t->kind == FFT_TO_REAL) x = half_spectrum(c, x, t);
    if (!x) return NULL;
    shape s = x->shape;
    if (fft_is_real(t->kind)) s.extents[ndim - 1] = fft_output_length(t->kind, t->lengths[t->count - 1]);
    node *output = by_cufft(c, x, &s, &p);
    return permuted(c, scaled(c, output, t->kind == FFT_TO_REAL ? 1 : t->scale), back);
}
