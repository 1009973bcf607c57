/* Making a user's kernel, from text or from a KN_KERNEL, and building it for a device. */
#include "user/kernel.h"

#include "backends/cpu/blocks.h"
#include "backends/cpu/loops.h"
#include "base/options.h"
#include "base/thread.h"
#include "base/util.h"
#include "runtime/kernel.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NAME = 240 };

/* The driver is not told a cubin's size, and reads as far as the headers say. */
static bool is_whole_cubin(bytes code) {
    Elf64_Ehdr header;
    if (code.size < sizeof header) return false;
    memcpy(&header, code.data, sizeof header);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_shoff <= code.size &&
           header.e_phoff <= code.size &&
           (size_t)header.e_shnum * header.e_shentsize <= code.size - header.e_shoff &&
           (size_t)header.e_phnum * header.e_phentsize <= code.size - header.e_phoff;
}

static kn_status read_code(kn_kernel *k, bytes code) {
    k->code = (bytes){calloc(code.size + 1, 1), code.size};
    if (!k->code.data || k->helpers.failed) return FAIL_HOST_MEMORY();
    memcpy(k->code.data, code.data, code.size);
    if (k->language != KN_PORTABLE) return KN_OK;
    k->has_products = mentions(k, "KN_PRODUCT") || mentions(k, "KN_SPLIT_PRODUCT") || mentions(k, "KN_ROWS");
    k->needs_whole_warps = k->has_products || mentions(k, "KN_WARP_");
    TRY(read_declared_sizes(k));
    return check_names(k);
}

static kn_status fill_kernel(kn_kernel *k, const char *name, const char *signature, bytes code) {
    const size_t length = strspn(name, IDENTIFIER_CHARACTERS);
    if (!length || name[length] || isdigit((unsigned char)*name) || length > LONGEST_NAME)
        return FAIL(KN_ERROR_VALUE, "the name is not an identifier of at most %d characters", LONGEST_NAME);
    memcpy(k->name, name, length);
    k->signature.is_native = k->language != KN_PORTABLE;
    snprintf(k->signature.entry, sizeof k->signature.entry, k->language == KN_PORTABLE ? "kiln_%s" : "%s",
             name);
    snprintf(k->origin, sizeof k->origin, "1 \"%.100s\"", name);
    TRY(signature_parse(past_byte_order_mark(signature), &k->signature));
    if (k->language == KN_CUBIN && !is_whole_cubin(code))
        return FAIL(KN_ERROR_FORMAT, "the code is not a whole cubin of code_size bytes");
    return read_code(k, code);
}

static void destroy_kernel(attachment *lifetime) {
    kn_kernel *k = (kn_kernel *)lifetime;
    while (k->variants.count) kn_kernel_free(cache_evict(&k->variants));
    while (k->winners.count) cache_evict(&k->winners);
    free(k->code.data), free(k->helpers.chars), free(k->compiled_in);
    free(k);
}

static kn_kernel *blank_kernel(kn_language language, const char *helpers) {
    kn_kernel *k = calloc(1, sizeof *k);
    if (!k) return NULL;
    k->lifetime = (attachment){1, destroy_kernel};
    k->as_operation = (operation){.name = k->name, .build = build_launch};
    k->language = language;
    text_add(&k->helpers, "%s", helpers ? past_byte_order_mark(helpers) : "");
    return k;
}

static kn_status make_kernel(const char *name, const char *signature, const void *code, kn_kernel_options o,
                             kn_kernel **kernel) {
    kn_kernel *k = blank_kernel(o.language, o.helpers);
    if (!k) return FAIL_HOST_MEMORY();
    if (o.language != KN_CUBIN) o.code_size = strlen(code = past_byte_order_mark(code));
    const kn_status status = fill_kernel(k, name, signature, (bytes){(void *)code, o.code_size});
    if (status != KN_OK) {
        kn_kernel_free(k);
        return FAIL(status, "kernel %.64s: %s", name, kn_last_error());
    }
    *kernel = k;
    return KN_OK;
}

kn_status kernel_with_helpers(const kn_kernel *k, const char *helpers, kn_kernel **other) {
    kn_kernel *made = blank_kernel(k->language, helpers);
    if (!made) return FAIL_HOST_MEMORY();
    memcpy(made->name, k->name, sizeof k->name), memcpy(made->origin, k->origin, sizeof k->origin);
    memcpy(&made->signature, &k->signature, sizeof k->signature); /* with its padding, which is in keys */
    const kn_status status = read_code(made, k->code);
    if (status == KN_OK) *other = made;
    else kn_kernel_free(made);
    return status;
}

kn_status kn_kernel_new(const char *name, const char *signature, const void *code,
                        const kn_kernel_options *options, kn_kernel **kernel) {
    if (kernel) *kernel = NULL;
    if (!name || !signature || !code || !kernel)
        return FAIL(KN_ERROR_VALUE, "kernel_new: an argument is NULL");
    kn_kernel_options o;
    TRY(options_read(options, &o, sizeof o));
    if ((unsigned)o.language > KN_OPENCL_C)
        return FAIL(KN_ERROR_VALUE, "kernel_new: %d is not a language", (int)o.language);
    if (o.helpers && o.language != KN_PORTABLE)
        return FAIL(KN_ERROR_VALUE, "kernel_new: native code holds its own helpers");
    return make_kernel(name, signature, code, o, kernel);
}

