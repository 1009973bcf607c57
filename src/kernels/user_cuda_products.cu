/* Products on CUDA from sm_80 on: on tensor cores, or for floats from vectors of shared memory. */

/* These keep the compiler from moving a use of a sum across the start or the end of a wgmma. */
template <class T> KN_INLINE T &kn_pinned(T &sum) {
#if KN_HAS_WARP_GROUPS
    if constexpr (kn_likeness<T, float>::holds) asm volatile("" : "+f"(sum));
    else if constexpr (sizeof(T) == 4 && !kn_likeness<T, float>::holds) asm volatile("" : "+r"(sum));
#endif
    return sum;
}

template <class T, int HELD> KN_INLINE void kn_pin(T (&sums)[HELD]) {
    KN_UNROLL for (int i = 0; i < HELD; i++) kn_pinned(sums[i]);
}

template <class T, int HELD> KN_INLINE int kn_await_sums(T (&sums)[HELD]) {
    kn_await_products();
    kn_pin(sums);
    return 0;
}

#define KN_AWAIT_SUMS(product) kn_await_sums(kn_data_##product)
#define KN_PINNED(sum) kn_pinned(sum)

template <int KIND> KN_INLINE uint32_t kn_rounded_pair(float first, float second) {
    uint32_t pair;
    if (KIND == KN_KIND_kn_bfloat16) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    else asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

/* A tile as a factor. A line is a row of the left factor, or a column of the right one. */
template <class V, bool LINES_ARE_ROWS> struct kn_tile_factor {
    static constexpr bool IS_HELD = false, IS_ALONG = LINES_ARE_ROWS, SUITS_WGMMA = V::IS_SWIZZLED && (IS_ALONG || V::SIZE == 2);
    V tile;

    KN_METHOD uint32_t address(int line, int k) const { return IS_ALONG ? tile.address(line, k) : tile.address(k, line); }

    /* Groups of 8 rows lie 1024 bytes apart. */
    KN_METHOD uint64_t for_warp_group(int line, int k, int = 0) const {
        const uint32_t panel_bytes = IS_ALONG ? 16 : V::ROWS * 128, offset = (IS_ALONG ? V::place(line, k) : V::place(k, line)) * V::SIZE;
        uint64_t descriptor;
        asm("mov.b64 %0, {%1, %2};" : "=l"(descriptor) : "r"(tile.start / 16 + (panel_bytes / 16 << 16) + offset / 16), "n"(64 | 1 << 30));
        return descriptor;
    }

    /* Four floats along each of one line, or of two neighbours. */
    template <int LINES> KN_METHOD void read_floats(kn_run<float, 4> (&floats)[LINES], int line, int k) const {
        KN_UNROLL for (int i = 0; i < (IS_ALONG ? LINES : 4); i++) {
            if constexpr (IS_ALONG) {
                floats[i] = *(const kn_run<float, 4> *)(tile.data + tile.place(line + i, k));
            } else {
                const kn_run<float, LINES> across = *(const kn_run<float, LINES> *)(tile.data + tile.place(k + i, line));
                KN_UNROLL for (int j = 0; j < LINES; j++) floats[j].at[i] = across.at[j];
            }
        }
    }

    /* This thread's words of 8 or 16 lines by 32 bytes. Word j is of lines from j % (COUNT / 2) * 8. */
    template <int COUNT> KN_METHOD void read(uint32_t (&words)[COUNT], int line, int k, int = 0) const {
        const int lane = KN_THREAD % 32, word = lane / 8 % COUNT;
        const int first_line = line + word % (COUNT / 2) * 8, first_k = k + word / (COUNT / 2) * V::PIECE;
        const uint32_t from = IS_ALONG ? address(first_line + lane % 8, first_k) : address(first_line, first_k + lane % 8);
#define KN_LOAD_MATRICES(order) \
    if constexpr (COUNT == 4) \
        asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(from) : "memory"); \
    else asm volatile("ldmatrix.sync.aligned.m8n8.x2" order ".shared.b16 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "r"(from) : "memory");
        if constexpr (IS_ALONG) { KN_LOAD_MATRICES("") }
        else if constexpr (V::SIZE == 2) { KN_LOAD_MATRICES(".trans") }
        else KN_UNROLL for (int j = 0; j < COUNT; j++) { /* ldmatrix cannot transpose bytes */
            words[j] = 0;
            KN_UNROLL for (int i = 0; i < 4; i++)
                words[j] |= (uint32_t)*(const uint8_t *)&tile.data[tile.place(k + j / (COUNT / 2) * 16 + lane % 4 * 4 + i, line + j % (COUNT / 2) * 8 + lane / 4)] << 8 * i;
        }
    }
};

/* A product as the left factor. Rounded in pairs, its sums are already in the threads that need them. */
template <int KIND, int DEPTH, int HELD> struct kn_held_factor {
    static constexpr bool IS_HELD = true, IS_ALONG = true, SUITS_WGMMA = true;
    uint32_t pairs[HELD / 2];

    KN_METHOD explicit kn_held_factor(float (&sums)[HELD]) {
        kn_await_sums(sums);
        KN_UNROLL for (int i = 0; i < HELD / 2; i++) kn_pinned(pairs[i] = kn_rounded_pair<KIND>(sums[2 * i], sums[2 * i + 1]));
    }
    KN_METHOD const uint32_t *for_warp_group(int, int k, int own_line) const { return pairs + kn_held_at(DEPTH, own_line, k) / 2; }
    KN_METHOD void read(uint32_t (&words)[4], int line, int k, int own_line) const {
        KN_UNROLL for (int j = 0; j < 4; j++) words[j] = for_warp_group(line, k, own_line)[j];
    }
};

/* Calls use(depth of one instruction, type of sums, type of factors, constraint of sums) for the KIND in scope. */
#define KN_FOR_HALF_KIND(use) \
    if constexpr (KIND == KN_KIND_kn_float16) use("16", "f32", "f16", "+f"); \
    if constexpr (KIND == KN_KIND_kn_bfloat16) use("16", "f32", "bf16", "+f");
#define KN_FOR_FLOAT8_KIND(use) \
    if constexpr (KIND == KN_KIND_kn_float8_e4m3fn) use("32", "f32", "e4m3", "+f"); \
    if constexpr (KIND == KN_KIND_kn_float8_e5m2) use("32", "f32", "e5m2", "+f");
#define KN_FOR_BYTE_KIND(use) \
    if constexpr (KIND == KN_KIND_int8_t) use("32", "s32", "s8", "+r"); \
    if constexpr (KIND == KN_KIND_uint8_t) use("32", "s32", "u8", "+r");
#define KN_INSTRUCTION_DEPTH (KN_IS_HALF(KIND) ? 16 : 32)

#if KN_HAS_WARP_GROUPS
/* The library writes out KN_WITH_SUMS_64, _128 and _256, which give a macro the width, the text and the operands
 * of the sums, and the names of the six operands after them. */
#define KN_WGMMA(k, sum, factor, width, names, operands, rest, ...) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #width "k" k "." sum "." factor "." factor " " names ", " rest ";" : operands : __VA_ARGS__)
#define KN_FROM_REGISTERS(k, sum, factor, c, width, names, operands, a0, a1, a2, a3, b, flip) \
    KN_WGMMA(k, sum, factor, width, names, operands(c), "{" a0 ", " a1 ", " a2 ", " a3 "}, " b ", 1, 1, 1, " flip, \
             "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "l"(y), "n"(B_FLIP))
#define KN_FROM_HALVES(k, sum, factor, c, width, names, operands, a, b, a_flip, b_flip, ...) \
    KN_WGMMA(k, sum, factor, width, names, operands(c), a ", " b ", 1, 1, 1, " a_flip ", " b_flip, "l"(x), "l"(y), "n"(A_FLIP), "n"(B_FLIP))
#define KN_FROM_FLOAT8(k, sum, factor, c, width, names, operands, a, b, ...) \
    KN_WGMMA(k, sum, factor, width, names, operands(c), a ", " b ", 1, 1, 1", "l"(x), "l"(y))
#define KN_FROM_BYTES(k, sum, factor, c, width, names, operands, a, b, ...) \
    KN_WGMMA(k, sum, factor, width, names, operands(c), a ", " b ", 1", "l"(x), "l"(y))
#define KN_FOR_WIDTH(form, ...) \
    do { \
        if constexpr (WIDTH == 64) KN_WITH_SUMS_64(form, __VA_ARGS__); \
        if constexpr (WIDTH == 128) KN_WITH_SUMS_128(form, __VA_ARGS__); \
        if constexpr (WIDTH == 256) KN_WITH_SUMS_256(form, __VA_ARGS__); \
    } while (0)
#define KN_REGISTER_FORMS(...) KN_FOR_WIDTH(KN_FROM_REGISTERS, __VA_ARGS__)
#define KN_HALF_FORMS(...) KN_FOR_WIDTH(KN_FROM_HALVES, __VA_ARGS__)
#define KN_FLOAT8_FORMS(...) KN_FOR_WIDTH(KN_FROM_FLOAT8, __VA_ARGS__)
#define KN_BYTE_FORMS(...) KN_FOR_WIDTH(KN_FROM_BYTES, __VA_ARGS__)

template <int KIND, int WIDTH, int A_FLIP, int B_FLIP, class T> KN_INLINE void kn_wgmma(T *d, const uint32_t *x, uint64_t y) {
    KN_FOR_HALF_KIND(KN_REGISTER_FORMS)
}

template <int KIND, int WIDTH, int A_FLIP, int B_FLIP, class T> KN_INLINE void kn_wgmma(T *d, uint64_t x, uint64_t y) {
    KN_FOR_HALF_KIND(KN_HALF_FORMS)
    KN_FOR_FLOAT8_KIND(KN_FLOAT8_FORMS)
    KN_FOR_BYTE_KIND(KN_BYTE_FORMS)
}

template <int KIND, int ROWS, int COLUMNS, int DEPTH, int PARTS, class T, int HELD, class A, class B>
KN_INLINE void kn_warp_groups_multiply_add(T (&sums)[HELD], const A &a, const B &b, uint32_t group) {
    constexpr int WIDTH = COLUMNS % 256 == 0 ? 256 : COLUMNS % 128 == 0 ? 128 : 64;
    kn_pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    KN_UNROLL for (int turn = 0; turn < DEPTH / PARTS; turn += KN_INSTRUCTION_DEPTH) {
        KN_UNROLL for (int held = 0; held < HELD; held += WIDTH / 2) {
            const kn_sum_place f = kn_fragment_of(ROWS, COLUMNS, PARTS, group % (KN_THREADS / 128) * 4, held);
            const int k = f.part * (DEPTH / PARTS) + turn;
            kn_wgmma<KIND, WIDTH, !A::IS_ALONG, !B::IS_ALONG>(sums + held, a.for_warp_group(f.row, k, f.line), b.for_warp_group(f.column, k));
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#endif

#define KN_MMA(k, sum, factor, c) \
    asm("mma.sync.aligned.m16n8k" k ".row.col." sum "." factor "." factor "." sum " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : c(sums[held]), c(sums[held + 1]), c(sums[held + 2]), c(sums[held + 3]) \
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))

template <int KIND, int ROWS, int COLUMNS, int DEPTH, int PARTS, class T, int HELD, class A, class B>
KN_INLINE void kn_warps_multiply_add(T (&sums)[HELD], const A &a, const B &b) {
    kn_await_sums(sums);
    KN_UNROLL for (int turn = 0; turn < DEPTH / PARTS; turn += KN_INSTRUCTION_DEPTH) {
        uint32_t x[4], y[2];
        KN_UNROLL for (int held = 0; held < HELD; held += 4) {
            const kn_sum_place f = kn_fragment_of(ROWS, COLUMNS, PARTS, KN_THREAD / 32, held);
            const int k = f.part * (DEPTH / PARTS) + turn;
            if (!f.exists) continue;
            if (held / 4 % KN_FRAGMENTS_OF_WARP(ROWS, COLUMNS, PARTS) == 0) a.read(x, f.row, k, f.line);
            b.read(y, f.column, k);
            KN_FOR_HALF_KIND(KN_MMA)
            KN_FOR_FLOAT8_KIND(KN_MMA)
            KN_FOR_BYTE_KIND(KN_MMA)
        }
    }
}

template <int KIND, int ROWS, int COLUMNS, int DEPTH, int PARTS, class T, int HELD, class A, class B>
KN_INLINE void kn_multiply_add(T (&sums)[HELD], const A &a, const B &b, uint32_t group) {
#if KN_HAS_WARP_GROUPS
    if constexpr (A::SUITS_WGMMA && B::SUITS_WGMMA && ROWS % 64 == 0 && COLUMNS % 64 == 0 && KN_STRIPS(ROWS, PARTS) % KN_WARPS == 0)
        kn_warp_groups_multiply_add<KIND, ROWS, COLUMNS, DEPTH, PARTS>(sums, a, b, group);
    else
#endif
        kn_warps_multiply_add<KIND, ROWS, COLUMNS, DEPTH, PARTS>(sums, a, b);
}

/* Each float that is read serves all of the thread's rows or columns. */
template <int ROWS, int COLUMNS, int DEPTH, int HELD, class A, class B>
KN_INLINE void kn_threads_multiply_add(float (&sums)[HELD], const A &a, const B &b) {
    constexpr int FRAGMENTS = KN_FRAGMENTS_OF_WARP(ROWS, COLUMNS, 1), LINES = HELD / FRAGMENTS / 2;
    kn_await_sums(sums);
    _Pragma("unroll 1") for (int k = 0; k < DEPTH; k += 4) {
        kn_run<float, 4> x[LINES][1], y[2];
        KN_UNROLL for (int i = 0; i < FRAGMENTS * LINES; i++) {
            const int line = i % LINES, held = (line / 2 * FRAGMENTS + i / LINES) * 4 + line % 2 * 2;
            const kn_sum_place own = kn_place_of_sum(ROWS, COLUMNS, 1, held);
            if (!own.exists) continue;
            if (i < LINES) a.read_floats(x[line], own.row, k);
            if (line == 0) b.read_floats(y, own.column, k);
            KN_UNROLL for (int j = 0; j < 8; j++) sums[held + j % 2] = fmaf(x[line][0].at[j / 2], y[j % 2].at[j / 2], sums[held + j % 2]);
        }
    }
}

template <int KIND, int SUM_KIND, int ROWS, int COLUMNS, int DEPTH, int PARTS, bool A_IS_PRODUCT, bool A_FLIP, bool B_FLIP, class T, int HELD, class S, int A_HELD, class A, class B>
KN_INLINE bool kn_multiplies_quickly(T (&sums)[HELD], S (&a_sums)[A_HELD], A a, B b, uint32_t group) {
    constexpr bool HAS_FLOAT8 = __CUDA_ARCH__ >= 890 && KN_COMPILER_VERSION >= 1204;
    constexpr bool HAS_TYPES = A_IS_PRODUCT ? SUM_KIND == KN_KIND_float && KN_IS_HALF(KIND) && kn_likeness<S, float>::holds
                               : SUM_KIND == KN_KIND_float ? KN_IS_HALF(KIND) || (HAS_FLOAT8 && KN_IS_FLOAT8(KIND))
                                                           : SUM_KIND == KN_KIND_int32_t && (KIND == KN_KIND_int8_t || KIND == KN_KIND_uint8_t);
    constexpr bool FITS = HAS_TYPES && ROWS % 16 == 0 && COLUMNS % 8 == 0 && DEPTH % (KN_INSTRUCTION_DEPTH * PARTS) == 0;
    const kn_tile_factor<B, B_FLIP> right = {b};
    if constexpr (FITS && A_IS_PRODUCT) kn_multiply_add<KIND, ROWS, COLUMNS, DEPTH, PARTS>(sums, kn_held_factor<KIND, DEPTH, A_HELD>(a_sums), right, group);
    else if constexpr (FITS) kn_multiply_add<KIND, ROWS, COLUMNS, DEPTH, PARTS>(sums, kn_tile_factor<A, !A_FLIP>{a}, right, group);
    constexpr bool ARE_FLOATS = KIND == KN_KIND_float && SUM_KIND == KIND && !A_IS_PRODUCT && PARTS == 1 && ROWS % 16 == 0 && COLUMNS % 8 == 0 && DEPTH % 4 == 0;
    if constexpr (ARE_FLOATS) kn_threads_multiply_add<ROWS, COLUMNS, DEPTH>(sums, kn_tile_factor<A, !A_FLIP>{a}, right);
    return FITS || ARE_FLOATS;
}

#define KN_MULTIPLIES_QUICKLY(product, a, a_flip, b, b_flip) \
    (kn_multiplies_quickly<kn_kind_##b, kn_kind_##product, kn_rows_##product, kn_columns_##product, KN_WIDTH(a, a_flip), kn_parts_##product, \
                        KN_IS_PRODUCT(a), a_flip, b_flip>(kn_data_##product, kn_data_##a, KN_VIEW(a), KN_VIEW(b), kn_group))
