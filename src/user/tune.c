/* Chooses the fastest of several ways to launch a kernel. They are timed once, on copies of the arrays that
 * it writes, and the winner is kept in the kernel and in the disk cache. */
#include "user/kernel.h"

#include "base/options.h"
#include "base/util.h"
#include "runtime/disk_cache.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FEWEST_TIMINGS = 2, MOST_TIMINGS = 30, MOST_WINNERS = 1024 };
static const double seconds_for_each = 0.02;

typedef struct contest {
    kn_kernel *kernel;
    const kn_launch_options *const *candidates;
    const void *const *arguments;
    int count;
} contest;

static bool add_to_digest(kn_array *x, uint64_t *digest) {
    const size_t size = (size_t)(kn_array_size(x) * dtype_bytes(kn_array_dtype(x)));
    void *data = malloc(size + 1);
    const bool has_read = data && kn_to_host(x, data, size) == KN_OK;
    if (has_read) *digest = hash_bytes(*digest, data, size);
    free(data);
    return has_read;
}

/* Infinite if it fails. Each trial starts from what the arrays hold now, as the real launch will. */
static double time_trial(const contest *t, int candidate, uint64_t *digest) {
    const kernel_signature *s = &t->kernel->signature;
    const void *arguments[KERNEL_MAX_PARAMETERS];
    for (int i = 0; i < s->count; i++)
        arguments[i] =
            s->parameters[i].is_written ? kn_copy(NULL, (kn_array *)t->arguments[i]) : t->arguments[i];
    const double start = clock_seconds();
    BEGIN_CALL(NULL, t->kernel->name);
    bool is_well = launch_with(c, t->kernel, t->candidates[candidate], arguments, NULL) == KN_OK;
    const double seconds = clock_seconds() - start;
    for (int i = 0; i < s->count; i++) {
        if (!s->parameters[i].is_written) continue;
        is_well = is_well && (!digest || add_to_digest((kn_array *)arguments[i], digest));
        kn_release((kn_array *)arguments[i]);
    }
    return is_well ? seconds : INFINITY;
}

static double best_time(const contest *t, int candidate) {
    double best = INFINITY, spent = 0;
    for (int i = 0; i < FEWEST_TIMINGS || (i < MOST_TIMINGS && spent < seconds_for_each); i++) {
        const double seconds = time_trial(t, candidate, NULL);
        best = fmin(best, seconds), spent += seconds;
    }
    return best;
}

/* So that runs repeat, only those compete that give the same bits as the first that works. -1 if none does.
 */
static int race(const contest *t) {
    int winner = -1;
    uint64_t expected = 0;
    double best = INFINITY;
    for (int i = 0; i < t->count; i++) {
        uint64_t digest = 0;
        if (isinf(time_trial(t, i, &digest)) || (winner >= 0 && digest != expected)) continue;
        const double seconds = best_time(t, i);
        if (seconds < best) winner = i, best = seconds, expected = digest;
    }
    return winner;
}

/* Values are left out, since many change at each launch. */
static kn_status describe(const contest *t, const kn_device *device, text *out) {
    text_add(out, "%s %d", device->name, device->facts.processors);
    for (int i = 0; i < t->count; i++) {
        kn_launch_options o;
        TRY(options_read(t->candidates[i], &o, sizeof o));
        if (o.candidates) return FAIL(KN_ERROR_VALUE, "a candidate has candidates of its own");
        for (int d = 0; d < 3; d++) text_add(out, " %" PRId64 " %" PRId64, o.grid[d], o.block[d]);
        text_add(out, " %zu %s;", o.shared_bytes, o.constants ? o.constants : "");
    }
    for (int i = 0; i < t->kernel->signature.count; i++) {
        kn_array *x = t->kernel->signature.parameters[i].is_array ? (kn_array *)t->arguments[i] : NULL;
        for (int d = 0; x && d < kn_array_ndim(x); d++) text_add(out, " %" PRId64, kn_array_shape(x)[d]);
        text_add(out, ";");
    }
    return out->failed ? FAIL_HOST_MEMORY() : KN_OK;
}

static int recall_or_race(const contest *t, const kn_device *device, text key, bool may_race) {
    const uint64_t code = hash_bytes(hash_bytes(0, t->kernel->code.data, t->kernel->code.size),
                                     t->kernel->helpers.chars, t->kernel->helpers.length);
    text named = {0};
    text_add(&named, "the fastest of %s %" PRIx64 " %s", t->kernel->name, code, key.chars);
    const bytes source = {named.chars, named.length};
    bytes kept = {0};
    int winner = -1;
    if (!named.failed && disk_cache_find(device->facts.identity, source, &kept) && kept.size == sizeof winner)
        memcpy(&winner, kept.data, sizeof winner);
    else if (may_race && (winner = race(t)) >= 0 && !named.failed)
        disk_cache_store(device->facts.identity, source, (bytes){&winner, sizeof winner});
    free(kept.data), free(named.chars);
    return winner < t->count ? winner : -1;
}

static int remembered(kn_kernel *k, text key) {
    spin_lock(&k->locked);
    const int winner = (int)(intptr_t)cache_find(&k->winners, key.chars, key.length) - 1;
    spin_unlock(&k->locked);
    return winner;
}

static void remember(kn_kernel *k, text key, intptr_t winner) {
    spin_lock(&k->locked);
    if (!cache_find(&k->winners, key.chars, key.length)) /* without the memory for it, the disk has it */
        cache_add(&k->winners, key.chars, key.length,
                  (void *)(winner + 1)); // NOLINT(performance-no-int-to-ptr)
    if (k->winners.count > MOST_WINNERS) cache_evict(&k->winners);
    spin_unlock(&k->locked);
}

kn_status choose_candidate(const user_launch *u, const kn_launch_options *const *candidates,
                           const void *const *arguments, const kn_launch_options **chosen) {
    contest t = {u->kernel, candidates, arguments, 0};
    while (candidates[t.count]) t.count++;
    if (!t.count) return FAIL(KN_ERROR_VALUE, "the list of candidates is empty");
    text key = {0};
    const kn_status status = describe(&t, u->device, &key);
    int winner = status == KN_OK ? remembered(u->kernel, key) : 0;
    if (winner < 0 && (winner = recall_or_race(&t, u->device, key, !launch_is_recorded(u))) >= 0)
        remember(u->kernel, key, winner);
    free(key.chars);
    *chosen = candidates[winner < 0 ? 0 : winner];
    return status;
}
