/* A worker process as its parent sees it: starting it, and seeing it end. */
#ifndef KILN_BACKENDS_ISOLATED_PROCESS_H
#define KILN_BACKENDS_ISOLATED_PROCESS_H

#include "backends/isolated/protocol.h"

#include <limits.h>
#include <pthread.h>

/* Fixed when a device opens, so that all of its workers are alike. */
typedef struct worker_recipe {
    const backend *served;
    int number;
    char library[PATH_MAX], program[PATH_MAX + 16];
    char **environment; /* one malloc'd block. It names the vendors' libraries, among other things */
} worker_recipe;

kn_status worker_recipe_init(worker_recipe *recipe, const backend *served, int number);

typedef struct worker {
    atomic_int references;
    channel *channel;
    uint64_t generation;
    _Atomic pid_t pid;

    /* The cause is written first, and then stays as it is. */
    atomic_bool is_gone;
    char cause[ERROR_MESSAGE_BYTES];
    patience patience;

    /* Taken in this order: the first by a command that has a reply, until it has read that. */
    pthread_mutex_t reply_lock, send_lock;
    _Atomic uint64_t tickets; /* given out so far */
    bool has_unticketed;      /* work has been sent since the last */
    atomic_bool is_building;

    /* A thread of its own starts the process and waits for its end. */
    const worker_recipe *recipe;
    int descriptor;           /* of the channel, until then */
    pthread_mutex_t pid_lock; /* keeps a signal from going to a number that has been given up */
    atomic_bool has_exited;
    counter reaped;
    char ending[256]; /* how it exited */
} worker;

/* Gives one reference at once; the process starts meanwhile. */
kn_status worker_start(const worker_recipe *recipe, worker **started);
/* Waits until it has opened its device. */
kn_status worker_greet(worker *w, device_facts *facts);
void worker_kill(worker *w);
/* Kills it, sets is_gone, and ends every wait. */
void worker_abandon(worker *w);
/* Waits until the process and all that it held are gone, or it is clear that they are stuck. */
void worker_await_end(worker *w);
void worker_release(worker *w);

/* Reads the next reply. A failure's message is recorded; other attached bytes are left to be read. Gives
 * KN_ERROR_DEVICE_LOST, with no message, if the wait was given up. */
kn_status worker_read_reply(worker *w, patience p, reply *r);

#endif
