#include "model/user_frame.h"

#include "format/hash.h"

/* An installed library that is this many calls deep is not serving one call of the user's. It is an
 * interpreter or an event loop, and the call that started it would name all of its sites alike. */
#define MOST_INSTALLED_CALLS 16

/* Up to this many functions are gone through one by one. */
#define SHORT_RUN_FUNCTIONS 64

static bool is_hidden(struct stack_cursor cursor, const struct hidden_functions *hidden)
{
    return hidden &&
           map_get(&hidden->pairs,
                   map_pair(cursor.stacks->nodes.items[cursor.stack].frame, cursor.location));
}

/* How many functions a stack's innermost frame shows, if none of them matters to the search for a
 * role above `best`. Else -1. */
static int passed_functions(const struct stacks *stacks, uint32_t stack, enum code_role best,
                            const struct hidden_functions *hidden)
{
    const struct stack_node *node = &stacks->nodes.items[stack];
    int shown = 0;
    for (uint32_t i = 0; i < frame_function_count(&stacks->frames.items[node->frame]); i++) {
        struct stack_cursor at = {stacks, stack, i};
        if (is_hidden(at, hidden))
            continue;
        enum code_role role = role_at(at);
        if (role > best || role == ROLE_STARTUP || (role == ROLE_INSTALLED && !node->has_script))
            return -1;
        shown++;
    }
    return shown;
}

/* All such frames at the start of a stack. When a library recurses, as to parse JSON, there are
 * thousands, and the next stack has nearly the same. So the answer is kept for each of them. */
static struct frame_run passed_run(const struct stacks *stacks, uint32_t stack, enum code_role best,
                                   struct hidden_functions *hidden)
{
    frame_runs *known = hidden ? &hidden->runs : &stacks->name_cache->runs;
    ARRAY(uint32_t) unknown = {0};
    array_extend(known, stack + 1);
    struct frame_run *runs = known->items;
    for (; stack >= STACK_FIRST && runs[stack].least_better != best + 1 &&
           passed_functions(stacks, stack, best, hidden) >= 0;
         stack = stacks->nodes.items[stack].parent)
        array_push(&unknown, stack);
    struct frame_run run =
        runs[stack].least_better == best + 1 ? runs[stack] : (struct frame_run){stack, 0, best + 1};
    while (unknown.count) {
        stack = unknown.items[--unknown.count];
        run.functions += passed_functions(stacks, stack, best, hidden);
        runs[stack] = run;
    }
    array_free(&unknown);
    return run;
}

struct user_frame user_frame_among(const struct stacks *stacks, uint32_t stack,
                                   struct hidden_functions *hidden)
{
    struct stack_cursor next = {stacks, .stack = stack};
    struct user_frame best = {.cursor = next};
    size_t index = 0, installed_calls = 0;
    for (size_t steps = 0; best.role != ROLE_USER; steps++) {
        if (steps > SHORT_RUN_FUNCTIONS && !next.location) {
            struct frame_run run = passed_run(stacks, next.stack, best.role, hidden);
            next.stack = run.caller;
            index += run.functions;
        }
        if (next.stack < STACK_FIRST)
            break;
        struct stack_cursor at = next;
        bool inlined = stack_step(&next);
        if (is_hidden(at, hidden))
            continue;
        enum code_role role = role_at(at);
        if (role > best.role)
            best = (struct user_frame){role > ROLE_RUNTIME, index, at, role};
        installed_calls +=
            role == ROLE_INSTALLED && !inlined && !stacks->nodes.items[at.stack].has_script;
        if (role == ROLE_STARTUP || installed_calls > MOST_INSTALLED_CALLS)
            break;
        index++;
    }
    return best;
}

struct user_frame user_frame(const struct stacks *stacks, uint32_t stack)
{
    return user_frame_among(stacks, stack, NULL);
}

void hidden_functions_free(struct hidden_functions *hidden)
{
    map_free(&hidden->pairs);
    array_free(&hidden->runs);
}

bool is_interpreters_call(const struct stacks *stacks, uint32_t stack)
{
    return stack >= STACK_FIRST && stack_caller(stacks, stack)->flags & MODULE_INTERPRETER &&
           role_at((struct stack_cursor){stacks, .stack = stack}) == ROLE_INTERPRETER;
}

bool user_frame_imports(const struct stacks *stacks, uint32_t stack)
{
    if (!stacks->nodes.items[stack].has_import)
        return false;
    struct stack_cursor cursor = {stacks, .stack = stack};
    struct source_frame frame;
    for (size_t left = user_frame(stacks, stack).index; left && stack_next(&cursor, &frame); left--)
        if (frame_is_import(&frame))
            return true;
    return false;
}

uint64_t user_frame_key(const struct stacks *stacks, uint32_t stack)
{
    struct stack_cursor cursor = user_frame(stacks, stack).cursor;
    struct source_frame frame;
    if (!stack_next(&cursor, &frame))
        return 0;
    const struct source_location *at = &frame.location;
    if (!at->line)
        return hash_number(hash_number(frame.module - stacks->modules.items) + frame.address);
    return hash_number(hash_number(hash_number((uintptr_t)at->function) + (uintptr_t)at->file) +
                       at->line);
}
