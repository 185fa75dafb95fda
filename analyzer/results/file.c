#include "results/file.h"

#include "base/json_input.h"
#include "base/text_file.h"
#include "results/line.h"

enum {
    FILE_BYTES_MAX = 256 << 20
};

bool results_are_ours(const struct results *results)
{
    const char *harness =
        json_object_get_string(json_object_object_get(results->metadata, "harness"));
    return harness && strcmp(harness, RESULTS_HARNESS) == 0;
}

static void take_parameter(json_object *parameters, json_object *run, const char *name)
{
    json_object *value;
    if (name && json_object_object_get_ex(run, name, &value))
        json_put(parameters, name, json_object_get(value));
}

static json_object *parameters_of(const struct results *results, json_object *run)
{
    static const char *const usual[] = {"fixture", "count", "payload_bytes"};
    json_object *parameters = json_new_object();
    json_object *names = json_object_object_get(results->metadata, "parameters");
    size_t count =
        json_object_is_type(names, json_type_array) ? json_object_array_length(names) : 0;
    bool named =
        count && json_object_is_type(json_object_array_get_idx(names, 0), json_type_string);
    for (size_t i = 0; i < (named ? count : COUNT_OF(usual)); i++)
        take_parameter(parameters, run,
                       named ? json_object_get_string(json_object_array_get_idx(names, i))
                             : usual[i]);
    return parameters;
}

const struct fixture *results_counterpart(const struct results *results,
                                          const struct fixture *other)
{
    json_object *index =
        json_object_object_get(results->fixture_index, json_object_get_string(other->parameters));
    return index ? &results->fixtures.items[json_object_get_int(index)] : NULL;
}

static const struct fixture *fixture_of(struct results *results, json_object *run)
{
    struct fixture wanted = {.parameters = parameters_of(results, run)};
    const struct fixture *known = results_counterpart(results, &wanted);
    if (known) {
        json_object_put(wanted.parameters);
        return known;
    }
    json_put_number(results->fixture_index, json_object_get_string(wanted.parameters),
                    results->fixtures.count);
    array_push(&results->fixtures,
               {wanted.parameters, describe_fixture(wanted.parameters), json_new_object()});
    return array_last(&results->fixtures);
}

/* Null, or what is wrong with it. */
static const char *check_run(json_object *run)
{
    json_object *phases = json_object_object_get(run, "phases");
    if (!json_object_is_type(json_object_object_get(run, "iteration"), json_type_int))
        return "a run needs a whole number as its \"iteration\"; is this a second file's metadata?";
    if (!json_object_get_string_len(json_object_object_get(run, "output_sha256")))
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

static const char *add_line(struct results *results, json_object *line)
{
    if (!results->metadata) {
        results->metadata = line;
        if (results_are_ours(results) &&
            json_object_get_int64(json_object_object_get(line, "schema")) > RESULTS_SCHEMA)
            return "a newer heapsake wrote this: upgrade to read it";
        return check_run(line) ? NULL : "the first line must be the metadata, but this is a run";
    }
    const char *problem = check_run(json_put(results->runs, NULL, line));
    if (problem)
        return problem;
    json_object *runs = fixture_of(results, line)->runs;
    const char *iteration = json_object_get_string(json_object_object_get(line, "iteration"));
    if (json_object_object_get(runs, iteration))
        return "an earlier run has the same parameters and iteration; the metadata's "
               "\"parameters\" "
               "must list the keys that tell runs apart";
    json_put(runs, iteration, json_object_get(line));
    return NULL;
}

int results_read(struct results *results, const char *path, struct error *error)
{
    *results = (struct results){path, .runs = must_exist(json_object_new_array()),
                                .fixture_index = json_new_object()};
    AUTO_FREE char *text = text_file_read(path, FILE_BYTES_MAX, error);
    if (!text)
        return -1;
    char *cursor = text, *line;
    for (size_t number = 1; (line = text_file_line(&cursor)); number++) {
        if (*line != '{')
            continue;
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
