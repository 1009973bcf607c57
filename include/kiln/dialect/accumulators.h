/* Accumulators of the kernel dialect: a tile of sums, with the writers' slots one under another. No writers
 * means atomic sums. */
#ifndef KILN_DIALECT_ACCUMULATORS_H
#define KILN_DIALECT_ACCUMULATORS_H

#define KN_DECLARE_ACCUMULATOR(type, kind, name, tile, writers)                              \
    enum {                                                                                   \
        kn_writers_##name = (writers),                                                       \
        kn_height_##name = kn_rows_##tile,                                                   \
        kn_source_kind_##name = kn_kind_##tile                                               \
    };                                                                                       \
    typedef kn_value_##tile kn_source_##name __attribute__((unused));                        \
    KN_REQUIRE(!KN_IS_HALF(kind) && (int)(kind) <= (int)KN_KIND_int64_t,                     \
               "the sums of " #name " must have 32 or 64 bits");                             \
    KN_DECLARE_TILE(type, type, kind, name, kn_rows_##tile *((writers) > 0 ? (writers) : 1), \
                    kn_columns_##tile);                                                      \
    KN_REOPEN(name)
#define KN_ACCUMULATOR(type, name, tile) KN_DECLARE_ACCUMULATOR(type, KN_KIND_##type, name, tile, 0)
#define KN_SLOTTED_ACCUMULATOR(type, name, tile, writers) \
    KN_DECLARE_ACCUMULATOR(type, KN_KIND_##type, name, tile, writers)

#define KN_REOPEN(sums)   \
    do {                  \
        KN_SYNC();        \
        KN_FILL(sums, 0); \
        KN_SYNC();        \
    } while (0)

#define KN_SINK(sums, row, column, ...)                                                                     \
    do {                                                                                                    \
        KN_REQUIRE(kn_writers_##sums == 0, #sums " has slots, and so needs KN_SINK_AS");                    \
        KN_SHARED_POINTER void *const kn_to = &KN_ELEMENT(sums, row, column, KN_ADDS);                      \
        const kn_element_##sums kn_term = (kn_element_##sums)(__VA_ARGS__);                                 \
        switch ((int)kn_kind_##sums) {                                                                      \
        case KN_KIND_float:                                                                                 \
            kn_shared_add_f32((KN_SHARED_POINTER float *)kn_to, (float)kn_term);                            \
            break;                                                                                          \
            KN_IF_WIDE_ATOMICS(case KN_KIND_double                                                          \
                               : kn_shared_add_f64((KN_SHARED_POINTER double *)kn_to, (double)kn_term);     \
                               break; case KN_KIND_int64_t                                                  \
                               : kn_shared_add_u64((KN_SHARED_POINTER uint64_t *)kn_to, (uint64_t)kn_term); \
                               break;)                                                                      \
        default: {                                                                                          \
            KN_REQUIRE(sizeof kn_term == 4 KN_IF_WIDE_ATOMICS(|| true),                                     \
                       "this device has no 64-bit atomics");                                                \
            kn_shared_add_u32((KN_SHARED_POINTER uint32_t *)kn_to, (uint32_t)kn_term);                      \
        }                                                                                                   \
        }                                                                                                   \
    } while (0)

/* A row outside the tile must not land in another writer's slot, where a checked launch would miss it. */
#define KN_SLOT_ROW(sums, writer, row) \
    (kn_checked && ((row) < 0 || (row) >= kn_height_##sums) ? -1 : (writer)*kn_height_##sums + (row))
#define KN_SINK_AS(sums, writer, row, column, ...)                                       \
    do {                                                                                 \
        KN_REQUIRE(kn_writers_##sums > 0, #sums " has no slots, and so needs KN_SINK");  \
        const int kn_row = (int)(row);                                                   \
        KN_ELEMENT(sums, KN_SLOT_ROW(sums, (int)(writer), kn_row), column, KN_WRITES) += \
            (kn_element_##sums)(__VA_ARGS__);                                            \
    } while (0)

#define KN_SOURCE(sums, row, column)                                                                      \
    KN_VALUE_AFTER(                                                                                       \
        KN_IS_NARROW(kn_source_kind_##sums)                                                               \
            ? (kn_source_##sums)kn_widen_bits(kn_source_kind_##sums,                                      \
                                              kn_narrow_bits(kn_source_kind_##sums, (float)kn_drained))   \
            : (kn_source_##sums)kn_drained,                                                               \
        const int kn_source_row = (int)(row);                                                             \
        const int kn_source_column = (int)(column); kn_element_##sums kn_drained = 0;                     \
        for (int kn_writer = 0; kn_writer < kn_rows_##sums / kn_height_##sums; kn_writer++) kn_drained += \
        KN_ELEMENT(sums, KN_SLOT_ROW(sums, kn_writer, kn_source_row), kn_source_column, KN_READS_SUM);)

#endif
