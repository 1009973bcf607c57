/* This library as it lies in memory and on disk. Two processes that have the same build can name its static
 * objects, such as routines and the CPU's kernels, by their places in it. */
#ifndef KILN_BACKENDS_ISOLATED_IMAGE_H
#define KILN_BACKENDS_ISOLATED_IMAGE_H

#include <kiln/base.h>
#include <limits.h>

/* 0 for anything that is not one of the library's static objects, and the other way round NULL. */
size_t image_place_of(const void *object);
void *image_object_at(size_t place);

/* Differs between any two builds. */
uint64_t image_build(void);

/* The library's absolute path, with no symbolic links. */
kn_status image_path(char path[PATH_MAX]);

#endif
