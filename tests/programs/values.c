/* The values that a random program holds, and its listing. */
#include "programs/generator.h"

#include <unistd.h>

enum { LISTED_TURNS = 2 };

struct program_state program;

static char listing[1 << 16];
static size_t listing_length;

void list_line(const char *format, ...) {
    if (program.is_in_loop && program.turn >= LISTED_TURNS) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(listing + listing_length, sizeof listing - listing_length, format, arguments);
    va_end(arguments);
    listing_length += strlen(listing + listing_length);
}

void print_listing(void) { (void)!write(STDERR_FILENO, listing, listing_length); }

value *made(kn_array *kiln, dense host, const char *how) {
    list_line("  v%d = %s: %s\n", program.names, how, dense_description(&host));
    assert_dtype(kiln, host.dtype);
    check_shape(HERE, kiln, host.shape.ndim, host.shape.of);
    assert_true(program.temporary_count < MOST_TEMPORARIES);
    program.temporaries[program.temporary_count] =
        (value){.name = program.names++, .kiln = kiln, .host = host};
    return &program.temporaries[program.temporary_count++];
}

value *carrying(value *result, const value *source) {
    result->has_rounded_product |= source->has_rounded_product;
    return result;
}

value *random_slot(void) {
    for (;;) {
        value *x = &program.slots[random_below(SLOTS)];
        if (x->kiln) return x;
    }
}

void remember(const value *x) {
    if (x->is_stand_in || program.history_count == MOST_HISTORY) return;
    list_line("  v%d = copy(v%d), which is kept\n", program.names, x->name);
    program.history[program.history_count++] = (value){.name = program.names++,
                                                       .kiln = kn_retain(kn_copy(s, x->kiln)),
                                                       .host = dense_cast(&x->host, x->host.dtype)};
}

void drop(value *x) {
    if (x->kiln) list_line("  release v%d\n", x->name);
    kn_set(&x->kiln, NULL);
    dense_free(&x->host);
}

void keep_in(value *slot, value *temporary) {
    drop(slot);
    *slot = *temporary;
    kn_retain(temporary->kiln);
    temporary->host.at = NULL;
}

static void free_temporaries(void) {
    while (program.temporary_count) dense_free(&program.temporaries[--program.temporary_count].host);
}

void end_step(void) {
    free_temporaries();
    if (one_in(program.steps_between_clears)) kn_scope_clear(s);
    else list_line("  the scope stays\n");
}

void end_program(void) {
    for (int i = 0; i < SLOTS; i++) drop(&program.slots[i]);
    while (program.history_count) drop(&program.history[--program.history_count]);
    free_temporaries();
    kn_scope_clear(s);
    listing_length = 0;
}
