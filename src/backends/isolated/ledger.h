/* What each thread is owed. A worker can be replaced between a thread's launch and its wait, and the new one
 * would report success. So a thread keeps the generations that it relies on, until it is told how they ended.
 */
#ifndef KILN_BACKENDS_ISOLATED_LEDGER_H
#define KILN_BACKENDS_ISOLATED_LEDGER_H

#include <kiln/base.h>
#include <pthread.h>

typedef enum reliance {
    RELIES_ON_WORK,   /* that it has sent, which a wait for the whole device speaks of */
    RELIES_ON_MEMORY, /* that it has used last, which an event speaks of */
    RELIANCES
} reliance;

typedef struct ledger {
    pthread_key_t generations[RELIANCES]; /* 0 for none */
} ledger;

kn_status ledger_init(ledger *l);
void ledger_free(ledger *l);

kn_status ledger_note(ledger *l, reliance what, uint64_t generation);
bool ledger_predates(const ledger *l, reliance what, uint64_t generation);
/* The calling thread has been told of this generation and of those before it. */
void ledger_settle(ledger *l, uint64_t generation);

#endif
