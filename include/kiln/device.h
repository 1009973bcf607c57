/* Devices: finding and opening them, their memory pool, and their counters. */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include <kiln/base.h>

/* Wherever a function takes a device, NULL means the default one: KILN_DEVICE if that is set, else the first
 * CUDA GPU, else the CPU. */

/* Opens "cpu", "cuda:N" or "opencl:N" (without ":N", number 0), or the default device if name is NULL. A name
 * always gives the same pointer, which lasts as long as the process. For "isolated:" in front of a name, see
 * isolation.h. */
KN_API kn_status kn_device_open(const char *name, kn_device **device);

/* Why the default device is the CPU although there is an NVIDIA GPU, such as a missing NVRTC; otherwise "".
 * It opens the default device, unless kn_device_open_isolated has chosen that device's twin, for which it
 * then speaks. It is "" if KILN_DEVICE names the device. */
KN_API const char *kn_device_fallback_reason(void);

/* The kinds of device, "cpu", "cuda" and "opencl", by position; NULL past the last. */
KN_API const char *kn_device_kind(int position);

/* Counts the devices of one kind. If there are none, the status and kn_last_error say why. */
KN_API kn_status kn_device_count(const char *kind, int *count);

/* The name that opens the device, such as "cuda:0"; "" if the default device is asked for and cannot open. */
KN_API const char *kn_device_name(kn_device *device);

/* One line on the hardware and the libraries that drive it, as at opening; "" on the same condition. */
KN_API const char *kn_device_description(kn_device *device);

/* Waits until the device has finished all work started so far. */
KN_API kn_status kn_synchronize(kn_device *device);

/* Sets how many threads the CPU works on, from 1 to 1024, after waiting for the work that it has been given.
 * 0 restores the default: KILN_THREADS, or else the least of the affinity mask, the control group's quota and
 * OMP_NUM_THREADS. Any thread may call it at any time. An isolated device's worker keeps its default. */
KN_API kn_status kn_set_num_threads(int count);

/* Reads that number. */
KN_API kn_status kn_get_num_threads(int *count);

/* Caps the bytes that the device's pool holds, in use and cached together. SIZE_MAX lifts the cap. */
KN_API kn_status kn_set_memory_limit(kn_device *device, size_t bytes);

/* Gives the pool's cached blocks back to the system. */
KN_API kn_status kn_trim_memory(kn_device *device);

/* Set `size` to sizeof(kn_stats) before asking. */
typedef struct kn_stats {
    size_t size KN_ZERO;
    uint64_t launches KN_ZERO;
    uint64_t compiles KN_ZERO;         /* kernels built from source, or prepared for the CPU */
    uint64_t disk_cache_hits KN_ZERO;  /* kernels read from the cache on disk instead */
    uint64_t plans KN_ZERO;            /* programs compiled: for a recording, or as none was cached */
    uint64_t live_bytes KN_ZERO;       /* held by arrays; wrapped memory is not counted */
    uint64_t peak_bytes KN_ZERO;       /* the most live bytes since kn_reset_peak */
    uint64_t cached_bytes KN_ZERO;     /* kept by the pool for reuse */
    uint64_t allocated_bytes KN_ZERO;  /* every request added up */
    uint64_t uploaded_bytes KN_ZERO;   /* host to device */
    uint64_t downloaded_bytes KN_ZERO; /* device to host */
    uint64_t host_fallbacks KN_ZERO;   /* operations that ran on the CPU, as the device has no library */
} kn_stats;

/* Reads the device's counters. */
KN_API kn_status kn_device_stats(kn_device *device, kn_stats *stats);

/* Lowers peak_bytes to live_bytes. */
KN_API kn_status kn_reset_peak(kn_device *device);

#endif
