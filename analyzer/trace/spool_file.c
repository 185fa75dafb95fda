#include "trace/spool_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/limits.h"

/* A process can truncate its file under our mappings, which are the only ones of a file that others
 * may write. The page then reads as zeros, and so as damage. */
static void blank_truncated_page(int signal, siginfo_t *info, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & -(uintptr_t)getpagesize());
    if (info->si_code == BUS_ADRERR && mmap(page, getpagesize(), PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page)
        return;
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal);
}

static void expect_truncation(void)
{
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = blank_truncated_page, .sa_flags = SA_SIGINFO},
              NULL);
}

/* Only headers are mapped, for their atomic fields. Records are read, to keep the RSS low. */
static void *map_page(int fd, uint64_t offset, int protection)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || offset % SPOOL_PAGE ||
        status.st_size < SPOOL_PAGE || offset > (uint64_t)status.st_size - SPOOL_PAGE)
        return NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, expect_truncation);
    /* The spool may be from a machine with smaller pages. */
    size_t before = offset % getpagesize();
    char *page =
        mmap(NULL, before + SPOOL_PAGE, protection, MAP_SHARED, fd, (off_t)(offset - before));
    return page == MAP_FAILED ? NULL : page + before;
}

void spool_unmap_page(const void *page)
{
    size_t before = (uintptr_t)page % getpagesize();
    if (page)
        munmap((char *)page - before, before + SPOOL_PAGE);
}

bool spool_file_is_named(const char *name)
{
    size_t length = strlen(name), suffix = strlen(SPOOL_SUFFIX);
    return length > suffix && strcmp(name + length - suffix, SPOOL_SUFFIX) == 0;
}

struct spool_file *spool_file_new(const char *name)
{
    struct spool_file *file = allocate(1, sizeof *file);
    char *stamp;
    *file =
        (struct spool_file){must_exist(strdup(name)), .pid = strtoul(name, &stamp, 10), .fd = -1};
    file->start_stamp = strtoull(stamp + 1, NULL, 16);
    return file;
}

void spool_file_free(struct spool_file *file)
{
    if (!file)
        return;
    spool_file_close(file);
    free(file->name);
    free(file);
}

