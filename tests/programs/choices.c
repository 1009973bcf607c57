/* A program's structure comes from the seeded generator alone. Its scalars, offsets and data also depend on
 * the run and the turn, and take as many draws whatever they are, so the same seed repeats the structure. */
#include "programs/generator.h"

bool one_in(int n) { return random_below(n) == 0; }

void shuffle(int64_t *items, int count) {
    for (int i = count - 1; i > 0; i--) {
        const int64_t j = random_below(i + 1), item = items[j];
        items[j] = items[i], items[i] = item;
    }
}

static uint64_t mixed(uint64_t a, int b) {
    const uint64_t product = (a + (uint64_t)b + 1) * 0xd1342543de82ef95U;
    return (product ^ product >> 29) * 0x9e3779b97f4a7c15U >> 16;
}

/* Most of these ways invite the compiler to assume something that a later run or turn breaks. */
static uint64_t varying_bits(void) {
    const uint64_t own = random_bits(), of_run = mixed(own, program.run);
    const uint64_t fresh = mixed(of_run, program.turn), time = (uint64_t)program.run + (uint64_t)program.turn;
    switch (own >> 61) {
    case 0: return own;
    case 1: return of_run;
    case 2: return time;
    case 3: return fresh % 4 ? time : fresh >> 2;     /* mostly equal to others */
    case 4: return fresh % 4 ? 4 * time : fresh >> 2; /* mostly aligned */
    case 5: return mixed(of_run, program.turn / 50);
    default: return fresh;
    }
}

int64_t varying_below(int64_t limit) { return (int64_t)(varying_bits() % (uint64_t)limit); }

uint64_t begin_data(void) {
    const uint64_t structure = random_bits();
    random_seed(mixed(mixed(structure, program.run), program.turn));
    return structure;
}
