/* Replays a trace, in one pass, into a struct run. This is the only header of the replay that other
 * folders may include: they say what they want in the options, and can observe it as it goes. */
#pragma once

#include "model/hiding.h"
#include "model/run.h"
#include "trace/reader.h"
#include "trace/shortening.h"

/* What a command wants to know at each checkpoint. It must ask beforehand, since a checkpoint's
 * graph is freed when the replay moves on. */
struct question {
    size_t top;        /* where lists are cut; 0 is nowhere */
    filter blocks;     /* if it has terms, find the chains to the blocks that it takes */
    const char *type;  /* or to those of this type, or with both, to those that pass both */
    const char *root;  /* and start them at this named root alone */
    const char *since; /* the checkpoint to compare with, in place of the one before */
    const char *until; /* the later of the two, in a sampled run: their marks are kept */
    bool freed_sites;  /* find whose freed blocks have a sentinel, which slows the replay */
    filter hidden;     /* the frames to take out of blocks' stacks, unless a mask says which */
    enum folding folding;
    enum folding kind_folding;   /* to tell alike blocks and mappings; blocks keep whole stacks */
    unsigned extras;             /* see model/checkpoint.h */
    size_t types_min;            /* how many types to list, if that is more than `top` */
    bool skips_exclusive;        /* the roots' exclusive figures, which need dominators, stay 0 */
    bool allows_killed_children; /* one that did not exit leaves no gap */
    /* Unless it is null, only the checkpoints whose stamps are its keys get a graph. */
    const struct map *graphed;
};

enum event_kind {
    /* Block events come first. */
    EVENT_ALLOCATED,
    EVENT_FREED,
    /* Live bytes that are inherited, change owner, or move between a block and its pieces. */
    EVENT_GAINED,
    EVENT_GAVE_UP,

    EVENT_TIME, /* every event before this moment has been delivered */
    EVENT_PHASE_BEGAN,
    EVENT_PHASE_ENDED,
    EVENT_CHECKPOINT,
    EVENT_COUNTER,
    EVENT_RSS,
    EVENT_PEAK,  /* of the unfiltered run; only a replay with a block mask knows it in time */
    EVENT_ENDED, /* of the process image, whose figures are now final */
};

/* An event of the trace with its meaning filled in: a free has its block's size and origin, for
 * example. Fields of other kinds are zero. Of the pointers, only `process` outlasts the call. */
struct replay_event {
    enum event_kind kind;
    const struct process *process;
    const struct image *image; /* opaque: for replay_each_block */
    void **state;              /* the observer's own, for this image; null at first */
    bool is_from_keyframe;     /* it tells of what was there, and not of something that happens */
    uint64_t stamp;
    uint64_t time_ns; /* since the run began, by the clock readings so far; it never falls */

    uint64_t address;
    struct amount amount;
    struct origin origin;
    uint64_t sample_size; /* if a sample is allocated: the size of each block that it stands for */
    uint32_t tid;
    uint32_t thread; /* its number in the process, from 1: the kernel reuses ids */
    uint32_t slot;   /* a small number that no other live block has; a checkpoint can change it */
    bool inheriting;
    bool short_lived; /* it is freed before its thread has allocated another */
    const struct phase *phase;
    const struct checkpoint *checkpoint;
    const struct counter *counter;
    uint64_t rss_bytes;
};

static inline bool is_block_event(const struct replay_event *event)
{
    return event->kind <= EVENT_GAVE_UP;
}

/* What a block event adds to the live blocks and bytes. */
static inline struct amount event_change(const struct replay_event *event)
{
    bool adds = event->kind == EVENT_ALLOCATED || event->kind == EVENT_GAINED;
    return adds ? event->amount : amount_negated(event->amount);
}

/* Follows a replay as it happens, as exports, `watch` and the queries do. */
struct observer {
    void (*on_event)(void *context, const struct replay_event *event);
    void *context;
    bool wants_blocks;
};

/* Which blocks a filter takes, as an earlier replay found. A replay with a mask still follows every
 * block, but counts and emits only those. Checkpoints stay those of the whole heap. */
struct block_mask {
    const filter *terms; /* for the owner, which is judged again at each retag */
    ARRAY(bool) taken;   /* for each block, in the order in which they are allocated or inherited */
    size_t blocks_by_peak; /* how many of those come before the unfiltered peak */
};

struct replay_options {
    void (*on_progress)(uint64_t done, uint64_t total); /* or null */
    struct question question;
    const struct observer *observer; /* or null */
    const struct block_mask *mask;   /* or null */
    /* Unless it is null, the replay waits for the run to end, and keeps only what is still live. */
    const struct following *following;
    const char *copy; /* or null; see struct trace_reading */
};

/* Fails only if there is nothing to read or a limit is passed; then there is nothing to free. */
int run_load(struct run *run, const char *path, const struct replay_options *options,
             struct error *error);

/* Replays the start of a trace, and writes a keyframe that can stand in for it. */
shortener trace_shorten;

/* During an event, calls `visit` with each live block of its process. */
void replay_each_block(const struct replay_event *event,
                       void (*visit)(void *context, const struct origin *origin,
                                     struct amount amount),
                       void *context);
