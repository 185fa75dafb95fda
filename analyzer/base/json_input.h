/* Reads a JSON file that a person wrote, and says exactly what is wrong with it. The first error is
 * kept, and every later call does nothing, so a reader need only check `failed` at the end. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/spelling.h"

enum {
    JSON_FILE_BYTES_MAX = 16 << 20
};

struct json_input {
    const char *path;
    struct error *error;
    bool failed;
};

/* A place in the file, such as phases.load.max. It need not have a value: see `present`. */
struct json_at {
    struct json_input *input;
    const struct json_at *parent;
    const char *key; /* or null, in an array */
    size_t index;
    bool present;
    json_object *value;
    struct lh_entry *entry;
};

/* Parses one value that starts on line `line` of a file. Comments are allowed, and a key that is
 * given twice is not. Null on failure. */
json_object *json_parse(const char *text, const char *path, size_t line, struct error *error);

/* The whole file, which must be an object. Its `value` is the caller's to free. */
struct json_at json_input_open(struct json_input *input);

void json_wrong(const struct json_at *at, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void json_unknown_key(const struct json_at *at, const struct spelling *known);

/* True if there is a value of this type. One of another type is an error. */
bool json_is(const struct json_at *at, json_type type);

/* The same for an object, in which a key that is not among these is an error. */
#define JSON_HAS_KEYS(at, ...) json_has_keys(at, (const char *const[]){__VA_ARGS__, NULL})
bool json_has_keys(const struct json_at *at, const char *const *keys);

struct json_at json_member(const struct json_at *object, const char *key);

/* These give null, false or `fallback` if there is no value. A text lasts as long as its value. */
const char *json_text(struct json_at at);
bool json_flag(struct json_at at);
uint64_t json_count(struct json_at at, uint64_t fallback);
uint64_t json_size(struct json_at at, uint64_t fallback); /* also takes "64KiB" */

struct json_at json_first(const struct json_at *parent, json_type type);
void json_next(struct json_at *at);

/* Runs over the members of an object or the items of an array, whichever `type` says it must be. */
#define JSON_EACH(item, parent, type) \
    for (struct json_at item##_parent = (parent), \
                        item = json_first(&item##_parent, type); /* NOLINT: a declaration */ \
         (item).present; json_next(&(item)))
