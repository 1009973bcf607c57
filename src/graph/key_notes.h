/* A random key is only 64 bits, which pass through a step's own code. So whoever traces the step notes how
 * each key was derived from the step's, and can derive them all again from another. */
#ifndef KILN_GRAPH_KEY_NOTES_H
#define KILN_GRAPH_KEY_NOTES_H

#include "base/error.h"

typedef uint64_t key_derivation(uint64_t bits, uint64_t number, uint64_t domain);

typedef struct key_note {
    uint64_t bits;
    key_derivation *derive; /* NULL for the step's own key, which comes first */
    uint64_t parent, number, domain;
} key_note;

typedef struct key_notes {
    key_note *of;
    size_t count, capacity;
} key_notes;

kn_status key_notes_add(key_notes *notes, key_note key);
/* Adds a key that has just been derived, if its parent is noted. */
kn_status key_notes_extend(key_notes *notes, uint64_t parent_bits, key_note child);
/* Which note has these bits, or -1. */
int key_notes_find(const key_notes *notes, uint64_t bits);
/* Whether the two keys come from their steps' own in the same way. */
bool are_derived_alike(const key_notes *a, size_t in_a, const key_notes *b, size_t in_b);
/* Gives the step's key other bits, and the rest what follows from those. */
void key_notes_rederive(key_notes *notes, uint64_t bits);
/* Bits to trace with, which nothing else is likely to equal. */
uint64_t unlikely_key(void);

#endif
