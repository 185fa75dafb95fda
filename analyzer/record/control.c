#include "record/control.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text_file.h"
#include "record/proc.h"

/* It uses fcntl, because the flock on the file already means that the image is alive. */
static bool set_lock(const struct spool_file *file, int command, short type)
{
    return fcntl(file->fd, command, &(struct flock){.l_type = type, .l_len = 1}) == 0;
}

bool control_lock(const struct spool_file *file, bool waits)
{
    return set_lock(file, waits ? F_OFD_SETLKW : F_OFD_SETLK, F_WRLCK);
}

void control_unlock(const struct spool_file *file)
{
    set_lock(file, F_OFD_SETLK, F_UNLCK);
}

/* Whole pages, so that the shim can map the part of the file that follows. */
static uint32_t chunk_size(void)
{
    return MAX(getpagesize(), CHUNK_SIZE_MIN);
}

static struct spool_chunk *map_chunk(const struct spool_file *file, uint64_t offset)
{
    void *chunk =
        mmap(NULL, chunk_size(), PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, (off_t)offset);
    return chunk == MAP_FAILED ? NULL : chunk;
}

/* Its lane takes turns with two chunks, so that marks do not make the file grow. */
static struct spool_chunk *take_chunk(const struct spool_file *file, uint64_t *offset)
{
    struct spool_control *control = file->control;
    struct spool_chunk *spare = (*offset = control->ctl_spare) ? map_chunk(file, *offset) : NULL;
    if (spare && spare->state == CHUNK_RELEASED)
        return spare;
    if (spare) {
        spare->state = CHUNK_ABANDONED;
        munmap(spare, chunk_size());
    }
    *offset = atomic_fetch_add(&control->size, chunk_size());
    errno = posix_fallocate(file->fd, (off_t)*offset, chunk_size());
    return errno ? NULL : map_chunk(file, *offset);
}

/* Starts the lane that `ctl` writes in, or that lane's next chunk. */
static struct spool_chunk *add_chunk(const struct spool_file *file, struct spool_chunk *last,
                                     uint64_t stamp)
{
    struct spool_control *control = file->control;
    uint64_t offset;
    struct spool_chunk *chunk = take_chunk(file, &offset);
    if (!chunk)
        return NULL;
    *chunk = (struct spool_chunk){CHUNK_MAGIC,
                                  chunk_size(),
                                  last ? last->lane : ++control->lane_count,
                                  .sequence = last ? last->sequence + 1 : 0,
                                  .base_stamp = stamp,
                                  .older_lane = chunk->older_lane,
                                  .resume = chunk->resume};
    control->ctl_spare = control->ctl_chunk;
    control->ctl_chunk = offset;
    control->ctl_stamp = stamp;
    if (last)
        last->next = offset;
    else
        spool_announce_lane(control, chunk, offset);
    return chunk;
}

static int write_note(const struct spool_file *file, _Atomic uint64_t *solo,
                      const struct note *note)
{
    struct spool_control *control = file->control;
    uint64_t stamp = stamp_now(control->facts.clock, clock_gettime);
    if (solo)
        *solo = 0;
    struct spool_chunk *chunk = control->ctl_chunk ? map_chunk(file, control->ctl_chunk) : NULL;
    if (control->ctl_chunk && !chunk)
        return -errno;
    /* The process can write here too, so the length is read once. */
    size_t committed = chunk ? chunk->committed : 0;
    if (!chunk ||
        sizeof *chunk + committed + RECORD_MAX + NOTE_HEAD_MAX + note->size > chunk_size()) {
        struct spool_chunk *last = chunk;
        chunk = add_chunk(file, last, stamp);
        if (last)
            munmap(last, chunk_size());
        if (!chunk)
            return -errno;
        committed = 0;
    }
    struct record_state state = {.stamp = control->ctl_stamp};
    uint8_t *out =
        record_put(chunk->records + committed, &state, stamp, (struct record){.kind = RECORD_NOTE});
    out = mempcpy(note_put_head(out, note), note->bytes, note->size);
    control->ctl_stamp = state.stamp;
    chunk->committed = out - chunk->records;
    munmap(chunk, chunk_size());
    return 0;
}

static uint64_t read_rss(const char *path)
{
    AUTO_FREE char *line = find_line(path, " ");
    const char *resident = line ? strchr(line, ' ') : NULL;
    return resident ? strtoull(resident, NULL, 10) * getpagesize() : 0;
}