void kn_kernel_free(kn_kernel *kernel) {
    if (kernel) attachment_release(&kernel->lifetime);
}

/* Writes out, in the file's order, what comes before `end` and is mentioned by `users` or by what that needs.
 * A helper that is not used may not compile on every device. */
static void add_snippets(const kn_snippet *list, int end, text *users, text *out) {
    const kn_snippet *last = NULL;
    for (const kn_snippet *s = list; s && !users->failed; s = s->next)
        if (s->position < end && (!last || s->position > last->position) && strstr(users->chars, s->name))
            last = s;
    if (!last) return;
    text_add(users, " %s", last->text);
    add_snippets(list, last->position, users, out);
    text_add(out, "%s\n", last->text);
}

static kn_status make_defined(const kn_kernel_definition *d, kn_kernel **kernel) {
    text users = {0}, helpers = {0};
    text_add(&users, "%s", d->body);
    add_snippets(*d->snippets, d->position, &users, &helpers);
    const kn_status status = users.failed || helpers.failed
                                 ? FAIL_HOST_MEMORY()
                                 : make_kernel(d->name, d->signature, d->body,
                                               (kn_kernel_options){.helpers = helpers.chars}, kernel);
    free(users.chars), free(helpers.chars);
    TRY(status);
    const char *slash = strrchr(d->file, '/'), *file = slash ? slash + 1 : d->file;
    snprintf((*kernel)->origin, sizeof(*kernel)->origin, "%d \"%.*s\"", d->line,
             (int)min_i64((int64_t)strspn(file, IDENTIFIER_CHARACTERS ".-+ "), 100), file);
    TRY(blocks_new(&(*kernel)->signature, cpu_loops_chosen() == &cpu_loops_baseline ? d->plain : d->avx2,
                   d->checked, &(*kernel)->compiled_in));
    (*kernel)->is_unmeasured = d->size > offsetof(kn_kernel_definition, notes_depth) && d->notes_depth;
    return KN_OK;
}

kn_status kernel_of_definition(kn_kernel_definition *definition, kn_kernel **kernel) {
    *kernel = __atomic_load_n(&definition->kernel, __ATOMIC_ACQUIRE);
    if (*kernel) return KN_OK;
    kn_kernel *made = NULL;
    const kn_status status = make_defined(definition, &made);
    if (status == KN_OK && __atomic_compare_exchange_n(&definition->kernel, kernel, made, false,
                                                       __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        *kernel = made;
    else kn_kernel_free(made);
    return status;
}

static kn_status build_missing(const kn_kernel *k, kn_device *device, bytes key, bytes code,
                               bool may_unlock) {
    kernel_order order = {.key = key,
                          .source = code,
                          .declared = &k->signature,
                          .is_binary = k->language == KN_PTX || k->language == KN_CUBIN};
    snprintf(order.name, sizeof order.name, "%s", k->name);
    return kernels_build(device, &order, 1, may_unlock);
}

/* The key is the signature and all of the code, so equal kernels share a build and others never do. */
static kn_status build(const kn_kernel *k, kn_device *device, const int threads[3], bool may_unlock,
                       backend_kernel **built) {
    text source = {0};
    if (k->language == KN_PORTABLE)
        write_portable_source(k, device->backend->language, &device->facts, threads, &source);
    const bytes code = k->language == KN_PORTABLE ? (bytes){source.chars, source.length} : k->code;
    const bytes key = {source.failed ? NULL : malloc(sizeof k->signature + code.size),
                       sizeof k->signature + code.size};
    kn_status status = key.data ? KN_OK : FAIL_HOST_MEMORY();
    if (key.data) {
        memcpy(mempcpy(key.data, &k->signature, sizeof k->signature), code.data, code.size);
        if (!kernel_find(device, key)) status = build_missing(k, device, key, code, may_unlock);
        *built = kernel_find(device, key);
    }
    free(key.data), free(source.chars);
    return status;
}

kn_status kernel_built_for(kn_kernel *k, kn_device *device, const int threads[3], bool may_unlock,
                           backend_kernel **built) {
    *built = device_is_host(device) ? k->compiled_in : NULL;
    if (*built && k->is_unmeasured) {
        const kn_status status = blocks_measure(*built);
        k->is_unmeasured = status != KN_OK;
        return status;
    }
    if (*built) return KN_OK;
    spin_lock(&k->locked);
    for (const built_kernel *b = k->builds; b < k->builds + LENGTH(k->builds); b++)
        if (b->device == device && b->generation == device->kernel_generation &&
            memcmp(b->threads, threads, sizeof b->threads) == 0)
            *built = b->kernel;
    spin_unlock(&k->locked);
    if (*built) return KN_OK;
    TRY(build(k, device, threads, may_unlock, built));
    spin_lock(&k->locked);
    k->builds[k->build_count++ % LENGTH(k->builds)] =
        (built_kernel){device, device->kernel_generation, {threads[0], threads[1], threads[2]}, *built};
    spin_unlock(&k->locked);
    return KN_OK;
}
