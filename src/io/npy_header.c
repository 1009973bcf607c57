/* Reading and writing the header of a .npy file. */
#include "io/npy_header.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/text.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

static const char *const type_codes[DTYPE_LIMIT] = {
    [KN_BOOL] = "b1",      [KN_INT8] = "i1",       [KN_INT16] = "i2",   [KN_INT32] = "i4",
    [KN_INT64] = "i8",     [KN_UINT8] = "u1",      [KN_UINT16] = "u2",  [KN_UINT32] = "u4",
    [KN_UINT64] = "u8",    [KN_FLOAT16] = "f2",    [KN_FLOAT32] = "f4", [KN_FLOAT64] = "f8",
    [KN_COMPLEX64] = "c8", [KN_COMPLEX128] = "c16"};

enum { STRING_ROOM = 64 };

static void skip_space(const char **at) { *at += strspn(*at, " \t\r\n"); }

static bool take(const char **at, const char *word) {
    skip_space(at);
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

static kn_status expected(const char *what, const char *at) {
    skip_space(&at);
    char found[17] = "";
    for (int i = 0; i < LENGTH(found) - 1 && at[i] >= ' ' && at[i] <= '~'; i++) found[i] = at[i];
    return FAIL(KN_ERROR_FORMAT, "the header is malformed: expected %s, found \"%s\"", what, found);
}

static kn_status read_string(const char **at, char out[STRING_ROOM]) {
    take(at, "u"); /* Python 2's Unicode prefix */
    const char quote = **at;
    const char *end = quote == '\'' || quote == '"' ? strchr(*at + 1, quote) : NULL;
    if (!end) return expected("a string", *at);
    snprintf(out, STRING_ROOM, "%.*s", (int)(end - *at - 1), *at + 1);
    for (; *out; out++) *out = printable(*out);
    *at = end + 1;
    return KN_OK;
}

/* NumPy's other spellings, of today and of its first version, as it reads them on 64-bit Linux. */
static const char *const type_aliases[DTYPE_LIMIT] = {
    [KN_BOOL] = " ? bool_ bool8 ",
    [KN_INT8] = " b byte ",
    [KN_INT16] = " h short ",
    [KN_INT32] = " i intc ",
    [KN_INT64] = " l q n p int int_ int0 intp long longlong ",
    [KN_UINT8] = " B ubyte ",
    [KN_UINT16] = " H ushort ",
    [KN_UINT32] = " I uintc ",
    [KN_UINT64] = " L Q N P uint uint0 uintp ulong ulonglong ",
    [KN_FLOAT16] = " e half ",
    [KN_FLOAT32] = " f single ",
    [KN_FLOAT64] = " d double float float_ ",
    [KN_COMPLEX64] = " F csingle singlecomplex ",
    [KN_COMPLEX128] = " D cdouble cfloat complex complex_ "};

static bool is_among(const char *words, const char *word) {
    char spaced[STRING_ROOM + 2];
    snprintf(spaced, sizeof spaced, " %s ", word);
    return words && !strchr(word, ' ') && strstr(words, spaced);
}

static kn_dtype dtype_spelled(const char *code) {
    char *end = NULL;
    const long size = *code ? strtol(code + 1, &end, 10) : 0;
    for (kn_dtype t = KN_BOOL; t <= KN_COMPLEX128; t++)
        if (is_among(type_aliases[t], code) ||
            (type_codes[t] && *type_codes[t] == *code && size == dtype_bytes(t) && !*end))
            return t;
    return kn_dtype_from_name(code);
}

static const char *foreign_type_name(const char *code) {
    if (is_among(" f12 f16 c24 c32 g G longdouble clongdouble float128 complex256 ", code))
        return "long double";
    switch (code[0]) {
    case 'O': return "object (pickled)";
    case 'S':
    case 'U': return "string";
    case 'M': return "datetime";
    case 'm': return "timedelta";
    case 'V': return "raw (void)";
    default: return "unknown";
    }
}

static kn_status read_dtype(const char **at, npy_header *out) {
    if (take(at, "[") || take(at, "(") || take(at, "{"))
        return FAIL(KN_ERROR_TYPE, "a structured dtype is not supported; save each field as its own array");
    char descr[STRING_ROOM] = "";
    TRY(read_string(at, descr));
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    out->is_swapped = (descr[0] == '<' || descr[0] == '>') && descr[0] != OWN_ORDER;
    out->dtype = dtype_spelled(code);
    out->letter_bytes = strcmp(code, "S3") == 0 ? 1 : strcmp(code, "U3") == 0 ? 4 : 0;
    if (out->dtype || out->letter_bytes) return KN_OK;
    return FAIL(KN_ERROR_TYPE, "the %s dtype '%s' is not supported", foreign_type_name(code), descr);
}

static kn_status read_order(const char **at, npy_header *out) {
    out->is_column_major = take(at, "True");
    return out->is_column_major || take(at, "False") ? KN_OK : expected("True or False", *at);
}

static kn_status read_shape(const char **at, npy_header *out) {
    shape *s = &out->shape;
    if (!take(at, "(")) return expected("a tuple", *at);
    for (s->ndim = 0; !take(at, ")");) {
        if (!is_digit(**at)) return expected("an extent", *at);
        if (s->ndim == KN_MAX_DIMS)
            return FAIL(KN_ERROR_FORMAT, "the array has more than %d dimensions", KN_MAX_DIMS);
        char *end = NULL;
        s->extents[s->ndim++] = strtoll(*at, &end, 10); /* it saturates, which the check below refuses */
        *at = end;
        take(at, "L"); /* Python 2's long integers */
        if (!take(at, ",") && **at != ')') return expected("',' or ')'", *at);
    }
    return shape_check(s) == KN_OK ? KN_OK : FAIL(KN_ERROR_FORMAT, "%s", kn_last_error());
}

kn_status npy_parse_header(const char *dictionary, npy_header *out) {
    static const struct {
        const char *key;
        kn_status (*read)(const char **at, npy_header *out);
    } fields[] = {{"descr", read_dtype}, {"fortran_order", read_order}, {"shape", read_shape}};
    bool seen[LENGTH(fields)] = {false};
    const char *at = dictionary;
    if (!take(&at, "{")) return expected("'{'", at);
    while (!take(&at, "}")) {
        char key[STRING_ROOM];
        TRY(read_string(&at, key));
        int field = 0;
        while (field < LENGTH(fields) && strcmp(key, fields[field].key) != 0) field++;
        if (field == LENGTH(fields)) return FAIL(KN_ERROR_FORMAT, "the header has an unknown key '%s'", key);
        if (!take(&at, ":")) return expected("':'", at);
        TRY(fields[field].read(&at, out));
        seen[field] = true;
        if (!take(&at, ",") && *at != '}') return expected("',' or '}'", at);
    }
    for (int field = 0; field < LENGTH(fields); field++)
        if (!seen[field]) return FAIL(KN_ERROR_FORMAT, "the header has no '%s'", fields[field].key);
    skip_space(&at);
    return *at ? expected("its end", at) : KN_OK;
}

static size_t write_header(char order, const char *code, const shape *s, char out[NPY_WRITTEN_HEADER_ROOM]) {
    enum { PREFIX = NPY_MAGIC_BYTES + 4, ALIGNMENT = 64 };
    const int end = PREFIX + snprintf(out + PREFIX, NPY_WRITTEN_HEADER_ROOM - PREFIX,
                                      "{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }", order, code,
                                      SHAPE_TEXT(s));
    const size_t size = (size_t)round_up(end + 1, ALIGNMENT), length = size - PREFIX;
    const unsigned char version_and_length[] = {1, 0, length & 0xff, length >> 8};
    memcpy(out, NPY_MAGIC, NPY_MAGIC_BYTES);
    memcpy(out + NPY_MAGIC_BYTES, version_and_length, sizeof version_and_length);
    memset(out + end, ' ', size - (size_t)end);
    out[size - 1] = '\n';
    return size;
}

size_t npy_write_header(kn_dtype dtype, const shape *s, char out[NPY_WRITTEN_HEADER_ROOM]) {
    return write_header(dtype_bytes(dtype) == 1 ? '|' : OWN_ORDER, type_codes[dtype], s, out);
}

size_t npy_write_tag(const char *tag, char out[NPY_WRITTEN_HEADER_ROOM]) {
    return (size_t)(stpcpy(out + write_header('|', "S3", &(shape){0}, out), tag) - out);
}
