/* What the replay finds out about one process image. docs/definitions.md defines the figures. Names
 * belong to the run's pool, so equal ones are equal pointers. */
#pragma once

#include "model/checkpoint.h"
#include "model/mark.h"
#include "model/phase.h"
#include "model/timeline.h"
#include "trace/merge.h"

#define NO_OWNER "(none)"
#define NO_PHASE "(none)"
#define STRAY_LOOP_ADVICE \
    "a benchmark's loop ran outside any phase: the file that includes heapsake-benchmark.h must " \
    "have BENCHMARK_MAIN(), in place of the library benchmark_main"

struct totals {
    uint64_t allocations, allocated_bytes, frees, short_lived;
    uint64_t live_bytes, live_blocks; /* at the end: what is unfreed */
    uint64_t peak_bytes, inherited_bytes;
    uint64_t unknown_frees; /* of addresses that were not live */
    uint64_t unknown_retags;
    uint64_t missed_frees; /* blocks whose address was handed out again */
    uint64_t peak_rss_bytes, tracer_bytes, stack_table_bytes;
    uint64_t mapped_bytes, peak_mapped_bytes; /* the program's own anonymous mappings */
    uint64_t file_mapped_bytes, peak_file_mapped_bytes;
    uint64_t peak_allocator_mapped_bytes;
    uint64_t unjoined_threads, unjoined_stack_bytes;
    uint64_t end_rss_bytes;
    uint64_t cpu_ns;
};

struct owner {
    const char *name;
    uint64_t allocations, allocated_bytes, live_bytes, peak_bytes;
    uint64_t mapped_bytes, peak_mapped_bytes;
    uint64_t recent_peak; /* since the last phase edge */
    bool has_changed;     /* likewise */
    bool is_derived;      /* an owner rule made it, and not the program */
    /* What it had allocated, and what it held, at that edge. */
    struct amount folded_allocated;
    uint64_t folded_bytes;
};

struct site {
    uint32_t stack;
    struct tally tally; /* empty if a filter takes none of its blocks */
};

struct mapping_site {
    uint32_t stack;
    uint64_t calls, bytes, peak_bytes;
};

typedef ARRAY(struct mapping_site) mapping_site_list; /* the highest peak first */

/* The threads of one call of pthread_create that ended, and were neither joined nor detached. */
struct unjoined_site {
    uint32_t stack;
    uint64_t threads, stack_bytes;
};

struct counter {
    const char *name;
    int64_t value, min, max;
    int64_t recent_max;    /* since the last phase edge */
    bool has_changed;      /* likewise */
    uint64_t folded_value; /* at that edge */
};

/* A change of an owner's live bytes, or of a counter, before the phase with this serial began. */
struct level_step {
    uint64_t serial;
    int64_t change;
    uint32_t index;
};

typedef ARRAY(struct level_step) level_steps; /* by serial */

struct thread {
    uint32_t tid;
    const char *name; /* or null */
    bool ended;       /* before the process did */
    uint64_t start_stamp, end_stamp;
    uint64_t allocations, allocated_bytes;
};

struct label {
    const char *key, *value;
};

/* Whether it came from the pattern in the trace's path, and not from the program. */
bool label_is_of_path(const struct label *label);

/* A program that the image started, or became. */
struct launch {
    uint32_t pid; /* 0 if unknown */
    const char *program;
    bool denied; /* its environment lacked what loads the shim into this run */
};

/* Who read the CPU time and the RSS as an image ended. With no one, the readings that it has are
 * from some time before. */
enum last_reading {
    READ_BY_NO_ONE,
    READ_BY_SHIM,
    READ_BY_RECORD /* at its last poll */
};

struct process {
    struct image_facts facts;
    const char *allocator;
    ARRAY(const char *) command;
    ARRAY(struct label) labels;
    uint32_t image_number; /* from 1, among the images that have had its pid */

    struct image_end end;
    bool complete;
    int signal;      /* that killed it, if `record` saw one */
    bool oom_killed; /* the kernel counted a kill by the OOM killer just as it died */
    enum last_reading last_reading;
    bool exited_unseen; /* by a bare system call: only `record` saw it */
    /* It is of the process that the run began with. Without `record`, that is every process that no
     * traced one started. */
    bool is_commands_own;
    uint64_t script_end_stamp; /* when a Python script last ended, or 0 */
    bool meant_to_die;         /* it, or the program that it became, may crash or fail */
    bool death_is_excused;     /* it did not exit, and yet the trace counts as complete */
    struct launch exec;
    ARRAY(struct launch) children;
    bool had_unseen_child, had_other_namespace;
    /* What is known of its ties to images that a capped trace may have dropped: one started it, it
     * became one, and it was the parent of one. */
    bool is_explained, exec_is_traced, had_traced_child;
    /* By how much the allocator's own count was above the live blocks, or below, if it was off. */
    uint64_t untraced_bytes, vanished_bytes;
    uint64_t audit_faults; /* the page faults of the shim's own children */
    ARRAY(const char *) warnings;

    struct totals totals;
    uint64_t peak_stamp, last_stamp;
    uint64_t last_time_ns; /* the latest reading of the clock */
    uint32_t peak_phase, current_phase, end_phase;
    double ns_per_stamp;
    struct timeline timeline;

