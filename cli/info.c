/* kiln info: the devices and libraries found, and why any is missing. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

static void show(const char *name, const char *state, const char *detail) {
    printf("%-10s%s%s\n", name, state, detail);
}

static void show_devices(const char *kind) {
    int count = 0;
    if (kn_device_count(kind, &count) != KN_OK) show(kind, "unavailable: ", kn_last_error());
    for (int i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s:%d", kind, i);
        kn_device *device = NULL;
        if (kn_device_open(name, &device) != KN_OK) show(name, "unavailable: ", kn_last_error());
        else show(kn_device_name(device), "", kn_device_description(device));
    }
}

static void show_library(const char *name) {
    kn_library_info found = {.size = sizeof found};
    if (kn_library_describe(name, &found) != KN_OK) show(name, "unavailable: ", kn_last_error());
    else printf("%-10sfound: %s%s%s\n", name, found.version, *found.version ? ", at " : "", found.path);
    if (*found.warning) show("", "warning: ", found.warning);
}

int run_info(int count, char **arguments) {
    if (count && strcmp(arguments[0], "--help") == 0) return run_help();
    if (count) return complain(EXIT_USAGE, "info takes no arguments");
    show("kiln", "", kn_version());
    for (int i = 0; kn_device_kind(i); i++) show_devices(kn_device_kind(i));
    kn_device *chosen = NULL;
    if (kn_device_open(NULL, &chosen) == KN_OK) show("default", "", kn_device_name(chosen));
    else show("default", "unavailable: ", kn_last_error());
    putchar('\n');
    for (int i = 0; kn_library_name(i); i++) show_library(kn_library_name(i));
    return EXIT_SUCCESS;
}
