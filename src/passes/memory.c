/* Which values outlive a run, and which slot of memory each storage has. A slot is used again once its last
 * reader has run, so a program allocates all that it needs before it overwrites anything. */
#include "passes/compiler.h"

#include "base/util.h"

#include <stdlib.h>

static int results_of(const node *n) {
    return n->primitive == &call_primitive ? attributes_of_call(n)->result_count : 1;
}

/* Whether the run gives a pending node's whole value. A view, or a value that is only generated, is not worth
 * keeping unless it was asked for. */
static bool is_computed(const compiler *k, int place) {
    const node *old = k->source->graph.nodes[place], *n = k->image[place];
    if (!n || node_is_stored(old) || old->primitive == &finished_call_primitive ||
        !k->decisions[n->place].is_needed || k->notes.of[n->place].required ||
        (node_class(n) == CLASS_SCATTER && scatter_is_effect(n)))
        return false;
    const bool is_wanted = k->source->facts[place].flags & (IS_ROOT | IS_HELD) && n->marks & MARKS_OF_OUTPUTS;
    return is_wanted || (!node_is_view(old) && !node_is_leaf(old));
}

static void open_storages(compiler *k) {
    const capture *source = k->source;
    k->storages = compiler_allocate(k, (size_t)k->storage_count, sizeof(storage));
    if (!k->storages) return;
    for (int i = 0; i < k->storage_count; i++)
        k->storages[i] =
            (storage){.memory = i, .is_done = i < source->input_count, .first_task = -1, .slot = -1};
    for (int i = 0; i < k->graph.count; i++) {
        const node *n = k->graph.nodes[i];
        if (!k->decisions[i].is_needed) continue;
        storage *own = &k->storages[k->notes.of[i].storage];
        own->bytes = note_bytes(&k->notes.of[i]);
        for (int j = 0; n->primitive == &call_primitive && j < results_of(n); j++) {
            const result_type *type = &attributes_of_call(n)->results[j];
            own[j].bytes = (size_t)shape_size(&type->shape) * (size_t)dtype_bytes(type->dtype);
        }
    }
}

/* A node outlives the run if anything outside the captured graph refers to it, or if one that stays pending
 * outlives it and needs it. */
void find_outliving(compiler *k) {
    const capture *source = k->source;
    program *p = k->program;
    open_storages(k);
    bool *outlives = compiler_allocate(k, (size_t)source->graph.count, sizeof(bool));
    p->results =
        compiler_allocate(k, (size_t)source->graph.count + (size_t)k->storage_count, sizeof(program_result));
    for (int i = source->graph.count - 1; p->results && i >= 0; i--) {
        const node *old = source->graph.nodes[i], *n = k->image[i];
        const captured *facts = &source->facts[i];
        outlives[i] |= (facts->flags & (IS_REFERENCED | IS_ROOT)) != 0;
        if (node_class(old) == CLASS_MEMORY && facts->input >= 0) {
            k->storages[facts->input].outlives |= outlives[i] || !(facts->flags & IS_EXCLUSIVE);
            k->storages[facts->input].bytes = node_bytes(old);
        } else if (is_computed(k, i)) {
            p->discarded[i] = 0;
            for (int j = 0; outlives[i] && j < results_of(old); j++) {
                const int own = k->notes.of[n->place].storage + j;
                k->storages[own].outlives = true;
                p->results[p->result_count++] = (program_result){i, own, 0};
            }
        } else {
            const int64_t computed = n ? k->decisions[n->place].inlined.evaluations : 0;
            const bool is_temporary = n && k->decisions[n->place].is_needed;
            if ((computed || is_temporary) && !node_is_leaf(old) && !p->discarded[i])
                p->discarded[i] =
                    min_i64(max_i64(is_temporary ? shape_size(note_shape(&k->notes.of[n->place])) : computed,
                                    SMALL_WORK),
                            old->size);
            for (int j = 0; outlives[i] && j < old->input_count; j++) outlives[old->inputs[j]->place] = true;
        }
    }
    free(outlives);
}

static storage *memory_of(const compiler *k, int which) { return &k->storages[k->storages[which].memory]; }

static void find_lifetimes(compiler *k) {
    int number = 0;
    for (task *t = k->program->tasks; t; t = t->next, number++) {
        for (int i = t->buffer_count - 1; i >= 0; i--) {
            storage *memory = memory_of(k, t->slots[i]);
            memory->last_task = number;
            if (i >= t->output_count) continue;
            memory->last_write = number;
            if (memory->first_task >= 0) continue;
            memory->first_task = number;
            if (memory - k->storages >= k->source->input_count) t->fresh |= 1U << i;
        }
    }
    for (int i = 0; i < k->program->result_count; i++)
        memory_of(k, k->program->results[i].slot)->last_task = INT32_MAX;
}

/* A result's buffer has just its own size. A temporary takes the smallest free slot that holds it, but
 * does not keep a far larger one from the next value of that size. */
static void take_slot(program *p, storage *memory, int *free_after) {
    enum { FAR_LARGER = 4 };
    const bool is_result = memory->last_task == INT32_MAX;
    for (int slot = p->input_count; slot < p->slot_count; slot++) {
        const size_t size = p->slot_bytes[slot];
        if (free_after[slot] < memory->first_task &&
            (is_result ? size == memory->bytes
                       : size >= memory->bytes && size / FAR_LARGER < memory->bytes) &&
            (memory->slot < 0 || size < p->slot_bytes[memory->slot]))
            memory->slot = slot;
    }
    if (memory->slot < 0) p->slot_bytes[memory->slot = p->slot_count++] = memory->bytes;
    free_after[memory->slot] = memory->last_task;
}

void assign_memory(compiler *k) {
    program *p = k->program;
    p->input_count = p->slot_count = k->source->input_count;
    p->slot_bytes = compiler_allocate(k, (size_t)k->storage_count, sizeof(size_t));
    p->donations = compiler_allocate(k, (size_t)p->input_count, sizeof(donation));
    int *free_after = compiler_allocate(k, (size_t)k->storage_count, sizeof(int));
    if (!free_after) return;
    find_lifetimes(k);
    for (int i = 0; i < p->input_count; i++) {
        k->storages[i].slot = i;
        if (k->storages[i].first_task >= 0)
            p->donations[p->donation_count++] = (donation){i, k->storages[i].first_task};
    }
    for (task *t = p->tasks; t; t = t->next) {
        for (int i = 0; i < t->buffer_count; i++) {
            storage *memory = memory_of(k, t->slots[i]);
            if (memory->slot < 0) take_slot(p, memory, free_after);
            t->slots[i] = memory->slot;
        }
        p->host_bytes += sizeof *t + (t->callee ? 0 : nests_bytes(t->kernel.nest));
    }
    for (program_result *r = p->results; r < p->results + p->result_count; r++) {
        storage *memory = memory_of(k, r->slot);
        if (memory->slot < 0) take_slot(p, memory, free_after);
        r->slot = memory->slot, r->tasks_before = memory->first_task < 0 ? 0 : memory->last_write + 1;
    }
    free(free_after);
}
