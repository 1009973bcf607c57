/* What may stand before a user's kernel, when it is built from text. */
#define KN_CONSTANT(name, value) enum { name = (value) };
#define KN_REAL_CONSTANT(type, name, value) KN_FIXED type name = (value);
#define KN_HELPER(result, name, parameters, ...) \
    KN_INLINE result name parameters { __VA_ARGS__ }
