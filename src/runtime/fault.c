/* Sets of index checks, and reading their results. */
#include "runtime/fault.h"

#include "base/error.h"
#include "base/util.h"
#include "runtime/tape.h"

#include <inttypes.h>
#include <stdlib.h>

/* A union that would be larger waits for the device instead, which keeps a long loop's memory flat. */
enum { MOST_CHECKS = 32 };

typedef struct check {
    atomic_int references;
    atomic_bool passed;
    buffer *cell;
    int64_t tag;
} check;

struct fault_set {
    atomic_int references;
    int count;
    check *checks[MOST_CHECKS];
};

fault_set *fault_set_retain(fault_set *set) {
    if (set) set->references++;
    return set;
}

void fault_set_release(fault_set *set) {
    if (!set || --set->references > 0) return;
    for (int i = 0; i < set->count; i++) {
        if (--set->checks[i]->references > 0) continue;
        buffer_release(set->checks[i]->cell);
        free(set->checks[i]);
    }
    free(set);
}

kn_status fault_set_of(buffer *cell, int64_t tag, fault_set **set) {
    check *one = malloc(sizeof *one);
    fault_set *made = malloc(sizeof *made);
    if (!one || !made) {
        free(one);
        free(made);
        return FAIL_HOST_MEMORY();
    }
    *one = (check){.references = 1, .cell = buffer_retain(cell), .tag = tag};
    *made = (fault_set){.references = 1, .count = 1, .checks = {one}};
    *set = made;
    return KN_OK;
}

static kn_status fresh_check(kn_device *device, fault_set **set) {
    static _Atomic uint64_t launches;
    buffer *cell = buffer_new(device, sizeof(fault_cell));
    if (!cell) return error_status();
    /* The clock keeps tags apart from those that an earlier process left in the device's memory. */
    const uint64_t tag = hash_word(hash_word(1, (uint64_t)(clock_seconds() * 1e9)), ++launches);
    const kn_status status = fault_set_of(cell, (int64_t)tag, set);
    buffer_release(cell);
    return status;
}

kn_status fault_set_new(kn_device *device, fault_set **set, buffer **cell, int64_t *tag) {
    if (!(*set = fault_set_retain(tape_note_check(device)))) TRY(fresh_check(device, set));
    *cell = (*set)->checks[0]->cell, *tag = (*set)->checks[0]->tag;
    return KN_OK;
}

static _Atomic(const char *) messages[256];
static _Atomic kn_status statuses[LENGTH(messages)];

int64_t fault_position_for(kn_status status, const char *message) {
    int i = 0;
    for (const char *found = NULL; i < LENGTH(messages); i++, found = NULL)
        if (atomic_compare_exchange_strong(&messages[i], &found, message) || found == message) break;
    if (i < LENGTH(messages)) statuses[i] = status;
    return INT64_MIN / 2 + i;
}

static kn_status read_check(check *c, bool has_run) {
    if (c->passed) return KN_OK;
    fault_cell cell = {0};
    TRY(has_run ? buffer_peek(c->cell, &cell, sizeof cell) : buffer_download(c->cell, 0, &cell, sizeof cell));
    const uint64_t slot = (uint64_t)cell.position - (uint64_t)(INT64_MIN / 2);
    if (cell.tag == c->tag && slot < LENGTH(messages) && messages[slot])
        return FAIL(statuses[slot], "%s", messages[slot]);
    if (cell.tag == c->tag)
        return FAIL(KN_ERROR_INDEX, "index %" PRId64 " is out of range for an axis of extent %" PRId64,
                    cell.position, cell.extent);
    c->passed = true;
    return KN_OK;
}

kn_status fault_set_check(const fault_set *set) {
    for (int i = 0; set && i < set->count; i++) TRY(read_check(set->checks[i], false));
    return KN_OK;
}

kn_status fault_set_check_ended(const fault_set *set) {
    for (int i = 0; set && i < set->count; i++) TRY(read_check(set->checks[i], true));
    return KN_OK;
}

/* Appends the checks that are neither listed already nor known to have passed. */
static int list_open_checks(const fault_set *set, check **list, int count) {
    for (int i = 0; i < set->count; i++) {
        bool skip = set->checks[i]->passed;
        for (int j = 0; j < count; j++) skip |= list[j] == set->checks[i];
        if (!skip) list[count++] = set->checks[i];
    }
    return count;
}

kn_status fault_set_join(fault_set **set, fault_set *other) {
    if (!other || other == *set) return KN_OK;
    if (!*set) {
        *set = fault_set_retain(other);
        return KN_OK;
    }
    check *open[2 * MOST_CHECKS];
    const int count = list_open_checks(other, open, list_open_checks(*set, open, 0));
    fault_set *joined = count && count <= MOST_CHECKS ? malloc(sizeof *joined) : NULL;
    if (joined) {
        *joined = (fault_set){.references = 1, .count = count};
        for (int i = 0; i < count; i++) (joined->checks[i] = open[i])->references++;
    } else if (count) {
        /* A lack of memory is no failure, since the work that needs the union may be queued already. */
        if (count <= MOST_CHECKS) tape_note_status(FAIL_HOST_MEMORY());
        const kn_status status = fault_set_check(*set);
        if (status == KN_ERROR_INDEX || status == KN_ERROR_VALUE) return KN_OK; /* one failure says it all */
        TRY(status);
        joined = fault_set_retain(other);
    }
    fault_set_release(*set);
    *set = joined;
    return KN_OK;
}
