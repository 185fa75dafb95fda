/* This process image's file in the spool, and the state that says whether events go to it. No
 * descriptor is kept: whenever the file must grow, it is opened by its absolute path, or failing
 * that by the broker. Its mappings are not inherited, so a child can never write into its parent's
 * trace. */
#pragma once

#include "base/host.h"
#include "format/spool.h"

enum tracing_state {
    TRACING_UNSTARTED, /* also in a new child: the kernel zeroes this page on any fork */
    TRACING_ON,
    TRACING_PAUSED, /* hooks must wait, as while a checkpoint stops the threads */
    TRACING_OFF,    /* nothing is recorded, or nothing more */
};

extern struct tracing {
    _Alignas(PAGE_BYTES_MAX) _Atomic int state;
} tracing;

extern struct spool_control *control;

/* The run's shared page or, if that could not be mapped, a private one that allows no solo lane. */
extern struct spool_shared *shared_page;

/* Creates the file. Returns 0 or a negative errno. The caller fills in only the facts of a fork. */
int image_create(struct image_facts facts);

/* For an attached process, once tracing is off and no thread is in a hook: unmaps the file, which
 * tells `attach` that the image has ended. A forked child never had that mapping. */
void image_close(bool is_forked);

/* Extends the file and maps the new part, once `record` allows it. On failure, ends recording and
 * returns null. */
void *image_extend(size_t size, uint64_t *offset);

/* A program may have dropped the variable from its environment. Then the first allowance tells. */
static inline bool image_is_capped(void)
{
    return host.capped || control->size_allowed;
}

/* Under --max-size, a lane that has no room waits for `record`, with a zeroed one of these. */
struct patience {
    uint32_t heartbeat;
    uint64_t pause_ns, silent_ns;
};

/* Sleeps for a moment. If `record` is dead or stopped, or refuses, it ends recording instead and
 * returns false. */
bool image_wait(struct patience *patience);

/* Whether the file could be extended by this much without a wait. */
static inline bool image_has_spare(size_t size)
{
    return control->size + size <= control->size_allowed;
}

/* Ends recording for good, so that the trace is an exact prefix of the run. Stores the errno. */
void image_lose(int error);

/* False in a vfork child, which shares its parent's memory and so its image. */
bool image_is_own(void);

static inline void tracing_switch(int from, int to)
{
    atomic_compare_exchange_strong(&tracing.state, &from, to);
}
