/* Kiln's loops see the default floating-point mode, whatever the caller's is, and leave no flags behind. */
#ifndef KILN_BACKENDS_CPU_FLOAT_MODE_H
#define KILN_BACKENDS_CPU_FLOAT_MODE_H

#if defined(__x86_64__)

typedef unsigned float_mode;

/* Gives the caller's mode. Setting the register costs more than reading it. */
static inline float_mode float_mode_enter(void) {
    const unsigned callers = __builtin_ia32_stmxcsr(), standard = 0x1f80, flags = 0x3f;
    if ((callers & ~flags) != standard) __builtin_ia32_ldmxcsr(standard);
    return callers;
}

static inline void float_mode_leave(float_mode callers) {
    if (__builtin_ia32_stmxcsr() != callers) __builtin_ia32_ldmxcsr(callers);
}

#else

#include <fenv.h>

typedef fenv_t float_mode;

static inline float_mode float_mode_enter(void) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void float_mode_leave(float_mode callers) { fesetenv(&callers); }

#endif

#endif
