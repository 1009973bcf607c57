/* A name that only the host knows, or a misused tile, gives one message on every device. What C allows
 * passes. */
#include "support_kernels.h"

#define HOST_SCALE 2

// clang-format off
KN_KERNEL(uses_a_macro, (KN_INOUT(float, x)), KN_FOR_THREADS(i, 1) x[i] *= HOST_SCALE;)
KN_KERNEL(uses_libm, (KN_INOUT(float, x)), KN_FOR_THREADS(i, 1) x[i] = expf(x[i]);)
KN_KERNEL(loads_a_product, (KN_INOUT(float, x)),
    KN_PRODUCT(float, sums, 1, 1);
    KN_LOAD(sums, x, kn_row_major(1, 1), 0, 0);
)
// clang-format on

TEST(a_kernel_in_c_is_refused_before_any_device_runs_it) {
    kn_array *x = VECTOR(KN_FLOAT32, 1);
    assert_status(uses_a_macro_launch(KN_LAUNCH(.grid = {1}), x), KN_ERROR_COMPILE,
                  "HOST_SCALE is not declared");
    assert_status(uses_libm_launch(KN_LAUNCH(.grid = {1}), x), KN_ERROR_COMPILE,
                  "expf is the host's; every device has kn_exp_f32");
    assert_status(loads_a_product_launch(KN_LAUNCH(.grid = {1}), x), KN_ERROR_COMPILE,
                  "sums is a product, but KN_LOAD needs a tile there");
    assert_values(x, 1);
}

static kn_status make(const char *helpers, const char *body) {
    describe_case("%s", body);
    kn_kernel *kernel = NULL;
    const kn_status status = kn_kernel_new("named", "KN_INOUT(float, x), KN_IN(float, given)", body,
                                           KN_KERNEL_OPTIONS(.helpers = helpers), &kernel);
    kn_kernel_free(kernel);
    return status;
}

