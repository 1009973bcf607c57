/* Faults that only running a kernel can find: an index out of range.
 *
 * A launch that checks indices gets a cell of device memory to report in. Each buffer lists the checks that
 * its contents depend on, and a read looks at their cells, so nothing waits for the device before it has to.
 */
#ifndef KILN_RUNTIME_FAULT_H
#define KILN_RUNTIME_FAULT_H

#include "backends/backend.h"

/* A kernel reports by writing its launch's tag, which no earlier contents of the cell equal, so a cell needs
 * no clearing. */
typedef struct fault_cell {
    int64_t tag, position, extent;
} fault_cell;

/* A position that is out of range on every axis, and that is reported with this status and message. It
 * lets a kernel check a requirement on values. The message must be a constant. */
int64_t fault_position_for(kn_status status, const char *message);

/* Immutable and counted. NULL is the empty set. */
typedef struct fault_set fault_set;
struct buffer;

/* A set of one new check, with the cell and the tag to launch with. */
kn_status fault_set_new(kn_device *device, fault_set **set, struct buffer **cell, int64_t *tag);
/* A set of the check that reports in this cell, under this tag. */
kn_status fault_set_of(struct buffer *cell, int64_t tag, fault_set **set);
/* Replaces *set with its union with `other`. Every check in them must have been launched. */
kn_status fault_set_join(fault_set **set, fault_set *other);
/* Waits for the checks. */
kn_status fault_set_check(const fault_set *set);
/* The same if their launches are known to have ended, so that later work need not be waited for. */
kn_status fault_set_check_ended(const fault_set *set);
/* Likewise, but it reports nothing. */
bool fault_set_has_passed(const fault_set *set);

/* The checks that a write looks at on the device. It is made only if no cell holds its tag. */
typedef struct write_guards {
    int count;
    struct buffer *cells[4];
    int64_t tags[4];
} write_guards;

/* Makes guards of an operand's checks, and waits for any that there is no room for. They join the target's
 * checks in a form that is reported only once, since a write that is stopped spoils nothing. */
kn_status fault_set_guard_write(fault_set **target, const fault_set *operand, write_guards *guards);

fault_set *fault_set_retain(fault_set *set);
void fault_set_release(fault_set *set);

#endif
