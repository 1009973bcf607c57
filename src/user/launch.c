/* The public launches of a user's kernel, and the checks of their arguments. */
#include "user/kernel.h"

#include "backends/cpu/blocks.h"
#include "backends/cpu/loops.h"
#include "base/util.h"
#include "graph/recorder.h"
#include "ops/build.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_THREADS = 256, MOST_ROWS_OF_BLOCKS = 65535 };

size_t kn_shared_limit(kn_device *device) {
    return device_resolve(&device) == KN_OK ? device->facts.max_user_shared_bytes : 0;
}

int kn_grid_axes_in(const char *initialiser) {
    const char *at = initialiser;
    do { /* other options may come first, and read a member of that name */
        if (!at || !(at = strstr(at, ".grid"))) return 0;
        at += 5 + strspn(at + 5, " =");
    } while (*at != '{');
    int axes = 1;
    for (int depth = 0; *++at && (depth || *at != '}');) {
        depth += (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        axes += !depth && *at == ',' && at[1 + strspn(at + 1, " ")] != '}';
    }
    return axes;
}

static bool checks_everything(void) {
    static atomic_int setting; /* 1 + the answer */
    if (!setting) {
        const char *value = getenv("KILN_CHECK");
        setting = 1 + (value && *value && strcmp(value, "0") != 0);
    }
    return setting == 2;
}

static bool read_geometry(call *c, const kn_launch_options *o, user_launch *u) {
    launch_geometry *g = &u->geometry;
    const device_facts *facts = &u->device->facts;
    const int64_t most_threads = min_i64(BLOCK_MAX_THREADS, facts->max_block_threads);
    int64_t threads = 1;
    for (int d = 0; d < 3; d++) {
        const int64_t most = d ? MOST_ROWS_OF_BLOCKS : INT32_MAX;
        g->grid[d] = o->grid[d] || d < max_i64(o->grid_axes, 1) ? o->grid[d] : 1;
        if (g->grid[d] < 0 || g->grid[d] > most)
            return REFUSE(c, KN_ERROR_VALUE, "grid[%d] is %" PRId64 ", not from 0 to %" PRId64, d, g->grid[d],
                          most);
        if (o->block[d] < 0 || o->block[d] > most_threads ||
            (threads *= g->threads[d] = (int)max_i64(o->block[d], 1)) > most_threads)
            return REFUSE(c, KN_ERROR_VALUE,
                          "a block of (%" PRId64 ", %" PRId64 ", %" PRId64
                          ") does not have from 1 to %" PRId64 " threads",
                          o->block[0], o->block[1], o->block[2], most_threads);
    }
    if (!(o->block[0] | o->block[1] | o->block[2]))
        threads = g->threads[0] = (int)min_i64(DEFAULT_THREADS, most_threads);
    if (u->kernel->needs_whole_warps && threads % 32)
        return REFUSE(c, KN_ERROR_VALUE, "a product or a warp needs a multiple of 32 threads, not %" PRId64,
                      threads);
    if ((g->shared_bytes = o->shared_bytes) > facts->max_user_shared_bytes)
        return REFUSE(c, KN_ERROR_VALUE, "%zu bytes of shared memory are asked for, but the limit is %zu",
                      g->shared_bytes, facts->max_user_shared_bytes);
    if (o->checked && !device_is_cpu(u->device))
        return REFUSE(c, KN_ERROR_VALUE, "a checked launch needs arrays on the CPU, not on %s",
                      u->device->name);
    g->check = o->checked || (device_is_cpu(u->device) && checks_everything()) ? CHECKED_FORWARDS : UNCHECKED;
    return true;
}

static bool suits_device(call *c, const user_launch *u) {
    const kn_language language = u->kernel->language;
    if (language == KN_PORTABLE ||
        u->device->backend->language == (language == KN_OPENCL_C ? LANGUAGE_OPENCL : LANGUAGE_CUDA))
        return true;
    return REFUSE(c, KN_ERROR_VALUE, "it is written for %s, and cannot run on %s",
                  language == KN_OPENCL_C ? "OpenCL" : "CUDA", u->device->name);
}

/* An array that is written is not held yet, since a second reference to its value would force a copy. */
static bool add_array(call *c, user_launch *u, const kernel_parameter *p, kn_array *x) {
    if (!x) return REFUSE(c, KN_ERROR_VALUE, "parameter %s is NULL", p->name);
    if (x->status != KN_OK) return call_operand(c, x);
    if (!x->device) return REFUSE(c, KN_ERROR_TYPE, "parameter %s takes an array, not a scalar", p->name);
    if (x->dtype != p->dtype)
        return REFUSE(c, KN_ERROR_TYPE, "parameter %s takes an array of %s, not of %s", p->name,
                      kn_dtype_name(p->dtype), kn_dtype_name(x->dtype));
    if (u->device && x->device != u->device)
        return REFUSE(c, KN_ERROR_VALUE, "parameter %s is on %s, but the launch is on %s", p->name,
                      x->device->name, u->device->name);
    if (p->is_written && x->writes == WRITE_REFUSED)
        return REFUSE(c, KN_ERROR_VALUE, "parameter %s is written, but its array is read-only", p->name);
    if (p->is_written && !call_check(c, recorder_allows_writing(x))) return false;
    for (int i = 0; p->is_written && i < u->array_count; i++)
        if (u->written[i] == x)
            return REFUSE(c, KN_ERROR_VALUE, "parameter %s and an earlier one both write the same array",
                          p->name);
    u->device = x->device;
    u->written[u->array_count] = p->is_written ? x : NULL;
    u->nodes[u->array_count++] = p->is_written ? NULL : call_operand(c, x);
    return c->status == KN_OK;
}

static bool add_value(call *c, user_launch *u, const kernel_parameter *p, const void *value) {
    if (!value) return REFUSE(c, KN_ERROR_VALUE, "parameter %s is NULL", p->name);
    u->words[u->word_count] = 0;
    memcpy(&u->words[u->word_count++], value, (size_t)dtype_bytes(p->dtype));
    return true;
}

static void run(call *c, user_launch *u, kn_future **done) {
    const bool is_empty = !u->geometry.grid[0] || !u->geometry.grid[1] || !u->geometry.grid[2];
    if (u->geometry.check && !is_empty) check_user_launch(c, u);
    u->geometry.check = UNCHECKED;
    if (c->status == KN_OK && !is_empty) carry_out_launch(c, u, done);
}

/* Replaces options that list candidates with the fastest of those. */
static bool settle_options(call *c, kn_launch_options *o, const user_launch *u,
                           const void *const *arguments) {
    const kn_launch_options *chosen = NULL;
    return !o->candidates || (call_check(c, choose_candidate(u, o->candidates, arguments, &chosen)) &&
                              call_options(c, chosen, o, sizeof *o));
}

kn_status launch_with(call *c, kn_kernel *k, const kn_launch_options *options, const void *const *arguments,
                      kn_future **done) {
    kn_launch_options o = {0};
    user_launch u;
    if (done) *done = NULL;
    if (!options) call_record_failure(c, KN_ERROR_VALUE, "the launch has no options, and so no grid");
    if (c->status == KN_OK) call_options(c, options, &o, sizeof o);
    if (o.candidates && *o.candidates && c->status == KN_OK) {
        kn_launch_options first = {0};
        if (call_options(c, *o.candidates, &first, sizeof first)) o.device = first.device;
    }
    u.kernel = k, u.device = o.device, u.is_awaited = !done, u.array_count = u.word_count = 0;
    for (int i = 0; k && c->status == KN_OK && i < k->signature.count; i++) {
        const kernel_parameter *p = &k->signature.parameters[i];
        if (p->is_array) add_array(c, &u, p, (kn_array *)arguments[i]);
        else add_value(c, &u, p, arguments[i]);
    }
    kn_kernel *variant = NULL;
    if (k && call_device(c, &u.device) && suits_device(c, &u) && settle_options(c, &o, &u, arguments) &&
        (!o.constants || !*o.constants || call_check(c, kernel_variant(k, o.constants, &variant)))) {
        u.kernel = variant ? variant : k;
        if (read_geometry(c, &o, &u)) run(c, &u, done);
    }
    const kn_status status = call_end(c);
    kn_kernel_free(variant);
    if (done && !*done) *done = future_ended(status);
    return status;
}

kn_status kn_definition_launch(kn_kernel_definition *definition, const kn_launch_options *options,
                               const void *const *arguments, kn_future **done) {
    BEGIN_CALL(NULL, definition->name);
    kn_kernel *k = NULL;
    c->status = kernel_of_definition(definition, &k);
    return launch_with(c, k, options, arguments, done);
}

static scalar value_for(call *c, const kernel_parameter *p, kn_array *x) {
    const node *n = x ? call_operand(c, x) : REFUSE(c, KN_ERROR_VALUE, "parameter %s is NULL", p->name);
    if (n && (n->device || dtype_kind_of(n->dtype) > dtype_kind_of(p->dtype)))
        n = REFUSE(c, KN_ERROR_TYPE, "parameter %s takes a scalar that is %s, not %s %s", p->name,
                   kn_dtype_name(p->dtype), n->device ? "an array of" : "one that is",
                   kn_dtype_name(n->dtype));
    if (n && weak_overflows(n, p->dtype))
        n = REFUSE(c, KN_ERROR_OVERFLOW, "the value for parameter %s does not fit in %s", p->name,
                   kn_dtype_name(p->dtype));
    return n ? cpu_convert(n->constant, n->dtype, p->dtype) : (scalar){{0}};
}

static kn_status launch_listed(kn_kernel *k, const kn_launch_options *options, int count,
                               kn_array *const *given, kn_future **done) {
    BEGIN_CALL(NULL, k ? k->name : "kernel_launch");
    if (!k || (count && !given)) call_record_failure(c, KN_ERROR_VALUE, "an argument is NULL");
    else if (count != k->signature.count)
        call_record_failure(c, KN_ERROR_TYPE, "it takes %d arguments, not %d", k->signature.count, count);
    scalar values[KERNEL_MAX_PARAMETERS];
    const void *arguments[KERNEL_MAX_PARAMETERS] = {0};
    for (int i = 0; k && given && i < count && c->status == KN_OK; i++) {
        const kernel_parameter *p = &k->signature.parameters[i];
        if (!p->is_array) values[i] = value_for(c, p, given[i]);
        arguments[i] = p->is_array ? (void *)given[i] : &values[i];
    }
    return launch_with(c, c->status == KN_OK ? k : NULL, options, arguments, done);
}

kn_status kn_kernel_launch(kn_kernel *kernel, const kn_launch_options *options, int count,
                           kn_array *const *arguments) {
    return launch_listed(kernel, options, count, arguments, NULL);
}

kn_future *kn_kernel_launch_async(kn_kernel *kernel, const kn_launch_options *options, int count,
                                  kn_array *const *arguments) {
    kn_future *done = NULL;
    launch_listed(kernel, options, count, arguments, &done);
    return done;
}
