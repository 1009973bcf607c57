/* Copies by the bulk copy engine of sm_90. It reads a map of the array from global memory. Only the kernel knows
 * its layouts, so each block claims room for maps, and writes them itself. */
#if KN_HAS_WARP_GROUPS
enum { KN_MAP_SETS = 1024, KN_MAPS_OF_BLOCK = 4 };

struct alignas(128) kn_map { uint32_t words[32]; };
__device__ kn_map kn_maps[KN_MAP_SETS][KN_MAPS_OF_BLOCK];
__device__ uint32_t kn_set_is_claimed[KN_MAP_SETS];
__shared__ kn_map kn_drafts[KN_MAPS_OF_BLOCK];
__shared__ uint32_t kn_own_set;

/* A block waits if all are claimed, which is safe since the holders wait for nothing. */
struct kn_claim {
    int maps_given = 0;
    KN_METHOD kn_claim() {
        if (KN_THREAD) return;
        uint32_t set = (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) % KN_MAP_SETS;
        while (atomicCAS(&kn_set_is_claimed[set], 0, 1)) set = (set + 1) % KN_MAP_SETS;
        kn_own_set = set;
    }
    KN_METHOD ~kn_claim() {
        if (!KN_THREAD) atomicExch(&kn_set_is_claimed[kn_own_set], 0);
    }
};
#undef KN_CLAIM_MAPS
#define KN_CLAIM_MAPS kn_claim kn_maps_claim;

template <class V, class U> KN_INLINE bool kn_can_be_mapped(U *from, kn_layout box) {
    constexpr bool FITS = kn_likeness<U, const typename V::element>::holds && V::ROWS <= 256 && V::PANEL <= 256 &&
                          V::COLUMNS % V::PIECE == 0 && V::ROWS * V::COLUMNS * V::SIZE % 128 == 0;
    if (KN_TRUSTS_LAYOUTS) return FITS;
    return FITS && (uint64_t)from % 16 == 0 && box.column_stride == 1 && box.row_stride % V::PIECE == 0 && box.rows > 0 &&
           box.columns > 0 && box.row_stride >= box.columns && (box.rows | box.row_stride) >> 31 == 0;
}

#define KN_SET_FIELD(field, bits, operands, ...) \
    asm volatile("tensormap.replace.tile." field ".shared::cta.b1024.b" #bits " [%0], " operands ";" ::"r"(draft), __VA_ARGS__ : "memory")

/* For the whole of one warp. */
template <class V> KN_INLINE void kn_write_map(int number, const void *from, kn_layout box) {
    const uint32_t draft = kn_shared_address(&kn_drafts[number]);
    kn_map *map = &kn_maps[kn_own_set][number];
    __syncwarp();
    kn_drafts[number].words[KN_THREAD % 32] = 0;
    __syncwarp();
    if (KN_THREAD % 32 == 0) {
        KN_SET_FIELD("global_address", 64, "%1", "l"(from));
        KN_SET_FIELD("rank", 32, "%1", "n"(2 - 1));
        KN_SET_FIELD("box_dim", 32, "0, %1", "r"(V::PANEL + 0));
        KN_SET_FIELD("box_dim", 32, "1, %1", "r"(V::ROWS + 0));
        KN_SET_FIELD("global_dim", 32, "0, %1", "r"((uint32_t)box.columns));
        KN_SET_FIELD("global_dim", 32, "1, %1", "r"((uint32_t)box.rows));
        KN_SET_FIELD("global_stride", 64, "0, %1", "l"(box.row_stride * V::SIZE));
        KN_SET_FIELD("element_stride", 32, "0, %1", "r"(1));
        KN_SET_FIELD("element_stride", 32, "1, %1", "r"(1));
        KN_SET_FIELD("elemtype", 32, "%1", "n"(V::SIZE / 2)); /* the codes of the unsigned types */
        KN_SET_FIELD("swizzle_mode", 32, "%1", "n"(V::IS_SWIZZLED ? 3 : 0));
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(map), "r"(draft) : "memory");
}

/* For the whole block, once maps have been written. */
KN_INLINE void kn_share_maps(int count, bool uses_them) {
    __syncthreads();
    if (!uses_them) return;
    KN_UNROLL for (int i = 0; i < count && i < KN_MAPS_OF_BLOCK; i++)
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(&kn_maps[kn_own_set][i]) : "memory");
    /* Without the empty group, ptxas lets a copy overtake the fence. */
    asm volatile("cp.async.bulk.commit_group;\n cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/* The slow way, for a warp that was to have had the engine do it. */
template <class V, class U> KN_INLINE void kn_copy_by_warp(V tile, const U *from, kn_layout box, int64_t top, int64_t left) {
    _Pragma("unroll 1") for (int i = KN_THREAD % 32; i < V::ROWS * V::COLUMNS; i += 32) {
        const int row = i / V::COLUMNS, column = i % V::COLUMNS;
        typename V::element loaded = {};
        if (kn_layout_has(box, top + row, left + column)) kn_convert(loaded, from[kn_layout_offset(box, top + row, left + column)]);
        tile.data[tile.place(row, column)] = loaded;
    }
    kn_publish_writes();
    __syncwarp();
}

/* For one thread. The barrier's phase lasts until the bytes have come. */
template <class V> KN_INLINE void kn_copy_in_bulk(V tile, const kn_map *map, int top, int left, uint32_t barrier) {
    asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(barrier), "n"(V::ROWS * V::COLUMNS * V::SIZE) : "memory");
    KN_UNROLL for (int column = 0; column < V::COLUMNS; column += V::PANEL)
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(tile.address(0, column)), "l"(map), "r"(left + column), "r"(top), "r"(barrier) : "memory");
}
#endif
