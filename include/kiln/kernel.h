/* Kernels of your own, written once and launched, type-checked, on any device. docs/kernels.md is the
 * tutorial, and docs/dialect.md lists what a body may use.
 *
 *   KN_KERNEL(saxpy, (KN_VALUE(float, a), KN_IN(float, x), KN_INOUT(float, y), KN_VALUE(int64_t, n)),
 *       KN_FOR_THREADS(i, 1024) {
 *           int64_t at = KN_BLOCK_X * 1024 + i;
 *           if (at < n) y[at] += a * x[at];
 *       }
 *   )
 *   kn_status status = saxpy_launch(KN_LAUNCH(.grid = {(n + 1023) / 1024}), 2, x, y, n);
 */
#ifndef KILN_KERNEL_H
#define KILN_KERNEL_H

#include <kiln/kiln.h>

/* clang-format off */
#include <kiln/dialect/cpu_half.h>
#include <kiln/dialect/cpu.h>
#include <kiln/dialect/philox.h>
#include <kiln/dialect/float8.h>
#include <kiln/dialect/common.h>
#include <kiln/dialect/atomics.h>
#include <kiln/dialect/warps.h>
#include <kiln/dialect/elements.h>
#include <kiln/dialect/tiles.h>
#include <kiln/dialect/quantized.h>
#include <kiln/dialect/products.h>
#include <kiln/dialect/accumulators.h>
#include <kiln/dialect/plain_tiles.h>
#include <kiln/dialect/cpu_tiles.h>
/* clang-format on */

/* A scalar in place of an array would crash, and a pointer of another type would misread. Compilers before
 * gcc 14 only warn of them. */
#ifndef __cplusplus
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#endif

typedef struct kn_kernel kn_kernel;

typedef struct kn_launch_options {
    size_t size KN_ZERO;
    /* How many of the grid's extents are given; the others are 1. If it is 0, they are the first and any
     * later ones that are not 0. KN_LAUNCH counts those in the braces. */
    int grid_axes KN_ZERO;
    int64_t grid[3] KN_ZERO; /* blocks: at most 2^31 - 1, 65,535 and 65,535. An empty grid launches nothing */
    /* Threads, at most 1,024 in all. An extent of 0 is 1, and all three 0 are 256. */
    int64_t block[3] KN_ZERO;
    size_t shared_bytes KN_ZERO; /* for KN_DYNAMIC_SHARED */
    kn_device *device KN_ZERO;   /* for a kernel that takes no array */
    /* On the CPU, runs the kernel slowly, twice, and fails if it breaks the dialect's rules. KILN_CHECK=1
     * does that for every launch there. */
    bool checked KN_ZERO;
    /* Other values for KN_CONSTANTs, as in "ROWS=64, STAGES=3". Each choice is a build of its own, which on
     * the CPU needs a C compiler. */
    const char *constants KN_ZERO;
    /* In place of all the above, ways to launch that end with NULL. The first launch with these ways and
     * these shapes times them on copies, and the fastest is remembered, on disk too. One that fails, or whose
     * results differ in any bit from those of the first that works, is passed over. */
    const struct kn_launch_options *const *candidates KN_ZERO;
} kn_launch_options;
#define KN_FASTEST(...)                                                                          \
    KN_OPTIONS(kn_launch_options, .candidates = KN_ITEMS(const kn_launch_options *, __VA_ARGS__, \
                                                         (const kn_launch_options *)NULL))
#define KN_LAUNCH(...) KN_OPTIONS(kn_launch_options, .grid_axes = kn_grid_axes_in(#__VA_ARGS__), __VA_ARGS__)

/* The most shared memory that a block may have, static and dynamic together; 0 if the device cannot open. */
KN_API size_t kn_shared_limit(kn_device *device);

/* Kernels from text */

typedef enum kn_language {
    KN_PORTABLE = 0, /* the body of a KN_KERNEL. On the CPU it needs a C compiler: cc, or KILN_CC */
    KN_CUDA_C = 1,   /* a whole file, whose kernel is extern "C" */
    KN_PTX = 2,
    KN_CUBIN = 3,
    KN_OPENCL_C = 4 /* a whole file. A last, undeclared __local parameter gets the dynamic shared memory */
} kn_language;

typedef struct kn_kernel_options {
    size_t size KN_ZERO;
    kn_language language KN_ZERO;
    const char *helpers KN_ZERO; /* what stands before a portable body: KN_HELPER, KN_CONSTANT, #define */
    size_t code_size KN_ZERO;    /* of a cubin; text is terminated */
} kn_kernel_options;
#define KN_KERNEL_OPTIONS(...) KN_OPTIONS(kn_kernel_options, __VA_ARGS__)

/* Copies what it is given. The signature is as in KN_KERNEL: "KN_IN(float, x), KN_VALUE(int64_t, n)". The
 * code is compiled when it is first launched on a device, and a native kernel is then compared with the
 * signature. */
