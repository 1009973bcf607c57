/* Pipelines, and the loads that convert, gather, compute and unpack. */
#include "support_kernels.h"

typedef struct pipeline_case {
    kn_dtype array, tile;
    int rows, columns, stride, threads, stages;
    const char *load; /* of `box` in `turn`, which must equal a plain load at (top, left) */
    const char *top, *left;
} pipeline_case;

enum { HEIGHT = 16, WIDTH = 128, TURNS = 9 };

/* The loop runs twice, and is first left early. Each turn copies its tile out. */
static void assert_pipeline(pipeline_case p) {
    describe_case("%s into %s, %s", kn_dtype_name(p.array), kn_dtype_name(p.tile), p.load);
    const char *body = scratch_text(
        "KN_PIPELINE(loads, %1$d); KN_STAGED_TILE(%2$s, box, H, W, loads); KN_TILE(%2$s, plain, H, W);"
        "const kn_layout whole = kn_strided(%3$d, %4$d, %5$d, 1);"
        "for (int pass = 0; pass < 2; pass++)"
        "    KN_FOR_STAGES(loads, turn, TURNS, const int top = %6$s, left = %7$s; %8$s) {"
        "        if (!pass && turn == 2) break;"
        "        KN_FOR_TILE(box, r, c) got[(turn * H + r) * W + c] = (float)KN_GET(box, r, c);"
        "    }"
        "for (int turn = 0; turn < TURNS; turn++) {"
        "    KN_FOR_TILE(plain, r, c) {"
        "        const int row = r + (%6$s), column = c + (%7$s);"
        "        expected[(turn * H + r) * W + c] = kn_layout_has(whole, row, column) ? numbers[row * %5$d + "
        "column] : 0;"
        "    }"
        "}",
        p.stages, dialect_name(p.tile), p.rows, p.columns, p.stride, p.top, p.left, p.load);
    kn_array *numbers = kn_astype(s, random_array(KN_INT8, KN_INTS(p.rows, p.stride), 1, 15), KN_FLOAT32);
    kn_array *got = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(TURNS, HEIGHT, WIDTH)), *expected = kn_copy(s, got);
    assert_ok(run_block(
        scratch_text("KN_IN(%s, x), KN_IN(float, numbers), KN_OUT(float, got), KN_OUT(float, expected)",
                     dialect_name(p.array)),
        scratch_text("enum { H = %d, W = %d, TURNS = %d };", HEIGHT, WIDTH, TURNS), body, p.threads,
        KN_ARRAYS(kn_astype(s, numbers, p.array), numbers, got, expected)));
    assert_same(got, expected);
    assert_close(kn_max(s, got, NULL), 0, 15);
}

#define PLAINLY "KN_LOAD(box, x, whole, top, left)"

