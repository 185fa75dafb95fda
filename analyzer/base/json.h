/* Short wrappers of json-c's calls. With a null key, each appends to an array. */
#pragma once

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Takes over the value, and returns it. */
json_object *json_put(json_object *parent, const char *key, json_object *value);

json_object *json_put_object(json_object *parent, const char *key);
json_object *json_put_array(json_object *parent, const char *key);
void json_put_number(json_object *parent, const char *key, uint64_t number);
void json_put_signed(json_object *parent, const char *key, int64_t number);
void json_put_bool(json_object *parent, const char *key, bool value);
void json_put_text(json_object *parent, const char *key, const char *text); /* may be null */

/* An array of the texts in an ARRAY. */
#define json_put_texts(parent, key, texts) \
    ({ \
        json_object *list_ = json_put_array(parent, key); \
        for (size_t at_ = 0; at_ < (texts)->count; at_++) \
            json_put_text(list_, NULL, (texts)->items[at_]); \
    })

json_object *json_new_object(void);
json_object *json_new_array(void);

/* A whole number, or else one that is written with up to six decimals. */
json_object *json_new_decimal(long double number);

/* The object or the array under a key, which is made if there is none. */
json_object *json_child(json_object *parent, const char *key);
json_object *json_child_array(json_object *parent, const char *key);

/* The value of any JSON number. A long double holds every 64-bit integer exactly. */
long double json_number(json_object *value);

/* Runs over an object's members, each with key `k` and value `v`. Any other value has none. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define JSON_MEMBERS(item, object) \
    for (struct lh_entry *item = json_first_member(object); item; (item) = (item)->next)

/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct lh_entry *json_first_member(const json_object *value)
{
    return json_object_is_type(value, json_type_object) ? json_object_get_object(value)->head
                                                        : NULL;
}

/* Replaces a finished value with its text on one line, which takes a tenth of the memory. */
json_object *json_sealed(json_object *value);

/* An array whose items are made only as it is printed, one at a time and each on a line, so that
 * they need not all fit in memory. `next` returns null after the last, and gives at least one. Such
 * an array can be printed once, and cannot be read. */
struct json_stream {
    json_object *(*next)(struct json_stream *stream);
    void (*release)(struct json_stream *stream);
};

void json_put_stream(json_object *parent, const char *key, struct json_stream *stream);

/* Has a finished value printed on one line, even in an indented document. */
void json_keep_on_one_line(json_object *value);

/* Adds an array of `value` for each `index` below `count`. It may be long, so it is sealed. */
#define json_put_column(parent, key, index, count, value) \
    ({ \
        json_object *column_ = json_new_array(); \
        for (size_t index = 0; (index) < (count); (index)++) /* NOLINT: a declaration */ \
            json_put_number(column_, NULL, value); \
        json_put(parent, key, json_sealed(column_)); \
    })

/* The value as text, which lasts as long as the value. */
const char *json_spelled(json_object *value, bool indented);

/* The bytes that json_print writes for a value on one line, less the line's end. */
size_t json_printed_size(json_object *value);

/* Prints a value, indented or on one line, and frees it. */
void json_print(FILE *out, json_object *value, bool indented);

static inline void json_release(json_object **value)
{
    json_object_put(*value);
}
