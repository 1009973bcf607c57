/* Reading a caller's options struct, which may be older or newer than the library's. */
#ifndef KILN_BASE_OPTIONS_H
#define KILN_BASE_OPTIONS_H

#include "base/error.h"

#include <string.h>

/* Fields that the caller's struct lacks become zero; fields that the library's lacks must be zero. */
static inline kn_status options_read(const void *given, void *own, size_t own_size) {
    memset(own, 0, own_size);
    if (!given) return KN_OK;
    size_t size = 0;
    memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > 4096)
        return FAIL(KN_ERROR_VALUE, "the options' size field is %zu; set it to the struct's size", size);
    for (size_t at = own_size; at < size; at++)
        if (((const char *)given)[at]) return FAIL(KN_ERROR_VALUE, "an option needs a newer Kiln than this");
    memcpy(own, given, size < own_size ? size : own_size);
    return KN_OK;
}

#endif
