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

#elif defined(__aarch64__)

#include <stdint.h>

typedef struct float_mode {
    uint64_t control, flags;
} float_mode;

static inline float_mode float_mode_now(void) {
    float_mode now;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(now.control), "=r"(now.flags) : : "memory");
    return now;
}

/* Gives the caller's mode. The default one is all zeros, and writing either register stalls the core. */
static inline float_mode float_mode_enter(void) {
    const float_mode callers = float_mode_now();
    if (callers.control) __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return callers;
}

static inline void float_mode_leave(float_mode callers) {
    const float_mode now = float_mode_now();
    if (now.control != callers.control) __asm__ volatile("msr fpcr, %0" : : "r"(callers.control) : "memory");
    if (now.flags != callers.flags) __asm__ volatile("msr fpsr, %0" : : "r"(callers.flags) : "memory");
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
