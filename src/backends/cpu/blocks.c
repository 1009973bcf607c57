/* A user's kernel on the CPU. Each task runs a range of the grid's blocks. */
#include "backends/cpu/blocks.h"

#include "backends/cpu/checker.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/stack.h"
#include "backends/cpu/tile_product.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Kept free for what a kernel calls, and for its arrays of KN_THREADS elements. */
enum { SPARE_STACK_BYTES = 1 << 20, MOST_FRAME_BYTES = THREAD_LEAST_STACK_BYTES - SPARE_STACK_BYTES };

typedef struct block_kernel {
    backend_kernel base;
    kn_block_function *plain, *checked;
    void *library;
    size_t frame_bytes;
    int parameter_count, array_count;
    uint32_t arrays; /* a bit for each parameter that is one */
} block_kernel;

static void move_to(kn_block *block, int64_t number) {
    for (int d = 0; d < 3; number /= block->grid[d++]) block->index[d] = number % block->grid[d];
}

static void run_checked(const block_kernel *k, const cpu_job *job, kn_block *block, void *const *arguments) {
    const bool is_backwards = job->geometry.check == CHECKED_BACKWARDS;
    const int64_t blocks = block->grid[0] * block->grid[1] * block->grid[2];
    block->checker = checker_begin((char *)block->shared + KN_SHARED_LIMIT, block, is_backwards,
                                   k->array_count, job->buffers);
    for (int64_t number = 0; number < blocks; number++) {
        move_to(block, is_backwards ? blocks - 1 - number : number);
        k->checked(block, arguments);
        if (!checker_end_block(block->checker)) return;
    }
}

static void run_blocks(cpu_job *job, void *scratch) {
    const block_kernel *k = (const block_kernel *)job->kernel;
    kn_block block = {.shared = scratch, .multiply_add = multiply_add_tiles};
    set_tile_product_scratch((char *)scratch + CPU_SCRATCH_BYTES / 2);
    memcpy(block.grid, job->geometry.grid, sizeof block.grid);
    memcpy(block.threads, job->geometry.threads, sizeof block.threads);
    void *arguments[KERNEL_MAX_PARAMETERS];
    for (int i = 0, buffer = 0, word = 0; i < k->parameter_count; i++)
        arguments[i] = k->arrays >> i & 1 ? job->buffers[buffer++].data : &job->words[word++];

    const int64_t blocks = block.grid[0] * block.grid[1] * block.grid[2],
                  share = divide_up(blocks, job->tasks);
    for (int64_t task = 0; cpu_job_claim(job, &task);) {
        if (job->geometry.check) run_checked(k, job, &block, arguments);
        move_to(&block, task * share);
        for (int64_t left = job->geometry.check ? 0 : min_i64(share, blocks - task * share); left > 0;
             left--) {
            k->plain(&block, arguments);
            for (int d = 0; d < 3 && ++block.index[d] == block.grid[d]; d++) block.index[d] = 0;
        }
    }
}

typedef struct share_of_job {
    cpu_job *job;
    void *scratch;
} share_of_job;

static void *run_share(void *argument) {
    const share_of_job *share = argument;
    run_blocks(share->job, share->scratch);
    return NULL;
}

/* Nothing tells how large such a kernel's arrays will be. A job cannot fail, so the last resort is to try. */
static void run_unbounded_blocks(cpu_job *job, void *scratch) {
    if (run_on_vast_stack(run_share, &(share_of_job){job, scratch}) != KN_OK) run_blocks(job, scratch);
}

kn_status blocks_new(const kernel_signature *declared, kn_block_function *plain, kn_block_function *checked,
                     backend_kernel **kernel) {
    block_kernel *k = malloc(sizeof *k);
    if (!k) return FAIL_HOST_MEMORY();
    *k = (block_kernel){.base = {declared->has_variable_arrays ? run_unbounded_blocks : run_blocks},
                        .plain = plain,
                        .checked = checked,
                        .frame_bytes = COMPILER_FRAME_BYTES,
                        .parameter_count = declared->count};
    for (int i = 0; i < declared->count; i++) k->arrays |= (uint32_t)declared->parameters[i].is_array << i;
    k->array_count = __builtin_popcount(k->arrays);
    *kernel = &k->base;
    return KN_OK;
}

kn_status blocks_measure(backend_kernel *kernel) {
    block_kernel *k = (block_kernel *)kernel;
    k->frame_bytes = 0;
    TRY(stack_measure(k->plain, &k->frame_bytes));
    TRY(stack_measure(k->checked, &k->frame_bytes));
    if (k->frame_bytes <= MOST_FRAME_BYTES) return KN_OK;
    return FAIL(KN_ERROR_COMPILE,
                "its shared memory, tiles, sums and variables make a stack frame of %zu bytes, but the CPU's "
                "limit is %d",
                k->frame_bytes, MOST_FRAME_BYTES);
}

bool blocks_fit_caller(const backend_kernel *kernel) {
    return ((const block_kernel *)kernel)->frame_bytes + SPARE_STACK_BYTES <= stack_left();
}

kn_status blocks_load(const kernel_signature *declared, bytes object, backend_kernel **kernel) {
    void *library = NULL;
    TRY(compiler_open(object, &library));
    kn_block_function *plain = (kn_block_function *)dlsym(library, BLOCK_ENTRY),
                      *checked = (kn_block_function *)dlsym(library, CHECKED_BLOCK_ENTRY);
    const kn_status status = plain && checked ? blocks_new(declared, plain, checked, kernel)
                                              : FAIL(KN_ERROR_COMPILE, "the body's braces do not match");
    if (status == KN_OK) ((block_kernel *)*kernel)->library = library;
    else dlclose(library);
    return status;
}

void blocks_close(backend_kernel *kernel) {
    if ((kernel->run == run_blocks || kernel->run == run_unbounded_blocks) &&
        ((block_kernel *)kernel)->library)
        dlclose(((block_kernel *)kernel)->library);
}
