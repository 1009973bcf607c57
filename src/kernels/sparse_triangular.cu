/* Solves triangular systems in one launch, with no analysis. A warp has one row, and waits for just the unknowns
 * that it needs: x begins as all ones, a NaN that no result is allowed to be. Blocks take their rows in the order
 * that they start, so what a warp waits for is already running.
 *
 * Needs: real_t and bits_t of one size, PARTS (2 for complex numbers), index_t and THREADS. */
struct number {
    real_t re, im;
};

KN_FUNCTION number number_at(const real_t *all, int64_t i) {
    return {all[i * PARTS], PARTS == 2 ? all[i * PARTS + 1] : 0};
}

KN_FUNCTION number product(number a, number b) {
    if (PARTS == 1) return {a.re * b.re, 0};
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

KN_FUNCTION number quotient(number a, number b) {
    if (PARTS == 1) return {a.re / b.re, 0};
    const real_t scale = fmax(fabs(b.re), fabs(b.im)), re = b.re / scale, im = b.im / scale;
    const number top = product(a, {re, -im});
    return {top.re / (re * re + im * im) / scale, top.im / (re * re + im * im) / scale};
}

KN_FUNCTION real_t await_part(const volatile bits_t *place) {
    bits_t bits;
    while ((bits = *place) == ~(bits_t)0) {}
    real_t x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

KN_FUNCTION void publish_part(volatile bits_t *place, real_t x) {
    bits_t bits;
    memcpy(&bits, &x, sizeof x);
    *place = bits == ~(bits_t)0 ? bits >> 1 : bits;
}

struct words {
    int64_t rows, k, upper, unit_diagonal, width, strips, systems, values_step, dtype, is_wide;
};

KN_KERNEL_OF(THREADS)
kiln_kernel(const index_t *KN_RESTRICT starts, const index_t *KN_RESTRICT columns,
            const real_t *KN_RESTRICT values, const real_t *KN_RESTRICT b, uint64_t *state, bits_t *x, words w) {
    KN_SHARED uint64_t block;
    if (KN_THREAD == 0) block = atomicAdd(state, 1) + 1;
    KN_SYNC();
    const int64_t warp = block * (THREADS / KN_WARP) + KN_THREAD / KN_WARP;
    const int64_t done = warp / w.systems, system = warp % w.systems, matrix = system / w.strips;
    if (done >= w.rows) return;

    /* Neighbouring lanes take neighbouring columns of x, and the groups of them share the row's entries. */
    const int lane = KN_THREAD % KN_WARP, width = (int)w.width, group = lane / width;
    const int64_t row = w.upper ? w.rows - 1 - done : done, j = system % w.strips * width + lane % width;
    const int64_t first = starts[row], count = j < w.k ? starts[row + 1] - first : 0;
    const int64_t offset = matrix * w.rows * w.k + j, own = offset + row * w.k;
    values += matrix * w.values_step * PARTS;

    /* The diagonal, and b, are fetched before any waiting. */
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (columns[first + middle] < row) low = middle + 1;
        else high = middle;
    }
    const bool has_diagonal = low < count && columns[first + low] == row, writes = group == 0 && j < w.k;
    const number diagonal = has_diagonal ? number_at(values, first + low) : number{0, 0};
    number rest = writes ? number_at(b, own) : number{0, 0};

    const int64_t terms = w.upper ? count - low - has_diagonal : low;
    for (int64_t term = group; term < terms; term += KN_WARP / width) {
        const int64_t i = first + (w.upper ? count - 1 - term : term);
        const number value = number_at(values, i);
        const bits_t *known = x + (offset + columns[i] * w.k) * PARTS;
        const number part = product(value, {await_part(known), PARTS == 2 ? await_part(known + 1) : 0});
        rest.re -= part.re, rest.im -= part.im;
    }
    for (int apart = KN_WARP / 2; apart >= width; apart /= 2) {
        rest.re += __shfl_xor_sync(~0u, rest.re, apart);
        if (PARTS == 2) rest.im += __shfl_xor_sync(~0u, rest.im, apart);
    }
    if (!writes) return;
    if (!w.unit_diagonal) rest = quotient(rest, diagonal);
    publish_part(x + own * PARTS, rest.re);
    if (PARTS == 2) publish_part(x + own * PARTS + 1, rest.im);
    if (!w.unit_diagonal && diagonal.re == 0 && diagonal.im == 0) atomicMin(&state[1], (uint64_t)row);
}
