/* Finding out at the call whether a library is missing, although the transform runs later. */
#ifndef KILN_FFT_LOADER_H
#define KILN_FFT_LOADER_H

#include "graph/call.h"

/* A static object. The routine only loads a library, which an isolated device does in its worker. */
typedef struct loader {
    routine routine;
    atomic_bool has_succeeded;
} loader;

/* False once the call has failed. It queues no work. */
bool call_loader(call *c, kn_device *device, loader *l);

#endif
