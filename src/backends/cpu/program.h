/* A loop nest prepared for the interpreter: each step with its loop and its place in the scratch memory. */
#ifndef KILN_BACKENDS_CPU_PROGRAM_H
#define KILN_BACKENDS_CPU_PROGRAM_H

#include "backends/cpu/compiled.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/loops.h"
#include "ir/nest.h"

typedef struct instruction {
    step step;
    uint8_t size;          /* of an element of the value made, or stored */
    uint8_t operand_dtype; /* what an op, a cast or a fold works on */
    bool writes_in_place;  /* only the next step reads its value, to store it, so it may go straight there */
    uint8_t summed_steps;  /* if not 0, one loop does so many steps from here, the last of them a fold */
    bool recurs;    /* it loads the same lines for block after block, and so shares its register with none */
    int16_t keeper; /* the first of its group of columns, whose result says which of them are kept */
    uint32_t home;  /* the offset of its register */
    uint32_t second_home; /* a search's positions, or the columns that are kept */
    apply_loop *apply;
    elementary elementary; /* used instead, if it has a `run` */
} instruction;

typedef struct program {
    backend_kernel kernel;
    compiled_nest compiled;
    struct program *next; /* of the kernel's next nest, in the same allocation */
    const cpu_loops *loops;
    int count, row_step;
    int block; /* the most elements that a register holds */
    size_t scratch_bytes;
    bool is_cooperative, is_batched;
    bool streams; /* it folds straight from memory, in blocks that need not fit a cache */
    int16_t rows, rows_per_task, period, line, tile_width, fault_buffer, word_count;
    int16_t column_stores[NEST_MAX_OUTPUTS], column_store_count; /* the keepers among them */
    instruction instructions[];
} program;

/* In elements, from one kept column to the next. */
static inline int column_pitch(const program *p) { return p->block + STRIP; }

/* What a step last produced: an index or a value. */
typedef struct result {
    address index;
    int64_t skip; /* added to the index after each line of a block */
    operand value;
    int64_t previous, previous_end; /* the bytes of a load's last block */
    int64_t limit;                  /* of a loop */
    lines held;                     /* what the register of a load that recurs has in it */
    address ahead; /* of the first column kept. `limit` has a load's length, or a store's count of them */
} result;

/* The registers lie after one result per step. The kernel is one allocation, released with free. */
kn_status program_new(const nest *n, backend_kernel **kernel);

/* Gives each nest whose span is not 0 its compiled code, which stays loaded. */
kn_status program_bind(program *first, const compiled_nest *each, bytes object);

/* Takes a launch's tasks while there are any, and gives their number. */
int64_t run_tasks(const program *first, cpu_job *job, void *scratch);
void interpret(cpu_job *job, void *scratch);

#endif
