/* A pass of a merge sort, for a device whose blocks are too small for the other kernels. It joins each four
 * sorted runs of a row: a thread has one element, and searches the other runs for those that go before it.
 * Positions are index_t labels until the last pass widens them. */
SORT_KERNEL {
    const uint64_t own = (uint64_t)KN_BLOCK * THREADS + KN_THREAD;
    if (own >= w.rows * w.length) return;
    const uint64_t at = own % w.length, row = own - at;
    const uint64_t run = (uint64_t)1 << 2 * (int)w.pass, joined = 4 * run;
    const uint64_t first = at & -joined, end = LESSER(first + joined, w.length), own_run = at & -run;
    const word_t bits = elements[own], key = KEY(bits);

    uint64_t to = first + at - own_run;
    for (uint64_t start = first; start < end; start += run) {
        uint64_t low = start, high = start == own_run ? start : LESSER(start + run, end);
        while (low < high) {
            const uint64_t middle = (low + high) / 2;
            const word_t other = KEY(elements[row + middle]);
            if (start < own_run ? other <= key : other < key) low = middle + 1;
            else high = middle;
        }
        to += low - start;
    }

    if (w.writes_sorted) sorted[row + to] = (element_t)bits;
    if (!WRITES_POSITIONS) return;
    const index_t label = w.pass > 0 ? labels[own] : (index_t)at;
    if (joined >= w.length) positions[row + to] = label;
    else ((KN_GLOBAL index_t *)positions)[row + to] = label;
}
