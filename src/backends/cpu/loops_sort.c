/* Sorting words of 32 and of 64 bits. */
#include "backends/cpu/loops_parts.h"
#include "base/util.h"

enum {
    LONGEST_LANE = 128, /* of the sorting network, whose cost per word grows with the length */
    SHORT_RUN = 64,     /* is not worth dealing out again */
    MOST_DIGIT_BITS = 11
};
_Static_assert((64 / MOST_DIGIT_BITS + 1) << MOST_DIGIT_BITS <= SORT_COUNTERS, "every level has counters");

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

#define WORD uint32_t
#define FOR_THIS_WORD(name) name##_32
#include "backends/cpu/loops_sort_words.h"
#undef WORD
#undef FOR_THIS_WORD

#define WORD uint64_t
#define FOR_THIS_WORD(name) name##_64
#include "backends/cpu/loops_sort_words.h"

const sort_loops FOR_THIS_ISA(sort_loops_32) = {encode_32, decode_32, place_32, sort_32};
const sort_loops FOR_THIS_ISA(sort_loops_64) = {encode_64, decode_64, place_64, sort_64};
