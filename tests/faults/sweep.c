/* Runs a program under each fault, and judges what it does. */
#include "faults/sweep.h"

#include <dirent.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SHOWN = 32, MOST_PROGRAMS = 256, DESCRIPTORS = RESOURCES, FILES, HOLDINGS };

#ifdef __SANITIZE_ADDRESS__
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

typedef void program(void);
typedef struct holdings {
    long of[HOLDINGS];
} holdings;

/* Shared with the processes that run from cold. */
static struct findings {
    bool is_known, has_struck;
    uint64_t digests[MOST_SHOWN];
    holdings usual;
    char complaint[2048];
} * findings;

static fault present;
static int shown_count;
static bool is_spoiled; /* an array carries an error, so the rest of the run means nothing */

void complain(const char *format, ...) {
    if (*findings->complaint) return;
    char *at = findings->complaint;
    if (fault_victim())
        at += sprintf(at, "with call %d (%s)%s failing: ", present.call, fault_victim(),
                      present.lasts ? " and all later ones" : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(at, sizeof findings->complaint / 2, format, arguments);
    va_end(arguments);
    if (fault_victim()) fault_print_stack();
}

static void judge_error(source_line at, kn_status status, const char *message) {
    const bool is_clear =
        present.kind == FAULT_MEMORY
            ? status == KN_ERROR_MEMORY && (strstr(message, "memory") || strstr(message, "thread"))
        : present.kind == FAULT_DESCRIPTOR ? strstr(message, "Too many open files") != NULL
        : present.kind == FAULT_BACKEND    ? status == KN_ERROR_DEVICE && strstr(message, "injected fault")
                                           : strstr(message, "mock fault") || strstr(message, "HOST_MEMORY");
    if (!fault_victim() || !is_clear)
        complain("%s:%d gave %s: %s", at.file, at.line, kn_status_name(status), message);
}

bool is_worth_repeating(source_line at, kn_status status, bool is_repeat) {
    if (status == KN_OK || is_spoiled) return false;
    fault_lift();
    if (!is_repeat) return judge_error(at, status, kn_last_error()), true;
    if (kn_scope_status(s) == KN_OK) complain("%s:%d failed again: %s", at.file, at.line, kn_last_error());
    is_spoiled = true;
    return false;
}

void show_bytes(const void *data, size_t size) {
    if (is_spoiled) return;
    uint64_t digest = size;
    for (size_t i = 0; i < size && !is_mocked(); i++) digest = digest * 1000003 + ((const uint8_t *)data)[i];
    if (shown_count == MOST_SHOWN) abort();
    if (!findings->is_known) findings->digests[shown_count] = digest;
    if (findings->digests[shown_count++] != digest) complain("result %d is wrong", shown_count);
}

kn_status show_array(kn_array *x) {
    const size_t size = (size_t)kn_array_size(x) * kn_dtype_size(kn_array_dtype(x));
    void *host = calloc(size + 1, 1);
    const kn_status status = kn_to_host(x, host, size);
    if (status == KN_OK) show_bytes(host, size);
    free(host);
    return status;
}

kn_status awaited(kn_future *future) {
    const kn_status status = kn_future_wait(future);
    kn_future_release(future);
    return status;
}

/* What a compile in the background holds would pass for a leak. One program asks for the second tier. */
__attribute__((constructor)) static void compile_nothing_unasked(void) {
    setenv("KILN_COMPILE", "never", true);
}

static void run(program *p) {
    shown_count = 0, is_spoiled = false;
    kn_scope *outer = s;
    s = kn_scope_new();
    p();
    fault_lift();
    if (kn_scope_status(s) != KN_OK) judge_error(HERE, kn_scope_status(s), kn_scope_message(s));
    kn_scope_free(s);
    s = outer;
}

/* Loading a real GPU's kernels again would take most of the time. */
static holdings settled_holdings(void) {
    empty_caches(!runs_on("cpu") && !is_mocked());
    holdings now = {{0}};
    for (resource r = 0; r < RESOURCES; r++) now.of[r] = held(r);
    struct pollfd all[64];
    for (int i = 0; i < COUNT_OF(all); i++) all[i] = (struct pollfd){.fd = i};
    now.of[DESCRIPTORS] = COUNT_OF(all) - poll(all, COUNT_OF(all), 0);
    DIR *folder = opendir(".");
    while (folder && readdir(folder)) now.of[FILES]++;
    if (folder) closedir(folder);
    return now;
}

/* Kiln's own threads may take a moment to let go. */
static const char *leak(int patience_ms) {
    static const char *const names[] = {"host memory",          "device memory", "events",
                                        "the driver's objects", "descriptors",   "files"};
    for (int waited = 0;; waited++, usleep(1000)) {
        const holdings now = settled_holdings();
        int kind = 0;
        while (kind < HOLDINGS && now.of[kind] <= findings->usual.of[kind]) kind++;
        if (kind == HOLDINGS || waited == patience_ms) return kind < HOLDINGS ? names[kind] : NULL;
    }
}

static void run_with_fault_and_without(program *p) {
    fault_arm(present);
    run(p);
    findings->has_struck = fault_victim();
    if (!findings->has_struck) return;
    run(p);
    if (is_spoiled) complain("the next run failed");
}

static void note_usual(void) {
    usleep(2000);
    findings->usual = settled_holdings(), findings->is_known = true;
}

/* A fault may lead where a bounded cache has something new to keep. A leak comes again. */
static void try_warm(program *p) {
    run_with_fault_and_without(p);
    if (present.call && !leak(2)) return;
    note_usual();
    run_with_fault_and_without(p);
    const char *leaked = leak(2000);
    if (leaked) complain("it leaks %s", leaked);
}

static void try_cold(program *p) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        run_with_fault_and_without(p);
        if (!present.call) note_usual();
        const char *leaked = leak(2000);
        if (leaked) complain("it leaks %s", leaked);
        _exit(0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status)
        complain("call %d of kind %d gave wait status %#x", present.call, present.kind, status);
    while (wait(NULL) > 0) continue; /* for its workers */
}

