/* Stores of a product's sums on CUDA, from sm_80 on. */

/* The four threads of a row each have a pair of columns from four fragments. Afterwards each has one fragment's. */
KN_INLINE void kn_transpose_in_row(uint32_t (&pairs)[4]) {
    KN_UNROLL for (int apart = 1; apart < 4; apart *= 2) {
        const bool is_upper = KN_THREAD & apart;
        KN_UNROLL for (int j = 0; j < 4; j++) {
            if (j & apart) continue;
            const uint32_t got = __shfl_xor_sync(~0U, is_upper ? pairs[j] : pairs[j + apart], apart);
            pairs[j] = is_upper ? got : pairs[j], pairs[j + apart] = is_upper ? pairs[j + apart] : got;
        }
    }
}

/* So that a warp writes whole sectors of memory. The sums are converted to `Rounded`, and then to the array's type. */
template <class Rounded, int ROWS, int COLUMNS, class T, int HELD, class U>
KN_INLINE bool kn_store_sums(T (&sums)[HELD], U *to, kn_layout box, int64_t top, int64_t left) {
    constexpr int RUN = sizeof(U) == 2 ? 8 : 2;
    constexpr bool IS_BFLOAT16 = kn_likeness<U, kn_bfloat16>::holds;
    constexpr bool IS_HALF = (IS_BFLOAT16 || kn_likeness<U, kn_float16>::holds) && kn_likeness<T, float>::holds && kn_likeness<U, Rounded>::holds;
    if constexpr ((IS_HALF || sizeof(U) >= 4) && COLUMNS % (32 * KN_WARPS_OF_STRIP(ROWS, 1)) == 0) {
        if (!KN_TRUSTS_LAYOUTS && (box.column_stride != 1 || (box.row_stride | box.columns | left) % RUN || (uint64_t)to % (RUN * sizeof(U)) || left < 0)) return false;
        const int width = (int)KN_MAX(KN_MIN(box.columns - left, (int64_t)COLUMNS), (int64_t)0);
        kn_await_sums(sums);
        KN_UNROLL for (int run = 0; run < HELD / 8; run++) {
            const int held = run / 2 * 16 + run % 2 * 2;
            const kn_sum_place own = kn_place_of_sum(ROWS, COLUMNS, 1, held);
            const bool exists = own.exists && top + own.row >= 0 && top + own.row < box.rows;
            U *at = to + (top + own.row) * box.row_stride + left + own.column;
            if constexpr (IS_HALF) {
                kn_run<uint32_t, 4> pairs;
                KN_UNROLL for (int j = 0; j < 4; j++)
                    pairs.at[j] = kn_rounded_pair<IS_BFLOAT16 ? KN_KIND_kn_bfloat16 : KN_KIND_kn_float16>(sums[held + 4 * j], sums[held + 4 * j + 1]);
                kn_transpose_in_row(pairs.at);
                if (exists && own.column + KN_THREAD % 4 * 6 < width) *(kn_run<uint32_t, 4> *)(at + KN_THREAD % 4 * 6) = pairs;
            } else KN_UNROLL for (int j = 0; j < 4; j++) {
                kn_run<U, 2> pair;
                KN_UNROLL for (int i = 0; i < 2; i++) {
                    Rounded rounded;
                    kn_convert(rounded, sums[held + 4 * j + i]), kn_convert(pair.at[i], rounded);
                }
                if (exists && own.column + 8 * j < width) *(kn_run<U, 2> *)(at + 8 * j) = pair;
            }
        }
        return true;
    }
    return false;
}

#define KN_STORES_QUICKLY(type, product) (kn_store_sums<type, kn_rows_##product, kn_columns_##product>(kn_data_##product, kn_array_start, kn_box, kn_top, kn_left))
