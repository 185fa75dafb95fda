/* Reads LeakSanitizer's suppressions: lines of leak:PATTERN. A comment just above is the reason. */
#include "base/text_file.h"
#include "gate/policy.h"

enum {
    FILE_BYTES_MAX = 16 << 20
};

#define PREFIX "leak:"

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
        *--end = '\0';
    return text;
}

int policy_read_suppressions(struct policy *policy, const char *path, struct error *error)
{
    AUTO_FREE char *text = text_file_read(path, FILE_BYTES_MAX, error);
    if (!text)
        return -1;
    const char *reason = NULL;
    bool in_comment = false;
    char *cursor = text, *line;
    for (size_t number = 1; (line = text_file_line(&cursor)); number++) {
        line = trim(line);
        if (!*line || *line == '#') {
            line = trim(line + strspn(line, "#"));
            const char *start = in_comment ? reason : NULL;
            reason =
                *line ? names_format(&policy->texts, "%s%s%s", start ?: "", start ? " " : "", line)
                      : NULL;
            in_comment = true;
            continue;
        }
        in_comment = false;
        if (strncasecmp(line, PREFIX, strlen(PREFIX)) != 0)
            return fail(error, "%s:%zu: a line must be leak:PATTERN or a # comment, not \"%s\"",
                        path, number, line);
        const char *pattern = trim(line + strlen(PREFIX));
        if (!*pattern)
            return fail(error, "%s:%zu: an empty pattern would hide every leak", path, number);
        array_push(&policy->suppressions,
                   {names_keep(&policy->texts, pattern), .max_bytes = UINT64_MAX, .reason = reason,
                    .source = names_format(&policy->texts, "%s:%zu", path, number)});
    }
    return 0;
}
