/* Writes a file in Chrome's trace format as it goes, through a buffer of fixed size. */
#ifndef KILN_TRACE_FILE_H
#define KILN_TRACE_FILE_H

#include <kiln/base.h>

typedef struct trace_file trace_file;

typedef struct trace_event {
    char name[128];
    const char *category, *device_name, *unit;
    int64_t amount;
    double start, end; /* by clock_seconds */
} trace_event;

kn_status trace_file_open(const char *path, trace_file **file);
void trace_file_name_track(trace_file *file, int track, const char *name);
void trace_file_add(trace_file *file, int track, const trace_event *event);
/* Reports the first failure to write. */
kn_status trace_file_close(trace_file *file);
/* For a child of fork, whose parent goes on writing. */
void trace_file_abandon(trace_file *file);

#endif
