/* Sorting on the CPU's thread pool. A short row is one thread's work. A long one is first split, stably, into
 * buckets of keys that fit the cache, and those are then sorted as short rows. */
#include "backends/cpu/kernel.h"
#include "base/error.h"
#include "base/util.h"
#include "runtime/kernel.h"
#include "sort/host_rows.h"
#include "sort/targets.h"

enum {
    BRIEF_ELEMENTS = 2048,
    TASK_ELEMENTS = 8192, /* what a task of short rows, or a bucket, is meant to hold */
    LONGEST_SHORT_ROW = 1 << 16,
    LEAST_CHUNK = 1 << 15, /* a chunk is the part of a long row that one task splits */
    MOST_CHUNKS = 128,
    MOST_BUCKETS = 1024,
    SAMPLES_PER_BUCKET = 16,
    CELL_BITS = 12,
    KEY_BLOCK = 512
};

/* A launch's buffers. SORTED is a temporary where a long row needs it and the caller does not. */
enum { KEYS, SORTED, POSITIONS, MODELS, OFFSETS, WORK, BUFFER_COUNT };

/* A launch's words. */
typedef struct problem {
    key_coding coding;
    size_t rows, length, wants_sorted;
    size_t task_rows;                     /* of short rows */
    size_t chunks, chunk_length, buckets; /* of each long row */
} problem;

/* A row's distribution, from a sample: the range of keys is cut into equal cells, within which ranks are
 * interpolated. That keeps buckets even where leading bits are not, as with floats. */
typedef struct model {
    key_range range;
    struct {
        uint16_t before, within;
    } samples[1 << CELL_BITS];
} model;

typedef struct thread_memory {
    size_t counters[SORT_COUNTERS];
    uint64_t work[(CPU_SCRATCH_BYTES - sizeof(size_t[SORT_COUNTERS])) / sizeof(uint64_t)];
} thread_memory;

static problem problem_of(const cpu_job *job) {
    problem p;
    memcpy(&p, job->words, sizeof p);
    return p;
}

static void *element_at(const cpu_job *job, int which, size_t at, size_t size) {
    return (char *)job->buffers[which].data + at * size;
}

/* NULL if the result is not wanted. */
static void *result_at(const cpu_job *job, int which, size_t at, size_t size) {
    return job->buffers[which].data ? element_at(job, which, at, size) : NULL;
}

static void sort_short_rows(cpu_job *job, void *scratch) {
    const problem p = problem_of(job);
    thread_memory *own = scratch;
    for (int64_t task; cpu_job_claim(job, &task);) {
        const size_t first = (size_t)task * p.task_rows, at = first * p.length;
        const host_rows rows = {.rows = p.rows - first < p.task_rows ? p.rows - first : p.task_rows,
                                .length = p.length,
                                .elements = element_at(job, KEYS, at, p.coding.bytes),
                                .sorted = result_at(job, SORTED, at, p.coding.bytes),
                                .positions = result_at(job, POSITIONS, at, sizeof(int64_t))};
        host_sort_rows(&p.coding, &rows, own->work, own->counters);
    }
}

static void model_rows(cpu_job *job, void *scratch) {
    const problem p = problem_of(job);
    const sort_loops *loops = host_key_loops(&p.coding);
    thread_memory *own = scratch;
    const size_t count = p.buckets * SAMPLES_PER_BUCKET, stride = p.length / count,
                 key_bytes = host_key_bytes(&p.coding);
    void *keys = own->work, *spare = own->work + count;
    for (int64_t row; cpu_job_claim(job, &row);) {
        const void *elements = element_at(job, KEYS, (size_t)row * p.length, p.coding.bytes);
        for (size_t i = 0; i < count; i++)
            store_bits(spare, i, p.coding.bytes,
                       load_bits(elements, i * stride + hash_word(0, i) % stride, p.coding.bytes));
        loops->encode(&p.coding, keys, spare, count);
        loops->sort(keys, spare, own->counters, 1, count);

        /* The extremes are left out, so that an outlier cannot squeeze all other keys into one cell. */
        model *m = element_at(job, MODELS, (size_t)row, sizeof *m);
        *m = (model){.range = {load_bits(keys, SAMPLES_PER_BUCKET / 2, key_bytes),
                               load_bits(keys, count - SAMPLES_PER_BUCKET / 2, key_bytes)}};
        uint32_t *places = spare;
        loops->place(places, keys, count, m->range);
        for (size_t i = 0; i < count; i++) m->samples[places[i] >> (32 - CELL_BITS)].within++;
        for (int i = 1; i < LENGTH(m->samples); i++)
            m->samples[i].before = m->samples[i - 1].before + m->samples[i - 1].within;
    }
}

