/* Replays notes: every record but allocations, frees and resizes. Those about blocks, mappings,
 * forks, stacks and checkpoints go to their own files. docs/trace-format.md lists their numbers. */
#include "replay/image.h"
#include "replay/phase_shares.h"

/* The thread that a note is about. One that is not known yet begins at the note. */
static struct thread *thread_of(struct image *image, const struct event *event, uint32_t tid)
{
    struct thread *thread = array_keyed(&image->process->threads, &image->thread_by_tid, tid);
    if (!thread->start_stamp)
        *thread = (struct thread){tid, .start_stamp = event->stamp};
    return thread;
}

static void thread_note(struct image *image, const struct event *event, const struct note *note)
{
    struct process *process = image->process;
    uint32_t tid = note->numbers[0];
    if (note->type == NOTE_THREAD_NAME || note->type == NOTE_CHECKPOINT_THREAD) {
        if (note->size)
            thread_of(image, event, tid)->name = note_text(image, note);
        return;
    }
    struct thread *thread = thread_of(image, event, tid);
    if (note->type == NOTE_THREAD_END) {
        thread->name = note->size ? note_text(image, note) : thread->name;
        thread->ended = true;
        thread->end_stamp = event->stamp;
        joins_end_thread(image, tid);
        return;
    }
    if (note->type == NOTE_THREAD_START) {
        if (thread->ended) { /* The kernel has reused its id. */
            *map_slot(&image->thread_by_tid, tid) = process->threads.count + 1;
            thread = thread_of(image, event, tid);
        }
        thread->start_stamp = event->stamp;
    }
    struct lane_context *lane = array_at(&image->lanes, event->lane);
    lane->thread = thread - process->threads.items + 1;
    lane->tid = tid;
    array_extend(&image->newest_by_thread, lane->thread + 1);
    if (note->type == NOTE_CONTEXT) {
        lane->owner = dictionary_owner(image, note->numbers[1]);
        lane->ignores = note->numbers[2];
    }
}

static void keep_time(struct image *image, uint64_t stamp, uint64_t time)
{
    replay_keep_time(image->replay, stamp, time);
    if (stamp > image->clock_stamp) {
        image->clock_stamp = stamp;
        image->clock_ns = time;
    }
}

/* A reading of the clocks and the RSS, which a phase's begin and end also have. */
static void usage_note(struct image *image, const struct event *event, const struct note *note)
{
    struct process *process = image->process;
    const uint64_t *n = note->numbers, rss = n[2];
    image->usage = (struct usage){event->stamp, n[0], MAX(n[1], image->usage.cpu_ns), rss};
    if (note->type == NOTE_RSS || note->type == NOTE_PHASE_BEGIN)
        keep_time(image, event->stamp, n[0]);
    raise_to(&image->recent_rss, rss);
    raise_to(&array_last(&process->timeline.intervals)->rss_bytes, rss);
    raise_to(&process->totals.peak_rss_bytes, MAX(rss, n[3]));
    raise_to(&process->totals.tracer_bytes, n[4]);
    raise_to(&process->totals.stack_table_bytes, n[5]);
    raise_to(&process->last_time_ns, n[0]);
    process->timeline.last_rss = process->totals.end_rss_bytes = rss;
    emit(image, (struct replay_event){EVENT_RSS, .rss_bytes = rss});
    if (note->type == NOTE_PHASE_BEGIN)
        phase_begin(image, note_text(image, note), image->usage);
    else if (note->type == NOTE_PHASE_END)
        phase_end(image, image->usage);
    else if (note->type == NOTE_CASE_END)
        case_end(image, image->usage);
    else if (note->type == NOTE_USAGE)
        process->last_reading = READ_BY_SHIM;
}

static void last_seen_note(struct image *image, const struct event *event, const struct note *note)
{
    const uint64_t *n = note->numbers;
    usage_note(image, event, &(struct note){NOTE_RSS, .numbers = {n[0], n[1], n[2]}});
    image->process->last_reading = READ_BY_RECORD;
    image->process->oom_killed = n[3];
}

