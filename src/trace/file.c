/* Chrome's trace format. It formats no float, since the locale would choose the decimal mark, and uses no
 * FILE, whose buffer a child of fork would write again. */
#include "trace/file.h"

#include "base/error.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_ENTRY = 1024 };

struct trace_file {
    char path[PATH_MAX];
    int descriptor, error, process;
    double origin;
    size_t used;
    char buffer[64 << 10];
};

static void flush(trace_file *f) {
    for (size_t done = 0; done < f->used && !f->error;) {
        const ssize_t written = write(f->descriptor, f->buffer + done, f->used - done);
        if (written >= 0) done += (size_t)written;
        else if (errno != EINTR) f->error = errno;
    }
    f->used = 0;
}

__attribute__((format(printf, 2, 3))) static void put(trace_file *f, const char *format, ...) {
    if (f->used + LONGEST_ENTRY > sizeof f->buffer) flush(f);
    va_list arguments;
    va_start(arguments, format);
    f->used += (size_t)vsnprintf(f->buffer + f->used, LONGEST_ENTRY, format, arguments);
    va_end(arguments);
}

/* Names are identifiers and Kiln's own words, so a character that JSON would have escaped is just replaced.
 */
static void put_name(trace_file *f, const char *name) {
    char plain[sizeof((trace_event *)0)->name] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof plain; i++)
        plain[i] = (char)(name[i] < ' ' || name[i] > '~' || strchr("\"\\", name[i]) ? '?' : name[i]);
    put(f, "\"name\":\"%s\"", plain);
}

static void put_microseconds(trace_file *f, const char *key, int64_t nanoseconds) {
    put(f, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static kn_status io_failure(const char *path, int code) {
    return FAIL(KN_ERROR_IO, "cannot write the trace \"%s\": %s", path, strerror(code));
}

static bool expand(const char *path, trace_file *f) {
    const char *mark = strstr(path, "%p");
    return (mark ? snprintf(f->path, PATH_MAX, "%.*s%d%s", (int)(mark - path), path, f->process, mark + 2)
                 : snprintf(f->path, PATH_MAX, "%s", path)) < PATH_MAX;
}

kn_status trace_file_open(const char *path, trace_file **file) {
    trace_file *f = calloc(1, sizeof *f);
    if (!f) return FAIL_HOST_MEMORY();
    f->process = getpid();
    f->origin = clock_seconds();
    errno = ENAMETOOLONG;
    f->descriptor = expand(path, f) ? open(f->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (f->descriptor < 0) {
        const int code = errno;
        free(f);
        return io_failure(path, code);
    }
    put(f, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    put(f, "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,\"args\":{\"name\":\"Kiln\"}}", f->process);
    *file = f;
    return KN_OK;
}

void trace_file_name_track(trace_file *f, int track, const char *name) {
    put(f, ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"args\":{", f->process, track);
    put_name(f, name);
    put(f, "}}");
}

void trace_file_add(trace_file *f, int track, const trace_event *event) {
    const int64_t start = max_i64(0, llround(1e9 * (event->start - f->origin)));
    put(f, ",\n{");
    put_name(f, event->name);
    put(f, ",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%d", event->category, f->process, track);
    put_microseconds(f, "ts", start);
    put_microseconds(f, "dur", max_i64(0, llround(1e9 * (event->end - f->origin)) - start));
    put(f, ",\"args\":{\"device\":\"%s\",\"%s\":%" PRId64 "}}", event->device_name, event->unit,
        event->amount);
}

kn_status trace_file_close(trace_file *f) {
    put(f, "\n]}\n");
    flush(f);
    if (close(f->descriptor) != 0 && !f->error) f->error = errno;
    const kn_status status = f->error ? io_failure(f->path, f->error) : KN_OK;
    free(f);
    return status;
}

void trace_file_abandon(trace_file *f) {
    close(f->descriptor);
    free(f);
}
