/* Keeps a recording within --max-size. The cap is shared by the spool and two files: the trace, and
 * the shorter one that a thread prepares while the trace goes on growing. That one starts with a
 * keyframe, and takes the trace's place by a rename, so there is a readable trace at every moment.
 */
#pragma once

#include <pthread.h>

#include "record/environment.h"
#include "trace/shortening.h"

#define CAP_NEXT_SUFFIX ".heapsake-next"

enum {
    CAP_BYTES_MIN = 1 << 20
};

struct cap {
    const struct record_options *options;
    uint64_t spool_bytes, file_bytes; /* the shares of the spool, and of each file */
    uint64_t head_bytes;              /* of the trace, up to the end of its keyframe */
    bool waits_until_full;            /* since the keyframe did not fit beside the latest events */

    /* The shorter file that is being made. */
    pthread_t thread;
    bool is_shortening;
    _Atomic bool is_ready;
    int trace_fd, result;
    char *next_place;
    struct shortening request;
    uint64_t next_head_bytes;

    struct error why_stopped;
};

struct store;

void cap_start(struct cap *cap, const struct record_options *options);

/* Starts on a shorter file if it is time to, and puts one that is ready in place. */
void cap_poll(struct store *store);

/* Waits until the trace has room for this many more bytes. If it never will, this fails, and
 * `why_stopped` says why. So does the next, which gives some of the files' share to the spool. */
int cap_make_room(struct store *store, size_t bytes);
int cap_widen_spool(struct store *store);
bool cap_can_widen_spool(const struct cap *cap);

/* Gives up on a shorter file that is being made. */
void cap_finish(struct cap *cap);
