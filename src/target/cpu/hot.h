/* The CPU's second tier. Once the interpreter has spent long enough on a nest, the system's compiler builds
 * its arithmetic in the background, to the same bits. Until that is done, or if it cannot be, nothing
 * changes. */
#ifndef KILN_TARGET_CPU_HOT_H
#define KILN_TARGET_CPU_HOT_H

#include "ir/nest.h"
#include "runtime/device.h"

/* It lasts as long as the process. */
typedef struct hot_nest hot_nest;

/* Both need the device's lock. NULL if the nest will only ever be interpreted. */
hot_nest *hot_nest_for(kn_device *device, const nest *n);

/* Counts a launch of so many steps, and gives the kernel to launch instead, once there is one. */
backend_kernel *hot_nest_kernel(kn_device *device, hot_nest *hot, double work);

#endif
