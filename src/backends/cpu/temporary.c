/* Files for the C compiler's output. */
#include "backends/cpu/temporary.h"

#include "base/error.h"
#include "base/util.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

kn_status temporary_create(temporary_file *file) {
    const char *const folders[] = {secure_getenv("TMPDIR"), P_tmpdir, "/var/tmp", "/dev/shm"};
    for (int i = 0; i < LENGTH(folders); i++) {
        if (!(file->folder = folders[i]) || !*file->folder) continue;
        snprintf(file->path, sizeof file->path, "%s/kiln-XXXXXX", file->folder);
        if ((file->descriptor = mkostemp(file->path, O_CLOEXEC)) >= 0) return KN_OK;
    }
    return FAIL(KN_ERROR_IO, "cannot create a file in TMPDIR, " P_tmpdir ", /var/tmp or /dev/shm: %m");
}

/* Descriptors are reused, and for a path that it has seen the loader gives the library that it has. So the
 * path also spells a serial number in binary, with steps that lead nowhere. */
kn_status temporary_create_in_memory(temporary_file *file) {
    static _Atomic uint64_t files;
    file->folder = NULL;
    if ((file->descriptor = memfd_create("kiln-kernel", MFD_CLOEXEC)) < 0)
        return FAIL(KN_ERROR_IO, "cannot create a file in memory: %m");
    char *end = stpcpy(file->path, "/proc/self/fd/");
    for (uint64_t serial = ++files; serial; serial >>= 1) end = stpcpy(end, serial & 1 ? "./" : "/");
    snprintf(end, sizeof "2147483647", "%d", file->descriptor);
    return KN_OK;
}

void temporary_discard(const temporary_file *file) {
    close(file->descriptor);
    if (file->folder) unlink(file->path);
}
