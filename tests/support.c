/* Running a program's tests and scenarios, and what lasts as long as a test does. */
#include "support.h"

#include <ftw.h>
#include <inttypes.h>
#include <unistd.h>

enum { MOST_TESTS = 256, MOST_SCENARIOS = 32, EXIT_SKIPPED = 77, HANG_SECONDS = 300 };

kn_scope *s;

static struct CMUnitTest tests[MOST_TESTS];
static struct {
    const char *name;
    int (*run)(void);
} scenarios[MOST_SCENARIOS];
static int test_count, scenario_count;

typedef struct scratch_block {
    struct scratch_block *next;
    void *data;
} scratch_block;

static scratch_block *scratch_blocks;
static const char *scratch_folder;
static char current_case[512];
static void (*failure_report)(void);
static bool is_cut_short; /* for want of float64, and so perhaps before it has freed its arrays */
static uint64_t live_bytes_before, random_state;

void fail_at(source_line at, const char *format, ...) {
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0) abort();
    va_end(arguments);
    is_cut_short = strstr(message, "float64 arithmetic, which the device lacks") ||
                   strstr(message, "requires cl_khr_fp64");
    if (!is_cut_short) print_error("%s%s%s\n", current_case, *current_case ? ": " : "", message);
    free(message);
    if (is_cut_short) skip_because("the rest of it needs float64");
    void (*report)(void) = failure_report;
    failure_report = NULL;
    if (report) report();
    _fail(at.file, at.line);
    abort();
}

void skip_because(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("skipped: ");
    vprint_message(format, arguments);
    print_message("\n");
    va_end(arguments);
    skip();
    abort();
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void on_failure(void (*report)(void)) { failure_report = report; }

bool runs_on(const char *kind) { return strstr(kn_device_name(NULL), kind); }

bool runs_on_host(void) { return runs_on("cpu") && !runs_on("isolated"); }

void need_real_processor(const char *lack) {
    if (getenv("KILN_TEST_EMULATED")) skip_because("qemu %s", lack);
}

void need_raw_pointers(void) {
    if (runs_on("isolated")) skip_because("raw pointers do not cross to an isolated device");
}

bool has_float64(void) {
    return !runs_on("opencl") ||
           kn_eval(KN_ARRAYS(kn_negative(s, VECTOR(KN_FLOAT64, 1)))) != KN_ERROR_UNAVAILABLE;
}

void need_float64(void) {
    if (!has_float64()) skip_because("it needs float64");
}

bool runs_on_mesa(void) { return strstr(kn_device_description(NULL), "rusticl"); }

int case_count(int on_cpu, int on_cuda, int on_opencl) {
    const char *scale = getenv("KILN_TEST_SCALE");
    const int count = runs_on("cpu") ? on_cpu : runs_on("cuda") ? on_cuda : on_opencl;
    return scale ? (int)fmax(1, count * strtod(scale, NULL)) : count;
}

kn_stats stats_now(void) {
    kn_stats stats = {.size = sizeof stats};
    assert_ok(kn_device_stats(NULL, &stats));
    return stats;
}

void *scratch(size_t size) {
    scratch_block *block = malloc(sizeof *block);
    if (!block) fail_because("out of memory");
    *block = (scratch_block){scratch_blocks, calloc(size ? size : 1, 1)};
    scratch_blocks = block;
    if (!block->data) fail_because("out of memory");
    return block->data;
}

const char *scratch_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = scratch(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *scratch_path(const char *name) {
    if (!scratch_folder) scratch_folder = mkdtemp((char *)scratch_text(P_tmpdir "/kiln-test-XXXXXX"));
    if (!scratch_folder) fail_because("cannot make a folder in " P_tmpdir);
    return scratch_text("%s/%s", scratch_folder, name);
}

const char *data_path(const char *name) {
    const char *folder = getenv("KILN_TEST_DATA");
    if (!folder || !*folder) skip_because("KILN_TEST_DATA does not name a folder that holds %s", name);
    return scratch_text("%s/%s", folder, name);
}

void random_seed(uint64_t seed) { random_state = seed; }

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

int64_t random_below(int64_t limit) { return (int64_t)(random_bits() % (uint64_t)limit); }

double random_fraction(void) { return (double)(random_bits() >> 11) * 0x1p-53; }

const char *run_scenario(const char *name, const char *environment) {
    enum { MOST_OUTPUT = 1 << 16 };
    const char *emulated = getenv("KILN_TEST_EMULATED"), /* the script that has started this program */
        *program = emulated ? scratch_text("'%s'", emulated) : scratch_text("/proc/%d/exe", (int)getpid()),
               *command = scratch_text("%s %s --scenario %s", environment, program, name);
    char *output = scratch(MOST_OUTPUT + 1);
    FILE *child = popen(command, "r");
    if (!child) fail_because("cannot run %s", command);
    output[fread(output, 1, MOST_OUTPUT, child)] = '\0';
    const int status = pclose(child);
    if (status != 0)
        fail_because("%s ended with wait status %#x, after printing: %s", command, status, output);
    return output;
}

static int begin_test(void **state) {
    (void)state;
    *current_case = '\0';
    is_cut_short = false;
    random_seed(0);
    live_bytes_before = stats_now().live_bytes;
    s = kn_scope_new();
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int end_test(void **state) {
    (void)state;
    failure_report = NULL;
    kn_scope_free(s);
    s = NULL;
    const kn_status status = kn_synchronize(NULL); /* queued work may read scratch memory */
    if (scratch_folder) nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch_folder = NULL;
    while (scratch_blocks) {
        scratch_block *block = scratch_blocks;
        scratch_blocks = block->next;
        free(block->data);
        free(block);
    }
    *current_case = '\0';
    assert_ok(status);
    if (!is_cut_short && stats_now().live_bytes != live_bytes_before)
        fail_because("live_bytes went from %" PRIu64 " to %" PRIu64, live_bytes_before,
                     stats_now().live_bytes);
    return 0;
}

void register_test(const char *name, CMUnitTestFunction test) {
    if (test_count == MOST_TESTS) abort();
    tests[test_count++] = (struct CMUnitTest){name, test, begin_test, end_test, NULL};
}

void register_scenario(const char *name, int (*scenario)(void)) {
    if (scenario_count == MOST_SCENARIOS) abort();
    scenarios[scenario_count].name = name;
    scenarios[scenario_count++].run = scenario;
}

static int play_scenario(const char *name) {
    alarm(HANG_SECONDS);
    for (int i = 0; i < scenario_count; i++)
        if (strcmp(scenarios[i].name, name) == 0) return scenarios[i].run();
    printf("there is no scenario %s\n", name);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    setenv("KILN_IMMEDIATE", "0", false); /* or small arrays would test no kernel */
    if (argc == 3 && strcmp(argv[1], "--scenario") == 0) return play_scenario(argv[2]);
    kn_device *device = NULL;
    const kn_status status = kn_device_open(NULL, &device);
    if (status != KN_OK) {
        printf("%s: %s\n", status == KN_ERROR_UNAVAILABLE ? "skipped" : "failed", kn_last_error());
        return status == KN_ERROR_UNAVAILABLE ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    printf("%s: %s\n", kn_device_name(device), kn_device_description(device));
    if (argc == 2) cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, (size_t)test_count, NULL, NULL) != 0;
}
