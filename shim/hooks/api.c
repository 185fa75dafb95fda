#include "hooks/api.h"

#include <string.h>

#define HEAPSAKE_BUILDING_SHIM
#include "heapsake.h"

#include "hooks/audit.h"
#include "hooks/entry.h"
#include "hooks/exemptions.h"
#include "hooks/scheduled.h"
#include "scan/regions.h"
#include "scan/sentinels.h"
#include "scan/zero.h"
#include "writer/notes.h"
#include "writer/stacks.h"

enum {
    LABEL_VALUE_MAX = 4096
};

/* clang-format off */
#define API_FUNCTIONS(X) \
    X(phase_begin) X(phase_end) X(owner_push) X(owner_pop) X(retag) X(sentinel) X(root) \
    X(checkpoint) X(counter) X(label) X(pool_alloc) X(pool_free)
#define API_2_FUNCTIONS(X) \
    X(case_begin) X(case_end) X(case_skip) X(loop_begin) X(loop_end) X(iterations) X(expect_death)
#define EXEMPTING_FUNCTIONS(X) \
    X(ignore) X(ignore_begin) X(ignore_end) X(root_region_add) X(root_region_remove)
/* clang-format on */

#define DECLARE(name) EXPORT __typeof__(*((struct heapsake_api *)0)->name) heapsake_##name;
API_FUNCTIONS(DECLARE)
#define DECLARE_2(name) EXPORT __typeof__(*((struct heapsake_api_2 *)0)->name) heapsake_##name;
API_2_FUNCTIONS(DECLARE_2)

static void warn(const char *text)
{
    WITH_LANE (lane)
        note_named(lane, NOTE_PROBLEM, 0, text);
}

#define ENTRY(name) .name = heapsake_##name,
EXPORT const struct heapsake_api heapsake_api_v1 = {API_FUNCTIONS(ENTRY)};
EXPORT const struct heapsake_api_2 heapsake_api_v2 = {.warn = warn,
                                                      .before_main = scheduled_call_before_main,
                                                      API_2_FUNCTIONS(ENTRY)
                                                          EXEMPTING_FUNCTIONS(ENTRY)};

void heapsake_phase_begin(const char *name)
{
    WITH_LANE (lane)
        note_usage(lane, NOTE_PHASE_BEGIN, name);
}

void heapsake_phase_end(void)
{
    WITH_LANE (lane)
        note_usage(lane, NOTE_PHASE_END, NULL);
}

void heapsake_case_begin(const char *name)
{
    WITH_LANE (lane) {
        note_usage(lane, NOTE_PHASE_BEGIN, name);
        NOTE(lane, .type = NOTE_CASE);
    }
}

void heapsake_case_end(void)
{
    WITH_LANE (lane)
        note_usage(lane, NOTE_CASE_END, NULL);
}

void heapsake_case_skip(void)
{
    WITH_LANE (lane)
        NOTE(lane, NOTE_CASE, .numbers = {true});
}

void heapsake_loop_begin(void)
{
    WITH_LANE (lane)
        NOTE(lane, .type = NOTE_LOOP_BEGIN);
}

void heapsake_loop_end(void)
{
    WITH_LANE (lane)
        NOTE(lane, .type = NOTE_LOOP_END);
}

void heapsake_iterations(uint64_t count)
{
    WITH_LANE (lane)
        NOTE(lane, NOTE_ITERATIONS, .numbers = {count});
}

void heapsake_expect_death(void)
{
    WITH_LANE (lane)
        if (image_is_own())
            NOTE(lane, .type = NOTE_MEANT_TO_DIE);
}

/* A null name means no owner, whose key is 0. */
static uint64_t owner_key(struct lane *lane, const char *name)
{
    return name ? name_key(lane, name, name_size(lane, name, NAME_BYTES_MAX)) : 0;
}

void heapsake_owner_push(const char *name)
{
    WITH_LANE (lane)
        thread_push_owner(lane->thread, owner_key(lane, name));
}

void heapsake_owner_pop(void)
{
    WITH_LANE (lane)
        if (!thread_pop_owner(lane->thread))
            note_problem(lane, "heapsake_owner_pop was called with no owner to pop");
}

void heapsake_retag(const void *block, const char *owner)
{
    WITH_LANE (lane)
        lane_quiet_note(lane, &(struct note){NOTE_RETAG, .numbers = {(uintptr_t)block,
                                                                     owner_key(lane, owner)}});
}

void heapsake_sentinel(const char *name, const void *bytes, size_t size)
{
    WITH_LANE (lane) {
        scan_turn_on(lane);
        sentinels_add(lane, name, name_size(lane, name, NAME_BYTES_MAX), bytes, size);
    }
}

void heapsake_root(const char *name, const void *block)
{
    WITH_LANE (lane) {
        scan_turn_on(lane);
        note_named(lane, NOTE_ROOT, (uintptr_t)block, name);
    }
}

void heapsake_counter(const char *name, int64_t value)
{
    WITH_LANE (lane)
        note_named(lane, NOTE_COUNTER, zigzag(value), name);
}

void heapsake_label(const char *key, const char *value)
{
    WITH_LANE (lane) {
        if (!lane_scratch(lane))
            return;
        size_t key_size = name_size(lane, key, NAME_BYTES_MAX);
        size_t value_size = name_size(lane, value, LABEL_VALUE_MAX);
        memcpy(mempcpy(lane->scratch, key ? key : "", key_size), value ? value : "", value_size);
        NOTE(lane, NOTE_LABEL, .numbers = {key_size}, .bytes = lane->scratch,
             .size = key_size + value_size);
    }
}

void heapsake_pool_alloc(const void *block, size_t size)
{
    const struct call call = THIS_CALL();
    if (!pool_pieces_declared)
        pool_pieces_declared = true;
    WITH_LANE (lane)
        lane_quiet_note(lane, &(struct note){NOTE_POOL_ALLOC, .numbers = {(uintptr_t)block, size,
                                                                          stack_of(lane, &call)}});
}

void heapsake_pool_free(const void *block)
{
    WITH_LANE (lane)
        lane_quiet_note(lane, &(struct note){NOTE_POOL_FREE, .numbers = {(uintptr_t)block}});
}

void api_checkpoint_as(struct parked *self, void *stack, struct checkpoint_options options)
{
    int saved_errno = errno;
    if (stack)
        self->fresh_stack = (struct span){(uintptr_t)stack, (uintptr_t)stack + FRESH_STACK_BYTES};
    if (tracing.state == TRACING_UNSTARTED)
        hook_prepare();
    parking_lock(self);
    struct lane *lane = hook_enter(0);
    if (lane) {
        checkpoint_take(lane, self, options);
        hook_leave(lane);
    } else {
        world_resume_and_unlock(false);
    }
    errno = saved_errno;
}

void api_checkpoint(struct checkpoint_options options, const struct registers *caller, void *stack)
{
    options.blocked = signals_block();
    struct parked self;
    parking_describe(&self, caller);
    api_checkpoint_as(&self, stack, options);
    signals_restore(options.blocked);
}

__attribute__((used)) static void checkpoint_by_api(const void *name,
                                                    const struct registers *caller, void *stack)
{
    audit_heap();
    api_checkpoint((struct checkpoint_options){.name = name}, caller, stack);
}

ARCH_EXPORT_ON_FRESH_STACK(heapsake_checkpoint, checkpoint_by_api);
