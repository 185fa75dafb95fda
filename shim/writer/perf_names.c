#include "writer/perf_names.h"

#include <string.h>

#include "base/text.h"

#define PYTHON_PREFIX "py::"

/* What V8 puts before a JavaScript function, in one version or another. */
static const char *const v8_prefixes[] = {
    "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};

/* Both a function's name and its file's may have spaces, so the file is known by how it starts. */
static const char *const v8_file_starts[] = {" /", " file://", " node:"};

bool perf_name_is_pythons(const char *name)
{
    return text_skip(&name, PYTHON_PREFIX);
}

/* "py::FUNCTION:FILE" */
static bool split_python(const char *name, struct frame_names *names)
{
    const char *colon = text_skip(&name, PYTHON_PREFIX) ? strchr(name, ':') : NULL;
    if (colon)
        *names = (struct frame_names){name, colon + 1, colon - name, strlen(colon + 1), 0};
    return colon;
}

/* Where the ":NUMBER" that a text ends with starts, or null. */
static char *last_number(const char *start, char *end)
{
    char *digit = end;
    while (digit > start && digit[-1] >= '0' && digit[-1] <= '9')
        digit--;
    return digit > start && digit < end && digit[-1] == ':' ? digit - 1 : NULL;
}

/* Turns the URL of an ES module into its path. Returns the new end. */
static char *decode_url(char *file, char *end)
{
    const char *in = file;
    if (!text_skip(&in, "file://"))
        return end;
    for (; in < end; in++) {
        bool escape = *in == '%' && end - in > 2 && text_digit(in[1]) > 0 && text_digit(in[2]) >= 0;
        *file++ = (char)(escape ? text_digit(in[1]) * 16 + text_digit(in[2]) : *in);
        in += escape ? 2 : 0;
    }
    return file;
}

/* "JS:*FUNCTION FILE:LINE:COLUMN", in which node 18 has no column. The mark before the function is
 * its tier, and is left out. */
static bool split_v8(char *name, struct frame_names *names)
{
    const char *function = name;
    for (size_t i = 0; i < COUNT_OF(v8_prefixes) && function == name; i++)
        text_skip(&function, v8_prefixes[i]);
    char *last = function == name ? NULL : last_number(function, strchr(name, '\0'));
    char *line = last ? last_number(function, last) ?: last : NULL;
    char *space = line ? memrchr(function, ' ', line - function) : NULL;
    if (!space)
        return false;
    for (size_t i = 0; i < COUNT_OF(v8_file_starts); i++) {
        char *start = strstr(function, v8_file_starts[i]);
        space = start && start < space ? start : space;
    }
    function += strspn(function, "~^+*'");
    const char *digits = line + 1;
    uint32_t number = text_get_number(&digits, 10);
    size_t file_size = decode_url(space + 1, line) - (space + 1);
    *names = (struct frame_names){function, space + 1, space - function, file_size,
                                  file_size ? number : 0};
    if (!names->function_size) {
        names->function = "(anonymous)";
        names->function_size = strlen(names->function);
    }
    return true;
}

struct frame_names perf_name_split(char *name)
{
    struct frame_names names = {.function = name, .function_size = strlen(name)};
    if (!split_python(name, &names))
        split_v8(name, &names);
    return names;
}
