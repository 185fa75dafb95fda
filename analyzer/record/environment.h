/* What to record and how, and the variables that pass this to the shim. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/error.h"
#include "format/clock.h"
#include "trace/shortening.h"

enum sentinel_form {
    SENTINEL_TEXT,
    SENTINEL_HEX,
    SENTINEL_FILE,
    SENTINEL_UTF16
};

struct sentinel_option {
    const char *text; /* NAME=... */
    enum sentinel_form form;
};

struct record_options {
    const char *output;
    const char *path_labels; /* as format/path_pattern.h makes them, or null */
    const char *allocator;   /* a name or a library's path; null is the program's own */
    bool scan, no_stacks, unaligned_pointers;
    bool sets_pythonmalloc; /* unless the user has */
    uint64_t sample_bytes;  /* or 0 */
    ARRAY(struct sentinel_option) sentinels;
    ARRAY(const char *) owner_rules;
    uint64_t checkpoint_interval_ns, checkpoint_growth_percent, checkpoint_above_bytes; /* or 0 */
    bool checkpoint_after_main, checkpoint_auto;
    /* Unless it is 0, the cap on the trace and its spool. It needs the two functions. */
    uint64_t max_bytes;
    shortener *shorten;
    void (*on_stop)(const char *message);
    char **command;
};

static inline void record_options_free(struct record_options *options)
{
    array_free(&options->sentinels);
    array_free(&options->owner_rules);
}

/* Whether an option asks for checkpoints before the one at exit. */
static inline bool record_options_take_checkpoints(const struct record_options *options)
{
    return options->checkpoint_interval_ns || options->checkpoint_growth_percent ||
           options->checkpoint_above_bytes || options->checkpoint_after_main ||
           options->checkpoint_auto;
}

static inline bool record_options_scan(const struct record_options *options)
{
    return options->scan || options->sentinels.count || record_options_take_checkpoints(options);
}

/* The best clock for stamps on this machine, unless HEAPSAKE_CLOCK chooses one. */
enum stamp_clock environment_clock(void);

/* The shim's absolute path, which the caller frees; or null. */
char *environment_find_shim(struct error *error);

/* Adds the shim's variables, as NAME=VALUE. `spool` is an absolute path. */
int environment_build(const struct record_options *options, const char *spool, word_list *variables,
                      struct error *error);

/* Adds those that make a new program load it. They are to be set over our own. */
int environment_add_preload(const struct record_options *options, word_list *variables,
                            struct error *error);
