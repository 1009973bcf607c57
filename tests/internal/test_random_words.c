/* Philox's known answers, and the floats made from extreme words, on the device that KILN_DEVICE chooses. */
#include "random/draw.h"

#define random_bits test_random_bits /* the harness has a function of the same name */
#include "support_random.h"

static kn_array *words_at(random_stream from, kn_dtype dtype, int64_t count) {
    BEGIN_CALL(s, "words");
    kn_device *device = NULL;
    call_device(c, &device);
    return call_result(
        c, call_hold(c, node_draw(device, dtype, &(shape){1, {count}}, SAMPLER_BITS, from, 0, NULL)));
}

/* A line holds the counter's four words, the key's two, and the block's four. */
static void check_known_answer(char *line, bool also_amid_many) {
    uint64_t w[10];
    for (int i = 0; i < COUNT_OF(w); i++) w[i] = strtoull(line, &line, 16);
    const random_stream from = {w[4] | w[5] << 32, w[0] | w[1] << 32, w[2] | w[3] << 32};
    assert_values(words_at(from, KN_UINT32, 4), (double)w[6], (double)w[7], (double)w[8], (double)w[9]);
    const uint64_t *pairs = bytes_of(words_at(from, KN_UINT64, 2));
    assert_true(pairs[0] == (w[6] | w[7] << 32) && pairs[1] == (w[8] | w[9] << 32));
    if (!also_amid_many) return;

    /* The same block from the midst of a draw that is long enough for the vector loops and packed stores. */
    enum { BLOCKS = 1 << 16, BEFORE = 1001 };
    const random_stream earlier = {from.key, from.start - BEFORE, from.domain};
    const uint32_t *many = bytes_of(words_at(earlier, KN_UINT32, 4 * (int64_t)BLOCKS));
    for (int i = 0; i < 4; i++) assert_int_equal(many[4 * BEFORE + i], w[6 + i]);
}

TEST(random123s_known_answers) {
    FILE *file = fopen(data_path("rng/philox4x32_10_kat.txt"), "r");
    if (!file) fail_because("cannot open the known answers");
    char line[256];
    int count = 0;
    while (fgets(line, sizeof line, file)) {
        if (*line == '#' || *line == '\n') continue;
        describe_case("%s", line);
        check_known_answer(line, count < case_count(1000, 1000, 3));
        count++;
    }
    fclose(file);
    assert_true(count >= 3);
}

/* All zeros, all ones, and the two words on either side of the middle. A type of 0 asks for normals. */
static kn_array *from_extreme_words(kn_dtype word, kn_dtype uniform_type) {
    const long double top = highest_of(word), middle = (top + 1) / 2;
    BEGIN_CALL(s, "extremes");
    node *bits = call_operand(c, array_of_numbers(word, KN_INTS(4), (number[]){0, top, middle - 1, middle}));
    return call_result(c, uniform_type ? converted(c, unit_interval(c, bits, uniform_type), uniform_type)
                                       : normal_from_bits(c, bits));
}

TEST(extreme_words_give_uniforms_below_one) {
    for (kn_dtype t = KN_FLOAT16; t <= KN_FLOAT64; t++) {
        const double gap = (double)spacing_at(t, 0.5);
        assert_values(from_extreme_words(t == KN_FLOAT64 ? KN_UINT64 : KN_UINT32, t), 0, 1 - gap, 0.5 - gap,
                      0.5);
    }
}

/* The quantiles of 2^-33 and of 2^-65. */
TEST(extreme_words_give_finite_normals) {
    assert_close(from_extreme_words(KN_UINT32, KN_DEFAULT_DTYPE), 1e-6, -6.33795775, 6.33795775, 0, 0);
    assert_close(from_extreme_words(KN_UINT64, KN_DEFAULT_DTYPE), 1e-14, -9.155293772686072,
                 9.155293772686072, 0, 0);
}

/* Where a search of KEY's stream found them. */
static const uint64_t all_zeros_at = 4564243283, all_ones_at = 8213683855;

TEST(whole_draws_from_extreme_words_are_finite_and_in_range) {
    static const struct {
        scalar_draw draw;
        double from_zeros, from_ones;
    } cases[] = {{{KN_BITS, KN_UINT32, {0}}, 0, UINT32_MAX},
                 {{KN_UNIFORM, KN_FLOAT32, {1, 2}}, 1, 2 - 0x1p-23},
                 {{KN_UNIFORM, KN_FLOAT16, {0, 1}}, 0, 1 - 0x1p-11},
                 {{KN_EXPONENTIAL, KN_FLOAT32, {1}}, 33 * M_LN2, 0},
                 {{KN_CAUCHY, KN_FLOAT32, {0, 1}}, -0x1p33 / M_PI, 0x1p33 / M_PI}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const scalar_draw d = cases[i].draw;
        const double tolerance = d.kind <= KN_UNIFORM ? 0 : 1e-6;
        describe_case("%s", name_of(d));
        assert_close(drawn_on(NULL, d, KN_INTS(1), kn_key_skip(KEY, all_zeros_at)), tolerance,
                     cases[i].from_zeros);
        assert_close(drawn_on(NULL, d, KN_INTS(1), kn_key_skip(KEY, all_ones_at)), tolerance,
                     cases[i].from_ones);
    }
}
