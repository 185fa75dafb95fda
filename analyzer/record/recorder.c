#include "record/recorder.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text.h"
#include "record/broker.h"
#include "record/child.h"
#include "record/monitor.h"
#include "record/ticker.h"
#include "symbolizer/symbolizer.h"
#include "trace/spool_file.h"

#define MILLISECONDS 1000000L
#define POLL_INTERVAL (10 * MILLISECONDS)
/* Half of the 10 ms that times may be off by, since a thread can wake late. */
#define STAMP_INTERVAL (5 * MILLISECONDS)
/* How long to wait for descendants when none is traced, since one may be about to start an image.
 * After an interrupt, it is also how long to wait for them to end. */
#define GRACE (1000 * MILLISECONDS)

struct recorder {
    const struct record_options *options;
    struct recording *result;
    const struct running_process *process; /* or null, for a child */
    bool exits_after;
    struct child child;
    struct broker broker;
    struct monitor monitor;
    struct symbolizer *symbolizer;
    struct spool *spool;
    struct stat spool_status;
    struct store store;
};

/* Freeing a large program's debug info piece by piece would keep the user waiting. */
static struct symbolizer *left_to_exit __attribute__((used));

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
    if (!recorder->store.stopped)
        notice(recorder->result, recorder->child.pid, entry);
    store_put(&recorder->store, entry);
}

/* Returns how many images are running. */
static int drain(struct recorder *recorder, bool last)
{
    struct monitor *monitor = &recorder->monitor;
    struct spool_shared *shared = spool_shared(recorder->spool);
    uint32_t wanted = shared ? shared->flushes_wanted : 0;
    int running = spool_pass(recorder->spool, &monitor->clock, last, monitor_sink(monitor),
                             &(struct error){0});
    /* It then has the addresses of a process that others must not learn about. */
    if (atomic_exchange(&recorder->broker.has_served, false))
        store_keep_private(&recorder->store);
    if (last)
        return running;
    spool_each_running(recorder->spool, monitor_poll, monitor);
    bool awaited = shared && wanted != shared->flushes_done;
    store_poll(&recorder->store, awaited);
    if (awaited)
        shared->flushes_done = wanted;
    return running;
}

static long poll_interval(const struct recorder *recorder)
{
    return store_is_pressed(&recorder->store) ? POLL_INTERVAL / 10 : POLL_INTERVAL;
}

/* A run that scans will need types, and reading them now keeps that from delaying its end. Under
 * a cap they would take the events' room, for a checkpoint that may never come, and the program may
 * be waiting. Returns how much of the time between two polls is left. */
static long use_idle_time(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    uint64_t next_poll = now_ns() + poll_interval(recorder);
    if (record_options_scan(options) && !options->sample_bytes && !options->max_bytes)
        symbolizer_work_ahead(recorder->symbolizer, next_poll);
    return MAX((long)(next_poll - now_ns()), 0);
}

static void follow_child(struct recorder *recorder)
{
    struct child *child = &recorder->child;
    struct sink sink = recorder->monitor.sink;
    const char *program = recorder->options->command[0];
    SINK_PUT(sink, ENTRY_LAUNCH, .numbers = {child->pid}, .bytes = program,
             .size = strnlen(program, NAME_BYTES_MAX));
    for (uint64_t waited_for = now_ns(); now_ns() - waited_for < GRACE;) {
        int running = drain(recorder, false);
        /* An image can outlast its process for a moment, while someone reads its /proc files. */
        if (!child->descendants && running <= 0)
            break;
        child_wait(child, use_idle_time(recorder));
        if (!child->ended || (running > 0 && !child->interrupted))
            waited_for = now_ns();
    }
    broker_close(&recorder->broker);
    drain(recorder, true);
    SINK_PUT(sink, ENTRY_STATUS, .numbers = {child->pid, child->wait_status, child->child_faults},
             .bytes = child->last_name, .size = strlen(child->last_name));
}

static void let_go_if_lost(void *context, const struct spool_file *file)
{
    const struct running_process *process = context;
    if (file->control->lost)
        process->interrupt(process->context);
}

static void follow_process(struct recorder *recorder)
{
    const struct running_process *process = recorder->process;
    struct spool_shared *shared = spool_shared(recorder->spool);
    if (shared) /* In a container it knows itself by another pid. */
        shared->first_pid = process->pid;
    while (!process->is_over(process->context) && drain(recorder, false) > 0) {
        spool_each_running(recorder->spool, let_go_if_lost, (void *)process);
        nanosleep(&(struct timespec){.tv_nsec = poll_interval(recorder)}, NULL);
    }
    process->finish(process->context);
    broker_close(&recorder->broker);
    drain(recorder, true);
}

static void ask_for_stamp(void *spool)
{
    spool_ask_for_stamp(spool);
}

