/* Which of CUDA's libraries Kiln takes on mock machines, and what it says where none will do. */
#include "mocks/gpu.h"
#include "support.h"

#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"
#include "runtime/device.h"
#include "vendor/toolkit.h"

#define CUDA_12(nvrtc, blas, solver, sparse, fft)                                                       \
    nvrtc "libnvrtc.so.12=12.8 " blas "libcublasLt.so.12=12.8 " solver "libcusolver.so.11=11.7 " sparse \
          "libcusparse.so.12=12.5 " fft "libcufft.so.11=11.3 "
#define CUDA_13(folder)                                                                                    \
    folder "libnvrtc.so.13=13.0 " folder "libcublasLt.so.13=13.1 " folder "libcusolver.so.12=12.0 " folder \
           "libcusparse.so.12=12.6 " folder "libcufft.so.12=12.0 "
#define PIP_12                                                                                      \
    CUDA_12("/pip/cuda_nvrtc/lib/", "/pip/cublas/lib/", "/pip/cusolver/lib/", "/pip/cusparse/lib/", \
            "/pip/cufft/lib/")
#define PIP_13 CUDA_13("/pip/cu13/lib/")
#define SYSTEM_13 CUDA_13("/usr/local/cuda/lib64/")

static int setting(const char *name, int otherwise) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static void build_machine(void) {
    mock_gpu.installed = getenv("INSTALLED");
    mock_gpu.loaded = getenv("LOADED");
    mock_gpu.missing = getenv("MISSING");
    mock_gpu.architecture = setting("ARCHITECTURE", 90);
    mock_gpu.driver = setting("DRIVER", 13000);
    mock_gpu.fault = setting("FAULT", 0);
    mock_gpu.has_device_file = setting("DEVICE_FILE", 0);
}

static const char *outcome_of(const char *scenario, const char *installed, const char *settings) {
    describe_case("%s", settings);
    return run_scenario(scenario,
                        scratch_text("KILN_DEVICE= CUDA_HOME= CUDA_PATH= KILN_NCCL= KILN_CACHE_BYTES=0 "
                                     "KILN_CUDA_WHEELS=/empty::/pip INSTALLED='%s' %s",
                                     installed, settings));
}

static void assert_holds(const char *outcome, const char *fragment) {
    if (!strstr(outcome, fragment)) fail_because("\"%s\" is not in: %s", fragment, outcome);
}

/* As INSTALLED has them, or why not. */
SCENARIO(list_the_toolkit) {
    build_machine();
    const char *const names[] = {"nvrtc", "cublaslt", "cusolver", "cusparse", "cufft"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        kn_library_info found = {.size = sizeof found};
        if (kn_library_describe(names[i], &found) == KN_OK) printf("%s=%.4s ", found.path, found.version);
        else printf("%s ", kn_last_error());
    }
    return strcmp(kn_device_name(NULL), "cuda:0") != 0 || *kn_device_fallback_reason();
}

TEST(pips_libraries_are_found_in_both_layouts) {
    assert_string_equal(outcome_of("list_the_toolkit", PIP_12, ""), PIP_12);
    assert_string_equal(outcome_of("list_the_toolkit", PIP_13, ""), PIP_13);
    assert_string_equal(outcome_of("list_the_toolkit", PIP_12 PIP_13, ""), PIP_13);
}

TEST(the_order_is_loaded_then_pips_then_chosen_then_the_systems) {
    const char *const chosen = CUDA_12("/a/lib/", "/a/lib/", "/a/lib/", "/a/lib/", "/a/lib/");
    assert_holds(outcome_of("list_the_toolkit", PIP_13 SYSTEM_13, "LOADED='" CUDA_13("/b/") "'"),
                 strchr(CUDA_13("/b/"), ' '));
    assert_holds(outcome_of("list_the_toolkit", CUDA_13("") SYSTEM_13 PIP_13, ""), strchr(PIP_13, ' '));
    assert_string_equal(outcome_of("list_the_toolkit", SYSTEM_13 PIP_13, "KILN_CUDA_WHEELS="), SYSTEM_13);
    assert_string_equal(
        outcome_of("list_the_toolkit", scratch_text("%s%s", SYSTEM_13, chosen), "CUDA_HOME=/a"), chosen);
}

