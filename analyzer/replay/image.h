/* The replay's private state: a process image while it lasts. */
#pragma once

#include "format/clock.h"
#include "heap/heap_pages.h"
#include "heap/mappings.h"
#include "model/owner_rule.h"
#include "replay/replay_state.h"
#include "replay/residue.h"

enum {
    /* Deeper nesting is most likely a missing heapsake_phase_end, and paths would grow for ever. */
    PHASE_DEPTH_MAX = 128,
    /* Ids are consecutive, but threads record them out of order and damage leaves holes. This
     * bounds the memory that the holes can take. */
    SKIPPED_IDS_MAX = 1 << 22,
    KEPT_SCANS_MAX = 4, /* by a keyframe, for each image */
};

/* The thread and the owner that a lane's records belong to, and its calls that are under way. */
struct lane_context {
    uint32_t thread, tid, owner;
    bool ignores; /* its new blocks are exempt */
    /* The block of a realloc that is under way, or 0 once its address has gone to another. */
    uint64_t resizing;
    uint32_t resizing_owner;
    /* The mappings that an mremap is moving. The kernel may have joined several. */
    ARRAY(struct mapping) remapping;
    uint64_t remapping_start, remapping_end;
};

struct open_phase {
    uint32_t number;
    phase_owners owners; /* that have changed in it; the counts are those at its start */
    phase_counters counters;
    ARRAY(int64_t) counter_peaks; /* by index, where a keyframe has them so; else empty */
};

struct named_root {
    const char *name;
    uint64_t address; /* of its block; 0 once that is freed */
};

typedef ARRAY(struct named_root) named_roots;

struct root_region {
    uint64_t start, end;
};

typedef ARRAY(struct root_region) root_regions;

/* The pieces of a program's own pools. A piece is a block like any other, under its address with
 * PIECE_TAG added, since the first piece often has the address of the block that it is cut from.
 * Its bytes are taken from that block while it lives, so the total counts them once. */
struct pools {
    extent_set pieces;   /* the live ones, and what is left of those that were freed */
    extent_set backings; /* a cache: blocks that pieces were cut from, and pages that are in none */
};

/* The threads that have had one handle, which libc reuses along with a stack. */
struct joinable {
    /* Those that started, less those that were joined or detached. It is a count because different
     * threads report those events, in any order. */
    int64_t unjoined;
    /* Of the last that started. */
    uint32_t tid, stack;
    uint64_t stack_bytes;
    bool ended;

    uint64_t handle;
};

struct joins {
    ARRAY(struct joinable) list;
    struct map by_handle, running_by_tid;
};

/* A stack by the image's own number for it. */
struct local_stack {
    uint32_t stack;  /* the run's number */
    uint32_t source; /* plus one, or 0 if it has not allocated */
};

/* The rest of what is known of it, apart so that the inner loop's table stays small. */
struct local_path {
    uint32_t path; /* in the image's call paths */
    uint32_t depth;
};

struct local_frame {
    uint32_t frame, call; /* the run's numbers */
};

/* A stack that has made blocks. Several may count in one site. */
struct source {
    uint32_t site; /* its index in the process; an inherited source has its stack instead */
    uint32_t path;
    uint32_t whole_stack; /* with the frames that --hide takes out */
    uint32_t owner;       /* that the owner rules give it, plus one; 0 until that is needed */
};

typedef ARRAY(struct source) source_list;

/* The block that a thread allocated last. If it is freed, it was short-lived. */
struct newest_block {
    uint64_t address; /* 0 once it is freed */
    bool counts;      /* no mask excluded it when it was allocated */
};

struct image {
    struct replay *replay;
    struct process *process;
    void *observer_state;

    /* Its memory. A checkpoint leaves the blocks sorted: see image_unsort_blocks. */
    struct block_table blocks;
    struct mappings mappings;
    struct pools pools;
    struct heap_pages heap_pages;
    struct residue residue;
    struct joins joins;
    named_roots roots;
    root_regions root_regions;
    uint64_t resized_alignment; /* the largest alignment of a block that was then resized */

    /* What is under way. */
    ARRAY(struct lane_context) lanes;
    ARRAY(struct open_phase) open_phases;
    struct map owner_rows, counter_rows;              /* in those, by depth and index */
    ARRAY(uint32_t) changed_owners, changed_counters; /* since a phase last began or ended */
    ARRAY(struct fork *) forks;
    ARRAY(struct kept_scan) scans; /* for a keyframe, in place of snapshots */
    struct snapshot *snapshot;     /* of the checkpoint that is being read, or of `exit` */
    ARRAY(struct newest_block) newest_by_thread;
    ARRAY(uint32_t) thread_by_slot; /* who allocated each block; the first thread is left out */