static void follow(struct recorder *recorder)
{
    struct ticker stamps;
    ticker_start(&stamps, STAMP_INTERVAL, ask_for_stamp, recorder->spool);
    /* Each running image needs a descriptor. The program has started with the old limit. */
    struct rlimit limit = descriptors_allow_more();
    store_start(&recorder->store, recorder->spool);
    recorder->symbolizer = symbolizer_new((struct sink){take_entry, recorder});
    struct sink sink = symbolizer_sink(recorder->symbolizer);
    recorder->monitor =
        (struct monitor){sink, environment_clock(),
                         .checkpoint_interval_ns = recorder->options->checkpoint_interval_ns};
    if (recorder->process) {
        symbolizer_set_root(recorder->symbolizer, recorder->process->root);
        follow_process(recorder);
    } else {
        follow_child(recorder);
    }
    ticker_stop(&stamps);
    SINK_PUT(sink, .type = ENTRY_END);
    recorder->result->write_error = store_finish(&recorder->store);
    monitor_free(&recorder->monitor);
    if (recorder->exits_after)
        left_to_exit = recorder->symbolizer;
    else
        symbolizer_free(recorder->symbolizer);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static char *spool_path(const char *output)
{
    AUTO_FREE char *folder = *output == '/' ? NULL : getcwd(NULL, 0);
    return format_string("%s%s%s" TRACE_SPOOL_SUFFIX, folder ? folder : "", folder ? "/" : "",
                         output);
}

static int start_child(struct recorder *recorder, const word_list *variables, const char *spool,
                       struct error *error)
{
    if (child_start(&recorder->child, recorder->options->command, variables, error) < 0) {
        recorder->result->exit_status = WEXITSTATUS(recorder->child.wait_status);
        return -1;
    }
    if (recorder->exits_after)
        descriptors_release_inherited();
    broker_start(&recorder->broker, spool);
    return 0;
}

static int start(struct recorder *recorder, word_list *variables, const char *spool,
                 struct error *error)
{
    const struct running_process *process = recorder->process;
    /* A command can do without the broker, unless it changes its user. */
    errno = broker_open(&recorder->broker, process ? process->pid : 0);
    if (errno && process)
        return fail(error,
                    "cannot make a socket in the network namespace of pid %d: %m; run "
                    "heapsake with sudo",
                    process->pid);
    array_push(variables, broker_variable(&recorder->broker));
    if (mkdir(spool, 0700) != 0 || stat(spool, &recorder->spool_status) != 0)
        return fail(error,
                    "cannot make the folder %s, which holds events on their way into the trace: %m",
                    spool);
    if (spool_open(spool, true, &recorder->spool, error) < 0)
        return -1;
    if (!process)
        return start_child(recorder, variables, spool, error);
    broker_start(&recorder->broker, spool);
    return process->start(process->context, variables, error);
}

static void find_trace(struct recorder *recorder, const char *spool)
{
    struct recording *recording = recorder->result;
    recording->fate = store_find(&recorder->store, &recording->what_happened);
    if (recording->fate == TRACE_IN_PLACE && !path_leads_to(spool, &recorder->spool_status) &&
        (recording->untraced > 0 || recording->shim_error)) {
        recording->fate = TRACE_CUT_OFF;
        fail(&recording->what_happened,
             "%s was deleted or moved while events were passing through it, so the trace is "
             "incomplete: record to a place that the command leaves alone",
             spool);
    }
}

static int record(struct recorder *recorder, struct error *error)
{
    const struct record_options *options = recorder->options;
    const struct recording *recording = recorder->result;
    descriptors_fill_standard();
    AUTO_FREE char *spool = spool_path(options->output);
    CLEANUP(word_list_free) word_list variables = {0};
    if (environment_build(options, spool, &variables, error) < 0 ||
        (!recorder->process && environment_add_preload(options, &variables, error) < 0) ||
        store_open(&recorder->store, options, recorder->process || geteuid() == 0, error) < 0)
        return -1;

    /* An existing spool has the rest of the earlier trace: keep it until the program starts. */
    AUTO_FREE char *earlier_spool = format_string("%s.earlier", spool);
    if (access(earlier_spool, F_OK) == 0) /* The last recording was killed as it started. */
        spool_remove(spool);
    spool_move(spool, earlier_spool);
    int result = start(recorder, &variables, spool, error);
    if (result == 0) {
        spool_remove(earlier_spool);
        if (recorder->process)
            store_keep_private(&recorder->store);
        follow(recorder);
        if (!recorder->process)
            child_finish(&recorder->child);
        find_trace(recorder, spool);
    }
    broker_close(&recorder->broker);
    /* If our trace was moved or lost, another recording may now own the spool at this path. */
    bool owns_spool =
        recording->fate == TRACE_IN_PLACE || path_leads_to(spool, &recorder->spool_status);
    if (recorder->spool)
        spool_close(recorder->spool);
    if (owns_spool && (!recording->write_error || recording->fate == TRACE_LOST))
        spool_remove(spool);
    if (result < 0)
        spool_move(earlier_spool, spool);
    store_close(&recorder->store);
    return result;
}

int record_command(const struct record_options *options, bool exits_after,
                   struct recording *recording, struct error *error)
{
    *recording = (struct recording){.not_loaded = true, .untraced = 1};
    struct recorder recorder = {options, recording, .exits_after = exits_after};
    if (record(&recorder, error) < 0)
        return -1;
    int status = recorder.child.wait_status;
    recording->asked_to_stop = recorder.child.interrupted;
    recording->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return 0;
}

int record_running(const struct record_options *options, const struct running_process *process,
                   struct recording *recording, struct error *error)
{
    *recording = (struct recording){0};
    return record(&(struct recorder){options, recording, .process = process}, error);
}
