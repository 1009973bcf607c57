/* Binds libzip and puts its failures into words. */
#include "io/libzip.h"

#include "base/error.h"

#include <errno.h>
#include <kiln/io.h>
#include <string.h>

libzip_functions libzip;

#define SYMBOL(result, name, parameters) {#name, &libzip.name},
library libzip_library = {
    .name = "libzip, which .npz files need",
    .package = "libzip (Debian and Ubuntu: libzip4 or libzip5)",
    .candidates = (const char *const[]){"libzip.so.5", "libzip.so.4", NULL},
    .symbols = (const library_symbol[]){LIBZIP_FUNCTIONS(SYMBOL){NULL, NULL}},
};

kn_status kn_npz_available(void) { return library_load(&libzip_library); }

kn_status libzip_failure(libzip_error *error) {
    if (error->code == LIBZIP_NO_MEMORY) return FAIL_HOST_MEMORY();
    if (error->code == LIBZIP_NO_SUCH_FILE) return FAIL(KN_ERROR_IO, "%s", strerror(ENOENT));
    const bool is_from_system = libzip.zip_error_system_type(error) == LIBZIP_SYSTEM_CODE_IS_ERRNO;
    return FAIL(is_from_system ? KN_ERROR_IO : KN_ERROR_FORMAT, "%s", libzip.zip_error_strerror(error));
}

kn_status libzip_open(const char *path, int flags, libzip_archive **archive) {
    int code = 0;
    *archive = libzip.zip_open(path, flags, &code);
    if (*archive) return KN_OK;
    libzip_error error;
    libzip.zip_error_init_with_code(&error, code);
    const kn_status status = libzip_failure(&error);
    libzip.zip_error_fini(&error);
    return status;
}
