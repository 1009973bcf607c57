/* Tiles on CUDA: asynchronous copies from sm_80 on, and products on tensor cores. */

/* 16-bit tiles lie in panels of 64 columns, with the 128-byte swizzle that wgmma reads and that spares ldmatrix
 * any bank conflict. */
#define KN_IS_SWIZZLED(size, rows, columns) ((size) == 2 && (columns) % 64 == 0 && (rows) % 8 == 0)
#define KN_TILE_ALIGNMENT(size, rows, columns) (KN_IS_SWIZZLED(size, rows, columns) ? 1024 : 16)
#define KN_PLACE(tile, name, row, column, access) (kn_place<sizeof(kn_element_##tile), kn_rows_##tile, kn_columns_##tile>(row, column))

template <int SIZE, int ROWS, int COLUMNS> KN_INLINE uint32_t kn_place(uint32_t row, uint32_t column) {
    if (!KN_IS_SWIZZLED(SIZE, ROWS, COLUMNS)) return row * COLUMNS + column;
    return (column / 64 * ROWS + row) * 64 + (column % 64 ^ row % 8 * 8);
}

KN_INLINE uint32_t kn_shared_address(const void *at) { return (uint32_t)__cvta_generic_to_shared(at); }

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && KN_MULTIPLIES && KN_THREADS % 128 == 0
#define KN_HAS_WGMMA 1
#endif

/* A barrier also ends the copies and the products that were started before it. */
#undef KN_SYNC
#define KN_SYNC() kn_sync()
KN_INLINE void kn_sync() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
#if KN_HAS_WGMMA
    asm volatile("wgmma.wait_group.sync.aligned 0;\n fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
}

#define KN_COPY_IN_QUICKLY(tile, from, layout, row, column) \
    kn_copy_in<kn_rows_##tile, kn_columns_##tile>(kn_data_##tile, from, layout, row, column)

/* In pieces of 16 bytes, of which the hardware zeroes what lies past an edge. */
template <int ROWS, int COLUMNS, class T, class L> KN_INLINE bool kn_copy_in(T *tile, const T *from, L layout, int64_t top, int64_t left) {
#if __CUDA_ARCH__ >= 800
    constexpr int PIECE = 16 / sizeof(T), ACROSS = (COLUMNS + PIECE - 1) / PIECE;
    if (COLUMNS % PIECE || layout.column_stride != 1 || (layout.row_stride | left) % PIECE || (uint64_t)from % 16) return false;
    const T *corner = from + top * layout.row_stride + left;
    if (KN_THREADS % ACROSS == 0 && top >= 0 && left >= 0 && top + ROWS <= layout.rows && left + COLUMNS <= layout.columns) {
        const uint32_t first = (uint32_t)KN_THREAD / ACROSS, column = (uint32_t)KN_THREAD % ACROSS * PIECE;
        constexpr int DOWN = KN_THREADS % ACROSS ? 1 : KN_THREADS / ACROSS;
        const T *source = corner + first * layout.row_stride + column;
        KN_UNROLL for (int row = 0; row < ROWS; row += DOWN, source += DOWN * layout.row_stride) {
            const uint32_t place = DOWN % 8 ? kn_place<sizeof(T), ROWS, COLUMNS>(first + row, column)
                                            : kn_place<sizeof(T), ROWS, COLUMNS>(first, column) + kn_place<sizeof(T), ROWS, COLUMNS>(row, 0);
            if (ROWS % DOWN == 0 || first + row < ROWS)
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(kn_shared_address(tile + place)), "l"(source) : "memory");
        }
        return true;
    }
    _Pragma("unroll 1") KN_FOR_THREADS_2D(piece, row, ACROSS, ROWS) {
        const int column = piece * PIECE;
        const int64_t rest = layout.columns - left - column;
        const bool exists = top + row >= 0 && top + row < layout.rows && left + column >= 0 && rest > 0;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(kn_shared_address(tile + kn_place<sizeof(T), ROWS, COLUMNS>(row, column))),
                     "l"(exists ? corner + row * layout.row_stride + column : from), "r"(!exists ? 0 : rest < PIECE ? (int)(rest * sizeof(T)) : 16) : "memory");
    }
    return true;
#else
    return false;
#endif
}

#define KN_AWAIT_SUMS(product) kn_await_sums(kn_data_##product)
template <class T, int HELD> KN_INLINE int kn_await_sums(T (&)[HELD]) { return 0; }

#if KN_HAS_WGMMA
/* Keeps the compiler from moving a use of the sums across the start or the end of a wgmma. */
template <int HELD> KN_INLINE void kn_pin(float (&sums)[HELD]) {
    KN_UNROLL for (int i = 0; i < HELD; i++) asm volatile("" : "+f"(sums[i])::"memory");
}

