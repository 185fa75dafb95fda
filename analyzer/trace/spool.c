#include "trace/spool.h"

#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/queue.h"
#include "format/hash.h"
#include "trace/spool_file.h"
#include "trace/writer.h"

struct spool {
    char *path;
    DIR *folder;
    bool draining;
    struct spool_shared *_Atomic shared; /* only while draining, and once a process has made it */
    ARRAY(struct spool_file *) files;    /* those that are not yet acknowledged as finished */
    struct map seen;                     /* by the hash of a name */
    ARRAY(struct spent_chunk) spent;
    queue lanes; /* by a lower bound on the stamps of the lane's unread records */
    uint32_t file_count;
};

int spool_open(const char *path, bool draining, struct spool **spool, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fail(error, "cannot read the folder %s: %m", path);
    *spool = allocate(1, sizeof **spool);
    **spool = (struct spool){must_exist(strdup(path)), folder, .draining = draining};
    return 0;
}

void spool_close(struct spool *spool)
{
    ARRAY_EACH (file, &spool->files)
        spool_file_free(*file);
    array_free(&spool->files);
    array_free(&spool->spent);
    array_free(&spool->lanes);
    map_free(&spool->seen);
    spool_unmap_page(spool->shared);
    closedir(spool->folder);
    free(spool->path);
    free(spool);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE((*(struct spool_file *const *)a)->start_stamp,
                   (*(struct spool_file *const *)b)->start_stamp);
}

static void find_new_files(struct spool *spool)
{
    rewinddir(spool->folder);
    for (const struct dirent *entry; (entry = readdir(spool->folder));) {
        const char *name = entry->d_name;
        if (!spool_file_is_named(name))
            continue;
        uint32_t *seen = map_slot(&spool->seen, hash_text(0, name));
        if (*seen)
            continue;
        struct spool_file *file = spool_file_new(name);
        *seen = file->number = ++spool->file_count;
        array_push(&spool->files, file);
    }
    array_sort(&spool->files, by_start);
}

static void end_image(struct spool_file *file, struct sink sink)
{
    const struct spool_control *control = file->control;
    enum image_fate fate = file->damaged ? FATE_DAMAGED : file->running ? FATE_RUNNING : FATE_ENDED;
    SINK_PUT(sink, ENTRY_IMAGE_END,
             .numbers = {file->number, control->ending, control->exit_status, control->lost, fate,
                         control->spawns});
    spool_file_close(file);
    file->finished = true;
}

static int open_image(struct spool *spool, struct spool_file *file, bool last, struct sink sink,
                      struct error *error)
{
    enum spool_open result = spool_file_open(file, dirfd(spool->folder), spool->draining);
    /* What one process writes in its file must not keep the others' from being drained. */
    if (result == SPOOL_NEWER && spool->draining)
        result = SPOOL_DAMAGED;
    if (result == SPOOL_OPENED) {
        image_entry_put(sink, file->number, &file->control->facts);
    } else if (result == SPOOL_NEWER) {
        return fail(error, "%s/%s was written by a newer heapsake: upgrade to read it", spool->path,
                    file->name);
    } else if (last) {
        image_entry_put(sink, file->number,
                        &(struct image_facts){.pid = file->pid, .start_stamp = file->start_stamp});
        SINK_PUT(sink, ENTRY_IMAGE_END,
                 .numbers = {file->number, [END_FATE] = result == SPOOL_DAMAGED
                                                            ? FATE_DAMAGED
                                                            : FATE_NEVER_STARTED});
        file->finished = true;
    }
    return 0;
}

struct pass {
    struct spool *spool;
    struct sink sink;
    bool last;
    uint64_t start, watermark;
};

static void leave_pass(const struct pass *pass, struct spool_file *file)
{
    if (--file->lanes_in_pass == 0 && (!file->running || pass->last))
        end_image(file, pass->sink);
}

static void join_pass(struct pass *pass, struct spool_file *file)
{
    spool_file_refresh(file);
    file->lanes_in_pass = 1;
    ARRAY_EACH (lane, &file->lanes) {
        if ((*lane)->chunk) {
            queue_push(&pass->spool->lanes, (*lane)->chunk->base_stamp, *lane);
            file->lanes_in_pass++;
        }
    }
    leave_pass(pass, file);
}

static void put_watermark(struct pass *pass, uint64_t stamp)
{
    stamp = MIN(stamp, pass->start);
    if (stamp > pass->watermark)
        SINK_PUT(pass->sink, ENTRY_WATERMARK, .numbers = {pass->watermark = stamp});
}

