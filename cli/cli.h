/* The kiln command's subcommands, and how they fail. */
#ifndef KILN_CLI_H
#define KILN_CLI_H

#include <kiln/kiln.h>

enum { EXIT_USAGE = 2 };

/* Each takes the arguments after its own name, and gives the exit status. */
int run_eval(int count, char **arguments);
int run_info(int count, char **arguments);
int run_help(void);

/* Writes the message to standard error, and gives the exit status back. */
int complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