TEST(only_nvrtc_comes_from_a_toolkit_before_pips) {
    const char *const cases[][2] = {{PIP_13, "CUDA_HOME=/usr/local/cuda"}, {PIP_13, ""}, {PIP_12, ""}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            outcome_of("list_the_toolkit", scratch_text("%s%s", SYSTEM_13, cases[i][0]), cases[i][1]),
            scratch_text("/usr/local/cuda/lib64/libnvrtc.so.13=13.0%s", strchr(cases[i][0], ' ')));
}

TEST(an_older_driver_or_card_gets_all_of_cuda_12) {
    assert_string_equal(outcome_of("list_the_toolkit", SYSTEM_13 PIP_13 PIP_12, "DRIVER=12040"), PIP_12);
    assert_string_equal(outcome_of("list_the_toolkit", SYSTEM_13 PIP_13 PIP_12, "ARCHITECTURE=61"), PIP_12);
    assert_holds(outcome_of("list_the_toolkit", SYSTEM_13 "libnvrtc.so.12=12.8", "DRIVER=12040"),
                 "libcublasLt.so.13: it is CUDA 13's, but the GPU or its driver needs CUDA 12");
}

SCENARIO(list_what_cusolver_opens) {
    build_machine();
    return toolkit_load(&cusolver_library) != KN_OK || fputs(mock_gpu.opened, stdout) < 0;
}

TEST(a_library_gets_what_it_needs_from_its_own_release) {
    const char *const installed =
        SYSTEM_13 PIP_12 "/pip/nvjitlink/lib/libnvJitLink.so.12=12.8 /pip/cublas/lib/libcublas.so.12=12.8";
    assert_string_equal(outcome_of("list_what_cusolver_opens", installed, ""),
                        "/pip/nvjitlink/lib/libnvJitLink.so.12 /pip/cusparse/lib/libcusparse.so.12 "
                        "/pip/cublas/lib/libcublasLt.so.12 "
                        "/pip/cublas/lib/libcublas.so.12 /pip/cusolver/lib/libcusolver.so.11 ");
    assert_string_equal(outcome_of("list_what_cusolver_opens", PIP_13, "LOADED=/b/libcusparse.so.12=12.6"),
                        "/pip/cu13/lib/libcublasLt.so.13 /pip/cu13/lib/libcusolver.so.12 ");
}

SCENARIO(find_nccl) {
    build_machine();
    kn_library_info found = {.size = sizeof found};
    return kn_library_describe("nccl", &found) != KN_OK || fputs(found.path, stdout) < 0;
}

TEST(pips_nccl_comes_after_a_loaded_one_and_before_the_systems) {
    const char *const both = "libnccl.so.2=2.18 /pip/nccl/lib/libnccl.so.2=2.27";
    assert_string_equal(outcome_of("find_nccl", both, "LOADED=/b/libnccl.so.2=2.20"), "/b/libnccl.so.2");
    assert_string_equal(outcome_of("find_nccl", both, ""), "/pip/nccl/lib/libnccl.so.2");
    assert_string_equal(outcome_of("find_nccl", both, "KILN_CUDA_WHEELS="), "libnccl.so.2");
}

SCENARIO(compile_for_a_user) {
    build_machine();
    bytes cubin;
    if (strcmp(kn_device_name(NULL), "cuda:0") != 0 ||
        nvrtc_compile_for_user("", mock_gpu.architecture, &cubin) != KN_OK)
        return 1;
    free(cubin.data);
    return fputs(mock_gpu.flags, stdout) < 0;
}

