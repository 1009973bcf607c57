/* Statuses, element types, the opaque handles, and the macros that the other headers build on. */
#ifndef KILN_BASE_H
#define KILN_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define KN_VISIBLE __attribute__((visibility("default")))
#else
#define KN_VISIBLE
#endif

/* KN_LIST(type, ...) expands to two arguments, a count and a pointer. KN_OPTIONS(type, ...) is a pointer to
 * an options struct with its size set. In C++ both last until the end of the statement, and fields must be
 * named in the order that they are declared. */
#ifdef __cplusplus
namespace kiln_detail {
template <class T, size_t N> struct list { T items[N]; };
template <class T, class... A> list<T, sizeof...(A)> make_list(A... items) {
    return {{static_cast<T>(items)...}};
}
template <class T> const T *address(const T &value) { return &value; }
} // namespace kiln_detail
#define KN_API extern "C" KN_VISIBLE
#define KN_ZERO = {}
#define KN_STRUCT(type, ...) (type{__VA_ARGS__})
#define KN_ITEMS(type, ...) (kiln_detail::address(kiln_detail::make_list<type>(__VA_ARGS__))->items)
#define KN_COUNT(type, ...) (int(sizeof(kiln_detail::make_list<type>(__VA_ARGS__)) / sizeof(type)))
#define KN_OPTIONS(type, ...) (kiln_detail::address(type{.size = sizeof(type), __VA_ARGS__}))
#else
#define KN_API KN_VISIBLE
#define KN_ZERO
#define KN_STRUCT(type, ...) ((type){__VA_ARGS__})
#define KN_ITEMS(type, ...) ((type const[]){__VA_ARGS__})
#define KN_COUNT(type, ...) ((int)(sizeof((type const[]){__VA_ARGS__}) / sizeof(type)))
#define KN_OPTIONS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#endif
#define KN_LIST(type, ...) KN_COUNT(type, __VA_ARGS__), KN_ITEMS(type, __VA_ARGS__)

/* A count and a pointer, for a shape or a list of axes: kn_reshape(s, x, KN_INTS(3, 4)). */
#define KN_INTS(...) KN_LIST(int64_t, __VA_ARGS__)
/* A count and a pointer, for a list of arrays: kn_eval(KN_ARRAYS(a, b)). */
#define KN_ARRAYS(...) KN_LIST(kn_array *, __VA_ARGS__)

#define KN_MAX_DIMS 16

typedef struct kn_array kn_array;
typedef struct kn_scope kn_scope;
typedef struct kn_device kn_device;
typedef struct kn_future kn_future;

typedef enum kn_status {
    KN_OK = 0,
    KN_ERROR_VALUE = 1,       /* a bad shape, axis, argument or formula */
    KN_ERROR_TYPE = 2,        /* an element type that the operation does not take */
    KN_ERROR_INDEX = 3,       /* an index out of range */
    KN_ERROR_OVERFLOW = 4,    /* a weak integer that does not fit the array's type */
    KN_ERROR_MEMORY = 5,      /* out of host or device memory, or over the cap */
    KN_ERROR_IO = 6,          /* a file could not be read or written */
    KN_ERROR_FORMAT = 7,      /* a file's contents are malformed */
    KN_ERROR_UNAVAILABLE = 8, /* a device, library or device feature is missing */
    KN_ERROR_COMPILE = 9,     /* the device's compiler refused a kernel */
    KN_ERROR_DEVICE = 10,     /* a driver call failed; the device still works */
    KN_ERROR_DEVICE_LOST = 11,
    KN_ERROR_TIMEOUT = 12,    /* the wait ended first; the work goes on */
    KN_ERROR_LINALG = 13,     /* a matrix that is singular, indefinite or otherwise cannot be factorised */
    KN_ERROR_STALE = 14,      /* an array whose memory went with an isolated device's earlier worker */
    KN_ERROR_INTERRUPTED = 15 /* a loop that the program's own check has stopped */
} kn_status;

typedef enum kn_dtype {
    KN_DEFAULT_DTYPE = 0, /* lets the function choose */
    KN_BOOL = 1,          /* one byte: 0, or anything else for true */
    KN_INT8 = 2,
    KN_INT16 = 3,
    KN_INT32 = 4,
    KN_INT64 = 5,
    KN_UINT8 = 6,
    KN_UINT16 = 7,
    KN_UINT32 = 8,
    KN_UINT64 = 9,
    KN_FLOAT16 = 10,
    KN_BFLOAT16 = 11,
    KN_FLOAT32 = 12,
    KN_FLOAT64 = 13,
    KN_COMPLEX64 = 14,
    KN_COMPLEX128 = 15,
    KN_FLOAT8_E4M3FN = 16, /* up to 448, with no infinity: a larger number becomes NaN */
    KN_FLOAT8_E5M2 = 17    /* up to 57344 */
} kn_dtype;

/* The library's version, such as "0.1.0". */
KN_API const char *kn_version(void);

/* The message of the calling thread's latest failure, or "". Valid until that thread's next call. */
KN_API const char *kn_last_error(void);

/* The constant's name, such as "KN_ERROR_TYPE". */
KN_API const char *kn_status_name(kn_status status);

/* NumPy's name for the type, such as "float32"; "unknown" for any other value. */
KN_API const char *kn_dtype_name(kn_dtype dtype);

/* The type of that name, or KN_DEFAULT_DTYPE if there is none. */
KN_API kn_dtype kn_dtype_from_name(const char *name);

/* Bytes per element; 0 for a value that is not a type. */
KN_API size_t kn_dtype_size(kn_dtype dtype);

/* The type that NumPy promotes the two to; KN_DEFAULT_DTYPE if either is not a type. */
KN_API kn_dtype kn_result_type(kn_dtype a, kn_dtype b);

#endif
