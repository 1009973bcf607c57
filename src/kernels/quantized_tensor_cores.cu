/* x times transposed quantised weights on tensor cores, from sm_80, with float32's accuracy. Levels are exact as
 * bfloat16, and so are the PARTS that an element of x is the sum of. Scales are applied to the sums of each group.
 *
 * A block multiplies HELD tiles of 16 rows of weights with ROWS rows of x, whose parts are its columns. Its ALONG warps
 * take chunks of those rows in turn, each through shared memory of its own, and meet only to add their sums. A warp
 * waits for its copy while others compute: a second stage is slower than the warps that it would displace.
 *
 * A warp arranges a few columns for itself. With more, x IS_ARRANGED already, by a kernel that ONLY_ARRANGES. */
enum {
    LINES = 16 * HELD,
    COLUMNS = ROWS * PARTS,
    COLUMN_TILES = (COLUMNS + 7) / 8,
    GROUPS = 8, /* in a chunk */
    CHUNK_BYTES = BYTES_OF(32 * GROUPS),
    PIECES = (CHUNK_BYTES + (IS_ALIGNED ? 0 : 14) + 15) / 16, /* of 16 bytes, which cover a row's chunk */
    PITCH = PIECES | 1,                                       /* puts 8 rows in different banks */
#ifdef FORMAT_q6_k
    RUNS_OF_SCALE = 1
#else
    RUNS_OF_SCALE = 2
#endif
};

/* A group of x, as the tensor cores take it: for each column and quad, four bfloat16 of each run, the even
 * ones first. */
typedef uint4 arranged_group[COLUMNS][4];

KN_FUNCTION void arrange(arranged_group to, const element_t *x, int64_t top, uint32_t group, int quad, const quantized_words &w) {
    EACH_OF(r, ROWS) {
        const quad_of_x *from = (const quad_of_x *)(x + LESSER(top + r, w.m - 1) * w.k) + 8 * group + quad;
        const quad_of_x runs[] = {from[0], from[4]};
        float rest[8];
        EACH_OF(i, 8) rest[i] = WIDENED(runs[i / 4].at[i % 2 * 2 + i % 4 / 2]);
        EACH_OF(part, PARTS) {
            uint32_t pairs[4];
            EACH_OF(i, 4) pairs[i] = __byte_perm(__float_as_uint(rest[2 * i]), __float_as_uint(rest[2 * i + 1]), 0x7632);
            to[r * PARTS + part][quad] = uint4{pairs[0], pairs[1], pairs[2], pairs[3]};
            EACH_OF(i, 8) {
                const float taken = __uint_as_float(__float_as_uint(rest[i]) & 0xffff0000);
                rest[i] = rest[i] == taken ? 0 : rest[i] - taken; /* an infinity leaves nothing */
            }
        }
    }
}

#if ONLY_ARRANGES
KN_KERNEL_OF(THREADS) kiln_kernel(arranged_group *out, const element_t *x, weight_bytes, const quantized_words w) {
    KN_AWAIT_EARLIER();
    const int64_t at = ((int64_t)KN_BLOCK * THREADS + KN_THREAD) / 4, groups = w.k / 32, top = at / groups * ROWS;
    if (top < w.m) arrange(out[at], x, top, at % groups, KN_THREAD % 4, w);
}
#else

/* Some bits of two bytes of a word, each in the last places of a bfloat16 128. The compiler would take two steps. */
KN_FUNCTION uint32_t above_128(uint32_t word, uint32_t bits) {
    asm("lop3.b32 %0, %0, %1, 0x43004300, 0xea;" : "+r"(word) : "r"(bits * 0x10001));
    return word;
}

/* The even or the odd levels, less ZERO_LEVEL, as bfloat16. Only seven bits fit, so an eighth chooses whether 128 or
 * 256 is subtracted. */
KN_FUNCTION uint32_t pair_of(uint32_t levels, int is_odd) {
    const uint32_t bytes = levels >> 8 * is_odd, minus_ones = 0xbf80bf80;
    const uint32_t zeros = ZERO_LEVEL == 128 ? above_128(~bytes, 128) : (0x4300 + ZERO_LEVEL) * 0x10001;
    uint32_t pair = above_128(bytes, LEVEL_BITS & 127);
    asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(pair) : "r"(zeros), "r"(minus_ones));
    return pair;
}

KN_FUNCTION void multiply_add(float (&sums)[4], const uint32_t (&a)[4], uint4 b, int run) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(run ? b.z : b.x), "r"(run ? b.w : b.y));
}

