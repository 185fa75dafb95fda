#include "record/recorder.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text.h"
#include "record/child.h"
#include "record/monitor.h"
#include "symbolizer/symbolizer.h"

#define MILLISECONDS 1000000L
#define POLL_INTERVAL (10 * MILLISECONDS)
/* How long to wait for descendants when none is traced, since one may be about to start an image.
 * After an interrupt, it is also how long to wait for them to end. */
#define GRACE (1000 * MILLISECONDS)

struct recorder {
    const struct record_options *options;
    struct recording *result;
    struct child child;
    struct spool *spool;
    struct stat spool_status;
    struct store store;
};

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

static void take_entry(void *context, const struct note *entry)
{
    struct recorder *recorder = context;
    notice(recorder->result, recorder->child.pid, entry);
    store_put(&recorder->store, entry);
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
        store_poll(&recorder->store, awaited);
        if (awaited)
            shared->flushes_done = wanted;
        child_wait(child, POLL_INTERVAL);
        if (!child->ended || (running > 0 && !child->interrupted))
            waited_for = now_ns();
    }
    spool_pass(recorder->spool, &monitor.clock, true, sink, &ignored);
    array_free(&monitor.images);
}

static void record_child(struct recorder *recorder, const char *program)
{
    /* Each running image needs a descriptor. The program has started with the old limit. */
    struct rlimit limit = descriptors_allow_more();
    store_start(&recorder->store, recorder->spool);
    struct symbolizer *symbolizer = symbolizer_new((struct sink){take_entry, recorder});
    struct sink sink = symbolizer_sink(symbolizer);

    const struct child *child = &recorder->child;
    SINK_PUT(sink, ENTRY_LAUNCH, .numbers = {child->pid}, .bytes = program,
             .size = strnlen(program, NAME_BYTES_MAX));
    follow(recorder, sink);
    SINK_PUT(sink, ENTRY_STATUS, .numbers = {child->pid, child->wait_status, child->child_faults},
             .bytes = child->last_name, .size = strlen(child->last_name));
    SINK_PUT(sink, .type = ENTRY_END);
    recorder->result->write_error = store_finish(&recorder->store);
    symbolizer_free(symbolizer);
    setrlimit(RLIMIT_NOFILE, &limit);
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

int record_command(const struct record_options *options, bool release_streams,
                   struct recording *recording, struct error *error)
{
    *recording = (struct recording){.not_loaded = true, .untraced = 1};
    descriptors_fill_standard();
    AUTO_FREE char *spool = spool_path(options->output);
    CLEANUP(word_list_free) word_list variables = {0};
    struct recorder recorder = {options, .result = recording};
    if (environment_build(options, spool, &variables, error) < 0 ||
        store_open(&recorder.store, options->output, error) < 0)
        return -1;

    /* An existing spool has the rest of the earlier trace: keep it until the program starts. */
    AUTO_FREE char *earlier_spool = format_string("%s.%d", spool, getpid());
    spool_move(spool, earlier_spool);
    int result = start(&recorder, options->command, &variables, spool, error);
    if (result == 0) {
        spool_remove(earlier_spool);
        if (release_streams)
            descriptors_release_inherited();
        record_child(&recorder, options->command[0]);
        child_finish(&recorder.child);
        recording->asked_to_stop = recorder.child.interrupted;
        int status = recorder.child.wait_status;
        recording->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        recording->fate = store_find(&recorder.store, &recording->what_happened);
        if (recording->fate == TRACE_IN_PLACE && !path_leads_to(spool, &recorder.spool_status) &&
            (recording->untraced > 0 || recording->shim_error)) {
            recording->fate = TRACE_CUT_OFF;
            fail(&recording->what_happened,
                 "%s was deleted or moved while events were passing through it, so the trace is "
                 "incomplete: record to a place that the command leaves alone",
                 spool);
        }
    }
    /* If our trace was moved or lost, another recording may now own the spool at this path. */
    bool owns_spool =
        recording->fate == TRACE_IN_PLACE || path_leads_to(spool, &recorder.spool_status);
    if (recorder.spool)
        spool_close(recorder.spool);
    if (owns_spool && (!recording->write_error || recording->fate == TRACE_LOST))
        spool_remove(spool);
    if (result < 0)
        spool_move(earlier_spool, spool);
    store_close(&recorder.store);
    return result;
}
