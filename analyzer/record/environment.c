#include "record/environment.h"

#include <iconv.h>
#include <inttypes.h>
#include <libgen.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <unistd.h>

#include "base/spelling.h"
#include "base/text_file.h"
#include "config.h"
#include "format/path_pattern.h"
#include "format/spool.h"

#define SHIM_NAME "libheapsake.so"

#ifndef MIMALLOC_LIBRARY
#define MIMALLOC_LIBRARY NULL
#endif
#ifndef JEMALLOC_LIBRARY
#define JEMALLOC_LIBRARY NULL
#endif

/* The kernel's limit on one string of the environment. */
enum {
    VARIABLE_BYTES_MAX = 128 << 10
};

static const struct allocator {
    const char *name, *library, *package;
} allocators[] = {
    {"system", "", ""},
    {"mimalloc", MIMALLOC_LIBRARY, "libmimalloc-dev"},
    {"jemalloc", JEMALLOC_LIBRARY, "libjemalloc-dev"},
};

enum stamp_clock environment_clock(void)
{
    const char *choice = getenv(VARIABLE_CLOCK);
    if (choice && *choice)
        return strcmp(choice, "cycles") == 0 ? STAMP_CYCLES : STAMP_MONOTONIC;
    AUTO_FREE char *source = find_line(CLOCK_SOURCE_FILE, "");
    return source && !strcmp(source, CLOCK_SOURCE_CYCLES) ? STAMP_CYCLES : STAMP_MONOTONIC;
}

/* Beside the command in a build tree; else where `make install` put it, wherever that was moved. */
char *environment_find_shim(struct error *error)
{
    AUTO_FREE char *command = realpath("/proc/self/exe", NULL);
    if (!command) {
        fail(error, "cannot find out where heapsake is installed: /proc/self/exe: %m");
        return NULL;
    }
    const char *folder = dirname(command);
    static const char *const places[] = {".", BINDIR_TO_LIBDIR};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *candidate = format_string("%s/%s/" SHIM_NAME, folder, places[i]);
        char *path = realpath(candidate, NULL);
        if (path)
            return path;
    }
    fail(error, "cannot find " SHIM_NAME " in %s or in %s/" BINDIR_TO_LIBDIR ": reinstall heapsake",
         folder, folder);
    return NULL;
}

/* Returns an absolute path, since a child may start in another folder. */
static char *allocator_at(const char *path, struct error *error)
{
    char *whole = realpath(path, NULL);
    if (!whole)
        fail(error, "cannot read the allocator %s: %m", path);
    else if (strpbrk(whole, ":; "))
        fail(error, "the loader cannot preload %s: move it to a path with no space, : or ;", whole);
    else
        return whole;
    free(whole);
    return NULL;
}

static char *find_allocator(const char *name, struct error *error)
{
    if (name && strchr(name, '/'))
        return allocator_at(name, error);
    struct spelling spelling = {.word = name ? name : "system"};
    for (const struct allocator *row = allocators; row < allocators + COUNT_OF(allocators); row++) {
        spelling_offer(&spelling, row->name);
        if (strcasecmp(row->name, spelling.word) != 0)
            continue;
        if (!row->library)
            fail(error, "this heapsake was built without %s: install %s and build it again",
                 row->name, row->package);
        else if (*row->library && access(row->library, R_OK) != 0)
            fail(error, "cannot read %s: %m; install %s", row->library, row->package);
        else
            return format_string("%s", row->library);
        return NULL;
    }
    fail(error,
         "there is no allocator \"%s\": choose system, mimalloc or jemalloc, or give a library's "
         "path%s",
         name, spelling_hint(&spelling, "").text);
    return NULL;
}

static void prepend(word_list *variables, const char *name, const char *value)
{
    const char *old = getenv(name);
    array_push(variables,
               format_string("%s=%s%s%s", name, value, old && *old ? ":" : "", old ? old : ""));
}