static void set_counter(struct image *image, const char *name, int64_t value)
{
    struct counter *counter =
        array_keyed(&image->process->counters, &image->counter_by_name, (uintptr_t)name);
    if (!counter->name)
        *counter = (struct counter){name, .min = value, .max = value, .recent_max = value};
    counter->value = value;
    counter->min = MIN(counter->min, value);
    raise_to(&counter->max, value);
    raise_to(&counter->recent_max, value);
    shares_note_counter(image, counter - image->process->counters.items);
    emit(image, (struct replay_event){EVENT_COUNTER, .counter = counter});
}

static void set_label(struct image *image, const struct note *note)
{
    struct names *names = &image->replay->run->names;
    size_t key_size = MIN(note->numbers[0], note->size);
    const char *bytes = note->bytes, *key = names_from(names, bytes, key_size);
    *array_named(&image->process->labels, key, key) =
        (struct label){key, names_from(names, bytes + key_size, note->size - key_size)};
    replay_allows(image->replay, LIMIT_LABELS, image->process->labels.count);
}

static void drop_child(struct process *process, uint64_t pid)
{
    for (size_t i = process->children.count; i--;) {
        if (process->children.items[i].pid == pid) {
            process->children.items[i] = process->children.items[--process->children.count];
            return;
        }
    }
}

/* The notes that each state one fact about the process. */
static void process_note(struct image *image, const struct event *event, const struct note *note)
{
    (void)event;
    struct process *process = image->process;
    struct run *run = image->replay->run;
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_CLOCK) {
        keep_time(image, n[0], n[1]);
        if (n[2] && !run->unix_offset_ns)
            run->unix_offset_ns = n[2] - n[1];
    } else if (note->type == NOTE_COMMAND) {
        image_add_command(image, note->bytes, note->size);
    } else if (note->type == NOTE_PROBLEM) {
        image_warn(image, "%s", note_text(image, note));
    } else if (note->type == NOTE_MODE) {
        process->sample_bytes = n[0];
        process->no_stacks = n[1];
        if (!process->marks.count)
            marks_add(image, "start", MARK_START);
    } else if (note->type == NOTE_SPAWN) {
        array_push(&process->children, {n[0], note_text(image, note), n[1]});
    } else if (note->type == NOTE_SPAWN_FAILED) {
        drop_child(process, n[0]);
    } else if (note->type == NOTE_EXEC) {
        process->exec = (struct launch){0, note_text(image, note), n[1]};
    } else if (note->type == NOTE_UNSEEN_CHILD) {
        process->had_unseen_child = true;
    } else if (note->type == NOTE_COUNTER) {
        set_counter(image, note_text(image, note), unzigzag(n[0]));
    } else if (note->type == NOTE_LABEL) {
        set_label(image, note);
    } else if (note->type == NOTE_SENTINEL && n[0] < SENTINELS_MAX) {
        *array_at(&process->sentinels, n[0]) = dictionary_name(image, n[1]);
    } else if (note->type == NOTE_ERASED && n[0] < process->sentinels.count) {
        residue_add_erased(&image->residue, process->sentinels.items[n[0]], n[1], n[2]);
    } else if (note->type == NOTE_SCAN_ON) {
        process->scanning = true;
    } else if (note->type == NOTE_AUDIT) {
        process->audit_faults += n[3];
        if (!process->sample_bytes)
            audit_compare(image, n[0], n[1], n[2]);
    } else if (note->type == NOTE_NAMESPACE) {
        process->had_other_namespace = true;
    } else if (note->type == NOTE_SCRIPT_END) {
        process->script_end_stamp = event->stamp;
    } else if (note->type == NOTE_MEANT_TO_DIE) {
        process->meant_to_die = true;
    } else if (note->type == NOTE_OWNER_RULE) {
        image_add_owner_rule(image, note_text(image, note));
    }
}

