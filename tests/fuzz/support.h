/* What the fuzz targets share. A target defines fuzz_one, and the rest of libFuzzer's interface is here. */
#ifndef KILN_TESTS_FUZZ_SUPPORT_H
#define KILN_TESTS_FUZZ_SUPPORT_H

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Runs in an empty folder of the process's own, on the CPU, with a fresh scope. The input may hold any bytes,
 * and a terminator follows them. It must leave no more bytes live than it found. */
void fuzz_one(kn_scope *s, char *input, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : report_failure(#condition, __FILE__, __LINE__))
_Noreturn void report_failure(const char *condition, const char *file, int line);

void write_file(const char *path, const void *data, size_t size);

/* Whether a message has nothing that a terminal would act on. */
bool is_printable(const char *message);

/* One type, one shape, and the same bits; but with `any_nan`, all that are NaN count as equal. */
bool are_same(kn_array *a, kn_array *b, bool any_nan);
bool are_same_matrix(kn_sparse *a, kn_sparse *b);

#endif
