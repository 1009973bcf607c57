/* Runs a command if the default device is present, and otherwise reports a skipped test. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    kn_device *device = NULL;
    if (kn_device_open(NULL, &device) == KN_ERROR_UNAVAILABLE) {
        printf("skipped: %s\n", kn_last_error());
        return 77;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