    ARRAY(struct owner) owners;      /* the first is NO_OWNER */
    ARRAY(const char *) owner_rules; /* see owner_rule.h */
    ARRAY(struct site) sites;
    mapping_site_list mapping_sites, file_mapping_sites;
    ARRAY(struct unjoined_site) unjoined_sites; /* the largest first */
    ARRAY(struct phase) phases;
    ARRAY(struct counter) counters;
    level_steps owner_steps, counter_steps;
    ARRAY(struct thread) threads;
    uint64_t sample_bytes; /* unless it is 0, the heap's figures are estimates */
    bool no_stacks, scanning;
    ARRAY(const char *) sentinels; /* names, by the shim's index */
    const char *hidden_leaks;      /* why a scan cannot find them all, or null */
    bool has_stray_loop;           /* a benchmark's, outside any phase */
    bool leak_checks_are_off;      /* by __lsan_is_turned_off */
    ARRAY(char) suppressions;      /* the text of __lsan_default_suppressions, with no NUL */
    bool needs_addresses; /* what was found depends on where its blocks are, and on every stamp */
    uint64_t dropped_threads, dropped_checkpoints; /* that a capped trace no longer lists */
    ARRAY(struct checkpoint) checkpoints;
    struct marks marks; /* in their place, if it was sampled */
};

static inline const struct phase *process_phase(const struct process *process, uint32_t number)
{
    return number ? &process->phases.items[number - 1] : NULL;
}

static inline uint32_t phase_number(const struct process *process, const struct phase *phase)
{
    return phase - process->phases.items + 1;
}

/* The path of the innermost phase that is open, or null. */
static inline const char *process_current_path(const struct process *process)
{
    return process->current_phase ? process_phase(process, process->current_phase)->path : NULL;
}

/* Whether its trace ends while it is at work: it was killed, crashed, let go, or is still running.
 * What is unfreed is then what it was using, and not what it left behind. */
static inline bool process_was_cut_short(const struct process *process)
{
    return process->end.ending != ENDING_EXIT && process->end.ending != ENDING_EXEC;
}

/* Whether its trace began while it ran, and so lacks the blocks from before. */
static inline bool process_was_attached(const struct process *process)
{
    return process->facts.flags & IMAGE_ATTACHED;
}

/* A sample cannot tell whether a thread allocated another block in between. */
static inline bool process_knows_short_lived(const struct process *process)
{
    return !process->sample_bytes;
}

/* Whether its shim was new enough to record joins and the mappings of files. */
static inline bool process_follows_joins(const struct process *process)
{
    return process->facts.flags & IMAGE_FOLLOWS_JOINS;
}

static inline uint64_t time_between(uint64_t start, uint64_t stamp, double ns_per_stamp)
{
    double time = stamp > start ? (double)(stamp - start) * ns_per_stamp : 0;
    return time < (double)INT64_MAX ? (uint64_t)time : INT64_MAX;
}

/* Nanoseconds since the image began. */
static inline uint64_t process_time(const struct process *process, uint64_t stamp)
{
    return time_between(process->facts.start_stamp, stamp, process->ns_per_stamp);
}

/* How long all its checkpoints took. */
uint64_t process_paused_ns(const struct process *process);

/* Whether a checkpoint is too late to show what the program held while it worked. Python has freed
 * all that a script held by the time that `main` returns. */
static inline bool process_has_wound_down(const struct process *process,
                                          const struct checkpoint *checkpoint)
{
    return process->script_end_stamp ? checkpoint_is_final(checkpoint) : checkpoint->at_exit;
}

/* The last one that judges leaks, or null. */
const struct checkpoint *process_leak_checkpoint(const struct process *process);

/* `exit`, or else the last, of those that did not fail. Null if there is none. */
const struct checkpoint *process_last_checkpoint(const struct process *process);

/* The innermost case that the phase with this number is, or is in; or null. And its path. */
const struct phase *process_case(const struct process *process, uint32_t number);
const char *process_case_of(const struct process *process, uint32_t number);

/* Whether it is, or is in, a case that was skipped. */
static inline bool phase_is_skipped(const struct process *process, const struct phase *phase)
{
    const struct phase *whole = process_case(process, phase_number(process, phase));
    return whole && whole->is_skipped;
}

/* Adds the figure of each phase to those of the phases around it. `by_number` has one for 0 too. */
void process_sum_nested(const struct process *process, uint64_t *by_number);

/* The one with the most live bytes, of those that did not fail and, unless `wanted` is null, have
 * that NAME or NAME#N. Null if there is none. */
const struct checkpoint *process_fullest_checkpoint(const struct process *process,
                                                    const char *wanted);

/* The one whose RSS tells the most, of those that know theirs. `wanted` is as above. */
const struct checkpoint *process_resident_checkpoint(const struct process *process,
                                                     const char *wanted);

/* Null if it has no owner of this name. */
const struct owner *process_owner(const struct process *process, const char *name);

bool process_uses_api(const struct process *process);

/* Orders processes by how likely each is the program under test, and not a shell around it: a
 * victim of the OOM killer first, then those that use the API, then by peak. */
int process_compare_interest(const struct process *a, const struct process *b);

/* The same, for sorting an array of pointers. */
int processes_by_interest(const void *first, const void *second);

/* The file name of its program. */
const char *process_name(const struct process *process);

/* Whether a user's --process means this one: by its pid, by PID#N for one image of that, or by its
 * program's name or path. Null means every process. */
bool process_matches(const struct process *process, const char *wanted);

enum name_kind {
    NAME_OF_PROCESS,
    NAME_OF_PHASE,
    NAME_OF_OWNER,
    NAME_OF_CHECKPOINT,
    NAME_OF_SENTINEL,
    NAME_OF_ROOT,
    NAME_KINDS
};

/* `named` is the process, phase, owner, checkpoint, sentinel or root itself. */
typedef void name_callback(void *context, enum name_kind kind, const char *name, const void *named);
void process_each_name(const struct process *process, name_callback *visit, void *context);

/* Frees its figures, and keeps its command, its children and how it ended. */
void process_shed(struct process *process);
void process_free(struct process *process);
