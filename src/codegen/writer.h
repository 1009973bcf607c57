/* What the parts of the GPU's emitter share.
 *
 * Step i becomes the variable v<i>: an array of HELD elements if it varies. A row or element past the end is
 * replaced by the last one, so that every load is safe and every thread reaches every barrier; live<i> then
 * keeps it out of folds and stores. */
#ifndef KILN_CODEGEN_WRITER_H
#define KILN_CODEGEN_WRITER_H

#include "codegen/preamble.h"

#include <stdio.h>

typedef struct writer {
    const nest *nest;
    text *out;
    kernel_language language;
    int row, shared_loop; /* steps; the second is NO_STEP outside a cooperative loop */
    int first_block;      /* slot */
    int number;           /* of the nest, in its kernel */
    bool has_scan, has_met_cluster;
    bool is_for_one_element; /* no value is an array */
    bool has_loaded_ahead;
} writer;

typedef struct phrase {
    char chars[64];
} phrase;

static inline phrase slot_phrase(int slot) {
    phrase p;
    if (slot < 0) snprintf(p.chars, sizeof p.chars, "%d", slot == SLOT_ONE);
    else snprintf(p.chars, sizeof p.chars, "(index_t)w.at[%d]", slot);
    return p;
}

/* Step i's value for held element u. */
static inline phrase value_phrase(const writer *w, int i, const char *u) {
    const uint8_t flags = w->nest->steps[i].flags;
    phrase p;
    if (!(flags & STEP_VARIES) || w->is_for_one_element) snprintf(p.chars, sizeof p.chars, "v%d", i);
    else snprintf(p.chars, sizeof p.chars, "v%d[%s%s]", i, u, flags & STEP_PER_PACK ? " & ~3" : "");
    return p;
}

/* Each is valid until the end of the statement. */
#define SLOT(slot) (slot_phrase(slot).chars)
#define VALUE(i) (value_phrase(w, i, "u").chars)

/* The steps from `first` up to `end`, which hold whole loops. */
void emit_steps(writer *w, int first, int end);

void emit_step(writer *w, int i);
/* An op's expression, and the end of its statement. */
void emit_application(const writer *w, const step *s);

/* The steps from an op on, for as long as they do not depend on other threads or trips. Gives their end. Any
 * functions that they call must have been emitted first. */
int emit_stretch(writer *w, int first);
void emit_exact_functions(const writer *whole);

/* The pack that a load or store moves, as an lvalue. */
void emit_pack(const writer *w, const step *access);

void emit_row(writer *w, int i);
/* The whole loop that starts at step i. Returns the step that ends it. */
int emit_loop(writer *w, int i);
void emit_store(const writer *w, const step *s);
/* Declares the shared memory that staged outputs pass through; and, last of all, copies them out. */
void emit_stages(const writer *w);
void emit_unstaging(const writer *w);

/* For a stencil: its row, a cell's coordinate, the shared memory for shifts, and a shift. */
void emit_tile(const writer *w, int i);
void emit_cell(const writer *w, int i);
void emit_exchange_memory(const writer *w);
void emit_shifts(const writer *w, int first);

#endif
