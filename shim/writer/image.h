/* This process image's file in the spool, and the state that says whether events go to it. No
 * descriptor is kept: the file is opened by its absolute path whenever it must grow. Its mappings
 * are not inherited, so a child can never write into its parent's trace. */
#pragma once

#include "base/sys.h"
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

/* Points to spool_shared.solo or, if that could not be mapped, to a private word that stays 0. */
extern _Atomic uint64_t *solo_lane;
extern bool solo_is_shared;

/* Creates the file. Returns 0 or a negative errno. The caller fills in only the facts of a fork. */
int image_create(struct image_facts facts);

/* Extends the file and maps the new part. On failure, ends recording and returns null. */
void *image_extend(size_t size, uint64_t *offset);

/* Ends recording for good, so that the trace is an exact prefix of the run. Stores the errno. */
void image_lose(int error);

/* False in a vfork child, which shares its parent's memory and so its image. */
bool image_is_own(void);

static inline void tracing_switch(int from, int to)
{
    atomic_compare_exchange_strong(&tracing.state, &from, to);
}
