/* Which call fails, and what the library holds. */
#include "faults/inject.h"

#include "exec/evaluate.h"
#include "runtime/device.h"

#include <execinfo.h>
#include <string.h>
#include <unistd.h>

static _Atomic fault_kind armed = FAULT_KINDS;
static atomic_int calls_left;
static atomic_bool lasts, is_paused;
static _Atomic(const char *) victim;
static void *stack[24];
static int stack_depth;
static atomic_long holdings[RESOURCES];

void fault_arm(fault f) {
    victim = NULL;
    calls_left = f.call;
    lasts = f.lasts;
    armed = f.call ? f.kind : FAULT_KINDS;
}

void fault_lift(void) { armed = FAULT_KINDS; }

void fault_pause(bool pauses) { is_paused = pauses; }

const char *fault_victim(void) { return victim; }

void fault_print_stack(void) { backtrace_symbols_fd(stack, stack_depth, STDERR_FILENO); }

bool strikes(fault_kind kind, const char *function) {
    if (kind != armed || is_paused) return false;
    const int left = --calls_left;
    if (left > 0 || (left < 0 && !lasts)) return false;
    if (!victim) victim = function;
    if (left == 0) stack_depth = backtrace(stack, sizeof stack / sizeof *stack);
    return true;
}

void note_held(resource r, int change) { holdings[r] += change; }

long held(resource r) { return holdings[r]; }

static void forget_marks(kn_device *device, kn_queue *q) {
    for (int i = 0; i < QUEUE_MARKS; i++)
        if (q->marks[i].event) device->backend->forget(device->state, q->marks[i].event);
    memset(q->marks, 0, sizeof q->marks);
    q->mark_count = 0;
}

void empty_caches(bool keeps_kernels) {
    kn_device *device = NULL;
    for (device_resolve(&device); device; device = device->next) {
        kn_synchronize(device);
        device_lock(device);
        forget_programs(device);
        while (device->tables.count) buffer_release(cache_evict(&device->tables));
        while (device->kernels.count && !keeps_kernels)
            device->backend->unload(device->state, cache_evict(&device->kernels));
        device->kernel_generation++;
        device_unlock(device);
        kn_synchronize(device);
        kn_trim_memory(device);
        for (int i = 0; i < MOST_QUEUES; i++) forget_marks(device, &device->queues.queues[i]);
    }
}
