#include "attach/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "attach/loading.h"
#include "attach/safe_thread.h"
#include "base/now.h"
#include "base/text.h"
#include "format/attach.h"
#include "record/proc.h"
#include "record/remote.h"

#define BILLION UINT64_C(1000000000)

enum {
    ARGUMENT_BYTES_MAX = 2 << 10
};

struct attachment {
    const struct attach_plan *plan;
    const struct record_options *options;
    struct attach_outcome *outcome;
    struct target target;
    struct loading loading;
    sigset_t interrupts;
    /* It waits for the end and detaches, while the recorder goes on draining the spool. */
    pthread_t thread;
    _Atomic bool image_has_ended, is_over;
};

typedef ARRAY(char) byte_list;

static struct attach_request *request_in(const byte_list *bytes)
{
    return (struct attach_request *)bytes->items;
}

/* Returns 0 if the shim has answered, in the request. */
static int call_on_safe_thread(struct attachment *attachment, struct target_code *code,
                               const byte_list *request, uint64_t start_ns, struct error *error)
{
    struct loading *loading = &attachment->loading;
    bool starts = request_in(request)->action == ATTACH_START;
    uint64_t entry = loading_entry(loading, code->target);
    if (!entry && !starts)
        return target_refuse(code->target, error, "it has ended, or become another program");
    if (!entry && loading_plan(loading, code, error) < 0)
        return -1;
    struct thread_search search = {code,
                                   start_ns,
                                   MAX(request->count, loading_data_size(loading)),
                                   .loads = !entry,
                                   .loads_from_memory = !entry && loading->from_memory,
                                   .checks_filters = starts};
    struct tracee tracee;
    if (safe_thread_find(&search, &tracee, error) < 0)
        return -1;
    entry = entry ?: loading_run(loading, code, &tracee, error);
    tracee_release_others(&tracee);
    bool answered =
        entry && tracee_write(&tracee, tracee.data, request->items, request->count) &&
        tracee_call(&tracee, entry, (uint64_t[3]){tracee.data}, &(long){0}) &&
        target_read(code->target, tracee.data, request->items, sizeof(struct attach_request));
    tracee_release(&tracee);
    if (entry && !answered)
        target_refuse(code->target, error, "it ended, was stopped or hung during the call");
    return answered ? 0 : -1;
}

static int explain_answer(const struct target *target, const struct attach_request *request,
                          struct error *error)
{
    static const char *const reasons[] = {
        [ATTACH_UNANSWERED] = "the shim in it did not answer",
        [ATTACH_IN_HOOK] = "no thread was at a safe point within 5 s: try again",
        [ATTACH_PRELOADED] = "it was started with the shim: use the trace that it writes",
        [ATTACH_TAKEN] = "another `heapsake attach` is tracing it: stop that first",
        [ATTACH_OWN_MALLOC] = "it has a malloc of its own, whose calls cannot be redirected",
        [ATTACH_CHECKED_NEW] = ("its allocator may check that each delete matches its new, as a "
                                "sanitizer's does: run it on another, or under `heapsake record`"),
        [ATTACH_STUCK] = "one of its threads is stuck in the allocator: try again",
        [ATTACH_READ_ONLY] =
            ("its sandbox does not let a library's tables be changed, as with "
             "systemd's MemoryDenyWriteExecute=: start it under `heapsake record`"),
    };
    if (request->result == ATTACH_DONE)
        return 0;
    return request->result < COUNT_OF(reasons)
               ? target_refuse(target, error, "%s", reasons[request->result])
               : target_refuse(target, error, "it cannot write its events: %s",
                               strerror(request->error));
}

static int call_shim(struct attachment *attachment, const byte_list *request, struct error *error)
{
    struct target *target = &attachment->target;
    uint64_t start_ns = now_ns();
    int result;
    do {
        struct target_code code;
        target_refresh(target);
        target_code_open(&code, target);
        result = call_on_safe_thread(attachment, &code, request, start_ns, error);
        target_code_close(&code);
    } while (!result && request_in(request)->result == ATTACH_IN_HOOK &&
             now_ns() - start_ns < SAFE_THREAD_TIMEOUT_NS);
    return result ?: explain_answer(target, request_in(request), error);
}

