/* Sums, differences and products of 16-bit floats. A float32 has over twice their digits, so rounding its
 * result gives what one instruction does. */
#define BY_WIDENING(name, type, sign)                                             \
    KN_FUNCTION uint16_t name##_##type(uint16_t a, uint16_t b) {                  \
        return type##_from_float(float_from_##type(a) sign float_from_##type(b)); \
    }
#define BY_INSTRUCTION(name, type, instruction)                  \
    KN_FUNCTION uint16_t name##_##type(uint16_t a, uint16_t b) { \
        asm(instruction " %0, %0, %1;" : "+h"(a) : "h"(b));      \
        return a;                                                \
    }

#ifdef __CUDA_ARCH__
BY_INSTRUCTION(add, float16, "add.rn.f16")
BY_INSTRUCTION(subtract, float16, "sub.rn.f16")
BY_INSTRUCTION(multiply, float16, "mul.rn.f16")
#else
BY_WIDENING(add, float16, +)
BY_WIDENING(subtract, float16, -)
BY_WIDENING(multiply, float16, *)
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
BY_INSTRUCTION(add, bfloat16, "add.rn.bf16")
BY_INSTRUCTION(subtract, bfloat16, "sub.rn.bf16")
BY_INSTRUCTION(multiply, bfloat16, "mul.rn.bf16")
#else
BY_WIDENING(add, bfloat16, +)
BY_WIDENING(subtract, bfloat16, -)
BY_WIDENING(multiply, bfloat16, *)
#endif
