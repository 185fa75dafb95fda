#include "record/cap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "record/store.h"
#include "record/ticker.h"

enum {
    SPOOL_BYTES_WANTED = 2 << 20,
    /* For the entries that end a trace, and the rounding of files up to whole blocks of the disk.
     */
    FILE_MARGIN = 16 << 10,
    BYTES_PER_HISTORY = 8 << 10,
    HISTORY_MAX = 1 << 16,
};

static void share_out(struct cap *cap, uint64_t spool_bytes)
{
    cap->spool_bytes = spool_bytes;
    cap->file_bytes = (cap->options->max_bytes - spool_bytes) / 2 - FILE_MARGIN;
}

void cap_start(struct cap *cap, const struct record_options *options)
{
    uint64_t all = options->max_bytes;
    *cap = (struct cap){.options = options};
    share_out(cap, MAX(all / 4, MIN(all / 2, SPOOL_BYTES_WANTED)));
}

/* Copies the trace's frames to the shorter file, from where the last call ended. */
static int copy_frames(struct cap *cap, uint64_t end)
{
    char buffer[1 << 16];
    uint64_t *position = &cap->request.position;
    while (*position < end && !cap->request.cancelled) {
        ssize_t size =
            pread(cap->trace_fd, buffer, MIN(sizeof buffer, end - *position), (off_t)*position);
        size = size > 0 ? write(cap->request.fd, buffer, size) : size;
        if (size <= 0)
            return fail(&cap->why_stopped, "cannot write a shorter trace: %s",
                        strerror(size ? errno : EIO));
        *position += size;
    }
    return 0;
}

static void *shorten(void *context)
{
    struct cap *cap = context;
    AUTO_FREE char *path = format_string("/proc/self/fd/%d", cap->trace_fd);
    cap->request.path = path;
    cap->result = cap->options->shorten(&cap->request, &cap->why_stopped);
    cap->next_head_bytes = lseek(cap->request.fd, 0, SEEK_CUR);
    cap->result = cap->result ?: copy_frames(cap, cap->request.end);
    cap->is_ready = true;
    return NULL;
}

/* It goes beside the trace, wherever a link or a move has put that, and gets the same access. */
static int open_next(struct store *store)
{
    struct cap *cap = &store->cap;
    struct stat status;
    AUTO_FREE char *place = store_place(store);
    if (!place || fstat(store->fd, &status) != 0)
        return fail(&cap->why_stopped, "the trace is no longer in place");
    free(cap->next_place);
    cap->next_place = format_string("%s" CAP_NEXT_SUFFIX, place);
    unlink(cap->next_place); /* A `record` that was killed may have left one. */
    int fd = open(cap->next_place, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(&cap->why_stopped, "cannot make %s: %m", cap->next_place);
    if (fchown(fd, status.st_uid, status.st_gid) != 0)
        status.st_mode &= ~S_IRWXG; /* It has another group. */
    fchmod(fd, status.st_mode & ACCESSPERMS);
    flock(fd, LOCK_EX | LOCK_NB);
    return fd;
}

static void discard_next(struct cap *cap)
{
    unlink(cap->next_place);
    close(cap->request.fd);
}

static int start_shortening(struct store *store, uint64_t cut, uint64_t most_bytes)
{
    struct cap *cap = &store->cap;
    int fd = open_next(store);
    if (fd < 0)
        return -1;
    cap->request =
        (struct shortening){.fd = fd,
                            .cut = cut,
                            .end = store->writer.size,
                            .wanted_bytes = MIN(most_bytes, cap->file_bytes / 8 * 5),
                            .most_bytes = most_bytes,
                            .history = MIN(cap->file_bytes / BYTES_PER_HISTORY, HISTORY_MAX),
                            .max_bytes = cap->options->max_bytes};
    cap->trace_fd = store->fd;
    cap->is_ready = false;
    errno = thread_start(&cap->thread, shorten, cap);
    cap->is_shortening = !errno;
    if (cap->is_shortening)
        return 0;
    fail(&cap->why_stopped, "cannot start a thread: %m");
    discard_next(cap);
    return -1;
}

static int finish_shortening(struct store *store)
{
    struct cap *cap = &store->cap;
    pthread_join(cap->thread, NULL);
    cap->is_shortening = false;
    AUTO_FREE char *place = store_place(store);
    int result = cap->result ?: copy_frames(cap, store->writer.size);
    if (result == 0 && (!place || rename(cap->next_place, place) != 0))
        result = fail(&cap->why_stopped, "cannot put a shorter trace in its place: %s",
                      strerror(place ? errno : ENOENT));
    cap->waits_until_full = result < 0;
    if (result < 0) {
        discard_next(cap);
        return -1;
    }
    close(store->fd);
    store->fd = store->writer.fd = cap->request.fd;
    store->writer.size = lseek(store->fd, 0, SEEK_CUR);
    cap->head_bytes = cap->next_head_bytes;
    return 0;
}

/* Of the room that the keyframe leaves for events, the older half goes once three quarters are
 * used. The last quarter takes what comes meanwhile. */
void cap_poll(struct store *store)
{
    struct cap *cap = &store->cap;
    if (cap->is_shortening && cap->is_ready)
        finish_shortening(store);
    uint64_t room = cap->file_bytes - MIN(cap->head_bytes, cap->file_bytes);
    uint64_t cut = cap->head_bytes + room / 2;
    if (!cap->is_shortening && !cap->waits_until_full && store->writer.size >= cut + room / 4)
        cap->waits_until_full = start_shortening(store, cut, cut - room / 8) < 0;
}

int cap_make_room(struct store *store, size_t bytes)
{
    struct cap *cap = &store->cap;
    const uint64_t *size = &store->writer.size;
    if (*size + bytes > cap->file_bytes && cap->is_shortening)
        finish_shortening(store);
    if (*size + bytes <= cap->file_bytes)
        return 0;
    /* Every event gives way, so that the keyframe can have nearly all of the file. */
    uint64_t spared = MIN(MAX(bytes, cap->file_bytes / 8), cap->file_bytes - 1);
    return start_shortening(store, *size, cap->file_bytes - spared) ?: finish_shortening(store);
}

static uint64_t wider_spool(const struct cap *cap)
{
    return cap->spool_bytes + cap->options->max_bytes / 8;
}

bool cap_can_widen_spool(const struct cap *cap)
{
    return wider_spool(cap) <= cap->options->max_bytes / 8 * 7 &&
           cap->options->max_bytes - wider_spool(cap) >= CAP_BYTES_MIN / 2;
}

int cap_widen_spool(struct store *store)
{
    struct cap *cap = &store->cap;
    if (cap->is_shortening)
        finish_shortening(store);
    share_out(cap, wider_spool(cap));
    return cap_make_room(store, 0);
}

void cap_finish(struct cap *cap)
{
    if (cap->is_shortening) {
        cap->request.cancelled = true;
        pthread_join(cap->thread, NULL);
        discard_next(cap);
    }
    free(cap->next_place);
    cap->is_shortening = false;
    cap->next_place = NULL;
}
