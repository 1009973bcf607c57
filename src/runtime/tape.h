/* A tape: the launches that one thread has made on a device, with their buffers, to be made again.
 *
 * The tape owns the buffers that are allocated while it runs, and only those may be written. Every other, and
 * whatever is uploaded, is a constant, which the tape's reference keeps from being changed in place. */
#ifndef KILN_RUNTIME_TAPE_H
#define KILN_RUNTIME_TAPE_H

#include "runtime/memory.h"

typedef struct tape tape;

/* Starts taping the calling thread. Launches still run. `key` is a word that nothing but a random key equals.
 */
kn_status tape_start(kn_device *device, uint64_t key, tape **out);
/* From now on, every launch that checks indices reports to this one check. */
void tape_share_check(tape *t, fault_set *check);
void tape_stop(tape *t);
/* The first failure since the start, even if the step took no notice of it. */
kn_status tape_status(const tape *t);

/* How many tapes any thread has started; and whether one of them is still running. */
uint64_t tape_epoch(void);
bool tape_is_running_anywhere(void);

/* A key from an earlier one. */
typedef uint64_t key_derivation(uint64_t bits, uint64_t number, uint64_t domain);

/* Launches everything again, with another key. Needs the device's lock. */
kn_status tape_play(tape *t, uint64_t key);
/* Whether any launch reports to the shared check; and the checks that the constants depend on. */
bool tape_checks_indices(const tape *t);
fault_set *tape_constant_faults(const tape *t);

/* Whether any of the device's tapes has the kernel. Needs the device's lock. */
bool tapes_launch(const kn_device *device, const backend_kernel *kernel);

/* It takes the device's lock. NULL is allowed. */
void tape_free(tape *t);

/* What the runtime tells the calling thread's tape, if it has one. */

void tape_note_new(buffer *b);
/* The host has filled it, by whatever means. */
void tape_note_upload(buffer *b);
kn_status tape_note_launch(kn_device *device, const launch *l, buffer *const *buffers, buffer_set written);
uint64_t tape_note_key(key_derivation *derive, uint64_t bits, uint64_t number, uint64_t domain);
/* Gives the status back. A failure fails the tape too, as the caller may go on by another way. */
kn_status tape_note_status(kn_status status);
/* The check to report to, or NULL. */
fault_set *tape_note_check(kn_device *device);

/* Each fails, and fails the tape, if a replay would not do the same. `action` completes "may not ...". */
kn_status tape_allows(const char *action);
kn_status tape_allows_reading(const buffer *b);
kn_status tape_allows_writing(uint64_t epoch_of_array);
kn_status tape_allows_key_on_host(uint64_t bits);

#endif
