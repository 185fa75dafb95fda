/* Finds what is wrong with a run's memory, for `heapsake explain`. docs/explain.md has the rules.
 *
 * It replays the trace twice. The first replay builds no graph, and shows which moments matter. The
 * second builds the graphs of a few checkpoints, and reads every site's live bytes at those
 * moments. */
#pragma once

#include <pthread.h>

#include "replay/replay.h"

enum symptom_kind {
    SYMPTOM_LEAK,
    SYMPTOM_CYCLE,
    SYMPTOM_GROWTH,
    SYMPTOM_HOLDER,
    SYMPTOM_SPIKE,
    SYMPTOM_CHURN,
    SYMPTOM_FRAGMENTATION,
    SYMPTOM_MAPPINGS,
    SYMPTOM_THREADS,
    SYMPTOM_KINDS
};

/* What the site of a fragmentation has to do with it. */
enum site_role {
    SITE_FILLED,
    SITE_PINS,
    SITE_LIES_ABOVE
};

/* One of the findings. What it lacks, or what is unknown, is null or 0. */
struct symptom {
    enum symptom_kind kind;
    uint64_t bytes;
    uint64_t count; /* of blocks, cycles, calls of mmap or threads; or of spikes like it */
    uint32_t stack;
    const struct process *process;
    const struct checkpoint *checkpoint; /* that shows it */

    const char *type;
    const struct member_name *member; /* of the container */
    const struct chain *chain;
    const struct cycle *cycle;

    /* What to hold it against: the heap of a holder, the usual heap of a spike, what a container
     * had before it grew, the part of a leak that its own line made, or the count of all
     * short-lived blocks. */
    uint64_t whole;
    uint64_t time_ns, duration_ns; /* of a spike or of growth */
    uint64_t stamp;                /* at which a holder has its bytes */
    bool is_peak;                  /* the spike is the heap's peak */
    bool of_file;                  /* the mappings are */
    bool is_lost;                  /* one of the last holders is really the lost blocks */
    bool is_estimate;              /* the container shares a call site with another */
    bool grew_until_idle; /* the holder stopped growing only when the program stopped allocating */
    enum site_role role;
    const struct checkpoint *freed_by; /* the program's own, by which most of it was freed */
};

/* Whether its sizes are estimated from a sample of the blocks. */
static inline bool symptom_is_sampled(const struct symptom *symptom)
{
    return symptom->process->sample_bytes && symptom->kind <= SYMPTOM_CHURN;
}

static inline uint64_t symptom_bytes_per_second(const struct symptom *symptom)
{
    return (uint64_t)MIN((double)symptom->bytes * 1e9 / (double)MAX(symptom->duration_ns, 1),
                         0x1p62);
}

struct explanation {
    struct run run;
    ARRAY(struct symptom) symptoms; /* the largest first */
    /* The largest holders at the end of each process that was cut short, by process and size. */
    ARRAY(struct symptom) last_holders;
    uint64_t minor_loss_bytes; /* small leaks of installed programs, which are no symptoms */
};

/* `path` must be readable twice. `process` is a user's --process, or null. Of `options`, it uses
 * the progress, the copy and the hidden frames. If it fails, the explanation is empty. */
int explain(struct explanation *explanation, const char *path, const char *process,
            struct replay_options options, struct error *error);

/* The same for every process, where the caller has made the first replay, with no filter. If it
 * holds a lock to read that run, the lock is let go during the second replay; else pass null. */
int explain_replayed(struct explanation *explanation, const struct run *first,
                     pthread_mutex_t *lock, const char *path, struct replay_options options,
                     struct error *error);

void explanation_free(struct explanation *explanation);
