#include "base/text_file.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/text.h"
#include "base/units.h"

char *text_file_read(const char *path, size_t limit, struct error *error)
{
    struct stat status;
    FILE *file = fopen(path, "re");
    if (!file || fstat(fileno(file), &status) != 0) {
        fail(error, "cannot open %s: %m", path);
        return NULL;
    }
    ARRAY(char) text = {0};
    char buffer[1 << 14];
    size_t size = status.st_size;
    for (size_t got; size <= limit && (got = fread(buffer, 1, sizeof buffer, file));
         size = text.count)
        array_append(&text, buffer, got);
    array_append(&text, "\n", sizeof "\n");

    int result = 0;
    if (ferror(file))
        result = fail(error, "cannot read %s: %m", path);
    else if (size > limit)
        result = fail(error, "%s is too large: the limit is %s", path, human_bytes(limit).text);
    else if (strlen(text.items) + 1 != text.count)
        result = fail(error, "%s has NUL bytes: if it is text, save it as UTF-8, not UTF-16", path);
    fclose(file);
    if (result < 0)
        array_free(&text);
    else if (starts_with(text.items, BYTE_ORDER_MARK))
        memmove(text.items, text.items + strlen(BYTE_ORDER_MARK),
                text.count - strlen(BYTE_ORDER_MARK));
    return text.items;
}

char *text_file_line(char **cursor)
{
    char *line = *cursor, *end = line + strcspn(line, "\r\n");
    if (!*end)
        return NULL;
    *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    *end = '\0';
    return line;
}

char *find_line(const char *path, const char *text)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    bool found = false;
    for (size_t size = 0; file && !found && getline(&line, &size, file) > 0;)
        found = strstr(line, text);
    if (file)
        fclose(file);
    if (!found)
        free(line);
    return found ? line : NULL;
}
