/* A lane is a stream of records with one writer at a time. A thread has one; a hook that interrupts
 * another, as in a signal handler, borrows a second, and so is just one more concurrent writer.
 *
 * Stamps order the lanes. Every event is committed before anything can depend on it: a free before
 * the real call, an allocation before the hook returns. So a stamp taken in between agrees with
 * happens-before, and a reader needs no more than the committed bytes to find a consistent cut.
 *
 * Stamps are slow, so a lane that is the run's only writer becomes "solo" and leaves most out. The
 * fast path takes no lock, makes no system call, and writes to no other lane's cache line. */
#pragma once

#include "base/clock.h"
#include "base/pool.h"
#include "format/record.h"
#include "unwind/stack_cache.h"
#include "writer/chunks.h"
#include "writer/image.h"

enum {
    LANE_SCRATCH_BYTES = 24 << 10
};

struct thread;

struct lane {
    struct pool_item item;
    uint8_t *cursor;
    uintptr_t limit; /* 0 sends the next record down the slow path */
    struct spool_chunk *chunk;
    struct record_state state;
    uint32_t credit;       /* how many more records may go unstamped while the lane is solo */
    uint64_t token;        /* the value of `shared_page->solo` while this lane is solo */
    bool borrowed;         /* released when the current hook returns */
    struct thread *thread; /* null for a dictionary lane */
    struct stack_cache stack_cache;
    struct walker walker;
    struct python_lane *python; /* null until a stack runs through the interpreter */

    enum lane_kind kind;
    uint32_t written_tid;
    uint64_t written_owner;
    bool written_ignoring;
    uint32_t stamps_until_claim, claim_interval;
    uint32_t idle_stamps; /* a lane that pauses this long between stamps gets no credit */
    bool had_credit;
    char *scratch;
    /* For scan/schedule.h: the change in live bytes, and the events, that it has not seen yet. */
    int64_t uncounted_bytes;
    uint32_t uncounted_events;
    struct chunks chunks;
};

/* A free lane, for a thread's events or, with null, for the dictionary. Null if out of memory. */
struct lane *lane_take(struct thread *thread);
void lane_release(struct lane *lane);

/* LANE_SCRATCH_BYTES for the lane's writer, whose stack may be tiny. Null if out of memory. */
void *lane_scratch(struct lane *lane);

/* Stamps and writes a note. `size` is at most NOTE_BYTES_MAX. */
void lane_note(struct lane *lane, const struct note *note);

#define NOTE(lane, ...) lane_note(lane, &(struct note){__VA_ARGS__})

/* The same, with no stamp while the lane is solo. */
void lane_quiet_note(struct lane *lane, const struct note *note);

/* Between these two every event is stamped, so that a child can say exactly what it inherited. */
void lanes_fork_begin(void);
void lanes_fork_end(void);

/* In a new child: empties every lane, and returns the last stamp that any of them had taken. */
uint64_t lanes_reset(void);

/* Once tracing is off and no thread is in a hook: empties every lane, which its thread keeps. */
void lanes_close(void);

/* In a new child that is not traced: maps scratch memory under a thread's unfinished writes. */
void lanes_detach(const struct thread *thread);

void lane_make_room(struct lane *lane, size_t size);
uint64_t lane_stamp(struct lane *lane);

static ALWAYS_INLINE bool lane_has_room(const struct lane *lane, size_t size)
{
    return likely((uintptr_t)lane->cursor + size <= lane->limit);
}

static ALWAYS_INLINE void lane_reserve(struct lane *lane, size_t size)
{
    if (!lane_has_room(lane, size))
        lane_make_room(lane, size);
}

/* Orders a record in the two steady cases, with no call: the lane is solo, or no lane is. If so,
 * `stamp` is what lane_order returns. */
static ALWAYS_INLINE bool lane_try_order(struct lane *lane, uint64_t *stamp)
{
    uint64_t solo;
    if (likely(lane->credit)) {
        solo = atomic_load_explicit(&shared_page->solo, memory_order_acquire);
        *stamp = 0;
        lane->credit--;
        return likely(solo == lane->token);
    }
    if (unlikely(lane->had_credit || !lane->stamps_until_claim || !clock_is_quick()))
        return false;
    *stamp = cycles_before_load(&shared_page->solo, &solo);
    lane->stamps_until_claim--;
    return likely(!solo);
}

/* Returns a stamp, or 0 if the lane is solo: then its last stamp still orders the record. */
static ALWAYS_INLINE uint64_t lane_order(struct lane *lane)
{
    uint64_t stamp;
    return lane_try_order(lane, &stamp) ? stamp : lane_stamp(lane);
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

/* The same, if that takes no call. A caller that then has none either need save no register. */
static ALWAYS_INLINE bool lane_try_record(struct lane *lane, struct record record)
{
    uint64_t stamp;
    if (!lane_has_room(lane, RECORD_MAX) || !lane_try_order(lane, &stamp))
        return false;
    lane_commit(lane, record_put(lane->cursor, &lane->state, stamp, record));
    return true;
}
