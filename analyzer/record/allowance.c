#include "record/allowance.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/now.h"
#include "trace/spool_file.h"

enum {
    BEAT_NS = 200000000,
    /* How long to wait for room that processes may give back as they end. */
    SHORTAGE_NS = 100000000,
    SPARE_BYTES_MAX = 4 * CHUNK_SIZE_MAX,
    /* The control pages of new images and the chunks of `ctl` are taken without asking. */
    UNASKED_DIVISOR = 8,
};

/* It goes through the folder, and so reaches files that the busy thread has not seen yet. */
static void beat(void *context)
{
    struct allowances *allowances = context;
    DIR *folder = allowances->folder;
    uint32_t count = ++allowances->beats;
    if (!folder)
        return;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = spool_file_is_named(entry->d_name)
                     ? openat(dirfd(folder), entry->d_name,
                              O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
                     : -1;
        if (fd >= 0 && lseek(fd, 0, SEEK_END) >= SPOOL_PAGE)
            (void)!pwrite(fd, &count, sizeof count, offsetof(struct spool_control, heartbeat));
        if (fd >= 0)
            close(fd);
    }
}

void allowances_start(struct allowances *allowances, struct spool *spool)
{
    *allowances = (struct allowances){spool, .folder = opendir(spool_folder(spool))};
    ticker_start(&allowances->heart, BEAT_NS, beat, allowances);
}

static bool needs_more(const struct spool_control *control)
{
    return control->size > control->size_allowed && !control->lost;
}

static void find_waiting(void *awaited, const struct spool_file *file)
{
    *(bool *)awaited |=
        (file->control->is_waiting && !file->control->lost) || needs_more(file->control);
}

bool allowances_are_awaited(const struct allowances *allowances)
{
    bool awaited = false;
    spool_each_running(allowances->spool, find_waiting, &awaited);
    return awaited;
}

struct granting {
    uint64_t left, reserved; /* what is reserved goes only to lanes that cannot do without */
    bool is_short;
};

static void subtract_allowed(void *context, const struct spool_file *file)
{
    struct granting *granting = context;
    uint64_t allowed = file->control->size_allowed;
    granting->left -= MIN(allowed, granting->left);
}

/* What an image has asked for, and a little to spare, so that a busy lane can have more chunks. */
static void grant(void *context, const struct spool_file *file)
{
    struct granting *granting = context;
    struct spool_control *control = file->control;
    uint64_t size = control->size, allowed = control->size_allowed;
    uint64_t needed = size - MIN(size, allowed), spare = allowed - MIN(size, allowed);
    bool was_waiting = atomic_exchange(&control->is_waiting, false);
    if (control->lost || (!needed && !was_waiting))
        return;
    if (needed > granting->left) {
        granting->is_short = true;
        return;
    }
    granting->left -= needed;
    uint64_t wanted = was_waiting ? SPARE_BYTES_MAX : SPARE_BYTES_MAX / 8;
    uint64_t extra = MIN(wanted - MIN(wanted, spare),
                         (granting->left - MIN(granting->left, granting->reserved)) / 8);
    granting->left -= extra;
    control->size_allowed = allowed + needed + extra;
}

bool allowances_grant(struct allowances *allowances, uint64_t spool_bytes)
{
    struct granting granting = {spool_bytes - spool_bytes / UNASKED_DIVISOR,
                                .reserved = spool_bytes / 2};
    spool_each_running(allowances->spool, subtract_allowed, &granting);
    spool_each_running(allowances->spool, grant, &granting);
    allowances->short_since = granting.is_short ? allowances->short_since ?: now_ns() : 0;
    return !granting.is_short || now_ns() - allowances->short_since < SHORTAGE_NS;
}

static void refuse(void *all, const struct spool_file *file)
{
    if (*(bool *)all || needs_more(file->control))
        atomic_compare_exchange_strong(&file->control->lost, &(uint32_t){0},
                                       *(bool *)all ? LOST_RECORDER : LOST_NO_ALLOWANCE);
}

static void say_gone(struct allowances *allowances)
{
    struct spool_shared *shared = spool_shared(allowances->spool);
    if (shared)
        shared->recorder_is_gone = true;
}

void allowances_refuse(struct allowances *allowances, bool all)
{
    if (all)
        say_gone(allowances);
    spool_each_running(allowances->spool, refuse, &all);
}

void allowances_finish(struct allowances *allowances)
{
    say_gone(allowances);
    ticker_stop(&allowances->heart);
    if (allowances->folder)
        closedir(allowances->folder);
}
