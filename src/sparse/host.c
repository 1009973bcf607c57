/* Sparse products on the CPU: a task for each tile. The loops are backends/cpu/loops_sparse.c. */
#include "backends/cpu/loops.h"
#include "base/util.h"
#include "sparse/product.h"

enum {
    SHORTEST_TILE = 256,
    TILE_WORK = 1 << 18, /* elements of the dense operands */
    BRIEF_WORK = 1 << 18,
    ENTRY_WORK = 8 /* what an entry costs besides its elements */
};

static void run_tasks(cpu_job *job, void *scratch, bool joins) {
    sparse_task task = {.buffers = job->buffers, .scratch = scratch};
    memcpy(&task.words, job->words, sizeof task.words);
    const sparse_loops *loops = task.words.dtype == KN_FLOAT32 ? cpu_loops_chosen()->sparse_float32
                                                               : cpu_loops_chosen()->sparse_float64;
    for (int64_t number = 0; cpu_job_claim(job, &number);) {
        task.batch = number / task.words.tiles, task.tile = number % task.words.tiles;
        (joins ? loops->join : task.words.form == SPARSE_DOTS ? loops->dots : loops->fold)(&task);
    }
}

static void run_tiles(cpu_job *job, void *scratch) { run_tasks(job, scratch, false); }
static void run_joins(cpu_job *job, void *scratch) { run_tasks(job, scratch, true); }

static int64_t tile_length_for(int64_t entry_work) {
    int64_t length = SPARSE_LONGEST_TILE;
    while (length > SHORTEST_TILE && length * entry_work > TILE_WORK) length /= 2;
    return length;
}

void choose_cpu_tiling(int64_t depth, int64_t width, sparse_problem *problem) {
    problem->tile_length = tile_length_for(depth + width + ENTRY_WORK);
    problem->longest_whole_row = SPARSE_LONGEST_WHOLE_ROW;
}

kn_status run_on_cpu(sparse_launch *l) {
    static backend_kernel tiles = {run_tiles}, joins = {run_joins};
    sparse_words *w = &l->words;
    const int64_t entry_work = w->depth + w->width + ENTRY_WORK;
    if (w->form == SPARSE_DOTS)
        w->tile_length = tile_length_for(entry_work), w->tiles = divide_up(w->entries, w->tile_length);
    if (splits_rows(&l->problem))
        TRY(allocate_partials(l, (kn_dtype)w->dtype,
                              &(shape){4, {w->batch, w->tiles, 2, w->width + SPARSE_PARTIAL_EXTRAS}}));
    const int64_t tasks = w->batch * w->tiles;
    const bool brief = saturating_product(tasks, w->tile_length * entry_work) <= BRIEF_WORK || tasks == 1;
    TRY(queue_sparse(l, (launch){.kernel = &tiles, .name = "sparse tiles", .blocks = tasks, .brief = brief}));
    if (!splits_rows(&l->problem)) return KN_OK;
    return queue_sparse(l,
                        (launch){.kernel = &joins, .name = "sparse join", .blocks = tasks, .brief = brief});
}
