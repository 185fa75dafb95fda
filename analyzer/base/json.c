#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

json_object *json_put(json_object *parent, const char *key, json_object *value)
{
    int result =
        key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value);
    must_exist(result == 0 ? parent : NULL);
    return value;
}

json_object *json_new_object(void)
{
    return must_exist(json_object_new_object());
}

json_object *json_new_array(void)
{
    return must_exist(json_object_new_array());
}

json_object *json_new_decimal(long double number)
{
    if (number == floorl(number))
        return must_exist(number < 0 ? json_object_new_int64((int64_t)number)
                                     : json_object_new_uint64((uint64_t)number));
    AUTO_FREE char *text = format_string("%.6Lf", number);
    for (char *last = text + strlen(text) - 1; *last == '0' && last[-1] != '.';)
        *last-- = '\0';
    return must_exist(json_object_new_double_s(strtod(text, NULL), text));
}

json_object *json_put_object(json_object *parent, const char *key)
{
    return json_put(parent, key, json_new_object());
}

json_object *json_child(json_object *parent, const char *key)
{
    return json_object_object_get(parent, key) ?: json_put_object(parent, key);
}

long double json_number(json_object *value)
{
    if (!json_object_is_type(value, json_type_int))
        return json_object_get_double(value);
    int64_t number = json_object_get_int64(value);
    return number < 0 ? (long double)number : (long double)json_object_get_uint64(value);
}

json_object *json_put_array(json_object *parent, const char *key)
{
    return json_put(parent, key, json_new_array());
}

json_object *json_child_array(json_object *parent, const char *key)
{
    return json_object_object_get(parent, key) ?: json_put_array(parent, key);
}

void json_put_number(json_object *parent, const char *key, uint64_t number)
{
    json_put(parent, key, must_exist(json_object_new_uint64(number)));
}

void json_put_signed(json_object *parent, const char *key, int64_t number)
{
    json_put(parent, key, must_exist(json_object_new_int64(number)));
}

void json_put_bool(json_object *parent, const char *key, bool value)
{
    json_put(parent, key, must_exist(json_object_new_boolean(value)));
}

void json_put_text(json_object *parent, const char *key, const char *text)
{
    json_put(parent, key, text ? must_exist(json_object_new_string(text)) : NULL);
}

const char *json_spelled(json_object *value, bool indented)
{
    return must_exist((void *)json_object_to_json_string_ext(
        value, JSON_C_TO_STRING_NOSLASHESCAPE |
                   (indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0)));
}

static void print_as(json_object *value, const char *text)
{
    json_object_set_serializer(value, json_object_userdata_to_json_string, must_exist(strdup(text)),
                               json_object_free_userdata);
}

json_object *json_sealed(json_object *value)
{
    json_object *sealed = must_exist(json_object_new_boolean(false));
    print_as(sealed, json_spelled(value, false));
    json_object_put(value);
    return sealed;
}

void json_keep_on_one_line(json_object *value)
{
    print_as(value, must_exist((void *)json_object_to_json_string_ext(
                        value, JSON_C_TO_STRING_NOSLASHESCAPE | JSON_C_TO_STRING_SPACED)));
}

/* Finds the characters that json-c does not escape: C1 controls, and marks that reorder text. */
static unsigned terminal_control_at(const unsigned char *at)
{
    if (at[0] == 0xc2)
        return at[1] >= 0x80 && at[1] <= 0x9f ? at[1] : 0;
    unsigned code =
        (at[1] & 0xfe) == 0x80 && at[2] >= 0x80 ? 0x2000 | (at[1] & 1) << 6 | (at[2] & 0x3f) : 0;
    return text_reorders(code) ? code : 0;
}

size_t json_printed_size(json_object *value)
{
    const char *text = json_spelled(value, false);
    size_t size = strlen(text);
    for (const char *at = text; (at = strpbrk(at, "\xc2\xe2")); at++) {
        unsigned code = terminal_control_at((const unsigned char *)at);
        if (code)
            size += strlen("\\uNNNN") - (code < 0x800 ? 2 : 3);
    }
    return size;
}

static void print_text(FILE *out, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "\xc2\xe2")); at++) {
        unsigned code = terminal_control_at((const unsigned char *)at);
        if (code) {
            fwrite(text, 1, at - text, out);
            fprintf(out, "\\u%04x", code);
            text = at + (code < 0x800 ? 2 : 3);
        }
    }
    fputs(text, out);
}

/* Where json_print is writing. json-c gives a serializer no context but the value's own. */
static _Thread_local FILE *printing_to;

static int spell_stream(json_object *value, struct printbuf *text, int level, int flags)
{
    struct json_stream *stream = json_object_get_userdata(value);
    bool indented = flags & JSON_C_TO_STRING_PRETTY;
    const char *line = indented ? "\n" : "";
    char before = '[';
    for (json_object *item; (item = stream->next(stream)); before = ',') {
        int result = sprintbuf(text, "%c%s%*s%s", before, line, indented ? 2 * level + 2 : 0, "",
                               json_spelled(item, false));
        json_object_put(item);
        if (result < 0)
            return result;
        if (printing_to) {
            print_text(printing_to, text->buf);
            printbuf_reset(text);
        }
    }
    return sprintbuf(text, "%s%*s]", line, indented ? 2 * level : 0, "");
}

static void release_stream(json_object *value, void *stream)
{
    (void)value;
    ((struct json_stream *)stream)->release(stream);
}

void json_put_stream(json_object *parent, const char *key, struct json_stream *stream)
{
    json_object_set_serializer(json_put_array(parent, key), spell_stream, stream, release_stream);
}

void json_print(FILE *out, json_object *value, bool indented)
{
    printing_to = out;
    print_text(out, json_spelled(value, indented));
    printing_to = NULL;
    fputc('\n', out);
    json_object_put(value);
}
