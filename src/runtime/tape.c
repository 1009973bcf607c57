/* Recording a tape. */
#include "runtime/tape_parts.h"

#include "runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local tape *running;
static _Atomic uint64_t started, stopped;

uint64_t tape_epoch(void) { return atomic_load_explicit(&started, memory_order_relaxed); }
bool tape_is_running_anywhere(void) { return started != stopped; }

static kn_status spoil(tape *t, kn_status status) {
    if (t->status == KN_OK && status != KN_OK)
        t->status = status, snprintf(t->message, sizeof t->message, "%s", kn_last_error());
    return status;
}

/* A zeroed item at the end of the list, or NULL. */
static void *append(tape *t, item_list *list, size_t size) {
    if (list->count == list->capacity) {
        void **grown = realloc(list->items, (size_t)(2 * list->capacity + 16) * sizeof *grown);
        if (grown) list->items = grown, list->capacity = 2 * list->capacity + 16;
    }
    void *item = list->count < list->capacity ? calloc(1, size) : NULL;
    if (item) list->items[list->count++] = item;
    else spoil(t, FAIL_HOST_MEMORY());
    return item;
}

/* A buffer is most often used soon after it was made. */
static taped_buffer *find_buffer(const tape *t, const buffer *b) {
    for (int i = t->buffers.count - 1; i >= 0; i--)
        if (((taped_buffer *)t->buffers.items[i])->buffer == b) return t->buffers.items[i];
    return NULL;
}

static int find_key(const tape *t, uint64_t bits) {
    int i = t->keys.count - 1;
    while (i >= 0 && ((taped_key *)t->keys.items[i])->bits != bits) i--;
    return i;
}

static taped_buffer *hold(tape *t, buffer *b) {
    taped_buffer *held = append(t, &t->buffers, sizeof *held);
    if (held) held->buffer = buffer_retain(b);
    return held;
}

kn_status tape_start(kn_device *device, uint64_t key, tape **out) {
    TRY(tape_allows("record another"));
    tape *t = *out = calloc(1, sizeof *t);
    if (!t) return FAIL_HOST_MEMORY();
    t->device = device;
    device_lock(device);
    t->next = device->tapes, device->tapes = t;
    device_unlock(device);
    taped_key *root = append(t, &t->keys, sizeof *root);
    if (root) root->bits = key, t->epoch = ++started, running = t;
    return t->status;
}

void tape_share_check(tape *t, fault_set *check) { t->check = fault_set_retain(check); }

void tape_stop(tape *t) {
    running = NULL, stopped++;
    for (int i = 0; i < t->buffers.count; i++) {
        buffer *b = ((taped_buffer *)t->buffers.items[i])->buffer;
        if (b->taper == t) b->taper = NULL;
    }
}

kn_status tape_status(const tape *t) {
    return t->status == KN_OK ? KN_OK : FAIL(t->status, "%s", t->message);
}

void tape_note_new(buffer *b) {
    if (running && hold(running, b)) b->taper = running;
}

void tape_note_upload(buffer *b) {
    if (running && b->taper == running) b->taper = NULL;
}

static kn_status note_buffer(tape *t, buffer *b, bool is_written) {
    if (is_written && b->taper != t)
        return tape_allows("read a value that it computes, or write to an array from outside");
    taped_buffer *held = find_buffer(t, b);
    if (!held && (held = hold(t, b))) TRY(spoil(t, fault_set_join(&t->constant_faults, b->faults)));
    if (held) held->is_written |= is_written;
    return held ? KN_OK : KN_ERROR_MEMORY;
}

kn_status tape_note_launch(kn_device *device, const launch *l, buffer *const *buffers, buffer_set written) {
    tape *t = running;
    if (!t) return KN_OK;
    if (device != t->device) return tape_allows("use a second device");
    for (int i = 0; i < l->buffer_count; i++)
        if (buffers[i]) TRY(note_buffer(t, buffers[i], written >> i & 1));
    taped_launch *kept = append(t, &t->launches, sizeof *kept);
    if (!kept) return KN_ERROR_MEMORY;
    kept->launch = *l;
    kept->launch.buffers = kept->memory, kept->launch.words = kept->words;
    for (int i = 0; i < l->buffer_count; i++) kept->memory[i] = l->buffers[i];
    for (int i = 0; i < l->word_count; i++)
        kept->has_keys |= (kept->keys[i] = 1 + find_key(t, (uint64_t)(kept->words[i] = l->words[i]))) != 0;
    if (l->name) kept->launch.name = strncpy(kept->name, l->name, sizeof kept->name - 1);
    if (l->geometry) kept->geometry = *l->geometry, kept->launch.geometry = &kept->geometry;
    t->has_routines |= l->routine != NULL;
    return KN_OK;
}

uint64_t tape_note_key(key_derivation *derive, uint64_t bits, uint64_t number, uint64_t domain) {
    const uint64_t child = derive(bits, number, domain);
    const int parent = running ? find_key(running, bits) : -1;
    taped_key *key = parent < 0 ? NULL : append(running, &running->keys, sizeof *key);
    if (key) *key = (taped_key){child, derive, (uint64_t)parent, number, domain};
    return child;
}

kn_status tape_note_status(kn_status status) { return running ? spoil(running, status) : status; }

fault_set *tape_note_check(kn_device *device) {
    if (!running || running->device != device) return NULL;
    running->checks_indices = true;
    return running->check;
}

kn_status tape_allows(const char *action) {
    if (!running) return KN_OK;
    spoil(running, FAIL(KN_ERROR_VALUE, "a step that is being recorded may not %s", action));
    return tape_status(running); /* an earlier failure may be the cause */
}

kn_status tape_allows_reading(const buffer *b) {
    return running && b->taper == running ? tape_allows("read a value that it computes") : KN_OK;
}

kn_status tape_allows_writing(uint64_t epoch_of_array) {
    return running && epoch_of_array < running->epoch ? tape_allows("write to an array from outside") : KN_OK;
}

kn_status tape_allows_key_on_host(uint64_t bits) {
    return running && find_key(running, bits) >= 0
               ? tape_allows("use its key for this, since it is worked out on the host")
               : KN_OK;
}
