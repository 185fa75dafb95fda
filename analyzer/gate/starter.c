#include "gate/starter.h"

#include <inttypes.h>

#include "format/hash.h"
#include "gate/policy.h"

/* Limits are gathered as numbers, each the most in any process or occurrence, and padded at the
 * end.
 */
static void raise_limit(json_object *limits, const char *key, uint64_t value)
{
    json_put_number(limits, key,
                    MAX(value, json_object_get_uint64(json_object_object_get(limits, key))));
}

static void bound(json_object *scope, const char *figure, uint64_t value)
{
    raise_limit(json_child(scope, "max"), figure, value);
}

/* Rounded up to two significant digits of a unit, so that it reads as a choice. */
static json_object *padded(uint64_t bytes, uint64_t headroom)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
    __uint128_t value = ((__uint128_t)bytes * (100 + headroom) + 99) / 100, step = 1;
    size_t unit = 0;
    for (; headroom && value >= (__uint128_t)10 * 1024 && unit + 1 < COUNT_OF(units); unit++)
        value = (value + 1023) / 1024;
    while (headroom && value / step >= 100)
        step *= 10;
    uint64_t rounded = MIN((value + step - 1) / step * step, INT64_MAX);
    AUTO_FREE char *text = format_string("%" PRIu64 "%s", rounded, units[unit]);
    return must_exist(unit ? json_object_new_string(text) : json_object_new_uint64(rounded));
}

static void pad_limits(json_object *value, uint64_t headroom)
{
    for (size_t i = 0;
         json_object_is_type(value, json_type_array) && i < json_object_array_length(value); i++)
        pad_limits(json_object_array_get_idx(value, i), headroom);
    if (!json_object_is_type(value, json_type_object))
        return;
    json_object_object_foreach (value, key, member) {
        if (json_object_is_type(member, json_type_int) && is_bytes_figure(key))
            json_put(value, key, padded(json_object_get_uint64(member), headroom));
        else
            pad_limits(member, headroom);
    }
}

static void add_once(json_object *scope, const char *key, const char *name)
{
    json_object *list = json_object_object_get(scope, key) ?: json_put_array(scope, key);
    for (size_t i = 0; i < json_object_array_length(list); i++)
        if (strcmp(json_object_get_string(json_object_array_get_idx(list, i)), name) == 0)
            return;
    json_put_text(list, NULL, name);
}

struct starter {
    const struct run *run;
    const char *process;
    json_object *policy;
    struct map sightings; /* by checkpoint, sentinel and root */
};

enum sighting {
    SEEN_ABSENT = 1,
    SEEN_PRESENT = 2
};

static uint32_t *sighting_at(struct starter *starter, const char *checkpoint, const char *sentinel,
                             const char *root)
{
    const char *names[] = {checkpoint, sentinel, root};
    return map_slot(&starter->sightings, hash_bytes(0, names, sizeof names));
}

/* A rule is written only for what is the same at every occurrence of the checkpoint, so the first
 * pass takes note, and the second has a `scope` to write in. */
static void sight(struct starter *starter, json_object *scope, const struct checkpoint *checkpoint,
                  const char *sentinel, const char *root, uint64_t hits)
{
    uint32_t *sighting = sighting_at(starter, checkpoint->name, sentinel, root);
    *sighting |= hits                            ? SEEN_PRESENT
                 : checkpoint->unread_live_bytes ? SEEN_ABSENT | SEEN_PRESENT
                                                 : SEEN_ABSENT;
    if (scope && *sighting != (SEEN_ABSENT | SEEN_PRESENT))
        add_once(root ? json_child(json_child(scope, "roots"), root) : scope,
                 hits ? "present" : "absent", sentinel);
}

