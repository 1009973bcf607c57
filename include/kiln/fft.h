/* Discrete Fourier transforms, as in the Array API standard's fft extension.
 *
 * A transform is lazy, except on OpenCL, where it waits. float32 and the 16-bit floats are transformed in
 * float32, and integers in float64. The other axes are a batch. */
#ifndef KILN_FFT_H
#define KILN_FFT_H

#include <kiln/base.h>

/* Which direction is divided by the number of points; with ORTHO, both are by its square root. */
typedef enum kn_fft_norm { KN_FFT_BACKWARD = 0, KN_FFT_ORTHO = 1, KN_FFT_FORWARD = 2 } kn_fft_norm;

typedef struct kn_fft_options {
    size_t size KN_ZERO;
    int64_t n KN_ZERO; /* the number of points, to which the input is cut or padded with zeros */
    kn_fft_norm norm KN_ZERO;
} kn_fft_options;
#define KN_FFT(...) KN_OPTIONS(kn_fft_options, __VA_ARGS__)

/* The transform along an axis. */
KN_API kn_array *kn_fft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);
/* Its inverse. */
KN_API kn_array *kn_ifft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);

/* The first n / 2 + 1 terms of the transform of a real x. */
KN_API kn_array *kn_rfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);
/* Its inverse, which is real. m terms give 2 * (m - 1) points unless `n` is set. */
KN_API kn_array *kn_irfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);

/* The real transform of a Hermitian signal, from its first half. The lengths are as in kn_irfft. */
KN_API kn_array *kn_hfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);
/* Its inverse. */
KN_API kn_array *kn_ihfft(kn_scope *scope, kn_array *x, int64_t axis, const kn_fft_options *options);

typedef struct kn_fftn_options {
    size_t size KN_ZERO;
    const int64_t *s KN_ZERO; /* `n` for each of the transform's axes, in their order; -1 keeps the default */
    kn_fft_norm norm KN_ZERO;
} kn_fftn_options;
#define KN_FFTN(...) KN_OPTIONS(kn_fftn_options, __VA_ARGS__)

/* The transform along these axes; NULL means all. */
KN_API kn_array *kn_fftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                         const kn_fftn_options *options);
/* Its inverse. */
KN_API kn_array *kn_ifftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                          const kn_fftn_options *options);

/* The same for a real x, with the last of the axes halved as in kn_rfft. */
KN_API kn_array *kn_rfftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                          const kn_fftn_options *options);
/* Its inverse. */
KN_API kn_array *kn_irfftn(kn_scope *scope, kn_array *x, int count, const int64_t *axes,
                           const kn_fftn_options *options);

/* The frequency of each term of kn_fft, for n points that lie `spacing` apart. The type is a real float. */
KN_API kn_array *kn_fftfreq(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t n, double spacing);
/* The same for kn_rfft. */
KN_API kn_array *kn_rfftfreq(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t n, double spacing);

/* Moves the term of frequency 0 to the middle of these axes; NULL means all. */
KN_API kn_array *kn_fftshift(kn_scope *scope, kn_array *x, int count, const int64_t *axes);
/* Moves it back. */
KN_API kn_array *kn_ifftshift(kn_scope *scope, kn_array *x, int count, const int64_t *axes);

#endif
