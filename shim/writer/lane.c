#include "writer/lane.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "writer/thread.h"

enum {
    NOTE_ROOM = RECORD_MAX + NOTE_HEAD_MAX,
    /* A solo lane still stamps one record in this many, so that times stay accurate. It stamps
     * every record when they come more than about a tenth of a millisecond apart. */
    SOLO_CREDIT = 1024,
    SOLO_IDLES_PER_SECOND = 10000,
    /* Stamps between attempts to go solo. Each attempt costs every other writer a cache miss. */
    CLAIM_INTERVAL_MIN = 8,
    CLAIM_INTERVAL_MAX = 1 << 14,
};

_Static_assert(NOTE_BYTES_MAX + 4 * NOTE_ROOM + sizeof(struct spool_chunk) <= CHUNK_SIZE_MIN,
               "a note must fit in a new chunk");

static struct pool pools[LANE_DICTIONARY + 1];
static _Atomic unsigned forks_running;

/* Records go here once recording has ended, so that no writer needs a failure path. */
static union {
    struct spool_chunk chunk;
    uint8_t bytes[CHUNK_SIZE_MIN];
} discard;

struct lane *lane_take(struct thread *thread)
{
    enum lane_kind kind = thread ? LANE_EVENTS : LANE_DICTIONARY;
    struct lane *lane = pool_take(&pools[kind], sizeof *lane);
    if (!lane) {
        image_lose(ENOMEM);
        return NULL;
    }
    lane->kind = kind;
    lane->thread = thread;
    lane->borrowed = false;
    lane->limit = 0;
    lane->idle_stamps = stamps_per_second(clocks.stamps) / SOLO_IDLES_PER_SECOND;
    walker_reset(&lane->walker);
    stack_cache_reset(&lane->stack_cache);
    return lane;
}

void *lane_scratch(struct lane *lane)
{
    lane->scratch = lane->scratch ?: memory_take(LANE_SCRATCH_BYTES);
    if (!lane->scratch)
        image_lose(ENOMEM);
    return lane->scratch;
}

void lane_release(struct lane *lane)
{
    lane->thread = NULL;
    pool_release(&pools[lane->kind], &lane->item);
}

uint64_t lane_stamp(struct lane *lane)
{
    uint64_t now = clock_stamp();
    _Atomic uint64_t *solo_lane = &shared_page->solo;
    uint64_t solo = atomic_load_explicit(solo_lane, memory_order_acquire);
    if (solo == lane->token && !forks_running && !shared_page->has_outsider) {
        if (lane->had_credit)
            lane->claim_interval = lane->stamps_until_claim = CLAIM_INTERVAL_MIN;
        lane->had_credit = now - lane->state.stamp < lane->idle_stamps;
        lane->credit = lane->had_credit ? SOLO_CREDIT : 0;
        return now;
    }
    lane->credit = 0;
    lane->had_credit = false;
    if (solo) {
        *solo_lane = 0;
        /* The thread has only defined something, so its lane has no rival and can claim again. */
        struct lane *own = lane->thread ? NULL : current_thread->lane;
        if (own && own->token == solo)
            own->claim_interval = own->stamps_until_claim = 0;
    } else if (lane->thread && unlikely(!lane->stamps_until_claim--) &&
               !shared_page->has_outsider) {
        /* Credit is given only at the next stamp. That is later than the stamps of all writers that
         * read `solo_lane` before this claim, and any writer that reads it afterwards clears it. */
        atomic_compare_exchange_strong(solo_lane, &solo, lane->token);
        if (lane->claim_interval < CLAIM_INTERVAL_MAX)
            lane->claim_interval = lane->claim_interval * 2 + CLAIM_INTERVAL_MIN;
        lane->stamps_until_claim = lane->claim_interval;
    }
    return now;
}

static void put_note(struct lane *lane, uint64_t stamp, const struct note *note)
{
    uint8_t *out =
        record_put(lane->cursor, &lane->state, stamp, (struct record){.kind = RECORD_NOTE});
    out = note_put_head(out, note);
    lane_commit(lane, note->size ? mempcpy(out, note->bytes, note->size) : out);
}

