/* Reading a random program's values, and comparing them with the reference's. */
#include "programs/generator.h"

void read_whole(value *x) {
    list_line("  read v%d\n", x->name);
    if (program.is_unchecked) assert_ok(kn_eval(KN_ARRAYS(x->kiln)));
    else assert_dense(x->kiln, &x->host);
    kn_array *y = x->kiln, *total = program.total;
    if (total)
        kn_set(&program.total,
               KN_FORMULA(s, "total + sum(ravel(y) * exp(1j * arange(y.size))).real", total, y));
}

void random_read(value *x) {
    if (one_in(3)) x = one_in(3) && x->host.size ? random_run(x, &(extents){0}) : random_view(x);
    read_whole(x);
}

void evaluate_together(value *x) {
    kn_array *arrays[SLOTS] = {x->kiln};
    list_line("  eval v%d", x->name);
    const int count = 1 + (int)random_below(4);
    for (int i = 1; i < count; i++) {
        const value *other = random_slot();
        arrays[i] = other->kiln;
        list_line(" v%d", other->name);
    }
    list_line("\n");
    assert_ok(kn_eval(count, arrays));
}

void read_what_is_left(void) {
    const int count = SLOTS + program.history_count, skipped = runs_on("cpu") ? 8 : 2;
    const bool drops_as_it_goes = one_in(2);
    int64_t order[SLOTS + MOST_HISTORY] = {0};
    for (int i = 0; i < count; i++) order[i] = i;
    if (!one_in(3)) shuffle(order, count);
    for (int i = 0; i < count; i++) {
        value *x = order[i] < SLOTS ? &program.slots[order[i]] : &program.history[order[i] - SLOTS];
        if (!x->kiln) continue;
        if (one_in(4)) random_read(x), end_step();
        if (x == program.latest || !one_in(skipped)) read_whole(x);
        if (drops_as_it_goes) drop(x);
    }
}
