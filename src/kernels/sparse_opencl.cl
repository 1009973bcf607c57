/* After sparse_common.h. Mesa 22 crashes on a struct at an offset in bytes. */
#undef IN_ROW
#define IN_ROW(T, start, row, row_bytes) \
    (*(KN_GLOBAL T *)((start) + ROW_OFFSET(row, (row_bytes) / (uint32_t)sizeof(element_t))))
