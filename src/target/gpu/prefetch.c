/* In a chain of brief kernels, as for a model's token, memory is idle while each starts and ends. So the
 * first blocks of a kernel with a loop share out the start of the program's inputs. Its other operands were
 * just written, and are in the cache already. */
#include "target/gpu/prefetch.h"

#include "base/util.h"
#include "target/target.h"

enum { LEAST_SHARE = 4 << 10, MOST_BYTES = 12 << 20, ALIGNMENT = 16 };

/* The elements that an input shows, if they lie together from its offset on. Otherwise 0. */
static int64_t unbroken_length(const node *x) {
    int64_t count = 1, reach = 1;
    for (int d = 0; d < x->shape.ndim; d++) {
        const int64_t stride = x->layout.strides[d];
        if (stride < 0) return 0;
        if (stride) count *= x->shape.extents[d], reach += stride * (x->shape.extents[d] - 1);
    }
    return count == reach ? count : 0;
}

static const node *input_behind(const lowering *l, int buffer) {
    for (int i = 0; i < l->notes->touched_count; i++) {
        const note *own = &l->notes->of[l->notes->touched[i]];
        if (own->is_loaded && own->storage == l->buffers[buffer].storage &&
            node_class(own->node) == CLASS_MEMORY && !(own->node->marks & MARK_MOVES))
            return own->node;
    }
    return NULL;
}

void choose_prefetches(const lowering *l, kernel *k) {
    nest *n = k->nest;
    const double steps = work_per_row(k) * (double)l->space.rows;
    for (int i = l->group->count; i < l->buffer_count; i++) {
        if (n->prefetch_count == NEST_MOST_PREFETCHES || k->word_count > LAUNCH_MAX_WORDS / 2) return;
        const node *x = l->buffers[i].is_aligned ? input_behind(l, i) : NULL;
        if (!x) continue;
        const int64_t size = dtype_bytes(l->buffers[i].dtype), piece = ALIGNMENT / size,
                      length = unbroken_length(x);
        const int64_t share =
            min_i64(max_i64(length / k->blocks, LEAST_SHARE / size), length) / piece * piece;
        const bool is_read_whole = (double)length <= steps;
        if (!share || share * size > MOST_BYTES || x->layout.offset % piece || !is_read_whole) continue;
        prefetch *p = &n->prefetches[n->prefetch_count++];
        p->buffer = (int16_t)i, p->first = kernel_add_word(k, x->layout.offset),
        p->share = kernel_add_word(k, share);
        p->blocks = kernel_add_word(k, min_i64(length, MOST_BYTES / size) / share);
    }
}
