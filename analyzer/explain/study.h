/* What explain's files share: all that it plans and gathers for one process image. */
#pragma once

#include "explain/explain.h"
#include "explain/spike.h"

enum {
    /* Less than this is what a runtime keeps for itself, such as libstdc++'s 71 KiB. */
    NOTABLE_BYTES = 128 << 10,
    EVEN_SAMPLES = 64
};

struct site_bytes {
    uint32_t stack;
    uint32_t blocks;
    uint64_t bytes;
};

enum sample_purpose {
    SAMPLE_EVEN, /* they are evenly spread over the time outside pauses and the spike */
    SAMPLE_CHECKPOINT,
    SAMPLE_BEFORE_SPIKE,
    SAMPLE_AT_END /* of a process that was cut short */
};

/* The live bytes of each site at one moment. */
struct sample {
    uint64_t stamp;
    enum sample_purpose purpose;
    uint64_t live_bytes, allocations;
    ARRAY(struct site_bytes) sites;
};

struct study {
    /* From the first replay. */
    uint64_t start_stamp, interval_stamps;
    size_t first_interval;  /* that has all its events: a capped trace lacks the earlier ones */
    uint64_t imports_work;  /* the allocations of Python's first imports */
    struct spike spike;     /* its times are stamps */
    uint64_t sample_gap_ns; /* between even samples, with pauses left out */

    /* From the second. */
    const struct process *process;
    ARRAY(struct sample) samples; /* in order of stamp */
    size_t samples_taken;
    struct sample at_spike;
    struct amount live;
    size_t interval;       /* of the latest event */
    uint64_t interval_end; /* a stamp */
    /* For each interval of the first replay's timeline: the most room that the blocks needed. */
    ARRAY(uint64_t) needs;
};

struct studies {
    ARRAY(struct study) list;
    struct map index;   /* by start stamp and pid */
    struct map graphed; /* the stamps of the checkpoints that get a graph */
};

static inline uint64_t study_key(const struct process *process)
{
    return hash_number(process->facts.start_stamp) + process->facts.pid;
}

static inline bool study_in_spike(const struct study *study, uint64_t stamp)
{
    return study->spike.peak_bytes && stamp >= study->spike.start && stamp < study->spike.end;
}

static inline void explanation_add(struct explanation *explanation, const struct study *study,
                                   struct symptom symptom)
{
    symptom.process = study->process;
    array_push(&explanation->symptoms, symptom);
}

/* plan.c */
void plan_study(struct studies *studies, const struct run *run, const struct process *process);

/* samples.c: an observer, with the studies as its context. */
void samples_on_event(void *studies, const struct replay_event *event);

/* Each of these adds some kinds of symptom. */
typedef void symptom_finder(struct explanation *explanation, const struct study *study);
symptom_finder find_losses, find_containers, find_spike, find_churn, find_fragmentation,
    find_mappings, find_threads;

/* sites.c: sums by the user's line. Each keeps the stack that adds the most to it. */
struct line_sum {
    uint32_t stack;
    uint64_t stack_bytes;
    struct amount amount;
};

struct line_sums {
    ARRAY(struct line_sum) list;
    struct map index;
};

struct line_sum *line_sums_add(struct line_sums *sums, const struct run *run, uint32_t stack,
                               struct amount amount);
void line_sums_free(struct line_sums *sums);

/* Whether a step's block is from the same line as a stack. */
bool step_has_line(const struct run *run, const struct step *step, uint32_t stack);
