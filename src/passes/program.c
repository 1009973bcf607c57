/* Freeing, printing and checking programs. */
#include "passes/program.h"

#include <stdlib.h>

void tasks_free(task *first) {
    for (task *t = first, *next; t; t = next) next = t->next, free(t->wavefront), free(t);
}

void program_free(program *p) {
    if (!p) return;
    tasks_free(p->tasks);
    free(p->slot_bytes), free(p->results), free(p->donations), free(p->discarded), free(p->assumed.of);
    free(p);
}

void program_print(const program *p, bool with_nests, text *out) {
    for (int i = p->input_count; i < p->slot_count; i++)
        text_add(out, "s%d: %zu bytes\n", i, p->slot_bytes[i]);
    for (const task *t = p->tasks; t; t = t->next) {
        for (int i = 0; i < t->output_count; i++) text_add(out, "%ss%d", i ? ", " : "", t->slots[i]);
        text_add(out, " = %s[%s](", t->callee ? "call" : "kernel", t->callee ? t->callee->name : t->name);
        for (int i = t->output_count; i < t->buffer_count; i++)
            text_add(out, "%ss%d", i > t->output_count ? ", " : "", t->slots[i]);
        text_add(out, ")\n");
        if (with_nests && !t->callee) nest_print(t->kernel.nest, t->kernel.words, out);
    }
}

static bool is_donated(const program *p, int slot) {
    for (int i = 0; i < p->donation_count; i++)
        if (p->donations[i].slot == slot) return true;
    return false;
}

/* A call may overwrite a blank, which is then both an input and a fresh result. */
static bool is_blank_of_call(const task *t, int slot) {
    for (int i = 0; t->callee && i < t->output_count; i++)
        if (t->slots[i] == slot && t->fresh >> i & 1) return true;
    return false;
}

static const char *flaw_of(const program *p, const task *t, bool *is_filled) {
    for (int i = t->buffer_count - 1; i >= 0; i--) {
        const int slot = t->slots[i];
        const bool is_output = i < t->output_count, is_fresh = is_output && t->fresh >> i & 1;
        if (slot < 0 || slot >= p->slot_count) return "has no such slot";
        if (!is_fresh && slot >= p->input_count && !is_filled[slot] && p->slot_bytes[slot] &&
            !is_blank_of_call(t, slot))
            return "uses a slot that holds nothing";
        if (is_output && slot < p->input_count && !is_donated(p, slot)) return "overwrites an input";
        for (int j = i + 1; is_output && !t->callee && j < t->buffer_count; j++)
            if (t->slots[j] == slot) return "has an output's slot twice";
        is_filled[slot] |= is_output;
    }
    for (int i = 0; i < t->kernel.binding_count; i++)
        if (t->kernel.bindings[i].parameter >= p->assumed.count) return "has no such parameter";
    return NULL;
}

kn_status program_verify(const program *p) {
    bool *is_filled = calloc((size_t)p->slot_count + 1, sizeof *is_filled);
    kn_status status = is_filled ? KN_OK : FAIL_HOST_MEMORY();
    int number = 0;
    for (const task *t = p->tasks; t && is_filled && status == KN_OK; t = t->next, number++) {
        const char *flaw = flaw_of(p, t, is_filled);
        if (flaw) status = FAIL(KN_ERROR_COMPILE, "internal error: task %d %s", number, flaw);
        else if (!t->callee) status = nest_verify(t->kernel.nest);
    }
    free(is_filled);
    return status;
}
