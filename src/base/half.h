/* The 16-bit conversions that user kernels have, under the names that the GPUs' dialects give them. */
#ifndef KILN_BASE_HALF_H
#define KILN_BASE_HALF_H

#include <kiln/dialect/cpu_half.h>

#define bits_from_float kn_bits_of_f32
#define float_from_bits kn_f32_of_bits
#define float16_from_float kn_f16_bits_from_f32
#define float_from_float16 kn_f32_from_f16_bits
#define bfloat16_from_float kn_bf16_bits_from_f32
#define float_from_bfloat16 kn_f32_from_bf16_bits

#endif
