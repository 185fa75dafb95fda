#include "results/comparison.h"

#include <math.h>

#include "base/spelling.h"

static bool is_metric(json_object *value)
{
    return value &&
           (!json_object_is_type(value, json_type_object) ||
            (json_object_object_get(value, "median") &&
             !json_object_is_type(json_object_object_get(value, "median"), json_type_object)));
}

static bool is_section(const struct change *at, const char *key)
{
    return !at->section && !at->metric &&
           (strcmp(key, "phases") == 0 || strcmp(key, "owners") == 0);
}

static void add_changes(struct comparison *comparison, struct change at)
{
    if (at.metric && (is_metric(at.sides[BASELINE]) || is_metric(at.sides[CANDIDATE]))) {
        for (enum side side = 0; side < SIDES; side++)
            at.sides[side] = is_metric(at.sides[side]) ? at.sides[side] : NULL;
        array_push(&comparison->changes, at);
        return;
    }
    for (enum side side = 0; side < SIDES; side++) {
        JSON_MEMBERS (member, at.sides[side]) {
            const char *key = member->k;
            if (side == CANDIDATE && json_object_object_get(at.sides[BASELINE], key))
                continue;
            struct change inner = at;
            for (enum side each = 0; each < SIDES; each++)
                inner.sides[each] = json_object_object_get(at.sides[each], key);
            if (is_section(&at, key) && !is_metric(lh_entry_v(member)))
                inner.section = key;
            else if (at.section && !at.name)
                inner.name = key;
            else
                inner.metric =
                    at.metric ? names_format(&comparison->texts, "%s.%s", at.metric, key) : key;
            add_changes(comparison, inner);
        }
    }
}

void comparison_add_group(struct comparison *comparison, struct comparison_group group)
{
    array_push(&comparison->groups, group);
    add_changes(comparison,
                (struct change){comparison->groups.count - 1,
                                .sides = {group.summaries[BASELINE], group.summaries[CANDIDATE]}});
}

bool change_is_numeric(const struct change *change)
{
    for (enum side side = 0; side < SIDES; side++)
        if (!change->sides[side] || json_object_is_type(change->sides[side], json_type_array))
            return false;
    return true;
}

long double change_value(const struct change *change, enum side side, const char *statistic)
{
    return json_number(json_object_object_get(change->sides[side], statistic)
                           ?: change->sides[side]);
}

double change_percent(const struct change *change)
{
    long double before = change_value(change, BASELINE, "median");
    long double rise = change_value(change, CANDIDATE, "median") - before;
    return !rise    ? 0
           : before ? (double)(rise * 100 / fabsl(before))
                    : copysign(INFINITY, (double)rise);
}

/* A bare metric means the run's and each phase's. */
static bool is_named(const struct change *change, const char *wanted)
{
    bool of_owner = change->section && strcmp(change->section, "owners") == 0;
    if (strcmp(wanted, change->metric) == 0)
        return !of_owner;
    if (!change->section)
        return strncmp(wanted, "totals.", strlen("totals.")) == 0 &&
               !strcmp(wanted + strlen("totals."), change->metric);
    AUTO_FREE char *full = format_string("%s.%s.%s", change->section, change->name, change->metric);
    return strcmp(wanted, full) == 0 ||
           (!of_owner && strcmp(wanted, full + strlen(change->section) + 1) == 0);
}

static void judge_change(struct comparison *comparison, struct change *change,
                         const struct increase_limit *limit)
{
    const struct fixture *fixture = comparison->groups.items[change->group].fixture;
    const char *label = fixture ? fixture->label : "";
    AUTO_FREE char *what = format_string("%s%s%s%s%s", change->metric, change->name ? " of " : "",
                                         change->name ?: "", *label ? ", with " : "", label);
    if (!change_is_numeric(change)) {
        array_push(&comparison->doubts,
                   names_format(&comparison->texts, "%s is not a number in every run of both sides",
                                what));
    } else if (change_percent(change) > limit->percent) {
        change->broken = limit;
        array_push(&comparison->failures,
                   names_format(&comparison->texts,
                                "%s went from %.15Lg to %.15Lg, which is more than %g%% up", what,
                                change_value(change, BASELINE, "median"),
                                change_value(change, CANDIDATE, "median"), limit->percent));
    }
}

void comparison_apply_limit(struct comparison *comparison, const struct increase_limit *limit)
{
    struct spelling spelling = {.word = limit->metric};
    bool found = false;
    ARRAY_EACH (change, &comparison->changes) {
        if (is_named(change, limit->metric)) {
            found = true;
            judge_change(comparison, change, limit);
        } else if (!found) {
            spelling_offer(&spelling, change->metric);
        }
    }
    if (!found)
        array_push(&comparison->doubts,
                   names_format(&comparison->texts,
                                "there is no metric \"%s\"; the nearest is \"%s\"", limit->metric,
                                spelling.nearest ?: ""));
}

void comparison_free(struct comparison *comparison)
{
    ARRAY_EACH (group, &comparison->groups) {
        json_object_put(group->summaries[BASELINE]);
        json_object_put(group->summaries[CANDIDATE]);
        json_object_put(group->hashes);
    }
    array_free(&comparison->groups);
    array_free(&comparison->changes);
    array_free(&comparison->sites);
    array_free(&comparison->failures);
    array_free(&comparison->doubts);
    names_free(&comparison->texts);
}
