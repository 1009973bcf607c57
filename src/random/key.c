/* Keys, and the generator that hands them out. */
#include "base/portable.h"
#include "graph/recorder.h"
#include "random/draw.h"

#include "kernels/philox.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

struct kn_generator {
    uint64_t key;
    _Atomic uint64_t taken;
};

/* Format 1: these seven bytes and the version, then the key and the number of keys taken, little-endian. */
static const char state_name[] = "KILNRNG";
enum { STATE_VERSION = 1 };

static uint64_t derive(uint64_t bits, uint64_t number, uint64_t domain) {
    return kn_philox_pair(kn_philox(bits, number, domain), 0);
}

kn_key derived_key(kn_key key, uint64_t number, uint64_t domain) {
    return (kn_key){noted_key(derive, key.bits, number, domain), 0};
}

kn_key kn_key_from_seed(uint64_t seed) { return (kn_key){seed, 0}; }
kn_key kn_key_split(kn_key key, uint64_t which) { return derived_key(key, which, DOMAIN_SPLIT); }
kn_key kn_key_fold_in(kn_key key, uint64_t number) { return derived_key(key, number, DOMAIN_FOLD); }
kn_key kn_key_skip(kn_key key, uint64_t elements) { return (kn_key){key.bits, key.offset + elements}; }

static kn_status generator_at(uint64_t key, uint64_t taken, kn_generator **generator) {
    if (!generator) return FAIL(KN_ERROR_VALUE, "generator: the result pointer is NULL");
    *generator = malloc(sizeof **generator);
    if (!*generator) return FAIL_HOST_MEMORY();
    **generator = (kn_generator){key, taken};
    return KN_OK;
}

kn_status kn_generator_new(kn_key key, kn_generator **generator) {
    return generator_at(key.bits, 0, generator);
}

void kn_generator_free(kn_generator *generator) { free(generator); }

kn_key kn_generator_next(kn_generator *generator) {
    return kn_key_split((kn_key){generator->key, 0}, generator->taken++);
}

kn_status kn_generator_save(const kn_generator *generator, void *state, size_t size) {
    if (!generator || !state) return FAIL(KN_ERROR_VALUE, "generator_save: an argument is NULL");
    if (size != KN_GENERATOR_STATE_BYTES)
        return FAIL(KN_ERROR_VALUE, "generator_save: the state takes %d bytes, not %zu",
                    KN_GENERATOR_STATE_BYTES, size);
    const uint64_t words[] = {htole64(generator->key), htole64(generator->taken)};
    char *out = memcpy(state, state_name, sizeof state_name);
    out[sizeof state_name - 1] = STATE_VERSION;
    memcpy(out + sizeof state_name, words, sizeof words);
    return KN_OK;
}

kn_status kn_generator_restore(const void *state, size_t size, kn_generator **generator) {
    const unsigned char *in = state;
    if (generator) *generator = NULL;
    if (!in || size < sizeof state_name || memcmp(in, state_name, sizeof state_name - 1) != 0)
        return FAIL(KN_ERROR_FORMAT, "generator_restore: this is not a saved generator");
    if (in[sizeof state_name - 1] != STATE_VERSION)
        return FAIL(KN_ERROR_FORMAT,
                    "generator_restore: the state has format %d, and this Kiln reads format %d",
                    in[sizeof state_name - 1], STATE_VERSION);
    if (size != KN_GENERATOR_STATE_BYTES)
        return FAIL(KN_ERROR_FORMAT, "generator_restore: the state has %zu bytes, not %d", size,
                    KN_GENERATOR_STATE_BYTES);
    uint64_t words[2];
    memcpy(words, in + sizeof state_name, sizeof words);
    return generator_at(le64toh(words[0]), le64toh(words[1]), generator);
}