/* Reads every chunk that may have a record older than `limit`. */
static void read_before(struct pass *pass, uint64_t limit)
{
    queue *lanes = &pass->spool->lanes;
    while (lanes->count && queue_first_key(lanes) <= limit) {
        struct spool_lane *lane = lanes->items[0].value;
        struct spent_chunk spent;
        bool moved = spool_lane_read(lane, pass->sink, &spent);
        if (moved && pass->spool->draining)
            array_push(&pass->spool->spent, spent);
        if (moved && (!lane->file->running || lane->chunk->base_stamp <= pass->start)) {
            queue_rekey(lanes, lane->chunk->base_stamp);
            put_watermark(pass, MIN(queue_first_key(lanes), limit));
        } else {
            queue_pop(lanes);
            leave_pass(pass, lane->file);
        }
    }
}

const char *spool_folder(const struct spool *spool)
{
    return spool->path;
}

struct spool_shared *spool_shared(struct spool *spool)
{
    if (spool->draining && !spool->shared) {
        struct spool_shared *none = NULL, *page = spool_map_shared(dirfd(spool->folder));
        if (!atomic_compare_exchange_strong(&spool->shared, &none, page))
            spool_unmap_page(page);
    }
    return spool->shared;
}

void spool_ask_for_stamp(struct spool *spool)
{
    struct spool_shared *shared = spool_shared(spool);
    if (shared && shared->solo)
        shared->solo = 0;
}

int spool_pass(struct spool *spool, const enum stamp_clock *clock, bool last, struct sink sink,
               struct error *error)
{
    /* If a record is older than `start`, all that happened before it is committed by now, so this
     * pass sees it. A folder that is read once gets no bound: it may be from another boot. */
    struct pass pass = {spool, sink, last, .start = UINT64_MAX};
    assert(clock || last);
    if (clock)
        pass.start = stamp_now(*clock, clock_gettime);
    /* This puts a solo lane's next record after this pass's watermark. */
    spool_ask_for_stamp(spool);
    find_new_files(spool);

    /* Images are opened in order of time, so that few are open at once. The sink may call
     * spool_acknowledge at any point, which does not change this list. */
    int running = 0;
    ARRAY_EACH (item, &spool->files) {
        struct spool_file *file = *item;
        if (file->finished)
            continue;
        read_before(&pass, file->start_stamp);
        put_watermark(&pass, MIN(file->start_stamp, queue_first_key(&spool->lanes)));
        if (!file->control && open_image(spool, file, last, sink, error) < 0) {
            read_before(&pass, UINT64_MAX); /* The next pass must start with no lane queued. */
            return -1;
        }
        if (file->control)
            join_pass(&pass, file);
        running += file->running;
    }
    read_before(&pass, UINT64_MAX);
    put_watermark(&pass, pass.start);

    size_t kept = 0;
    ARRAY_EACH (item, &spool->files) {
        if ((*item)->deleted)
            spool_file_free(*item);
        else
            spool->files.items[kept++] = *item;
    }
    spool->files.count = kept;
    return running;
}

bool spool_has_ended(struct spool *spool)
{
    bool running = false;
    find_new_files(spool);
    ARRAY_EACH (file, &spool->files) {
        int fd = running ? -1
                         : openat(dirfd(spool->folder), (*file)->name,
                                  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0) {
            running = flock(fd, LOCK_SH | LOCK_NB) != 0;
            close(fd);
        }
    }
    return spool->files.count && !running;
}

void spool_acknowledge(struct spool *spool)
{
    assert(spool->draining);
    ARRAY_EACH (spent, &spool->spent)
        spool_chunk_release(spent);
    spool->spent.count = 0;
    ARRAY_EACH (item, &spool->files) {
        struct spool_file *file = *item;
        if (file->finished && !file->deleted && unlinkat(dirfd(spool->folder), file->name, 0) == 0)
            map_remove(&spool->seen, hash_text(0, file->name));
        file->deleted = file->finished;
    }
}

void spool_each_running(const struct spool *spool,
                        void (*visit)(void *context, const struct spool_file *file), void *context)
{
    ARRAY_EACH (item, &spool->files)
        if ((*item)->control && (*item)->running)
            visit(context, *item);
}

size_t spool_image_count(const struct spool *spool)
{
    return spool->file_count;
}

uint64_t spool_size(const char *path)
{
    uint64_t size = 0;
    struct stat status;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (spool_file_is_named(entry->d_name) &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0)
            size += status.st_size;
    if (folder)
        closedir(folder);
    return size;
}

void spool_move(const char *path, const char *target)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!spool_file_is_named(name) && strcmp(name, SPOOL_SHARED_NAME) != 0)
            continue;
        if (target) {
            AUTO_FREE char *moved = format_string("%s/%s", target, name);
            mkdir(target, 0700);
            renameat(dirfd(folder), name, AT_FDCWD, moved);
        } else {
            unlinkat(dirfd(folder), name, 0);
        }
    }
    closedir(folder);
    rmdir(path);
}
