/* Stands before <kiln/dialect/float8.h> in a generated kernel, and joins their names. */
#define kn_bits_of_f32 KN_BITS_OF_FLOAT
#define kn_f32_of_bits KN_FLOAT_FROM_BITS
#define float8_e4m3fn_from_float kn_e4m3_bits_from_f32
#define float_from_float8_e4m3fn kn_f32_from_e4m3_bits
#define float8_e5m2_from_float kn_e5m2_bits_from_f32
#define float_from_float8_e5m2 kn_f32_from_e5m2_bits
