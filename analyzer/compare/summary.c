/* Summarizes the runs of one fixture in a results file, and lists the metrics of two summaries. */
#include <assert.h>
#include <math.h>

#include "compare/comparison.h"

typedef ARRAY(json_object *) value_list;

static bool is_number(json_object *value)
{
    return json_object_is_type(value, json_type_int) ||
           (json_object_is_type(value, json_type_double) &&
            isfinite(json_object_get_double(value)));
}

static int by_value(const void *first, const void *second)
{
    return COMPARE(json_number(*(json_object *const *)first),
                   json_number(*(json_object *const *)second));
}

static json_object *spread_of(value_list *values)
{
    array_sort(values, by_value);
    json_object *spread = json_new_object(), **items = values->items;
    json_object *low = items[(values->count - 1) / 2], *high = items[values->count / 2];
    long double median = (json_number(low) + json_number(high)) / 2;
    if (median == json_number(low))
        json_put(spread, "median", json_object_get(low));
    else if (median == floorl(median) && fabsl(median) < 0x1p63L)
        json_put_signed(spread, "median", (int64_t)median);
    else
        json_put(spread, "median", must_exist(json_object_new_double((double)median)));
    json_put(spread, "min", json_object_get(items[0]));
    json_put(spread, "max", json_object_get(items[values->count - 1]));
    return spread;
}

static json_object *truths_of(const value_list *values)
{
    json_object *list = json_new_array();
    bool seen[2] = {0};
    ARRAY_EACH (value, values)
        seen[json_object_get_boolean(*value) != 0] = true;
    for (int truth = 0; truth < 2; truth++)
        if (seen[truth])
            json_put_bool(list, NULL, truth);
    return list;
}

/* Null if it is missing, or if its number only stands in for an unknown one. */
static json_object *known_member(json_object *object, const char *key)
{
    json_object *unknown = json_object_object_get(object, UNKNOWN_KEY);
    bool is_list = json_object_is_type(unknown, json_type_array);
    for (size_t i = 0; is_list && i < json_object_array_length(unknown); i++)
        if (strcmp(json_object_get_string(json_object_array_get_idx(unknown, i)) ?: "", key) == 0)
            return NULL;
    return json_object_object_get(object, key);
}

/* Null unless the values are all numbers, all booleans or all objects. */
static json_object *summary_of(value_list *values)
{
    assert(values->count);
    json_type type = json_object_get_type(values->items[0]);
    bool numbers = true, alike = true;
    ARRAY_EACH (value, values) {
        numbers &= is_number(*value);
        alike &= json_object_is_type(*value, type);
    }
    if (numbers)
        return spread_of(values);
    if (!alike || type != json_type_object)
        return alike && type == json_type_boolean ? truths_of(values) : NULL;

    json_object *summary = json_new_object();
    value_list members = {0};
    JSON_MEMBERS (entry, values->items[0]) {
        members.count = 0;
        ARRAY_EACH (value, values)
            array_push(&members, known_member(*value, entry->k));
        json_object *part = summary_of(&members);
        if (part)
            json_put(summary, entry->k, part);
    }
    array_free(&members);
    return summary;
}

/* If a run lists a phase several times, each of those counts towards the median. */
static json_object *phases_summary(const value_list *runs)
{
    CLEANUP(json_release) json_object *by_name = json_new_object();
    ARRAY_EACH (run, runs) {
        json_object *phases = json_object_object_get(*run, "phases");
        for (size_t i = 0; phases && i < json_object_array_length(phases); i++) {
            json_object *phase = json_object_array_get_idx(phases, i);
            json_object *by_run =
                json_child(by_name, json_object_get_string(json_object_object_get(phase, "phase")));
            const char *iteration =
                json_object_get_string(json_object_object_get(*run, "iteration"));
            json_put(json_child_array(by_run, iteration), NULL, json_object_get(phase));
        }
    }
    json_object *summary = json_new_object();
    JSON_MEMBERS (name, by_name) {
        value_list samples = {0};
        JSON_MEMBERS (run, lh_entry_v(name))
            for (size_t i = 0; i < json_object_array_length(run->v); i++)
                array_push(&samples, json_object_array_get_idx(run->v, i));
        if (samples.count && (size_t)json_object_object_length(name->v) == runs->count)
            json_put(summary, name->k, summary_of(&samples));
        array_free(&samples);
    }
    return summary;
}

