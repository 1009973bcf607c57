/* The part of Jansson's interface that Kiln uses, declared here so that building does not need Jansson. */
#ifndef KILN_IO_JANSSON_H
#define KILN_IO_JANSSON_H

#include "base/library.h"
#include "base/text.h"

#include <kiln/base.h>

typedef enum json_kind {
    JANSSON_OBJECT,
    JANSSON_ARRAY,
    JANSSON_STRING,
    JANSSON_INTEGER,
    JANSSON_REAL,
    JANSSON_TRUE,
    JANSSON_FALSE,
    JANSSON_NULL
} json_kind;

typedef struct json {
    json_kind kind;
    size_t references;
} json;

typedef struct jansson_error {
    int line, column, position;
    char source[80], text[159];
    unsigned char code;
} jansson_error;

enum { JANSSON_REJECT_DUPLICATES = 1, JANSSON_INTEGERS_AS_REALS = 8, JANSSON_ALLOW_ZEROS = 16 };
enum { JANSSON_INDENT_BY_TWO = 2, JANSSON_COMPACT = 32, JANSSON_ENCODE_ANY = 512 };
enum { JANSSON_INVALID_UTF8 = 5 };

typedef int jansson_sink(const char *chars, size_t count, void *context);

#define JANSSON_FUNCTIONS(F)                                                   \
    F(json *, json_loadb, (const char *, size_t, size_t, jansson_error *))     \
    F(int, json_dump_callback, (const json *, jansson_sink *, void *, size_t)) \
    F(json *, json_pack_ex, (jansson_error *, size_t, const char *, ...))      \
    F(void, json_delete, (json *))                                             \
    F(json *, json_object_get, (const json *, const char *))                   \
    F(int, json_object_update, (json *, json *))                               \
    F(void *, json_object_iter, (json *))                                      \
    F(void *, json_object_iter_next, (json *, void *))                         \
    F(const char *, json_object_iter_key, (void *))                            \
    F(json *, json_object_iter_value, (void *))                                \
    F(size_t, json_array_size, (const json *))                                 \
    F(json *, json_array_get, (const json *, size_t))                          \
    F(int, json_array_append_new, (json *, json *))                            \
    F(json *, json_integer, (long long))                                       \
    F(const char *, json_string_value, (const json *))                         \
    F(size_t, json_string_length, (const json *))                              \
    F(long long, json_integer_value, (const json *))                           \
    F(double, json_real_value, (const json *))

/* Filled in once kn_safetensors_available has succeeded. */
typedef struct jansson_functions {
#define JANSSON_POINTER(result, name, parameters) result(*name) parameters;
    JANSSON_FUNCTIONS(JANSSON_POINTER)
} jansson_functions;
extern library jansson_library;
extern jansson_functions jansson;

#define FOR_EACH_PAIR(pair, object)                             \
    for (void *(pair) = jansson.json_object_iter(object); pair; \
         (pair) = jansson.json_object_iter_next(object, pair))

static inline bool jansson_is(const json *value, json_kind kind) { return value && value->kind == kind; }

/* NULL unless it is a string with no zero in it. */
const char *jansson_name(const json *value);

/* Drops a reference to a value that no other thread has. NULL is allowed. */
void jansson_release(json *value);

/* Parses an object, which the caller releases. `what` names the text in a failure. */
kn_status jansson_parse(const char *chars, size_t size, size_t flags, const char *what, json **out);

/* Appends the value's text. */
kn_status jansson_write(const json *value, size_t flags, text *out);

#endif
