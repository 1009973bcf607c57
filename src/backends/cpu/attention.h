/* Fused attention on the CPU. A launch's words are an attention_problem, and its buffers are the results and
 * then the inputs. */
#ifndef KILN_BACKENDS_CPU_ATTENTION_H
#define KILN_BACKENDS_CPU_ATTENTION_H

#include "backends/backend.h"
#include "backends/cpu/loops_attention.h"

extern const routine cpu_attention, cpu_attention_gradient;

#endif
