/* What is frozen across releases and devices. The values follow from the layout in docs/random.md, and were
 * worked out apart from Kiln. */
#include "support_random.h"

#include <pthread.h>

#define assert_words(x, ...) \
    assert_numbers(x, 0, KN_COUNT(number, __VA_ARGS__), KN_ITEMS(number, __VA_ARGS__))

TEST(bits_are_pinned) {
    kn_array *narrow = DRAW(KN_DEFAULT_DTYPE, 6, KN_BITS), *wide = DRAW(KN_UINT64, 6, KN_BITS);
    kn_array *carried = kn_random(s, NULL, KN_UINT32, KN_INTS(6), KN_DISTRIBUTION(KN_BITS),
                                  kn_key_skip(KEY, (UINT64_C(1) << 34) - 3));
    assert_ok(kn_eval(KN_ARRAYS(narrow, wide, carried)));
    assert_dtype(narrow, KN_UINT32);
    assert_words(narrow, 0x9a8b6b73, 0x44c09046, 0xfc0ea9b9, 0x15668c92, 0x58a614ef, 0x6f96c472);
    assert_words(wide, 0x44c090469a8b6b73, 0x15668c92fc0ea9b9, 0x6f96c47258a614ef, 0x76c3f054e5dc8aa2,
                 0x0c9e56ed9344ce52, 0x12a8996ad49f7443);
    assert_words(carried, 0xca4d1a14, 0xdb4df9f2, 0x5b642cf9, 0x48ef3da5, 0x13bf1a18, 0x870cafda);
}

static kn_array *in_units(kn_dtype dtype, double unit) {
    return kn_divide(s, kn_astype(s, DRAW(dtype, 6, KN_UNIFORM), KN_FLOAT64), kn_float(s, unit));
}

TEST(uniforms_are_pinned) {
    kn_array *x[] = {in_units(KN_FLOAT64, 0x1p-53), in_units(KN_FLOAT32, 0x1p-24),
                     in_units(KN_FLOAT16, 0x1p-11), in_units(KN_BFLOAT16, 0x1p-8),
                     DRAW(KN_FLOAT32, 6, KN_UNIFORM, kn_int(s, -3), kn_int(s, 7))};
    assert_ok(kn_eval(COUNT_OF(x), x));
    assert_values(x[0], 2419003038585197., 752966057296341., 3926186611381442., 4178685529471889.,
                  443974488844441., 656490807071726.);
    assert_values(x[1], 10128235, 4505744, 16518825, 1402508, 5809684, 7313092);
    assert_values(x[2], 1236, 550, 2016, 171, 709, 892);
    assert_values(x[3], 154, 68, 252, 21, 88, 111);
    double *scaled = doubles_of(x[1]);
    for (int i = 0; i < 6; i++) scaled[i] = (double)(float)(scaled[i] * 0x1p-24 * 10) - 3; /* two roundings */
    assert_doubles(x[4], 0, 6, scaled);
}

/* Ranges just over half of a word's reject every other try. */
TEST(integers_are_pinned_with_their_retries) {
    kn_array *zero = kn_int(s, 0);
    kn_array *x[] = {DRAW(KN_INT8, 6, KN_INTEGERS, kn_int(s, -50), kn_int(s, 50)),
                     DRAW(KN_INT64, 6, KN_INTEGERS_INCLUSIVE, kn_int(s, 1), kn_int(s, 6)),
                     DRAW(KN_UINT32, 6, KN_INTEGERS_INCLUSIVE, zero, kn_int(s, INT64_C(1) << 31)),
                     DRAW(KN_UINT64, 6, KN_INTEGERS_INCLUSIVE, zero, kn_uint(s, UINT64_C(1) << 63))};
    assert_ok(kn_eval(COUNT_OF(x), x));
    assert_values(x[0], 10, -24, 48, -42, -16, -7);
    assert_values(x[1], 2, 1, 3, 3, 1, 1);
    assert_values(x[2], 1111023129, 1066517358, 1501201348, 1578852595, 743639671, 1076796473);
    assert_words(x[3], 2477059111511242169, 771037242671453404, 4020415090054597239, 2724808098858498593,
                 2793586237406937590, 672246586441447969);
}

