#include "model/user_frame.h"

#include "format/hash.h"

/* An installed library that is this many calls deep is not serving one call of the user's. It is an
 * interpreter or an event loop, and the call that started it would name all of its sites alike. */
#define MOST_INSTALLED_CALLS 16

static bool is_hidden(struct stack_cursor cursor, const struct map *hidden)
{
    return hidden && map_get(hidden, map_pair(cursor.stacks->nodes.items[cursor.stack].frame,
                                              cursor.location));
}

struct user_frame user_frame_among(const struct stacks *stacks, uint32_t stack,
                                   const struct map *hidden)
{
    struct stack_cursor next = {stacks, .stack = stack};
    struct user_frame best = {.cursor = next};
    size_t index = 0, installed_calls = 0;
    while (best.role != ROLE_USER && next.stack >= STACK_FIRST) {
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
