/* A formula's failure, memory and values. */
#include "formula/value.h"

#include "base/dtype.h"

#include <stdarg.h>
#include <stdlib.h>

value formula_fail(formula *f, const char *at, kn_status status, const char *format, ...) {
    if (f->status != KN_OK) return (value){0};
    int line = 1, column = 1;
    for (const char *before = f->text; before < at; before++) {
        if (is_line_break(*before)) line += before[0] != '\r' || before[1] != '\n', column = 1;
        else column += (*before & 0xc0) != 0x80; /* characters, not bytes */
    }
    const int used = snprintf(f->message, sizeof f->message, "line %d, column %d: ", line, column);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->message + used, sizeof f->message - (size_t)used, format, arguments);
    va_end(arguments);
    f->status = status;
    return (value){0};
}

bool formula_check(formula *f, kn_status status) {
    if (status != KN_OK) formula_fail(f, f->at, status, "%s", kn_last_error());
    return f->status == KN_OK;
}

value formula_result(formula *f, kn_array *x) {
    if (kn_array_status(x) != KN_OK) formula_fail(f, f->at, kn_array_status(x), "%s", kn_array_message(x));
    return f->status == KN_OK ? (value){.kind = VALUE_ARRAY, .at = f->at, .array = x} : (value){0};
}

bool formula_handle_items(formula *f, size_t count) {
    enum { MOST_ITEMS_HANDLED = 8 * KN_FORMULA_MAX_LENGTH };
    if ((f->items_handled += count) > MOST_ITEMS_HANDLED)
        formula_fail(f, f->at, KN_ERROR_VALUE,
                     "the formula goes through more than %d items; make a list that it reuses an array",
                     MOST_ITEMS_HANDLED);
    return f->status == KN_OK;
}

typedef struct formula_block {
    struct formula_block *next;
    max_align_t contents[];
} formula_block;

void *formula_memory(formula *f, size_t count, size_t size) {
    formula_block *block = formula_handle_items(f, count) ? calloc(1, sizeof *block + count * size) : NULL;
    if (!block) {
        formula_fail(f, f->at, KN_ERROR_MEMORY, "out of host memory");
        return NULL;
    }
    block->next = f->blocks, f->blocks = block;
    return block->contents;
}

void frame_close(const frame *closed) {
    for (int i = 0; i < closed->variables.count; i++) value_release(closed->variables.items[i]);
}

void formula_go_back(formula *f, formula_mark mark) {
    f->items_handled = mark.items_handled;
    for (; f->kept != mark.kept; f->kept = f->kept->next_kept) frame_close(f->kept);
    while (f->blocks != mark.blocks) {
        formula_block *block = f->blocks;
        f->blocks = block->next;
        free(block);
    }
}

void formula_free_memory(formula *f) { formula_go_back(f, (formula_mark){0}); }

value *value_named(const value_list *list, span name) {
    for (int i = 0; i < list->count; i++)
        if (span_equal(list->items[i].name, name)) return &list->items[i];
    return NULL;
}

void value_list_add(formula *f, value_list *list, value item) {
    if (list->count == list->capacity) {
        const int capacity = 2 * list->capacity + 4;
        value *grown = formula_memory(f, (size_t)capacity, sizeof *grown);
        if (!grown) return;
        if (list->count) memcpy(grown, list->items, (size_t)list->count * sizeof *grown);
        list->items = grown, list->capacity = capacity;
    }
    list->items[list->count++] = item;
}

/* Variables would let a short formula build a vast tuple: t = (t, t); t = (t, t); ... */
value value_of_items(formula *f, value_kind kind, const char *at, value_list list) {
    value v = {.kind = kind, .count = list.count, .at = at, .items = list.items, .depth = 1};
    for (int i = 0; i < list.count && v.weight <= KN_FORMULA_MAX_LENGTH; i++) {
        const value *item = &list.items[i];
        v.weight += 1 + value_weight(*item);
        if ((value_is_sequence(*item) || item->kind == VALUE_FUNCTION) && item->depth >= v.depth)
            v.depth = item->depth + 1;
    }
    if (v.depth > KN_MAX_DIMS || v.weight > KN_FORMULA_MAX_LENGTH)
        formula_fail(f, at, KN_ERROR_VALUE, "a list or tuple may have at most %d levels and %d items",
                     KN_MAX_DIMS, KN_FORMULA_MAX_LENGTH);
    return f->status == KN_OK ? v : (value){0};
}

value value_of_arrays(formula *f, int count, kn_array *const *arrays) {
    value_list list = {0};
    for (int i = 0; i < count; i++) value_list_add(f, &list, formula_result(f, arrays[i]));
    return value_of_items(f, VALUE_TUPLE, f->at, list);
}

bool value_is_integer(value v) {
    return v.kind == VALUE_ARRAY && kn_array_ndim(v.array) == 0 &&
           dtype_kind_of(kn_array_dtype(v.array)) == KIND_INTEGER;
}

void value_retain(value v) {
    if (v.kind == VALUE_ARRAY) kn_retain(v.array);
    for (int i = 0; i < v.count; i++) value_retain(v.items[i]);
}

void value_release(value v) {
    if (v.kind == VALUE_ARRAY) kn_release(v.array);
    for (int i = 0; i < v.count; i++) value_release(v.items[i]);
}
