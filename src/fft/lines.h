/* The CPU transforms one contiguous line at a time, through the FFTW interface. */
#ifndef KILN_FFT_LINES_H
#define KILN_FFT_LINES_H

#include "base/library.h"
#include "fft/transform.h"

typedef struct line_transform line_transform;

/* FFTW for float64, or else for float32. */
kn_status line_library_load(bool is_wide);
extern library fftw_wide_library, fftw_narrow_library;

/* Finds or makes one, under the CPU's lock. It stays valid for whatever is queued before the next call. If
 * `is_aligned`, it takes only lines that start on a multiple of LINE_ALIGNMENT bytes. */
kn_status line_transform_for(fft_kind kind, kn_dtype input_type, int64_t length, bool is_aligned,
                             const line_transform **found);
enum { LINE_ALIGNMENT = 16 };

/* The most bytes that a thread's transform takes from malloc. FFTW aborts if it cannot have them. */
size_t line_transform_appetite(const line_transform *t);

/* From any thread. It keeps the input, which the output does not overlap. */
void line_transform_run(const line_transform *t, void *input, void *output);

/* Multiplies element k by exp(2 pi i * k * numerator / denominator). */
void line_twiddle(void *line, kn_dtype dtype, int64_t length, int64_t numerator, int64_t denominator);
void line_scale(void *line, kn_dtype dtype, int64_t length, double scale);

#endif
