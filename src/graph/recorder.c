/* The calling thread's recorder. */
#include "graph/recorder.h"

#include "base/list.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local recorder *running;
static _Atomic uint64_t started, stopped;
static recorder *all_running; /* on any thread */
static spin all_running_lock;

static void destroy(node *n) { node_release(n->original); }

const primitive stand_in_primitive = {.name = "stand-in", .fuses_as = CLASS_MEMORY, .destroy = destroy};

node *node_stand_in(const node *example, kn_device *device) {
    node *n = node_new(&stand_in_primitive, device, example->dtype, &example->shape, 0, NULL);
    if (!n) return NULL;
    n->original = NULL, n->is_overwritable = false, n->is_weak = !example->device;
    n->taints = READS_STEP_INPUT;
    return n;
}

/* The counters spare the usual call a look at thread-local memory. */
static bool is_any_running(void) {
    return atomic_load_explicit(&started, memory_order_relaxed) !=
           atomic_load_explicit(&stopped, memory_order_relaxed);
}

static recorder *own_recorder(void) { return is_any_running() ? running : NULL; }

uint64_t recorder_epoch(void) {
    const recorder *r = own_recorder();
    return r ? r->epoch : 0;
}

static kn_status refuse_other_threads(void) {
    return FAIL(KN_ERROR_VALUE, "a step that is being recorded may not hand its arrays to another thread");
}

/* That thread's use of arrays from outside would go unseen, and so they would become constants. */
static kn_status check_thread(const kn_array *x) {
    if (!x->epoch || !x->device || !is_any_running() || x->epoch == recorder_epoch()) return KN_OK;
    spin_lock(&all_running_lock);
    recorder *owner = all_running;
    while (owner && owner->epoch != x->epoch) owner = owner->next;
    if (owner) owner->is_used_elsewhere = true;
    spin_unlock(&all_running_lock);
    return owner ? refuse_other_threads() : KN_OK;
}

bool step_is_being_recorded(void) { return own_recorder(); }

static kn_status spoil(recorder *r, kn_status status) {
    if (r->status == KN_OK && status != KN_OK)
        r->status = status, snprintf(r->message, sizeof r->message, "%s", kn_last_error());
    return status;
}

kn_status recorder_start(recorder *r, uint64_t key) {
    TRY(recorder_allows("record another"));
    TRY(key_notes_add(&r->keys, (key_note){.bits = key}));
    r->epoch = ++started, running = r;
    spin_lock(&all_running_lock);
    r->next = all_running, all_running = r;
    spin_unlock(&all_running_lock);
    return KN_OK;
}

kn_status recorder_stop(recorder *r) {
    spin_lock(&all_running_lock);
    recorder **link = &all_running;
    while (*link != r) link = &(*link)->next;
    *link = r->next;
    spin_unlock(&all_running_lock);
    running = NULL, stopped++;
    if (r->is_used_elsewhere) return refuse_other_threads();
    return r->status == KN_OK ? KN_OK : FAIL(r->status, "%s", r->message);
}

void recorder_free(recorder *r) {
    for (outside_array *x = r->outside; x < r->outside + r->outside_count; x++)
        node_release(x->stand_in), node_release(x->value), kn_release(x->handle);
    free(r->outside), free(r->keys.of);
}

/* It has the value's facts, so that reductions take the order that they would in a call. */
static node *stand_in_for(recorder *r, kn_array *x, node *value) {
    if (spoil(r, RESERVE(r->outside, r->outside_capacity, r->outside_count + 1)) != KN_OK) return NULL;
    node *n = node_stand_in(value, value->device);
    if (!n) return spoil(r, error_status()), NULL;
    n->original = node_retain(value);
    n->taints = READS_OUTSIDE_ARRAY;
    node_take_facts(n, value);
    r->outside[r->outside_count++] = (outside_array){kn_retain(x), node_retain(value), n};
    return node_retain(n);
}

node *recorded_operand(kn_array *x) {
    recorder *r = own_recorder();
    node *value = check_thread(x) == KN_OK ? array_node(x) : NULL;
    if (!r || !value || !x->device || x->epoch == r->epoch || value->taints & IS_TRACED) return value;
    size_t i = r->outside_count;
    while (i && r->outside[i - 1].handle != x) i--;
    node *n = i ? node_retain(r->outside[i - 1].stand_in) : stand_in_for(r, x, value);
    node_release(value);
    return n;
}

bool recorder_knows_key(uint64_t bits) {
    const recorder *r = own_recorder();
    return r && key_notes_find(&r->keys, bits) >= 0;
}

uint64_t noted_key(key_derivation *derive, uint64_t bits, uint64_t number, uint64_t domain) {
    const key_note child = {derive(bits, number, domain), derive, 0, number, domain};
    recorder *r = own_recorder();
    if (r) spoil(r, key_notes_extend(&r->keys, bits, child));
    tracers_note_key(bits, child);
    return child.bits;
}

kn_status recorder_allows(const char *action) {
    recorder *r = own_recorder();
    if (!r) return KN_OK;
    spoil(r, FAIL(KN_ERROR_VALUE, "a step that is being recorded may not %s", action));
    return FAIL(r->status, "%s", r->message); /* an earlier failure may be the cause */
}

kn_status recorder_allows_writing(const kn_array *x) {
    const recorder *r = own_recorder();
    TRY(check_thread(x));
    tracers_note_write(x->writes == WRITE_THROUGH ? 0 : x->tracer_epoch);
    if (r && x->epoch != r->epoch) return recorder_allows("write to an array from outside");
    return x->writes == WRITE_THROUGH ? recorder_allows("write to memory that is wrapped or lent") : KN_OK;
}
