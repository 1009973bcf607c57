/* Replacing a file atomically: the new contents go to a file beside it, which is then renamed. */
#ifndef KILN_IO_REPLACE_H
#define KILN_IO_REPLACE_H

#include <kiln/base.h>

/* Fills the empty file at `path`, or puts another in its place. */
typedef kn_status file_writer(const char *path, void *context);

/* The path must lead to a regular file, or to none yet. */
kn_status replace_file(const char *path, file_writer *write_contents, void *context);

/* The same for several files, each with its own context. None is replaced until all have been written. */
kn_status replace_files(int count, const char *const *paths, file_writer *write_contents,
                        void *const *contexts);

/* A pipe or a device cannot be replaced, so it is written to. */
kn_status replace_with_bytes(const char *path, const void *data, size_t size);

#endif
