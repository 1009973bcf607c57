/* The second step of a pass over long rows: a block adds up the counts of one row's groups. */
SORT_KERNEL {
    KN_SHARED index_t sums[SHARED_SLOTS];
    const uint64_t row = KN_BLOCK;
    index_t total = 0, carry = 0;
    for (uint64_t group = 0; group < w.groups; group += HELD) {
        const int left = (int)(w.groups - group);
        index_t counts[HELD];
        EACH(u) counts[u] = u < left ? GROUP_COUNT(row, group + u) : 0;
        EACH(u) {
            if (u < left) GROUP_COUNT(row, group + u) = total;
            total += counts[u];
        }
    }
    DIGIT_START(row) = sum_before(total, &carry, sums);
}