/* The process's own entry is empty once its first thread has ended. */
uint64_t process_rss(uint32_t pid)
{
    AUTO_FREE char *own = format_string("/proc/%u/statm", pid);
    AUTO_FREE char *threads = format_string("/proc/%u/task", pid);
    uint64_t rss = read_rss(own);
    DIR *folder = rss ? NULL : opendir(threads);
    for (const struct dirent *entry; folder && !rss && (entry = readdir(folder));) {
        AUTO_FREE char *path = format_string("%s/%s/statm", threads, entry->d_name);
        rss = read_rss(path);
    }
    if (folder)
        closedir(folder);
    return rss;
}

uint64_t process_cpu_ns(uint32_t pid)
{
    clockid_t cpu;
    return clock_getcpuclockid((pid_t)pid, &cpu) == 0 ? clock_ns(clock_gettime, cpu) : 0;
}

int control_mark_phase(const struct spool_file *file, _Atomic uint64_t *solo, enum note_type type,
                       const char *name)
{
    uint64_t rss = process_rss(file->pid), cpu_ns = process_cpu_ns(file->pid);
    return write_note(file, solo,
                      &(struct note){type, {now_ns(), cpu_ns, rss}, name, strlen(name)});
}

void control_request_checkpoint(const struct spool_file *file, const char *name)
{
    struct spool_control *control = file->control;
    memset(control->checkpoint_name, 0, sizeof control->checkpoint_name);
    memcpy(control->checkpoint_name, name, strnlen(name, sizeof control->checkpoint_name));
    control->asked++;
}

static bool is_in_signal_set(pid_t pid, pid_t tid, const char *key)
{
    return proc_status_number(pid, tid, key, 16) >> (CHECKPOINT_REQUEST_SIGNAL - 1) & 1;
}

/* Checks that the pid is the image's: in another pid namespace it is some other process. One that
 * guards secrets hides its mappings even from its own user, but not its locks. */
static bool is_of_the_image(const struct spool_file *file, pid_t tid)
{
    AUTO_FREE char *maps = format_string("/proc/%u/task/%d/maps", file->pid, tid);
    AUTO_FREE char *mapping = find_line(maps, file->name);
    struct stat status;
    if (mapping || fstat(file->fd, &status) != 0)
        return mapping;
    AUTO_FREE char *inode = format_string(":%ju 0 EOF", (uintmax_t)status.st_ino);
    AUTO_FREE char *holder = format_string(" WRITE %u ", file->pid);
    AUTO_FREE char *lock = find_line("/proc/locks", inode);
    return lock && strstr(lock, holder);
}

/* The oldest thread that can take the signal, or 0. The kernel might choose one that runs on a
 * runtime's own small stacks, as Erlang's schedulers do. */
static pid_t choose_thread(const struct spool_file *file)
{
    CLEANUP(tid_list_free) tid_list threads = proc_threads((pid_t)file->pid);
    ARRAY_EACH (tid, &threads)
        if (!is_in_signal_set((pid_t)file->pid, *tid, "SigBlk"))
            return *tid;
    return 0;
}

/* Reading this needs ptrace permission. Without it, the signal cuts the thread's wait short. */
static void describe_wait(const struct spool_file *file, pid_t tid)
{
    AUTO_FREE char *path = format_string("/proc/%u/task/%d/syscall", file->pid, tid);
    AUTO_FREE char *line = find_line(path, "0x");
    if (line)
        snprintf(file->control->signalled_syscall, sizeof file->control->signalled_syscall, "%s",
                 line);
}

/* The signal kills a process that has no handler, so it is sent only if /proc shows a handler. */
void control_send_signal(const struct spool_file *file)
{
    struct spool_control *control = file->control;
    pid_t tid = control->started == control->asked ? 0 : choose_thread(file);
    if (!tid || is_in_signal_set((pid_t)file->pid, tid, "SigPnd") || !is_of_the_image(file, tid))
        return;
    control->signal_senders++;
    if (is_in_signal_set((pid_t)file->pid, tid, "SigCgt") && !control->ending && !control->lost) {
        describe_wait(file, tid);
        syscall(SYS_rt_tgsigqueueinfo, file->pid, tid, CHECKPOINT_REQUEST_SIGNAL,
                &(siginfo_t){.si_code = SI_QUEUE});
    }
    control->signal_senders--;
}

bool control_cancel_request(const struct spool_file *file)
{
    struct spool_control *control = file->control;
    uint32_t before = control->asked - 1;
    bool withdrawn = atomic_compare_exchange_strong(&control->started, &before, control->asked);
    if (withdrawn)
        control->served = control->asked;
    return withdrawn;
}
