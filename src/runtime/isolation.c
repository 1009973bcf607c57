/* The public functions on isolated devices. */
#include "backends/isolated/isolated.h"
#include "base/options.h"
#include "runtime/device.h"

#include <kiln/isolation.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static kn_status open_twin(const char *name, kn_device **device) {
    char twin[128];
    const bool has_prefix = strncasecmp(name, ISOLATED_PREFIX, strlen(ISOLATED_PREFIX)) == 0;
    snprintf(twin, sizeof twin, "%s%s", has_prefix ? "" : ISOLATED_PREFIX, name);
    return kn_device_open(twin, device);
}

static bool open_first_usable_gpu(kn_device **device) {
    if (open_twin("cuda", device) == KN_OK) return true;
    const int count = isolated_gpus_present();
    if (count) device_note_unusable_gpu();
    for (int number = 1; number < count; number++) {
        char name[32];
        snprintf(name, sizeof name, "cuda:%d", number);
        if (open_twin(name, device) == KN_OK) return true;
    }
    return false;
}

/* The default device is chosen without loading a driver into this process. */
static kn_status open_default_twin(kn_device **device) {
    const char *name = getenv("KILN_DEVICE");
    if (name && *name) {
        TRY(open_twin(name, device));
    } else if (!open_first_usable_gpu(device)) {
        TRY(open_twin("cpu", device));
    }
    device_note_default_twin(*device);
    return KN_OK;
}

kn_status kn_device_open_isolated(const char *name, const kn_isolation_options *options, kn_device **device) {
    if (!device) return FAIL(KN_ERROR_VALUE, "device_open_isolated: the result pointer is NULL");
    *device = NULL;
    kn_isolation_options o;
    TRY(options_read(options, &o, sizeof o));
    if (!(o.deadline >= 0 && o.failure_window >= 0) || o.failure_limit < 0)
        return FAIL(
            KN_ERROR_VALUE,
            "device_open_isolated: the deadline (%g), failure limit (%d) and failure window (%g) must "
            "each be 0 or more",
            o.deadline, o.failure_limit, o.failure_window);
    if (isinf(o.deadline)) o.deadline = 0;
    kn_device *opened = NULL;
    TRY(name && *name ? open_twin(name, &opened) : open_default_twin(&opened));
    if (options) TRY(isolated_supervise(opened->state, opened, &o));
    *device = opened;
    return KN_OK;
}

static worker_facts facts_of(kn_device *device) {
    return device_resolve(&device) == KN_OK && device_is_isolated(device) ? isolated_describe(device->state)
                                                                          : (worker_facts){0};
}

uint64_t kn_device_generation(kn_device *device) { return facts_of(device).failures; }

int64_t kn_device_worker_pid(kn_device *device) { return facts_of(device).pid; }
