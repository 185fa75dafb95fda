#include "bench/suite.h"

#include <ctype.h>
#include <math.h>

#include "base/json_input.h"
#include "base/text.h"
#include "bench/results.h"
#include "model/figures.h"

enum {
    SUITE_SCHEMA = 1,
    PARAMETER_SETS_MAX = 10000
};

/* The length of the {name} that starts here, or 0. A shell's ${name} is none. */
static size_t placeholder_at(const char *text, const char *at)
{
    if (*at != '{' || (at > text && at[-1] == '$'))
        return 0;
    size_t length = 1;
    while (isalnum((unsigned char)at[length]) || at[length] == '_' || at[length] == '-')
        length++;
    return length > 1 && at[length] == '}' ? length + 1 : 0;
}

/* The length of the {{name}} that starts here, which stands for {name} itself, or 0. */
static size_t escape_at(const char *text, const char *at)
{
    size_t length = *at == '{' ? placeholder_at(text, at + 1) : 0;
    return length && at[length + 1] == '}' ? length + 2 : 0;
}

char *suite_fill_in(const char *text, json_object *fixture)
{
    char *filled;
    size_t size;
    FILE *out = must_exist(open_memstream(&filled, &size));
    for (const char *at = text; *at;) {
        size_t length = placeholder_at(text, at), escape = escape_at(text, at);
        AUTO_FREE char *name = length ? format_string("%.*s", (int)length - 2, at + 1) : NULL;
        CLEANUP(json_release)
        json_object *value =
            name ? results_plain_copy(json_object_object_get(fixture, name)) : NULL;
        if (escape)
            fwrite(at + 1, 1, escape - 2, out);
        else if (value)
            fputs(json_object_get_string(value), out);
        else
            fputc(*at, out);
        at += escape ?: value ? length : 1;
    }
    fclose(out);
    return filled;
}

static void check_placeholders(const struct suite *suite, const struct json_at *at)
{
    const char *text = json_text(*at) ?: "";
    json_object *fixture = suite_fixture(suite, 0);
    for (const char *next = text; *next; next += escape_at(text, next) ?: 1) {
        size_t length = placeholder_at(text, next);
        AUTO_FREE char *name = length ? format_string("%.*s", (int)length - 2, next + 1) : NULL;
        if (name && !json_object_object_get(fixture, name))
            json_wrong(at, "there is no parameter \"%s\"; for the text {%s}, write {{%s}}", name,
                       name, name);
    }
}

static json_object *read_texts(const struct suite *suite, struct json_at texts, json_type type)
{
    JSON_EACH (text, texts, type)
        check_placeholders(suite, &text);
    return texts.value;
}

/* Variables and sentinels both reach the program as NAME=TEXT. */
static void check_names(struct json_at texts)
{
    JSON_EACH (text, texts, json_type_object)
        if (!*text.key || strchr(text.key, '='))
            json_wrong(&text, "a name cannot be empty or have = in it");
}

static void check_key_is_free(const struct json_at *at, const struct figure *figures)
{
    static const char *const taken[] = {"phase", "occurrences", "sampled_peak"};
    /* These came after the first release, so a suite may have its own, which take their place. */
    static const char *const later[] = {"added_peak_bytes", "leaked_bytes",
                                        "allocations_per_iteration",
                                        "allocated_bytes_per_iteration"};
    if ((figure_named(figures, at->key) && !is_among(at->key, later, COUNT_OF(later))) ||
        results_key_is_reserved(at->key) || is_among(at->key, taken, COUNT_OF(taken)))
        json_wrong(at, "the results already have this key: choose another name");
}

static void read_parameter_set(const struct json_at *set, json_object *first)
{
    JSON_EACH (parameter, *set, json_type_object) {
        json_type type = json_object_get_type(parameter.value);
        if (parameter.index == PARAMETERS_MAX)
            json_wrong(set, "there are too many parameters: the limit is %d", PARAMETERS_MAX);
        check_key_is_free(&parameter, run_figures);
        if (type == json_type_null || type == json_type_array || type == json_type_object ||
            (type == json_type_double && !isfinite(json_object_get_double(parameter.value))))
            json_wrong(&parameter, "this must be a text, a number, true or false");
        if (!json_object_object_get(first, parameter.key))
            json_wrong(&parameter,
                       "the first set has no such parameter, and all must have the same");
    }
    if (!set->input->failed &&
        json_object_object_length(set->value) != json_object_object_length(first))
        json_wrong(set, "this lacks a parameter of the first set, and all must have the same");
}

/* A set's values in the first set's order. As in `compare`, 1 and 1.0 come out the same. */
static json_object *plain_values(json_object *set, json_object *first)
{
    json_object *values = json_new_array();
    JSON_MEMBERS (parameter, first) {
        json_object *value = results_plain_copy(json_object_object_get(set, parameter->k));
        /* json-c would spell a fraction as the file does, and 0.5 is 0.50. */
        if (json_object_is_type(value, json_type_double)) {
            json_put(values, NULL,
                     must_exist(json_object_new_double(json_object_get_double(value))));
            json_object_put(value);
        } else {
            json_put(values, NULL, value);
        }
    }
    return values;
}

