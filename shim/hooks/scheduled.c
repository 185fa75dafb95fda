#include "hooks/scheduled.h"

#include "hooks/api.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/schedule.h"
#include "unwind/python_frames.h"

static main_function *programs_main;
static void (*before_main)(void);

static void take(const void *name, const struct registers *caller, void *stack)
{
    api_checkpoint((struct checkpoint_options){name, .cause = CAUSE_OPTION}, caller, stack);
}

/* In fork a thread holds the allocator's locks, and a vfork child is in its parent's memory. */
static bool is_safe(void)
{
    return tracing.state != TRACING_OFF && current_thread->state == THREAD_OUTSIDE &&
           !current_thread->forking && image_is_own() && !control->ending;
}

static _Atomic bool a_script_has_ended;

static void note_end_of_script(void)
{
    a_script_has_ended = true;
    WITH_LANE (lane)
        NOTE(lane, .type = NOTE_SCRIPT_END);
}

/* Python frees its globals long before `main` returns. */
static bool take_after_script(void)
{
    bool is_due = host.checkpoint_auto && schedule_claim_after_script();
    if (is_due)
        arch_call_on_fresh_stack(SCRIPT_CHECKPOINT, take);
    return is_due;
}

static void notice_freed_code(uintptr_t code)
{
    if (python_script_has_ended(code) && is_safe()) {
        note_end_of_script();
        take_after_script();
    }
}

bool scheduled_take_due(void)
{
    if (!schedule_counts || !is_safe())
        return false;
    /* A traceback keeps a script's code from being freed, so this is its last chance. */
    if (schedule_claim_end_of_python()) {
        bool is_taken = take_after_script();
        if (!a_script_has_ended)
            note_end_of_script();
        return is_taken;
    }
    const char *name = schedule_claim();
    if (!name)
        return false;
    arch_call_on_fresh_stack(name, take);
    schedule_end_claim();
    return true;
}

static bool wants_end_of_main(void)
{
    return host.output && (host.checkpoint_after_main || host.checkpoint_auto);
}

static NOINLINE void end_main(void)
{
    hook_prepare();
    if (is_safe() && schedule_claim_after_main())
        arch_call_on_fresh_stack(MAIN_CHECKPOINT, take);
}

void scheduled_call_before_main(void (*function)(void))
{
    before_main = function;
}

static int run_main(int count, char **arguments, char **environment)
{
    python_on_freed_code = notice_freed_code;
    if (before_main)
        before_main();
    if (!wants_end_of_main())
        return programs_main(count, arguments, environment); /* A tail call: it leaves no frame. */
    int status = programs_main(count, arguments, environment);
    end_main();
    return status;
}

/* libc calls exit for `main` past any hook, and runs the program's handlers before the shim's. */
EXPORT int __libc_start_main(main_function *main, int count, char **arguments, void *init,
                             void *fini, void *loader_fini, void *stack_end)
{
    programs_main = main;
    __typeof__(real.__libc_start_main) start = REAL(__libc_start_main);
    return start(host.output ? run_main : main, count, arguments, init, fini, loader_fini,
                 stack_end);
}

/* It is not declared as `exit`, which never returns, so that it ends in a tail call. */
EXPORT void any_exit(int status) __asm__("exit");
void any_exit(int status)
{
    void (*real_exit)(int) = REAL(exit);
    if (wants_end_of_main())
        end_main();
    real_exit(status);
}
