/* Runs random programs step by step, and prints the one that fails. */
#include "programs/generator.h"

#include <inttypes.h>
#include <signal.h>

static void keep_as_latest(value *x) {
    if (one_in(10)) remember(&program.temporaries[random_below(program.temporary_count)]);
    program.latest = &program.slots[random_below(SLOTS)];
    keep_in(program.latest, x);
}

static void run_steps(int64_t count) {
    const int steps_between_reads = ONE_OF(int, 5, 20, 1000), steps_between_writes = ONE_OF(int, 3, 10, 10);
    for (; count > 0; count--) {
        /* Data can change how many draws a step takes, but not what the next one does. */
        const uint64_t next = random_bits();
        value *x = one_in(4) ? random_slot() : program.latest;
        if (one_in(steps_between_reads)) random_read(x);
        if (one_in(steps_between_reads)) evaluate_together(x);
        if (one_in(steps_between_writes)) random_write(x);
        else keep_as_latest(one_in(x->host.size > 1 ? 20 : 3) ? new_input() : random_expression(x));
        end_step();
        random_seed(next + 1);
    }
}

static void run_program(uint64_t seed, const program_family *family) {
    random_seed(seed * 0xd1342543de82ef95U + (uint64_t)(family->most_elements + family->most_turns));
    program.names = program.turn = 0, program.is_in_loop = false;
    program.steps_between_structures = ONE_OF(int, 2, 4, 1000);
    program.steps_between_clears = ONE_OF(int, 1, 1, 1, 3, 1000);
    describe_case("KILN_TEST_SEED=%" PRIu64, seed);
    list_line("Run %d of the program of KILN_TEST_SEED=%" PRIu64 ":\n", program.run, seed);
    keep_as_latest(new_input());
    end_step();
    if (family->most_turns) random_loop(family->most_turns);
    run_steps(2 + random_below(family->most_steps));
    if (one_in(2)) evaluate_together(program.latest);
    read_what_is_left();
}

typedef struct traced_program {
    uint64_t seed;
    const program_family *family;
} traced_program;

static kn_status run_traced(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *context) {
    (void)key;
    const traced_program *p = context;
    end_program();
    program.parameters = inputs[0];
    kn_set(&program.total, kn_zeros(scope, NULL, KN_FLOAT64, 0, NULL));
    run_program(p->seed, p->family);
    outputs[0] = kn_copy(scope, program.total);
    kn_set(&program.total, NULL);
    program.parameters = NULL;
    return KN_OK;
}

/* The program clears the scope s, so this has another. Infinities cancel differently in the two modes. */
static void compare_modes(traced_program p) {
    static const double direction[] = {0.7, -1.3, 0.4};
    kn_scope *own = kn_scope_new();
    kn_array *zeros = kn_zeros(own, NULL, KN_FLOAT64, KN_INTS(COUNT_OF(direction))), *gradient = NULL,
             *total = NULL, *slope = NULL;
    kn_array *tangent = kn_from_host(own, NULL, KN_FLOAT64, KN_INTS(COUNT_OF(direction)), direction);
    assert_ok(kn_grad(own, run_traced, 1, &zeros, &gradient, KN_CALLING(.context = &p)));
    assert_ok(kn_jvp(own, run_traced, 1, &zeros, &tangent, 1, &total, &slope, KN_CALLING(.context = &p)));
    const double *partials = doubles_of(gradient), ahead = *doubles_of(slope);
    double back = 0, size = 1;
    for (int i = 0; i < COUNT_OF(direction); i++)
        back += partials[i] * direction[i], size += fabs(partials[i]);
    kn_scope_free(own);
    if (isfinite(back) && isfinite(ahead) && fabs(back - ahead) > 1e-7 * size)
        fail_because("forward mode gives %.17g, and reverse mode %.17g", ahead, back);
}

static void report_failure(void) {
    print_listing();
    end_program();
}

static void print_listing_and_die(int signal_number) {
    print_listing();
    raise(signal_number);
}

void run_programs(int count, program_family family) {
    const struct sigaction on_crash = {.sa_handler = print_listing_and_die, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &on_crash, NULL), sigaction(SIGFPE, &on_crash, NULL),
        sigaction(SIGABRT, &on_crash, NULL);
    const char *only = getenv("KILN_TEST_SEED"), *start = only ? only : getenv("KILN_TEST_FIRST_SEED");
    const uint64_t first = start ? strtoull(start, NULL, 10) : 0;
    on_failure(report_failure);
    program.most_elements = family.most_elements, program.is_unchecked = family.is_unchecked;
    for (int i = 0; i < (only ? 1 : count); i++)
        for (program.run = 0; program.run <= family.reruns; program.run++) {
            if (family.is_differentiated) compare_modes((traced_program){first + (uint64_t)i, &family});
            else run_program(first + (uint64_t)i, &family);
            end_program();
        }
}
