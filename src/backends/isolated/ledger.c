/* What each thread is owed. */
#include "backends/isolated/ledger.h"

#include "base/error.h"

kn_status ledger_init(ledger *l) {
    if (pthread_key_create(&l->generations[RELIES_ON_WORK], NULL) != 0) return FAIL_HOST_MEMORY();
    if (pthread_key_create(&l->generations[RELIES_ON_MEMORY], NULL) == 0) return KN_OK;
    pthread_key_delete(l->generations[RELIES_ON_WORK]);
    return FAIL_HOST_MEMORY();
}

void ledger_free(ledger *l) {
    for (int i = 0; i < RELIANCES; i++) pthread_key_delete(l->generations[i]);
}

kn_status ledger_note(ledger *l, reliance what, uint64_t generation) {
    void *value = (void *)(uintptr_t)generation; // NOLINT(performance-no-int-to-ptr)
    return pthread_setspecific(l->generations[what], value) == 0 ? KN_OK : FAIL_HOST_MEMORY();
}

bool ledger_predates(const ledger *l, reliance what, uint64_t generation) {
    const uintptr_t noted = (uintptr_t)pthread_getspecific(l->generations[what]);
    return noted && noted < generation;
}

void ledger_settle(ledger *l, uint64_t generation) {
    for (reliance what = 0; what < RELIANCES; what++)
        if (ledger_predates(l, what, generation + 1)) pthread_setspecific(l->generations[what], NULL);
}