template <int HELD> KN_INLINE int kn_await_sums(float (&sums)[HELD]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    kn_pin(sums);
    return 0;
}

/* Groups of 8 rows lie 1024 bytes apart. */
KN_INLINE uint64_t kn_descriptor(uint32_t address, uint64_t panel_bytes) {
    return (address >> 4 & 0x3fff) | panel_bytes / 16 << 16 | 64ULL << 32 | 1ULL << 62;
}

/* The instruction, for 64, 128 and 256 columns, is written out by the library ahead of this file. */
template <bool IS_BFLOAT16, int ROWS, int COLUMNS, int DEPTH, int PARTS, int HELD>
KN_INLINE void kn_warp_groups_multiply_add(float (&sums)[HELD], const uint16_t *a, const uint16_t *b) {
    constexpr int WIDTH = COLUMNS % 256 == 0 ? 256 : COLUMNS % 128 == 0 ? 128 : 64;
    kn_pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    KN_UNROLL for (int turn = 0; turn < DEPTH / PARTS; turn += 16) {
        KN_UNROLL for (int held = 0; held < HELD; held += WIDTH / 2) {
            const kn_fragment f = kn_fragment_of(ROWS, COLUMNS, PARTS, held);
            const int k = f.part * (DEPTH / PARTS) + turn;
            kn_wgmma<WIDTH, IS_BFLOAT16>(sums + held, kn_descriptor(kn_shared_address(a + kn_place<2, ROWS, DEPTH>(f.row / 64 * 64, k)), 16),
                                         kn_descriptor(kn_shared_address(b + kn_place<2, DEPTH, COLUMNS>(k, f.column)), DEPTH * 128));
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#endif

#define KN_MMA(type)                                                                                     \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(sums[held]), "+f"(sums[held + 1]), "+f"(sums[held + 2]), "+f"(sums[held + 3])             \
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))

template <bool IS_BFLOAT16, int ROWS, int COLUMNS, int DEPTH, int PARTS, int HELD>
KN_INLINE void kn_warps_multiply_add(float (&sums)[HELD], const uint16_t *a, const uint16_t *b) {
    const int line = KN_THREAD % 16, half = KN_THREAD % 32 / 16;
    kn_await_sums(sums);
    KN_UNROLL for (int turn = 0; turn < DEPTH / PARTS; turn += 16) {
        uint32_t x[4], y[2];
        KN_UNROLL for (int held = 0; held < HELD; held += 4) {
            const kn_fragment f = kn_fragment_of(ROWS, COLUMNS, PARTS, held);
            const int k = f.part * (DEPTH / PARTS) + turn;
            if (!f.exists) continue;
            if (held / 4 % KN_FRAGMENTS_OF_WARP(ROWS, COLUMNS, PARTS) == 0)
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(kn_shared_address(a + kn_place<2, ROWS, DEPTH>(f.row + line, k + 8 * half))) : "memory");
            asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                         : "=r"(y[0]), "=r"(y[1]) : "r"(kn_shared_address(b + kn_place<2, DEPTH, COLUMNS>(k + line, f.column))) : "memory");
            if (IS_BFLOAT16) KN_MMA("bf16");
            else KN_MMA("f16");
        }
    }
}

#define KN_ON_TENSOR_CORES(product, a, b)                                                                            \
    kn_on_tensor_cores<KN_IS_HALF(kn_kind_##a) && (int)kn_kind_##product == KN_KIND_float, (int)kn_kind_##a == KN_KIND_kn_bfloat16, \
                       kn_rows_##a, kn_columns_##b, kn_columns_##a, kn_parts_##product>(kn_data_##product, (const uint16_t *)kn_data_##a, (const uint16_t *)kn_data_##b)

template <bool HAS_TYPES, bool IS_BFLOAT16, int ROWS, int COLUMNS, int DEPTH, int PARTS, class T, int HELD>
KN_INLINE bool kn_on_tensor_cores(T (&sums)[HELD], const uint16_t *a, const uint16_t *b) {
    constexpr bool FITS = __CUDA_ARCH__ >= 800 && HAS_TYPES && ROWS % 16 == 0 && COLUMNS % 8 == 0 && DEPTH % (16 * PARTS) == 0;
#if KN_HAS_WGMMA
    if constexpr (FITS && ROWS % 64 == 0 && COLUMNS % 64 == 0 && DEPTH % 64 == 0 && KN_STRIPS(ROWS, PARTS) % KN_WARPS == 0)
        kn_warp_groups_multiply_add<IS_BFLOAT16, ROWS, COLUMNS, DEPTH, PARTS>(sums, a, b);
    else
#endif
    if constexpr (FITS) kn_warps_multiply_add<IS_BFLOAT16, ROWS, COLUMNS, DEPTH, PARTS>(sums, a, b);
    return FITS;
}