static void detach(struct attachment *attachment)
{
    const struct record_options *options = attachment->options;
    struct attach_outcome *outcome = attachment->outcome;
    struct error error;
    struct remote_request checkpoint = {
        options->output,       attachment->target.pid, NULL,
        NOTE_CHECKPOINT_BEGIN, DETACH_CHECKPOINT,      10 * BILLION};
    if (record_options_scan(options) && remote_act(&checkpoint, &error) < 0 &&
        !attachment->image_has_ended)
        outcome->warning = error;

    byte_list request = {0};
    array_extend(&request, sizeof(struct attach_request));
    request_in(&request)->action = ATTACH_STOP;
    outcome->detached =
        !attachment->image_has_ended && call_shim(attachment, &request, &error) == 0;
    struct target *target = &attachment->target;
    if (!outcome->detached && !attachment->image_has_ended && target_refresh(target))
        fail(&outcome->warning,
             "%s still has the hooks, since %s; they will soon stop recording by themselves, and "
             "the next attach takes them out when it ends",
             target->label,
             target_is_stopped(target) ? "it is stopped" : "no thread came to a safe point");
    array_free(&request);
}

static void *await_end(void *context)
{
    struct attachment *attachment = context;
    uint64_t duration = attachment->plan->duration_ns, start = now_ns();
    for (uint64_t passed = 0; !duration || passed < duration; passed = now_ns() - start) {
        uint64_t left = duration ? duration - passed : BILLION;
        if (sigtimedwait(&attachment->interrupts, NULL,
                         &(struct timespec){(time_t)(left / BILLION), (long)(left % BILLION)}) > 0)
            break;
    }
    if (!attachment->image_has_ended)
        detach(attachment);
    attachment->is_over = true;
    return NULL;
}

/* A server may have replaced its arguments with a title, such as "nginx: worker process", and
 * padded that with NULs. It is split into words, so that the first still names the program. */
static void add_arguments(byte_list *request, const struct target *target)
{
    AUTO_FREE char *path = target_path(target, "cmdline"),
                   *name = proc_status_text(target->pid, target->tid, "Name");
    char text[ARGUMENT_BYTES_MAX] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    if (fd >= 0)
        close(fd);
    AUTO_FREE char *first = must_exist(strndup(text, strcspn(text, " ")));
    bool is_title = name && *first && text[strlen(first)] && starts_with(basename(first), name);
    if (is_title && text[strlen(first) - 1] == ':')
        text[strlen(first) - 1] = '\0';
    for (ssize_t at = 0, length; at < size; at += length + 1) {
        length = (ssize_t)strcspn(text + at, is_title ? " " : "");
        array_append(request, text + at, length);
        array_append(request, "", length > 0);
    }
    array_push(request, '\0');
}

static int start(void *context, const word_list *variables, struct error *error)
{
    struct attachment *attachment = context;
    byte_list request = {0};
    array_extend(&request, sizeof(struct attach_request));
    ARRAY_EACH (variable, variables)
        array_append(&request, *variable, strlen(*variable) + 1);
    array_push(&request, '\0');
    add_arguments(&request, &attachment->target);
    size_t size = request_in(&request)->text_size = request.count - sizeof(struct attach_request);
    int result = size > ATTACH_TEXT_BYTES
                     ? fail(error, "with attach, the sentinels and owners can have 4 KiB in all")
                     : call_shim(attachment, &request, error);
    array_free(&request);
    if (result < 0)
        return -1;
    attachment->plan->on_start(attachment->target.label, attachment->options);
    errno = pthread_create(&attachment->thread, NULL, await_end, attachment);
    return errno ? fail(error, "cannot start a thread: %m") : 0;
}

static bool is_over(void *context)
{
    return ((struct attachment *)context)->is_over;
}

static void interrupt(void *context)
{
    pthread_kill(((struct attachment *)context)->thread, SIGINT);
}

static void finish(void *context)
{
    struct attachment *attachment = context;
    attachment->image_has_ended = true;
    interrupt(attachment);
    pthread_join(attachment->thread, NULL);
}

/* A stopped recorder would hold up the process, so SIGTSTP ends the trace too. Under nohup, SIGHUP
 * stays ignored. */
static void take_signals(sigset_t *interrupts)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGQUIT, SIGTSTP};
    struct sigaction hangup;
    sigemptyset(interrupts);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(interrupts, signals[i]);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(interrupts, SIGHUP);
    sigset_t blocked = *interrupts;
    static const int others[] = {SIGCHLD, SIGPIPE, SIGXFSZ, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        sigaddset(&blocked, others[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

int attach_and_record(const struct attach_plan *plan, const struct record_options *options,
                      struct attach_outcome *outcome, struct error *error)
{
    *outcome = (struct attach_outcome){0};
    struct attachment attachment = {plan, options, .outcome = outcome};
    int result = target_open(&attachment.target, plan->pid, error)
                     ?: loading_open(&attachment.loading, error);
    if (result == 0) {
        take_signals(&attachment.interrupts);
        AUTO_FREE char *root = target_path(&attachment.target, "root");
        struct running_process process = {
            attachment.target.pid, root, &attachment, start, is_over, interrupt, finish};
        result = record_running(options, &process, &outcome->recording, error);
    }
    loading_close(&attachment.loading);
    target_close(&attachment.target);
    return result;
}
