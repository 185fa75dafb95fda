#include "base/json_text.h"

#include "base/text.h"

#define SPACES " \t\r\n"

const char *json_end_of_token(const char *token)
{
    const char *end = token + 1;
    if (*token == '"' || *token == '\'') {
        while (*end && *end != *token)
            end += *end == '\\' && end[1] ? 2 : 1;
        return end + (*end != '\0');
    }
    if (starts_with(token, "//"))
        return strchrnul(token, '\n');
    const char *close = starts_with(token, "/*") ? strstr(token + 2, "*/") : NULL;
    return close ? close + 2 : end;
}

/* Passes over comments and these characters. */
static const char *skip(const char *at, const char *characters)
{
    while (*at && (*at == '/' || strchr(characters, *at)))
        at = json_end_of_token(at);
    return at;
}

static struct json_span value_at(const char *start)
{
    if (!*start || !strchr("{[\"'", *start))
        return (struct json_span){start, start + strcspn(start, ",}]/" SPACES)};
    const char *end = start;
    size_t depth = 0;
    do {
        depth += (*end == '{' || *end == '[') - (*end == '}' || *end == ']');
        end = json_end_of_token(end);
    } while (depth && *end);
    return (struct json_span){start, end};
}

struct json_span json_span_of(const char *text)
{
    return value_at(skip(text, SPACES));
}

json_object *json_span_value(struct json_span span)
{
    AUTO_FREE char *text = must_exist(strndup(span.start ?: "", span.end - span.start));
    return json_tokener_parse(text);
}

bool json_next_member(struct json_span object, struct json_text_member *member)
{
    if (!object.start || *object.start != '{')
        return false;
    const char *key = skip(member->value.end ?: object.start + 1, "," SPACES);
    if (*key != '"' && *key != '\'')
        return false;
    member->key = value_at(key);
    member->value = value_at(skip(member->key.end, ":" SPACES));
    return true;
}

struct json_span json_find_member(struct json_span object, const char *key)
{
    for (struct json_text_member member = {0}; json_next_member(object, &member);) {
        CLEANUP(json_release) json_object *name = json_span_value(member.key);
        if (strcmp(json_object_get_string(name) ?: "", key) == 0)
            return member.value;
    }
    return (struct json_span){0};
}

static void add_edit(json_edits *edits, struct json_span span, char *text)
{
    array_push(edits, {span, text, edits->count});
}

bool json_edit_replace(json_edits *edits, struct json_span value, json_object *replacement)
{
    const char *text = json_spelled(replacement, false);
    bool differs =
        strlen(text) != (size_t)(value.end - value.start) || !starts_with(value.start, text);
    if (differs)
        add_edit(edits, value, format_string("%s", text));
    return differs;
}

void json_edit_append(json_edits *edits, struct json_span object, json_object *members, int depth)
{
    struct json_text_member last = {0};
    while (json_next_member(object, &last)) {
    }
    if (!json_first_member(members))
        return;
    if (last.value.end && *skip(last.value.end, SPACES) != ',')
        add_edit(edits, (struct json_span){last.value.end, last.value.end}, format_string(","));

    /* After any comments, and before the white space that leads up to the brace. */
    const char *close = object.end - 1, *place = close;
    while (strchr(SPACES, place[-1]))
        place--;
    const char *newline = strstr(object.start, "\r\n") ? "\r\n" : "\n";
    JSON_MEMBERS (member, members) {
        CLEANUP(json_release) json_object *key = must_exist(json_object_new_string(member->k));
        AUTO_FREE char *lines =
            format_string("%s: %s%s", json_spelled(key, false),
                          json_spelled(lh_entry_v(member), true), member->next ? "," : "");
        for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
            add_edit(edits, (struct json_span){place, place},
                     format_string("%s%*s%s", newline, 2 * depth, "", line));
    }
}

static int by_place(const void *first, const void *second)
{
    const struct json_edit *a = first, *b = second;
    return COMPARE(a->span.start, b->span.start) ?: COMPARE(a->serial, b->serial);
}

void json_edits_write(json_edits *edits, const char *text, FILE *out)
{
    array_sort(edits, by_place);
    ARRAY_EACH (edit, edits) {
        fwrite(text, 1, edit->span.start - text, out);
        fputs(edit->text, out);
        text = edit->span.end;
        free(edit->text);
    }
    fputs(text, out);
    array_free(edits);
}
