/* The values that a formula works with, and its state while it builds its graph.
 *
 * A formula remembers its first failure. From then on everything gives None, NULL or 0 and accepts them, so
 * only loops and the use of memory need to check. */
#ifndef KILN_FORMULA_VALUE_H
#define KILN_FORMULA_VALUE_H

#include "base/error.h"
#include "formula/lexer.h"

#include <kiln/kiln.h>

typedef enum value_kind {
    VALUE_NONE,
    VALUE_ARRAY, /* numbers too, which are weak scalars */
    VALUE_DTYPE,
    VALUE_STRING,
    VALUE_ELLIPSIS,
    VALUE_SLICE, /* its items are the start, stop and step */
    VALUE_TUPLE,
    VALUE_LIST,
    VALUE_FUNCTION /* its items are what it was made from */
} value_kind;

typedef struct value value;
struct value {
    value_kind kind;
    int count;      /* of items */
    const char *at; /* where in the text it begins */
    span name;      /* of the keyword or parameter that it is given for */
    union {
        kn_array *array;
        kn_dtype dtype;
        span string;
        struct {
            const value *items;
            int depth, weight; /* the levels of items below it, and their number */
            const struct callable *callable;
        };
    };
};

typedef struct formula {
    const char *text;
    kn_scope *scope;   /* of the present statement */
    kn_device *device; /* where arrays are made */
    const kn_key *key;
    uint64_t draws, draw_number; /* how many random calls the text has begun, and which is at work */
    struct formula_block *blocks;
    struct frame *kept; /* those of finished calls that a function may still look at */
    size_t items_handled;
    int open_calls;                /* of functions that are values */
    const struct function *called; /* the function at work, if any */
    const char *at;                /* the operation at work */
    kn_status status;
    char message[ERROR_MESSAGE_BYTES];
} formula;

/* Fails the formula, unless it has failed already, and gives None. */
value formula_fail(formula *f, const char *at, kn_status status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Takes on a failure of the operation at work. True if the formula is still well. */
bool formula_check(formula *f, kn_status status);
/* The result of the operation at work, or None if that has failed. */
value formula_result(formula *f, kn_array *x);

/* Counts work on the items of lists, which a short formula could otherwise repeat without end. */
bool formula_handle_items(formula *f, size_t count);

/* Zeroed memory for so many items, which counts as handling them. It lasts until formula_free_memory. NULL
 * once the formula has failed. */
void *formula_memory(formula *f, size_t count, size_t size);
void formula_free_memory(formula *f);

/* Going back to a mark frees the memory, and forgets the items, that came after it. */
typedef struct formula_mark {
    struct formula_block *blocks;
    struct frame *kept;
    size_t items_handled;
} formula_mark;
static inline formula_mark formula_mark_now(const formula *f) {
    return (formula_mark){f->blocks, f->kept, f->items_handled};
}
void formula_go_back(formula *f, formula_mark mark);

typedef struct value_list {
    value *items;
    int count, capacity;
} value_list;
void value_list_add(formula *f, value_list *list, value item);

/* The item of that name, or NULL. */
value *value_named(const value_list *list, span name);

/* The variables of the formula, or of one call of a function that it defines. */
typedef struct frame {
    value_list variables; /* named, and retained */
    struct frame *outer, *next_kept;
} frame;
void frame_close(const frame *closed);

/* A tuple, list or slice of these items. */
value value_of_items(formula *f, value_kind kind, const char *at, value_list list);
/* A tuple of results of the operation at work. */
value value_of_arrays(formula *f, int count, kn_array *const *arrays);

static inline bool value_is_sequence(value v) { return v.kind == VALUE_TUPLE || v.kind == VALUE_LIST; }
/* How many values lie below it. */
static inline int value_weight(value v) { return v.count ? v.weight : 0; }
static inline bool value_is_number(value v) { return v.kind == VALUE_ARRAY && !kn_array_device(v.array); }
bool value_is_integer(value v);

/* Each acts on every array in the value. */
void value_retain(value v);
void value_release(value v);

/* literal.c */
value value_of_number(formula *f, span text);
/* KN_DEFAULT_DTYPE if the name is not that of a type. */
kn_dtype dtype_named(span name);
/* False if the name is not that of a constant or a type. */
bool value_of_constant(formula *f, span name, value *out);
typedef void name_visitor(span name, void *context);
void visit_constant_names(name_visitor *visit, void *context);

#endif
