#include "gate/refresh.h"

#include <math.h>

#include "base/json_text.h"
#include "gate/policy.h"

struct refresh {
    struct headroom old_headroom, new_headroom;
    bool lacks_cases; /* the new run does, so a figure that spans cases may be too low */
    json_edits edits;
    struct refresh_counts counts;
};

static uint64_t number_in(const char *text, const char *key, uint64_t fallback)
{
    CLEANUP(json_release)
    json_object *value = json_span_value(json_find_member(json_span_of(text), key));
    return value ? json_object_get_uint64(value) : fallback;
}

struct headroom policy_headroom(const char *text, uint64_t fallback)
{
    return (struct headroom){number_in(text, HEADROOM_KEY, fallback),
                             number_in(text, MIN_HEADROOM_KEY, 0)};
}

/* Only a phase's figures get special headroom. Every other that has a "measured" is in bytes. */
static json_object *limit_for(const char *name, json_object *measured, struct headroom headroom)
{
    const struct figure *figure = figure_named(phase_figures, name);
    long double value = roundl(json_number(measured) / figure_number(figure, 1));
    return limit_with_headroom(figure, value > 0 ? (uint64_t)MIN(value, INT64_MAX) : 0, headroom);
}

/* A tool that rewrites the file may spell 420 as 420.0. */
static bool is_same_limit(json_object *a, json_object *b)
{
    return json_object_is_type(a, json_type_string) || json_object_is_type(b, json_type_string)
               ? json_object_equal(a, b)
               : json_number(a) == json_number(b);
}

static void refresh_limit(struct refresh *refresh, const char *name, struct json_span limit,
                          struct json_span measured, json_object *fresh, bool may_fall)
{
    CLEANUP(json_release) json_object *old = json_span_value(measured);
    CLEANUP(json_release) json_object *written = limit_for(name, old, refresh->old_headroom);
    CLEANUP(json_release) json_object *found = json_span_value(limit);
    if (!is_same_limit(found, written)) {
        refresh->counts.kept++;
        return;
    }
    refresh->counts.generated++;
    json_object *figure =
        fresh && (may_fall || json_number(fresh) > json_number(old)) ? fresh : old;
    CLEANUP(json_release) json_object *wanted = limit_for(name, figure, refresh->new_headroom);
    refresh->counts.changed += json_edit_replace(&refresh->edits, limit, wanted);
    json_edit_replace(&refresh->edits, measured, figure);
}

static void refresh_limits(struct refresh *refresh, struct json_span scope, json_object *fresh,
                           bool may_fall)
{
    struct json_span measured = json_find_member(scope, MEASURED_KEY);
    struct json_span limits = json_find_member(scope, "max");
    for (struct json_text_member member = {0}; json_next_member(measured, &member);) {
        CLEANUP(json_release) json_object *key = json_span_value(member.key);
        const char *name = json_object_get_string(key);
        struct json_span limit = json_find_member(limits, name);
        json_object *now =
            json_object_object_get(json_object_object_get(fresh, MEASURED_KEY), name);
        if (limit.start)
            refresh_limit(refresh, name, limit, member.value, now, may_fall);
    }
}

static bool lacks_a_case(json_object *old, json_object *phases)
{
    JSON_MEMBERS (phase, old)
        if (json_object_object_get(phase->v, "case") && !json_object_object_get(phases, phase->k))
            return true;
    return false;
}

/* The entries of the cases that `old` lacks, with those of the phases inside them. */
static json_object *new_cases(struct refresh *refresh, json_object *old, json_object *phases)
{
    json_object *added = json_new_object();
    JSON_MEMBERS (phase, phases) {
        json_object *mark = json_object_object_get(phase->v, "case");
        bool is_case = json_object_is_type(mark, json_type_boolean);
        if (!mark || json_object_object_get(old, phase->k) ||
            (!is_case && !json_object_object_get(added, json_object_get_string(mark))))
            continue;
        json_put(added, phase->k, json_object_get(lh_entry_v(phase)));
        refresh->counts.new_cases += is_case;
    }
    return added;
}

/* Returns the members that the scope itself must gain. */
static json_object *add_cases(struct refresh *refresh, struct json_span known, json_object *added,
                              int depth)
{
    json_object *members = json_new_object();
    if (known.start)
        json_edit_append(&refresh->edits, known, added, depth + 2);
    else if (json_first_member(added))
        json_put(members, "phases", json_object_get(added));
    return members;
}

/* Gives a key of the file its fresh value. If the file lacks it, it goes in `gained`, if any. */
static void refresh_key(struct refresh *refresh, struct json_span file, json_object *fresh,
                        const char *key, json_object *gained)
{
    struct json_span old = json_find_member(file, key);
    json_object *value = json_object_object_get(fresh, key);
    if (value && old.start)
        json_edit_replace(&refresh->edits, old, value);
    else if (value && gained)
        json_put(gained, key, json_object_get(value));
}

static void refresh_scope(struct refresh *refresh, struct json_span scope, json_object *fresh,
                          int depth, bool is_in_phase)
{
    static const char *const groups[] = {"processes", "phases", "checkpoints", "roots", "owners"};
    struct json_span known = json_find_member(scope, "phases");
    CLEANUP(json_release) json_object *old_phases = json_span_value(known);
    json_object *fresh_phases = json_object_object_get(fresh, "phases");
    refresh->lacks_cases |= lacks_a_case(old_phases, fresh_phases);
    refresh_limits(refresh, scope, fresh, is_in_phase || !refresh->lacks_cases);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct json_span group = json_find_member(scope, groups[i]);
        for (struct json_text_member member = {0}; json_next_member(group, &member);) {
            CLEANUP(json_release) json_object *name = json_span_value(member.key);
            refresh_scope(refresh, member.value,
                          json_object_object_get(json_object_object_get(fresh, groups[i]),
                                                 json_object_get_string(name)),
                          depth + 2, is_in_phase || strcmp(groups[i], "phases") == 0);
        }
    }
    CLEANUP(json_release) json_object *added = new_cases(refresh, old_phases, fresh_phases);
    CLEANUP(json_release) json_object *members = add_cases(refresh, known, added, depth);
    if (!depth) {
        bool has_limits = refresh->counts.new_cases || refresh->counts.generated;
        refresh_key(refresh, scope, fresh, HEADROOM_KEY,
                    refresh->counts.new_cases ? members : NULL);
        refresh_key(refresh, scope, fresh, MIN_HEADROOM_KEY, has_limits ? members : NULL);
    }
    json_edit_append(&refresh->edits, scope, members, depth + 1);
}

struct refresh_counts policy_refresh(const char *text, json_object *fresh, FILE *out)
{
    struct headroom headroom = {
        json_object_get_uint64(json_object_object_get(fresh, HEADROOM_KEY)),
        json_object_get_uint64(json_object_object_get(fresh, MIN_HEADROOM_KEY))};
    struct refresh refresh = {policy_headroom(text, headroom.percent), .new_headroom = headroom};
    refresh_scope(&refresh, json_span_of(text), fresh, 0, false);
    json_edits_write(&refresh.edits, text, out);
    return refresh.counts;
}
