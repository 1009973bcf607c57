/* Tiles on CUDA from sm_80 on: where their elements lie, and asynchronous copies by a block's threads. */

/* Tiles that may be factors lie in panels 128 bytes wide, with the swizzle that wgmma reads and the bulk copy engine
 * writes, and that spares ldmatrix any bank conflict. */
template <class T, int HEIGHT, int WIDTH> struct kn_view {
    typedef T element;
    static constexpr int ROWS = HEIGHT, COLUMNS = WIDTH, SIZE = sizeof(T), PIECE = 16 / SIZE;
    static constexpr bool IS_SWIZZLED = (SIZE <= 2 || (KN_MULTIPLIES && kn_likeness<T, float>::holds)) && COLUMNS * SIZE % 128 == 0 && ROWS % 8 == 0;
    static constexpr int PANEL = IS_SWIZZLED ? 128 / SIZE : COLUMNS;
    T *data;
    uint32_t start; /* the same, as an address in shared memory */

    KN_INLINE uint32_t place(uint32_t row, uint32_t column) {
        if (!IS_SWIZZLED) return row * COLUMNS + column;
        return (column / PANEL * ROWS + row) * PANEL + (column % PANEL ^ row % 8 * PIECE);
    }
    KN_METHOD uint32_t address(uint32_t row, uint32_t column) const { return start + place(row, column) * SIZE; }
};

#define KN_VIEW_TYPE(tile) kn_view<kn_element_##tile, kn_rows_##tile, kn_columns_##tile>
#define KN_VIEW(tile) (KN_VIEW_TYPE(tile){KN_DATA(tile), kn_feed_##tile.start + kn_feed_##tile.stage() * (uint32_t)sizeof(kn_element_##tile[kn_rows_##tile][kn_columns_##tile])})
#define KN_DATA(tile) (kn_data_##tile + kn_feed_##tile.stage() * (kn_rows_##tile * kn_columns_##tile))
#define KN_PLACE(tile, name, row, column, access) (KN_VIEW_TYPE(tile)::place(row, column))
#define KN_TILE_ALIGNMENT(tile) (KN_VIEW_TYPE(tile)::IS_SWIZZLED ? 1024 : (int)kn_home_##tile == KN_HOME_STAGES ? 128 : 16)

/* For a value that a warp agrees on. The shuffle tells ptxas so, and keeps it from working the value out again before
 * each wgmma, while the tensor cores wait. */
KN_INLINE uint32_t kn_settled(uint32_t x) {
#if KN_HAS_WARP_GROUPS
    if (KN_MULTIPLIES) return __shfl_sync(~0U, x, 0);
#endif
    return x;
}

/* A tile's feed says which stage is meant, and whether threads are to fill it. This one is for tiles without. */
struct kn_no_feed {
    uint32_t start;
    KN_METHOD int stage() const { return 0; }
    KN_METHOD bool may_fill() const { return true; }
    template <class... A> KN_METHOD bool copies_in_bulk(A...) const { return false; }
};
#define KN_WITHOUT_FEED(tile) const kn_no_feed kn_feed_##tile = {(int)kn_home_##tile == KN_HOME_REGISTERS ? 0 : kn_settled(kn_shared_address(kn_data_##tile))}
#define KN_MAY_FILL(tile) kn_feed_##tile.may_fill()

KN_INLINE void kn_await_products() {
#if KN_HAS_WARP_GROUPS && KN_MULTIPLIES
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#endif
}

/* Lets wgmma and the bulk copy engine see what threads wrote. */
KN_INLINE void kn_publish_writes() {
#if KN_HAS_WARP_GROUPS
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/* A barrier also ends the copies and the products that were started before it. */
#undef KN_SYNC
#define KN_SYNC() kn_sync()
KN_INLINE void kn_sync() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    kn_await_products();
    if (KN_MULTIPLIES) kn_publish_writes();
    __syncthreads();
}

template <class T, int COUNT> struct alignas(sizeof(T) * COUNT < 16 ? sizeof(T) * COUNT : 16) kn_run { T at[COUNT]; };

template <class V, class U> KN_INLINE bool kn_has_pieces(const U *from, kn_layout box, int64_t left) {
    return V::COLUMNS % V::PIECE == 0 && box.column_stride == 1 && (box.row_stride | left) % V::PIECE == 0 &&
           (uint64_t)from % alignof(kn_run<U, V::PIECE>) == 0;
}

