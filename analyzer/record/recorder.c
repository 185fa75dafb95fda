#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text.h"
#include "record/child.h"
#include "record/monitor.h"
#include "symbolizer/symbolizer.h"
#include "trace/reader.h"
#include "trace/writer.h"

#define MILLISECONDS 1000000L
#define POLL_INTERVAL (10 * MILLISECONDS)
#define FLUSH_INTERVAL (100 * MILLISECONDS)
/* How long to wait for descendants when none is traced, since one may be about to start an image.
 * After an interrupt, it is also how long to wait for them to end. */
#define GRACE (1000 * MILLISECONDS)

enum {
    FLUSH_BYTES = 256 << 10,
    /* It has to keep up with a program that does nothing but allocate. */
    COMPRESSION_LEVEL = 1
};

struct recorder {
    const struct record_options *options;
    struct recording *result;
    struct child child;
    struct spool *spool;
    struct stat spool_status;
    struct trace_writer writer;
    uint64_t flushed_at;
    bool has_entries; /* the frame has more than watermarks */
    bool owes_watermark;
    bool overwritten;
    uint64_t watermark;
};

static void flush(struct recorder *recorder)
{
    /* `cp` and `>` overwrite the same inode. That shows in the file's size, until our next
     * write. */
    struct stat status;
    int fd = recorder->writer.fd;
    recorder->overwritten |= fstat(fd, &status) == 0 && status.st_size != lseek(fd, 0, SEEK_CUR);
    if (recorder->watermark)
        trace_writer_put(&recorder->writer,
                         &(struct note){ENTRY_WATERMARK, .numbers = {recorder->watermark}});
    /* If the disk is full the spool keeps everything, and the reader finds it there. */
    if (trace_writer_flush(&recorder->writer))
        spool_acknowledge(recorder->spool);
    recorder->flushed_at = now_ns();
    /* A reader holds back the records past this watermark, so a later frame must bring another. */
    recorder->owes_watermark = recorder->has_entries;
    recorder->has_entries = false;
    recorder->watermark = 0;
}

static void notice(struct recording *result, pid_t pid, const struct note *entry)
{
    if (entry->type == ENTRY_IMAGE) {
        result->not_loaded &= entry->numbers[START_PID] != (uint64_t)pid;
        result->untraced -= !(entry->numbers[START_FLAGS] & IMAGE_FORKED);
        result->bypassed |= entry->numbers[START_FLAGS] & IMAGE_BYPASSED;
    } else if (entry->type == ENTRY_IMAGE_END) {
        result->untraced +=
            (entry->numbers[END_ENDING] == ENDING_EXEC) + (int64_t)entry->numbers[END_SPAWNS];
        result->interrupted |= entry->numbers[END_FATE] == FATE_RUNNING;
        /* An image with no control page cannot store an errno, so assume EIO. */
        if (entry->numbers[END_LOST])
            result->shim_error = (int)entry->numbers[END_LOST];
        else if (entry->numbers[END_FATE] == FATE_NEVER_STARTED && !result->shim_error)
            result->shim_error = EIO;
    }
}

/* Keeps only the last watermark, which flush writes at the end of the frame. */
static void store(void *context, const struct note *entry)
{
    struct recorder *recorder = context;
    if (entry->type == ENTRY_WATERMARK) {
        recorder->watermark = entry->numbers[0];
        return;
    }
    notice(recorder->result, recorder->child.pid, entry);
    if (recorder->writer.frame.count >= FLUSH_BYTES)
        flush(recorder);
    trace_writer_put(&recorder->writer, entry);
    recorder->has_entries = true;
}

static void follow(struct recorder *recorder, struct sink sink)
{
    struct child *child = &recorder->child;
    struct monitor monitor = {sink, environment_clock(),
                              .checkpoint_interval_ns = recorder->options->checkpoint_interval_ns};
    struct error ignored; /* a spool file of a newer shim: its process shows as not traced */
    for (uint64_t waited_for = now_ns(); now_ns() - waited_for < GRACE;) {
        struct spool_shared *shared = spool_shared(recorder->spool);
        uint32_t wanted = shared ? shared->flushes_wanted : 0;
        int running = spool_pass(recorder->spool, &monitor.clock, false, sink, &ignored);
        /* An image can outlast its process for a moment, while someone reads its /proc files. */
        if (!child->descendants && running <= 0)
            break;
        spool_each_running(recorder->spool, monitor_poll, &monitor);
        bool awaited = shared && wanted != shared->flushes_done;
        if ((recorder->has_entries || recorder->owes_watermark) &&
            (awaited || now_ns() - recorder->flushed_at >= FLUSH_INTERVAL))
            flush(recorder);
        if (awaited)
            shared->flushes_done = wanted;
        child_wait(child, POLL_INTERVAL);
        if (!child->ended || (running > 0 && !child->interrupted))
            waited_for = now_ns();
    }
    spool_pass(recorder->spool, &monitor.clock, true, sink, &ignored);
    array_free(&monitor.images);
}

