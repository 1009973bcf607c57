/* Shares the blocks of attention among the CPU's threads. */
#include "backends/cpu/attention.h"

#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/sharing.h"
#include "base/util.h"

enum { WORK_OF_BLOCK = 1 << 14 }; /* in multiplications: its upkeep */

static attention_arrays arrays_of(const cpu_job *job, int result_count) {
    const bytes *in = job->buffers + result_count;
    attention_arrays a = {
        .q = in[0].data, .k = in[1].data, .v = in[2].data, .bias = in[3].data, .lengths = in[4].data};
    memcpy(&a.problem, job->words, sizeof a.problem);
    if (result_count > 2) a.cotangent = in[5].data, a.summaries = in[6].data;
    for (int i = 0; i < result_count; i++) a.results[i] = job->buffers[i].data;
    return a;
}

static int64_t count_query_blocks(const attention_words *w) {
    return w->batch * w->heads * divide_up(w->queries, ATTENTION_QUERIES);
}
static int64_t count_key_blocks(const attention_words *w) {
    return w->batch * w->shared_heads * divide_up(w->keys, ATTENTION_KEYS);
}

/* A matrix's last queries come first, since they see the most keys. */
static attention_part query_block(const attention_words *w, int64_t block) {
    const int64_t down = divide_up(w->queries, ATTENTION_QUERIES),
                  top = (down - 1 - block % down) * ATTENTION_QUERIES;
    return (attention_part){block / down, top, min_i64(top + ATTENTION_QUERIES, w->queries)};
}

static attention_part key_block(const attention_words *w, int64_t block) {
    const int64_t down = divide_up(w->keys, ATTENTION_KEYS), top = block % down * ATTENTION_KEYS;
    return (attention_part){block / down, top, min_i64(top + ATTENTION_KEYS, w->keys)};
}

static void run_forward(cpu_job *job, void *scratch) {
    const attention_arrays a = arrays_of(job, 2);
    const int64_t blocks = count_query_blocks(&a.problem.w);
    for (int64_t task = 0; cpu_job_claim_nearby(job, scratch, &task);)
        for (int64_t i = blocks * task / job->tasks; i < blocks * (task + 1) / job->tasks; i++)
            cpu_loops_chosen()->attention->attend(&a, query_block(&a.problem.w, i), scratch);
}

static void run_gradient_by_heads(cpu_job *job, void *scratch) {
    const attention_arrays a = arrays_of(job, 3);
    const int64_t matrices = a.problem.w.batch * a.problem.w.shared_heads;
    for (int64_t task = 0; cpu_job_claim(job, &task);)
        for (int64_t i = matrices * task / job->tasks; i < matrices * (task + 1) / job->tasks; i++)
            cpu_loops_chosen()->attention->of_all(&a, (attention_part){i, 0, a.problem.w.keys}, scratch);
}

static void run_gradient_by_blocks(cpu_job *job, void *scratch) {
    const attention_arrays a = arrays_of(job, 3);
    const attention_words *w = &a.problem.w;
    const attention_loops *loops = cpu_loops_chosen()->attention;
    for (int64_t task = 0; cpu_job_claim(job, &task);)
        if (task < count_key_blocks(w)) loops->of_keys(&a, key_block(w, task), scratch);
        else loops->of_queries(&a, query_block(w, task - count_key_blocks(w)), scratch);
}

static int64_t work_of(const attention_words *w) {
    const int64_t of_block =
        (min_i64(w->queries, ATTENTION_QUERIES) + PRODUCT_REREADING) * w->keys * (w->width + w->value_width);
    return saturating_product(of_block + WORK_OF_BLOCK, count_query_blocks(w));
}

static kn_status launch_forward(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel kernel = {run_forward};
    attention_words w;
    memcpy(&w, l->words, sizeof w);
    return cpu_share(l, &kernel, work_of(&w), count_query_blocks(&w));
}

/* Whole heads take five products where blocks take seven, but may leave threads idle. */
static kn_status launch_gradient(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel by_heads = {run_gradient_by_heads}, by_blocks = {run_gradient_by_blocks};
    attention_words w;
    memcpy(&w, l->words, sizeof w);
    const int64_t heads = w.batch * w.shared_heads, work = work_of(&w),
                  blocks = count_key_blocks(&w) + count_query_blocks(&w);
    if (5 * round_up(heads, cpu_queue_threads()) <= 7 * heads || work / blocks < CPU_TASK_WORK)
        return cpu_share(l, &by_heads, work, heads);
    return cpu_share(l, &by_blocks, work, blocks);
}

const routine cpu_attention = {"attention", launch_forward},
              cpu_attention_gradient = {"attention's gradient", launch_gradient};
