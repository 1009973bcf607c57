/* After tiles.h. Mesa 22 orders a widened int wrongly against a constant, unless both are unsigned. */
#define KN_IS_WITHIN(at, extent) ((uint64_t)(at) < (uint64_t)max(extent, 0L))
KN_INLINE bool kn_unsigned_layout_has(kn_layout layout, int64_t row, int64_t column) {
    return KN_IS_WITHIN(row, layout.rows) && KN_IS_WITHIN(column, layout.columns);
}
#define kn_layout_has kn_unsigned_layout_has