static COLD void start_chunk(struct lane *lane)
{
    uint64_t mask = signals_block(); /* A handler must not fork, or see the descriptor. */
    uint64_t now = clock_stamp(), time = clock_time();
    lane->state = (struct record_state){.stamp = lane->chunk ? lane->state.stamp : now};
    lane->chunk = chunks_advance(&lane->chunks, lane->kind, lane->state.stamp);
    if (!lane->chunk)
        lane->chunk = &discard.chunk;
    lane->cursor = lane->chunk->records;
    lane->token = (uint64_t)control->facts.pid << 32 | lane->chunks.lane;
    lane->written_tid = 0;
    put_note(lane, 0,
             &(struct note){.type = NOTE_CLOCK,
                            .numbers = {now, time, clock_ns(clocks.read, CLOCK_REALTIME)}});
    signals_restore(mask);
}

static uintptr_t chunk_end(const struct spool_chunk *chunk)
{
    return (uintptr_t)chunk + (chunk == &discard.chunk ? sizeof discard : chunk->size);
}

NOINLINE void lane_make_room(struct lane *lane, size_t size)
{
    if (!lane->chunk || (uintptr_t)lane->cursor + NOTE_ROOM + size > chunk_end(lane->chunk))
        start_chunk(lane);
    lane->limit = chunk_end(lane->chunk);

    const struct thread *thread = lane->thread;
    if (thread && (lane->written_tid != thread->tid || lane->written_owner != thread->owner ||
                   lane->written_ignoring != (thread->ignoring > 0))) {
        lane->written_tid = thread->tid;
        lane->written_owner = thread->owner;
        lane->written_ignoring = thread->ignoring > 0;
        /* It must be ordered after the owner's NOTE_NAME, which another lane may have written. */
        put_note(lane, lane_order(lane),
                 &(struct note){
                     .type = NOTE_CONTEXT,
                     .numbers = {lane->written_tid, lane->written_owner, lane->written_ignoring}});
    }
}

void lane_note(struct lane *lane, const struct note *note)
{
    lane_reserve(lane, NOTE_ROOM + note->size);
    put_note(lane, lane_stamp(lane), note);
}

void lane_quiet_note(struct lane *lane, const struct note *note)
{
    lane_reserve(lane, NOTE_ROOM + note->size);
    put_note(lane, lane_order(lane), note);
}

void lanes_fork_begin(void)
{
    forks_running++;
    shared_page->solo = 0;
}

void lanes_fork_end(void)
{
    forks_running--;
}

uint64_t lanes_reset(void)
{
    uint64_t last_stamp = 0;
    for (size_t kind = 0; kind < COUNT_OF(pools); kind++) {
        POOL_EACH (struct lane, lane, &pools[kind]) {
            last_stamp = lane->state.stamp > last_stamp ? lane->state.stamp : last_stamp;
            stack_cache_reset(&lane->stack_cache);
            *lane = (struct lane){.item.next = lane->item.next,
                                  .stack_cache = lane->stack_cache,
                                  .walker = lane->walker,
                                  .python = lane->python,
                                  .scratch = lane->scratch};
        }
    }
    forks_running = 0;
    chunks_mapped_bytes = 0;
    return last_stamp;
}

/* A thread that is ending may release its lane meanwhile, so `item` and `thread` are left alone. */
void lanes_close(void)
{
    for (size_t kind = 0; kind < COUNT_OF(pools); kind++) {
        POOL_EACH (struct lane, lane, &pools[kind]) {
            chunks_close(&lane->chunks);
            lane->chunk = NULL;
            lane->limit = lane->credit = lane->uncounted_bytes = 0;
            walker_reset(&lane->walker);
            stack_cache_reset(&lane->stack_cache);
        }
    }
}

static void map_blank(void *address, size_t size)
{
    SYS(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

void lanes_detach(const struct thread *thread)
{
    size_t smallest = page_up(CHUNK_SIZE_MIN);
    map_blank(control, SPOOL_PAGE);
    for (size_t kind = 0; kind < COUNT_OF(pools); kind++) {
        POOL_EACH (struct lane, lane, &pools[kind]) {
            if ((!lane->thread || lane->thread == thread) && lane->chunk)
                for (size_t offset = 0; offset < CHUNK_SIZE_MAX; offset += smallest)
                    map_blank((char *)lane->chunk + offset, smallest);
        }
    }
}