typedef struct chunk {
    size_t row, first, count; /* `first` is within the row */
    const char *elements;
    uint16_t *buckets; /* of each element */
    size_t *offsets;   /* for each bucket: a count, and then a place in the row */
} chunk;

static chunk chunk_of(const cpu_job *job, const problem *p, size_t task) {
    const size_t row = task / p->chunks, first = task % p->chunks * p->chunk_length,
                 at = row * p->length + first;
    return (chunk){row,
                   first,
                   p->length - first < p->chunk_length ? p->length - first : p->chunk_length,
                   element_at(job, KEYS, at, p->coding.bytes),
                   element_at(job, WORK, at, sizeof(uint16_t)),
                   element_at(job, OFFSETS, task * p->buckets, sizeof(size_t))};
}

static void find_buckets(const key_coding *coding, const model *m, const void *elements, size_t count,
                         uint16_t *restrict buckets) {
    _Alignas(64) uint64_t keys[KEY_BLOCK];
    _Alignas(64) uint32_t places[KEY_BLOCK];
    host_key_loops(coding)->encode(coding, keys, elements, count);
    host_key_loops(coding)->place(places, keys, count, m->range);
    for (size_t i = 0; i < count; i++) {
        const uint32_t cell = places[i] >> (32 - CELL_BITS), fraction = places[i] << CELL_BITS;
        const uint64_t rank = m->samples[cell].before + ((uint64_t)m->samples[cell].within * fraction >> 32);
        buckets[i] = (uint16_t)(rank / SAMPLES_PER_BUCKET);
    }
}

static void count_buckets(const uint16_t *buckets, size_t count, size_t *counts) {
    size_t i = 0;
    for (; i + SORT_GROUP <= count; i += SORT_GROUP) {
        size_t group[SORT_GROUP];
        EACH_IN_GROUP(j) group[j] = buckets[i + j];
        EACH_IN_GROUP(j) counts[group[j]]++;
    }
    for (; i < count; i++) counts[buckets[i]]++;
}

static void count_chunks(cpu_job *job, void *scratch) {
    const problem p = problem_of(job);
    for (int64_t task; cpu_job_claim(job, &task);) {
        const chunk c = chunk_of(job, &p, (size_t)task);
        const model *m = element_at(job, MODELS, c.row, sizeof *m);
        thread_memory *own = scratch;
        memset(own->counters, 0, p.buckets * sizeof *own->counters);
        for (size_t at = 0; at < c.count; at += KEY_BLOCK) {
            const size_t count = c.count - at < KEY_BLOCK ? c.count - at : KEY_BLOCK;
            find_buckets(&p.coding, m, c.elements + at * p.coding.bytes, count, c.buckets + at);
            count_buckets(c.buckets + at, count, own->counters);
        }
        memcpy(c.offsets, own->counters, p.buckets * sizeof *own->counters);
    }
}

static void place_chunks(cpu_job *job, void *scratch) {
    (void)scratch;
    const problem p = problem_of(job);
    for (int64_t row; cpu_job_claim(job, &row);) {
        size_t *offsets = chunk_of(job, &p, (size_t)row * p.chunks).offsets, start = 0;
        for (size_t bucket = 0; bucket < p.buckets; bucket++)
            for (size_t i = bucket; i < p.chunks * p.buckets; i += p.buckets) {
                const size_t count = offsets[i];
                offsets[i] = start;
                start += count;
            }
    }
}

/* There are too many streams for the hardware's prefetcher, so each asks for its own next line. */
static inline __attribute__((always_inline)) void move_chunk(chunk c, uint64_t bytes, size_t *next,
                                                             char *sorted, int64_t *positions) {
    size_t i = 0;
    for (; i + SORT_GROUP <= c.count; i += SORT_GROUP) {
        size_t to[SORT_GROUP];
        EACH_IN_GROUP(j) to[j] = c.buckets[i + j];
        EACH_IN_GROUP(j) to[j] = next[to[j]]++;
        EACH_IN_GROUP(j) {
            store_bits(sorted, to[j], bytes, load_bits(c.elements, i + j, bytes));
            __builtin_prefetch(sorted + to[j] * bytes + 64, 1);
        }
        if (!positions) continue;
        EACH_IN_GROUP(j) {
            positions[to[j]] = (int64_t)(c.first + i + j);
            __builtin_prefetch(positions + to[j] + 8, 1);
        }
    }
    for (; i < c.count; i++) {
        const size_t to = next[c.buckets[i]]++;
        store_bits(sorted, to, bytes, load_bits(c.elements, i, bytes));
        if (positions) positions[to] = (int64_t)(c.first + i);
    }
}

