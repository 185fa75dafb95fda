#include "bench/roles.h"

#include "base/text.h"

#define FORK_PREFIX "a fork of "

static void add_role(json_object *list, json_object *seen, const struct process *process)
{
    AUTO_FREE char *role = format_string(
        "%s%s", process->facts.flags & IMAGE_FORKED ? FORK_PREFIX : "", process_name(process));
    if (!json_object_object_get(seen, role))
        json_put_text(list, NULL, role);
    json_child(seen, role);
}

json_object *roles_of(const struct run *run, const struct process *chosen, const char *wanted)
{
    CLEANUP(json_release) json_object *seen = json_new_object();
    json_object *list = json_new_array();
    add_role(list, seen, chosen);
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, wanted))
            add_role(list, seen, *process);
    return list;
}

static const char *role_at(json_object *list, size_t index)
{
    return json_object_is_type(list, json_type_array)
               ? json_object_get_string(json_object_array_get_idx(list, index))
               : NULL;
}

static bool passed_over(json_object *list, const char *role)
{
    const char *each;
    for (size_t i = 1; (each = role_at(list, i)); i++)
        if (strcmp(each, role) == 0)
            return true;
    return false;
}

char *roles_conflict(json_object *one, json_object *other)
{
    const char *first = role_at(one, 0), *second = role_at(other, 0);
    if (!first || !second ||
        (starts_with(first, FORK_PREFIX) == starts_with(second, FORK_PREFIX) &&
         !passed_over(one, second) && !passed_over(other, first)))
        return NULL;
    return format_string("the figures are not all of one process: some are of %s and some of %s; "
                         "name one with --process, or mark a phase in it",
                         first, second);
}
