/* Quantised weights: float32 values, packed in blocks along the last axis, in GGUF's layouts.
 *
 * They never change. Ownership and failure are as for arrays: a result belongs to the scope, and is never
 * NULL. Whatever reads them is lazy, and unpacks them inside its own kernels. */
#ifndef KILN_QUANTIZED_H
#define KILN_QUANTIZED_H

#include <kiln/base.h>

typedef struct kn_quantized kn_quantized;

/* The numbers are GGUF's. */
typedef enum kn_quantization {
    KN_NOT_QUANTIZED = 0,
    KN_Q4_0 = 2,  /* 32 values in 18 bytes */
    KN_Q8_0 = 8,  /* 32 in 34 */
    KN_Q4_K = 12, /* 256 in 144 */
    KN_Q6_K = 14  /* 256 in 210 */
} kn_quantization;

/* The format's name, such as "q8_0"; "unknown" for any other value. */
KN_API const char *kn_quantization_name(kn_quantization format);

/* The format of that name, in either case, or KN_NOT_QUANTIZED if there is none. */
KN_API kn_quantization kn_quantization_from_name(const char *name);

/* Packs real numbers as KN_Q8_0 or KN_Q4_0, to the bytes that llama.cpp's reference gives, and waits. The
 * last extent must be a multiple of 32. A NaN, an infinity, or a value whose scale is past float16's range is
 * KN_ERROR_VALUE. */
KN_API kn_quantized *kn_quantize(kn_scope *scope, kn_array *x, kn_quantization format);

/* Takes a copy of uint8 data whose last axis holds whole blocks of any of the formats. */
KN_API kn_quantized *kn_quantized_from_bytes(kn_scope *scope, kn_array *packed, kn_quantization format);

/* The reverse: the blocks, as uint8. */
KN_API kn_array *kn_quantized_bytes(kn_scope *scope, kn_quantized *w);

/* The values, as float32. */
KN_API kn_array *kn_dequantize(kn_scope *scope, kn_quantized *w);

/* As kn_take of the values along the first axis. Only those rows are unpacked. */
KN_API kn_array *kn_quantized_take(kn_scope *scope, kn_quantized *w, kn_array *indices);

/* As kn_matmul of x and the values of a matrix w, or with `transposed` of its transpose, which is a linear
 * layer. Up to 8 rows of x read w packed; for more, it is unpacked a panel at a time. It has derivatives in
 * x.
 */
KN_API kn_array *kn_quantized_matmul(kn_scope *scope, kn_array *x, kn_quantized *w, bool transposed);

/* Adds a reference and returns the weights. NULL is allowed. */
KN_API kn_quantized *kn_quantized_retain(kn_quantized *w);
/* Drops a reference that the caller owns. NULL is allowed. */
KN_API void kn_quantized_release(kn_quantized *w);

/* The error that the weights carry, or KN_OK. */
KN_API kn_status kn_quantized_status(const kn_quantized *w);
/* Its message, or "". */
KN_API const char *kn_quantized_message(const kn_quantized *w);

/* The format; KN_NOT_QUANTIZED for failed weights. */
KN_API kn_quantization kn_quantized_format(const kn_quantized *w);
/* The number of dimensions; 0 for failed weights. */
KN_API int kn_quantized_ndim(const kn_quantized *w);
/* The extents of the values. Never NULL, and valid as long as the weights are. */
KN_API const int64_t *kn_quantized_shape(const kn_quantized *w);

#endif
