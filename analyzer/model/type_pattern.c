#include "model/type_pattern.h"

#include <ctype.h>

#include "base/short_name.h"
#include "base/text.h"

#define ELLIPSIS "…"

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

/* Without keywords and elided scopes, and with a space only between two words. */
static char *normalize(const char *text)
{
    static const char *const keywords[] = {"struct", "class", "union", "enum", "const", "volatile"};
    char *result = allocate(strlen(text) + 1, 1), *out = result;
    while (*text) {
        text += starts_with(text, ELLIPSIS "::") ? strlen(ELLIPSIS "::") : 0;
        size_t length = 0;
        while (is_letter(text[length]))
            length++;
        bool dropped = *text == ' ';
        for (size_t i = 0; i < COUNT_OF(keywords); i++)
            dropped |= strlen(keywords[i]) == length && starts_with(text, keywords[i]);
        if (!dropped && length && out > result && is_letter(out[-1]))
            *out++ = ' ';
        length = length ?: *text != '\0';
        out = dropped ? out : mempcpy(out, text, length);
        text += length;
    }
    return result;
}

/* The first of `stops` that is in no brackets, or the bracket that closes this part, or the end. */
static const char *find_outside_brackets(const char *text, const char *stops)
{
    for (size_t depth = 0; *text && (depth || !strchr(stops, *text)); text++) {
        if (text[0] == '-' && text[1] == '>')
            text++;
        else if (strchr("<([{", *text))
            depth++;
        else if (strchr(">)]}", *text) && !depth--)
            break;
    }
    return text;
}

/* What follows the first scope of the name that starts here, or null if it has no scope. */
static const char *after_scope(const char *name)
{
    const char *end = find_outside_brackets(name, ":, *&;+");
    return starts_with(end, "::") ? end + 2 : NULL;
}

static size_t count_scopes(const char *name)
{
    size_t count = 0;
    while ((name = after_scope(name)))
        count++;
    return count;
}

/* Skips the scopes that the pattern leaves out, outer ones as well as inner ones like __cxx11. */
static const char *skip_scopes(const char *pattern, const char *name)
{
    size_t wanted = count_scopes(pattern);
    size_t length = find_outside_brackets(pattern, ":<") - pattern;
    for (size_t left = count_scopes(name); left > wanted; left--) {
        if (wanted && strncmp(pattern, name, length) == 0 && !is_letter(name[length]))
            break;
        name = after_scope(name);
    }
    return name;
}

static bool spells(const char *pattern, const char *name)
{
    for (bool starts_name = true;; starts_name = !is_letter(*name), pattern++, name++) {
        if (starts_name && *name != ':')
            name = skip_scopes(pattern, name);
        if (*name == '<' && *pattern != '<') {
            name = find_outside_brackets(name + 1, "");
            name += *name != '\0';
        }
        bool is_elided = starts_with(pattern, ELLIPSIS);
        pattern += is_elided ? strlen(ELLIPSIS) : 0;
        if (is_elided || (*name == ',' && *pattern == '>'))
            name = find_outside_brackets(name, "");
        if (*pattern != *name || !*name)
            return *pattern == *name;
    }
}

static bool matches_as_spelled(const char *pattern, const char *name)
{
    AUTO_FREE char *wanted = normalize(pattern);
    AUTO_FREE char *given = normalize(name);
    const char *start = starts_with(wanted, "::") ? wanted + strlen("::") : wanted;
    return *wanted && (strcmp(wanted, given) == 0 || spells(start, given));
}

bool type_pattern_names(const char *pattern, const char *name)
{
    AUTO_FREE char *short_name = short_type_name(name);
    return matches_as_spelled(pattern, name) || matches_as_spelled(pattern, short_name);
}

/* The T of "array of T", "starts with T" or "std::list node of T"; or else the name itself. */
static const char *subject_of(const char *name)
{
    static const char *const joints[] = {" of ", " with "};
    for (const char *at = name; *(at = find_outside_brackets(at, " ")) == ' '; at++)
        for (size_t i = 0; i < COUNT_OF(joints); i++)
            if (starts_with(at, joints[i]))
                return at + strlen(joints[i]);
    return name;
}

static const char *without_scopes(const char *name)
{
    for (const char *rest; (rest = after_scope(name));)
        name = rest;
    return name;
}

/* If a type only wraps the values that are its arguments, where those start. Else null. */
static const char *open_wrapper(const char *name)
{
    static const char *const wrappers[] = {
        "pair<",  "tuple<",  "optional<", "array<",      "Option<",      "Cell<",    "RefCell<",
        "Mutex<", "RwLock<", "OnceCell<", "UnsafeCell<", "MaybeUninit<", "OnceLock<"};
    bool is_standard = starts_with(name, "std::") || starts_with(name, "core::");
    const char *own = without_scopes(name), *inside = *name == '(' && own == name ? name + 1 : NULL;
    for (size_t i = 0; i < COUNT_OF(wrappers) && is_standard; i++)
        inside = starts_with(own, wrappers[i]) ? own + strlen(wrappers[i]) : inside;
    return inside && strlen(find_outside_brackets(inside, "")) == 1 ? inside : NULL;
}

/* The name, and each type that its block is made of, from the outermost. */
static word_list list_readings(const char *name)
{
    enum {
        READINGS_MAX = 32
    };
    word_list readings = {0};
    array_push(&readings, format_string("%s", name));
    for (size_t i = 0; i < readings.count && readings.count < READINGS_MAX; i++) {
        const char *whole = readings.items[i], *start = open_wrapper(whole);
        if (subject_of(whole) != whole)
            array_push(&readings, format_string("%s", subject_of(whole)));
        while (start && readings.count < READINGS_MAX) {
            const char *end = find_outside_brackets(start, ",");
            array_push(&readings, format_string("%.*s", (int)(end - start), start));
            start = *end == ',' ? end + 1 + (end[1] == ' ') : NULL;
        }
    }
    return readings;
}

bool type_pattern_takes(const char *pattern, const char *name)
{
    CLEANUP(word_list_free) word_list readings = list_readings(name);
    ARRAY_EACH (reading, &readings)
        if (type_pattern_names(pattern, *reading))
            return true;
    return false;
}

void type_speller_offer(struct type_speller *speller, const char *name)
{
    if ((*map_slot(&speller->seen, (uintptr_t)name))++)
        return;
    CLEANUP(word_list_free) word_list readings = list_readings(name);
    /* Of names that are equally near the first is suggested, so the simplest go first. */
    for (size_t i = readings.count; i--;) {
        AUTO_FREE char *short_name = short_type_name(readings.items[i]);
        const char *reading = names_keep(&speller->offered, short_name);
        const char *tag = starts_with(reading, "struct ") ? reading + strlen("struct ") : reading;
        spelling_offer(&speller->spelling, without_scopes(tag));
        spelling_offer(&speller->spelling, reading);
    }
}

void type_speller_free(struct type_speller *speller)
{
    names_free(&speller->offered);
    map_free(&speller->seen);
}