static void move_chunks(cpu_job *job, void *scratch) {
    const problem p = problem_of(job);
    size_t *next = ((thread_memory *)scratch)->counters;
    for (int64_t task; cpu_job_claim(job, &task);) {
        const chunk c = chunk_of(job, &p, (size_t)task);
        char *sorted = element_at(job, SORTED, c.row * p.length, p.coding.bytes);
        int64_t *positions = result_at(job, POSITIONS, c.row * p.length, sizeof *positions);
        memcpy(next, c.offsets, p.buckets * sizeof *next);
        switch (p.coding.bytes) {
        case 1: move_chunk(c, 1, next, sorted, positions); break;
        case 2: move_chunk(c, 2, next, sorted, positions); break;
        case 4: move_chunk(c, 4, next, sorted, positions); break;
        default: move_chunk(c, 8, next, sorted, positions);
        }
    }
}

static void sort_buckets(cpu_job *job, void *scratch) {
    const problem p = problem_of(job);
    thread_memory *own = scratch;
    const size_t work_bytes = host_work_bytes(&p.coding, job->buffers[POSITIONS].data);
    for (int64_t task; cpu_job_claim(job, &task);) {
        const size_t row = (size_t)task / p.buckets, bucket = (size_t)task % p.buckets;
        const size_t *starts = chunk_of(job, &p, row * p.chunks).offsets;
        const size_t length = (bucket + 1 < p.buckets ? starts[bucket + 1] : p.length) - starts[bucket],
                     at = row * p.length + starts[bucket];
        void *elements = element_at(job, SORTED, at, p.coding.bytes);
        int64_t *positions = result_at(job, POSITIONS, at, sizeof *positions);
        const host_rows rows = {1, length, elements, positions, p.wants_sorted ? elements : NULL, positions};
        void *work =
            length * work_bytes <= sizeof own->work ? own->work : element_at(job, WORK, at, work_bytes);
        host_sort_rows(&p.coding, &rows, work, own->counters);
    }
}

static kn_status run(kn_device *device, backend_kernel *kernel, size_t tasks, const problem *p,
                     buffer *const *buffers) {
    int64_t words[sizeof *p / sizeof(int64_t)];
    memcpy(words, p, sizeof words);
    const launch l = {.kernel = kernel,
                      .name = "sort",
                      .blocks = (int64_t)tasks,
                      .brief = p->rows * p->length <= BRIEF_ELEMENTS,
                      .buffer_count = BUFFER_COUNT,
                      .word_count = LENGTH(words),
                      .words = words};
    return kernel_launch(device, l, buffers, ~(1U << KEYS));
}

static kn_status split_and_sort(kn_device *device, problem *p, buffer **buffers, temporaries *held) {
    static backend_kernel modelling = {model_rows}, counting = {count_chunks}, placing = {place_chunks},
                          moving = {move_chunks}, sorting = {sort_buckets};
    const int64_t length = (int64_t)p->length;
    p->chunk_length = (size_t)max_i64(LEAST_CHUNK, divide_up(length, MOST_CHUNKS));
    p->chunks = (size_t)divide_up(length, (int64_t)p->chunk_length);
    p->buckets = (size_t)min_i64(length / TASK_ELEMENTS, MOST_BUCKETS);

    const size_t count = p->rows * p->length;
    if (!p->wants_sorted) TRY(temporary_new(held, count * p->coding.bytes, &buffers[SORTED]));
    TRY(temporary_new(held, p->rows * sizeof(model), &buffers[MODELS]));
    TRY(temporary_new(held, p->rows * p->chunks * p->buckets * sizeof(size_t), &buffers[OFFSETS]));
    /* It holds each element's bucket. Only a bucket too large for a thread's own memory touches the rest. */
    TRY(temporary_new(held, count * host_work_bytes(&p->coding, buffers[POSITIONS]), &buffers[WORK]));

    TRY(run(device, &modelling, p->rows, p, buffers));
    TRY(run(device, &counting, p->rows * p->chunks, p, buffers));
    TRY(run(device, &placing, p->rows, p, buffers));
    TRY(run(device, &moving, p->rows * p->chunks, p, buffers));
    return run(device, &sorting, p->rows * p->buckets, p, buffers);
}

kn_status sort_on_host(kn_device *device, const sort_request *request, temporaries *held) {
    static backend_kernel sorting = {sort_short_rows};
    problem p = {.coding = key_coding_of(request->dtype, request->descending),
                 .rows = (size_t)request->rows,
                 .length = (size_t)request->length,
                 .wants_sorted = request->sorted != NULL,
                 .task_rows = (size_t)divide_up(TASK_ELEMENTS, request->length)};
    buffer *buffers[BUFFER_COUNT] = {[KEYS] = request->keys};
    if (request->sorted) buffers[SORTED] = request->sorted;
    if (request->positions) buffers[POSITIONS] = request->positions;
    if (request->length > LONGEST_SHORT_ROW) return split_and_sort(device, &p, buffers, held);
    return run(device, &sorting, (size_t)divide_up(request->rows, (int64_t)p.task_rows), &p, buffers);
}