static void visit_checkpoint(struct starter *starter, json_object *scope,
                             const struct checkpoint *checkpoint)
{
    if (scope)
        bound(scope, "live_bytes", checkpoint->live.bytes);
    ARRAY_EACH (sentinel, &checkpoint->sentinels) {
        sight(starter, scope, checkpoint, sentinel->name, NULL, sentinel_held(sentinel));
        /* The telling case: it is in the heap, but this root does not hold it. */
        for (size_t i = 0; i < sentinel->roots.count; i++) {
            uint64_t hits = sentinel->roots.items[i].hits;
            sight(starter, sentinel->hits[PLACE_LIVE] && !hits ? scope : NULL, checkpoint,
                  sentinel->name, checkpoint->roots.items[i].total.name, hits);
        }
    }
    ARRAY_EACH (root, &checkpoint->roots)
        if (scope && !checkpoint->unread_live_bytes)
            bound(json_child(json_child(scope, "roots"), root->total.name), "reachable_bytes",
                  root->total.reachable.bytes);
}

/* By the innermost function that has a name and is not the C library's, or else by module. */
static void suppress(struct starter *starter, json_object *totals, const struct leak_route *route)
{
    struct source_frame frame;
    struct stack_cursor cursor = {&starter->run->stacks, .stack = route->head_stack};
    while (stack_next(&cursor, &frame)) {
        if (frame.module->flags & MODULE_LIBC || !frame.module->name)
            continue;
        const char *function = frame.location.function;
        AUTO_FREE char *pattern =
            format_string("%s%s$", function ? "^" : "/", function ?: frame.module->name);
        json_object *by_pattern = json_child(totals, function ? "function" : "module");
        json_put_number(by_pattern, pattern,
                        json_object_get_uint64(json_object_object_get(by_pattern, pattern)) +
                            route->amount.bytes);
        return;
    }
}

static void add_leak_rule(struct starter *starter)
{
    CLEANUP(json_release) json_object *totals = json_new_object();
    bool scanned = false;
    ARRAY_EACH (process, &starter->run->processes) {
        const struct checkpoint *exit = process_exit_checkpoint(*process);
        if (!exit || !process_matches(*process, starter->process))
            continue;
        scanned = true;
        ARRAY_EACH (route, &exit->lost.routes)
            suppress(starter, totals, route);
    }
    if (scanned)
        json_put_bool(starter->policy, "no_leaks", true);
    json_object *list =
        json_object_object_length(totals) ? json_put_array(starter->policy, "suppressions") : NULL;
    json_object_object_foreach (totals, field, by_pattern) {
        json_object_object_foreach (by_pattern, pattern, bytes) {
            json_object *suppression = json_put_object(list, NULL);
            json_put_text(suppression, field, pattern);
            json_put(suppression, "max_bytes", json_object_get(bytes));
            json_put_text(suppression, "reason", "leaked when this policy was written");
        }
    }
}

static void add_process(struct starter *starter, const struct process *process)
{
    json_object *policy = starter->policy;
    bound(policy, "peak_bytes", process->totals.peak_bytes);
    for (size_t i = 1; i < process->owners.count; i++)
        bound(json_child(json_child(policy, "owners"), process->owners.items[i].name), "peak_bytes",
              process->owners.items[i].peak_bytes);
    ARRAY_EACH (phase, &process->phases) {
        json_object *scope = json_child(json_child(policy, "phases"), phase->path);
        bound(scope, "peak_bytes", phase->peak_bytes);
        bound(scope, "retained_bytes", phase->retained_bytes);
    }
    ARRAY_EACH (checkpoint, &process->checkpoints)
        visit_checkpoint(starter, json_child(json_child(policy, "checkpoints"), checkpoint->name),
                         checkpoint);
}

json_object *starter_policy(const struct run *run, const char *process, uint64_t headroom)
{
    json_object *file = json_new_object();
    json_put_number(file, "schema", POLICY_SCHEMA);
    struct starter starter = {run, process,
                              .policy = process ? json_child(json_child(file, "processes"), process)
                                                : file};
    add_leak_rule(&starter);
    ARRAY_EACH (each, &run->processes)
        ARRAY_EACH (checkpoint, &(*each)->checkpoints)
            if (process_matches(*each, process))
                visit_checkpoint(&starter, NULL, checkpoint);
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            add_process(&starter, *each);
    map_free(&starter.sightings);
    pad_limits(file, headroom);
    return file;
}
