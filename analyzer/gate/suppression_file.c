/* Reads suppressions in LeakSanitizer's format, lines of leak:PATTERN, and in valgrind's, entries
 * in braces. A comment just above one is its reason. */
#include <stdio.h>

#include "base/text.h"
#include "base/text_file.h"
#include "gate/policy.h"

enum {
    FILE_BYTES_MAX = 16 << 20,
    REASON_BYTES_MAX = 4096,
    FRAMES_MAX = 500 /* as in valgrind */
};

#define PREFIX "leak:"
#define KINDS_PREFIX "match-leak-kinds:"

struct reader {
    struct policy *policy;
    const char *source;
    struct error *error;
    char *cursor;
    size_t number; /* of the line that was read last */
    char reason[REASON_BYTES_MAX + 1];
};

#define wrong(reader, format, ...) \
    fail((reader)->error, "%s:%zu: " format, (reader)->source, (reader)->number, ##__VA_ARGS__)

/* What follows the prefix, in any letter case; or null. */
static char *after(char *line, const char *prefix)
{
    return strncasecmp(line, prefix, strlen(prefix)) == 0 ? text_trim(line + strlen(prefix)) : NULL;
}

/* The next that is not blank or a comment, or null at the end. Comments go to the reason. */
static char *next_line(struct reader *reader)
{
    char *line;
    for (bool in_comment = false; (line = text_file_line(&reader->cursor)); in_comment = true) {
        reader->number++;
        line = text_trim(line);
        if (*line && *line != '#')
            break;
        line = text_trim(line + strspn(line, "#"));
        size_t length = in_comment && *line ? strlen(reader->reason) : 0;
        snprintf(reader->reason + length, sizeof reader->reason - length, "%s%s", length ? " " : "",
                 line);
    }
    return line;
}

static struct suppression begin_here(const struct reader *reader)
{
    struct names *texts = &reader->policy->texts;
    return (struct suppression){
        .max_bytes = UINT64_MAX,
        .reason = *reader->reason ? names_keep(texts, reader->reason) : NULL,
        .source = names_format(texts, "%s:%zu", reader->source, reader->number)};
}

static int add(const struct reader *reader, struct suppression suppression)
{
    if (reader->policy->suppressions.count >= SUPPRESSIONS_MAX)
        return wrong(reader, "there are too many suppressions: the limit is %d", SUPPRESSIONS_MAX);
    array_push(&reader->policy->suppressions, suppression);
    return 0;
}

static int read_pattern(const struct reader *reader, const char *pattern)
{
    if (!*pattern)
        return wrong(reader, "an empty pattern would hide every leak");
    struct suppression suppression = begin_here(reader);
    suppression.anywhere = names_keep(&reader->policy->texts, pattern);
    return add(reader, suppression);
}

/* What valgrind calls possibly lost or still reachable is no leak here. */
static int read_kinds(const struct reader *reader, char *kinds, struct suppression *suppression)
{
    suppression->spares_direct = suppression->spares_indirect = true;
    for (char *kind; (kind = strsep(&kinds, ","));) {
        kind = text_trim(kind);
        bool is_all = !strcasecmp(kind, "all");
        if (is_all || !strcasecmp(kind, "definite"))
            suppression->spares_direct = false;
        if (is_all || !strcasecmp(kind, "indirect"))
            suppression->spares_indirect = false;
        if (!is_all && strcasecmp(kind, "definite") != 0 && strcasecmp(kind, "indirect") != 0 &&
            strcasecmp(kind, "possible") != 0 && strcasecmp(kind, "reachable") != 0 &&
            strcasecmp(kind, "none") != 0)
            return wrong(reader,
                         "a kind of leak is definite, indirect, possible, reachable, all or none, "
                         "not \"%.100s\"",
                         kind);
    }
    return 0;
}

/* A line such as "Memcheck:Leak", or "Memcheck,Addrcheck:Leak". */
static bool is_about_leaks(char *line)
{
    char *colon = strchr(line, ':');
    return colon && !strcasecmp(text_trim(colon + 1), "Leak") && strcasestr(line, "Memcheck");
}

/* Appends a frame's line, with its prefix in lower case. */
static int read_frame(const struct reader *reader, char *line, FILE *frames)
{
    static const char *const prefixes[] = {"fun:", "obj:", "src:"};
    if (strcmp(line, "...") == 0)
        return fprintf(frames, "...\n");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (after(line, prefixes[i]))
            return fprintf(frames, "%s%s\n", prefixes[i], after(line, prefixes[i]));
    return wrong(reader, "a frame is fun:NAME, obj:PATH, src:FILE or ..., not \"%.100s\"", line);
}

/* Reads the lines after an entry's kind, up to its closing brace. Returns how many frames say
 * something. With no `frames`, the entry is another tool's or error's, and is passed over. */
static int read_body(struct reader *reader, struct suppression *suppression, FILE *frames)
{
    int count = 0, named = 0;
    for (char *line; (line = next_line(reader)) && strcmp(line, "{") != 0;) {
        if (strcmp(line, "}") == 0)
            return named;
        if (!frames)
            continue;
        if (++count > FRAMES_MAX)
            return wrong(reader, "an entry has too many frames: the limit is %d", FRAMES_MAX);
        char *kinds = after(line, KINDS_PREFIX);
        if ((kinds ? read_kinds(reader, kinds, suppression) : read_frame(reader, line, frames)) < 0)
            return -1;
        named += !kinds && strcmp(line, "...") != 0;
    }
    return fail(reader->error, "%s: this entry has no closing }", suppression->source);
}

static int read_entry(struct reader *reader)
{
    struct suppression suppression = begin_here(reader);
    char *name = next_line(reader), *kind = name ? next_line(reader) : NULL;
    if (!kind || !strchr(kind, ':') || after(kind, "fun:") || after(kind, "obj:"))
        return fail(
            reader->error,
            "%s: an entry starts with a line for its name, and then one such as Memcheck:Leak",
            suppression.source);
    if (!is_about_leaks(kind))
        return read_body(reader, &suppression, NULL);

    AUTO_FREE char *frames = NULL;
    size_t size;
    FILE *out = must_exist(open_memstream(&frames, &size));
    int named = read_body(reader, &suppression, out);
    fclose(out);
    if (named <= 0)
        return named
                   ?: fail(reader->error, "%s: an entry with no frame would hide every leak",
                           suppression.source);
    suppression.name = names_keep(&reader->policy->texts, name);
    suppression.frames = names_keep(&reader->policy->texts, frames);
    return suppression.spares_direct && suppression.spares_indirect ? 0 : add(reader, suppression);
}

int policy_parse_suppressions(struct policy *policy, char *text, const char *source,
                              struct error *error)
{
    struct reader reader = {policy, source, error, .cursor = text};
    for (char *line; (line = next_line(&reader));) {
        const char *pattern = after(line, PREFIX);
        if (!pattern && strcmp(line, "{") != 0)
            return wrong(&reader,
                         "a line must be leak:PATTERN, a # comment, or the { of an entry of "
                         "valgrind's, not \"%s\"",
                         line);
        if ((pattern ? read_pattern(&reader, pattern) : read_entry(&reader)) < 0)
            return -1;
        if (!pattern)
            *reader.reason = '\0';
    }
    return 0;
}

int policy_read_suppressions(struct policy *policy, const char *path, struct error *error)
{
    AUTO_FREE char *text = text_file_read(path, FILE_BYTES_MAX, error);
    return text ? policy_parse_suppressions(policy, text, path, error) : -1;
}