TEST(a_later_minor_revision_gets_its_familys_first_cubin) {
    const char *const cases[][2] = {{"ARCHITECTURE=90", "=sm_90a "},
                                    {"ARCHITECTURE=91", "=sm_90 "},
                                    {"ARCHITECTURE=101", "=sm_101 "},
                                    {"ARCHITECTURE=103", "=sm_100 "}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_holds(outcome_of("compile_for_a_user", PIP_12, cases[i][0]), cases[i][1]);
}

TEST(a_users_kernel_gets_the_headers_of_each_layout) {
    assert_holds(outcome_of("compile_for_a_user", PIP_13, ""),
                 "-I/pip/cu13/lib/../include -I/pip/cu13/lib/../include/cccl ");
    const char *flags = outcome_of("compile_for_a_user", PIP_12, "");
    const char *const packages[] = {"cuda_runtime", "cuda_cccl", "cuda_nvcc"};
    for (int i = 0; i < COUNT_OF(packages); i++)
        assert_holds(flags, scratch_text("-I/pip/cuda_nvrtc/lib/../../%s/include ", packages[i]));
}

SCENARIO(ask_for_warp_groups) {
    build_machine();
    kn_device *gpu = NULL;
    return kn_device_open("cuda:0", &gpu) != KN_OK || printf("%d", gpu->facts.has_warp_groups) < 0;
}

TEST(tiles_that_nvrtc_12_would_refuse_are_not_planned) {
    assert_string_equal(outcome_of("ask_for_warp_groups", PIP_13, ""), "1");
    assert_string_equal(outcome_of("ask_for_warp_groups", PIP_12, ""), "0");
}

SCENARIO(serve_two_generations) {
    build_machine();
    nvrtc_version recent, old;
    return nvrtc_start(120, 13000, &recent) != KN_OK || nvrtc_start(60, 13000, &old) != KN_OK ||
           printf("%d %d", recent.major, old.major) < 0;
}

TEST(each_card_gets_an_nvrtc_that_knows_it) {
    assert_string_equal(outcome_of("serve_two_generations", PIP_13 PIP_12, ""), "13 12");
}

SCENARIO(name_the_default_after_two_old_gpus) {
    build_machine();
    mock_gpu.old_gpus = 2;
    return printf("%s%s", kn_device_name(NULL), kn_device_fallback_reason()) < 0;
}

TEST(the_default_is_the_first_usable_gpu) {
    assert_string_equal(outcome_of("name_the_default_after_two_old_gpus", PIP_13, ""), "cuda:2");
}

SCENARIO(fall_back_on_the_cpu) {
    build_machine();
    s = kn_scope_new();
    double total = 0;
    kn_device *gpu = NULL;
    const bool is_right =
        strcmp(kn_device_name(NULL), "cpu") == 0 &&
        kn_item_f64(kn_sum(s, kn_arange(s, NULL, KN_FLOAT32, 0, 4, 1), NULL), &total) == KN_OK &&
        total == 6 && kn_device_open("cuda:0", &gpu) == KN_ERROR_UNAVAILABLE;
    const char *reason = kn_device_fallback_reason();
    kn_scope_free(s);
    return !is_right || (*reason && strcmp(reason, kn_last_error()) != 0) || fputs(reason, stdout) < 0;
}

TEST(without_a_usable_gpu_the_cpu_works_and_the_reason_says_what_to_do) {
    const char *const cases[][3] = {
        {"MISSING=libcuda DEVICE_FILE=1", "cannot load the CUDA driver", "Tried libcuda.so.1"},
        {"FAULT=803", "starting CUDA", "mock fault"},
        {"MISSING=libnvrtc", "cannot load NVRTC", "kilnarray[cuda12]"},
        {"ARCHITECTURE=52", "the GPU is sm_52", "sm_60 (Pascal) or later"},
        {"ARCHITECTURE=61", "NVRTC 13.0 cannot compile for sm_61", "an older toolkit"},
        {"ARCHITECTURE=130", "NVRTC 13.0 cannot compile for sm_130", "a newer toolkit"},
        {"DRIVER=12040", "CUDA 12.4 driver cannot load", "update the driver"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *reason = outcome_of("fall_back_on_the_cpu", SYSTEM_13, cases[i][0]);
        assert_holds(reason, cases[i][1]), assert_holds(reason, cases[i][2]);
    }
}

TEST(there_is_no_reason_without_a_gpu_or_if_the_cpu_was_chosen) {
    const char *const cases[] = {"MISSING=libcuda", scratch_text("FAULT=%d DEVICE_FILE=1", CUDA_NO_DEVICE),
                                 scratch_text("FAULT=%d", CUDA_STUB_LIBRARY),
                                 "MISSING=libnvrtc KILN_DEVICE=cpu"};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(outcome_of("fall_back_on_the_cpu", SYSTEM_13, cases[i]), "");
}
