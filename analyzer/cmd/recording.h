/* What the commands that run a program share: its options, and what to say of how it went. */
#pragma once

#include "cmd/command.h"
#include "record/recorder.h"

#define RECORD_OPTIONS \
    {"allocator", required_argument, NULL, 'A'}, {"scan", no_argument, NULL, 'S'}, \
    { \
        "sentinel", required_argument, NULL, 'M' \
    }

#define RECORD_OPTIONS_HELP \
    "  --allocator NAME      system (the program's own, the default), mimalloc or jemalloc\n" \
    "  --scan                search memory at exit for leaks; a call to heapsake_sentinel,\n" \
    "                        heapsake_root or heapsake_checkpoint also turns this on\n" \
    "  --sentinel NAME=TEXT  also search for this text; may be repeated\n"

/* Takes one of those, or -o. False if the option is another. */
bool take_record_option(struct record_options *options, int option);

/* Says on stderr why the trace is incomplete, if that is known without reading it. */
void warn_of_recording(const struct record_options *options, const struct recording *recording);
