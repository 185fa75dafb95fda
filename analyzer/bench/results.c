#include "bench/results.h"

#include <json_visit.h>
#include <math.h>

#include "base/json_input.h"
#include "base/text.h"
#include "base/text_file.h"
#include "bench/line.h"

enum {
    FILE_BYTES_MAX = 256 << 20
};

bool results_are_ours(const struct results *results)
{
    const char *harness =
        json_object_get_string(json_object_object_get(results->metadata, "harness"));
    return harness && strcmp(harness, RESULTS_HARNESS) == 0;
}

bool results_key_is_reserved(const char *key)
{
    static const char *const reserved[] = {"iteration", "output_sha256", "phases",  "outputs_equal",
                                           "baseline",  "candidate",     ROLES_KEY, UNKNOWN_KEY};
    return is_among(key, reserved, COUNT_OF(reserved));
}

json_object *results_plain_copy(json_object *value)
{
    double real = json_object_get_double(value);
    return json_object_is_type(value, json_type_double) && real == floor(real) &&
                   fabs(real) < 0x1p63
               ? must_exist(json_object_new_int64((int64_t)real))
               : json_object_get(value);
}

static void take_parameter(json_object *parameters, json_object *run, const char *name)
{
    json_object *value;
    if (name && !results_key_is_reserved(name) && json_object_object_get_ex(run, name, &value))
        json_put(parameters, name, results_plain_copy(value));
}

/* The released format groups another harness's runs by these keys, if its metadata names none. */
static const char *const default_parameters[] = {"fixture", "count", "payload_bytes"};

static json_object *parameters_of(const struct results *results, json_object *run)
{
    json_object *parameters = json_new_object();
    json_object *names = json_object_object_get(results->metadata, "parameters");
    size_t count =
        json_object_is_type(names, json_type_array) ? json_object_array_length(names) : 0;
    /* The list that `bench` wrote holds even if it is empty: a figure may have a default's name. */
    bool named =
        results_are_ours(results) ||
        (count && json_object_is_type(json_object_array_get_idx(names, 0), json_type_string));
    for (size_t i = 0; i < (named ? count : COUNT_OF(default_parameters)); i++)
        take_parameter(parameters, run,
                       named ? json_object_get_string(json_object_array_get_idx(names, i))
                             : default_parameters[i]);
    return parameters;
}

const struct fixture *results_counterpart(const struct results *results,
                                          const struct fixture *other)
{
    json_object *index =
        json_object_object_get(results->fixture_index, json_object_get_string(other->parameters));
    return index ? &results->fixtures.items[json_object_get_int(index)] : NULL;
}

/* The runs of the fixture that has this run's parameters. A new fixture is added. */
static json_object *runs_like(struct results *results, json_object *run)
{
    struct fixture wanted = {.parameters = parameters_of(results, run)};
    const struct fixture *known = results_counterpart(results, &wanted);
    if (known) {
        json_object_put(wanted.parameters);
        return known->runs;
    }
    json_put_number(results->fixture_index, json_object_get_string(wanted.parameters),
                    results->fixtures.count);
    wanted.label = describe_fixture(wanted.parameters);
    wanted.runs = json_new_object();
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it supposes that the count wraps round
    array_push(&results->fixtures, wanted);
    return wanted.runs;
}

/* Returns what is wrong with a run's line, or null. */
static const char *check_run(json_object *run)
{
    json_object *phases = json_object_object_get(run, "phases");
    CLEANUP(json_release)
    json_object *iteration = results_plain_copy(json_object_object_get(run, "iteration"));
    if (!iteration)
        return "a run needs an \"iteration\"; is this a second file's metadata?";
    if (!json_object_is_type(iteration, json_type_int))
        return "a run needs a whole number as its \"iteration\"";
    json_object *hash = json_object_object_get(run, "output_sha256");
    size_t hash_size = json_object_get_string_len(hash);
    if (!hash_size || strlen(json_object_get_string(hash)) != hash_size)
        return "a run needs a text as its \"output_sha256\"";
    if (phases && !json_object_is_type(phases, json_type_array))
        return "\"phases\" must be a list";
    for (size_t i = 0; phases && i < json_object_array_length(phases); i++)
        if (!json_object_is_type(
                json_object_object_get(json_object_array_get_idx(phases, i), "phase"),
                json_type_string))
            return "each of the \"phases\" must be an object with a text as its \"phase\"";
    return NULL;
}

