#include "writer/chunks.h"

#include "base/host.h"
#include "writer/image.h"

/* Mapped chunks count in the program's RSS. */
enum {
    /* Past this, a lane keeps one sealed chunk and no more. */
    MAPPED_BYTES_BUDGET = 5 << 20,
    LANES_WITH_LARGE_CHUNKS = 16
};

_Static_assert(CHUNK_SIZE_MAX / 2 % PAGE_BYTES_MAX == 0, "a chunk must be whole pages");

_Atomic size_t chunks_mapped_bytes;

static void unmap(struct spool_chunk *chunk)
{
    size_t size = chunk->size;
    atomic_store(&chunk->state, CHUNK_ABANDONED);
    SYS(SYS_munmap, chunk, size);
    chunks_mapped_bytes -= size;
}

static struct chunk_mapping take_oldest(struct chunks *chunks)
{
    struct chunk_mapping oldest = chunks->sealed[chunks->oldest];
    chunks->oldest = (chunks->oldest + 1) % SEALED_MAX;
    chunks->count--;
    return oldest;
}

static struct chunk_mapping extend(size_t size)
{
    struct chunk_mapping fresh;
    fresh.chunk = image_extend(size, &fresh.offset);
    chunks_mapped_bytes += fresh.chunk ? size : 0;
    if (fresh.chunk)
        fresh.chunk->size = size;
    return fresh;
}

/* A lane needs two small chunks to go on at all. It takes more only from what there is to spare. */
static struct chunk_mapping obtain_within_cap(struct chunks *chunks, size_t size)
{
    struct patience patience = {0};
    do {
        if (control->lost)
            continue;
        if (chunks->count && chunks->sealed[chunks->oldest].chunk->state == CHUNK_RELEASED)
            return take_oldest(chunks);
        if (image_has_spare(size) && chunks->count < SEALED_MAX &&
            chunks_mapped_bytes < MAPPED_BYTES_BUDGET)
            return extend(size);
        if (!chunks->count)
            return extend(page_up(CHUNK_SIZE_MIN));
        control->is_waiting = true;
    } while (image_wait(&patience));
    return (struct chunk_mapping){0};
}

static struct chunk_mapping obtain(struct chunks *chunks, size_t size)
{
    if (image_is_capped())
        return obtain_within_cap(chunks, size);
    while (chunks->count && chunks->sealed[chunks->oldest].chunk->state == CHUNK_RELEASED) {
        struct chunk_mapping released = take_oldest(chunks);
        if (released.chunk->size == size)
            return released;
        unmap(released.chunk);
    }
    return extend(size);
}

static void seal(struct chunks *chunks, uint64_t next_offset)
{
    struct chunk_mapping sealed = chunks->current;
    atomic_store_explicit(&sealed.chunk->next, next_offset, memory_order_release);
    bool keeps_all = image_is_capped();
    if (!host.recorded && !keeps_all) {
        unmap(sealed.chunk);
        return;
    }
    if (chunks->count == SEALED_MAX ||
        (chunks->count && chunks_mapped_bytes > MAPPED_BYTES_BUDGET && !keeps_all))
        unmap(take_oldest(chunks).chunk);
    chunks->sealed[(chunks->oldest + chunks->count++) % SEALED_MAX] = sealed;
}

struct spool_chunk *chunks_advance(struct chunks *chunks, enum lane_kind kind, uint64_t stamp)
{
    if (tracing.state == TRACING_OFF)
        return NULL;
    /* Lanes start small, for the many threads that allocate little. */
    const struct spool_chunk *last = chunks->current.chunk;
    size_t largest = CHUNK_SIZE_MAX / (control->lane_count > LANES_WITH_LARGE_CHUNKS ? 2 : 1);
    size_t size = !last ? page_up(CHUNK_SIZE_MIN) : last->size < largest ? last->size * 2 : largest;
    struct chunk_mapping next = obtain(chunks, size);
    struct spool_chunk *chunk = next.chunk;
    if (!chunk)
        return NULL;

    if (!last)
        chunks->lane = ++control->lane_count;
    chunk->magic = CHUNK_MAGIC;
    chunk->lane = chunks->lane;
    chunk->kind = kind;
    chunk->sequence = last ? last->sequence + 1 : 0;
    chunk->base_stamp = stamp;
    chunk->committed = 0;
    chunk->state = CHUNK_HELD;
    chunk->next = 0;
    if (last)
        seal(chunks, next.offset);
    else
        spool_announce_lane(control, chunk, next.offset);
    chunks->current = next;
    return chunk;
}

void chunks_close(struct chunks *chunks)
{
    while (chunks->count)
        unmap(take_oldest(chunks).chunk);
    if (chunks->current.chunk)
        unmap(chunks->current.chunk);
    chunks->current.chunk = NULL;
}
