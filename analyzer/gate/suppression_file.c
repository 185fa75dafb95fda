/* Reads LeakSanitizer's suppressions: lines of leak:PATTERN. A comment just above is the reason. */
#include <stdio.h>

#include "base/text_file.h"
#include "gate/policy.h"

enum {
    FILE_BYTES_MAX = 16 << 20,
    REASON_BYTES_MAX = 4096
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
    char reason[REASON_BYTES_MAX + 1] = "";
    bool in_comment = false;
    char *cursor = text, *line;
    for (size_t number = 1; (line = text_file_line(&cursor)); number++) {
        line = trim(line);
        if (!*line || *line == '#') {
            line = trim(line + strspn(line, "#"));
            size_t length = in_comment && *line ? strlen(reason) : 0;
            snprintf(reason + length, sizeof reason - length, "%s%s", length ? " " : "", line);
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
        if (policy->suppressions.count >= SUPPRESSIONS_MAX)
            return fail(error, "%s:%zu: there are too many suppressions: the limit is %d", path,
                        number, SUPPRESSIONS_MAX);
        array_push(&policy->suppressions,
                   {names_keep(&policy->texts, pattern), .max_bytes = UINT64_MAX,
                    .reason = *reason ? names_keep(&policy->texts, reason) : NULL,
                    .source = names_format(&policy->texts, "%s:%zu", path, number)});
    }
    return 0;
}
