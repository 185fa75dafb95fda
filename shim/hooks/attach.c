/* Starts and stops tracing in a process that is already running. `attach` makes one of its threads
 * call attach_serve, at a moment when it holds no lock of libc's or the allocator's, and with its
 * signals blocked. The other threads go on meanwhile. */
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/lookup.h"
#include "format/attach.h"
#include "hooks/audit.h"
#include "hooks/entry.h"
#include "hooks/exit.h"
#include "hooks/real.h"
#include "hooks/redirect.h"
#include "hooks/startup.h"
#include "scan/parking.h"
#include "scan/zero.h"
#include "writer/broker.h"

/* How long to wait for the other threads to leave their hooks. */
#define TIMEOUT (3 * SECONDS)

enum {
    WORDS_MAX = 256
};

/* It sleeps first, so that every processor has seen the new state of tracing. */
static bool await_other_threads(void)
{
    uint64_t start = clock_time();
    do
        sys_sleep(MILLISECONDS / 4);
    while (threads_are_in_hooks() && clock_time() - start < TIMEOUT);
    return !threads_are_in_hooks();
}

/* Turns tracing off at a moment when no hook is under way, so that the trace ends in a whole heap.
 */
static void end_image(void)
{
    while (tracing.state != TRACING_OFF) {
        WITH_LANE (lane) {
            if (!parking_hold_hooks(TRACING_ON))
                break;
            await_other_threads();
            exit_mark(lane, ENDING_DETACH);
            tracing.state = TRACING_OFF;
            parking_release_hooks();
        }
    }
}

static enum attach_result stop(void)
{
    end_image();
    scanning = false;
    redirect_undo();
    if (!await_other_threads())
        return ATTACH_STUCK;
    lanes_close();
    image_close(false);
    return ATTACH_DONE;
}

/* Lists the strings up to an empty one, and returns what follows that. */
static char *split(char *text, char *words[WORDS_MAX + 1])
{
    size_t count = 0;
    for (; *text; text += strlen(text) + 1)
        if (count < WORDS_MAX)
            words[count++] = text;
    words[count] = NULL;
    return text + 1;
}

static void read_options(const struct attach_request *request)
{
    static char text[ATTACH_TEXT_BYTES], *variables[WORDS_MAX + 1], *arguments[WORDS_MAX + 1];
    memcpy(text, request->text, request->text_size);
    split(split(text, variables), arguments);
    host.arguments = arguments;
    host_read_options(variables);
}

/* No handler can be removed again, so each does nothing while tracing is off. */
static void prepare_process(void)
{
    host_find_modules();
    real_resolve();
    threads_prepare();
    SYS(SYS_madvise, &tracing, sizeof tracing, MADV_WIPEONFORK);
    exit_hooks_register();
    audit_give_up();
}

/* The hooks give every block back by free, also one that the allocator's own operator new made
 * before. The allocators that are named here are known not to mind. */
static bool allocator_may_check_new(void)
{
    uintptr_t library = lookup_next("malloc").module.start;
    return lookup_in(library, "_Znwm").address && !lookup_in(library, "mallocx").address &&
           !lookup_in(library, "mi_malloc").address &&
           !lookup_in(library, "__TBB_malloc_proxy").address &&
           (!lookup_in(library, "tc_malloc").address ||
            lookup_in(library, TCMALLOC_DEBUG_SYMBOL).address);
}

static enum attach_result start(struct attach_request *request)
{
    if (tracing.state != TRACING_OFF && broker_is_running())
        return ATTACH_TAKEN;
    if (!*lookup_next("malloc").module_path)
        return ATTACH_OWN_MALLOC;
    if (allocator_may_check_new())
        return ATTACH_CHECKED_NEW;
    /* An `attach` that was killed has left the hooks in place. */
    if (!real.malloc)
        prepare_process();
    else if (stop() != ATTACH_DONE)
        return ATTACH_STUCK;
    read_options(request);
    checkpoint_request_register();
    /* The hooks come first, so that no block is recorded whose free could be missed. */
    bool redirected = redirect_calls();
    request->error = redirected ? -startup_begin_attached() : 0;
    if (redirected && !request->error)
        return ATTACH_DONE;
    stop();
    return redirected ? ATTACH_NO_SPOOL : ATTACH_READ_ONLY;
}

void attach_serve(struct attach_request *request);
__attribute__((used)) void attach_serve(struct attach_request *request)
{
    int saved_errno = errno;
    if (tracing.state == TRACING_UNSTARTED)
        startup_begin_image();
    request->result = host.attached ? ATTACH_IN_HOOK : ATTACH_PRELOADED;
    /* A child that was forked meanwhile would have the loader's list locked for ever. */
    if (host.attached && current_thread->state != THREAD_INSIDE && forks_hold()) {
        request->result = request->action == ATTACH_START ? start(request) : stop();
        forks_release();
    }
    errno = saved_errno;
}
