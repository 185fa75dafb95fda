#include "model/unnamed_code.h"

#include "base/text.h"
#include "model/user_frame.h"

/* An installed module is notable from one part in this many of the allocated bytes. */
#define NOTABLE_SHARE 20

struct module_state {
    enum code_role role; /* of its unnamed frames; 0 if it has none */
    bool has_lines;
    uint64_t bytes;
};

static bool is_candidate(const struct module_state *state)
{
    return state->role > ROLE_RUNTIME && !state->has_lines;
}

/* Returns whether any module is a candidate. */
static bool survey_frames(const struct stacks *stacks, struct module_state *states)
{
    ARRAY_EACH (frame, &stacks->frames) {
        struct source_frame source = frame_function(stacks, frame, 0);
        states[frame->module].has_lines |= source.location.line != 0;
        if (!source.location.function && source.module->path)
            states[frame->module].role = frame_role(stacks, frame, 0);
    }
    for (size_t i = 0; i < stacks->modules.count; i++)
        if (is_candidate(&states[i]))
            return true;
    return false;
}

/* Returns the bytes of all the sites. */
static uint64_t weigh_sites(const struct stacks *stacks, const struct process *process,
                            struct module_state *states)
{
    uint64_t total = 0;
    ARRAY_EACH (site, &process->sites) {
        struct user_frame user = user_frame(stacks, site->stack);
        total += site->tally.allocated.bytes;
        if (user.found)
            states[stack_caller(stacks, user.cursor.stack) - stacks->modules.items].bytes +=
                site->tally.allocated.bytes;
    }
    return total;
}

static int by_bytes(const void *first, const void *second)
{
    const struct unnamed_module *a = first, *b = second;
    return COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

unnamed_modules find_unnamed_modules(const struct run *run, const char *process)
{
    const struct stacks *stacks = &run->stacks;
    AUTO_FREE struct module_state *states = allocate(stacks->modules.count, sizeof *states);
    unnamed_modules found = {0};
    if (!survey_frames(stacks, states))
        return found;
    uint64_t total = 0;
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            total += weigh_sites(stacks, *each, states);
    for (size_t i = 0; i < stacks->modules.count; i++)
        if (is_candidate(&states[i]) &&
            states[i].bytes > (states[i].role == ROLE_INSTALLED ? total / NOTABLE_SHARE : 0))
            array_named(&found, name, stacks->modules.items[i].name)->bytes += states[i].bytes;
    array_sort(&found, by_bytes);
    return found;
}

bool has_unnamed_javascript(const struct stacks *stacks)
{
    bool has_node = false;
    ARRAY_EACH (frame, &stacks->frames) {
        struct source_frame source = frame_function(stacks, frame, 0);
        if (source.module->flags & MODULE_JIT && source.location.line)
            return false;
        const char *name = source.module->name ?: "";
        has_node |= strcmp(name, "node") == 0 || starts_with(name, "libnode.so");
    }
    return has_node && stacks->has_jit;
}
