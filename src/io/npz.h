/* .npz files, for the readers and writers of formats that are built on them. */
#ifndef KILN_IO_NPZ_H
#define KILN_IO_NPZ_H

#include "io/npy.h"

/* npz_load.c */
kn_status npz_open(const char *path, kn_npz **archive);
bool npz_has(const kn_npz *archive, const char *name);
/* Both put the member's name at the head of a failure. */
node *npz_array(call *c, kn_device *device, kn_npz *archive, const char *name);
bool npz_tag(call *c, kn_npz *archive, const char *name, char tag[NPY_TAG_LETTERS + 1]);

/* npz_save.c. As kn_save_npz, for arrays that have not failed. A NULL array stands for the tag. */
kn_status npz_write(const char *path, int count, const char *const *names, kn_array *const *arrays,
                    const char *tag, bool compressed);

#endif