KN_API kn_status kn_kernel_new(const char *name, const char *signature, const void *code,
                               const kn_kernel_options *options, kn_kernel **kernel);

/* Launches that have begun go on. NULL is allowed. */
KN_API void kn_kernel_free(kn_kernel *kernel);

/* Runs the kernel and waits for it. A value is a weak scalar, from kn_int or kn_float, that fits its type. An
 * array must have the parameter's type; it is evaluated, and the kernel sees it row-major. A write changes
 * that handle alone, and elements that are not written keep their values. */
KN_API kn_status kn_kernel_launch(kn_kernel *kernel, const kn_launch_options *options, int count,
                                  kn_array *const *arguments);

/* The same, with a future that the caller releases. Never NULL: a failure is the future's result. The
 * arguments may be released at once, and later work on the device sees the results. */
KN_API kn_future *kn_kernel_launch_async(kn_kernel *kernel, const kn_launch_options *options, int count,
                                         kn_array *const *arguments);

/* Kernels in C
 *
 * KN_KERNEL(name, (parameters), body) defines, in this file,
 *   kn_status name_launch(const kn_launch_options *, arguments...);
 *   kn_future *name_launch_async(const kn_launch_options *, arguments...);
 * which take a kn_array * for each array, and each value as its own type. There may be 0 to 16 parameters. */
#define KN_IN(type, name) (kn_in, type, name)
#define KN_OUT(type, name) (kn_out, type, name)
#define KN_INOUT(type, name) (kn_out, type, name)
#define KN_VALUE(type, name) (kn_value, type, name)

/* A body sees no #define and no host function, but sees these, if they come before it in the file. A
 * constant's value may use macros. */
