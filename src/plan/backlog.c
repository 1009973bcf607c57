/* Two kinds of pending work pile up: long chains, and summaries, each a few numbers that hold on to a large
 * array. */
#include "plan/backlog.h"

#include "graph/list.h"
#include "plan/evaluate.h"

enum { MOST_PENDING_DEPTH = 224, VIEW_ALLOWANCE = 32, MANY_SUMMARIES = 16 };

/* The cut waits, within reason, for a node that is cheap to store, and that is no view: that may yet be
 * written through. What could never be stored stays pending, since slices of it can still be read. */
static bool should_cut(const node *n) {
    const int limit =
        (node_is_compact(n) ? PENDING_DEPTH : MOST_PENDING_DEPTH) + (node_is_view(n) ? VIEW_ALLOWANCE : 0);
    return n->depth >= limit && (node_is_view(n) || node_bytes(n) <= n->device->facts.memory_bytes);
}

/* The newer half may still fuse with what uses it. One that has been computed inside a kernel has had its
 * use. */
static void settle_summaries(kn_device *device) {
    const int most = memory_is_scarce(device) ? FEW_SUMMARIES : MANY_SUMMARIES;
    /* They may be any thread's, and a tape must get all of its own step's work and no other. */
    if (device->summaries.count < most || tape_is_running_anywhere()) return;
    node *members[4 * MANY_SUMMARIES];
    const int count = list_members(&device->summaries, members, 4 * MANY_SUMMARIES);
    for (int i = count - 1; i >= 0; i--) {
        if (i >= most / 2) {
            list_remove(members[i]);
            if (!members[i]->computed)
                (void)evaluate(&members[i], 1); /* whoever reads it will see any failure */
        }
        node_release(members[i]);
    }
}

kn_status limit_backlog(node *newest) {
    settle_summaries(newest->device);
    return should_cut(newest) ? evaluate_sharing(&newest, 1) : KN_OK;
}
