/* A .safetensors file is the length of a JSON header in 8 bytes, the header, and the tensors' bytes. An index
 * is a JSON file that names the shard of each tensor. */
#ifndef KILN_IO_SAFETENSORS_H
#define KILN_IO_SAFETENSORS_H

#include "io/archive.h"
#include "io/jansson.h"

enum { LONGEST_JSON = 32 << 20, MOST_SHARDS = 1000 };

/* Extents and offsets lie below it, where a double holds them. */
#define COUNT_LIMIT (INT64_C(1) << 53)

#define METADATA_NAME "__metadata__"

/* NULL if the format lacks the type. */
const char *safetensors_type_name(kn_dtype dtype);

#endif