static void checkpoint_note(struct image *image, const struct event *event, const struct note *note)
{
    if (note->type == NOTE_CHECKPOINT_THREAD)
        thread_note(image, event, note);
    (image->replay->scan_bytes_max ? scan_note : snapshot_note)(image, event, note);
}

/* A type with no handler is from a later version, and is skipped. */
static note_handler *const handlers[] = {
    [NOTE_CONTEXT] = thread_note,
    [NOTE_CLOCK] = process_note,
    [NOTE_NAME... NOTE_STACK] = dictionary_note,
    [NOTE_COMMAND... NOTE_MODE] = process_note,
    [NOTE_THREAD_START... NOTE_THREAD_END] = thread_note,
    [NOTE_FORK_BEGIN... NOTE_FORK_RESULT] = fork_note,
    [NOTE_SPAWN... NOTE_UNSEEN_CHILD] = process_note,
    [NOTE_PHASE_BEGIN... NOTE_RSS] = usage_note,
    [NOTE_RETAG] = block_note,
    [NOTE_COUNTER... NOTE_LABEL] = process_note,
    [NOTE_ROOT] = block_note,
    [NOTE_SENTINEL] = process_note,
    [NOTE_LAST_SEEN] = last_seen_note,
    [NOTE_MAP... NOTE_REMAP_END] = mapping_note,
    [NOTE_POOL_ALLOC... NOTE_POOL_FREE] = pool_note,
    [NOTE_DESTROYED] = block_note,
    [NOTE_MAP_FILE] = mapping_note,
    [NOTE_SCAN_ON] = process_note,
    [NOTE_CHECKPOINT_BEGIN... NOTE_CHECKPOINT_END] = checkpoint_note,
    [NOTE_UNALIGNED_POINTERS... NOTE_KERNEL_POINTERS] = checkpoint_note,
    [NOTE_ERASED] = process_note,
    [NOTE_PYTHON_NAME... NOTE_PYTHON_OBJECTS] = checkpoint_note,
    [NOTE_EMPTY_ARRAY] = block_note,
    [NOTE_THREAD_LOCALS... NOTE_RESIDENT] = checkpoint_note,
    [NOTE_AUDIT... NOTE_NAMESPACE] = process_note,
    [NOTE_SIZE_CLASSES] = checkpoint_note,
    [NOTE_JOINABLE... NOTE_JOINED] = join_note,
    [NOTE_CASE] = case_note,
    [NOTE_LOOP_BEGIN... NOTE_ITERATIONS] = loop_note,
    [NOTE_MEANT_TO_DIE... NOTE_OWNER_RULE] = process_note,
    [NOTE_IGNORE... NOTE_SUPPRESSIONS] = exemption_note,
    [NOTE_SCRIPT_END] = process_note,
    [NOTE_CASE_END] = usage_note,
};

void image_note(void *context, const struct event *event, const struct note *note)
{
    struct image *image = context;
    note_handler *handler = note->type < COUNT_OF(handlers) ? handlers[note->type] : NULL;
    if (!replay_allows(image->replay, LIMIT_NOTE_BYTES, handler ? note->size : 0))
        return;
    image_reach(image, event->stamp);
    emit(image, (struct replay_event){.kind = EVENT_TIME});
    bool by_address =
        note->type == NOTE_ROOT || (note->type >= NOTE_POOL_ALLOC && note->type <= NOTE_RESIDENT &&
                                    note->type != NOTE_MAP_FILE);
    bool is_left_out = by_address && image->process->sample_bytes && note->type != NOTE_DESTROYED;
    image->process->needs_addresses |=
        (by_address && !is_left_out) || note->type == NOTE_FORK_BEGIN;
    if (is_left_out && note->type == NOTE_CHECKPOINT_BEGIN)
        mark_note(image, event, note);
    else if (is_left_out)
        image_warn(image, "its pools, roots and scans are left out, since its blocks were sampled");
    else if (handler)
        handler(image, event, note);
    if (image->replay->history)
        image_forget_if_due(image);
}
