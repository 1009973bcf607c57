/* Tells what an evaluation would do, without doing it. */
#include "exec/evaluate.h"
#include "function/substitute.h"
#include "graph/layout.h"
#include "ops/call.h"
#include "primitives/primitives.h"

#include <kiln/explain.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_in_memory(const node *n) {
    return node_is_stored(n) ||
           (n->primitive == &result_primitive && n->inputs[0]->primitive == &finished_call_primitive);
}

/* The layout that a view will have once what lies beneath it is stored row-major. */
static bool locate_ahead(const node *n, layout *where) {
    if (node_is_view(n)) return locate_ahead(n->inputs[0], where) && layout_through(n, where);
    *where = dense_layout(&n->shape);
    return true;
}

/* The node whose memory evaluate_sharing would give to this one, which is usually itself. */
static node *owner_of_memory(node *n) {
    node *base = beneath_views(n);
    layout where;
    if (node_is_stored(base)) return buffer_to_share(n, &where) ? base : n;
    const bool is_from_call = base->primitive == &call_primitive || base->primitive == &result_primitive;
    return is_from_call && locate_ahead(n, &where) && is_worth_sharing(n, node_bytes(base)) ? base : n;
}

/* NULL if the array takes work. */
static const char *why_no_work(node *n) {
    if (!n->device) return "is a weak scalar, which is on no device";
    if (!n->size) return "has no elements";
    if (is_in_memory(n)) return "is already stored";
    return is_in_memory(owner_of_memory(n)) ? "is a view, and shares the memory of a stored array" : NULL;
}

static void add_summary(const kn_device *device, const program *p, text *out) {
    int calls = 0;
    double new_bytes = 0;
    for (const task *t = p->tasks; t; t = t->next) calls += t->callee != NULL;
    for (int i = p->input_count; i < p->slot_count; i++) new_bytes += (double)p->slot_bytes[i];
    const int kernels = p->task_count - calls;
    text_add(out, "%s: ", device->name);
    if (kernels || !calls) text_add(out, "%d kernel%s, ", kernels, kernels == 1 ? "" : "s");
    if (calls) text_add(out, "%d call%s, ", calls, calls == 1 ? "" : "s");
    text_add_bytes(out, new_bytes);
    text_add(out, " of new memory\n");
}

/* Frees the stage. The heading may be NULL. */
static void add_stage(const char *heading, text stage, text *out) {
    if (stage.length && heading) text_add(out, "\n%s:\n", heading);
    if (stage.length) text_add(out, "%s", stage.chars);
    out->failed |= stage.failed;
    free(stage.chars);
}

static kn_status add_stages(node *const *roots, int count, kn_explain_options o, text *out) {
    const int chosen = o.graph + o.tasks + (o.program || o.nests);
    text graph_text = {0}, task_text = {0}, program_text = {0};
    const reports wanted = {.graph = o.graph ? &graph_text : NULL,
                            .tasks = o.tasks || !chosen ? &task_text : NULL};
    program *p = NULL;
    const kn_status status = compile_aside(roots, count, wanted, &p);
    if (p) add_summary(roots[0]->device, p, out);
    if (p && (o.program || o.nests)) program_print(p, o.nests, &program_text);
    program_free(p);
    add_stage(chosen > 1 ? "graph" : NULL, graph_text, out);
    add_stage(chosen > 1 ? "tasks" : NULL, task_text, out);
    add_stage(chosen > 1 ? "program" : NULL, program_text, out);
    return status;
}

/* Needs the lock of the arrays' device, if they have one. Leaves only the roots of the work in the list. */
static kn_status add_explanation(node **arrays, int count, kn_explain_options o, text *out) {
    int roots = 0;
    for (int i = 0; i < count; i++) {
        const char *why = why_no_work(arrays[i]);
        if (why) text_add(out, "array %d %s\n", i + 1, why);
        else arrays[roots++] = owner_of_memory(arrays[i]);
    }
    if (roots) return add_stages(arrays, roots, o, out);
    text_add(out, "nothing to run\n");
    return KN_OK;
}

static void explain(call *c, int count, kn_array *const *arrays, kn_explain_options o, text *out) {
    node **nodes = calloc((size_t)count + 1, sizeof(node *));
    kn_device *device = NULL;
    if (!nodes) call_check(c, FAIL_HOST_MEMORY());
    int held = 0;
    for (; nodes && held < count && (nodes[held] = known_value(c, call_operand(c, arrays[held]))); held++) {
        kn_device *own = nodes[held]->device;
        if (!device) device = own;
        if (own && own != device)
            call_record_failure(c, KN_ERROR_VALUE, "arrays are on %s and %s; explain each device's apart",
                                device->name, own->name);
    }
    if (nodes && c->status == KN_OK) {
        if (device) device_lock(device);
        call_check(c, add_explanation(nodes, held, o, out));
        if (device) device_unlock(device);
    }
    if (out->failed) call_check(c, FAIL_HOST_MEMORY());
    free(nodes);
}

kn_status kn_explain(char *buffer, size_t size, size_t *length, int count, kn_array *const *arrays,
                     const kn_explain_options *options) {
    BEGIN_CALL(NULL, "explain");
    kn_explain_options o;
    text shown = {0};
    if (size && !buffer) call_record_failure(c, KN_ERROR_VALUE, "the buffer is NULL");
    else if (count < 0 || (count && !arrays))
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d arrays is not valid", count);
    else if (call_options(c, options, &o, sizeof o)) explain(c, count, arrays, o, &shown);
    const size_t without_newline = c->status == KN_OK && shown.length ? shown.length - 1 : 0;
    if (without_newline) shown.chars[without_newline] = '\0';
    if (size && buffer) snprintf(buffer, size, "%s", without_newline ? shown.chars : "");
    if (length) *length = without_newline;
    free(shown.chars);
    return call_end(c);
}