TEST(each_misuse_is_named) {
    const char *const cases[][2] = {
        {"\n\nx[0] = INFINITY;", "at line 3, INFINITY is not declared"},
        {"int a = 1, b = KN_MAX(a, LIMIT);", "LIMIT is not declared"},
        {"int a = 2; x[0] = (float)a * M_PI;", "M_PI is not declared"},
        {"x[0] = (float)PI;", "PI is not declared"},
        {"x[0] = TWO * M_PI;", "M_PI is not declared"},
        {"float a = erf(1);", "kn_erf_f32"},
        {"KN_FILL(plian, 0);", "plian is not declared, but KN_FILL needs a tile"},
        {"x[0] = KN_GET(x, 0, 0);", "x is a variable, but KN_GET needs a tile"},
        {"KN_FOR_PRODUCT(plain, r, c) x[0] = 0;", "plain is a tile, but KN_FOR_PRODUCT needs a product"},
        {"KN_MULTIPLY_ADD(sums, plain, sums);", "sums is a product, but KN_MULTIPLY_ADD needs a tile"},
        {"KN_MULTIPLY_ADD(sums, KN_TRANSPOSED(sums), plain);", "KN_TRANSPOSED needs a tile"},
        {"KN_FILL(plain, KN_GET(KN_TRANSPOSED(plain), 0, 0));", "only for a factor"},
        {"KN_FOR_PRODUCT(sums, r, c) x[0] = 0; x[1] = KN_SUM(sums);", "KN_SUM is only for the body"},
        {"KN_ROWS(float, top, 8, 0); x[0] = KN_ROW(top);", "KN_ROW is only for"},
        {"KN_LOAD_QUANTIZED(plain, q5_0, x, kn_row_major(1, 32), 0, 0);", "q5_0 is not q8_0"},
        {"kn_layout all = kn_row_major(1, 1); KN_LOAD(plain, all, x, 0, 0);", "all is a layout"},
        {"KN_STORE(plain, given, kn_row_major(1, 1), 0, 0);", "given is a KN_IN"},
        {"KN_LOAD(staged, x, kn_row_major(1, 1), 0, 0);", "loaded only in the list"},
        {"KN_FOR_STAGES(loads, t, 2, KN_LOAD_EACH(plain, r, c, t)) {}", "cannot be among its loads"},
        {"KN_FOR_STAGES(loads, t, 2, KN_LOAD_EACH(staged, r, c, t)) { KN_FILL(staged, 0); }",
         "only its loads can write it"},
        {"KN_FOR_STAGES(loads, t, 2, KN_LOAD_EACH(staged, r, c, t)) {} x[0] = KN_GET(staged, 0, 0);",
         "read only in the body"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_status(
            make("#define TWO 2\n",
                 scratch_text(
                     "KN_TILE(float, plain, 8, 8); KN_PRODUCT(float, sums, 8, 8); KN_PIPELINE(loads, 2);"
                     "KN_STAGED_TILE(float, staged, 8, 8, loads); %s",
                     cases[i][0])),
            KN_ERROR_COMPILE, cases[i][1]);
}

TEST(every_form_of_declaration_is_known) {
    const char *const cases[][2] = {
        {"", "const unsigned long long a = 1, *const b = &a, c[2] = {a, *b}, (*d)[2] = &c; x[0] = (*d)[0] * "
             "1e-3f + 0x1p-8F + 'c';"},
        {"",
         "enum colour { RED, GREEN = RED + 1 } e = GREEN; enum { LAST }; enum colour f = e; x[LAST] = f;"},
        {"", "struct pair { float a, b; } p = {.a = 1}, *q = &p; struct pair r = *q; x[0] = q->a + r.b;"},
        {"", "typedef struct { int n; } box, *boxed; box b = {1}; boxed c = &b; box *d = c; x[0] = d->n;"},
        {"", "for (int i = 0, j = 2; i < j; i++) { if (i) goto done; else continue; } done: switch (1) { "
             "case 1: default:; }"},
        {"", "KN_SHARED __attribute__((aligned(16))) float a[4], b[4]; KN_GLOBAL float *__restrict p = x; /* "
             "it's */ a[0] = b[0] = *p; // M_PI"},
        {"", "kn_philox_block b = kn_philox(1, 2, 0), *c = &b; int __attribute__((unused)) n = sizeof b, m = "
             "n; x[m] = c->words[0];"},
        {"#define T float\n#define N \\\r\n 4\n", "T a[N], *b = a; T *c = b; x[0] = *c;"},
        {"", "float _a = 1, b = 2; float (c) = 3; int (d) = 0, e = 0; const float \u0394t = 2; x[d + e] = _a "
             "+ b + c + \u0394t;"},
        {"#define DECLARE(name) int name\n", "DECLARE(n) = 0; x[n] = 0;"},
        {"#define LEFT tile\n", "KN_TILE(float, tile, 1, 1); KN_FILL(LEFT, 0);"},
        {"KN_INLINE float twice(float a, KN_GLOBAL const float *b) { return a + *b; } KN_FIXED float table[] "
         "= {1, 2};",
         "x[0] = twice(table[1], x);"},
        {"KN_HELPER(int, first, (void), return 0;) KN_HELPER(int, sum, (int a, int b), int c = a, d = b; "
         "return c + d + first();)",
         "x[sum(0, 0)] = 0;"},
        {"", "KN_PRODUCT(float, p, 8, 8); KN_FOR_PRODUCT(p, r, c) if (r) x[0] = 0; else for (int i = 0; i < "
             "2; i++) { x[i] = 0; x[r] = KN_SUM(p); }"},
        {"", "KN_TILE(float, t, 1, 1); { KN_GLOBAL float *given = x; KN_STORE(t, given, kn_row_major(1, 1), "
             "0, 0); }"},
        {"#define EACH KN_FOR_PRODUCT(p, r, c)\n", "KN_PRODUCT(float, p, 8, 8); EACH KN_SUM(p) = 1;"},
        {"", "#ifdef __CUDA_ARCH__\nx[threadIdx.x] = 0;\n#endif\n"}};
    for (int i = 0; i < COUNT_OF(cases); i++) assert_ok(make(cases[i][0], cases[i][1]));
}
