/* Queues a user's kernel whose arguments have been checked, on dense memory that obeys value semantics. */
#include "user/kernel.h"

#include "base/util.h"
#include "exec/evaluate.h"
#include "graph/layout.h"
#include "ops/assign.h"
#include "ops/direct.h"

enum { TASKS_PER_THREAD = 16 };

static bool starts_its_buffer(const node *n) {
    return node_is_stored(n) && n->layout.offset == 0 && layout_is_dense(&n->layout, &n->shape) &&
           (n->dtype != KN_BOOL || !n->buffer->shares);
}

/* Pointers are restrict, so shared memory that is passed twice is copied. `homes` gets where an output goes.
 */
static void make_dense(call *c, user_launch *u, node **homes) {
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (!u->written[i] && !starts_its_buffer(u->nodes[i])) u->nodes[i] = dense(c, u->nodes[i]);
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++)
        if (u->written[i]) u->nodes[i] = homes[i] = with_own_memory(c, u->written[i], NULL);
    for (int i = 0; i < u->array_count && c->status == KN_OK; i++) {
        bool is_fit = !u->written[i] || starts_its_buffer(u->nodes[i]);
        for (int j = 0; u->nodes[i]->buffer->shares && j < u->array_count; j++)
            is_fit &= j == i || !u->written[j] || !buffers_overlap(u->nodes[i]->buffer, u->nodes[j]->buffer);
        if (!is_fit) u->nodes[i] = dense_copy(c, u->nodes[i]);
    }
}

void queue_user_launch(call *c, const user_launch *u) {
    launch_geometry g = u->geometry;
    const int64_t blocks = g.grid[0] * g.grid[1] * g.grid[2];
    if (!device_is_cpu(u->device) && u->kernel->language == KN_PORTABLE) /* its thread loops are flat */
        g.threads[0] *= g.threads[1] * g.threads[2], g.threads[1] = g.threads[2] = 1;
    uint32_t written = g.check ? 1U << u->array_count : 0;
    for (int i = 0; i < u->array_count; i++) written |= (uint32_t)(u->written[i] != NULL) << i;
    const launch l = {
        .kernel = u->built,
        .name = u->kernel->name,
        .blocks = g.check ? 1 : min_i64(blocks, TASKS_PER_THREAD * (int64_t)u->device->facts.processors),
        .brief = blocks == 1 && u->is_awaited,
        .buffer_count = u->array_count + (g.check != UNCHECKED),
        .word_count = u->word_count,
        .words = u->words,
        .geometry = &g};
    launch_writing(c, u->device, l, u->nodes, written);
}

fault_set *queue_in_place(call *c, user_launch *u) {
    node *homes[KERNEL_MAX_PARAMETERS] = {0};
    make_dense(c, u, homes);
    u->geometry.check = UNCHECKED;
    queue_user_launch(c, u);
    fault_set *faults = NULL;
    for (int i = 0; i < u->array_count && c->status == KN_OK && u->nodes[i]; i++) {
        if (homes[i] && homes[i] != u->nodes[i])
            call_check(c, evaluate_into(homes[i], u->nodes[i], OP_where));
        call_check(c, fault_set_join(&faults, u->nodes[i]->buffer->faults));
    }
    return faults;
}
