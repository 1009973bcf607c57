/* Doubles to and from decimal text. One multiplication by a 64-bit power of ten nearly always decides how a
 * number rounds. Where its error might matter, the C library decides. */
#include "io/decimal.h"

#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_POWER = 343,
    WORD_DIGITS = 19,     /* as many as always fit in 64 bits */
    DECIDING_DIGITS = 768 /* no midpoint between two doubles has more */
};

typedef unsigned __int128 uint128;

/* bits * 2^exponent, with the top bit set. */
typedef struct wide_float {
    uint64_t bits;
    int exponent;
} wide_float;

static wide_float powers_of_ten[2 * LARGEST_POWER + 1]; /* rounded down */

static void fill_powers(void) {
    for (int step = -1; step <= 1; step += 2) {
        uint128 bits = (uint128)1 << 123;
        for (int power = 0, exponent = -123; abs(power) <= LARGEST_POWER; power += step) {
            powers_of_ten[LARGEST_POWER + power] = (wide_float){(uint64_t)(bits >> 60), exponent + 60};
            if (step > 0) bits *= 10;
            else bits = (bits << 4) / 10, exponent -= 4;
            while (bits >> 124) bits >>= 1, exponent++;
        }
    }
}

fenv_t decimal_begin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_powers);
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

/* whole * 10^power, which is not 0. The bits are too low by less than 5. */
static inline wide_float scaled(uint64_t whole, int power) {
    const wide_float factor = powers_of_ten[LARGEST_POWER + power];
    const int zeros = __builtin_clzll(whole);
    const uint64_t high = (uint64_t)((uint128)(whole << zeros) * factor.bits >> 64);
    const int spare = !(high >> 63);
    return (wide_float){high << spare, factor.exponent + 64 - zeros - spare};
}

/* The double nearest to digits * 10^power, if that is certain. `is_cut`: more digits followed these 19. */
static inline bool round_quickly(uint64_t digits, int64_t power, bool is_cut, double *out) {
    enum { DROPPED_BITS = 11, HALF = 1 << (DROPPED_BITS - 1), BIAS = 1023 + 63 };
    if (!digits) return *out = 0, true;
    if (power < -LARGEST_POWER || power > LARGEST_POWER) return false;
    const wide_float x = scaled(digits, (int)power);
    const unsigned dropped = x.bits & (2 * HALF - 1), error = is_cut ? 5 + 32 : 5;
    if (HALF - dropped <= error || x.exponent + BIAS < 1 || x.exponent + BIAS > 2046) return false;
    /* The leading bit adds one to the exponent's field, and so does a carry out of the rounding. */
    const uint64_t bits =
        ((uint64_t)(x.exponent + BIAS - 1) << 52) + (x.bits >> DROPPED_BITS) + (dropped > HALF);
    memcpy(out, &bits, sizeof bits);
    return true;
}

/* The digits from `at` to `end`, less any point, times 10^power. strtod never sees a point, which is the
 * locale's. */
static double round_carefully(const char *at, const char *end, int64_t power) {
    char kept[DECIDING_DIGITS + DECIMAL_ROOM];
    int count = 0;
    uint64_t leading = 0;
    bool has_more = false;
    for (; at < end; at++) {
        if (*at == '.' || (*at == '0' && !count)) continue;
        if (count < WORD_DIGITS) leading = 10 * leading + (uint64_t)(*at - '0');
        if (count < DECIDING_DIGITS) kept[count++] = *at;
        else power++, has_more |= *at != '0';
    }
    double x = 0;
    if (round_quickly(leading, power + max_i64(count - WORD_DIGITS, 0), count > WORD_DIGITS, &x)) return x;
    snprintf(kept + count, DECIMAL_ROOM, "%de%" PRId64, has_more, power - 1);
    return strtod(kept, NULL);
}

static inline const char *append_digits(const char *at, uint64_t *digits) {
    static const uint32_t factors[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int count = 8; count == 8; at += count) {
        uint64_t value = 0;
        count = leading_digits(at, &value);
        *digits = *digits * factors[count] + value;
    }
    return at;
}

static inline const char *read_exponent(const char *at, int64_t *power) {
    if ((*at | ' ') != 'e' && (*at | ' ') != 'd') return at;
    const bool is_negative = *++at == '-';
    at += is_negative || *at == '+';
    if (!is_digit(*at)) return NULL;
    int64_t written = 0;
    for (; is_digit(*at); at++) written = min_i64(10 * written + (*at - '0'), INT64_MAX / 16);
    *power += is_negative ? -written : written;
    return at;
}

static const char *read_word(const char *at, double *out) {
    const char *end = after_word(at, "nan");
    *out = end ? NAN : INFINITY;
    if (!end) end = after_word(at, "infinity");
    return end ? end : after_word(at, "inf");
}

const char *decimal_read(const char *at, double *out) {
    const uint64_t sign = (uint64_t)(*at == '-') << 63;
    const char *first = at + ((*at == '-') | (*at == '+'));
    uint64_t digits = 0, bits = 0;
    const char *point = first;
    for (; is_digit(*point); point++) digits = 10 * digits + (uint64_t)(*point - '0'); /* seldom many */
    const char *last = *point == '.' ? append_digits(point + 1, &digits) : point;
    const int64_t count = last - first - (*point == '.');
    int64_t power = point - first - count;
    double x = 0;
    at = count ? read_exponent(last, &power) : read_word(first, &x);
    if (count && (count > WORD_DIGITS || !round_quickly(digits, power, false, &x)))
        x = round_carefully(first, last, power);
    memcpy(&bits, &x, sizeof bits);
    bits |= sign; /* a branch here would be mispredicted */
    memcpy(out, &bits, sizeof bits);
    return at;
}

char *decimal_write_whole(char *out, uint64_t x) {
    char digits[WORD_DIGITS + 1], *end = digits + sizeof digits, *first = end;
    do *--first = (char)('0' + x % 10);
    while (x /= 10);
    return mempcpy(out, first, (size_t)(end - first));
}

/* Digits that, times 10^power, read back as x: up to 15 wherever those do. */
static uint64_t identifying_digits(double x, int *power) {
    int exponent = 0;
    const uint64_t whole = (uint64_t)ldexp(frexp(x, &exponent), 53);
    for (*power = (int)floor(log10(x)) - 14;; --*power) {
        const wide_float exact = scaled(whole, -*power);
        const uint64_t digits = ((exact.bits >> (52 - exponent - exact.exponent)) + 1) / 2;
        double back = 0;
        if (digits > UINT64_C(100000000000000000) ||
            (round_quickly(digits, *power, false, &back) && back == x))
            return digits;
    }
}

char *decimal_write(char *out, double x) {
    if (isnan(x)) return mempcpy(out, "nan", 3);
    if (signbit(x)) *out++ = '-', x = -x;
    if (isinf(x)) return mempcpy(out, "inf", 3);
    if (x < 1e15 && x == (double)(int64_t)x) return decimal_write_whole(out, (uint64_t)x);
    int power = 0;
    uint64_t digits = identifying_digits(x, &power);
    while (digits % 10 == 0) digits /= 10, power++;
    char *end = decimal_write_whole(out + 1, digits);
    const int places = (int)(end - out) - 2;
    out[0] = out[1], out[1] = '.';
    end -= !places, power += places;
    if (!power) return end;
    *end++ = 'e';
    if (power < 0) *end++ = '-';
    return decimal_write_whole(end, (uint64_t)abs(power));
}