TEST(a_permutation_is_pinned) { assert_values(kn_permutation(s, NULL, 6, KEY), 4, 5, 1, 0, 2, 3); }

TEST(keys_are_pinned) {
    assert_int_equal(KEY.bits, 2024);
    assert_int_equal(kn_key_split(KEY, 0).bits, 0x2fb0945226bfa7a0);
    assert_int_equal(kn_key_split(KEY, UINT64_C(1) << 40).bits, 0x62de61a6d021ad50);
    assert_int_equal(kn_key_fold_in(KEY, 0).bits, 0xe01eee032b42aa88);
    assert_int_equal(kn_key_fold_in(KEY, 7).bits, 0xc3f8491f9028c41e);
    const kn_key skipped = kn_key_skip(kn_key_skip(KEY, 5), 6), child = kn_key_split(skipped, 0);
    assert_true(skipped.bits == KEY.bits && skipped.offset == 11);
    assert_true(child.bits == kn_key_split(KEY, 0).bits && child.offset == 0);
}

/* Seed 2024, after three keys. */
static const char format_1[] = "KILNRNG\1"
                               "\xe8\7\0\0\0\0\0\0"
                               "\3\0\0\0\0\0\0\0";

TEST(a_generator_saves_format_1) {
    kn_generator *generator = NULL;
    assert_ok(kn_generator_new(KEY, &generator));
    assert_int_equal(kn_generator_next(generator).bits, 0x2fb0945226bfa7a0);
    assert_int_equal(kn_generator_next(generator).bits, 0xb678c22dc914140c);
    assert_int_equal(kn_generator_next(generator).bits, 0xd428edb1e79a2df1);
    char saved[KN_GENERATOR_STATE_BYTES];
    assert_status(kn_generator_save(generator, saved, sizeof saved - 1), KN_ERROR_VALUE, "takes 24 bytes");
    assert_ok(kn_generator_save(generator, saved, sizeof saved));
    assert_memory_equal(saved, format_1, sizeof saved);
    kn_generator_free(generator);
}

TEST(format_1_still_opens) {
    kn_generator *generator = NULL;
    assert_ok(kn_generator_restore(format_1, sizeof format_1 - 1, &generator));
    assert_int_equal(kn_generator_next(generator).bits, 0x29f5da70faf07666);
    kn_generator_free(generator);
}

TEST(a_damaged_state_is_refused) {
    kn_generator *generator = NULL;
    for (size_t size = 0; size <= sizeof format_1; size++)
        if (size != KN_GENERATOR_STATE_BYTES)
            assert_status(kn_generator_restore(format_1, size, &generator), KN_ERROR_FORMAT,
                          "generator_restore");
    char saved[KN_GENERATOR_STATE_BYTES];
    memcpy(saved, format_1, sizeof saved);
    saved[7] = 2;
    assert_status(kn_generator_restore(saved, sizeof saved, &generator), KN_ERROR_FORMAT, "has format 2");
    saved[0] = 'X';
    assert_status(kn_generator_restore(saved, sizeof saved, &generator), KN_ERROR_FORMAT, "not a saved");
    assert_null(generator);
}

enum { THREADS = 4, KEYS_EACH = 20000 };

typedef struct taker {
    kn_generator *generator;
    uint64_t total;
} taker;

static void *take_keys(void *context) {
    taker *t = context;
    for (int i = 0; i < KEYS_EACH; i++) t->total += kn_generator_next(t->generator).bits;
    return NULL;
}

TEST(threads_that_share_a_generator_get_each_key_once) {
    kn_generator *generator = NULL;
    assert_ok(kn_generator_new(KEY, &generator));
    pthread_t threads[THREADS];
    taker takers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        takers[i] = (taker){generator, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, take_keys, &takers[i]), 0);
    }
    uint64_t difference = 0;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL), difference += takers[i].total;
    for (int i = 0; i < THREADS * KEYS_EACH; i++) difference -= kn_key_split(KEY, (uint64_t)i).bits;
    assert_int_equal(difference, 0);
    kn_generator_free(generator);
}