/* A thread has a quad of two rows of each tile, 8 apart, and sums of those rows for two columns of each. */
KN_FUNCTION void take_group(float (&sums)[HELD][COLUMN_TILES][4], const weight_bytes (&rows)[HELD][2], int group, const arranged_group x) {
    const uint32_t quad = KN_THREAD & 3, ones = 0x3f803f80;
    uint32_t levels[HELD][2][4];
    quad_of_weights q[HELD][2][2];
    EACH_OF(t, HELD) EACH_OF(h, 2) {
        EACH_OF(i, 2) q[t][h][i] = quad_at(rows[t][i], group, h, quad);
        EACH_OF(i, 4) levels[t][h][i] = pair_of(q[t][h][i % 2].levels, i / 2);
    }
    EACH_OF(c, COLUMN_TILES) {
        const uint4 factors = x[LESSER(8 * c + (KN_THREAD >> 2 & 7), COLUMNS - 1)][quad];
        EACH_OF(t, HELD) EACH_OF(s, 2 / RUNS_OF_SCALE) {
            float dots[4] = {};
            EACH_OF(h, RUNS_OF_SCALE) multiply_add(dots, levels[t][s + h], factors, s + h);
            EACH_OF(i, 4) sums[t][c][i] = fma(q[t][s][i / 2].scale, dots[i], sums[t][c][i]);
        }
#ifdef HAS_MINIMUMS
        float totals[4] = {};
        EACH_OF(h, 2) multiply_add(totals, {ones, ones, ones, ones}, factors, h);
        EACH_OF(t, HELD) EACH_OF(i, 4) sums[t][c][i] = fma(-q[t][0][i / 2].minimum, totals[i], sums[t][c][i]);
#endif
    }
}

/* Starts to copy the aligned pieces that cover a chunk of each row, as far as there are bytes. */
KN_FUNCTION void start_copy(uint4 (&to)[LINES][PITCH], weight_bytes from, uint32_t bytes, uint32_t row_bytes, uint32_t chunk) {
    EACH_OF(turn, (LINES * PIECES + 31) / 32) {
        const uint32_t piece = 32 * turn + (KN_THREAD & 31), line = piece / PIECES;
        const uint32_t at = (16 * piece + line * (row_bytes - 16 * PIECES) + chunk * CHUNK_BYTES) & (IS_ALIGNED ? -1 : -16);
        const uint32_t place = __cvta_generic_to_shared(to) + 16 * (piece + line * (PITCH - PIECES));
        if (piece < LINES * PIECES && at < bytes)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from + at) : "memory");
    }
}

KN_KERNEL_FILLING(THREADS, FILLING) kiln_kernel(float *out, const void *x, weight_bytes weights, const quantized_words w) {
    __shared__ union {
        struct {
            uint4 weights[LINES][PITCH];
#if !IS_ARRANGED
            arranged_group x[GROUPS];
#endif
        };
        float sums[COLUMNS][LINES + 4];
    } rooms[ALONG];
    const int lane = KN_THREAD & 31, warp = KN_THREAD >> 5;
    auto &room = rooms[warp];
    const uint32_t strips = (w.n + LINES - 1) / LINES, band = KN_BLOCK / strips;
    const int64_t top = (int64_t)band * ROWS, left = (int64_t)(KN_BLOCK % strips) * LINES;
    const int groups = w.k / 32, row_bytes = BYTES_OF((uint32_t)w.k), bytes = LESSER(w.n - left, LINES) * row_bytes;
    KN_AWAIT_EARLIER();

    float sums[HELD][COLUMN_TILES][4] = {};
    _Pragma("unroll 1") for (int chunk = warp; chunk * GROUPS < groups; chunk += ALONG) {
        start_copy(room.weights, weights + left * row_bytes, bytes, row_bytes, chunk);
#if IS_ARRANGED
        const arranged_group *factors = (const arranged_group *)x + (int64_t)band * groups + chunk * GROUPS;
#else
        const arranged_group *factors = room.x;
        arrange(room.x[lane / 4], (const element_t *)x, top, min(chunk * GROUPS + lane / 4, groups - 1), lane % 4, w);
#endif
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncwarp();
        weight_bytes rows[HELD][2];
        EACH_OF(i, 2 * HELD) {
            const int line = 8 * i + lane / 4, skew = IS_ALIGNED ? 0 : (line * row_bytes + chunk * CHUNK_BYTES) & 15;
            rows[i / 2][i % 2] = (weight_bytes)room.weights[line] + skew;
        }
        if (IS_ALIGNED || BLOCK_VALUES == 32 * GROUPS || (chunk + 1) * GROUPS <= groups) {
            EACH_OF(group, GROUPS) take_group(sums, rows, group, factors[group]);
        } else {
            _Pragma("unroll 1") for (int group = 0; group < groups % GROUPS; group++) take_group(sums, rows, group, factors[group]);
        }
        __syncwarp();
    }

    EACH_OF(t, HELD) EACH_OF(c, COLUMN_TILES) EACH_OF(i, 4) {
        const int column = 8 * c + lane % 4 * 2 + i % 2;
        if (column < COLUMNS) room.sums[column][16 * t + i / 2 * 8 + lane / 4] = sums[t][c][i];
    }
    __syncthreads();
    EACH_OF(turn, (ROWS * LINES + THREADS - 1) / THREADS) {
        const uint32_t at = turn * THREADS + KN_THREAD, r = at / LINES, line = at % LINES;
        if (r >= ROWS) break;
        float total = 0; /* the least parts come first */
        EACH_OF(part, PARTS) EACH_OF(i, ALONG) total += rooms[i].sums[(r + 1) * PARTS - 1 - part][line];
        if (top + r < w.m && left + line < w.n) out[(top + r) * w.n + left + line] = total;
    }
}
#endif