    /* From the trace's numbers and names to the model's. */
    ARRAY(struct local_frame) frames;
    ARRAY(struct local_stack) stacks;
    ARRAY(struct local_path) paths_by_stack;
    call_paths call_paths;
    source_list sources;
    uint32_t inherited_sources; /* which come first */
    struct owner_finder owner_finder;
    uint32_t undefined_source; /* plus one */
    struct map site_by_stack, mapping_site_by_stack, owner_by_name, counter_by_name, thread_by_tid;
    struct map checkpoint_counts; /* by name */
    bool checked_leaks_early;     /* by __lsan_do_leak_check */
    ARRAY(char) command;
    size_t command_split; /* how much of that has been split into the process's words */

    /* Time. */
    ARRAY(struct era) eras;
    size_t phases_too_deep, history_kept;
    uint64_t phases_begun, samples_seen;
    struct usage usage;             /* the latest of each reading */
    uint64_t clock_stamp, clock_ns; /* the latest pair */

    /* Peaks. */
    uint64_t recent_peak, recent_rss; /* since a phase last began or ended */
    uint64_t excluded_bytes;          /* live, in blocks that the mask leaves out */
    struct peak whole_peak;           /* with those included */
    uint64_t combined_bytes;          /* its part of the replay's `live_bytes` */
    uint64_t uncombined_peak;         /* its own peak since that was last updated */
};

/* The blocks and bytes that one block stands for. */
static inline struct amount image_amount(const struct image *image, const struct block *block)
{
    return (struct amount){image->process->sample_bytes ? block->slack : 1, block->size};
}

/* The site that a block counts in. It must not be inherited. */
static inline struct site *image_site(const struct image *image, const struct block *block)
{
    return &image->process->sites.items[image->sources.items[block->source].site];
}

static inline uint32_t image_stack(const struct image *image, const struct block *block)
{
    return block->inherited ? image->sources.items[block->source].site
                            : image_site(image, block)->stack;
}

static inline struct origin image_origin(const struct image *image, const struct block *block)
{
    const struct process *process = image->process;
    uint32_t number = image->eras.items[block->era].phase;
    return (struct origin){image_stack(image, block), number, block->inherited,
                           process->owners.items[block->owner].name,
                           number ? process_phase(process, number)->path : NULL};
}

/* How many of the open phases contain the phase with this number. An open phase with a number no
 * higher is that phase, or one around it. */
static inline uint32_t image_depth_of(const struct image *image, uint32_t born_in)
{
    uint32_t depth = image->open_phases.count;
    while (depth && image->open_phases.items[depth - 1].number > born_in)
        depth--;
    return depth;
}

static inline const char *note_text(const struct image *image, const struct note *note)
{
    return names_from(&image->replay->run->names, note->bytes, note->size);
}

/* Each is in the file of its subject, and in the table of notes.c. */
typedef void note_handler(struct image *image, const struct event *event, const struct note *note);
note_handler dictionary_note, block_note, pool_note, mapping_note, fork_note, snapshot_note,
    join_note, scan_note, case_note, loop_note, exemption_note, mark_note;

