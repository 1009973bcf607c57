/* The public calls on the number of the CPU's threads. */
#include "backends/cpu/queue.h"
#include "base/error.h"
#include "base/processors.h"
#include "exec/evaluate.h"

kn_status kn_set_num_threads(int count) {
    if (count < 0 || count > MOST_THREADS)
        return FAIL(KN_ERROR_VALUE, "set_num_threads: %d is not from 1 to %d, or 0 for the default", count,
                    MOST_THREADS);
    kn_device *cpu = NULL;
    TRY(kn_device_open("cpu", &cpu));
    if (!count) TRY(threads_by_default(&count));
    device_lock(cpu);
    const bool is_new = count != cpu->facts.processors;
    const kn_status status = is_new ? cpu_queue_resize(count) : KN_OK;
    if (is_new && status == KN_OK) {
        cpu->facts.processors = count;
        forget_programs(cpu); /* whose work is cut up for the old number */
    }
    device_unlock(cpu);
    return status;
}

kn_status kn_get_num_threads(int *count) {
    if (!count) return FAIL(KN_ERROR_VALUE, "get_num_threads: the result pointer is NULL");
    kn_device *cpu = NULL;
    TRY(kn_device_open("cpu", &cpu));
    *count = cpu->facts.processors;
    return KN_OK;
}
