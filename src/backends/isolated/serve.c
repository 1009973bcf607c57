/* The worker's side: one thread carries out commands on a plain back end, and another reports their ends. */
#include "backends/cuda/driver.h"
#include "backends/isolated/image.h"
#include "backends/isolated/protocol.h"
#include "base/thread.h"
#include "base/util.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct server {
    const backend *backend;
    backend_device *device;
    channel *channel;
    patience patience;
    ring events; /* one for each ticket that is not yet finished */
} server;

/* Asks the supervisor for an end. A driver may be in no state to run its exit handlers. */
static _Noreturn void give_up(server *s) {
    static atomic_flag has_spoken = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&has_spoken)) pause();
    snprintf(s->channel->failure, sizeof s->channel->failure, "%s", kn_last_error());
    s->channel->has_failed = true;
    counter_add(&s->channel->alarms, 1);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

static _Noreturn void *report_ends(void *argument) {
    server *s = argument;
    for (uint64_t ticket = 1;; ticket++) {
        backend_event *event = NULL;
        ring_read(&s->events, &event, sizeof(backend_event *), s->patience);
        if (s->backend->wait(s->device, event, INFINITY) != KN_OK) give_up(s);
        s->channel->finish_times[ticket % KEPT_TIMES] = clock_seconds();
        counter_add(&s->channel->finished, 1);
        s->backend->forget(s->device, event);
    }
}

static void take(server *s, void *data, size_t size) {
    ring_read(&s->channel->commands, data, size, s->patience);
}

static void answer(server *s, kn_status status, void *handle, bytes attached) {
    if (status != KN_OK) attached = (bytes){(void *)kn_last_error(), strlen(kn_last_error())};
    ring_write(&s->channel->replies, &(reply){status, handle, attached.size}, sizeof(reply), s->patience);
    ring_write(&s->channel->replies, attached.data, attached.size, s->patience);
}

/* The device copies straight from and to the rings. After a failure the bytes still pass, to keep the two
 * sides in step. */
static kn_status copy(server *s, const command *c) {
    const bool is_upload = c->kind == COMMAND_UPLOAD;
    ring *r = is_upload ? &s->channel->commands : &s->channel->replies;
    kn_status status = KN_OK;
    for (size_t done = 0; done < c->size;) {
        const bytes piece = (is_upload ? ring_contents : ring_room)(r, c->size - done, s->patience);
        const size_t offset = c->offset + done;
        if (status == KN_OK)
            status = is_upload ? s->backend->upload(s->device, c->handle, offset, piece.data, piece.size)
                               : s->backend->download(s->device, c->handle, offset, piece.data, piece.size);
        if (status == KN_ERROR_DEVICE_LOST) break;
        counter_add(is_upload ? &r->read : &r->written, piece.size);
        done += piece.size;
    }
    return status;
}

static kn_status build(server *s, const command *c, backend_kernel **kernel, bytes *binary) {
    kernel_signature signature;
    const kernel_signature *declared = c->is_declared ? &signature : NULL;
    if (declared) take(s, &signature, sizeof signature);
    const bytes code = {calloc(c->size + 1, 1), c->size};
    take(s, code.data, code.size);
    if (!code.data) return FAIL_HOST_MEMORY();
    const kn_status status = c->kind == COMMAND_LOAD
                                 ? s->backend->load(s->device, declared, code, kernel)
                                 : s->backend->compile(s->device, declared, code, kernel, binary);
    free(code.data);
    return status;
}

static kn_status queue(server *s, const command *c) {
    sent_launch sent;
    bytes buffers[LAUNCH_MAX_BUFFERS];
    take(s, &sent, c->size);
    memcpy(buffers, sent.arguments + sent.word_count, (size_t)sent.buffer_count * sizeof *buffers);
    const launch l = {.kernel = c->handle ? c->handle : image_object_at(sent.static_kernel),
                      .blocks = sent.blocks,
                      .threads = sent.threads,
                      .brief = sent.brief,
                      .may_overlap = sent.may_overlap,
                      .buffer_count = sent.buffer_count,
                      .word_count = sent.word_count,
                      .buffers = buffers,
                      .words = sent.arguments,
                      .routine = image_object_at(sent.routine),
                      .geometry = sent.has_geometry ? &sent.geometry : NULL};
    return s->backend->launch(s->device, &l);
}

