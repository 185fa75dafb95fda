#include "base/json_input.h"

#include <math.h>

#include "base/array.h"
#include "base/json_text.h"
#include "base/map.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/units.h"
#include "format/hash.h"

enum {
    DEPTH_MAX = 32,
    EXCERPT_BYTES = 20
};

static size_t count_lines(const char *start, const char *end)
{
    size_t count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

/* Hashes the decoded key, since escapes give one key many spellings. */
static uint64_t hash_key(const char *object, const char *token)
{
    CLEANUP(json_release)
    json_object *key = json_span_value((struct json_span){token, json_end_of_token(token)});
    return hash_text((uintptr_t)object, json_object_get_string(key));
}

/* json-c keeps the last of two equal keys, which would silently drop a rule. `text` is valid. */
static const char *find_repeated_key(const char *text)
{
    struct map seen = {0};
    ARRAY(const char *) objects = {0};
    const char *string = text, *repeated = NULL;
    for (const char *token = text; *token && !repeated; token = json_end_of_token(token)) {
        if (*token == '"' || *token == '\'') {
            string = token;
        } else if (*token == '{') {
            array_push(&objects, token);
        } else if (*token == '}' && objects.count) {
            objects.count--;
        } else if (*token == ':' && objects.count) {
            repeated =
                (*map_slot(&seen, hash_key(*array_last(&objects), string)))++ ? string : NULL;
        }
    }
    map_free(&seen);
    array_free(&objects);
    return repeated;
}

json_object *json_parse(const char *text, const char *path, size_t line, struct error *error)
{
    json_tokener *tokener = must_exist(json_tokener_new_ex(DEPTH_MAX));
    json_object *value = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    const char *end = text + MIN(json_tokener_get_parse_end(tokener), strlen(text));
    json_tokener_free(tokener);

    const char *repeated = value && !*end ? find_repeated_key(text) : NULL;
    if (value && !*end && !repeated)
        return value;
    json_object_put(value);
    line += count_lines(text, repeated ?: end - (!*end && end > text));
    if (repeated)
        fail(error, "%s:%zu: the key %.*s is given twice in one object", path, line,
             (int)(json_end_of_token(repeated) - repeated), repeated);
    else if (problem == json_tokener_error_depth)
        fail(error, "%s:%zu: this is nested too deeply: the limit is %d levels", path, line,
             DEPTH_MAX);
    else if (*end)
        fail(error, "%s:%zu: this is not valid JSON: %s, at: %.*s", path, line,
             problem == json_tokener_success ? "something follows the end of the value"
                                             : json_tokener_error_desc(problem),
             (int)MIN(strcspn(end, "\r\n"), EXCERPT_BYTES), end);
    else if (problem == json_tokener_success)
        fail(error, "%s:%zu: this must be an object, in { }, not null", path, line);
    else
        fail(error, "%s:%zu: this is not valid JSON: it ends too soon", path, line);
    return NULL;
}

/* An escaped NUL would cut a name or a size short, and change its meaning. */
static const char *find_escaped_nul(const char *text)
{
    for (const char *token = text, *end; *token; token = end) {
        end = json_end_of_token(token);
        if (*token != '"' && *token != '\'')
            continue;
        for (const char *at = token; at < end; at += *at == '\\' ? 2 : 1)
            if (starts_with(at, "\\u0000"))
                return at;
    }
    return NULL;
}

struct json_at json_input_open(struct json_input *input)
{
    AUTO_FREE char *text = text_file_read(input->path, JSON_FILE_BYTES_MAX, input->error);
    const char *nul = text ? find_escaped_nul(text) : NULL;
    struct json_at at = {.input = input};
    if (text && !text[strspn(text, " \t\r\n")])
        fail(input->error, "%s is empty", input->path);
    else if (nul)
        fail(input->error, "%s:%zu: a text cannot have \\u0000 in it", input->path,
             1 + count_lines(text, nul));
    else if (text)
        at.value = json_parse(text, input->path, 1, input->error);
    at.present = at.value;
    input->failed = !at.value;
    json_is(&at, json_type_object);
    return at;
}

static char *describe_place(const struct json_at *at)
{
    if (!at->parent)
        return format_string("%s", "");
    AUTO_FREE char *outer = describe_place(at->parent);
    return at->key ? format_string("%s%s%s", outer, *outer ? "." : "", at->key)
                   : format_string("%s[%zu]", outer, at->index);
}

void json_wrong(const struct json_at *at, const char *format, ...)
{
    if (at->input->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *problem = vformat_string(format, arguments);
    va_end(arguments);
    AUTO_FREE char *place = describe_place(at);
    fail(at->input->error, "%s: %s%s%s", at->input->path, place, *place ? ": " : "", problem);
    at->input->failed = true;
}

void json_unknown_key(const struct json_at *at, const struct spelling *known)
{
    json_wrong(at, "there is no key \"%s\" here; the nearest is \"%s\"", known->word,
               known->nearest);
}

bool json_is(const struct json_at *at, json_type type)
{
    static const char *const wanted[] = {[json_type_boolean] = "true or false",
                                         [json_type_object] = "an object, in { }",
                                         [json_type_array] = "a list, in [ ]",
                                         [json_type_string] = "a text, in quotes"};
    if (at->present && !json_object_is_type(at->value, type))
        json_wrong(at, "this must be %s", wanted[type]);
    return at->present && !at->input->failed;
}

bool json_has_keys(const struct json_at *at, const char *const *keys)
{
    JSON_EACH (member, *at, json_type_object) {
        struct spelling known = {.word = member.key};
        for (const char *const *key = keys; *key; key++)
            spelling_offer(&known, *key);
        if (!known.nearest || strcmp(known.nearest, member.key) != 0)
            json_unknown_key(&member, &known);
    }
    return at->present && !at->input->failed;
}

struct json_at json_member(const struct json_at *object, const char *key)
{
    struct json_at member = {object->input, object, .key = key};
    member.present = json_object_object_get_ex(object->value, key, &member.value);
    return member;
}

const char *json_text(struct json_at at)
{
    return json_is(&at, json_type_string) ? json_object_get_string(at.value) : NULL;
}

bool json_flag(struct json_at at)
{
    return json_is(&at, json_type_boolean) && json_object_get_boolean(at.value);
}

static uint64_t read_number(const struct json_at *at, bool (*parse)(const char *, uint64_t *),
                            const char *wanted)
{
    uint64_t number = 0;
    double real =
        json_object_is_type(at->value, json_type_double) ? json_object_get_double(at->value) : -1;
    if (real >= 0 && real < 0x1p63 && real == floor(real))
        return (uint64_t)real;
    const char *text = json_object_get_string(at->value) ?: "null";
    /* json-c clamps a number that is too large to UINT64_MAX. */
    if (!parse(text, &number) || number == UINT64_MAX)
        json_wrong(at, "this must be %s, not %s", wanted, text);
    return number;
}

uint64_t json_count(struct json_at at, uint64_t fallback)
{
    return at.present ? read_number(&at, parse_count, "a whole number") : fallback;
}

uint64_t json_size(struct json_at at, uint64_t fallback)
{
    return at.present ? read_number(&at, parse_size, "a size, such as 4096 or \"64KiB\"")
                      : fallback;
}

static void settle(struct json_at *at)
{
    json_object *parent = at->parent->value;
    if (json_object_is_type(parent, json_type_array)) {
        at->present = at->index < json_object_array_length(parent);
        at->value = json_object_array_get_idx(parent, at->index);
    } else if ((at->present = at->entry)) {
        at->key = lh_entry_k(at->entry);
        at->value = lh_entry_v(at->entry);
    }
    at->present &= !at->input->failed;
}

struct json_at json_first(const struct json_at *parent, json_type type)
{
    struct json_at at = {parent->input, .parent = parent};
    if (json_is(parent, type)) {
        at.entry = json_first_member(parent->value);
        settle(&at);
    }
    return at;
}

void json_next(struct json_at *at)
{
    at->index++;
    at->entry = at->entry ? at->entry->next : NULL;
    settle(at);
}
