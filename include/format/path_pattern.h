/* Fills in {host}, {pid} and {env:NAME} in a trace's path, alike for -o and for HEAPSAKE_OUTPUT.
 * Any other braces are part of the name, and {{host}} is the text {host}. The shim uses this
 * before libc has started, so nothing here allocates or reads `environ`. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <string.h>

/* The labels that tell the traces of one pattern apart: a line of KEY=VALUE for each. */
#define VARIABLE_PATH_LABELS "HEAPSAKE_PATH_LABELS"
#define PATH_LABEL_PREFIX "heapsake."

enum {
    PATH_VARIABLES_MAX = 6,
    PATH_LABELS_MAX = PATH_VARIABLES_MAX + 2, /* with "host" and "trace" */
    PATH_LABELS_BYTES = PATH_LABELS_MAX * (sizeof PATH_LABEL_PREFIX + 2 * (size_t)(NAME_MAX + 1))
};

struct path_values {
    const char *host, *pid;
    char *const *environment;
};

struct filled_path {
    char path[PATH_MAX];
    char labels[PATH_LABELS_BYTES]; /* empty if it has no placeholder */
    /* After a failure: the part of the pattern that is at fault, and why. */
    const char *part, *problem;
    size_t part_size;
};

/* The size of the placeholder that a text starts with, or 0. */
static inline size_t placeholder_size(const char *text)
{
    if (!strncmp(text, "{host}", strlen("{host}")) || !strncmp(text, "{pid}", strlen("{pid}")))
        return strcspn(text, "}") + 1;
    if (strncmp(text, "{env:", strlen("{env:")) != 0)
        return 0;
    size_t end = 1 + strcspn(text + 1, "{}/=\n");
    return text[end] == '}' && end > strlen("{env:") && end <= NAME_MAX ? end + 1 : 0;
}

/* Null if it is a variable that is not set. */
static inline const char *placeholder_value(const char *text, size_t size,
                                            const struct path_values *values)
{
    if (text[1] != 'e')
        return text[1] == 'h' ? values->host : values->pid;
    const char *name = text + strlen("{env:");
    size -= strlen("{env:}");
    for (char *const *entry = values->environment; *entry; entry++)
        if (!strncmp(*entry, name, size) && (*entry)[size] == '=')
            return *entry + size + 1;
    return NULL;
}

/* Why it may not go in a file's name, or null. With only dots, it could make up "..". */
static inline const char *path_value_problem(const char *value)
{
    if (!value || !*value)
        return "it is not set, or is empty";
    for (const char *at = value; *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ')
            return "its value has a slash or a control character";
    return !value[strspn(value, ".")] ? "its value is nothing but dots"
           : strlen(value) > NAME_MAX ? "its value is too long for a file's name"
                                      : NULL;
}

static inline void path_add_label(struct filled_path *filled, const char *key, size_t key_size,
                                  const char *value, size_t size)
{
    char *end = stpcpy(filled->labels + strlen(filled->labels), PATH_LABEL_PREFIX);
    end = stpcpy(mempcpy(end, key, key_size), "=");
    stpcpy(mempcpy(end, value, size < NAME_MAX ? size : NAME_MAX), "\n");
}

static inline void path_add_own_labels(struct filled_path *filled, const char *machine)
{
    const char *name = filled->path;
    for (const char *at = name; *at; at++)
        name = at[0] == '/' && at[1] && at[1] != '/' ? at + 1 : name;
    path_add_label(filled, "host", strlen("host"), machine, strcspn(machine, "\n"));
    path_add_label(filled, "trace", strlen("trace"), name, strcspn(name, "/\n"));
}

/* Returns false if it sets `problem`. */
static inline bool path_fill(struct filled_path *filled, const char *pattern,
                             const struct path_values *values)
{
    char *out = filled->path;
    unsigned placeholders = 0, variables = 0;
    filled->labels[0] = '\0';
    filled->problem = NULL;
    for (const char *at = pattern; *at; at += filled->part_size) {
        size_t size = placeholder_size(at), quoted = *at == '{' ? placeholder_size(at + 1) : 0;
        bool is_quoted = quoted && at[quoted + 1] == '}';
        const char *text = size ? placeholder_value(at, size, values) : at + is_quoted;
        bool is_variable = size && at[1] == 'e';
        filled->part = at;
        filled->part_size = is_quoted ? quoted + 2 : size ?: 1;
        filled->problem = size ? path_value_problem(text) : NULL;
        if (is_variable && ++variables > PATH_VARIABLES_MAX)
            filled->problem = "a path can have six variables";
        if (filled->problem)
            return false;
        size_t length = size ? strlen(text) : is_quoted ? quoted : 1;
        if (length >= (size_t)(filled->path + sizeof filled->path - out)) {
            filled->problem = "the path is too long";
            return false;
        }
        out = mempcpy(out, text, length);
        placeholders += size != 0;
        if (is_variable)
            path_add_label(filled, at + strlen("{env:"), size - strlen("{env:}"), text, length);
    }
    *out = '\0';
    if (placeholders)
        path_add_own_labels(filled, values->host);
    return true;
}
