#include "record/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/reader.h"

enum {
    FLUSH_INTERVAL_NS = 100000000,
    FLUSH_BYTES = 256 << 10,
    FRAMES_IN_CAP_MIN = 16,
    PRESSED_NS = 100000000,
    /* It has to keep up with a program that does nothing but allocate. */
    COMPRESSION_LEVEL = 1
};

int store_open(struct store *store, const struct record_options *options, bool may_turn_private,
               struct error *error)
{
    const char *path = options->output;
    if (strcmp(path, STANDARD_INPUT) == 0)
        return fail(
            error, "cannot write the trace to stdout, which is the program's: give a file with -o");
    struct stat status;
    *store =
        (struct store){path, .created = stat(path, &status) != 0, .is_capped = options->max_bytes};
    if (store->is_capped)
        cap_start(&store->cap, options);
    if (!store->created && !S_ISREG(status.st_mode))
        return fail(error, "cannot write the trace to %s: it is %s", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    int fd = store->fd = open(path, (store->is_capped ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC,
                              may_turn_private ? 0600 : 0666);
    store->opens_at_end = may_turn_private && store->created;
    if (fd < 0)
        return fail(error, "cannot write the trace to %s: %m", path);
    /* A capped recording lets go of its lock on a file just after it has replaced that. */
    if ((flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(fd, &status) == 0 &&
        path_leads_to(path, &status))
        return 0;
    close(fd);
    return fail(error, "%s is being recorded by another heapsake: choose another with -o", path);
}

void store_start(struct store *store, struct spool *spool)
{
    store->started = true;
    store->spool = spool;
    store->truncation_error = ftruncate(store->fd, 0) == 0 ? 0 : errno;
    trace_writer_start(&store->writer, store->fd, COMPRESSION_LEVEL);
    if (store->is_capped)
        allowances_start(&store->allowances, spool);
}

/* Ends the trace with the last whole frame, and says why. The program runs on untraced. */
static void stop(struct store *store, const char *why)
{
    const struct record_options *options = store->cap.options;
    AUTO_FREE char *message = format_string("%s is incomplete: " STOPPED_BY_CAP "%s", store->path,
                                            human_bytes(options->max_bytes).text, why);
    store->stopped = true;
    trace_writer_discard(&store->writer);
    trace_writer_put(&store->writer,
                     &(struct note){ENTRY_STOPPED, {options->max_bytes}, why, strlen(why)});
    trace_writer_put(&store->writer, &(struct note){.type = ENTRY_END});
    trace_writer_flush(&store->writer);
    cap_finish(&store->cap);
    /* First, since a write to the program's own stderr can block. */
    allowances_refuse(&store->allowances, true);
    options->on_stop(message);
}

static void flush(struct store *store)
{
    /* `cp` and `>` overwrite the same inode. That shows in the file's size, until our next
     * write. */
    struct stat status;
    int fd = store->fd;
    store->overwritten |= fstat(fd, &status) == 0 && status.st_size != lseek(fd, 0, SEEK_CUR);
    if (store->watermark && !store->stopped)
        trace_writer_put(&store->writer,
                         &(struct note){ENTRY_WATERMARK, .numbers = {store->watermark}});
    size_t size = store->writer.error ? 0 : store->writer.frame.count;
    if (store->is_capped && size && cap_make_room(store, ZSTD_compressBound(size)) < 0)
        stop(store, store->cap.why_stopped.message);
    /* If the disk is full the spool keeps everything, and the reader finds it there. */
    if (trace_writer_flush(&store->writer))
        spool_acknowledge(store->spool);
    store->flushed_at = now_ns();
    /* A reader holds back the records past this watermark, so a later frame must bring another. */
    store->owes_watermark = store->has_entries;
    store->has_entries = false;
    store->watermark = 0;
}

/* Keeps only the last watermark, which flush writes at the end of the frame. */
void store_put(struct store *store, const struct note *entry)
{
    size_t frame_bytes = store->is_capped
                             ? MIN(store->cap.file_bytes / FRAMES_IN_CAP_MIN, FLUSH_BYTES)
                             : FLUSH_BYTES;
    if (entry->type == ENTRY_WATERMARK) {
        store->watermark = entry->numbers[0];
        return;
    }
    if (entry->type == ENTRY_END)
        store->watermark = 0; /* nothing may follow the end */
    if (store->writer.frame.count >= frame_bytes)
        flush(store);
    if (!store->stopped)
        trace_writer_put(&store->writer, entry);
    store->has_entries = true;
}

/* If the spool's share is too small for the program's threads, the trace gives up some room. */
static void share_spool(struct store *store)
{
    if (allowances_grant(&store->allowances, store->cap.spool_bytes))
        return;
    if (!cap_can_widen_spool(&store->cap))
        allowances_refuse(&store->allowances, false);
    else if (cap_widen_spool(store) < 0)
        stop(store, store->cap.why_stopped.message);
}

void store_poll(struct store *store, bool urgent)
{
    bool awaited = store->is_capped && allowances_are_awaited(&store->allowances);
    store->awaited_at = awaited ? now_ns() : store->awaited_at;
    if ((store->has_entries || store->owes_watermark) &&
        (urgent || awaited || now_ns() - store->flushed_at >= FLUSH_INTERVAL_NS))
        flush(store);
    if (store->is_capped && (store->stopped || store->writer.error)) {
        allowances_refuse(&store->allowances, true);
    } else if (store->is_capped) {
        cap_poll(store);
        if (awaited)
            share_spool(store);
    }
}

bool store_is_pressed(const struct store *store)
{
    return store->awaited_at && now_ns() - store->awaited_at < PRESSED_NS;
}

int store_finish(struct store *store)
{
    flush(store);
    if (store->is_capped) {
        cap_finish(&store->cap);
        allowances_finish(&store->allowances);
    }
    if (store->opens_at_end) {
        mode_t mask = umask(0077);
        umask(mask);
        fchmod(store->fd, 0666 & ~mask);
    }
    trace_writer_free(&store->writer);
    return store->truncation_error ?: store->writer.error;
}

bool path_leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

/* The path that the kernel has for the open file, or null. The caller frees it. */
static char *current_path(const struct store *store)
{
    AUTO_FREE char *link = format_string("/proc/self/fd/%d", store->fd);
    return realpath(link, NULL);
}

/* NFS keeps a file that is deleted while open under such a name, until it is closed. */
static bool is_deleted_on_nfs(const char *path)
{
    return path && starts_with(basename(path), ".nfs");
}

char *store_place(const struct store *store)
{
    struct stat own;
    AUTO_FREE char *place = current_path(store);
    bool is_there = place && !store->overwritten && fstat(store->fd, &own) == 0 &&
                    path_leads_to(place, &own) && !is_deleted_on_nfs(place);
    return is_there ? must_exist(strdup(place)) : NULL;
}

enum trace_fate store_find(const struct store *store, struct error *what)
{
    const char *path = store->path;
    bool overwritten = store->overwritten && !store->truncation_error;
    struct stat own;
    if (fstat(store->fd, &own) != 0)
        own = (struct stat){0}; /* a stale handle: deleted from another machine */
    if (!overwritten && path_leads_to(path, &own))
        return TRACE_IN_PLACE;
    AUTO_FREE char *place = current_path(store);
    if (!overwritten && own.st_nlink && !is_deleted_on_nfs(place)) {
        fail(what, "%s was moved while it was being recorded: the trace is now %s", path,
             place && path_leads_to(place, &own) ? place
                                                 : "under a name that heapsake cannot find");
        return TRACE_MOVED;
    }
    fail(what,
         "%s was %s while it was being recorded, so the trace is lost: record to a place "
         "that the command leaves alone",
         path,
         overwritten               ? "overwritten"
         : access(path, F_OK) == 0 ? "replaced by another file"
                                   : "deleted");
    return TRACE_LOST;
}

void store_close(struct store *store)
{
    if (store->created && !store->started)
        unlink(store->path);
    close(store->fd);
}

void store_keep_private(struct store *store)
{
    struct stat status;
    store->opens_at_end = false;
    if (fchown(store->fd, geteuid(), -1) == 0 && fstat(store->fd, &status) == 0)
        fchmod(store->fd, status.st_mode & S_IRWXU);
}
