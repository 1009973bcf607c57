/* kiln-worker, the process behind an isolated device. It loads the very library that started it. */
#include "backends/isolated/protocol.h"

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != ARGUMENT_COUNT) {
        fputs("kiln-worker serves an isolated device. Only Kiln itself starts it.\n", stderr);
        return EXIT_OTHER_BUILD;
    }
    void *library = dlopen(argv[ARGUMENT_LIBRARY], RTLD_NOW | RTLD_LOCAL);
    int (*serve)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "kn_worker_main") : NULL;
    return serve ? serve(argc, argv) : EXIT_NO_LIBRARY;
}