#define KN_CONSTANT(name, value) \
    enum { name = (value) };     \
    KN_SNIPPET(name, "KN_CONSTANT(" #name ", " KN_TEXT_OF(value) ")")
#define KN_REAL_CONSTANT(type, name, value)                   \
    static const type name __attribute__((unused)) = (value); \
    KN_SNIPPET(name, "KN_REAL_CONSTANT(" #type ", " #name ", " KN_TEXT_OF(value) ")")
#define KN_HELPER(result, name, parameters, ...)                                                       \
    KN_INLINE result name parameters{KN_UNCONTRACTED __VA_ARGS__} KN_SNIPPET(                          \
        name, "#undef " #name "\n#define " #name " kn_helper_" #name "\nKN_HELPER(" #result ", " #name \
              ", " #parameters ", " #__VA_ARGS__ ")")

/* Under the macros */

/* A constant or a helper, in its file's list. */
typedef struct kn_snippet {
    const char *name, *text;
    int position;
    const struct kn_snippet *next;
} kn_snippet;

typedef struct kn_kernel_definition {
    size_t size;
    const char *name, *signature, *body, *file;
    int line, position;
    const kn_snippet *const *snippets;
    kn_block_function *plain, *avx2, *checked;
    kn_kernel *kernel; /* the library's, once it has been launched */
    bool notes_depth;  /* given no arguments, its functions only call the block's note_depth */
} kn_kernel_definition;

/* An argument is a kn_array, or a value of the parameter's type. If `done` is NULL it waits. */
KN_API kn_status kn_definition_launch(kn_kernel_definition *definition, const kn_launch_options *options,
                                      const void *const *arguments, kn_future **done);

/* How many extents follow ".grid = {" in the text of an initialiser, or 0. C cannot tell {3} from {3, 0}. */
KN_API int kn_grid_axes_in(const char *initialiser);

static const kn_snippet *kn_snippets_of_file __attribute__((unused));

#define KN_TEXT_OF(...) #__VA_ARGS__
#define KN_SNIPPET(name, text)                                              \
    __attribute__((constructor(101))) static void kn_list_##name(void) {    \
        static kn_snippet snippet = {#name, text, __COUNTER__, NULL};       \
        snippet.next = kn_snippets_of_file, kn_snippets_of_file = &snippet; \
    }

/* Contraction into FMA would make the CPU's results differ from a GPU's. */
#if defined(__clang__)
#define KN_UNCONTRACTED _Pragma("clang fp contract(off)")
#define KN_OPTIMISED
#else
#define KN_UNCONTRACTED
#define KN_OPTIMISED __attribute__((optimize("O3", "fp-contract=off", "no-math-errno", "no-trapping-math")))
#endif
#if defined(__x86_64__)
#define KN_WITH_AVX2 __attribute__((target("avx2,fma")))
#else
#define KN_WITH_AVX2
#endif

/* KN_EACH(use, parameters) gives use_kn_in(type, name) and so on. A slot that is empty gives nothing. */
/* clang-format off */
#define KN_EACH(use, parameters) KN_EACH_OF(use, KN_UNPACKED parameters, , , , , , , , , , , , , , , , , )
#define KN_UNPACKED(...) __VA_ARGS__
#define KN_EACH_OF(...) KN_EACH_SLOT(__VA_ARGS__)
#define KN_EACH_SLOT(u, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) \
    KN_USE(u, a) KN_USE(u, b) KN_USE(u, c) KN_USE(u, d) KN_USE(u, e) KN_USE(u, f) KN_USE(u, g) KN_USE(u, h) \
    KN_USE(u, i) KN_USE(u, j) KN_USE(u, k) KN_USE(u, l) KN_USE(u, m) KN_USE(u, n) KN_USE(u, o) KN_USE(u, p) \
    KN_USE(KN_EXCESS, q)
#define KN_USE(use, slot) KN_USE_OF(use, KN_OPENED slot, kn_none, , , )
#define KN_OPENED(role, type, name) , role, type, name
#define KN_USE_OF(...) KN_USE_ROLE(__VA_ARGS__)
#define KN_USE_ROLE(use, opened, role, type, name, ...) KN_AS_##role(use, type, name)
#define KN_AS_kn_none(use, type, name)
#define KN_AS_kn_in(use, type, name) use##_ARRAY(const type, name)
#define KN_AS_kn_out(use, type, name) use##_ARRAY(type, name)
#define KN_AS_kn_value(use, type, name) use##_VALUE(type, name)

#define KN_EXCESS_ARRAY(type, name) a_kernel_takes_at_most_16_parameters
#define KN_EXCESS_VALUE(type, name) a_kernel_takes_at_most_16_parameters
#define KN_BODY_TAKES_ARRAY(type, name) , type *__restrict name __attribute__((unused))
#define KN_BODY_TAKES_VALUE(type, name) , type name __attribute__((unused))
#define KN_FETCH_ARRAY(type, name) type *const name = (type *)*kn_next++;
#define KN_FETCH_VALUE(type, name) const type name = *(const type *)*kn_next++;
#define KN_PASS_ARRAY(type, name) , name
#define KN_PASS_VALUE(type, name) , name
#define KN_LAUNCH_TAKES_ARRAY(type, name) , kn_array *name
#define KN_LAUNCH_TAKES_VALUE(type, name) , type name
#define KN_POINT_TO_ARRAY(type, name) , name
#define KN_POINT_TO_VALUE(type, name) , &name

#define KN_BLOCK_FUNCTION(function, body, parameters, is_checked) \
    KN_OPTIMISED __attribute__((noinline)) static void function(const kn_block *kn_this, void *const *kn_next) { \
        if (__builtin_expect(!kn_next, 0)) { \
            kn_this->note_depth(kn_this); \
            __asm__ volatile(""); /* a tail call would leave the frame first */ \
            return; \
        } \
        KN_EACH(KN_FETCH, parameters) \
        kn_checker_of_thread = is_checked ? kn_this->checker : NULL; \
        body(kn_this, is_checked KN_EACH(KN_PASS, parameters)); \
        kn_checker_of_thread = NULL; \
    }

#define KN_KERNEL(name, parameters, ...) \
    KN_INLINE void kn_body_##name(const kn_block *__restrict kn_this __attribute__((unused)), \
                                  const bool kn_checked __attribute__((unused)) KN_EACH(KN_BODY_TAKES, parameters)) { \
        KN_UNCONTRACTED __VA_ARGS__ \
    } \
    KN_BLOCK_FUNCTION(kn_plain_##name, kn_body_##name, parameters, false) \
    KN_WITH_AVX2 KN_BLOCK_FUNCTION(kn_avx2_##name, kn_body_##name, parameters, false) \
    KN_BLOCK_FUNCTION(kn_checked_##name, kn_body_##name, parameters, true) \
    static kn_kernel_definition kn_definition_##name = { \
        sizeof(kn_kernel_definition), #name, #parameters, #__VA_ARGS__, __FILE__, __LINE__, __COUNTER__, \
        &kn_snippets_of_file, kn_plain_##name, kn_avx2_##name, kn_checked_##name, NULL, true}; \
    __attribute__((unused)) static kn_status name##_launch( \
        const kn_launch_options *kn_options KN_EACH(KN_LAUNCH_TAKES, parameters)) { \
        const void *const kn_arguments[] = {NULL KN_EACH(KN_POINT_TO, parameters)}; \
        return kn_definition_launch(&kn_definition_##name, kn_options, kn_arguments + 1, NULL); \
    } \
    __attribute__((unused)) static kn_future *name##_launch_async( \
        const kn_launch_options *kn_options KN_EACH(KN_LAUNCH_TAKES, parameters)) { \
        const void *const kn_arguments[] = {NULL KN_EACH(KN_POINT_TO, parameters)}; \
        kn_future *kn_done = NULL; \
        kn_definition_launch(&kn_definition_##name, kn_options, kn_arguments + 1, &kn_done); \
        return kn_done; \
    }
/* clang-format on */

#endif
