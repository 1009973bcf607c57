/* What the partitioner and the lowering note about each node of a captured graph. */
#ifndef KILN_LOWER_NOTES_H
#define KILN_LOWER_NOTES_H

#include "graph/node.h"

/* Decisions that the passes hand on, in a node's `marks`. */
enum marks {
    MARK_ASKED_FOR = 1,     /* a root of the evaluation */
    MARK_HELD = 2,          /* by the caller, who is likely to want it */
    MARK_NEEDED_AGAIN = 4,  /* earlier evaluations have computed it and thrown it away */
    MARK_CROSSES_TURNS = 8, /* it is a loop's state */
    MARK_OPERAND = 16,      /* a call or a scatter needs it in memory */
    MARK_COPY = 32,         /* the same elements as its input, in memory of its own */
    MARK_OVERWRITTEN = 64,  /* such a copy, for its only consumer to write to */

    /* Of a program's input. */
    MARK_MISALIGNED = 128, /* its buffer does not start where a vector load may */
    MARK_HUGE = 256,       /* its buffer needs 64-bit indices */
    MARK_IS_PART = 1024,   /* it is a view of what the buffer was made for */
    MARK_MOVES = 512,      /* its offset is the program's parameter `first_parameter` */

    MARKS_OF_OUTPUTS = MARK_ASKED_FOR | MARK_HELD,
    MARKS_OF_WHOLE = MARKS_OF_OUTPUTS | MARK_NEEDED_AGAIN | MARK_OPERAND | MARK_COPY
};

typedef struct box {
    shape shape;
    int64_t start[KN_MAX_DIMS];
} box;

enum { NO_STORAGE = -1 };

typedef struct note {
    node *node;
    const char *why_stored; /* NULL unless a task writes it to memory */
    const box *required;    /* the part that is needed, or NULL for all */
    int storage;            /* where it lies, if in memory. Views of one input share theirs */
    int turn;               /* nodes of different turns share no kernel */
    bool is_compact;
    int tally; /* the last to have counted its cost */

    /* These belong to one attempt at one nest. */
    int attempt;
    bool is_output, is_loaded;
    int probes, last_lowering, copies;
    int64_t evaluations;
    bool has_origin; /* in a stencil: its first element is computed in this cell */
    int64_t origin[STENCIL_AXES];
} note;

typedef struct notes {
    note *of; /* by place */
    int attempts, tallies;
    int *touched; /* the places that the attempt has looked at */
    int touched_count;
} notes;

static inline note *note_of(const notes *all, const node *n) { return &all->of[n->place]; }

/* Starts an attempt. A note's fields for it are cleared when attempt_note first fetches it. */
static inline void attempt_begin(notes *all) { all->attempts++, all->touched_count = 0; }

static inline note *attempt_note(notes *all, const node *n) {
    note *own = note_of(all, n);
    if (own->attempt != all->attempts) {
        own->attempt = all->attempts;
        own->is_output = own->is_loaded = own->has_origin = false;
        own->probes = own->copies = 0, own->evaluations = 0, own->last_lowering = -1;
        all->touched[all->touched_count++] = n->place;
    }
    return own;
}

static inline bool note_is_in_memory(const note *own) {
    return own->why_stored || node_class(own->node) == CLASS_MEMORY;
}
/* Whether the attempt's kernel computes the node, and does not load it. */
static inline bool note_is_inlined(const note *own) { return own->is_output || !note_is_in_memory(own); }

static inline const shape *note_shape(const note *own) {
    return own->required ? &own->required->shape : &own->node->shape;
}
static inline size_t note_bytes(const note *own) {
    return (size_t)shape_size(note_shape(own)) * (size_t)dtype_bytes(own->node->dtype);
}

#endif
