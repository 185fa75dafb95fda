/* The spool: a folder with one file for each process image, which the shim writes through shared
 * mappings. A file is a control page followed by chunks. Each lane is a linked list of chunks.
 *
 * The image holds an exclusive flock on its file for as long as it has the control page mapped. */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* A file's name is PID-STAMP and this suffix, with the stamp in hexadecimal. */
#define SPOOL_SUFFIX ".heapsake-spool"
#define SPOOL_SHARED_NAME "run" SPOOL_SUFFIX ".shared"
#define SPOOL_MAGIC UINT64_C(0x4c4f4f5053534889) /* "\x89HSSPOOL" */
#define CHUNK_MAGIC UINT32_C(0x4b484389)         /* "\x89CHK" */

/* The shim's options. */
#define VARIABLE_OUTPUT "HEAPSAKE_OUTPUT"
#define VARIABLE_SCAN "HEAPSAKE_SCAN"
#define VARIABLE_SENTINELS "HEAPSAKE_SENTINELS"
#define VARIABLE_UNALIGNED_POINTERS "HEAPSAKE_UNALIGNED_POINTERS"
#define VARIABLE_CHECKPOINT_GROWTH "HEAPSAKE_CHECKPOINT_ON_GROWTH"
#define VARIABLE_CHECKPOINT_ABOVE "HEAPSAKE_CHECKPOINT_ABOVE"
#define VARIABLE_CHECKPOINT_MAIN "HEAPSAKE_CHECKPOINT_AFTER_MAIN"
#define VARIABLE_CHECKPOINT_AUTO "HEAPSAKE_CHECKPOINT_AUTO"
#define VARIABLE_OWNER_OF "HEAPSAKE_OWNER_OF"
#define VARIABLE_FILTERS "HEAPSAKE_FILTERS"
#define VARIABLE_SAMPLE "HEAPSAKE_SAMPLE"
#define VARIABLE_NO_STACKS "HEAPSAKE_NO_STACKS"
#define VARIABLE_CLOCK "HEAPSAKE_CLOCK"
#define VARIABLE_CAPPED "HEAPSAKE_CAPPED"
#define VARIABLE_SET_PYTHONMALLOC "HEAPSAKE_SET_PYTHONMALLOC"
#define VARIABLE_RECORDER "HEAPSAKE_RECORDER"

/* The name of the checkpoints that are taken because time has passed. */
#define PERIODIC_CHECKPOINT "periodic"
/* That of the one which --checkpoint-after-main takes. */
#define MAIN_CHECKPOINT "main"
/* That of the one which is taken as a Python script ends. */
#define SCRIPT_CHECKPOINT "script"
/* And of the one which `attach` takes before it lets the process go. */
#define DETACH_CHECKPOINT "detach"

enum {
    /* Offsets are multiples of this. A writer takes whole pages, which may be larger. */
    SPOOL_PAGE = 4096,
    CHUNK_SIZE_MIN = 16 << 10,
    CHUNK_SIZE_MAX = 128 << 10,
    NAME_BYTES_MAX = 1024,
    WAIT_TEXT_BYTES = 192,
    SENTINEL_BYTES_MAX = 4096,
    SENTINELS_MAX = 256,
    OWNER_RULES_MAX = 256,
    SUPPRESSIONS_BYTES_MAX = 1 << 20, /* of those that a program has built in */
    SAMPLE_BYTES_MAX = 1 << 30,
    GROWTH_PERCENT_MAX = 10000,
    /* The lane in which `record` writes the RSS that it reads from outside. */
    LANE_MONITOR = 0,
    /* Makes a process look for a checkpoint request in its control page. glibc keeps this signal
     * for cancelling threads, and lets no program handle it, block it or wait for it. */
    CHECKPOINT_REQUEST_SIGNAL = 32,
};

enum image_flags {
    IMAGE_FORKED = 1,        /* it began at a fork, not at an exec */
    IMAGE_BYPASSED = 2,      /* the program's malloc does not reach the shim's */
    IMAGE_GLIBC = 4,         /* the allocator is the C library's */
    IMAGE_FOLLOWS_JOINS = 8, /* its shim records joins, and the mappings of files */
    IMAGE_ATTACHED = 16,     /* the process had been running, and has blocks that no record made */
};

enum image_ending {
    ENDING_NONE,
    ENDING_EXIT,
    ENDING_EXEC,
    ENDING_DETACH /* `attach` let the process go */
};

/* The causes for which an image stops recording under --max-size. No call on a file gives these. */
enum {
    LOST_RECORDER = ECANCELED,   /* `record` has stopped reading */
    LOST_NO_ALLOWANCE = ENOBUFS, /* the spool's share has no room for another lane */
};

