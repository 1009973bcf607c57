/* Choosing an instruction set, and running its loops on single values. */
#include "backends/cpu/loops.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const cpu_loops *best_loops(void) {
#if defined(KILN_HAS_AVX_LOOPS)
    const char *setting = getenv("KILN_CPU_LOOPS");
    if (!setting) setting = "";
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (has_avx2 && strcmp(setting, cpu_loops_baseline.name) != 0)
        return has_avx512 && strcmp(setting, cpu_loops_avx2.name) != 0 ? &cpu_loops_avx512 : &cpu_loops_avx2;
#endif
    return &cpu_loops_baseline;
}

const cpu_loops *cpu_loops_chosen(void) {
    static _Atomic(const cpu_loops *) chosen;
    if (!chosen) chosen = best_loops();
    return chosen;
}

static scalar first_of(const scalar *strip, kn_dtype dtype) {
    scalar value = {{0}};
    memcpy(&value, strip, (size_t)dtype_bytes(dtype));
    return value;
}

scalar cpu_convert(scalar value, kn_dtype from, kn_dtype to) {
    const cpu_loops *loops = cpu_loops_chosen();
    while (from != to) {
        const kn_dtype next = cast_next_type(from, to);
        scalar in[STRIP], out[STRIP];
        loops->fill(dtype_bytes(from), in, &value, 1);
        loops->cast(next, out, from, (operand){in, 0}, 1);
        value = first_of(out, from = next);
    }
    return value;
}

scalar cpu_apply(op o, kn_dtype dtype, const scalar *operands) {
    const cpu_loops *loops = cpu_loops_chosen();
    scalar strips[3][STRIP], out[STRIP];
    for (int i = 0; i < op_table[o].arity; i++)
        loops->fill(o == OP_where && i == 0 ? 1 : dtype_bytes(dtype), strips[i], &operands[i], 1);
    const operand in[] = {{strips[0], 0}, {strips[1], 0}, {strips[2], 0}};
    const char *library_name = loops->apply[o](dtype, out, in, 1);
    if (library_name) {
        const elementary function = loops->find_elementary(library_name, dtype);
        function.run(&function, out, in, 1);
    }
    return first_of(out, op_result_type(o, dtype));
}
