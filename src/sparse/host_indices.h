/* A pattern's vectors, as kernels on the CPU see them when one version serves both widths. */
#ifndef KILN_SPARSE_HOST_INDICES_H
#define KILN_SPARSE_HOST_INDICES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct indices {
    void *data;
    bool is_wide;
} indices;

static inline int64_t index_at(indices v, int64_t i) {
    return v.is_wide ? ((const int64_t *)v.data)[i] : ((const int32_t *)v.data)[i];
}

static inline void index_set(indices v, int64_t i, int64_t value) {
    if (v.is_wide) ((int64_t *)v.data)[i] = value;
    else ((int32_t *)v.data)[i] = (int32_t)value;
}

#endif
