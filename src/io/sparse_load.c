/* Loading a sparse file of either kind. */
#include "io/sparse_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe must not lose its first bytes, and cannot hold an archive. */
static bool is_archive(call *c, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return REFUSE(c, KN_ERROR_IO, "%m");
    char start[2] = {0};
    const bool is_zip =
        read(descriptor, start, sizeof start) == sizeof start && start[0] == 'P' && start[1] == 'K';
    close(descriptor);
    return is_zip;
}

kn_sparse *kn_sparse_load(kn_scope *scope, kn_device *device, const char *path) {
    BEGIN_FILE_CALL(NULL, "sparse_load", path);
    kn_device *cpu = NULL;
    const bool is_npz =
        call_device(c, &device) && call_check(c, kn_device_open("cpu", &cpu)) && is_archive(c, path);
    kn_sparse *loaded = c->status != KN_OK ? sparse_result(c, NULL, NULL)
                        : is_npz           ? load_sparse_npz(c, cpu, path)
                                           : load_mtx(c, cpu, path);
    kn_sparse *result = kn_sparse_to_device(scope, loaded, device);
    kn_sparse_release(loaded);
    return result;
}