static bool is_wide(void) { return getenv("KILN_TEST_SCALE"); }

/* They double the time, so where that is long already they wait for KILN_TEST_SCALE. */
static bool tries_lasting_faults(void) { return is_wide() || !(IS_SANITIZED || is_mocked()); }

/* Gives the number of faults tried. */
static int try_every_fault(program *p, void (*try)(program *)) {
    if (!findings)
        findings = mmap(NULL, sizeof *findings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *findings = (struct findings){0};
    present = (fault){0};
    try(p);
    int count = 0;
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        for (int lasts = 0; lasts <= tries_lasting_faults(); lasts++)
            for (present = (fault){kind, 1, lasts}; !*findings->complaint; present.call++, count++) {
                try(p);
                if (!findings->has_struck) break;
            }
    return count;
}

static struct {
    const char *name;
    program *run;
} programs[MOST_PROGRAMS];
static int program_count;

void list_program(const char *name, program *p) {
    if (program_count == MOST_PROGRAMS) abort();
    programs[program_count].name = name, programs[program_count++].run = p;
}

SCENARIO(sweep_from_cold) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const char *name = getenv("PROGRAM");
    for (int i = 0; name && i < program_count; i++)
        if (strcmp(programs[i].name, name) == 0) try_every_fault(programs[i].run, try_cold);
    return !findings || fputs(findings->complaint, stdout) < 0;
}

static void skip_unless_suited(int traits) {
    if (traits & RAW_POINTERS) need_raw_pointers();
    if (is_mocked()) {
        if (!(traits & ON_MOCK)) skip_because("it needs kernels that compute");
    } else if ((traits & ONLY_ON_MOCK) == ONLY_ON_MOCK) {
        skip_because("a real compiler is too slow");
    } else if (!runs_on_host() && !(traits & (runs_on("cpu") ? ON_ISOLATED : ON_GPU)) && !is_wide()) {
        skip_because("it is slow on this device; set KILN_TEST_SCALE");
    }
}

void sweep(const char *name, program *p, int traits) {
    skip_unless_suited(traits);
    assert_int_equal(chdir(scratch_path("")), 0);
    const int count = try_every_fault(p, try_warm);
    if (*findings->complaint) fail_because("%s", findings->complaint);
    print_message("%d faults\n", count);
    assert_true(count > 0);

    const int cold = runs_on_host() || is_mocked() ? FROM_COLD : runs_on("cpu") ? ISOLATED_FROM_COLD : 0;
    if (!(traits & cold) || (IS_SANITIZED && !is_wide())) return;
    const char *complaint = run_scenario("sweep_from_cold", scratch_text("PROGRAM=%s", name));
    if (*complaint) fail_because("from cold, %s", complaint);
}
