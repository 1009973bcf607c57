/* The calling thread's latest failure. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local kn_status last_status;
static _Thread_local char last_message[ERROR_MESSAGE_BYTES];

void error_record(kn_status status, const char *format, ...) {
    char message[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
}

kn_status error_status(void) { return last_status; }

const char *kn_last_error(void) { return last_message; }

const char *kn_version(void) { return KILN_VERSION; }

const char *kn_status_name(kn_status status) {
    switch (status) {
    case KN_OK: return "KN_OK";
    case KN_ERROR_VALUE: return "KN_ERROR_VALUE";
    case KN_ERROR_TYPE: return "KN_ERROR_TYPE";
    case KN_ERROR_INDEX: return "KN_ERROR_INDEX";
    case KN_ERROR_OVERFLOW: return "KN_ERROR_OVERFLOW";
    case KN_ERROR_MEMORY: return "KN_ERROR_MEMORY";
    case KN_ERROR_IO: return "KN_ERROR_IO";
    case KN_ERROR_FORMAT: return "KN_ERROR_FORMAT";
    case KN_ERROR_UNAVAILABLE: return "KN_ERROR_UNAVAILABLE";
    case KN_ERROR_COMPILE: return "KN_ERROR_COMPILE";
    case KN_ERROR_DEVICE: return "KN_ERROR_DEVICE";
    case KN_ERROR_DEVICE_LOST: return "KN_ERROR_DEVICE_LOST";
    case KN_ERROR_TIMEOUT: return "KN_ERROR_TIMEOUT";
    case KN_ERROR_LINALG: return "KN_ERROR_LINALG";
    case KN_ERROR_STALE: return "KN_ERROR_STALE";
    case KN_ERROR_INTERRUPTED: return "KN_ERROR_INTERRUPTED";
    }
    return "unknown";
}
