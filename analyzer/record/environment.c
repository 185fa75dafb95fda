#include "record/environment.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/spelling.h"
#include "base/text_file.h"
#include "config.h"
#include "format/spool.h"

#define SHIM_NAME "libheapsake.so"

#ifndef MIMALLOC_LIBRARY
#define MIMALLOC_LIBRARY NULL
#endif
#ifndef JEMALLOC_LIBRARY
#define JEMALLOC_LIBRARY NULL
#endif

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
static char *find_shim(struct error *error)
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

static int add_preload(word_list *variables, const char *allocator, struct error *error)
{
    AUTO_FREE char *library = find_allocator(allocator, error);
    AUTO_FREE char *shim = library ? find_shim(error) : NULL;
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

int environment_build(const struct record_options *options, const char *spool, word_list *variables,
                      struct error *error)
{
    array_push(variables, format_string(VARIABLE_OUTPUT "=%s", spool));
    array_push(variables, format_string(VARIABLE_RECORDER "=1"));
    array_push(variables,
               format_string(VARIABLE_CLOCK "=%s",
                             environment_clock() == STAMP_CYCLES ? "cycles" : "monotonic"));
    add_filter_count(variables);
    bool scans = options->scan || options->checkpoint_interval_ns || options->sentinels.count;
    if (options->sample_bytes && scans)
        return fail(error, "a scan needs every block, so it cannot go with --sample");
    if (options->sample_bytes)
        array_push(variables, format_string(VARIABLE_SAMPLE "=%" PRIu64, options->sample_bytes));
    if (options->no_stacks)
        array_push(variables, format_string(VARIABLE_NO_STACKS "=1"));
    if (options->scan || options->checkpoint_interval_ns)
        array_push(variables, format_string(VARIABLE_SCAN "=1"));
    if (options->unaligned_pointers)
        array_push(variables, format_string(VARIABLE_UNALIGNED_POINTERS "=1"));
    /* Otherwise GLib before 2.76 keeps small objects in its own slabs, where a leak looks held. */
    if (scans)
        prepend(variables, "G_SLICE", "always-malloc");
    if (options->sentinels.count && !(*array_add(variables) = sentinels_variable(options, error)))
        return -1;
    return add_preload(variables, options->allocator, error);
}
