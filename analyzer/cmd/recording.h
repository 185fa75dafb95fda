/* Shared by the commands that run a program: the recording options, and warnings about the run. */
#pragma once

#include "cmd/command.h"
#include "record/recorder.h"

/* clang-format off */
#define RECORD_OPTIONS \
    {"allocator", required_argument, NULL, 'A'}, \
    {"no-stacks", no_argument, NULL, 'N'}, \
    {"sample", required_argument, NULL, 'B'}, \
    {"scan", no_argument, NULL, 'S'}, \
    {"unaligned-pointers", no_argument, NULL, 'U'}, \
    {"checkpoint-every", required_argument, NULL, 'E'}, \
    {"sentinel", required_argument, NULL, 'M'}, \
    {"sentinel-hex", required_argument, NULL, 'X'}, \
    {"sentinel-file", required_argument, NULL, 'F'}, \
    {"sentinel-utf16", required_argument, NULL, 'W'}
/* clang-format on */

#define RECORD_OPTIONS_HELP \
    "  --allocator system|mimalloc|jemalloc\n" \
    "                        what to run the program on; system, the default, is its own;\n" \
    "                        or the path of a library, such as tcmalloc's\n" \
    "  --no-stacks           leave out call sites, which costs least; every other figure is " \
    "exact\n" \
    "  --sample BYTES        record about one block in so many bytes, such as 512KiB, and " \
    "estimate\n" \
    "  --scan                search memory at exit for leaks; a call to heapsake_sentinel,\n" \
    "                        heapsake_root or heapsake_checkpoint also turns this on\n" \
    "  --unaligned-pointers  scan, and take pointers at any byte, as packed structs have them\n" \
    "  --checkpoint-every TIME     also search it this often, such as 30s or 500ms\n" \
    "  --sentinel NAME=TEXT        also search for this text; may be repeated, as may these:\n" \
    "  --sentinel-hex NAME=HEX     for these bytes\n" \
    "  --sentinel-file NAME=FILE   for the bytes in a file\n" \
    "  --sentinel-utf16 NAME=TEXT  for this text, both as UTF-8 and as UTF-16\n"

/* Handles one of RECORD_OPTIONS, or -o. False for any other option. */
bool take_record_option(struct record_options *options, int option);

/* What follows the first --, or null. `*argc` then counts only what comes before. */
char **split_off_command(int *argc, char **argv);

/* Records a command whose stdout is `output`. Also fails if the trace is no longer at its path. */
int record_with_output(const struct record_options *options, int output,
                       struct recording *recording, struct error *error);

/* Says on stderr why the trace is incomplete, if that is known without reading it. */
void warn_of_recording(const struct record_options *options, const struct recording *recording);