static kn_status carry_out(server *s, const command *c, void **handle, bytes *binary) {
    switch (c->kind) {
    case COMMAND_MARK: break;
    case COMMAND_ALLOCATE: return s->backend->allocate(s->device, c->size, handle);
    case COMMAND_RELEASE: s->backend->release(s->device, (bytes){c->handle, c->size}); break;
    case COMMAND_UPLOAD:
    case COMMAND_DOWNLOAD: return copy(s, c);
    case COMMAND_COMPILE:
    case COMMAND_LOAD: {
        backend_kernel *kernel = NULL;
        const kn_status status = build(s, c, &kernel, binary);
        *handle = kernel;
        return status;
    }
    case COMMAND_UNLOAD: s->backend->unload(s->device, c->handle); break;
    case COMMAND_LAUNCH: return queue(s, c);
    }
    return KN_OK;
}

static void serve_one(server *s) {
    command c;
    void *handle = NULL;
    bytes binary = {0};
    take(s, &c, sizeof c);
    const kn_status status = carry_out(s, &c, &handle, &binary);
    if (status == KN_ERROR_DEVICE_LOST || (status != KN_OK && !c.is_awaited)) give_up(s);
    if (c.is_awaited) answer(s, status, handle, binary);
    if (status == KN_OK) free(binary.data);
    if (!c.has_ticket) return;
    backend_event *event = NULL;
    if (s->backend->record(s->device, &event) != KN_OK) give_up(s);
    ring_write(&s->events, &event, sizeof(backend_event *), s->patience);
}

static kn_status open_device(server *s, int number, device_facts *facts) {
    int count = 0;
    TRY(s->backend->count(&count));
    if (number >= count)
        return FAIL(KN_ERROR_UNAVAILABLE, "there is no %s:%d; the last is %s:%d", s->backend->kind, number,
                    s->backend->kind, count - 1);
    TRY(s->backend->open(number, &s->device, facts));
    return thread_start(report_ends, s);
}

/* A pipe or a socket that the program forgot to mark would otherwise stay open as long as the worker lives.
 */
static void close_inherited(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, CHANNEL_DESCRIPTOR, ~0U, 0) == 0) return;
#endif
    for (int left = (int)min_i64(sysconf(_SC_OPEN_MAX), 1 << 16); --left >= CHANNEL_DESCRIPTOR;) close(left);
}

int kn_worker_main(int count, char **arguments) {
    static server s;
    if (count != ARGUMENT_COUNT || strtoull(arguments[ARGUMENT_BUILD], NULL, 16) != image_build())
        return EXIT_OTHER_BUILD;
    /* The signal comes when the thread that started this process ends, and that thread only waits for it. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != strtol(arguments[ARGUMENT_PARENT], NULL, 10))
        return EXIT_NO_CHANNEL;
    s.channel = mmap(NULL, sizeof *s.channel, PROT_READ | PROT_WRITE, MAP_SHARED, CHANNEL_DESCRIPTOR, 0);
    if (s.channel == MAP_FAILED) return EXIT_NO_CHANNEL;
    close_inherited();
    setvbuf(stdout, NULL, _IOLBF, 0); /* a kernel may print, and this process never exits in good order */

    const char *kind = arguments[ARGUMENT_KIND];
    s.backend = !strcmp(kind, cuda_backend.kind)     ? &cuda_backend
                : !strcmp(kind, opencl_backend.kind) ? &opencl_backend
                                                     : &cpu_backend;
    s.patience.spin_seconds = spin_seconds_for(s.backend);
    device_facts facts = {0};
    const kn_status status = open_device(&s, (int)strtol(arguments[ARGUMENT_NUMBER], NULL, 10), &facts);
    if (s.backend == &cuda_backend) {
        s.channel->gpus = cuda_gpus_present();
        s.channel->has_counted_gpus = true;
    }
    answer(&s, status, NULL, (bytes){&facts, sizeof facts});
    if (status != KN_OK) _exit(EXIT_FAILURE);
    for (;;) serve_one(&s);
}
