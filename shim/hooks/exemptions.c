#include "hooks/exemptions.h"

#include <string.h>

#include "base/lookup.h"
#include "hooks/api.h"
#include "hooks/audit.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/zero.h"
#include "writer/notes.h"

static const char *(*default_suppressions)(void);
static int (*is_turned_off)(void);

/* The pids of the last processes to do each, since a forked child must start afresh. */
static _Atomic uint32_t asked_by, checked_by;

void heapsake_ignore(const void *block)
{
    WITH_LANE (lane)
        if (block)
            lane_quiet_note(lane, &(struct note){NOTE_IGNORE, .numbers = {(uintptr_t)block}});
}

void heapsake_ignore_begin(void)
{
    WITH_LANE (lane)
        thread_set_ignoring(lane->thread, lane->thread->ignoring + 1);
}

void heapsake_ignore_end(void)
{
    WITH_LANE (lane) {
        if (lane->thread->ignoring)
            thread_set_ignoring(lane->thread, lane->thread->ignoring - 1);
        else
            note_problem(lane,
                         "heapsake_ignore_end or __lsan_enable was called with nothing to end");
    }
}

static void note_region(const void *start, size_t size, bool withdrawn)
{
    WITH_LANE (lane)
        NOTE(lane, NOTE_ROOT_REGION, .numbers = {(uintptr_t)start, size, withdrawn});
}

void heapsake_root_region_add(const void *start, size_t size)
{
    note_region(start, size, false);
}

void heapsake_root_region_remove(const void *start, size_t size)
{
    note_region(start, size, true);
}

/* The program may be linked with the real LeakSanitizer, which must still hear of each exemption.
 */
#define ALSO_FOR_LSAN(name, ours, parameters, arguments) \
    EXPORT void name parameters \
    { \
        ours arguments; \
        if (real.name) \
            real.name arguments; \
    }

ALSO_FOR_LSAN(__lsan_ignore_object, heapsake_ignore, (const void *block), (block))
ALSO_FOR_LSAN(__lsan_disable, heapsake_ignore_begin, (void), ())
ALSO_FOR_LSAN(__lsan_enable, heapsake_ignore_end, (void), ())
ALSO_FOR_LSAN(__lsan_register_root_region, heapsake_root_region_add,
              (const void *start, size_t size), (start, size))
ALSO_FOR_LSAN(__lsan_unregister_root_region, heapsake_root_region_remove,
              (const void *start, size_t size), (start, size))

/* They are looked up now because that takes the loader's lock, which is not safe in _exit. */
void exemptions_prepare(void)
{
    default_suppressions = lookup_first("__lsan_default_suppressions").address;
    is_turned_off = lookup_first("__lsan_is_turned_off").address;
}

static bool is_first_in_process(_Atomic uint32_t *done_by)
{
    return atomic_exchange(done_by, control->facts.pid) != control->facts.pid;
}

void exemptions_ask_program(void)
{
    if (tracing.state == TRACING_OFF || !is_first_in_process(&asked_by))
        return;
    int saved_errno = errno;
    bool is_off = is_turned_off && is_turned_off();
    const char *text = default_suppressions ? default_suppressions() : NULL;
    size_t size = text ? strnlen(text, SUPPRESSIONS_BYTES_MAX + 1) : 0;
    WITH_LANE (lane) {
        if (is_off)
            NOTE(lane, NOTE_SUPPRESSIONS, .numbers = {true});
        if (size > SUPPRESSIONS_BYTES_MAX)
            note_problem(lane, "__lsan_default_suppressions gave more than 1 MiB, so none applies");
        else
            note_in_parts(lane, NOTE_SUPPRESSIONS, text, size);
    }
    errno = saved_errno;
}

/* A program that asks LeakSanitizer for a check has not asked to pay for scans. */
static bool takes_leak_checks(void)
{
    hook_prepare();
    return scanning && tracing.state != TRACING_OFF && image_is_own();
}

__attribute__((used)) static void check_leaks(const void *unused, const struct registers *caller,
                                              void *stack)
{
    (void)unused;
    if (!takes_leak_checks() || !is_first_in_process(&checked_by))
        return;
    exemptions_ask_program();
    audit_heap();
    api_checkpoint((struct checkpoint_options){"leak_check", .cause = CAUSE_LEAK_CHECK}, caller,
                   stack);
}

ARCH_EXPORT_ON_FRESH_STACK(__lsan_do_leak_check, check_leaks);

static void check_and_go_on(const void *name, const struct registers *caller, void *stack)
{
    api_checkpoint((struct checkpoint_options){.name = name}, caller, stack);
}

/* Only the analyzer will know what has leaked, so the answer is always that nothing has. */
EXPORT int __lsan_do_recoverable_leak_check(void);
int __lsan_do_recoverable_leak_check(void)
{
    if (takes_leak_checks())
        arch_call_on_fresh_stack("recoverable_leak_check", check_and_go_on);
    return 0;
}
