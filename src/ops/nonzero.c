/* Finding the positions of a mask's true elements.
 *
 * A GPU ranks them by a running sum. The CPU packs the mask into bits as it counts them, and then visits only
 * the bits that are set. */
#include "backends/cpu/kernel.h"
#include "base/util.h"
#include "exec/read.h"
#include "function/substitute.h"
#include "ops/build.h"
#include "primitives/call.h"
#include "runtime/kernel.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* A chunk is the words of bits that one task takes. */
enum { WORD_BITS = 64, LEAST_CHUNK = 1024, MOST_CHUNKS = 256, BRIEF_WORDS = 1 << 17 };

/* A launch's buffers, of which the first is the mask or the positions; and its words. */
enum { ELEMENTS, BITS, COUNTS, BUFFER_COUNT };
enum { WORDS, MASK_START, MASK_LENGTH };

static int64_t chunk_for(int64_t words) { return max_i64(LEAST_CHUNK, divide_up(words, MOST_CHUNKS)); }

static uint64_t packed(const uint8_t *mask, int64_t count) {
    uint64_t bits = 0;
    int64_t i = 0;
#if defined(__SSE2__)
    for (; i + 16 <= count; i += 16) {
        const __m128i is_zero =
            _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(mask + i)), _mm_setzero_si128());
        bits |= (uint64_t)(uint16_t)~_mm_movemask_epi8(is_zero) << i;
    }
#elif defined(__aarch64__)
    for (; i + 8 <= count; i += 8) {
        const uint8x8_t some = vld1_u8(mask + i), places = {1, 2, 4, 8, 16, 32, 64, 128};
        bits |= (uint64_t)vaddv_u8(vtst_u8(some, some) & places) << i;
    }
#endif
    for (; i < count; i++) bits |= (uint64_t)(mask[i] != 0) << i;
    return bits;
}

static void pack_chunks(cpu_job *job, void *scratch) {
    const uint8_t *mask = (const uint8_t *)job->buffers[ELEMENTS].data + job->words[MASK_START];
    uint64_t *bits = job->buffers[BITS].data;
    const int64_t words = job->words[WORDS], length = job->words[MASK_LENGTH], chunk = chunk_for(words);
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);) {
        int64_t count = 0;
        for (int64_t i = task * chunk, end = min_i64(words, i + chunk); i < end; i++) {
            const int64_t at = i * WORD_BITS;
            const uint64_t word =
                length - at >= WORD_BITS ? packed(mask + at, WORD_BITS) : packed(mask + at, length - at);
            bits[i] = word;
            if (word) count += __builtin_popcountll(word);
        }
        ((int64_t *)job->buffers[COUNTS].data)[task] = count;
    }
}

static void list_chunks(cpu_job *job, void *scratch) {
    const uint64_t *bits = job->buffers[BITS].data;
    const int64_t *counts = job->buffers[COUNTS].data, words = job->words[WORDS], chunk = chunk_for(words);
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);) {
        int64_t *out = job->buffers[ELEMENTS].data;
        for (int64_t earlier = 0; earlier < task; earlier++) out += counts[earlier];
        for (int64_t i = task * chunk, end = min_i64(words, i + chunk); i < end; i++) {
            const int64_t first = i * WORD_BITS;
            if (bits[i] == UINT64_MAX)
                for (int64_t bit = 0; bit < WORD_BITS; bit++) *out++ = first + bit;
            else
                for (uint64_t word = bits[i]; word; word &= word - 1) *out++ = first + __builtin_ctzll(word);
        }
    }
}

static kn_status run(kn_device *device, backend_kernel *kernel, const tensor *elements, const tensor *summary,
                     buffer_set written) {
    const int64_t words[] = {[WORDS] = summary[0].shape.extents[0],
                             [MASK_START] = elements->layout.offset,
                             [MASK_LENGTH] = elements->shape.extents[0]};
    const launch l = {.kernel = kernel,
                      .name = "nonzero",
                      .blocks = summary[1].shape.extents[0],
                      .brief = words[WORDS] <= BRIEF_WORDS,
                      .buffer_count = BUFFER_COUNT,
                      .word_count = LENGTH(words),
                      .words = words};
    return kernel_launch(device, l, (buffer *const[]){elements->buffer, summary[0].buffer, summary[1].buffer},
                         written);
}

static kn_status run_packing(kn_device *device, const void *arguments, const tensor *mask,
                             const tensor *summary) {
    static backend_kernel kernel = {pack_chunks};
    (void)arguments;
    return run(device, &kernel, mask, summary, 1U << BITS | 1U << COUNTS);
}

static kn_status run_listing(kn_device *device, const void *arguments, const tensor *summary,
                             const tensor *positions) {
    static backend_kernel kernel = {list_chunks};
    (void)arguments;
    return run(device, &kernel, positions, summary, 1U << ELEMENTS);
}

static bool is_contiguous(const kn_device *device, int input, const shape *s, const int64_t *strides) {
    (void)device, (void)input;
    return s->extents[0] == 1 || strides[0] == 1;
}

static node *listed_from_bits(call *c, node *mask) {
    static const callee packing = {.name = "pack bits", .accepts = is_contiguous, .run = run_packing},
                        listing = {.name = "list bits", .run = run_listing};
    const int64_t words = divide_up(mask->size, WORD_BITS), chunks = divide_up(words, chunk_for(words));
    const result_type types[] = {{.dtype = KN_UINT64, .shape = {1, {words}}},
                                 {.dtype = KN_INT64, .shape = {1, {chunks}}}};
    node *summary[2] = {0}, *positions = NULL;
    call_request r = {.callee = &packing,
                      .device = mask->device,
                      .input_count = 1,
                      .result_count = LENGTH(summary),
                      .inputs = &mask,
                      .results = types};
    int64_t counts[MOST_CHUNKS];
    if (!called(c, &r, summary) || !evaluated(c, summary[1]) ||
        !call_check(c, read_to_host(summary[1], counts)))
        return NULL;
    result_type found = {.dtype = KN_INT64, .shape = {1, {0}}};
    for (int64_t i = 0; i < chunks; i++) found.shape.extents[0] += counts[i];
    if (!found.shape.extents[0]) return positions_along(c, mask->device, &found.shape, 0);
    r.callee = &listing, r.inputs = summary, r.input_count = LENGTH(summary), r.results = &found,
    r.result_count = 1;
    called(c, &r, &positions);
    return positions;
}

static node *placed_by_rank(call *c, node *mask) {
    if (!(mask = evaluated(c, mask))) return NULL;
    node *ones = converted(c, mask, mask->size <= INT32_MAX ? KN_INT32 : KN_INT64);
    const int64_t count = integer_value(c, reduced(c, ones, OP_add, 1, false));
    node *rank = choose(c, mask, scanned(c, ones, OP_add, 0), weak_int(c, 0));
    return placed_at(c, positions_along(c, mask->device, &mask->shape, 0),
                     binary(c, OP_subtract, rank, weak_int(c, 1)), count);
}

node *nonzero_positions(call *c, node *x) {
    node *mask = known_value(c, flattened(c, converted(c, x, KN_BOOL)));
    if (!mask) return NULL;
    return device_is_cpu(mask->device) && mask->size ? listed_from_bits(c, mask) : placed_by_rank(c, mask);
}
