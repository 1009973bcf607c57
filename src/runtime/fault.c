/* Sets of index checks, and reading their results. */
#include "runtime/fault.h"

#include "base/error.h"
#include "base/util.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* A union that would be larger waits for the device instead, which keeps a long loop's memory flat. */
enum { MOST_CHECKS = 32 };

typedef struct check {
    atomic_int references;
    atomic_bool passed, failed;
    bool spoils_nothing; /* it stopped a write, so its failure is reported once, and then counts as passed */
    buffer *cell;
    int64_t tag;
} check;

struct fault_set {
    atomic_int references;
    int count;
    check *checks[MOST_CHECKS + 1]; /* the last is for a stopped write that is yet to be reported */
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
    TRY(fresh_check(device, set));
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
    c->failed = cell.tag == c->tag;
    const uint64_t slot = (uint64_t)cell.position - (uint64_t)(INT64_MIN / 2);
    if (cell.tag == c->tag && slot < LENGTH(messages) && messages[slot])
        return FAIL(statuses[slot], "%s", messages[slot]);
    if (cell.tag == c->tag)
        return FAIL(KN_ERROR_INDEX, "index %" PRId64 " is out of range for an axis of extent %" PRId64,
                    cell.position, cell.extent);
    c->passed = true;
    return KN_OK;
}

static kn_status report_first_failure(const fault_set *set, bool has_run) {
    for (int i = 0; set && i < set->count; i++) {
        const kn_status status = read_check(set->checks[i], has_run);
        if (status == KN_OK) continue;
        /* One write may have been stopped by several checks. */
        for (int j = i; set->checks[i]->failed && j < set->count; j++)
            if (set->checks[j]->spoils_nothing) set->checks[j]->passed = true;
        return status;
    }
    return KN_OK;
}

kn_status fault_set_check(const fault_set *set) { return report_first_failure(set, false); }
kn_status fault_set_check_ended(const fault_set *set) { return report_first_failure(set, true); }

bool fault_set_has_passed(const fault_set *set) {
    for (int i = 0; i < set->count; i++) {
        const check *c = set->checks[i];
        int64_t tag = 0;
        if (!c->passed && (buffer_peek(c->cell, &tag, sizeof tag) != KN_OK || tag == c->tag)) return false;
    }
    return true;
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

static fault_set *set_of_checks(check *const *checks, int count) {
    fault_set *set = malloc(sizeof *set);
    if (!set) return NULL;
    *set = (fault_set){.references = 1, .count = count};
    for (int i = 0; i < count; i++) (set->checks[i] = checks[i])->references++;
    return set;
}

/* The union in less room: it waits for the checks of `set`, of which one failure says it all. */
static kn_status join_by_waiting(fault_set *set, fault_set *other, fault_set **joined) {
    check *stopped_write = NULL;
    for (int i = 0; i < set->count; i++) {
        check *c = set->checks[i];
        const kn_status status = read_check(c, false);
        if (status == KN_OK) continue;
        if (!c->failed) return status;
        if (!c->spoils_nothing) {
            *joined = fault_set_retain(set);
            return KN_OK;
        }
        if (!stopped_write) stopped_write = c;
    }
    check *open[MOST_CHECKS + 2] = {stopped_write};
    const int count = stopped_write ? list_open_checks(other, open, 1) : 0;
    *joined = count && count <= MOST_CHECKS + 1 ? set_of_checks(open, count) : fault_set_retain(other);
    return *joined ? KN_OK : FAIL_HOST_MEMORY();
}

kn_status fault_set_join(fault_set **set, fault_set *other) {
    if (!other || other == *set) return KN_OK;
    if (!*set) {
        *set = fault_set_retain(other);
        return KN_OK;
    }
    check *open[2 * (MOST_CHECKS + 1)];
    const int count = list_open_checks(other, open, list_open_checks(*set, open, 0));
    fault_set *joined = count && count <= MOST_CHECKS ? set_of_checks(open, count) : NULL;
    if (count && !joined) {
        /* A lack of memory is no failure, since the work that needs the union may be queued already. */
        TRY(join_by_waiting(*set, other, &joined));
    }
    fault_set_release(*set);
    *set = joined;
    return KN_OK;
}

kn_status fault_set_guard_write(fault_set **target, const fault_set *operand, write_guards *guards) {
    check *open[2 * (MOST_CHECKS + 1)];
    const int known = *target ? list_open_checks(*target, open, 0) : 0;
    const int count = operand ? list_open_checks(operand, open, known) : known;
    for (int i = known; i < count; i++) {
        check *c = open[i];
        fault_set *one = NULL;
        if (c->spoils_nothing) {
            if (!(one = set_of_checks(&c, 1))) return FAIL_HOST_MEMORY();
        } else if (guards->count == LENGTH(guards->cells)) {
            TRY(read_check(c, false));
        } else {
            TRY(fault_set_of(c->cell, c->tag, &one));
            one->checks[0]->spoils_nothing = true;
            guards->cells[guards->count] = c->cell, guards->tags[guards->count++] = c->tag;
        }
        const kn_status status = fault_set_join(target, one);
        fault_set_release(one);
        TRY(status); // NOLINT(clang-analyzer-unix.Malloc): it cannot follow the count of references
    }
    return KN_OK;
}