/* What is known when an image starts. */
struct image_facts {
    uint32_t pid, parent_pid;
    uint64_t start_stamp, start_ns;
    /* The stamp of the parent's NOTE_FORK_BEGIN, and the last of the parent's stamps that the
     * child's memory reflects. The parent's other threads keep running between the two. */
    uint64_t fork_stamp, cut_stamp;
    uint32_t clock; /* stamp_clock */
    uint32_t flags; /* image_flags */
    char allocator[32];
};

struct spool_control {
    _Atomic uint64_t magic; /* written last */
    uint32_t version;
    _Atomic uint32_t ending; /* image_ending */
    struct image_facts facts;
    uint32_t exit_status;  /* with ENDING_EXIT */
    _Atomic uint32_t lost; /* the errno that stopped recording, or 0 */

    /* Any process may add a lane: it takes a lane number and a range of the file, and links in the
     * lane's first chunk. That is how `ctl` marks a phase from outside, with no signal. */
    _Atomic uint32_t lane_count;
    _Atomic uint64_t size;
    _Atomic uint64_t newest_lane;

    /* The rest is for `ctl` and `record`, which take turns by locking the file's first byte. They
     * share one lane: these are the offset of its last chunk, or 0, and its last stamp. */
    uint64_t ctl_chunk, ctl_stamp;
    /* How many checkpoints were requested, begun and finished. At most one is unfinished. */
    _Atomic uint32_t asked, started, served;
    _Atomic uint32_t signal_senders; /* processes about to send the signal; exec waits for them */
    _Atomic uint32_t spawns;         /* programs that the image has started */
    char checkpoint_name[NAME_BYTES_MAX];
    /* /proc's `syscall` file for the signalled thread, so that the shim can resume that call. */
    char signalled_syscall[WAIT_TEXT_BYTES];
    /* When a checkpoint that the shim would take at an allocation is due, or 0. `record` asks for
     * it if the program has become idle. */
    _Atomic uint64_t checkpoint_due_ns;
    /* Random, and 0 until the image first needs the broker to open this file. */
    _Atomic uint64_t broker_key;

    /* Under --max-size, the image waits until `record` has raised this to its `size`. */
    _Atomic uint64_t size_allowed;
    _Atomic uint32_t is_waiting; /* a lane can go on only once its chunks are stored */
    _Atomic uint32_t heartbeat;  /* changes for as long as `record` runs */

    uint64_t ctl_spare; /* the chunk before `ctl_chunk`, which is used again once it is released */
};

/* The one page of SPOOL_SHARED_NAME, which every process of the run maps. */
struct spool_shared {
    /* The solo lane: the only one of the run that may write records without stamps, as its pid <<
     * 32 | its number, or 0. Any other lane that stamps an event clears this. */
    _Atomic uint64_t solo;
    /* Set once a process of the run lacks this page. It cannot clear `solo`, so no lane may be. */
    _Atomic uint32_t has_outsider;
    /* `ctl` raises the first. `record` copies it to the second once all before it is stored. */
    _Alignas(128) _Atomic uint32_t flushes_wanted;
    _Atomic uint32_t flushes_done;
    _Atomic uint32_t first_pid;
    _Atomic uint32_t recorder_is_gone; /* under --max-size: no image should wait for it, or start */
};

enum lane_kind {
    LANE_EVENTS,
    /* Modules and frames, kept apart so that `record` can name them without decoding events. */
    LANE_DICTIONARY,
};

enum chunk_state {
    CHUNK_HELD,
    CHUNK_RELEASED,  /* `record` has stored it: the lane may fill it again */
    CHUNK_ABANDONED, /* the lane has unmapped it: `record` may free its disk space */
};

struct spool_chunk {
    uint32_t magic;
    uint32_t size; /* with this header */
    uint32_t lane;
    uint32_t kind;              /* lane_kind */
    uint64_t sequence;          /* in the lane, from 0 */
    uint64_t base_stamp;        /* the stamp that its first record is relative to */
    _Atomic uint32_t committed; /* bytes of whole records */
    _Atomic uint32_t state;     /* chunk_state */
    _Atomic uint64_t next;      /* the next chunk's offset, once this one is sealed */

    /* These two are used only in a lane's first chunk, and survive when that chunk is reused. */
    uint64_t older_lane;
    _Atomic uint64_t resume; /* the oldest chunk that is not released, or 0 for this one */

    uint8_t records[];
};

_Static_assert(sizeof(struct spool_control) <= SPOOL_PAGE, "the control page is one page");
_Static_assert(offsetof(struct spool_control, signalled_syscall) == 1188, "a released layout");
_Static_assert(offsetof(struct spool_control, checkpoint_due_ns) == 1384, "a released layout");
_Static_assert(offsetof(struct spool_chunk, records) == 64, "a released layout");

static inline void spool_announce_lane(struct spool_control *control, struct spool_chunk *first,
                                       uint64_t offset)
{
    first->older_lane = control->newest_lane;
    while (!atomic_compare_exchange_weak(&control->newest_lane, &first->older_lane, offset)) {
    }
}
