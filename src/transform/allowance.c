/* The calling thread's allowances. */
#include "transform/allowance.h"

#include "base/error.h"

#include <inttypes.h>

static _Thread_local allowance *innermost;

void allowance_begin(allowance *a, int64_t turns) {
    *a = (allowance){innermost, turns, turns};
    innermost = a;
}

void allowance_end(const allowance *a) { innermost = a->outer; }

kn_status require_turns(int64_t count) {
    for (const allowance *a = innermost; a; a = a->outer)
        if (count > a->left)
            return FAIL(KN_ERROR_VALUE,
                        "the loops take more than the %" PRId64 " turns that most_turns allows", a->granted);
    return KN_OK;
}

kn_status spend_turns(int64_t count) {
    const kn_status status = require_turns(count);
    for (allowance *a = innermost; a && status == KN_OK; a = a->outer) a->left -= count;
    return status;
}