/* image.c */
void *image_begin(void *replay, const struct image_facts *facts);
void image_end(void *image, struct image_end end);
void image_warn(struct image *image, const char *format, ...) __attribute__((format(printf, 2, 3)));
void replay_gap(struct replay *replay, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
uint32_t image_owner(struct image *image, const char *name);
void image_add_owner_rule(struct image *image, const char *rule);
/* The owner that the rules give to a block or a mapping that has none, or 0. */
uint32_t image_owner_of_stack(struct image *image, uint32_t stack);
void image_add_command(struct image *image, const char *bytes, size_t size);
void image_new_era(struct image *image);
void image_reach(struct image *image, uint64_t stamp);

/* completeness.c */
/* Judges the processes that are about to be dropped, and cuts their ties to the others. */
void completeness_settle(struct replay *replay, const bool *is_dropped);
void completeness_judge(struct replay *replay);
void audit_compare(struct image *image, uint64_t in_use, uint64_t allowance, uint64_t header_bytes);

/* dictionary.c */
struct local_frame dictionary_frame(struct replay *replay, struct call call);
uint32_t dictionary_stack(struct image *image, uint64_t id);
const char *dictionary_name(struct image *image, uint64_t key);
uint32_t dictionary_owner(struct image *image, uint64_t key);

/* events.c */
void replay_keep_time(struct replay *replay, uint64_t stamp, uint64_t time_ns);
void emit(struct image *image, struct replay_event event);
/* The caller has set the other fields of the replay's `block_event`. */
void emit_block_event(struct image *image, enum event_kind kind, const struct block *block,
                      uint64_t stamp);

/* forget.c */
void image_forget(struct image *image);
void image_forget_if_due(struct image *image);
/* Finds threads by id, and by their newest blocks, after they have been given new numbers. */
void image_index_threads(struct image *image);
void replay_forget_processes(struct replay *replay);

/* forget_phases.c: returns each old number's new one, for the caller to free. */
uint32_t *phases_merge(struct replay *replay, struct process *process);

/* keyframe_read.c */
void keyframe_take(struct replay *replay, const struct note *entry);

/* scans.c */
/* Drops the oldest of the scans that a keyframe would keep, until at most this many are left. */
void scans_drop(struct image *image, size_t left);

/* replay.c */
/* Returns where the trace's entries go. The replay must stay where it is until replay_finish. */
struct sink replay_start(struct replay *replay, struct run *run,
                         const struct replay_options *options);
/* Returns the limit that the trace has passed, if any. */
enum limit replay_finish(struct replay *replay);

/* read_ahead.c: as trace_read, for a reading that leads to the replay's merge. The trace is read
 * and merged on a second thread, if there is one to be had, and replayed on this one. */
int read_ahead(struct replay *replay, const char *path, const struct trace_reading *reading,
               struct error *error);

/* notes.c */
void image_note(void *image, const struct event *event, const struct note *note);

/* allocations.c */
void heap_apply(void *image, const struct event *events, size_t count);
void heap_release(struct image *image, struct block *block, uint64_t stamp);
/* The index of the site that a stack's blocks count in. */
uint32_t heap_site(struct image *image, uint32_t whole_stack);
void heap_find_newest(struct image *image);

/* block_changes.c */
/* Moves bytes from a block to a piece that is cut from it. A negative number moves them back. */
void heap_lend(struct image *image, struct block *block, int64_t bytes, uint64_t stamp);
/* Counts each block of the table, as one that was allocated before the replay could see it. */
void heap_count_all(struct image *image, uint64_t stamp);
void heap_finish(struct image *image);

/* pools.c */
/* Frees the pieces in memory that is given up, or in a block that is about to be. */
void pools_release(struct image *image, uint64_t start, uint64_t end, uint64_t stamp);
void pools_release_block(struct image *image, const struct block *block, uint64_t stamp);
/* The live piece that an address is in, or null. */
struct block *pools_piece_around(struct image *image, uint64_t address);

/* mapped.c */
void mapped_inherit(struct image *image);
void mapped_finish(struct image *image);

/* marks.c: these do nothing unless the image is sampled. */
void marks_add(struct image *image, const char *name, enum mark_kind kind);
void marks_add_edge(struct image *image, const char *edge, const char *path);

/* joins.c */
void joins_end_thread(struct image *image, uint32_t tid);
void joins_finish(struct image *image);

/* phases.c */
void phase_begin(struct image *image, const char *name, struct usage usage);
void phase_end(struct image *image, struct usage usage);
/* Makes the innermost phase a case, or else says that the innermost case is skipped. */
void case_mark(struct image *image, bool is_skipped);
void case_end(struct image *image, struct usage usage);
void phases_finish(struct image *image);

/* forks.c */
void forks_log(struct image *image, uint64_t stamp, const struct block *block, bool live);
void forks_log_mapping(struct image *image, uint64_t stamp, struct mapping mapping, bool live);
void forks_log_piece(struct image *image, uint64_t stamp, struct extent piece, bool live);
bool fork_adopt(struct image *child);
void forks_finish(struct replay *replay, bool report_missing);
bool forks_await_child_of(const struct replay *replay, const struct process *parent);
void forks_end_all(struct image *image);

/* snapshot.c */
struct checkpoint *snapshot_add_checkpoint(struct image *image, const struct event *event,
                                           const struct note *note);
/* Starts the graph of one of the process's checkpoints or, with null, of the scan before a fork. */
void snapshot_begin(struct image *image, struct checkpoint *checkpoint);
/* Works out the leaks of the open checkpoint, if there is one, and frees its graph. */
void snapshot_close(struct image *image);
/* Whatever searches or changes the blocks calls this first, or has it called. It is put off until
 * then because a table beside the graph would double the memory, and often nothing needs one. */
void image_unsort_blocks(struct image *image);

/* runtimes.c: what is known of interpreters and libraries that keep objects in arenas. It sets the
 * process's `hidden_leaks`, and the `advice` of each sentinel with hits in mappings. */
void runtimes_advise(const struct run *run, struct process *process);
