#include "compare/comparison.h"

#include <float.h>
#include <math.h>

#include "base/spelling.h"
#include "base/text.h"

static bool is_object(json_object *value)
{
    return json_object_is_type(value, json_type_object);
}

static bool is_section(const struct comparison *comparison, const struct change *at,
                       const char *key)
{
    bool of_traces = !comparison->groups.items[at->group].fixture;
    return !at->section && !at->metric &&
           (strcmp(key, "phases") == 0 || (of_traces && strcmp(key, "owners") == 0));
}

/* In a summary, any other object is one that holds metrics. */
static bool is_metric(json_object *value)
{
    json_object *median = json_object_object_get(value, "median");
    return !is_object(value) || (median && !is_object(median));
}

static void add_changes(struct comparison *comparison, json_object *outline, struct change at)
{
    if (!is_object(outline)) {
        for (enum side side = 0; side < SIDES; side++)
            at.sides[side] = is_metric(at.sides[side]) ? at.sides[side] : NULL;
        array_push(&comparison->changes, at);
    }
    JSON_MEMBERS (member, outline) {
        const char *key = names_keep(&comparison->texts, member->k);
        struct change inner = at;
        for (enum side side = 0; side < SIDES; side++)
            inner.sides[side] = json_object_object_get(at.sides[side], member->k);
        if (is_section(comparison, &at, key))
            inner.section = key;
        else if (at.section && !at.name)
            inner.name = key;
        else
            inner.metric =
                at.metric ? names_format(&comparison->texts, "%s.%s", at.metric, key) : key;
        add_changes(comparison, lh_entry_v(member), inner);
    }
}

void comparison_add_group(struct comparison *comparison, struct comparison_group group,
                          json_object *outline)
{
    array_push(&comparison->groups, group);
    add_changes(comparison, outline,
                (struct change){comparison->groups.count - 1,
                                .sides = {group.summaries[BASELINE], group.summaries[CANDIDATE]}});
}

static bool side_is_numeric(const struct change *change, enum side side)
{
    return change->sides[side] && !json_object_is_type(change->sides[side], json_type_array);
}

bool change_is_numeric(const struct change *change)
{
    return side_is_numeric(change, BASELINE) && side_is_numeric(change, CANDIDATE);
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
        return starts_with(wanted, "totals.") &&
               !strcmp(wanted + strlen("totals."), change->metric);
    AUTO_FREE char *full = format_string("%s.%s.%s", change->section, change->name, change->metric);
    return strcmp(wanted, full) == 0 ||
           (!of_owner && strcmp(wanted, full + strlen(change->section) + 1) == 0);
}

/* Decimal fractions are rounded when they are read: from 1.0 to 1.1 is a hair over 10 %. */
static bool exceeds(const struct change *change, double percent)
{
    long double before = change_value(change, BASELINE, "median");
    long double after = change_value(change, CANDIDATE, "median");
    bool whole = before == floorl(before) && after == floorl(after);
    long double rounding =
        whole || !before ? 0 : 4 * DBL_EPSILON * 100 * (1 + fabsl(after / before));
    return change_percent(change) > percent + rounding;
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
                   names_format(&comparison->texts, "%s%s is %s %s", what, *label ? "," : "",
                                fixture ? "not a number in every run of" : "missing from",
                                side_is_numeric(change, BASELINE)    ? "the candidate"
                                : side_is_numeric(change, CANDIDATE) ? "the baseline"
                                                                     : "either side"));
    } else if (exceeds(change, limit->percent)) {
        change->broken = limit;
        array_push(&comparison->failures,
                   names_format(&comparison->texts,
                                "%s%s went from %.15Lg to %.15Lg, which is more than %g%% up", what,
                                *label ? "," : "", change_value(change, BASELINE, "median"),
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
        } else if (!found && change_is_numeric(change)) {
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
