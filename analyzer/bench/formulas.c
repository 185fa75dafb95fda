/* A suite's own figures: each is the sum, or the "any", of numbers that paths pick out of JSON. */
#include <string.h>

#include "base/memory.h"
#include "bench/suite.h"
#include "model/figures.h"

/* What follows `name` and a dot at the start of a path, or null. A name may have dots in it. */
static const char *after_name(const char *path, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    if (!name || strncmp(path, name, length) != 0 || (path[length] && path[length] != '.'))
        return NULL;
    return path + length + (path[length] == '.');
}

static const char *item_name(json_object *item)
{
    return json_object_get_string(json_object_object_get(item, "name")
                                      ?: json_object_object_get(item, "path"));
}

/* A root or a phase lists only the owners that it has blocks of, and a root only such phases. Any
 * other of the process's has 0 there. */
static bool is_left_out(json_object *parent, const char *path, json_object *report)
{
    bool of_root = json_object_object_get(parent, "reachable_bytes");
    const char *owner = after_name(path, "owners"), *phase = after_name(path, "phases");
    if (!of_root && !json_object_object_get(parent, "path"))
        return false;
    const struct figure *figures = of_root ? root_figures : phase_owner_figures;
    JSON_MEMBERS (known, owner ? json_object_object_get(report, "owners") : NULL)
        if (figure_named(figures, after_name(owner, known->k) ?: ""))
            return true;
    json_object *phases = json_object_object_get(report, "phases");
    for (size_t i = 0; phase && of_root && i < json_object_array_length(phases); i++)
        if (figure_named(figures,
                         after_name(phase, item_name(json_object_array_get_idx(phases, i))) ?: ""))
            return true;
    return false;
}

struct lookup {
    json_object *report;
    int64_t number;
    bool doubtful; /* it comes from a checkpoint that did not see everything */
};

static bool look_up(struct lookup *lookup, json_object *value, const char *path);

/* A name means the last item that has it, even if only an earlier one has the rest of the path. */
static bool look_up_item(struct lookup *lookup, json_object *list, const char *path)
{
    CLEANUP(json_release) json_object *last = json_new_object();
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        if (after_name(path, item_name(item)))
            json_put(last, item_name(item), json_object_get(item));
    }
    return look_up(lookup, last, path);
}

static bool look_up(struct lookup *lookup, json_object *value, const char *path)
{
    if (!*path) {
        lookup->number = json_object_get_int64(value);
        return json_object_is_type(value, json_type_int) ||
               json_object_is_type(value, json_type_boolean);
    }
    if (json_object_is_type(value, json_type_array))
        return look_up_item(lookup, value, path);
    JSON_MEMBERS (member, value) {
        const char *rest = after_name(path, member->k);
        if (rest && look_up(lookup, lh_entry_v(member), rest)) {
            json_object *doubtful = json_object_object_get(value, "doubtful");
            lookup->doubtful |= json_object_is_type(doubtful, json_type_boolean) &&
                                json_object_get_boolean(doubtful) && doubtful != member->v;
            return true;
        }
    }
    lookup->number = 0;
    return is_left_out(value, path, lookup->report);
}

int formulas_evaluate(json_object *out, json_object *formulas, json_object *source,
                      json_object *report, struct error *error)
{
    JSON_MEMBERS (entry, formulas) {
        json_object *any = json_object_object_get(lh_entry_v(entry), "any"),
                    *terms = any ?: lh_entry_v(entry);
        bool listed = json_object_is_type(terms, json_type_array);
        int64_t sum = 0;
        for (size_t i = 0; i < (listed ? json_object_array_length(terms) : 1); i++) {
            const char *path =
                json_object_get_string(listed ? json_object_array_get_idx(terms, i) : terms);
            struct lookup lookup = {.report = report};
            if (!look_up(&lookup, source, path))
                return fail(error, "the suite's figure \"%s\" needs %s, which %s",
                            (const char *)entry->k, path,
                            source == report ? "is no number in the run's `report --json`"
                                             : "is no number of a phase in the results");
            if (lookup.doubtful)
                return fail(error,
                            "the suite's figure \"%s\" needs %s, which is in doubt: its "
                            "checkpoint could not stop a thread or read a block",
                            (const char *)entry->k, path);
            sum = any ? sum || lookup.number : (int64_t)((uint64_t)sum + lookup.number);
        }
        if (any)
            json_put_bool(out, entry->k, sum);
        else
            json_put_signed(out, entry->k, sum);
    }
    return 0;
}
