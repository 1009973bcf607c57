/* This library as it lies in memory and on disk. */
#include "backends/isolated/image.h"

#include "base/error.h"
#include "base/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* The linker defines it. */
extern char image_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

typedef ElfW(Ehdr) image_header;
typedef ElfW(Phdr) segment;

static const segment *list_segments(int *count) {
    const image_header *header = (const void *)image_start;
    *count = header->e_phnum;
    return (const void *)(image_start + header->e_phoff);
}

size_t image_place_of(const void *object) {
    const uintptr_t place = (uintptr_t)object - (uintptr_t)image_start;
    int count = 0;
    const segment *segments = list_segments(&count);
    for (int i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && place - segments[i].p_vaddr < segments[i].p_memsz) return place;
    return 0;
}

void *image_object_at(size_t place) { return place ? image_start + place : NULL; }

/* One of the notes is the linker's hash of the whole library. */
uint64_t image_build(void) {
    int count = 0;
    const segment *segments = list_segments(&count);
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        if (segments[i].p_type == PT_NOTE)
            hash = hash_bytes(hash, image_start + segments[i].p_vaddr, segments[i].p_memsz);
    return hash;
}

/* The name that the library was loaded by may be relative to a folder that the program has since left. */
kn_status image_path(char path[PATH_MAX]) {
    Dl_info info;
    struct link_map *map = NULL;
    char folder[PATH_MAX], joined[2 * PATH_MAX];
    if (!dladdr1(image_start, &info, (void **)&map, RTLD_DL_LINKMAP) || !*map->l_name ||
        dlinfo(map, RTLD_DI_ORIGIN, folder) != 0)
        return FAIL(KN_ERROR_UNAVAILABLE, "an isolated device needs Kiln as a shared library");
    snprintf(joined, sizeof joined, "%s/%s", folder, basename(map->l_name));
    return realpath(joined, path) ? KN_OK : FAIL(KN_ERROR_UNAVAILABLE, "cannot find %s: %m", joined);
}