static void read_parameter_sets(struct suite *suite, struct json_at sets)
{
    if (json_is(&sets, json_type_array) && !json_object_array_length(sets.value))
        json_wrong(&sets, "this must list at least one set");
    if (json_is(&sets, json_type_array) &&
        json_object_array_length(sets.value) > PARAMETER_SETS_MAX)
        json_wrong(&sets, "there are too many sets: the limit is %d", PARAMETER_SETS_MAX);
    CLEANUP(json_release) json_object *seen = json_new_object();
    JSON_EACH (set, sets, json_type_array) {
        suite->parameter_sets = sets.value;
        read_parameter_set(&set, suite_fixture(suite, 0));
        CLEANUP(json_release)
        json_object *values = plain_values(set.value, suite_fixture(suite, 0));
        json_object *earlier = json_object_object_get(seen, json_spelled(values, false));
        if (earlier)
            json_wrong(&set, "this is the same as parameters[%d]", json_object_get_int(earlier));
        json_put_number(seen, json_spelled(values, false), set.index);
    }
}

/* PATH, [PATH, ...] or {"any": [PATH, ...]}. */
static void read_formula(struct suite *suite, const struct json_at *at)
{
    if (json_object_is_type(at->value, json_type_object)) {
        struct json_at any = json_member(at, "any");
        if (JSON_HAS_KEYS(at, "any") && !json_is(&any, json_type_array))
            json_wrong(at, "this needs \"any\"");
        read_formula(suite, &any);
    } else if (json_object_is_type(at->value, json_type_array)) {
        if (!json_object_array_length(at->value))
            json_wrong(at, "this must list at least one figure");
        JSON_EACH (term, *at, json_type_array)
            if (json_text(term))
                read_formula(suite, &term);
    } else {
        const char *path = json_text(*at) ?: "";
        suite->scan |= starts_with(path, "leaks.") || starts_with(path, "checkpoints.exit.");
    }
}

static json_object *read_figures(struct suite *suite, struct json_at figures,
                                 const struct figure *built_in)
{
    JSON_EACH (figure, figures, json_type_object) {
        check_key_is_free(&figure, built_in);
        if (built_in == run_figures && json_object_object_get(suite_fixture(suite, 0), figure.key))
            json_wrong(&figure, "a parameter has this name: choose another");
        read_formula(suite, &figure);
    }
    return figures.value;
}

int suite_read(struct suite *suite, const char *path, struct error *error)
{
    struct json_input input = {path, .error = error};
    struct json_at file = json_input_open(&input);
    suite->file = file.value;
    if (!JSON_HAS_KEYS(&file, "schema", "command", "arguments", "environment", "parameters",
                       "warmup", "runs", "allocator", "scan", "sentinels", "process", "figures",
                       "phase_figures"))
        return -1;
    struct json_at schema = json_member(&file, "schema"), runs = json_member(&file, "runs");
    if (json_count(schema, SUITE_SCHEMA) != SUITE_SCHEMA)
        json_wrong(&schema, "this heapsake reads only schema %d: upgrade it", SUITE_SCHEMA);
    read_parameter_sets(suite, json_member(&file, "parameters"));
    suite->command = read_texts(suite, json_member(&file, "command"), json_type_array);
    suite->arguments = read_texts(suite, json_member(&file, "arguments"), json_type_array);
    suite->environment = read_texts(suite, json_member(&file, "environment"), json_type_object);
    check_names(json_member(&file, "environment"));
    check_names(json_member(&file, "sentinels"));
    suite->warmup = json_count(json_member(&file, "warmup"), suite->warmup);
    suite->runs = json_count(runs, suite->runs);
    if (!suite->runs)
        json_wrong(&runs, "this must be at least 1");
    suite->allocator = json_text(json_member(&file, "allocator"));
    suite->process = json_text(json_member(&file, "process"));
    suite->scan = json_flag(json_member(&file, "scan"));
    JSON_EACH (sentinel, json_member(&file, "sentinels"), json_type_object)
        array_push(&suite->sentinels,
                   format_string("%s=%s", sentinel.key, json_text(sentinel) ?: ""));
    suite->figures = read_figures(suite, json_member(&file, "figures"), run_figures);
    suite->phase_figures = read_figures(suite, json_member(&file, "phase_figures"), phase_figures);
    return input.failed ? -1 : 0;
}

void suite_free(struct suite *suite)
{
    json_object_put(suite->file);
    word_list_free(&suite->sentinels);
}

size_t suite_fixture_count(const struct suite *suite)
{
    return suite->parameter_sets ? json_object_array_length(suite->parameter_sets) : 1;
}

json_object *suite_fixture(const struct suite *suite, size_t index)
{
    return suite->parameter_sets ? json_object_array_get_idx(suite->parameter_sets, index) : NULL;
}

static void add_words(word_list *words, json_object *list, json_object *fixture)
{
    for (size_t i = 0; list && i < json_object_array_length(list); i++)
        array_push(words, suite_fill_in(json_object_get_string(json_object_array_get_idx(list, i)),
                                        fixture));
}

word_list suite_command(const struct suite *suite, char **given, json_object *fixture)
{
    word_list words = {0};
    for (char **word = given; word && *word; word++)
        array_push(&words, suite_fill_in(*word, fixture));
    if (!words.count)
        add_words(&words, suite->command, fixture);
    if (words.count)
        add_words(&words, suite->arguments, fixture);
    array_push(&words, NULL);
    return words;
}

/* Quotes a text that looks like a number or has a space, since "10" differs from 10. */
static const char *spelled_value(json_object *value)
{
    char *end;
    const char *text = json_object_get_string(value) ?: "null";
    (void)strtod(text, &end);
    return json_object_is_type(value, json_type_string) && (!*end || strchr(text, ' '))
               ? json_spelled(value, false)
               : text;
}

char *describe_fixture(json_object *fixture)
{
    char *text = format_string("%s", "");
    JSON_MEMBERS (parameter, fixture) {
        AUTO_FREE char *before = text;
        text = format_string("%s%s%s=%s", before, *before ? " " : "", (const char *)parameter->k,
                             spelled_value(lh_entry_v(parameter)));
    }
    return text;
}
