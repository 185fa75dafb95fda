#include "hooks/exit.h"

#include "base/clock.h"
#include "base/lookup.h"
#include "hooks/api.h"
#include "hooks/audit.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/exemptions.h"
#include "hooks/real.h"
#include "hooks/startup.h"
#include "scan/zero.h"
#include "unwind/cursor.h"
#include "writer/notes.h"

static struct span functions[EXIT_FUNCTIONS];
static int quick_exit_status;

void exit_mark(struct lane *lane, enum image_ending ending)
{
    threads_note_names(lane);
    children_note_unseen(lane);
    note_usage(lane, NOTE_USAGE, NULL);
    if (host_count_namespaces() > host.first_namespace_count)
        NOTE(lane, .type = NOTE_NAMESPACE);
    if (clocks.error)
        image_lose(clocks.error);
    control->ending = ending;
}

/* The frames of exit and its handlers overlay main's dead frames, and their unset slots would make
 * main's stale pointers look live. So the stack is taken as it was when exit was called. */
static void checkpoint_at_exit(const void *function, const struct registers *caller, void *stack)
{
    struct registers at_exit = *caller;
    cursor_find_caller(*(const struct span *)function, &at_exit);
    bool abrupt = function != &functions[BY_EXIT];
    api_checkpoint(
        (struct checkpoint_options){"exit", true,
                                    .cause = abrupt ? CAUSE_ABRUPT_EXIT : CAUSE_ORDINARY},
        &at_exit, stack);
}

void exit_examine(enum exit_function function, int status)
{
    hook_prepare();
    /* _exit may be called from a signal handler, which may have interrupted the allocator. */
    if (!image_is_own() || (function != BY_EXIT &&
                            (current_thread->state == THREAD_INSIDE || current_thread->forking)))
        return;
    if (scanning)
        exemptions_ask_program();
    /* A program that fails gets no verdict, so it needs no audit. */
    if (!(status & 0xff))
        audit_heap();
    if (scanning)
        arch_call_on_fresh_stack(&functions[function], checkpoint_at_exit);
}

static void end_image(enum exit_function function, int status)
{
    if (tracing.state == TRACING_OFF)
        return;
    exit_examine(function, status);
    WITH_LANE (lane) {
        if (image_is_own()) {
            control->exit_status = status & 0xff;
            exit_mark(lane, ENDING_EXIT);
        } else {
            children_expect();
        }
    }
}

static void on_process_exit(int status, void *unused)
{
    (void)unused;
    end_image(BY_EXIT, status);
}

static void on_quick_exit(void)
{
    end_image(BY_QUICK_EXIT, quick_exit_status);
}

/* Handlers run in reverse order, so these run after the program's, and after every destructor. */
void exit_hooks_register(void)
{
    static const char *const names[EXIT_FUNCTIONS] = {"exit", "quick_exit", "_exit", "_Exit",
                                                      "daemon"};
    for (size_t i = 0; i < EXIT_FUNCTIONS; i++) {
        struct definition found = lookup_in((i == BY_EXIT ? host.libc : host.shim).start, names[i]);
        functions[i] =
            (struct span){(uintptr_t)found.address, (uintptr_t)found.address + found.size};
    }
    audit_prepare();
    if (!host.attached)
        on_exit(on_process_exit, NULL);
    at_quick_exit(on_quick_exit);
}

/* A handler that was registered at the attach would run before the program's. One that is
 * registered while the libraries' destructors run comes after them all. */
__attribute__((destructor)) static void register_late(void)
{
    if (host.attached && tracing.state != TRACING_OFF)
        on_exit(on_process_exit, NULL);
}

EXPORT void quick_exit(int status)
{
    quick_exit_status = status;
    hook_prepare();
    real.quick_exit(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    end_image(BY_POSIX_EXIT, status);
    real._exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    end_image(BY_C_EXIT, status);
    real._exit(status);
    __builtin_unreachable();
}
