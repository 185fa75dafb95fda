/* Decides whether the trace is all that happened: whether each image's blocks agree with its
 * allocator's own count, whether it ended properly, and whether every child was traced. */
#include <sys/wait.h>

#include "base/units.h"
#include "replay/image.h"

enum {
    /* A child has appeared, if it ever will, before its parent has started this many more. */
    OVERDUE_CHILDREN = 4096
};

/* The most bytes that glibc may count in front of a block that has a mapping to itself: a header
 * and alignment padding. A resize moves it by whole pages, which hides a larger alignment. */
static uint64_t most_before(const struct image *image, const struct block *block)
{
    enum {
        CHUNK_BYTES_MIN = 32
    };
    uint64_t alignment = block->address & -block->address;
    if (alignment >= HEAP_PAGE_BYTES)
        raise_to(&alignment, image->resized_alignment);
    return block_may_be_mapped_alone(block) ? alignment + CHUNK_BYTES_MIN : 0;
}

void audit_compare(struct image *image, uint64_t in_use, uint64_t allowance, uint64_t header_bytes)
{
    struct process *process = image->process;

    uint64_t counted = 0, uncertain = 0;
    BLOCKS_EACH (block, &image->blocks) {
        if (block->address & PIECE_TAG)
            continue;
        counted += block_usable(block) + header_bytes;
        uncertain += header_bytes ? most_before(image, block) : 0;
    }
    if (in_use > counted + uncertain + allowance)
        raise_to(&process->untraced_bytes, in_use - counted);
    else if (counted > in_use + allowance)
        raise_to(&process->vanished_bytes, counted - in_use);
    else
        return;
    process->needs_addresses = true;
}

static const char *why_untraced(const struct launch *launch)
{
    return launch->denied ? "its environment was cleared of LD_PRELOAD or " VARIABLE_OUTPUT
                            ", or had another run's"
                          : WHY_SHIM_IS_NOT_LOADED;
}

/* Processes are numbered from 1 here, and 0 is none. */
struct family {
    struct replay *replay;
    struct process **processes;
    struct map first_with_pid;
    uint32_t *next_with_pid;
    bool *explained; /* whether it is known who started each */
};

/* The image that an exec in process `pid` led to, if it began after image `after`. */
static uint32_t claim_exec(const struct family *family, uint32_t pid, uint32_t after,
                           bool any_later)
{
    uint32_t number = map_get(&family->first_with_pid, pid);
    for (; number; number = family->next_with_pid[number]) {
        if (number <= after)
            continue;
        if (!(family->processes[number - 1]->facts.flags & IMAGE_FORKED) &&
            !family->explained[number]) {
            family->explained[number] = true;
            return number;
        }
        if (!any_later)
            break;
    }
    return 0;
}

static bool is_commands_own(const struct family *family, const struct process *process)
{
    if (family->replay->launch.pid)
        return process->facts.pid == family->replay->launch.pid;
    const struct image_facts *first =
        &family->processes[map_get(&family->first_with_pid, process->facts.pid) - 1]->facts;
    return !(first->flags & IMAGE_FORKED) && !map_get(&family->first_with_pid, first->parent_pid);
}

static bool has_ended_in_order(const struct process *process)
{
    return process->end.ending == ENDING_EXEC || process->end.ending == ENDING_EXIT ||
           process->end.ending == ENDING_DETACH;
}

/* The trace has all that a killed process did, since its events were in shared memory. */
static bool may_die(const struct family *family, const struct process *process)
{
    return !process->is_commands_own &&
           (process->meant_to_die || family->replay->question->allows_killed_children);
}

static char *describe_gap(const struct family *family, uint32_t number)
{
    const struct process *process = family->processes[number - 1];
    const struct image_end *end = &process->end;
    bool exec_traced =
        end->ending == ENDING_EXEC &&
        (process->exec_is_traced || claim_exec(family, process->facts.pid, number, false));
    if (end->fate == FATE_DAMAGED)
        return format_string("has events that are damaged or missing");
    if (!end->recorded)
        return format_string("goes on past the end of the trace");
    if (end->fate == FATE_NEVER_STARTED)
        return format_string("could not start its trace: the disk was full, it had a file-size "
                             "limit, or it was killed at once");
    if (end->lost)
        return format_string("stopped recording part of the way: %s", describe_loss(end->lost));
    if (end->fate == FATE_RUNNING)
        return format_string("was still running when the trace ended");
    if (process->facts.flags & IMAGE_BYPASSED)
        return format_string("has a malloc of its own ahead of the shim's, or runs under valgrind, "
                             "so its blocks are not traced");
    if (process->oom_killed && !may_die(family, process))
        return format_string("was killed by signal 9, from the OOM killer: it ran out of memory");
    if (process->signal)
        return format_string("was killed by signal %d (%s)", process->signal,
                             strsignal(process->signal));
    if (end->ending == ENDING_EXEC && !exec_traced)
        return format_string("became %s, which was not traced: %s",
                             process->exec.program ?: "another program",
                             process_was_attached(process) ? "an attach ends at an exec"
                                                           : why_untraced(&process->exec));
    if (!has_ended_in_order(process) && !may_die(family, process))
        return format_string(
            "did not exit: it crashed or was killed, or ended by a bare system call%s",
            process->is_commands_own ? ""
                                     : "; if that is meant, --allow-killed-children accepts it");
    if (process->had_other_namespace)
        return format_string("opened a library with dlmopen, whose copy of malloc is not traced");
    if (process->untraced_bytes)
        return format_string("allocated in a way that is not traced: its allocator counts %s more "
                             "in use than its live blocks explain",
                             human_bytes(process->untraced_bytes).text);
    if (process->vanished_bytes)
        return format_string(
            "freed blocks in a way that is not traced: its allocator counts %s less "
            "in use than its live blocks need",
            human_bytes(process->vanished_bytes).text);
    return NULL;
}

