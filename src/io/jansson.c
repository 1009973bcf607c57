/* Binds Jansson and puts its failures into words. */
#include "io/jansson.h"

#include "io/archive.h"

#include <errno.h>

jansson_functions jansson;

#define SYMBOL(result, name, parameters) {#name, &jansson.name},
library jansson_library = {
    .name = "Jansson, which .safetensors files need",
    .package = "Jansson (Debian and Ubuntu: libjansson4)",
    .candidates = (const char *const[]){"libjansson.so.4", NULL},
    .symbols = (const library_symbol[]){JANSSON_FUNCTIONS(SYMBOL){NULL, NULL}},
};

kn_status kn_safetensors_available(void) { return library_load(&jansson_library); }

const char *jansson_name(const json *value) {
    const char *chars = jansson.json_string_value(value);
    return chars && strlen(chars) == jansson.json_string_length(value) ? chars : NULL;
}

void jansson_release(json *value) {
    if (value && --value->references == 0) jansson.json_delete(value);
}

kn_status jansson_parse(const char *chars, size_t size, size_t flags, const char *what, json **out) {
    jansson_error error;
    errno = 0;
    *out = jansson.json_loadb(chars, size, flags | JANSSON_REJECT_DUPLICATES | JANSSON_ALLOW_ZEROS, &error);
    if (jansson_is(*out, JANSSON_OBJECT)) return KN_OK;
    if (*out) return FAIL(KN_ERROR_FORMAT, "%s is not a JSON object", what);
    if (errno == ENOMEM || !*error.text) return FAIL_HOST_MEMORY(); /* it has no code for that here */
    return FAIL(KN_ERROR_FORMAT, "%s is not valid JSON: line %d, column %d: %s", what, error.line,
                error.column, QUOTABLE(error.text));
}

static int append(const char *chars, size_t count, void *out) {
    text_add(out, "%.*s", (int)count, chars);
    return 0;
}

kn_status jansson_write(const json *value, size_t flags, text *out) {
    const bool is_written = jansson.json_dump_callback(value, append, out, flags | JANSSON_ENCODE_ANY) == 0;
    return is_written && !out->failed ? KN_OK : FAIL_HOST_MEMORY();
}
