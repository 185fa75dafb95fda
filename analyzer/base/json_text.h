/* Finds the members of a JSON text, and changes some of them. json-c cannot: it keeps no positions,
 * and drops comments. The text must be one that json_parse accepts. */
#pragma once

#include "base/array.h"
#include "base/json.h"

struct json_span {
    const char *start, *end;
};

/* A token is a string, a comment, or any other one character. */
const char *json_end_of_token(const char *token);

/* The text's outermost value. */
struct json_span json_span_of(const char *text);

/* The caller frees it. */
json_object *json_span_value(struct json_span span);

struct json_text_member {
    struct json_span key, value;
};

/* Steps through an object's members, from a zeroed `member`. Any other value has none. */
bool json_next_member(struct json_span object, struct json_text_member *member);

/* The value of an object's member. Its start is null if there is none. */
struct json_span json_find_member(struct json_span object, const char *key);

typedef ARRAY(struct json_edit {
    struct json_span span;
    char *text;
    size_t serial;
}) json_edits;

/* Does nothing if the value is spelled so already. Returns whether it differs. */
bool json_edit_replace(json_edits *edits, struct json_span value, json_object *replacement);

/* Adds all of `members` at the end of an object, each on a line of its own at this depth. */
void json_edit_append(json_edits *edits, struct json_span object, json_object *members, int depth);

/* Writes the text with its edits, which must not overlap, and frees them. */
void json_edits_write(json_edits *edits, const char *text, FILE *out);
