/* The unit of the CPU's loops: a strip of 32 elements. Every operand is padded to whole strips, so a loop has
 * no tail and an element gets the same bits wherever it lies. */
#ifndef KILN_BACKENDS_CPU_STRIP_H
#define KILN_BACKENDS_CPU_STRIP_H

#include <stdbool.h>
#include <stddef.h>

enum { STRIP = 32 };

/* Aligned only as its elements are. The padding holds arbitrary bits. */
typedef struct operand {
    const void *data;
    size_t step; /* in elements, from one strip to the next: STRIP, or 0 for one value spread over a strip */
} operand;

/* The loops are compiled once per instruction set, with KILN_ISA set to baseline, avx2 or avx512. */
#define ISA_JOIN_(name, isa) name##_##isa
#define ISA_JOIN(name, isa) ISA_JOIN_(name, isa)
#define FOR_THIS_ISA(name) ISA_JOIN(name, KILN_ISA)

#endif