/* Python writes NaN and Infinity, which are not JSON. This makes them print as null. */
// NOLINTNEXTLINE(readability-non-const-parameter): json-c gives the type
static int spell_as_json(json_object *value, int flags, json_object *parent, const char *key,
                         size_t *index, void *context)
{
    (void)flags, (void)parent, (void)key, (void)index, (void)context;
    if (json_object_is_type(value, json_type_double) && !isfinite(json_object_get_double(value)))
        json_object_set_serializer(value, json_object_userdata_to_json_string, "null", NULL);
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static const char *add_line(struct results *results, json_object *line)
{
    json_c_visit(line, 0, spell_as_json, NULL);
    if (!results->metadata) {
        results->metadata = line;
        if (results_are_ours(results) &&
            json_object_get_int64(json_object_object_get(line, "schema")) > RESULTS_SCHEMA)
            return "a newer heapsake wrote this: upgrade to read it";
        json_object *names = json_object_object_get(line, "parameters");
        if (json_object_is_type(names, json_type_array) &&
            json_object_is_type(json_object_array_get_idx(names, 0), json_type_string) &&
            json_object_array_length(names) > PARAMETERS_MAX)
            return "there are too many \"parameters\": the limit is 256";
        return check_run(line) ? NULL : "the first line must be the metadata, but this is a run";
    }
    const char *problem = check_run(json_put(results->runs, NULL, line));
    if (problem)
        return problem;
    json_object *runs = runs_like(results, line);
    CLEANUP(json_release)
    json_object *number = results_plain_copy(json_object_object_get(line, "iteration"));
    const char *iteration = json_object_get_string(number);
    if (json_object_object_get(runs, iteration))
        return "an earlier run has the same parameters and iteration; the metadata's "
               "\"parameters\" must list the keys that tell runs apart";
    json_put(runs, iteration, json_object_get(line));
    return NULL;
}

/* It is the likeliest file to be given by mistake, and has no line that could be read alone. */
static bool is_google_benchmarks(const char *text)
{
    const char *start = strchr(text, '{');
    CLEANUP(json_release) json_object *whole = start ? json_tokener_parse(start) : NULL;
    return json_object_object_get(whole, "context") &&
           json_object_object_get(whole, "benchmarks") && !strstr(text, "output_sha256");
}

int results_read(struct results *results, const char *path, struct error *error)
{
    *results = (struct results){path, .runs = json_new_array(), .fixture_index = json_new_object()};
    AUTO_FREE char *text = text_file_read(path, FILE_BYTES_MAX, error);
    if (!text)
        return -1;
    if (is_google_benchmarks(text))
        return fail(error,
                    "%s is Google Benchmark's own JSON, which has timings and none of heapsake's "
                    "figures: include heapsake-benchmark.h, and write the results with `heapsake "
                    "bench -o FILE -- PROGRAM`",
                    path);
    char *cursor = text, *line;
    for (size_t number = 1; (line = text_file_line(&cursor)); number++) {
        if (*line != '{')
            continue;
        AUTO_FREE char *valid = text_from_bytes(line, strlen(line));
        if (strcmp(valid, line) != 0)
            return fail(error, "%s:%zu: this line is not UTF-8, as JSON must be", path, number);
        json_object *value = json_parse(line, path, number, error);
        const char *problem = value ? add_line(results, value) : NULL;
        if (!value || problem)
            return problem ? fail(error, "%s:%zu: %s", path, number, problem) : -1;
    }
    if (!results->fixtures.count)
        return fail(error,
                    results->metadata ? "%s has metadata, but no run"
                                      : "%s is not a results file: no line of it starts with {",
                    path);
    return 0;
}

void results_free(struct results *results)
{
    ARRAY_EACH (fixture, &results->fixtures) {
        json_object_put(fixture->parameters);
        json_object_put(fixture->runs);
        free(fixture->label);
    }
    array_free(&results->fixtures);
    json_object_put(results->metadata);
    json_object_put(results->runs);
    json_object_put(results->fixture_index);
}
