/* The list of open devices, and the public functions on them. */
#include "runtime/device.h"

#include "backends/cuda/driver.h"
#include "base/error.h"
#include "base/util.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const backend *const backends[] = {&cpu_backend, &cuda_backend, &opencl_backend};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static kn_device *open_devices;
static _Atomic(kn_device *) default_device, default_twin;
static char fallback_reason[ERROR_MESSAGE_BYTES]; /* written once, under the lock */
static atomic_bool has_fallback_reason;

static _Thread_local int fork_guards;

/* A child of fork gets every lock free and the CPU idle, whatever other threads were doing. */
static void before_fork(void) {
    if (fork_guards++) return;
    pthread_mutex_lock(&registry_lock);
    for (kn_device *device = open_devices; device; device = device->next) {
        pthread_mutex_lock(&device->lock);
        if (device_is_host(device)) (void)device_finish(device);
        pthread_mutex_lock(&device->pool.lock);
        pthread_mutex_lock(&device->queues.lock);
        pthread_mutex_lock(&device->callbacks.lock);
    }
}

static void after_fork(void) {
    if (--fork_guards) return;
    for (kn_device *device = open_devices; device; device = device->next) {
        pthread_mutex_unlock(&device->callbacks.lock);
        pthread_mutex_unlock(&device->queues.lock);
        pthread_mutex_unlock(&device->pool.lock);
        pthread_mutex_unlock(&device->lock);
    }
    pthread_mutex_unlock(&registry_lock);
}

static void after_fork_in_child(void) {
    spin_epoch++;
    after_fork();
    for (kn_device *device = open_devices; device && !fork_guards; device = device->next)
        callback_queue_init(&device->callbacks);
}

void device_guard_fork(void) { pthread_atfork(before_fork, after_fork, after_fork_in_child); }

static kn_status read_immediate_limit(atomic_int *elements) {
    const char *setting = getenv("KILN_IMMEDIATE");
    char *end = NULL;
    const long asked = setting && *setting ? strtol(setting, &end, 10) : MOST_IMMEDIATE_ELEMENTS;
    if ((end && *end) || asked < 0 || asked > MOST_IMMEDIATE_ELEMENTS)
        return FAIL(KN_ERROR_VALUE, "KILN_IMMEDIATE is \"%.32s\", not a number from 0 to %d", setting,
                    MOST_IMMEDIATE_ELEMENTS);
    *elements = (int)asked;
    return KN_OK;
}

static kn_status open_locked(const backend *kind, int number, kn_device **out) {
    char name[sizeof(*out)->name];
    if (kind->language == LANGUAGE_NEST) snprintf(name, sizeof name, "%s", kind->kind);
    else snprintf(name, sizeof name, "%s:%d", kind->kind, number);
    for (*out = open_devices; *out; *out = (*out)->next)
        if (strcmp((*out)->name, name) == 0) return KN_OK;

    if (!open_devices) TRY(trace_read_environment());
    kn_device *device = calloc(1, sizeof *device);
    if (!device) return FAIL_HOST_MEMORY();
    kn_status status = kind == &cpu_backend ? read_immediate_limit(&device->immediate_elements) : KN_OK;
    if (status == KN_OK) status = kind->open(number, &device->state, &device->facts);
    if (status != KN_OK) {
        free(device);
        return FAIL(status, "%s: %s", name, kn_last_error());
    }
    const char *log = getenv("KILN_LOG");
    device->logs = log && *log && strcmp(log, "0") != 0;
    device->backend = kind;
    device->number = number;
    memcpy(device->name, name, sizeof name);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->queues.lock, NULL);
    memory_pool_init(&device->pool);
    callback_queue_init(&device->callbacks);
    /* After the CPU's own handlers, so that a fork takes the locks in the order that a launch does. */
    if (!open_devices) device_guard_fork();
    trace_guard_exit();
    device->next = open_devices;
    *out = open_devices = device;
    return KN_OK;
}

static kn_status open_numbered(const backend *kind, int number, kn_device **device) {
    int count = kind->language == LANGUAGE_NEST ? 1 : INT_MAX; /* until a worker has looked */
    kn_status status = kind->count ? kind->count(&count) : KN_OK;
    if (status != KN_OK) return FAIL(status, "%s:%d: %s", kind->kind, number, kn_last_error());
    if (number >= count)
        return FAIL(KN_ERROR_UNAVAILABLE, "there is no %s:%d; the last is %s:%d", kind->kind, number,
                    kind->kind, count - 1);
    kn_device *opened = NULL;
    pthread_mutex_lock(&registry_lock);
    status = open_locked(&cpu_backend, 0, &opened);
    if (status == KN_OK) status = open_locked(kind, number, &opened);
    pthread_mutex_unlock(&registry_lock);
    if (status == KN_OK) *device = opened;
    return status;
}

static const backend *find_backend(const char *name, size_t length) {
    for (int i = 0; i < LENGTH(backends); i++)
        if (strlen(backends[i]->kind) == length && strncasecmp(name, backends[i]->kind, length) == 0)
            return backends[i];
    return NULL;
}

