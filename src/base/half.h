/* The narrow floats' conversions that user kernels have, under the names that the GPUs' dialects give them.
 */
#ifndef KILN_BASE_HALF_H
#define KILN_BASE_HALF_H

#include <kiln/dialect/cpu_half.h>
#include <kiln/dialect/float8.h>

#define bits_from_float kn_bits_of_f32
#define float_from_bits kn_f32_of_bits
#define float16_from_float kn_f16_bits_from_f32
#define float_from_float16 kn_f32_from_f16_bits
#define bfloat16_from_float kn_bf16_bits_from_f32
#define float_from_bfloat16 kn_f32_from_bf16_bits
#define float8_e4m3fn_from_float kn_e4m3_bits_from_f32
#define float_from_float8_e4m3fn kn_f32_from_e4m3_bits
#define float8_e5m2_from_float kn_e5m2_bits_from_f32
#define float_from_float8_e5m2 kn_f32_from_e5m2_bits

#endif
