/* Shared by the commands that run a program: the recording options, and starting it. */
#pragma once

#include "cmd/command.h"
#include "gate/policy.h"
#include "record/recorder.h"

#define DEFAULT_TRACE "heapsake.trace"

/* `seen` may be null. It is set if any of these options is given. */
/* clang-format off */
#define RECORD_OPTIONS(wanted, seen) \
    {"output", 'o', .text = &(wanted)->output, .given = (seen)}, \
    RECORD_OPTIONS_BUT_OUTPUT(wanted, seen)

#define RECORD_OPTIONS_BUT_OUTPUT(wanted, seen) \
    {"allocator", .text = &(wanted)->allocator, .given = (seen)}, \
    {"max-size", .take = take_max_size, .into = (wanted), .given = (seen)}, \
    {"no-stacks", .flag = &(wanted)->no_stacks, .given = (seen)}, \
    {"owner-of", .take = take_owner_rule, .into = (wanted), .given = (seen)}, \
    {"sample", .take = take_sample, .into = &(wanted)->sample_bytes, .given = (seen)}, \
    {"scan", .flag = &(wanted)->scan, .given = (seen)}, \
    {"unaligned-pointers", .take = take_unaligned, .into = (wanted), .no_value = true, \
     .given = (seen)}, \
    {"checkpoint-every", .duration_ns = &(wanted)->checkpoint_interval_ns, .given = (seen)}, \
    {"checkpoint-on-growth", .take = take_growth, .into = &(wanted)->checkpoint_growth_percent, \
     .given = (seen)}, \
    {"checkpoint-above", .take = take_threshold, .into = &(wanted)->checkpoint_above_bytes, \
     .given = (seen)}, \
    {"checkpoint-after-main", .flag = &(wanted)->checkpoint_after_main, .given = (seen)}, \
    {"checkpoint-auto", .flag = &(wanted)->checkpoint_auto, .given = (seen)}, \
    SENTINEL_OPTION("sentinel", SENTINEL_TEXT, wanted, seen), \
    SENTINEL_OPTION("sentinel-hex", SENTINEL_HEX, wanted, seen), \
    SENTINEL_OPTION("sentinel-file", SENTINEL_FILE, wanted, seen), \
    SENTINEL_OPTION("sentinel-utf16", SENTINEL_UTF16, wanted, seen)

#define SENTINEL_OPTION(name, form, wanted, seen) \
    {name, .take = take_sentinel, .into = (wanted), .which = (form), .given = (seen)}
/* clang-format on */

#define RECORD_OPTIONS_HELP \
    "  --allocator system|mimalloc|jemalloc\n" \
    "                        what to run the program on; system, the default, is its own;\n" \
    "                        or the path of a library, such as tcmalloc's\n" \
    "  --max-size SIZE       use at most this much disk, such as 256MiB: drop the oldest " \
    "events,\n" \
    "                        and keep the totals, peaks, call sites and live blocks\n" \
    "  --no-stacks           leave out call sites, which costs least; every other figure is " \
    "exact\n" \
    "  --owner-of NAME=PATTERN\n" \
    "                        give a block that has no owner to NAME, if this is the pattern " \
    "that\n" \
    "                        matches its innermost frame; may be repeated. `module` or `folder`\n" \
    "                        alone makes each library, or each source folder, an owner\n" \
    "  --sample BYTES        record about one block in so many bytes, such as 512KiB, and " \
    "estimate;\n" \
    "                        a checkpoint then scans nothing, and is a mark for `heapsake diff`\n" \
    "  --scan                search memory at exit for leaks; a call to heapsake_sentinel,\n" \
    "                        heapsake_root or heapsake_checkpoint also turns this on\n" \
    "  --unaligned-pointers  scan, and take pointers at any byte, as packed structs have them\n" \
    "  --checkpoint-every TIME     also search it this often, such as 30s or 500ms\n" \
    "  --checkpoint-on-growth PERCENT\n" \
    "                              also whenever the heap has grown by this much, from 1 MiB on\n" \
    "  --checkpoint-above SIZE     also when the heap first passes this size, such as 512MiB\n" \
    "  --checkpoint-after-main     also as main returns or exit is called, before any " \
    "destructor\n" \
    "  --checkpoint-auto           also at the moments that explain chooses, in a tenth of the " \
    "run\n" \
    "  --sentinel NAME=TEXT        also search for this text; may be repeated, as may these:\n" \
    "  --sentinel-hex NAME=HEX     for these bytes\n" \
    "  --sentinel-file NAME=FILE   for the bytes in a file\n" \
    "  --sentinel-utf16 NAME=TEXT  for this text, both as UTF-8 and as UTF-16\n"

void take_sample(const struct command_option *option);
void take_max_size(const struct command_option *option);
void take_owner_rule(const struct command_option *option);
void take_growth(const struct command_option *option);
void take_threshold(const struct command_option *option);
void take_unaligned(const struct command_option *option);
void take_sentinel(const struct command_option *option);

/* What follows the first --, or null. `*argc` then counts only what comes before. */
char **split_off_command(int *argc, char **argv);

/* For a command that takes either, once its options are parsed: gives up if they are mixed. */
void require_trace_or_command(const struct record_options *options, bool has_record_options,
                              int argc);

/* Records a command, or gives up. If our own stdout `is_taken`, the command's goes to stderr. */
const char *record_or_give_up(const struct record_options *options, bool is_taken);

/* Turns on what the policy's rules need. */
void record_options_add_policy(struct record_options *options, const struct policy *policy);

/* Records a command whose stdout is `output`. Also fails if the trace is no longer at its path. */
int record_with_output(const struct record_options *options, int output,
                       struct recording *recording, struct error *error);

/* Says on stderr what went wrong with the trace's file, or with its spool. */
void warn_of_storing(const char *trace, const struct recording *recording);