TEST(each_turn_sees_its_own_loads) {
    const pipeline_case cases[] = {
        {KN_BFLOAT16, KN_BFLOAT16, 100, 203, 208, 128, 3, PLAINLY, "turn * 16 - 5", "turn * 16 - 8"},
        {KN_FLOAT32, KN_FLOAT16, 100, 203, 208, 256, 2, "KN_LOAD_ROWS(box, x, whole, r, top + r, left)",
         "turn * 16 - 5", "turn * 8"},
        {KN_FLOAT32, KN_FLOAT32, 90, 200, 200, 128, 1,
         "KN_LOAD_EACH(box, r, c, kn_layout_has(whole, top + r, left + c) ? x[(top + r) * 200 + left + c] : "
         "0)",
         "turn * 11", "turn"},
        /* On sm_90, turns that the bulk copy engine cannot take, among ones that it can. */
        {KN_FLOAT16, KN_FLOAT16, 100, 200, 200, 256, 4, PLAINLY, "turn * 12", "turn * 4"},
        {KN_FLOAT16, KN_FLOAT16, 200, 128, 128, 128, 3,
         "KN_LOAD(box, x + top * 128, kn_row_major(200 - top, 128), 0, left)", "turn / 2 * 16", "0"},
        {KN_FLOAT16, KN_FLOAT16, 100, 200, 200, 384, 3, PLAINLY, "turn * 12", "turn / 2 * 3"},
        {KN_FLOAT32, KN_FLOAT32, 100, 150, 152, 128, 2, PLAINLY, "turn * 12", "turn * 4"},
        {KN_INT8, KN_INT8, 100, 300, 304, 128, 12, PLAINLY, "turn * 12", "turn * 32"},
        {KN_FLOAT8_E4M3FN, KN_FLOAT8_E4M3FN, 7, 50, 64, 128, 2, PLAINLY, "-turn", "0"},
        {KN_FLOAT64, KN_FLOAT64, 100, 150, 150, 128, 1, PLAINLY, "turn * 12", "turn * 2"},
        {KN_FLOAT16, KN_FLOAT16, 100, 151, 151, 128, 2, PLAINLY, "turn * 12", "turn"},
        {KN_INT8, KN_BFLOAT16, 200, 256, 256, 128, 3, PLAINLY, "turn * 16", "turn * 8"},
        {KN_BFLOAT16, KN_BFLOAT16, 100, 203, 208, 128, 3, "KN_LOAD_ROWS(box, x, whole, r, top + r, left)",
         "turn * 16 - 5", "turn * 16"},
        /* Without whole warp groups, sm_90 loads as sm_80 does. */
        {KN_BFLOAT16, KN_BFLOAT16, 100, 203, 208, 64, 3, PLAINLY, "turn * 16 - 5", "turn * 16 - 8"},
        {KN_FLOAT32, KN_FLOAT16, 100, 200, 200, 96, 1, PLAINLY, "turn * 9", "turn * 8"}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(3, COUNT_OF(cases), 2); i++)
        assert_pipeline(cases[i]);
}

TEST(fixed_turns_may_be_skipped_and_end_the_loop) {
    kn_array *x = kn_ones(s, NULL, KN_FLOAT32, KN_INTS(16, 16));
    assert_ok(run_block(
        "KN_INOUT(float, x)", "",
        "KN_PIPELINE(loads, 2); KN_STAGED_TILE(float, box, 16, 16, loads); KN_PRODUCT(float, sums, 16, 16);"
        "KN_FOR_STAGES(loads, turn, 9, KN_LOAD_EACH(box, r, c, turn + 1)) {"
        "    if (turn == 1) continue;"
        "    if (turn == 3) break;"
        "    KN_MULTIPLY_ADD(sums, box, box);"
        "}"
        "KN_STORE_PRODUCT(float, sums, x, kn_row_major(16, 16), 0, 0);",
        256, KN_ARRAYS(x)));
    assert_same(x, KN_FORMULA(s, "full_like(x, 16 * (1 + 9))", x));
}

TEST(a_checked_launch_finds_a_product_in_a_thread_loop) {
    if (!runs_on("cpu")) skip_because("the checked mode is the CPU's");
    const char *const statements[] = {"KN_MULTIPLY_ADD(sums, box, box)", "KN_FOLD_ROWS(total, KN_ADD, sums)"};
    for (int i = 0; i < COUNT_OF(statements); i++)
        assert_status(
            run_block(
                "KN_OUT(float, x)", "",
                scratch_text(
                    "KN_TILE(float, box, 8, 8); KN_PRODUCT(float, sums, 8, 8); KN_ROWS(float, total, 8, 0);"
                    "KN_FILL(box, 1); KN_SYNC(); KN_FOR_THREADS(i, 4) %s;",
                    statements[i]),
                32, KN_ARRAYS(VECTOR(KN_FLOAT32, 0))),
            KN_ERROR_VALUE, "a thread loop begins inside another");
}

