/* Between the user's handles and the transforms' nodes. */
#include "transform/callback.h"

#include <stdlib.h>
#include <string.h>

bool call_list(call *c, int count, const void *items) {
    if (count < 0 || count > MOST_CALLBACK_ARRAYS)
        call_record_failure(c, KN_ERROR_VALUE, "a list has from 0 to %d arrays, not %d", MOST_CALLBACK_ARRAYS,
                            count);
    else if (count && !items) call_record_failure(c, KN_ERROR_VALUE, "a list of %d arrays is NULL", count);
    return c->status == KN_OK;
}

node *weakly_placed(call *c, node *x, kn_device *device) {
    node *n = placed(c, x, device);
    if (n && n != x) n->is_weak = true;
    return n;
}

node **call_arguments(call *c, int count, kn_array *const *arguments, kn_device **device) {
    node **nodes = call_list(c, count, arguments) ? CALL_ALLOCATE(c, count, node *) : NULL;
    for (int i = 0; nodes && i < count; i++)
        if ((nodes[i] = call_operand(c, arguments[i])) && !*device) *device = nodes[i]->device;
    for (int i = 0; nodes && call_device(c, device) && i < count; i++)
        nodes[i] = weakly_placed(c, nodes[i], *device);
    return c->status == KN_OK ? nodes : NULL;
}

static int take_outputs(call *c, const callback *f, kn_array *const *arrays, node **outputs) {
    int count = 0;
    for (; count < f->most_outputs && (arrays[count] || f->allows_gaps); count++)
        outputs[count] = arrays[count] ? weakly_placed(c, call_operand(c, arrays[count]), f->device) : NULL;
    if (count < f->least_outputs)
        call_record_failure(c, KN_ERROR_VALUE, "the function did not set output %d", count);
    return count;
}

int call_back(call *c, const callback *f, int count, node *const *inputs, bool takes_inputs, kn_key key,
              node **outputs) {
    const int given = count + f->fixed_count;
    kn_scope *scope = kn_scope_new();
    kn_array **arrays = CALL_ALLOCATE(c, given + f->most_outputs, kn_array *);
    for (int i = 0; arrays && i < given; i++)
        arrays[i] = i < count ? array_new(scope, inputs[i]) : f->fixed[i - count];
    for (int i = 0; takes_inputs && i < count; i++) node_release(inputs[i]);
    if (!f->function) call_record_failure(c, KN_ERROR_VALUE, "the function is NULL");
    if (kn_scope_status(scope) != KN_OK) call_check(c, FAIL_HOST_MEMORY());
    int set = -1;
    if (f->function && arrays && c->status == KN_OK &&
        call_check(c, f->function(scope, arrays, key, arrays + given, f->context)))
        set = take_outputs(c, f, arrays + given, outputs);
    /* Freeing may run a deleter, which may fail in its own way. */
    char message[ERROR_MESSAGE_BYTES];
    if (c->status != KN_OK) strcpy(message, kn_last_error());
    kn_scope_free(scope);
    if (c->status != KN_OK) error_record(c->status, "%s", message);
    return c->status == KN_OK ? set : -1;
}

void give_results(call *c, int count, node *const *nodes, kn_array **results) {
    for (int i = 0; results && i < count; i++)
        results[i] = c->status != KN_OK || nodes[i]
                         ? call_extra_result(c, c->status == KN_OK ? nodes[i] : NULL)
                         : NULL;
}

bool have_same_bytes(call *c, buffer *a, buffer *b) {
    const size_t size = a->memory.size;
    if (a == b || size != b->memory.size || !size) return a == b || size == b->memory.size;
    char *both = malloc(2 * size);
    const bool is_same = call_check(c, both ? buffer_download(a, 0, both, size) : FAIL_HOST_MEMORY()) &&
                         call_check(c, buffer_download(b, 0, both + size, size)) && both &&
                         memcmp(both, both + size, size) == 0;
    free(both);
    return is_same;
}
