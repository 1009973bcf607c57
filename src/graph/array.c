/* The handles that callers hold, and the scopes that own them. */
#include "graph/array.h"

#include "base/error.h"
#include "base/thread.h"
#include "graph/holders.h"
#include "graph/recorder.h"

#include <stdlib.h>
#include <string.h>

struct kn_scope {
    kn_array **arrays;
    size_t count, capacity;
    kn_array *first_failure; /* one of the arrays, or the static one */
};

static kn_array array_without_memory = {.status = KN_ERROR_MEMORY, .message = "out of host memory"};
static kn_scope scope_without_memory = {.first_failure = &array_without_memory};

static bool make_room(kn_scope *scope) {
    if (!scope || scope->count < scope->capacity) return true;
    if (scope == &scope_without_memory) return false;
    const size_t capacity = 2 * scope->capacity + 32;
    kn_array **grown = realloc(scope->arrays, capacity * sizeof(kn_array *));
    if (grown) scope->arrays = grown, scope->capacity = capacity;
    return grown != NULL;
}

static kn_array *adopt(kn_scope *scope, kn_array *x) {
    if (!x) {
        (void)FAIL_HOST_MEMORY();
        x = &array_without_memory;
    } else if (scope) {
        scope->arrays[scope->count++] = x;
    }
    if (scope && !x->node && !scope->first_failure) scope->first_failure = x;
    return x;
}

/* Whoever has the only reference is alone with the node, and needs no locked instruction. */
static bool is_alone_with(const node *n) {
    return atomic_load_explicit(&n->references, memory_order_acquire) == 1;
}

static void count_handle(node *n, int change) {
    if (!n->device) return;
    if (is_alone_with(n)) atomic_store_explicit(&n->handles, change > 0, memory_order_relaxed);
    else atomic_fetch_add_explicit(&n->handles, change, memory_order_relaxed);
}

static bool may_be_pending(const node *n) { return is_alone_with(n) ? n->input_count : n->input_room; }

kn_array *array_taking(kn_scope *scope, node *n) {
    kn_array *x = make_room(scope) ? malloc(sizeof *x) : NULL;
    if (x) {
        atomic_init(&x->references, 1);
        atomic_init(&x->locked, false);
        atomic_init(&x->is_being_written, false);
        atomic_init(&x->writes, WRITE_VALUE);
        x->node = n, x->status = KN_OK, x->message = "", x->attachment = NULL;
        x->device = n->device, x->dtype = n->dtype, x->shape = n->shape, x->epoch = recorder_epoch();
        x->tracer_epoch = tracer_epoch();
        atomic_init(&x->is_in_scope, scope != NULL);
        atomic_init(&x->element_reads, 0);
        atomic_init(&x->is_traced, n->taints & READS_ARGUMENT);
        atomic_init(&x->listed_at, 0);
        count_handle(n, 1);
        if (may_be_pending(n)) holders_add(x);
    } else {
        node_release(n);
    }
    return adopt(scope, x);
}

kn_array *array_new(kn_scope *scope, node *n) { return array_taking(scope, node_retain(n)); }

kn_array *array_failed(kn_scope *scope) {
    const size_t size = strlen(kn_last_error()) + 1;
    kn_array *x = make_room(scope) ? malloc(sizeof *x + size) : NULL;
    if (x)
        *x = (kn_array){
            .references = 1, .status = error_status(), .message = memcpy(x + 1, kn_last_error(), size)};
    return adopt(scope, x);
}

node *array_node(kn_array *x) {
    if (x->status != KN_OK) {
        error_record(x->status, "%s", x->message);
        return NULL;
    }
    spin_lock(&x->locked);
    node *n = node_retain(x->node);
    spin_unlock(&x->locked);
    return n;
}

void array_replace_node(kn_array *x, node *n) {
    spin_lock(&x->locked);
    node *previous = x->node;
    x->node = node_retain(n);
    atomic_store_explicit(&x->is_traced, n->taints & READS_ARGUMENT, memory_order_relaxed);
    spin_unlock(&x->locked);
    count_handle(n, 1), count_handle(previous, -1);
    if (!node_is_leaf(n)) holders_add(x);
    node_release(previous);
}

kn_array *kn_retain(kn_array *x) {
    if (x && x != &array_without_memory) atomic_fetch_add_explicit(&x->references, 1, memory_order_relaxed);
    return x;
}

void attachment_release(attachment *a) {
    if (a && --a->references == 0) a->destroy(a);
}

void kn_release(kn_array *x) {
    if (!x || x == &array_without_memory || !drop_reference(&x->references)) return;
    holders_remove(x);
    if (x->node) count_handle(x->node, -1);
    node_release(x->node);
    attachment_release(x->attachment);
    if (x->device) memory_run_deleters(x->device);
    free(x);
}

void kn_set(kn_array **slot, kn_array *value) {
    if (!slot) return;
    kn_array *previous = *slot;
    *slot = kn_retain(value);
    kn_release(previous);
}

kn_scope *kn_scope_new(void) {
    kn_scope *scope = calloc(1, sizeof *scope);
    return scope ? scope : &scope_without_memory;
}

void kn_scope_clear(kn_scope *scope) {
    if (!scope || scope == &scope_without_memory) return;
    scope->first_failure = NULL;
    while (scope->count) {
        kn_array *x = scope->arrays[--scope->count];
        atomic_store_explicit(&x->is_in_scope, false, memory_order_relaxed);
        kn_release(x);
    }
}

void kn_scope_free(kn_scope *scope) {
    if (!scope || scope == &scope_without_memory) return;
    kn_scope_clear(scope);
    free(scope->arrays);
    free(scope);
}

kn_status kn_scope_status(const kn_scope *scope) {
    return scope && scope->first_failure ? scope->first_failure->status : KN_OK;
}

const char *kn_scope_message(const kn_scope *scope) {
    return scope && scope->first_failure ? scope->first_failure->message : "";
}

static const kn_array *or_failure(const kn_array *x) {
    static const kn_array missing = {.status = KN_ERROR_VALUE, .message = "the array is NULL"};
    return x ? x : &missing;
}

kn_status kn_array_status(const kn_array *x) { return or_failure(x)->status; }
const char *kn_array_message(const kn_array *x) { return or_failure(x)->message; }
kn_dtype kn_array_dtype(const kn_array *x) { return or_failure(x)->dtype; }
int kn_array_ndim(const kn_array *x) { return or_failure(x)->shape.ndim; }
const int64_t *kn_array_shape(const kn_array *x) { return or_failure(x)->shape.extents; }
int64_t kn_array_size(const kn_array *x) { return kn_array_status(x) == KN_OK ? shape_size(&x->shape) : 0; }
kn_device *kn_array_device(const kn_array *x) { return or_failure(x)->device; }
