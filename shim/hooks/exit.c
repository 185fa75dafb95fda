#include "hooks/exit.h"

#include "base/lookup.h"
#include "base/proc.h"
#include "hooks/api.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "hooks/startup.h"
#include "scan/zero.h"
#include "unwind/cursor.h"
#include "writer/notes.h"

static struct span exit_function;
static int quick_exit_status;

static void note_name(int tid, void *lane)
{
    thread_note_name(lane, NOTE_THREAD_NAME, tid, 0);
}

void exit_mark(struct lane *lane, enum image_ending ending)
{
    proc_each_task(note_name, lane);
    children_note_unseen(lane);
    note_usage(lane, NOTE_USAGE, NULL);
    control->ending = ending;
}

static void mark_exit(int status)
{
    WITH_LANE (lane) {
        if (image_is_own()) {
            control->exit_status = status & 0xff;
            exit_mark(lane, ENDING_EXIT);
        } else {
            children_expect();
        }
    }
}

/* The frames of exit and its handlers lie over what main left behind, and their unset slots would
 * bring its stale pointers back to life. So the stack is taken as it was when exit was called. */
static void checkpoint_at_exit(const void *unused, const struct registers *caller, void *stack)
{
    (void)unused;
    struct registers at_exit = *caller;
    cursor_find_caller(exit_function, &at_exit);
    api_checkpoint("exit", true, &at_exit, stack);
}

static void on_process_exit(int status, void *unused)
{
    (void)unused;
    hook_prepare();
    if (scanning && image_is_own())
        arch_call_on_fresh_stack(NULL, checkpoint_at_exit);
    mark_exit(status);
}

static void on_quick_exit(void)
{
    mark_exit(quick_exit_status);
}

/* Handlers run in reverse, so these follow all of the program's, and every destructor. */
void exit_hooks_register(void)
{
    struct definition found = lookup_in(host.libc.start, "exit");
    exit_function = (struct span){(uintptr_t)found.address, (uintptr_t)found.address + found.size};
    on_exit(on_process_exit, NULL);
    at_quick_exit(on_quick_exit);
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
    mark_exit(status);
    real._exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    mark_exit(status);
    real._exit(status);
    __builtin_unreachable();
}
