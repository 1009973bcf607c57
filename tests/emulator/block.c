/* Runs a launch's blocks one by one. Each thread has a stack of its own, and runs from barrier to barrier. */
#include "emulator/emulator.h"

#include "base/error.h"

#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 128 << 10 };

/* Unlike swapcontext, the compiler's own jumps make no system call. */
typedef void *resume_point[5];

static resume_point scheduler, threads[MOST_BLOCK_THREADS];
static const launch *running;
static void *buffers[LAUNCH_MAX_BUFFERS];
static int resumed, finished_count;

#define SWITCHES_STACKS __attribute__((noinline, no_sanitize("address")))

SWITCHES_STACKS static void jump_to(resume_point to) { __builtin_longjmp(to, 1); }

SWITCHES_STACKS static void switch_to(resume_point to, resume_point from) {
    if (!__builtin_setjmp(from)) jump_to(to);
}

static void await_block(void) { switch_to(scheduler, threads[resumed]); }

static void serve_as_thread(void) {
    for (await_block();; await_block()) {
        running->kernel->entry(buffers, running->words);
        finished_count++;
    }
}

SWITCHES_STACKS static void start_thread(void) {
    static char stacks[MOST_BLOCK_THREADS][STACK_BYTES];
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[resumed], .ss_size = STACK_BYTES};
    makecontext(&context, serve_as_thread, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

static kn_status run_block(const launch *l, bool backwards) {
    for (finished_count = 0; !finished_count;) {
        for (int i = 0; i < l->threads; i++) {
            l->kernel->place->thread = resumed = backwards ? l->threads - 1 - i : i;
            if (!threads[resumed][0]) start_thread();
            switch_to(threads[resumed], scheduler);
        }
    }
    if (finished_count == l->threads) return KN_OK;
    for (int i = 0; i < l->threads; i++) threads[i][0] = NULL;
    return FAIL(KN_ERROR_DEVICE, "some threads of a block have ended while others wait at a barrier");
}

/* A kernel that reads what another thread overwrites is right in one order at most, so the order varies. It
 * depends on the launch alone, so that a seed replays. */
static bool runs_backwards(const launch *l) {
    uint64_t sum = (uint64_t)l->blocks;
    for (int i = 0; i < l->word_count; i++) sum ^= (uint64_t)l->words[i];
    return __builtin_parityll(sum);
}

kn_status emulator_launch(backend_device *device, const launch *l) {
    (void)device;
    if (!l->kernel || l->threads < 1 || l->threads > MOST_BLOCK_THREADS || l->blocks < 1)
        return FAIL(KN_ERROR_DEVICE, "the emulator cannot launch this");
    for (int i = 0; i < l->buffer_count; i++) buffers[i] = l->buffers[i].data;
    running = l, l->kernel->place->await_block = await_block;
    const bool backwards = runs_backwards(l);
    for (int64_t i = 0; i < l->blocks; i++) {
        l->kernel->place->block = backwards ? l->blocks - 1 - i : i;
        TRY(run_block(l, backwards));
    }
    return KN_OK;
}