/* Fills 16 bytes of a tile with `count` elements, and then zeros. */
template <class T, int R, int C> KN_INLINE void kn_copy_piece(kn_view<T, R, C> tile, int row, int column, const T *from, int count) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(tile.address(row, column)), "l"(from), "r"(count * tile.SIZE) : "memory");
}

/* The same through the first cache, for pieces that the block will read again, or whose neighbours it will. */
template <class V> KN_INLINE void kn_copy_cached_piece(V tile, int row, int column, const typename V::element *from, int count) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(tile.address(row, column)), "l"(from), "r"(count * tile.SIZE) : "memory");
}

template <class V, class U> KN_INLINE void kn_copy_piece(V tile, int row, int column, const U *from, int count) {
    kn_run<U, V::PIECE> given = {};
    if (count == V::PIECE) given = *(const kn_run<U, V::PIECE> *)from;
    else KN_UNROLL for (int i = 0; i < V::PIECE; i++) if (i < count) given.at[i] = from[i];
    kn_run<typename V::element, V::PIECE> converted;
    KN_UNROLL for (int i = 0; i < V::PIECE; i++) kn_convert(converted.at[i], given.at[i]);
    *(decltype(converted) *)(tile.data + tile.place(row, column)) = converted;
}

template <class V, class U, class F> KN_INLINE bool kn_gather_pieces(V tile, const U *from, kn_layout box, F source_of, int64_t left) {
    if (!kn_has_pieces<V>(from, box, left)) return false;
    _Pragma("unroll 1") KN_FOR_THREADS_2D(piece, row, (V::COLUMNS + V::PIECE - 1) / V::PIECE, V::ROWS) {
        const int64_t source = source_of(row), first = left + piece * V::PIECE;
        const bool exists = kn_layout_has(box, source, first);
        kn_copy_piece(tile, row, piece * V::PIECE, exists ? from + source * box.row_stride + first : from,
                      exists ? (int)KN_MIN(box.columns - first, (int64_t)V::PIECE) : 0);
    }
    return true;
}

/* Inside the layout, each thread runs down one column of pieces, with nothing to test. */
template <class V, class U> KN_INLINE bool kn_load_pieces(V tile, const U *from, kn_layout box, int64_t top, int64_t left) {
    constexpr int ACROSS = (V::COLUMNS + V::PIECE - 1) / V::PIECE, DOWN = KN_THREADS % ACROSS ? 1 : KN_THREADS / ACROSS;
    if (KN_THREADS % ACROSS || !kn_has_pieces<V>(from, box, left) || !kn_layout_has(box, top, left) ||
        !kn_layout_has(box, top + V::ROWS - 1, left + V::COLUMNS - 1))
        return kn_gather_pieces(tile, from, box, [&](int row) { return top + row; }, left);
    const uint32_t first = (uint32_t)KN_THREAD / ACROSS, column = (uint32_t)KN_THREAD % ACROSS * V::PIECE;
    const U *source = from + (top + first) * box.row_stride + left + column;
    KN_UNROLL for (int row = 0; row < V::ROWS; row += DOWN, source += DOWN * box.row_stride) {
        if (V::ROWS % DOWN && first + row >= V::ROWS) continue;
        if (DOWN % 8) kn_copy_piece(tile, first + row, column, source, V::PIECE);
        else kn_copy_piece(V{tile.data + tile.place(row, 0), tile.address(row, 0)}, first, column, source, V::PIECE);
    }
    return true;
}

#define KN_LOADS_QUICKLY(tile) \
    (kn_feed_##tile.copies_in_bulk(KN_VIEW(tile), kn_array_start, kn_box, kn_top, kn_left) || !KN_MAY_FILL(tile) || \
     kn_load_pieces(KN_VIEW(tile), kn_array_start, kn_box, kn_top, kn_left))
#define KN_GATHERS_QUICKLY(tile, row, source_row) \
    (!KN_MAY_FILL(tile) || kn_gather_pieces(KN_VIEW(tile), kn_array_start, kn_box, [&](int row) { return (int64_t)(source_row); }, kn_left))

#define KN_CLAIM_MAPS
#define KN_BEGIN_BODY const uint32_t kn_group = kn_settled(KN_THREAD / 128); KN_CLAIM_MAPS
