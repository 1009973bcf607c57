/* Floats as text. The C library finds the digits, but never writes or reads the point, which is the locale's.
 */
#include "io/print_number.h"

#include "base/half.h"
#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 17 };

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

static double rounded_to(kn_dtype dtype, double x) {
    if (dtype == KN_FLOAT16) return float_from_float16(float16_from_float((float)x));
    if (dtype == KN_BFLOAT16) return float_from_bfloat16(bfloat16_from_float((float)x));
    return dtype == KN_FLOAT32 ? (float)x : x;
}

static decimal rounded_decimal(double magnitude, bool is_scientific, int places) {
    char written[NUMBER_ROOM];
    snprintf(written, sizeof written, is_scientific ? "%.*e" : "%.*f", places, magnitude);
    decimal d = {0, -places};
    const char *at = written;
    for (; *at && *at != 'e'; at++)
        if (is_digit(*at)) d.digits = 10 * d.digits + (uint64_t)(*at - '0');
    if (*at) d.exponent += (int)strtol(at + 1, NULL, 10);
    return d;
}

static bool reads_back(decimal d, double magnitude, kn_dtype dtype) {
    char written[NUMBER_ROOM];
    snprintf(written, sizeof written, "%" PRIu64 "e%d", d.digits, d.exponent);
    return rounded_to(dtype, dtype == KN_FLOAT64 ? strtod(written, NULL) : strtof(written, NULL)) ==
           magnitude;
}

static decimal shortest_decimal(double magnitude, kn_dtype dtype) {
    int binary_exponent = 0;
    /* Above a power of two the floats are further apart, so a decimal that is not the nearest may do. */
    const bool is_power_of_two = frexp(magnitude, &binary_exponent) == 0.5;
    for (int places = 0;; places++) {
        decimal d = rounded_decimal(magnitude, true, places);
        if (places + 1 == MOST_DIGITS || reads_back(d, magnitude, dtype)) return d;
        d.digits++;
        if (is_power_of_two && reads_back(d, magnitude, dtype)) return d;
    }
}

/* A finite number's text, without its point. */
typedef struct parts {
    char whole[24], fraction[24];
    int exponent;
} parts;

static parts spelled(decimal d, const char *sign, bool is_scientific) {
    while (d.digits && d.digits % 10 == 0) d.digits /= 10, d.exponent++;
    if (!d.digits) d.exponent = 0;
    char digits[21];
    const int count = snprintf(digits, sizeof digits, "%" PRIu64, d.digits);
    const int before_point = is_scientific ? 1 : count + d.exponent;
    parts p = {.exponent = count + d.exponent - before_point};
    char *whole = stpcpy(p.whole, sign), *fraction = p.fraction;
    if (before_point <= 0) *whole = '0';
    for (int i = before_point < 0 ? before_point : 0; i < count || i < before_point; i++)
        *(i < before_point ? whole++ : fraction++) = (char)(i >= 0 && i < count ? digits[i] : '0');
    return p;
}

static const char *sign_of(double value, bool always_signed) {
    return signbit(value) && !isnan(value) ? "-" : always_signed ? "+" : "";
}

/* The shortest spelling, unless that has more digits after the point than the precision allows. */
static parts parts_of(const real_format *format, double value) {
    const char *sign = sign_of(value, format->always_signed);
    const parts p = spelled(shortest_decimal(fabs(value), format->dtype), sign, format->is_scientific);
    if (format->precision < 0 || (int)strlen(p.fraction) <= format->precision) return p;
    return spelled(rounded_decimal(fabs(value), format->is_scientific, format->precision), sign,
                   format->is_scientific);
}

/* From here on, positional notation would show digits that the type does not have. */
static double scientific_from(kn_dtype dtype, double for_float64) {
    return dtype == KN_FLOAT64 ? for_float64 : dtype == KN_FLOAT32 ? 1e6 : 1e3;
}

static int width_after_point(const real_format *format) {
    return format->right + (format->is_scientific ? 2 + format->exponent_digits : 0);
}

void real_format_fit(real_format *format, const double *values, int64_t count, int stride) {
    double least = INFINITY, greatest = 0;
    int widest_word = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i * stride];
        if (!isfinite(value))
            widest_word = (int)max_i64(widest_word, 3 + (int)strlen(sign_of(value, format->always_signed)));
        else if (value != 0) least = fmin(least, fabs(value)), greatest = fmax(greatest, fabs(value));
    }
    format->is_scientific = greatest >= scientific_from(format->dtype, 1e8) ||
                            least < rounded_to(format->dtype, 1e-4) ||
                            rounded_to(format->dtype, greatest / least) > 1e3;
    format->left = format->right = 0, format->exponent_digits = 2;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i * stride])) continue;
        const parts p = parts_of(format, values[i * stride]);
        format->left = (int)max_i64(format->left, (int)strlen(p.whole));
        format->right = (int)max_i64(format->right, (int)strlen(p.fraction));
        if (abs(p.exponent) >= 100) format->exponent_digits = 3;
    }
    format->left = (int)max_i64(format->left, widest_word - 1 - width_after_point(format));
}

void real_format_apply(const real_format *format, double value, const char *suffix, char out[NUMBER_ROOM]) {
    if (!isfinite(value)) {
        const int width = format->left + 1 + width_after_point(format);
        snprintf(out, NUMBER_ROOM, "%*s%s%s", width - 3, sign_of(value, format->always_signed),
                 isnan(value) ? "nan" : "inf", suffix);
        return;
    }
    parts p = parts_of(format, value);
    if (!format->is_scientific) {
        snprintf(out, NUMBER_ROOM, "%*s.%s%s%*s", format->left, p.whole, p.fraction, suffix,
                 format->right - (int)strlen(p.fraction), "");
        return;
    }
    /* Here every number has as many digits, so a short one goes on with its true digits. */
    if ((int)strlen(p.fraction) < format->right)
        p = spelled(rounded_decimal(fabs(value), true, format->right), sign_of(value, format->always_signed),
                    true);
    for (int i = (int)strlen(p.fraction); i < format->right; i++) p.fraction[i] = '0';
    snprintf(out, NUMBER_ROOM, "%*s.%se%+0*d%s", format->left, p.whole, p.fraction,
             format->exponent_digits + 1, p.exponent, suffix);
}

void format_lone_real(double value, kn_dtype dtype, bool always_signed, const char *after_whole_number,
                      char out[NUMBER_ROOM]) {
    if (!isfinite(value)) {
        snprintf(out, NUMBER_ROOM, "%s%s", sign_of(value, always_signed), isnan(value) ? "nan" : "inf");
        return;
    }
    const bool is_scientific =
        value != 0 && (fabs(value) < 1e-4 || fabs(value) >= scientific_from(dtype, 1e16));
    const parts p =
        spelled(shortest_decimal(fabs(value), dtype), sign_of(value, always_signed), is_scientific);
    if (is_scientific)
        snprintf(out, NUMBER_ROOM, "%s%s%se%+03d", p.whole, *p.fraction ? "." : "", p.fraction, p.exponent);
    else snprintf(out, NUMBER_ROOM, "%s%s%s", p.whole, *p.fraction ? "." : after_whole_number, p.fraction);
}