struct spool_shared *spool_map_shared(int folder)
{
    int fd = openat(folder, SPOOL_SHARED_NAME, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct spool_shared *shared = map_page(fd, 0, PROT_READ | PROT_WRITE);
    close(fd);
    return shared;
}

enum spool_open spool_file_open(struct spool_file *file, int folder, bool writable)
{
    file->fd = openat(folder, file->name, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return SPOOL_NOT_READY;
    file->control = map_page(file->fd, 0, writable ? PROT_READ | PROT_WRITE : PROT_READ);
    uint64_t magic = file->control ? file->control->magic : 0;
    enum spool_open result = !magic                                    ? SPOOL_NOT_READY
                             : magic != SPOOL_MAGIC                    ? SPOOL_DAMAGED
                             : file->control->version > FORMAT_VERSION ? SPOOL_NEWER
                                                                       : SPOOL_OPENED;
    if (result != SPOOL_OPENED)
        spool_file_close(file);
    return result;
}

void spool_file_close(struct spool_file *file)
{
    ARRAY_EACH (lane, &file->lanes) {
        spool_unmap_page((*lane)->chunk);
        free(*lane);
    }
    array_free(&file->lanes);
    spool_unmap_page(file->control);
    file->control = NULL;
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

static const struct spool_chunk *map_chunk(struct spool_file *file, uint64_t offset)
{
    const struct spool_chunk *chunk = map_page(file->fd, offset, PROT_READ);
    if (chunk && chunk->magic == CHUNK_MAGIC && chunk->size >= CHUNK_SIZE_MIN &&
        chunk->size <= CHUNK_SIZE_MAX)
        return chunk;
    spool_unmap_page(chunk);
    file->damaged = true;
    return NULL;
}

void spool_file_refresh(struct spool_file *file)
{
    file->running = flock(file->fd, LOCK_SH | LOCK_NB) != 0;
    file->damaged |= file->control->magic != SPOOL_MAGIC;

    uint64_t known = file->newest_lane;
    file->newest_lane = file->control->newest_lane;
    /* Detects a cycle in the list by Brent's method: `noted` moves at every power of two. */
    uint64_t noted = 0;
    for (uint64_t first = file->newest_lane, steps = 1; first != known; steps++) {
        const struct spool_chunk *anchor =
            first == noted || !limit_allows(&(enum limit){0}, LIMIT_LANES, file->lanes.count)
                ? NULL
                : map_chunk(file, first);
        if (!anchor) {
            file->damaged = true;
            return;
        }
        noted = steps & (steps - 1) ? noted : first;
        struct spool_lane *lane = allocate(1, sizeof *lane);
        *lane = (struct spool_lane){file, first, .offset = anchor->resume ? anchor->resume : first};
        lane->chunk = map_chunk(file, lane->offset);
        array_push(&file->lanes, lane);
        first = anchor->older_lane;
        spool_unmap_page(anchor);
    }
}

static bool pass_on(struct spool_lane *lane, uint32_t committed, struct sink sink)
{
    static uint8_t bytes[CHUNK_SIZE_MAX + DECODE_PADDING];
    const struct spool_chunk *chunk = lane->chunk;
    /* The size may have changed since it was checked. */
    if (committed < lane->consumed || committed > CHUNK_SIZE_MAX ||
        committed > chunk->size - sizeof *chunk)
        return false;
    size_t size = committed - lane->consumed;
    off_t offset = (off_t)(lane->offset + sizeof *chunk + lane->consumed);
    ssize_t got = size ? pread(lane->file->fd, bytes, size, offset) : 0;
    if (got > 0)
        SINK_PUT(sink, ENTRY_SLICE,
                 .numbers = {lane->file->number, chunk->lane, chunk->sequence, lane->consumed,
                             lane->consumed ? 0 : chunk->base_stamp, chunk->kind},
                 .bytes = bytes, .size = got);
    lane->consumed = committed;
    return got == (ssize_t)size;
}

bool spool_lane_read(struct spool_lane *lane, struct sink sink, struct spent_chunk *spent)
{
    const struct spool_chunk *chunk = lane->chunk;
    uint64_t next = chunk->next; /* read first: once it is set, `committed` is final */
    if (!pass_on(lane, chunk->committed, sink))
        lane->file->damaged = true;
    if (!next)
        return false;

    *spent = (struct spent_chunk){lane->file, lane->offset, lane->first,
                                  next,       chunk->size,  chunk->state == CHUNK_ABANDONED};
    lane->chunk = map_chunk(lane->file, next);
    lane->offset = next;
    lane->consumed = 0;
    if (lane->chunk && lane->chunk->sequence != chunk->sequence + 1) {
        lane->file->damaged = true;
        spool_unmap_page(lane->chunk);
        lane->chunk = NULL;
    }
    spool_unmap_page(chunk);
    return lane->chunk;
}

void spool_chunk_release(const struct spent_chunk *spent)
{
    /* `resume` is moved first, so that a reader after a killed `record` starts at an intact
     * chunk. */
    int fd = spent->file->fd;
    uint32_t released = CHUNK_RELEASED;
    off_t resume = (off_t)(spent->first + offsetof(struct spool_chunk, resume));
    off_t state = (off_t)(spent->offset + offsetof(struct spool_chunk, state));
    if (fd < 0 || pwrite(fd, &spent->next, sizeof spent->next, resume) != sizeof spent->next)
        return;
    if (spent->abandoned) {
        uint64_t kept = spent->offset == spent->first ? SPOOL_PAGE : 0;
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(spent->offset + kept),
                  (off_t)(spent->size - kept));
    } else if (pwrite(fd, &released, sizeof released, state) != sizeof released) {
        return; /* The process takes a new chunk instead. */
    }
}
