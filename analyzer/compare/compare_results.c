/* Two results files are compared only if they measured the same things, equally often. */
#include <assert.h>
#include <ctype.h>

#include "base/text.h"
#include "bench/line.h"
#include "compare/comparison.h"

static bool is_ignored(const struct results *file, const char *key, const key_list *ignored)
{
    return is_among(key, ignored->items, ignored->count) ||
           (results_are_ours(file) && strcmp(key, "about") == 0);
}

static const char *spelled(json_object *object, const char *key)
{
    json_object *value;
    return json_object_object_get_ex(object, key, &value) ? json_spelled(value, false) : "missing";
}

/* Goes down into objects, so that the message names the very key that differs. */
static int match_metadata(const struct results files[SIDES], json_object *const objects[SIDES],
                          const char *prefix, const key_list *ignored, struct error *error)
{
    for (enum side side = 0; side < SIDES; side++) {
        JSON_MEMBERS (entry, objects[side]) {
            AUTO_FREE char *key = format_string("%s%s", prefix, (const char *)entry->k);
            AUTO_FREE char *inner = format_string("%s.", key);
            json_object *values[SIDES] = {0};
            bool in_both =
                json_object_object_get_ex(objects[BASELINE], entry->k, &values[BASELINE]) &&
                json_object_object_get_ex(objects[CANDIDATE], entry->k, &values[CANDIDATE]);
            if (is_ignored(&files[side], key, ignored) || (in_both && side == CANDIDATE) ||
                (in_both && json_object_equal(values[BASELINE], values[CANDIDATE])))
                continue;
            if (!json_object_is_type(values[BASELINE], json_type_object) ||
                !json_object_is_type(values[CANDIDATE], json_type_object))
                return fail(
                    error,
                    "the metadata does not match: \"%s\" is %.200s in %s, and %.200s in %s; "
                    "if that is meant, give --ignore %s",
                    key, spelled(objects[BASELINE], entry->k), files[BASELINE].path,
                    spelled(objects[CANDIDATE], entry->k), files[CANDIDATE].path, key);
            if (match_metadata(files, values, inner, ignored, error) < 0)
                return -1;
        }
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

/* Without this check, two benches that failed at the same run would match each other. */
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

/* Hex digits are lowered, since tools differ in case. A label that is not hex stays as it is. */
static void add_hash(json_object *seen, const char *hash)
{
    AUTO_FREE char *plain = format_string("%s", hash);
    if (!plain[strspn(plain, "0123456789abcdefABCDEF")])
        for (char *digit = plain; *digit; digit++)
            *digit = (char)tolower((unsigned char)*digit);
    json_child(seen, plain);
}

static json_object *distinct_hashes(const struct fixture *const fixtures[SIDES])
{
    CLEANUP(json_release) json_object *seen = json_new_object();
    json_object *list = json_new_array();
    for (enum side side = 0; side < SIDES; side++)
        JSON_MEMBERS (run, fixtures[side]->runs)
            add_hash(seen, json_object_get_string(json_object_object_get(run->v, "output_sha256")));
    JSON_MEMBERS (hash, seen)
        json_put_text(list, NULL, hash->k);
    json_object_array_sort(list, by_text);
    return list;
}

static char *find_role_conflict(const struct fixture *const fixtures[SIDES])
{
    json_object *first = NULL;
    for (enum side side = 0; side < SIDES; side++) {
        JSON_MEMBERS (run, fixtures[side]->runs) {
            json_object *roles = json_object_object_get(run->v, ROLES_KEY);
            first = first ?: roles;
            char *conflict = roles_conflict(first, roles);
            if (conflict)
                return conflict;
        }
    }
    return NULL;
}

int compare_results(struct comparison *comparison, const struct results files[SIDES],
                    const key_list *ignored, struct error *error)
{
    const struct results *baseline = &files[BASELINE], *candidate = &files[CANDIDATE];
    json_object *metadata[SIDES] = {baseline->metadata, candidate->metadata};
    if (match_metadata(files, metadata, "", ignored, error) < 0 ||
        check_finished(baseline, error) < 0 || check_finished(candidate, error) < 0 ||
        match_fixtures(baseline, candidate, error) < 0 ||
        match_fixtures(candidate, baseline, error) < 0)
        return -1;

    comparison->ignores_outputs = is_among("output_sha256", ignored->items, ignored->count);
    ARRAY_EACH (fixture, &baseline->fixtures) {
        const struct fixture *pair[SIDES] = {fixture, results_counterpart(candidate, fixture)};
        assert(pair[CANDIDATE]);
        json_object *hashes = distinct_hashes(pair);
        comparison_add_fixture(comparison, pair, hashes);
        AUTO_FREE char *conflict = find_role_conflict(pair);
        if (conflict)
            comparison_add_doubt(comparison, "%s%s%s%s", *fixture->label ? "with " : "",
                                 fixture->label, *fixture->label ? ", " : "", conflict);
        if (json_object_array_length(hashes) > 1 && !comparison->ignores_outputs)
            comparison_add_failure(
                comparison, "the outputs differ%s%s: there are %zu distinct hashes",
                *fixture->label ? " with " : "", fixture->label, json_object_array_length(hashes));
    }
    return 0;
}