TEST(a_tile_has_elements) {
    assert_status(run_block("KN_OUT(float, x)", "", "KN_TILE(float, box, -3, -3); KN_FILL(box, 1);", 32,
                            KN_ARRAYS(VECTOR(KN_FLOAT32, 0))),
                  KN_ERROR_COMPILE, "needs at least one row and one column");
    if (runs_on("cpu")) assert_null(strstr(kn_last_error(), "KN_DESCRIBE"));
}

TEST(a_checked_launch_knows_that_a_stage_does_not_last) {
    if (!runs_on("cpu")) skip_because("the checked mode is the CPU's");
    assert_status(
        run_block("KN_OUT(float, x)", "",
                  "KN_PIPELINE(loads, 2); KN_STAGED_TILE(float, box, 1, 1, loads);\n"
                  "KN_FOR_STAGES(loads, turn, 2, if (!turn) KN_LOAD_EACH(box, r, c, 1)) {\n"
                  "    KN_STORE(box, x, kn_row_major(1, 1), 0, 0); }",
                  32, KN_ARRAYS(VECTOR(KN_FLOAT32, 0))),
        KN_ERROR_VALUE,
        "at line 3, in block (0, 0, 0), box is staged, and is read in a turn that has not loaded it");
}

// clang-format off
KN_KERNEL(gather, (KN_IN(float, x), KN_IN(int32_t, which), KN_OUT(float, out)),
    KN_TILE(float, rows, 4, 4);
    KN_LOAD_ROWS(rows, x, kn_row_major(3, 4), r, which[r], 0);
    KN_SYNC();
    KN_STORE(rows, out, kn_row_major(4, 4), 0, 0);
)
// clang-format on

TEST(rows_are_gathered_and_those_that_do_not_exist_are_zeros) {
    kn_array *out = kn_ones(s, NULL, KN_FLOAT32, KN_INTS(4, 4));
    assert_ok(gather_launch(KN_LAUNCH(.grid = {1}, .checked = runs_on("cpu")),
                            counting(KN_FLOAT32, KN_INTS(3, 4)), VECTOR(KN_INT32, 2, -1, 0, 3), out));
    assert_values(out, 8, 9, 10, 11, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0);
}

TEST(quantised_blocks_unpack_as_the_library_has_them) {
    const struct {
        const char *format;
        int bytes; /* of 256 elements */
    } cases[] = {{"q4_k", 144}, {"q8_0", 272}, {"q4_0", 144}, {"q6_k", 210}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(4, 4, 1); i++) {
        describe_case("%s", cases[i].format);
        /* No float16 with this bit clear in its upper byte is infinite. */
        kn_array *drawn = random_array(KN_UINT8, KN_INTS(3, 2 * (int64_t)cases[i].bytes), 0, 255);
        kn_array *packed =
            KN_FORMULA(s, "where(arange(shape(drawn)[1]) % 2 == 1, drawn & 251, drawn)", drawn);
        kn_array *out = kn_ones(s, NULL, KN_FLOAT32, KN_INTS(4, 512));
        assert_ok(run_block("KN_IN(uint8_t, packed), KN_OUT(float, out)", "",
                            scratch_text("KN_PIPELINE(loads, 2); KN_STAGED_TILE(float, box, 4, 96, loads);"
                                         "KN_FOR_STAGES(loads, turn, 6, KN_LOAD_QUANTIZED(box, %s, packed, "
                                         "kn_row_major(3, 512), 0, 96 * turn)) {"
                                         "    KN_STORE(box, out, kn_row_major(4, 512), 0, 96 * turn); }",
                                         cases[i].format),
                            128, KN_ARRAYS(packed, out)));
        kn_array *values =
            kn_dequantize(s, kn_quantized_from_bytes(s, packed, kn_quantization_from_name(cases[i].format)));
        assert_same(out, KN_FORMULA(s, "pad(values, [[0, 1], [0, 0]])", values));
    }
}