/* Recognises an exit by a bare system call, as Go's programs make. A bare exec of an untraced
 * program would look the same, except that it changes the process's name. */
static void notice_bare_exit(const struct replay *replay, struct process *process)
{
    const struct thread *first = array_find(&process->threads, tid, process->facts.pid);
    if (process->end.ending != ENDING_NONE || !WIFEXITED(replay->wait_status) || !first ||
        !first->name || first->name != replay->last_name)
        return;
    process->end.ending = ENDING_EXIT;
    process->end.exit_status = WEXITSTATUS(replay->wait_status);
    process->exited_unseen = true;
    process->had_unseen_child |= replay->child_faults > process->audit_faults &&
                                 !process->children.count && !process->had_traced_child;
}

static void judge_launch(const struct family *family)
{
    struct replay *replay = family->replay;
    if (!replay->launch.program)
        return;
    uint32_t number = claim_exec(family, replay->launch.pid, 0, false);
    if (!number) {
        replay_gap(replay, "%s was not traced: %s", replay->launch.program,
                   why_untraced(&replay->launch));
        return;
    }
    while (family->processes[number - 1]->end.ending == ENDING_EXEC &&
           family->next_with_pid[number])
        number = family->next_with_pid[number];
    struct process *last = family->processes[number - 1];
    if (WIFSIGNALED(replay->wait_status) && last->end.ending != ENDING_EXEC)
        last->signal = WTERMSIG(replay->wait_status);
    /* If it died in another way, the OOM killer's victim was some other process. */
    last->oom_killed &= last->signal == SIGKILL || !replay->last_name;
    if (!family->next_with_pid[number])
        notice_bare_exit(replay, last);
}

/* system and popen do not tell the child's pid, so any child that nothing else explains will do. */
static uint32_t claim_unknown_child(const struct family *family, uint32_t parent, uint32_t *cursor)
{
    size_t count = family->replay->run->processes.count;
    while (++*cursor <= count) {
        const struct image_facts *facts = &family->processes[*cursor - 1]->facts;
        if (facts->parent_pid == family->processes[parent - 1]->facts.pid &&
            !(facts->flags & IMAGE_FORKED) && !family->explained[*cursor]) {
            family->explained[*cursor] = true;
            return *cursor;
        }
    }
    return 0;
}

/* The image that a child of process `number` became, or 0. */
static uint32_t claim_child(const struct family *family, uint32_t number,
                            const struct launch *child, uint32_t *cursor)
{
    return child->pid ? claim_exec(family, child->pid, number, true)
                      : claim_unknown_child(family, number, cursor);
}

static void report_untraced(struct replay *replay, const struct process *process,
                            const struct launch *child)
{
    replay_gap(replay, "%s (pid %u) started %s, which was not traced: %s", process_name(process),
               process->facts.pid, child->program, why_untraced(child));
}

static void judge_children(const struct family *family, uint32_t number, bool with_pid)
{
    const struct process *process = family->processes[number - 1];
    uint32_t cursor = number;
    ARRAY_EACH (child, &process->children)
        if ((child->pid != 0) == with_pid && !claim_child(family, number, child, &cursor))
            report_untraced(family->replay, process, child);
}

/* `only` may be null. Else it says, by number, which processes to judge. */
static void judge_unseen_children(struct replay *replay, const bool *only)
{
    struct map parents = {0};
    ARRAY_EACH (each, &replay->run->processes)
        *map_slot(&parents, (*each)->facts.parent_pid) = true;
    ARRAY_EACH (each, &replay->run->processes)
        if ((*each)->had_unseen_child && !(*each)->had_traced_child &&
            !map_get(&parents, (*each)->facts.pid) &&
            (!only || only[each - replay->run->processes.items + 1]))
            replay_gap(replay,
                       "%s (pid %u) waited for a child that was not traced, and that it did not "
                       "start by fork, exec or posix_spawn",
                       process_name(*each), (*each)->facts.pid);
    map_free(&parents);
}

