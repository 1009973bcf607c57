/* In a fold down the columns of a matrix, one row's lanes would each touch a sector of their own. */
#include "target/gpu/abreast.h"

#include "base/util.h"

enum { SECTOR_BYTES = 32, MOST_TURNING_BYTES = 24 << 10, MOST_STEPS_IN_LARGEST_BLOCK = 96 };

/* Of an index: the counters that it depends on, and those whose next value gives the next element. */
enum { ON_ROW = 1, ON_LANE = 2, ALONG_ROW = 4, ALONG_LANE = 8, ON_BOTH = ON_ROW | ON_LANE };

static unsigned trend_of(const step *s, const uint8_t *known) {
    const unsigned a = s->a == NO_STEP ? 0 : known[s->a], b = s->b == NO_STEP ? 0 : known[s->b];
    switch (s->kind) {
    case STEP_ROW: return ON_ROW | ALONG_ROW;
    case STEP_LOOP: return s->flags & STEP_COOPERATIVE ? ON_LANE | ALONG_LANE : 0;
    case STEP_SCALE:
    case STEP_DIGIT: return (s->x == SLOT_ONE ? a : a & ON_BOTH) | b;
    default: return (a | b) & ON_BOTH;
    }
}

int threads_abreast(const kn_device *device, const lowering *l, const nest *n) {
    uint8_t known[NEST_MAX_STEPS];
    int gain = 0, narrowest = SECTOR_BYTES, folded_bytes = 0;
    for (int i = 0; i < n->step_count; i++) {
        const step *s = &n->steps[i];
        known[i] = (uint8_t)trend_of(s, known);
        if (step_scans(s)) return 0;
        if (s->kind == STEP_START && s->flags & STEP_COOPERATIVE)
            folded_bytes += fold_finds_position(s->op) ? 16 : dtype_bytes(s->dtype);
        if ((s->kind != STEP_LOAD && s->kind != STEP_STORE) || (known[s->a] & ON_BOTH) != ON_BOTH) continue;
        gain += known[s->a] & ALONG_LANE ? -1 : (known[s->a] & ALONG_ROW) != 0;
        narrowest = (int)min_i64(narrowest, dtype_bytes(s->dtype));
    }
    if (gain <= 0) return 0;
    const int most = (int)min_i64(device->facts.max_block_threads,
                                  GPU_LARGEST_BLOCK / (n->step_count > MOST_STEPS_IN_LARGEST_BLOCK ? 4 : 1));
    int threads = (int)max_i64(GPU_BLOCK, (int64_t)n->lanes * SECTOR_BYTES / narrowest);
    /* Half a sector is better than idle multiprocessors. */
    if (threads > GPU_BLOCK && l->space.rows * n->lanes / threads < device->facts.processors / 2)
        threads /= 2;
    while (threads > most || threads * folded_bytes > MOST_TURNING_BYTES) threads /= 2;
    return threads > n->lanes ? threads : 0;
}
