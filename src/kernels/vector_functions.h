/* The functions of polynomials.h, as the CPU's compiled nests call them. */
#define exp_float32 vector_exp
#define tanh_float32 vector_tanh
#define log_float32 vector_log

static __attribute__((cold, noinline)) floats with_huge_angles(floats y, floats x, float (*exact)(float)) {
    for (int i = 0; i < W; i++)
        if (__builtin_fabsf(x[i]) > LARGEST_ANGLE) y[i] = exact(x[i]);
    return y;
}

#define DEFINE_PERIODIC(name)                                                                        \
    float name##f(float);                                                                            \
    KN_FUNCTION floats name##_float32(floats x) {                                                    \
        const floats y = vector_##name(x);                                                           \
        return UNLIKELY(is_any(magnitude(x) > LARGEST_ANGLE)) ? with_huge_angles(y, x, name##f) : y; \
    }
DEFINE_PERIODIC(sin)
DEFINE_PERIODIC(cos)
