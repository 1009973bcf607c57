/* A formula's Fourier transforms. */
#include "formula/function.h"

static kn_fft_norm as_norm(formula *f, value v) {
    return v.kind == VALUE_NONE ? KN_FFT_BACKWARD
                                : (kn_fft_norm)as_choice(f, v, "'backward', 'ortho' or 'forward'");
}

static value run_along_axis(formula *f, const value *a) {
    static kn_array *(*const transforms[])(kn_scope *, kn_array *, int64_t, const kn_fft_options *) = {
        kn_fft, kn_ifft, kn_rfft, kn_irfft, kn_hfft, kn_ihfft};
    kn_array *x = as_array(f, a[0]);
    const int64_t n = a[1].kind == VALUE_NONE ? 0 : as_integer(f, a[1]), axis = as_integer(f, a[2]);
    if (a[1].kind != VALUE_NONE && n < 1) return value_refused(f, a[1], "at least 1");
    return formula_result(
        f, transforms[f->called->variant](f->scope, x, axis, KN_FFT(.n = n, .norm = as_norm(f, a[3]))));
}

static value run_along_axes(formula *f, const value *a) {
    static kn_array *(*const transforms[])(kn_scope *, kn_array *, int, const int64_t *,
                                           const kn_fftn_options *) = {kn_fftn, kn_ifftn, kn_rfftn,
                                                                       kn_irfftn};
    kn_array *x = as_array(f, a[0]);
    const integers s = as_axes(f, a[1]);
    integers axes = as_axes(f, a[2]);
    if (s.items && !axes.items) {
        axes = (integers){s.count, formula_memory(f, (size_t)s.count + 1, sizeof(int64_t))};
        for (int i = 0; axes.items && i < s.count; i++) axes.items[i] = i - s.count;
    }
    if (f->status != KN_OK || (s.items && s.count != axes.count))
        return value_refused(f, a[1], "one length for each axis");
    return formula_result(f, transforms[f->called->variant](f->scope, x, axes.count, axes.items,
                                                            KN_FFTN(.s = s.items, .norm = as_norm(f, a[3]))));
}

static value run_fftfreq(formula *f, const value *a) {
    const int64_t n = as_integer(f, a[0]);
    const double spacing = as_real(f, a[1]);
    return formula_result(f, (f->called->variant ? kn_rfftfreq : kn_fftfreq)(f->scope, f->device,
                                                                             as_dtype(f, a[2]), n, spacing));
}

static value run_fftshift(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]);
    const integers axes = as_axes(f, a[1]);
    return formula_result(
        f, (f->called->variant ? kn_ifftshift : kn_fftshift)(f->scope, x, axes.count, axes.items));
}

#define ALONG_AXIS "x, n=None, axis=-1, norm=None", run_along_axis
#define ALONG_AXES "x, s=None, axes=None, norm=None", run_along_axes
const function fft_functions[] = {
    {"fft", ALONG_AXIS, 0},
    {"ifft", ALONG_AXIS, 1},
    {"rfft", ALONG_AXIS, 2},
    {"irfft", ALONG_AXIS, 3},
    {"hfft", ALONG_AXIS, 4},
    {"ihfft", ALONG_AXIS, 5},
    {"fftn", ALONG_AXES, 0},
    {"ifftn", ALONG_AXES, 1},
    {"rfftn", ALONG_AXES, 2},
    {"irfftn", ALONG_AXES, 3},
    {"fftfreq", "n, d=1, dtype=None", run_fftfreq, 0},
    {"rfftfreq", "n, d=1, dtype=None", run_fftfreq, 1},
    {"fftshift", "x, axes=None", run_fftshift, 0},
    {"ifftshift", "x, axes=None", run_fftshift, 1},
    {0},
};
