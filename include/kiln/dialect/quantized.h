/* Elements of arrays in GGUF's quantised formats, in the kernel dialect. */
#ifndef KILN_DIALECT_QUANTIZED_H
#define KILN_DIALECT_QUANTIZED_H

/* clang-format off */
enum {
    KN_ELEMENTS_OF_q8_0 = 32, KN_BYTES_OF_q8_0 = 34, KN_ELEMENTS_OF_q4_0 = 32, KN_BYTES_OF_q4_0 = 18,
    KN_ELEMENTS_OF_q4_k = 256, KN_BYTES_OF_q4_k = 144, KN_ELEMENTS_OF_q6_k = 256, KN_BYTES_OF_q6_k = 210
};
/* clang-format on */

KN_INLINE float kn_scale_at(KN_GLOBAL const uint8_t *at) {
    return kn_f32_from_f16_bits((uint16_t)(at[0] | at[1] << 8));
}

KN_INLINE float kn_unpack_q8_0(KN_GLOBAL const uint8_t *block, int i) {
    return kn_scale_at(block) * (float)(int8_t)block[2 + i];
}

KN_INLINE float kn_unpack_q4_0(KN_GLOBAL const uint8_t *block, int i) {
    return kn_scale_at(block) * (float)((block[2 + i % 16] >> i / 16 * 4 & 15) - 8);
}

/* Each 32 elements have a scale and a minimum of 6 bits. The later ones borrow the earlier ones' top bits. */
KN_INLINE int kn_six_bits(KN_GLOBAL const uint8_t *bytes, int group, int is_minimum) {
    const int early = bytes[group % 4 + 4 * is_minimum];
    return group < 4 ? early & 63 : (bytes[group + 4] >> 4 * is_minimum & 15) | early >> 6 << 4;
}

KN_INLINE float kn_unpack_q4_k(KN_GLOBAL const uint8_t *block, int i) {
    const int group = i / 32, level = block[16 + group / 2 * 32 + i % 32] >> group % 2 * 4 & 15;
    return kn_scale_at(block) * (float)kn_six_bits(block + 4, group, 0) * (float)level -
           kn_scale_at(block + 2) * (float)kn_six_bits(block + 4, group, 1);
}

KN_INLINE float kn_unpack_q6_k(KN_GLOBAL const uint8_t *block, int i) {
    const int low = block[i / 128 * 64 + i % 64] >> i % 128 / 64 * 4 & 15;
    const int high = block[128 + i / 128 * 32 + i % 32] >> i % 128 / 32 * 2 & 3;
    return kn_scale_at(block + 208) * (float)(int8_t)block[192 + i / 16] * (float)((low | high << 4) - 32);
}

#define KN_PACKED_OFFSET ((uint64_t)kn_layout_offset(kn_box, kn_top + kn_r, kn_left + kn_c))
#define KN_PACKED_BLOCK(format) \
    (kn_array_start + KN_PACKED_OFFSET / KN_ELEMENTS_OF_##format * KN_BYTES_OF_##format)
#define KN_LOAD_QUANTIZED(tile, format, bytes, layout, row, column)                                        \
    KN_WITH_BOX(bytes, layout, row, column,                                                                \
                KN_LOAD_EACH(tile, kn_r, kn_c,                                                             \
                             kn_layout_has(kn_box, kn_top + kn_r, kn_left + kn_c) &&                       \
                                     KN_REACHES(#tile, KN_PACKED_BLOCK(format) + KN_BYTES_OF_##format - 1) \
                                 ? kn_unpack_##format(KN_PACKED_BLOCK(format),                             \
                                                      (int)(KN_PACKED_OFFSET % KN_ELEMENTS_OF_##format))   \
                                 : 0);)

#endif