static void drop_identity(json_object *summary, const struct fixture *fixture)
{
    json_object_object_del(summary, "iteration");
    JSON_MEMBERS (parameter, fixture->parameters)
        json_object_object_del(summary, parameter->k);
}

/* The fields that every run has, apart from its parameters and iteration. A number becomes {median,
 * min, max}, a boolean becomes the sorted list of its values, and `phases` is keyed by name. */
static json_object *fixture_summary(const struct fixture *fixture)
{
    value_list runs = {0};
    JSON_MEMBERS (run, fixture->runs)
        array_push(&runs, lh_entry_v(run));
    json_object *summary = runs.count ? summary_of(&runs) : json_new_object();
    drop_identity(summary, fixture);
    json_put(summary, "phases", phases_summary(&runs));
    array_free(&runs);
    return summary;
}

/* An outline is a tree of every key that any run has, with a null for each leaf. A key that is an
 * object in one run and a number in another stays an object. */
static void add_key(json_object *outline, const char *key, json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        json_object *inner = json_child(outline, key);
        JSON_MEMBERS (member, value)
            add_key(inner, member->k, lh_entry_v(member));
    } else if (!json_object_object_get(outline, key)) {
        json_put(outline, key, NULL);
    }
}

static void outline_add_fixture(json_object *outline, const struct fixture *fixture)
{
    JSON_MEMBERS (run, fixture->runs) {
        JSON_MEMBERS (member, lh_entry_v(run))
            if (strcmp(member->k, "phases") != 0)
                add_key(outline, member->k, lh_entry_v(member));
        json_object *phases = json_object_object_get(run->v, "phases");
        for (size_t i = 0; phases && i < json_object_array_length(phases); i++) {
            json_object *phase = json_object_array_get_idx(phases, i);
            add_key(json_child(outline, "phases"),
                    json_object_get_string(json_object_object_get(phase, "phase")), phase);
        }
    }
    drop_identity(outline, fixture);
}

static long double statistic(json_object *spread, const char *name)
{
    return json_number(json_object_object_get(spread, name) ?: spread);
}

static struct metric_value value_of(json_object *leaf)
{
    if (leaf && !json_object_is_type(leaf, json_type_array))
        return (struct metric_value){VALUE_NUMBER, .median = statistic(leaf, "median"),
                                     statistic(leaf, "min"), statistic(leaf, "max")};
    struct metric_value value = {.kind = leaf ? VALUE_BOOLEAN : VALUE_MISSING};
    for (size_t i = 0; leaf && i < json_object_array_length(leaf); i++)
        value.seen[json_object_get_boolean(json_object_array_get_idx(leaf, i)) != 0] = true;
    return value;
}

/* Adds a change for each leaf of the outline. `at` has the names of the keys that lead here. */
static void add_changes(struct comparison *comparison, json_object *outline,
                        json_object *const summaries[SIDES], struct change at)
{
    if (!outline) {
        assert(at.metric && !at.section == !at.name);
        for (enum side side = 0; side < SIDES; side++)
            at.sides[side] = value_of(summaries[side]);
        array_push(&comparison->changes, at);
    }
    JSON_MEMBERS (member, outline) {
        const char *key = names_keep(&comparison->texts, member->k);
        json_object *parts[SIDES] = {json_object_object_get(summaries[BASELINE], member->k),
                                     json_object_object_get(summaries[CANDIDATE], member->k)};
        struct change inner = at;
        if (!at.section && !at.metric && strcmp(key, "phases") == 0)
            inner.section = key;
        else if (at.section && !at.name)
            inner.name = key;
        else
            inner.metric =
                at.metric ? names_format(&comparison->texts, "%s.%s", at.metric, key) : key;
        add_changes(comparison, lh_entry_v(member), parts, inner);
    }
}

void comparison_add_fixture(struct comparison *comparison, const struct fixture *const pair[SIDES],
                            json_object *hashes)
{
    struct compared_fixture compared = {pair[BASELINE], .hashes = hashes};
    CLEANUP(json_release) json_object *outline = json_new_object();
    for (enum side side = 0; side < SIDES; side++) {
        compared.summaries[side] = fixture_summary(pair[side]);
        outline_add_fixture(outline, pair[side]);
    }
    array_push(&comparison->fixtures, compared);
    add_changes(comparison, outline, compared.summaries,
                (struct change){.fixture = pair[BASELINE]});
}
