/* A run of a loop's program makes no node: buffers pass from its results to its inputs. */
#include "exec/repeat.h"

#include "base/util.h"
#include "exec/evaluate.h"
#include "exec/run.h"
#include "exec/unasked.h"
#include "graph/call.h"
#include "graph/layout.h"

/* Other threads wait for the lock meanwhile, and so does a check for interrupts. */
static const double longest_hold = 0.02;

typedef struct carried {
    int input, slot; /* of the program; the first is -1 if it does not read the value */
    buffer *buffer;  /* a reference */
} carried;

typedef struct stretch {
    repetition *repetition;
    capture *source;
    program *program;
    carried *carried;
    buffer **slots;
    key_notes keys;
    binding *key_uses; /* of key `word` as a parameter */
    int key_use_count;
} stretch;

static bool is_overwritten(const program *p, int input) {
    for (int i = 0; i < p->donation_count; i++)
        if (p->donations[i].slot == input) return true;
    return false;
}

static bool suits(const node *n, bool must_be_own) {
    const buffer *b = n->buffer;
    return !n->layout.offset && layout_is_dense(&n->layout, &n->shape) && buffer_is_aligned(b) &&
           !b->shares &&
           (!must_be_own || (n->references == 1 && buffer_has_one_holder(b) && b->capacity &&
                             b->memory.size == node_bytes(n)));
}

static int input_of(const capture *source, const node *stand_in) {
    return graph_has(&source->graph, stand_in) ? source->facts[stand_in->place].input : -1;
}

/* Copying a value evaluates, after which the program has to be found again. */
static kn_status prepare(stretch *s) {
    repetition *r = s->repetition;
    TRY(evaluate(r->values, r->count));
    for (bool has_copied = true; has_copied;) {
        TRY(prepare_request((request){r->results, r->count, RECORD}, &(holder_list){0}, &s->source,
                            &s->program));
        for (int i = 0; i < r->count; i++) {
            const int input = s->carried[i].input = input_of(s->source, r->stand_ins[i]);
            s->carried[i].slot = input < 0 || suits(r->values[i], is_overwritten(s->program, input)) ? 0 : -1;
        }
        has_copied = false;
        for (int i = 0; i < r->count; i++) {
            if (!s->carried[i].slot) continue;
            node *copy = evaluate_copy(r->values[i]);
            if (!copy) return error_status();
            node_release(r->values[i]), r->values[i] = copy, has_copied = true;
        }
    }
    return KN_OK;
}

/* False if two results are one, and so may need copying before each run. */
static bool find_results(const stretch *s) {
    const program *p = s->program;
    bool are_apart = true;
    for (int i = 0; i < s->repetition->count; i++) {
        for (const program_result *own = p->results; own < p->results + p->result_count; own++)
            if (own->place == s->repetition->results[i]->place) s->carried[i].slot = own->slot;
        for (int j = 0; j < i; j++) are_apart &= s->carried[j].slot != s->carried[i].slot;
    }
    return are_apart;
}

static void find_key_uses(call *c, stretch *s) {
    const key_notes *recorded = s->repetition->keys;
    if (recorded->count < 2) return;
    s->keys = (key_notes){CALL_ALLOCATE(c, recorded->count, key_note), recorded->count, 0};
    if (!(s->key_uses = CALL_ALLOCATE(c, s->source->parameter_count, binding))) return;
    memcpy(s->keys.of, recorded->of, recorded->count * sizeof(key_note));
    for (int i = 0, key = 0; i < s->source->parameter_count; i++)
        if ((key = key_notes_find(recorded, (uint64_t)s->source->parameters[i])) >= 0)
            s->key_uses[s->key_use_count++] = (binding){key, i};
}

static void derive_keys(stretch *s) {
    const repetition *r = s->repetition;
    for (size_t i = 1; i < s->keys.count; i++)
        if (!s->keys.of[i].parent)
            s->keys.of[i].number = r->keys->of[i].number + (uint64_t)(r->runs * r->stride);
    key_notes_rederive(&s->keys, r->key);
    for (const binding *use = s->key_uses; use < s->key_uses + s->key_use_count; use++)
        s->source->parameters[use->parameter] = (int64_t)s->keys.of[use->word].bits;
}

static kn_status run_once(kn_device *device, stretch *s) {
    carried *const first = s->carried, *const end = first + s->repetition->count;
    for (const carried *v = first; v < end; v++)
        if (v->input >= 0) s->source->inputs[v->input] = v->buffer;
    if (s->key_use_count) derive_keys(s);
    TRY(program_open_slots(device, s->program, s->source->inputs, s->slots));
    const kn_status status =
        program_run(device, s->program, s->slots, s->source->parameters, count_run(s->program), &(int){0});
    for (carried *v = first; v < end; v++)
        buffer_release(v->buffer), v->buffer = buffer_retain(s->slots[v->slot]);
    program_close_slots(s->program, s->slots);
    s->repetition->runs++;
    return status;
}

static void run_stretch(call *c, kn_device *device, stretch *s, int64_t most) {
    repetition *r = s->repetition;
    if (!find_results(s)) most = r->runs + 1;
    find_key_uses(c, s);
    if (!(s->slots = CALL_ALLOCATE(c, s->program->slot_count, buffer *))) return;
    for (int i = 0; i < r->count; i++)
        s->carried[i].buffer = buffer_retain(r->values[i]->buffer), node_release(r->values[i]);
    const double end = clock_seconds() + longest_hold;
    while ((c->status = run_once(device, s)) == KN_OK && r->runs < most && clock_seconds() < end) {
    }
    for (int i = 0; i < r->count; i++) {
        const node *like = r->stand_ins[i];
        r->values[i] =
            c->status == KN_OK ? node_stored(s->carried[i].buffer, like->dtype, &like->shape, NULL) : NULL;
        if (!r->values[i] && c->status == KN_OK) c->status = error_status();
        buffer_release(s->carried[i].buffer);
    }
}

kn_status repeat_program(repetition *r, int64_t most) {
    BEGIN_CALL(NULL, "loop");
    kn_device *device = r->results[0]->device;
    stretch s = {.repetition = r, .carried = CALL_ALLOCATE(c, r->count, carried)};
    device_lock(device);
    if (device->pool.has_grown) free_pinned_memory(device, false);
    if (s.carried && (c->status = prepare(&s)) == KN_OK) run_stretch(c, device, &s, most);
    device_unlock(device);
    return call_end(c);
}