static kn_status open_named(const char *name, kn_device **device) {
    const bool is_isolated = strncasecmp(name, ISOLATED_PREFIX, strlen(ISOLATED_PREFIX)) == 0;
    const char *plain = is_isolated ? name + strlen(ISOLATED_PREFIX) : name;
    const size_t length = strcspn(plain, ":");
    const backend *kind = find_backend(plain, length);
    const char *digits = plain[length] ? plain + length + 1 : "0";
    char *end = NULL;
    const long number = strtol(digits, &end, 10);
    if (!kind || !isdigit((unsigned char)*digits) || *end || number > INT16_MAX)
        return FAIL(KN_ERROR_VALUE, "unknown device \"%.64s\"; devices are cpu, cuda:N and opencl:N", name);
    return open_numbered(is_isolated ? &isolated_backends[kind->language] : kind, (int)number, device);
}

void device_note_unusable_gpu(void) {
    pthread_mutex_lock(&registry_lock);
    if (!has_fallback_reason) snprintf(fallback_reason, sizeof fallback_reason, "%s", kn_last_error());
    has_fallback_reason = true;
    pthread_mutex_unlock(&registry_lock);
}

void device_note_default_twin(kn_device *twin) { default_twin = twin; }

static bool open_first_usable_gpu(kn_device **device) {
    if (open_numbered(&cuda_backend, 0, device) == KN_OK) return true;
    const int count = cuda_gpus_present();
    if (count) device_note_unusable_gpu();
    for (int number = 1; number < count; number++)
        if (open_numbered(&cuda_backend, number, device) == KN_OK) return true;
    return false;
}

kn_status device_resolve(kn_device **device) {
    if (!*device) *device = default_device;
    if (*device) return KN_OK;
    const char *name = getenv("KILN_DEVICE");
    if (name && *name) {
        const kn_status status = open_named(name, device);
        if (status != KN_OK) return FAIL(status, "KILN_DEVICE: %s", kn_last_error());
    } else if (!open_first_usable_gpu(device)) {
        TRY(open_numbered(&cpu_backend, 0, device));
    }
    default_device = *device;
    return KN_OK;
}

kn_status device_resolve_for_rank(int local_rank, kn_device **device) {
    const char *name = getenv("KILN_DEVICE");
    const bool is_named = *device || (name && *name && strcasecmp(name, cuda_backend.kind) != 0);
    int gpus = 0;
    if (is_named || cuda_backend.count(&gpus) != KN_OK) return device_resolve(device);
    TRY(open_numbered(&cuda_backend, local_rank % gpus, device));
    kn_device *unset = NULL;
    atomic_compare_exchange_strong(&default_device, &unset, *device);
    return KN_OK;
}

kn_status device_check_raw_access(const kn_device *device) {
    if (!device_is_isolated(device)) return KN_OK;
    return FAIL(KN_ERROR_VALUE,
                "raw pointers and streams cannot cross to or from %s, which is in another process; copy the "
                "elements instead",
                device->name);
}

void device_lock(kn_device *device) { pthread_mutex_lock(&device->lock); }

void device_unlock(kn_device *device) {
    const bool waits = device->uses_host_memory;
    device->uses_host_memory = false;
    pthread_mutex_unlock(&device->lock);
    if (waits) (void)device_finish(device); /* which cannot fail on the CPU */
    memory_run_deleters(device);
}

kn_status kn_device_open(const char *name, kn_device **device) {
    if (!device) return FAIL(KN_ERROR_VALUE, "device_open: the result pointer is NULL");
    *device = NULL;
    return name ? open_named(name, device) : device_resolve(device);
}

const char *kn_device_fallback_reason(void) {
    kn_device *chosen = default_device ? default_device : default_twin;
    const bool is_cpu = device_resolve(&chosen) == KN_OK && device_is_cpu(chosen);
    return is_cpu && has_fallback_reason ? fallback_reason : "";
}

const char *kn_device_kind(int position) {
    return position >= 0 && position < LENGTH(backends) ? backends[position]->kind : NULL;
}

kn_status kn_device_count(const char *kind, int *count) {
    if (!kind || !count) return FAIL(KN_ERROR_VALUE, "device_count: an argument is NULL");
    *count = 0;
    const backend *found = find_backend(kind, strlen(kind));
    if (!found) return FAIL(KN_ERROR_VALUE, "unknown kind of device \"%.64s\"", kind);
    return found->count(count);
}

const char *kn_device_name(kn_device *device) { return device_resolve(&device) == KN_OK ? device->name : ""; }

const char *kn_device_description(kn_device *device) {
    return device_resolve(&device) == KN_OK ? device->facts.description : "";
}

kn_status kn_synchronize(kn_device *device) {
    TRY(device_resolve(&device));
    const kn_status status = device_finish(device);
    memory_run_deleters(device);
    return status;
}

kn_status kn_device_stats(kn_device *device, kn_stats *stats) {
    if (!stats || stats->size < sizeof stats->size)
        return FAIL(KN_ERROR_VALUE, "device_stats: set the struct's size field to sizeof(kn_stats)");
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    const kn_stats now = {.size = stats->size,
                          .launches = device->launches,
                          .compiles = device->compiles,
                          .disk_cache_hits = device->disk_cache_hits,
                          .plans = device->plans_made,
                          .live_bytes = device->pool.live_bytes,
                          .peak_bytes = device->pool.peak_bytes,
                          .cached_bytes = device->pool.cached_bytes,
                          .allocated_bytes = device->pool.allocated_bytes,
                          .uploaded_bytes = device->uploaded_bytes,
                          .downloaded_bytes = device->downloaded_bytes,
                          .host_fallbacks = device->host_fallbacks};
    pthread_mutex_unlock(&device->pool.lock);
    memcpy(stats, &now, now.size < sizeof now ? now.size : sizeof now);
    return KN_OK;
}
