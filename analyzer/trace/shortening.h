/* A request to write a keyframe for the start of a trace. `record` makes it, and the replay, which
 * is in a higher layer, serves it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The start of a message, with the cap to fill in. */
#define STOPPED_BY_CAP "recording stopped, to keep to --max-size %s: "

struct shortening {
    const char *path; /* of the trace, which may be growing */
    int fd;           /* an empty file, for the new trace's header and keyframe */
    /* The keyframe replaces the frames up to about `cut`, and none after `end`, which ends one. */
    uint64_t cut, end;
    /* Older scans and history are dropped until the file has at most the first size. It must not
     * have more than the second. */
    uint64_t wanted_bytes, most_bytes;
    size_t history;     /* about how many ended phases, threads and checkpoints stay apart */
    uint64_t max_bytes; /* the user's cap, for messages */
    _Atomic bool cancelled;

    uint64_t position; /* the result: where the frames begin that must follow the keyframe */
};

typedef int shortener(struct shortening *shortening, struct error *error);
