#include "record/remote.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text_file.h"
#include "record/control.h"

/* `record` may have been started just now, in the background. */
#define START_TIMEOUT_NS UINT64_C(2000000000)

struct remote {
    const struct remote_request *request;
    uint64_t start;
    char *spool;
    int trace; /* or -1 for a folder */
    DIR *folder;
    struct spool_file *file; /* of the chosen image, or null */
};

static bool pause_within(const struct remote *remote, uint64_t timeout_ns)
{
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return now_ns() - remote->start < timeout_ns;
}

static bool is_locked(int fd)
{
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static int open_spool(struct remote *remote, struct error *error)
{
    const char *trace = remote->request->trace;
    struct stat status;
    bool exists;
    do {
        exists = stat(trace, &status) == 0;
        bool is_folder = exists && S_ISDIR(status.st_mode);
        free(remote->spool);
        remote->spool = format_string("%s%s", trace, is_folder ? "" : TRACE_SPOOL_SUFFIX);
        remote->folder = opendir(remote->spool);
        if (remote->folder && !is_folder)
            remote->trace = open(trace, O_RDONLY | O_CLOEXEC);
    } while (!remote->folder && errno == ENOENT && pause_within(remote, START_TIMEOUT_NS));

    if (!remote->folder && errno == EACCES && exists && status.st_uid != geteuid())
        return fail(error, "%s is being recorded by another user", trace);
    if (!remote->folder)
        return errno != ENOENT ? fail(error, "cannot open %s: %m", remote->spool)
               : exists        ? fail(error, "%s is not being recorded: its run has ended", trace)
                               : fail(error, "there is no trace %s", trace);
    return 0;
}

static bool is_named_in(uint32_t pid, const char *entry, const char *program)
{
    AUTO_FREE char *path = format_string("/proc/%u/%s", pid, entry);
    AUTO_FREE char *name = find_line(path, "");
    if (name)
        name[strcspn(name, "\n")] = '\0';
    return name && (!strcmp(name, program) || !strcmp(basename(name), program));
}

/* Tries three names: redis-server is a link to another file, and overwrites its arguments. */
static bool runs_program(uint32_t pid, const char *program)
{
    AUTO_FREE char *path = format_string("/proc/%u/exe", pid);
    AUTO_FREE char *executable = realpath(path, NULL);
    return is_named_in(pid, "cmdline", program) || is_named_in(pid, "comm", program) ||
           (executable && strcmp(basename(executable), program) == 0);
}

/* What one listing of the spool folder finds. */
struct listing {
    bool foreign;
    size_t running;     /* images, apart from our own */
    uint32_t other_pid; /* of one of those */
};

static void consider(struct remote *remote, struct listing *listing, const char *name, uint32_t pid)
{
    struct spool_file *file = spool_file_new(name);
    struct stat status;
    if (fstatat(dirfd(remote->folder), name, &status, 0) == 0 && status.st_uid != geteuid()) {
        listing->foreign = true;
    } else if (spool_file_open(file, dirfd(remote->folder), true) == SPOOL_OPENED &&
               is_locked(file->fd) && !file->control->ending && file->pid != (uint32_t)getpid()) {
        const char *program = remote->request->program;
        listing->running++;
        listing->other_pid = file->pid;
        bool wanted = program ? runs_program(file->pid, program) : file->pid == pid;
        if (wanted && (!remote->file || file->start_stamp < remote->file->start_stamp)) {
            spool_file_free(remote->file);
            remote->file = file;
            return;
        }
    }
    spool_file_free(file);
}

static struct listing look_for(struct remote *remote, uint32_t pid)
{
    struct listing listing = {0};
    rewinddir(remote->folder);
    for (const struct dirent *entry; (entry = readdir(remote->folder));)
        if (spool_file_is_named(entry->d_name))
            consider(remote, &listing, entry->d_name, pid);
    return listing;
}

static uint32_t first_pid(const struct remote *remote)
{
    struct spool_shared *shared = spool_map_shared(dirfd(remote->folder));
    uint32_t pid = shared ? shared->first_pid : 0;
    spool_unmap_page(shared);
    return pid;
}

static bool is_gone(uint32_t pid)
{
    return pid && !process_rss(pid);
}

/* A process that has just been started, or is in an exec, has no image for a moment. */
static int find_image(struct remote *remote, struct error *error)
{
    const struct remote_request *request = remote->request;
    uint32_t pid = request->pid ?: first_pid(remote);
    struct listing listing;
    do {
        listing = look_for(remote, pid);
        if (remote->file)
            return 0;
        if (request->pid && is_gone(pid))
            return fail(error, "no process with pid %u is running", pid);
        if (request->pid || request->program)
            continue;
        pid = first_pid(remote);
        if (is_gone(pid) && listing.running > 1)
            return fail(error, "the first process of %s has ended: choose another with --pid",
                        request->trace);
        /* The first process has ended, and left one daemon behind. */
        if (is_gone(pid) && listing.running)
            pid = listing.other_pid;
    } while (!listing.foreign &&
             pause_within(remote, listing.running ? request->timeout_ns : START_TIMEOUT_NS));

    if (listing.foreign)
        return fail(error, "%s is being recorded by another user", request->trace);
    if (!listing.running)
        return fail(error, "no traced process of %s is running", request->trace);
    if (request->program)
        return fail(error, "no process of %s runs the program \"%s\"", request->trace,
                    request->program);
    return fail(error, "process %u is not traced in %s", pid, request->trace);
}

/* What an action returns if the image ended first. */
enum {
    IMAGE_GONE = 1
};

/* The timeout ends once the checkpoint has begun, since a scan of much memory may take long. */
static int await_checkpoint(struct remote *remote, struct error *error)
{
    const struct spool_file *file = remote->file;
    while (control_request_pending(file)) {
        control_send_signal(file);
        bool in_time = pause_within(remote, remote->request->timeout_ns);
        if (!is_locked(file->fd) && control_request_pending(file))
            return IMAGE_GONE;
        if ((!in_time || file->control->lost) && control_cancel_request(file))
            return fail(error,
                        "process %u took no checkpoint: it is stopped, stuck in the allocator, or "
                        "blocks even libc's own signals",
                        file->pid);
    }
    return 0;
}

/* Time spent waiting for someone else's checkpoint does not count towards the timeout. */
static int take_turn(struct remote *remote, struct error *error)
{
    const struct spool_file *file = remote->file;
    uint64_t arrival = now_ns();
    if (!control_lock(file, true))
        return fail(error, "cannot lock %s/%s: %m", remote->spool, file->name);
    int result = 0;
    if (remote->request->type == NOTE_CHECKPOINT_BEGIN) {
        /* A request may be pending, from `record` or from a `ctl` that was killed. */
        control_cancel_request(file);
        result = await_checkpoint(remote, error);
    }
    remote->start += now_ns() - arrival;
    return result;
}

static int act(struct remote *remote, struct error *error)
{
    const struct remote_request *request = remote->request;
    const struct spool_file *file = remote->file;
    if (request->type == NOTE_CHECKPOINT_BEGIN) {
        control_request_checkpoint(file, request->name);
        return await_checkpoint(remote, error);
    }
    struct spool_shared *shared = spool_map_shared(dirfd(remote->folder));
    int result =
        control_mark_phase(file, shared ? &shared->solo : NULL, request->type, request->name);
    spool_unmap_page(shared);
    if (result < 0)
        return fail(error, "cannot write in %s: %s", remote->spool, strerror(-result));
    /* If the image has ended, `record` may have finished reading it before the note was written. */
    return is_locked(file->fd) ? 0 : IMAGE_GONE;
}

/* Tries again after an exec: a wrapper script may be about to become the intended program. */
static int act_across_execs(struct remote *remote, struct error *error)
{
    int result;
    do {
        result = find_image(remote, error);
        if (!remote->file)
            return result;
        const struct spool_control *control = remote->file->control;
        result = take_turn(remote, error) ?: act(remote, error);
        uint32_t pid = remote->file->pid;
        if (control->lost)
            result = fail(error, "process %u has stopped recording: %s", pid,
                          strerror((int)control->lost));
        else if (result == IMAGE_GONE && control->ending != ENDING_EXEC)
            result = fail(error, "process %u ended first", pid);
        else if (result == IMAGE_GONE && !pause_within(remote, remote->request->timeout_ns))
            result = fail(error, "process %u keeps becoming another program", pid);
        spool_file_free(remote->file);
        remote->file = NULL;
    } while (result == IMAGE_GONE);
    return result;
}

/* Under --max-size, `record` goes on in a file that has taken the trace's place. */
static bool is_recorded(struct remote *remote)
{
    struct stat status;
    while (!is_locked(remote->trace)) {
        if (fstat(remote->trace, &status) != 0 || status.st_nlink)
            return false;
        close(remote->trace);
        remote->trace = open(remote->request->trace, O_RDONLY | O_CLOEXEC);
    }
    return true;
}

/* Waits for `record` to store the event. With no live `record`, the spool itself is the trace. */
static void await_storing(struct remote *remote)
{
    struct spool_shared *shared = spool_map_shared(dirfd(remote->folder));
    uint32_t wanted = shared ? ++shared->flushes_wanted : 0;
    while (shared && (int32_t)(shared->flushes_done - wanted) < 0 && is_recorded(remote))
        pause_within(remote, 0);
    spool_unmap_page(shared);
}

int remote_act(const struct remote_request *request, struct error *error)
{
    struct remote remote = {request, now_ns(), .trace = -1};
    int result = open_spool(&remote, error) ?: act_across_execs(&remote, error);
    if (result == 0)
        await_storing(&remote);
    if (remote.folder)
        closedir(remote.folder);
    if (remote.trace >= 0)
        close(remote.trace);
    free(remote.spool);
    return result;
}
