/* The second step of a pass over long rows: a block adds up the counts of one row's groups. */
SORT_KERNEL {
    KN_SHARED index_t sums[SHARED_SLOTS];
    const uint64_t row = KN_BLOCK;
    index_t total = 0, carry = 0;
    uint64_t group = 0;
    for (; group + HELD <= w.groups; group += HELD) { /* with many loads in flight */
        index_t counts[HELD];
        EACH(u) counts[u] = GROUP_COUNT(row, group + u);
        EACH(u) GROUP_COUNT(row, group + u) = total, total += counts[u];
    }
    for (; group < w.groups; group++) {
        const index_t count = GROUP_COUNT(row, group);
        GROUP_COUNT(row, group) = total, total += count;
    }
    DIGIT_START(row) = sum_before(total, &carry, sums);
}
