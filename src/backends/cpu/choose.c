/* Choosing an instruction set, and running its loops on single values. */
#include "backends/cpu/loops.h"

#include "backends/cpu/float_mode.h"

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

scalar cpu_convert(scalar value, kn_dtype from, kn_dtype to) {
    if (from == to) return value;
    if (from == KN_INT64 && to == KN_FLOAT64 && value.i64 == (int32_t)value.i64) /* common, and exact */
        return (scalar){.c128 = {(double)value.i64, 0}};
    const cpu_loops *loops = cpu_loops_chosen();
    const float_mode callers = float_mode_enter();
    while (from != to) {
        const kn_dtype next = cast_next_type(from, to);
        scalar in[STRIP], out[STRIP];
        loops->fill(dtype_bytes(from), in, &value, 1);
        loops->cast(next, out, from, (operand){in, 0}, 1);
        value = scalar_at(out, from = next);
    }
    float_mode_leave(callers);
    return value;
}

bool cpu_applies_in_one_loop(op o, kn_dtype dtype) {
    return op_form(o, dtype) && !(o == OP_abs && dtype_is_complex(dtype));
}

/* Finding one takes a search by name, so each is found once. Threads that race write the same. */
static elementary elementary_for(op o, kn_dtype dtype, const char *name) {
    static struct {
        _Atomic(__typeof__(((elementary *)0)->run)) run;
        _Atomic(void (*)(void)) function;
    } known[OP_LIMIT][2];
    __typeof__(&known[0][0]) entry = &known[o][dtype == KN_FLOAT64];
    if (!entry->run) {
        const elementary found = cpu_loops_chosen()->find_elementary(name, dtype);
        entry->function = found.function;
        entry->run = found.run;
    }
    return (elementary){entry->run, entry->function};
}

void cpu_apply_to_strips(op o, kn_dtype dtype, void *out, const operand *in, size_t count) {
    const char *library_name = cpu_loops_chosen()->apply[o](dtype, out, in, count);
    if (!library_name) return;
    const elementary function = elementary_for(o, dtype, library_name);
    function.run(&function, out, in, count);
}

scalar cpu_apply(op o, kn_dtype dtype, const scalar *operands) {
    const cpu_loops *loops = cpu_loops_chosen();
    _Alignas(64) scalar strips[3][STRIP], out[STRIP];
    for (int i = 0; i < op_table[o].arity; i++)
        loops->fill(o == OP_where && i == 0 ? 1 : dtype_bytes(dtype), strips[i], &operands[i], 1);
    const operand in[] = {{strips[0], 0}, {strips[1], 0}, {strips[2], 0}};
    const float_mode callers = float_mode_enter();
    cpu_apply_to_strips(o, dtype, out, in, 1);
    float_mode_leave(callers);
    return scalar_at(out, op_result_type(o, dtype));
}
