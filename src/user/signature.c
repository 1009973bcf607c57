/* Reads a kernel's parameters, as KN_KERNEL takes them. */
#include "user/kernel.h"

#include "base/util.h"
#include "codegen/dialect.h"

#include <stdio.h>

static kn_dtype type_named(const char *name) {
    static const struct {
        const char *name;
        kn_dtype dtype;
    } others[] = {{"_Bool", KN_BOOL},          {"int", KN_INT32},           {"unsigned", KN_UINT32},
                  {"unsigned int", KN_UINT32}, {"unsigned char", KN_UINT8}, {"long long", KN_INT64},
                  {"size_t", KN_UINT64}};
    for (kn_dtype dtype = KN_BOOL; dtype_is_valid(dtype); dtype++)
        if (strcmp(name, dialect_type(dtype)) == 0) return dtype;
    for (int i = 0; i < LENGTH(others); i++)
        if (strcmp(name, others[i].name) == 0) return others[i].dtype;
    return kn_dtype_from_name(name);
}

static kn_status read_parameter(const char **at, kernel_parameter *p) {
    char role[8] = "", type[32] = "";
    int length = 0;
    sscanf(*at, "KN_%7[A-Z] ( %31[A-Za-z0-9_ ] , %63[A-Za-z0-9_] )%n", role, type, p->name, &length);
    if (!length && strlen(p->name) == sizeof p->name - 1)
        return FAIL(KN_ERROR_VALUE, "a parameter's name has at most %zu characters", sizeof p->name - 1);
    p->is_written = strcmp(role, "OUT") == 0 || strcmp(role, "INOUT") == 0;
    p->is_array = p->is_written || strcmp(role, "IN") == 0;
    if (!length || (!p->is_array && strcmp(role, "VALUE") != 0) || is_digit(*p->name))
        return FAIL(
            KN_ERROR_VALUE,
            "the signature has \"%.40s\" where KN_IN, KN_OUT, KN_INOUT or KN_VALUE(type, name) belongs", *at);
    *at += length;
    for (size_t end = strlen(type); end && type[end - 1] == ' ';) type[--end] = 0;
    if (!(p->dtype = type_named(type)))
        return FAIL(KN_ERROR_TYPE,
                    "parameter %s has the type %s; use one such as float, int32_t or kn_float16", p->name,
                    type);
    if (!p->is_array && dtype_is_complex(p->dtype))
        return FAIL(KN_ERROR_TYPE, "parameter %s is a complex value; pass its two parts", p->name);
    return KN_OK;
}

kn_status signature_parse(const char *written, kernel_signature *out) {
    static const char *const gaps = "(), \t\r\n";
    for (const char *at = written + strspn(written, gaps); *at; at += strspn(at, gaps)) {
        if (out->count == KERNEL_MAX_PARAMETERS)
            return FAIL(KN_ERROR_VALUE, "a kernel takes at most %d parameters", KERNEL_MAX_PARAMETERS);
        kernel_parameter *p = &out->parameters[out->count++];
        TRY(read_parameter(&at, p));
        for (const kernel_parameter *earlier = out->parameters; earlier < p; earlier++)
            if (strcmp(earlier->name, p->name) == 0)
                return FAIL(KN_ERROR_VALUE, "two parameters are named %s", p->name);
    }
    return KN_OK;
}