static void record_child(struct recorder *recorder, int fd, const char *program)
{
    /* Each running image needs a descriptor. The program has started with the old limit. */
    struct rlimit limit = descriptors_allow_more();
    trace_writer_start(&recorder->writer, fd, COMPRESSION_LEVEL);
    struct symbolizer *symbolizer = symbolizer_new((struct sink){store, recorder});
    struct sink sink = symbolizer_sink(symbolizer);

    const struct child *child = &recorder->child;
    SINK_PUT(sink, ENTRY_LAUNCH, .numbers = {child->pid}, .bytes = program,
             .size = strnlen(program, NAME_BYTES_MAX));
    follow(recorder, sink);
    SINK_PUT(sink, ENTRY_STATUS, .numbers = {child->pid, child->wait_status, child->child_faults},
             .bytes = child->last_name, .size = strlen(child->last_name));
    recorder->watermark = 0;
    SINK_PUT(sink, .type = ENTRY_END);
    flush(recorder);

    recorder->result->write_error = recorder->writer.error;
    symbolizer_free(symbolizer);
    trace_writer_free(&recorder->writer);
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* An earlier trace stays whole until the program has started. */
static int open_output(const char *path, bool *created, struct error *error)
{
    if (strcmp(path, STANDARD_INPUT) == 0)
        return fail(
            error, "cannot write the trace to stdout, which is the program's: give a file with -o");
    struct stat status;
    *created = stat(path, &status) != 0;
    if (!*created && !S_ISREG(status.st_mode))
        return fail(error, "cannot write the trace to %s: it is %s", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(error, "cannot write the trace to %s: %m", path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return fail(error, "%s is being recorded by another heapsake: choose another with -o", path);
}

static char *spool_path(const char *output)
{
    AUTO_FREE char *folder = *output == '/' ? NULL : getcwd(NULL, 0);
    return format_string("%s%s%s" TRACE_SPOOL_SUFFIX, folder ? folder : "", folder ? "/" : "",
                         output);
}

static int start(struct recorder *recorder, char **command, const word_list *variables,
                 const char *spool, struct error *error)
{
    if (mkdir(spool, 0777) != 0 || stat(spool, &recorder->spool_status) != 0)
        return fail(error,
                    "cannot make the folder %s, which holds events on their way into the trace: %m",
                    spool);
    if (spool_open(spool, true, &recorder->spool, error) < 0)
        return -1;
    int result = child_start(&recorder->child, command, variables, error);
    if (result < 0)
        recorder->result->exit_status = WEXITSTATUS(recorder->child.wait_status);
    return result;
}

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

/* Checks that the trace is still at its path, since writes to a deleted file succeed. */
static enum trace_fate find_trace(const char *path, int fd, bool overwritten, struct error *what)
{
    struct stat own;
    if (fstat(fd, &own) != 0)
        own = (struct stat){0}; /* a stale handle: deleted from another machine */
    if (!overwritten && leads_to(path, &own))
        return TRACE_IN_PLACE;
    AUTO_FREE char *link = format_string("/proc/self/fd/%d", fd);
    AUTO_FREE char *place = realpath(link, NULL);
    /* NFS keeps a file that is deleted while open under such a name, until it is closed. */
    if (!overwritten && own.st_nlink && !(place && starts_with(basename(place), ".nfs"))) {
        fail(what, "%s was moved while it was being recorded: the trace is now %s", path,
             place && leads_to(place, &own) ? place : "under a name that heapsake cannot find");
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

int record_command(const struct record_options *options, bool release_streams,
                   struct recording *recording, struct error *error)
{
    *recording = (struct recording){.not_loaded = true, .untraced = 1};
    descriptors_fill_standard();
    AUTO_FREE char *spool = spool_path(options->output);
    CLEANUP(word_list_free) word_list variables = {0};
    bool created = false;
    int fd = environment_build(options, spool, &variables, error) < 0
                 ? -1
                 : open_output(options->output, &created, error);
    if (fd < 0)
        return -1;

    struct recorder recorder = {options, .result = recording};
    /* An existing spool has the rest of the earlier trace: keep it until the program starts. */
    AUTO_FREE char *earlier_spool = format_string("%s.%d", spool, getpid());
    spool_move(spool, earlier_spool);
    int result = start(&recorder, options->command, &variables, spool, error);
    if (result == 0) {
        spool_remove(earlier_spool);
        if (release_streams)
            descriptors_release_inherited();
        int truncation_error = ftruncate(fd, 0) == 0 ? 0 : errno;
        record_child(&recorder, fd, options->command[0]);
        child_finish(&recorder.child);
        recording->asked_to_stop = recorder.child.interrupted;
        int status = recorder.child.wait_status;
        recording->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        recording->write_error = truncation_error ? truncation_error : recording->write_error;
        recording->fate = find_trace(options->output, fd, recorder.overwritten && !truncation_error,
                                     &recording->what_happened);
        if (recording->fate == TRACE_IN_PLACE && !leads_to(spool, &recorder.spool_status) &&
            (recording->untraced > 0 || recording->shim_error)) {
            recording->fate = TRACE_CUT_OFF;
            fail(&recording->what_happened,
                 "%s was deleted or moved while events were passing through it, so the trace is "
                 "incomplete: record to a place that the command leaves alone",
                 spool);
        }
    } else if (created) {
        unlink(options->output);
    }
    /* If our trace was moved or lost, another recording may now own the spool at this path. */
    bool owns_spool = recording->fate == TRACE_IN_PLACE || leads_to(spool, &recorder.spool_status);
    if (recorder.spool)
        spool_close(recorder.spool);
    if (owns_spool && (!recording->write_error || recording->fate == TRACE_LOST))
        spool_remove(spool);
    if (result < 0)
        spool_move(earlier_spool, spool);
    close(fd);
    return result;
}
