#include "hooks/startup.h"

#include <string.h>

#include "base/output.h"
#include "hooks/audit.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/exemptions.h"
#include "hooks/real.h"
#include "scan/read_only.h"
#include "scan/schedule.h"
#include "scan/sentinels.h"
#include "scan/world.h"
#include "scan/zero.h"
#include "unwind/python.h"
#include "writer/modules.h"
#include "writer/notes.h"
#include "writer/sampler.h"
#include "writer/stacks.h"
#include "writer/wanted.h"

/* The pid of the last image started in this memory: after a fork, the parent's. 0 if untraced. */
static uint32_t traced_pid;

static void prepare_process(void)
{
    host_discover();
    if (host.attached)
        return;
    real_resolve();
    new_hooks_prepare();
    python_prepare();
    if (host.output) {
        heap_hooks_prepare();
        threads_prepare();
        exemptions_prepare();
        if (host.sample_bytes && !sampler_start())
            host.sample_bytes = 0;
        SYS(SYS_madvise, &tracing, sizeof tracing, MADV_WIPEONFORK);
    }
}

static struct image_facts inherit(void)
{
    const struct thread *thread = current_thread;
    world_reset();
    sampler_restart();
    if (threads_were_started || !thread->forking)
        audit_give_up();
    /* A fork by a bare system call has no note in the parent, so the child inherits no blocks. */
    return (struct image_facts){.flags = IMAGE_FORKED,
                                .parent_pid = traced_pid,
                                .fork_stamp = thread->forking ? thread->fork_stamp : 0,
                                .cut_stamp = lanes_reset()};
}

static void write_first_notes(struct lane *lane, const struct image_facts *facts)
{
    if (!facts->fork_stamp) {
        note_command(lane);
        note_owner_rules(lane);
    }
    /* If no hook sees the image end, a different name at exit shows that it called exec. */
    if (!(facts->flags & IMAGE_FORKED))
        thread_note_name(lane, NOTE_THREAD_NAME, (int)control->facts.pid, 0);
    note_path_labels(lane);
    if (host.sample_bytes || host.no_stacks)
        NOTE(lane, NOTE_MODE, .numbers = {host.sample_bytes, host.no_stacks});
    if (host.bad_sample)
        note_problem(lane, VARIABLE_SAMPLE
                     " is not a whole number of bytes up to 2^30, so every block was recorded");
    if (host.bad_checkpoint_number)
        note_problem(lane, VARIABLE_CHECKPOINT_GROWTH
                     " or " VARIABLE_CHECKPOINT_ABOVE
                     " is not a whole number within its limit, so it was ignored");
    if ((host.checkpoint_growth_percent || host.checkpoint_above_bytes) && !schedule_counts)
        note_problem(lane, "no checkpoint follows the heap's size, since its blocks are sampled or "
                           "its allocator does not tell their sizes");
    if (facts->flags & IMAGE_FORKED)
        sentinels_declare(lane);
    else if (host.sentinels)
        sentinels_add_list(lane, host.sentinels);
    if (atomic_exchange(&scanning, false) || host.scan)
        scan_turn_on(lane);
}

static void open_image(struct image_facts facts)
{
    int error = image_create(facts);
    traced_pid = error ? 0 : control->facts.pid;
    if (error) {
        /* `record` reports a missing image itself. A forked child stays silent too: its parent's
         * trace shows the gap, and descriptor 2 may now be one of the program's files. */
        if (!host.recorded && !(facts.flags & IMAGE_FORKED))
            output_complain("cannot write in ", host.output, strlen(host.output),
                            strerrordesc_np(-error));
        return;
    }
    children_start(facts.flags & IMAGE_FORKED);
    tracing.state = TRACING_ON;
    modules_start();
    stacks_start();
    threads_reset();
    schedule_start(!host.sample_bytes && real.malloc_usable_size);
    WITH_LANE (lane)
        write_first_notes(lane, &facts);
}

/* What a process that was attached to before must not carry into a new trace. */
static void forget_last_trace(void)
{
    modules_start();
    stacks_start();
    names_forget();
    wanted_forget();
    sentinels_forget();
    schedule_forget();
    read_only_forget((struct span){0, UINTPTR_MAX});
    scanning = false;
    sampler_stop();
}

/* Other threads are running, so they are kept out of the hooks until the first notes are written.
 */
int startup_begin_attached(void)
{
    forget_last_trace();
    if (host.sample_bytes && !sampler_start())
        host.sample_bytes = 0;
    struct image_facts facts = {.flags = IMAGE_ATTACHED};
    int error = image_create(facts);
    if (error)
        return error;
    children_expect();
    schedule_start(!host.sample_bytes && real.malloc_usable_size);
    while (!parking_hold_hooks(TRACING_OFF))
        sys_sleep(MILLISECONDS);
    struct lane *lane = lane_take(NULL);
    if (lane) {
        write_first_notes(lane, &facts);
        threads_note_names(lane);
        note_usage(lane, NOTE_USAGE, NULL);
        lane_release(lane);
    }
    parking_release_hooks();
    return -(int)control->lost;
}

/* The child of an attached process is not traced, but can be attached to in its turn. */
static void leave_parents_image(void)
{
    world_reset();
    lanes_reset();
    image_close(true);
    threads_reset();
}

void startup_begin_image(void)
{
    static bool prepared;
    uint64_t mask = signals_block();
    if (tracing.state == TRACING_UNSTARTED) {
        tracing.state = TRACING_OFF;
        if (!prepared) {
            prepared = true;
            prepare_process();
            if (host.output)
                open_image((struct image_facts){0});
        } else if (current_thread->state == THREAD_INSIDE) {
            /* A signal handler forked, and may return to a hook that is half way through a record.
             * The parent's trace shows that this child is missing. */
            lanes_detach(current_thread);
            traced_pid = 0;
        } else if (host.attached) {
            leave_parents_image();
        } else if (traced_pid) {
            open_image(inherit());
        }
    }
    signals_restore(mask);
}

/* Linked to run before every other constructor, so that these handlers are the outermost. */
__attribute__((constructor)) static void start(void)
{
    startup_begin_image();
    if (host.output) {
        extra_hooks_register();
        exec_hooks_register();
        checkpoint_request_register();
        exit_hooks_register();
    }
    if (host.output || host.attached)
        fork_hooks_register();
}
