/* Two results files are compared only if they measured the same things, the same number of times.
 */
#include "results/comparison.h"
#include "results/summary.h"

static bool is_ignored(const struct results *file, const char *key, const key_list *ignored)
{
    ARRAY_EACH (each, ignored)
        if (strcmp(*each, key) == 0)
            return true;
    return results_are_ours(file) && strcmp(key, "about") == 0;
}

static const char *spelled(const struct results *file, const char *key)
{
    json_object *value;
    return json_object_object_get_ex(file->metadata, key, &value)
               ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE)
               : "missing";
}

static int match_metadata(const struct results *one, const struct results *other,
                          const key_list *ignored, struct error *error)
{
    JSON_MEMBERS (entry, one->metadata) {
        const char *key = entry->k;
        json_object *value;
        if (!is_ignored(one, key, ignored) &&
            (!json_object_object_get_ex(other->metadata, key, &value) ||
             !json_object_equal(lh_entry_v(entry), value)))
            return fail(error,
                        "the metadata does not match: \"%s\" is %.300s in %s, and %.300s in %s",
                        key, spelled(one, key), one->path, spelled(other, key), other->path);
    }
    return 0;
}

static int match_fixtures(const struct results *one, const struct results *other,
                          struct error *error)
{
    ARRAY_EACH (fixture, &one->fixtures) {
        const struct fixture *counterpart = results_counterpart(other, fixture);
        const char *label = *fixture->label ? fixture->label : "no parameters";
        if (!counterpart)
            return fail(error, "the fixtures do not match: %s has runs with %s, and %s has none",
                        one->path, label, other->path);
        JSON_MEMBERS (run, fixture->runs)
            if (!json_object_object_get(counterpart->runs, run->k))
                return fail(
                    error,
                    "the iterations do not match: with %s, %s has iteration %s, and %s does not",
                    label, one->path, (const char *)run->k, other->path);
    }
    return 0;
}

/* Two that failed at the same run would match each other. */
static int check_finished(const struct results *file, struct error *error)
{
    uint64_t planned = json_object_get_uint64(json_object_object_get(file->metadata, "fixtures")) *
                       json_object_get_uint64(json_object_object_get(file->metadata, "runs"));
    size_t count = json_object_array_length(file->runs);
    if (results_are_ours(file) && count < planned)
        return fail(error, "%s is from a bench that did not finish: it has %zu of its %s",
                    file->path, count, human_many(planned, "run").text);
    return 0;
}

static int by_text(const void *first, const void *second)
{
    return strcmp(json_object_get_string(*(json_object *const *)first),
                  json_object_get_string(*(json_object *const *)second));
}

static json_object *distinct_hashes(const struct fixture *const fixtures[SIDES])
{
    CLEANUP(json_release) json_object *seen = json_new_object();
    json_object *list = must_exist(json_object_new_array());
    for (enum side side = 0; side < SIDES; side++)
        JSON_MEMBERS (run, fixtures[side]->runs)
            json_child(seen,
                       json_object_get_string(json_object_object_get(run->v, "output_sha256")));
    JSON_MEMBERS (hash, seen)
        json_put_text(list, NULL, hash->k);
    json_object_array_sort(list, by_text);
    return list;
}

int compare_results(struct comparison *comparison, const struct results files[SIDES],
                    const key_list *ignored, struct error *error)
{
    const struct results *baseline = &files[BASELINE], *candidate = &files[CANDIDATE];
    if (match_metadata(baseline, candidate, ignored, error) < 0 ||
        match_metadata(candidate, baseline, ignored, error) < 0 ||
        match_fixtures(baseline, candidate, error) < 0 ||
        match_fixtures(candidate, baseline, error) < 0 || check_finished(baseline, error) < 0 ||
        check_finished(candidate, error) < 0)
        return -1;

    ARRAY_EACH (fixture, &baseline->fixtures) {
        const struct fixture *pair[SIDES] = {fixture, results_counterpart(candidate, fixture)};
        json_object *hashes = distinct_hashes(pair);
        comparison_add_group(comparison,
                             (struct comparison_group){fixture,
                                                       {fixture_summary(pair[BASELINE]),
                                                        fixture_summary(pair[CANDIDATE])},
                                                       hashes});
        if (json_object_array_length(hashes) > 1)
            array_push(&comparison->failures,
                       names_format(&comparison->texts,
                                    "the outputs differ%s%s: there are %zu distinct hashes",
                                    *fixture->label ? " with " : "", fixture->label,
                                    json_object_array_length(hashes)));
    }
    return 0;
}
