/* How a step's keys were derived. */
#include "graph/key_notes.h"

#include "base/list.h"
#include "base/util.h"

#include <stdatomic.h>

kn_status key_notes_add(key_notes *notes, key_note key) {
    TRY(RESERVE(notes->of, notes->capacity, notes->count + 1));
    notes->of[notes->count++] = key;
    return KN_OK;
}

kn_status key_notes_extend(key_notes *notes, uint64_t parent_bits, key_note child) {
    const int parent = key_notes_find(notes, parent_bits);
    child.parent = (uint64_t)parent;
    return parent < 0 ? KN_OK : key_notes_add(notes, child);
}

/* A key is most often used soon after it was made. */
int key_notes_find(const key_notes *notes, uint64_t bits) {
    int which = (int)notes->count - 1;
    while (which >= 0 && notes->of[which].bits != bits) which--;
    return which;
}

bool are_derived_alike(const key_notes *a, size_t in_a, const key_notes *b, size_t in_b) {
    for (; in_a && in_b; in_a = a->of[in_a].parent, in_b = b->of[in_b].parent) {
        const key_note *p = &a->of[in_a], *q = &b->of[in_b];
        if (p->derive != q->derive || p->number != q->number || p->domain != q->domain) return false;
    }
    return in_a == in_b;
}

void key_notes_rederive(key_notes *notes, uint64_t bits) {
    notes->of[0].bits = bits;
    for (key_note *key = notes->of + 1; key < notes->of + notes->count; key++)
        key->bits = key->derive(notes->of[key->parent].bits, key->number, key->domain);
}

uint64_t unlikely_key(void) {
    static _Atomic uint64_t made;
    return hash_word(hash_word(++made, (uint64_t)(clock_seconds() * 1e9)), (uintptr_t)&made);
}