int environment_add_preload(const struct record_options *options, word_list *variables,
                            struct error *error)
{
    /* Otherwise GLib before 2.76 keeps small objects in its own slabs, where a leak looks held. */
    if (record_options_scan(options) && !options->sample_bytes)
        prepend(variables, "G_SLICE", "always-malloc");
    AUTO_FREE char *library = find_allocator(options->allocator, error);
    AUTO_FREE char *shim = library ? environment_find_shim(error) : NULL;
    if (!shim)
        return -1;
    if (strpbrk(shim, ":;"))
        return fail(error, "the loader cannot preload %s: move it to a path with no : or ;", shim);
    /* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
    bool by_search = strchr(shim, ' ');
    AUTO_FREE char *preload =
        format_string("%s%s%s", by_search ? SHIM_NAME : shim, *library ? ":" : "", library);
    prepend(variables, "LD_PRELOAD", preload);
    if (by_search)
        prepend(variables, "LD_LIBRARY_PATH", dirname(shim));
    return 0;
}

/* Passes on our number of seccomp filters. The shim's audit forks only if there are no more. */
static void add_filter_count(word_list *variables)
{
    static const char key[] = "Seccomp_filters:";
    AUTO_FREE char *line = find_line("/proc/self/status", key);
    unsigned long count = line ? strtoul(line + strlen(key), NULL, 10) : 0;
    if (count)
        array_push(variables, format_string(VARIABLE_FILTERS "=%lu", count));
}

/* A sentinel's bytes, read from an option in any of its forms. */
struct pattern {
    char bytes[SENTINEL_BYTES_MAX + sizeof BYTE_ORDER_MARK "\r\n"];
    size_t size; /* past SENTINEL_BYTES_MAX if it is too long */
};

static int from_text(struct pattern *pattern, const char *text, struct error *error)
{
    (void)error;
    pattern->size = strnlen(text, sizeof pattern->bytes);
    memcpy(pattern->bytes, text, pattern->size);
    return 0;
}

static int from_hex(struct pattern *pattern, const char *text, struct error *error)
{
    pattern->size = sizeof pattern->bytes;
    if (strlen(text) / 3 <= SENTINEL_BYTES_MAX &&
        !OPENSSL_hexstr2buf_ex((unsigned char *)pattern->bytes, sizeof pattern->bytes,
                               &pattern->size, text + (strncasecmp(text, "0x", 2) ? 0 : 2),
                               strchr(text, ':') ? ':' : ' '))
        return fail(
            error,
            "a sentinel in hex is up to %d pairs of digits, such as 00c0ffee, not \"%.100s\"",
            SENTINEL_BYTES_MAX, text);
    return 0;
}

/* Drops a byte-order mark and final newlines. If they were meant, the rest still matches. */
static int from_file(struct pattern *pattern, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    pattern->size = file ? fread(pattern->bytes, 1, sizeof pattern->bytes, file) : 0;
    int result =
        !file || ferror(file) ? fail(error, "cannot read the sentinel in %s: %m", path) : 0;
    if (file)
        fclose(file);
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (pattern->size == sizeof pattern->bytes)
        return result;
    if (pattern->size >= mark && memcmp(pattern->bytes, BYTE_ORDER_MARK, mark) == 0)
        memmove(pattern->bytes, pattern->bytes + mark, pattern->size -= mark);
    while (pattern->size &&
           (pattern->bytes[pattern->size - 1] == '\n' || pattern->bytes[pattern->size - 1] == '\r'))
        pattern->size--;
    return result;
}

static int from_utf16(struct pattern *pattern, const char *text, struct error *error)
{
    char *in = (char *)text, *out = pattern->bytes;
    size_t left = strlen(text), room = sizeof pattern->bytes;
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    if ((intptr_t)converter == -1)
        return fail(error, "cannot convert to UTF-16: %m");
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    pattern->size = out - pattern->bytes;
    return left && pattern->size <= SENTINEL_BYTES_MAX
               ? fail(error, "the sentinel \"%.100s\" is not valid UTF-8", text)
               : 0;
}

static const struct form {
    const char *syntax;
    int (*readers[2])(struct pattern *, const char *, struct error *);
} forms[] = {
    [SENTINEL_TEXT] = {"NAME=TEXT, such as token=SECRET:", {from_text}},
    [SENTINEL_HEX] = {"NAME=HEX, such as key=00c0ffee", {from_hex}},
    [SENTINEL_FILE] = {"NAME=FILE", {from_file}},
    [SENTINEL_UTF16] = {"NAME=TEXT, such as token=SECRET:", {from_text, from_utf16}},
};

/* Every byte is escaped, or the program's environment and each copy of it would be a hit. */
static void put_escaped(FILE *out, const char *bytes, size_t size, char end)
{
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%%%02x", (unsigned char)bytes[i]);
    fputc(end, out);
}

static int put_sentinel(FILE *out, const struct sentinel_option *option, size_t *count,
                        struct error *error)
{
    const struct form *form = &forms[option->form];
    const char *equals = strchr(option->text, '=');
    if (!equals || equals == option->text || !equals[1])
        return fail(error, "a sentinel is %s, not \"%s\"", form->syntax, option->text);
    int name_size = (int)(equals - option->text);
    for (size_t i = 0; i < COUNT_OF(form->readers) && form->readers[i]; i++) {
        struct pattern pattern;
        if (form->readers[i](&pattern, equals + 1, error) < 0)
            return -1;
        if (name_size > NAME_BYTES_MAX || pattern.size > SENTINEL_BYTES_MAX)
            return fail(error, "a sentinel's name can have %d bytes, and its text %d",
                        NAME_BYTES_MAX, SENTINEL_BYTES_MAX);
        if (!pattern.size)
            return fail(error, "the sentinel %.*s is empty", name_size, option->text);
        if (!*pattern.bytes && !memcmp(pattern.bytes, pattern.bytes + 1, pattern.size - 1))
            return fail(error, "the sentinel %.*s has no byte but zeros, which are everywhere",
                        name_size, option->text);
        if (++*count > SENTINELS_MAX)
            return fail(error, "a process can have %d sentinels", SENTINELS_MAX);
        put_escaped(out, option->text, name_size, '=');
        put_escaped(out, pattern.bytes, pattern.size, ',');
    }
    return 0;
}

static int add_sentinels(word_list *variables, const struct record_options *options,
                         struct error *error)
{
    char *variable;
    size_t size, count = 0;
    int result = 0;
    FILE *out = must_exist(open_memstream(&variable, &size));
    fputs(VARIABLE_SENTINELS "=", out);
    ARRAY_EACH (option, &options->sentinels)
        result = result ?: put_sentinel(out, option, &count, error);
    fclose(out);
    array_push(variables, variable);
    if (result == 0 && size >= VARIABLE_BYTES_MAX)
        result = fail(error, "the sentinels that are given as options can have 42 KiB in all");
    return result;
}

static int add_owner_rules(word_list *variables, const struct record_options *options,
                           struct error *error)
{
    if (options->no_stacks)
        return fail(error, "--owner-of needs stacks, so it cannot go with --no-stacks");
    if (options->owner_rules.count > OWNER_RULES_MAX)
        return fail(error, "--owner-of can be given %d times", OWNER_RULES_MAX);
    char *variable;
    size_t size;
    FILE *out = must_exist(open_memstream(&variable, &size));
    fputs(VARIABLE_OWNER_OF "=", out);
    ARRAY_EACH (rule, &options->owner_rules)
        fprintf(out, "%s\n", *rule);
    fclose(out);
    array_push(variables, variable);
    return size < VARIABLE_BYTES_MAX
               ? 0
               : fail(error, "the values of --owner-of can have 127 KiB in all");
}

/* A value of 0 is left out. */
static void add_number(word_list *variables, const char *name, uint64_t value)
{
    if (value)
        array_push(variables, format_string("%s=%" PRIu64, name, value));
}

int environment_build(const struct record_options *options, const char *spool, word_list *variables,
                      struct error *error)
{
    array_push(variables, format_string(VARIABLE_OUTPUT "=%s", spool));
    array_push(variables,
               format_string(VARIABLE_CLOCK "=%s",
                             environment_clock() == STAMP_CYCLES ? "cycles" : "monotonic"));
    add_filter_count(variables);
    /* A sampled run takes marks in place of checkpoints, but cannot follow the heap's size. */
    bool scan = options->scan || (options->sample_bytes ? options->checkpoint_growth_percent ||
                                                              options->checkpoint_above_bytes ||
                                                              options->checkpoint_auto
                                                        : record_options_take_checkpoints(options));
    bool scans = scan || options->sentinels.count;
    if (options->sample_bytes && scans)
        return fail(error, "a scan needs every block, so it cannot go with --sample; "
                           "--checkpoint-every can, and then takes marks for `heapsake diff`");
    if (options->max_bytes || getenv(VARIABLE_CAPPED))
        array_push(variables, format_string(VARIABLE_CAPPED "=%d", options->max_bytes > 0));
    if (options->path_labels)
        array_push(variables, format_string(VARIABLE_PATH_LABELS "=%s", options->path_labels));
    if (options->sets_pythonmalloc && !getenv("PYTHONMALLOC")) {
        array_push(variables, format_string("PYTHONMALLOC=malloc"));
        add_number(variables, VARIABLE_SET_PYTHONMALLOC, 1);
    }
    add_number(variables, VARIABLE_SAMPLE, options->sample_bytes);
    add_number(variables, VARIABLE_NO_STACKS, options->no_stacks);
    add_number(variables, VARIABLE_SCAN, scan);
    add_number(variables, VARIABLE_UNALIGNED_POINTERS, options->unaligned_pointers);
    add_number(variables, VARIABLE_CHECKPOINT_GROWTH, options->checkpoint_growth_percent);
    add_number(variables, VARIABLE_CHECKPOINT_ABOVE, options->checkpoint_above_bytes);
    add_number(variables, VARIABLE_CHECKPOINT_MAIN, options->checkpoint_after_main);
    add_number(variables, VARIABLE_CHECKPOINT_AUTO, options->checkpoint_auto);
    if (options->sentinels.count && add_sentinels(variables, options, error) < 0)
        return -1;
    return options->owner_rules.count ? add_owner_rules(variables, options, error) : 0;
}
