/* A lane is a stream of records with one writer at a time. A thread has one; a hook that interrupts
 * another, as in a signal handler, borrows a second, and so is just one more concurrent writer.
 *
 * Stamps order the lanes. Every event is committed before anything can depend on it: a free before
 * the real call, an allocation before the hook returns. So a stamp taken in between agrees with
 * happens-before, and a reader needs no more than the committed bytes to find a consistent cut.
 *
 * The fast path takes no lock, makes no system call, and writes to no other lane's cache line. */
#pragma once

#include "base/pool.h"
#include "format/record.h"
#include "unwind/stack_cache.h"
#include "writer/chunks.h"
#include "writer/image.h"

struct thread;

struct lane {
    struct pool_item item;
    uint8_t *cursor;
    uintptr_t limit; /* 0 sends the next record down the slow path */
    struct spool_chunk *chunk;
    struct record_state state;
    uint32_t credit;       /* records that may go unstamped while the lane is solo */
    uint64_t token;        /* what `solo_lane` has while it is this one */
    bool borrowed;         /* for one call only */
    struct thread *thread; /* null for a dictionary lane */
    struct stack_cache stack_cache;
    struct walker walker;

    enum lane_kind kind;
    uint32_t written_tid;
    uint64_t written_owner;
    uint32_t stamps_until_claim, claim_interval;
    uint32_t idle_stamps; /* a gap between stamps that earns no credit */
    bool had_credit;
    char *scratch;
    struct chunks chunks;
};

/* A free lane, for a thread's events or, with null, for the dictionary. Null if out of memory. */
struct lane *lane_take(struct thread *thread);
void lane_release(struct lane *lane);

/* Stamps and writes a note. `size` is at most NOTE_BYTES_MAX. */
void lane_note(struct lane *lane, const struct note *note);

#define NOTE(lane, ...) lane_note(lane, &(struct note){__VA_ARGS__})

/* The same, with no stamp while the lane is solo. */
void lane_quiet_note(struct lane *lane, const struct note *note);

/* Around a fork every event is stamped, so that the child can say just what it inherited. */
void lanes_fork_begin(void);
void lanes_fork_end(void);

/* In a new child: empties every lane, and returns the last stamp that any of them had taken. */
uint64_t lanes_reset(void);

/* In a new child that will not be traced: lets a thread's unfinished writes land in thin air. */
void lanes_detach(const struct thread *thread);

void lane_make_room(struct lane *lane, size_t size);
uint64_t lane_stamp(struct lane *lane);

static ALWAYS_INLINE void lane_reserve(struct lane *lane, size_t size)
{
    if (unlikely((uintptr_t)lane->cursor + size > lane->limit))
        lane_make_room(lane, size);
}

/* A stamp, or 0 if no other lane has written since this one's last, which then orders it. */
static ALWAYS_INLINE uint64_t lane_order(struct lane *lane)
{
    if (likely(lane->credit &&
               atomic_load_explicit(solo_lane, memory_order_acquire) == lane->token)) {
        lane->credit--;
        return 0;
    }
    return lane_stamp(lane);
}

static ALWAYS_INLINE void lane_commit(struct lane *lane, uint8_t *end)
{
    struct spool_chunk *chunk = lane->chunk;
    lane->cursor = end;
    atomic_store_explicit(&chunk->committed, end - chunk->records, memory_order_release);
}

static ALWAYS_INLINE void lane_record(struct lane *lane, struct record record)
{
    lane_reserve(lane, RECORD_MAX);
    uint64_t stamp = lane_order(lane);
    lane_commit(lane, record_put(lane->cursor, &lane->state, stamp, record));
}