/* The processes must be in order of start. */
static struct family family_of(struct replay *replay)
{
    uint32_t count = replay->run->processes.count;
    struct family family = {replay, replay->run->processes.items,
                            .next_with_pid = allocate(count + 1, sizeof *family.next_with_pid),
                            allocate(count + 1, sizeof *family.explained)};
    for (uint32_t number = count; number; number--) {
        struct process *process = family.processes[number - 1];
        uint32_t *first = map_slot(&family.first_with_pid, process->facts.pid);
        family.next_with_pid[number] = *first;
        family.explained[number] = process->is_explained;
        if (*first && process->end.ending == ENDING_EXEC)
            process->meant_to_die |= family.processes[*first - 1]->meant_to_die;
        *first = number;
    }
    return family;
}

static void family_free(struct family *family)
{
    map_free(&family->first_with_pid);
    free(family->next_with_pid);
    free(family->explained);
}

/* A child leaves its parent's list if either is dropped, or if it was started long ago and has not
 * appeared. */
static void settle_children(const struct family *family, uint32_t number, bool with_pid,
                            const bool *is_dropped)
{
    struct process *process = family->processes[number - 1];
    uint32_t cursor = number;
    size_t kept = 0;
    ARRAY_EACH (child, &process->children) {
        bool is_its_turn = (child->pid != 0) == with_pid;
        uint32_t image = is_its_turn ? claim_child(family, number, child, &cursor) : 0;
        bool is_old = (size_t)(child_end - child) > OVERDUE_CHILDREN;
        if (!is_its_turn || !(is_dropped[number] || (image ? is_dropped[image] : is_old)))
            process->children.items[kept++] = *child;
        else if (image)
            family->processes[image - 1]->is_explained = true;
        else
            report_untraced(family->replay, process, child);
    }
    process->children.count = kept;
}

void completeness_settle(struct replay *replay, const bool *is_dropped)
{
    CLEANUP(family_free) struct family family = family_of(replay);
    uint32_t count = replay->run->processes.count;
    claim_exec(&family, replay->launch.pid, 0, false);
    for (uint32_t number = 1; number <= count; number++) {
        struct process *process = family.processes[number - 1];
        uint32_t next = process->end.ending == ENDING_EXEC && !process->exec_is_traced
                            ? claim_exec(&family, process->facts.pid, number, false)
                            : 0;
        if (next)
            process->exec_is_traced = family.processes[next - 1]->is_explained = true;
        if (!is_dropped[number])
            continue;
        for (uint32_t parent = map_get(&family.first_with_pid, process->facts.parent_pid); parent;
             parent = family.next_with_pid[parent])
            family.processes[parent - 1]->had_traced_child = true;
        AUTO_FREE char *gap = describe_gap(&family, number);
        if (gap)
            replay_gap(replay, "%s (pid %u) %s", process_name(process), process->facts.pid, gap);
        replay->run->dropped.killed_images +=
            !gap && !has_ended_in_order(process) && !process->meant_to_die;
    }
    for (int with_pid = 1; with_pid >= 0; with_pid--)
        for (uint32_t number = 1; number <= count; number++)
            settle_children(&family, number, with_pid, is_dropped);
    judge_unseen_children(replay, is_dropped);
}

/* Every image has ended. */
void completeness_judge(struct replay *replay)
{
    run_sort_processes(replay->run);
    CLEANUP(family_free) struct family family = family_of(replay);
    uint32_t count = replay->run->processes.count;

    /* In a file that is cut or damaged, a missing process says nothing about the program. */
    bool file_is_whole = replay->run->gaps.count == replay->earlier_gaps;
    if (file_is_whole || count)
        judge_launch(&family);
    for (uint32_t number = 1; number <= count; number++) {
        struct process *process = family.processes[number - 1];
        process->is_commands_own = is_commands_own(&family, process);
        AUTO_FREE char *gap = describe_gap(&family, number);
        process->complete = !gap && has_ended_in_order(process);
        process->death_is_excused = !gap && !process->complete;
        if (gap && (file_is_whole || (process->end.recorded && process->end.fate != FATE_DAMAGED)))
            replay_gap(replay, "%s (pid %u) %s", process_name(process), process->facts.pid, gap);
    }
    for (int with_pid = 1; with_pid >= 0 && file_is_whole; with_pid--)
        for (uint32_t number = 1; number <= count; number++)
            judge_children(&family, number, with_pid);
    if (file_is_whole)
        judge_unseen_children(replay, NULL);
    forks_finish(replay, file_is_whole);
    if (!count && run_complete(replay->run))
        replay_gap(replay, "no process is in the trace");
    uint64_t killed = replay->run->dropped.killed_images;
    if (killed && !replay->question->allows_killed_children)
        replay_gap(replay,
                   "%s, which --max-size has since dropped, did not exit; if that is meant, "
                   "--allow-killed-children accepts it",
                   human_many(killed, "child process").text);
}
