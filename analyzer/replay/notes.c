/* Replays everything but the heap's own events: one handler for each type of note. */
#include "replay/image.h"

struct incoming {
    struct image *image;
    const struct event *event;
    const struct note *note;
    const uint64_t *numbers;
};

static struct run *run_of(struct incoming at)
{
    return at.image->replay->run;
}

static const char *text_of(struct incoming at)
{
    return names_from(&run_of(at)->names, at.note->bytes, at.note->size);
}

static struct lane_context *lane_of(struct incoming at)
{
    return array_at(&at.image->lanes, at.event->lane);
}

static uint32_t owner_keyed(struct incoming at, uint64_t key)
{
    return key ? image_owner(at.image, dictionary_name(at.image, key)) : 0;
}

static void on_name(struct incoming at)
{
    *map_slot(&at.image->replay->name_by_key, at.numbers[0]) =
        names_intern(&run_of(at)->names, at.note->bytes, at.note->size);
}

static void on_module(struct incoming at)
{
    stacks_add_module(&run_of(at)->stacks, at.note);
}

static void on_frame(struct incoming at)
{
    dictionary_add_frame(at.image, at.numbers[0], at.numbers[1], at.numbers[2]);
}

static void on_stack(struct incoming at)
{
    dictionary_add_stacks(at.image, at.note);
}

static void on_command(struct incoming at)
{
    image_add_command(at.image, at.note->bytes, at.note->size);
}

static void on_mode(struct incoming at)
{
    at.image->process->sample_bytes = at.numbers[0];
    at.image->process->no_stacks = at.numbers[1];
}

static void on_problem(struct incoming at)
{
    image_warn(at.image, "%s", text_of(at));
}

/* The thread that a note is about. One that is not known yet begins at the note. */
static struct thread *thread_of(struct incoming at)
{
    struct image *image = at.image;
    uint32_t tid = at.numbers[0];
    struct thread *thread = array_keyed(&image->process->threads, &image->thread_by_tid, tid);
    if (!thread->start_stamp)
        *thread = (struct thread){tid, .start_stamp = at.event->stamp};
    return thread;
}

/* The lane's records are this thread's from now on. */
static void enter_thread(struct incoming at)
{
    const struct thread *thread = thread_of(at);
    struct lane_context *lane = lane_of(at);
    lane->thread = thread - at.image->process->threads.items + 1;
    lane->tid = thread->tid;
    array_extend(&at.image->newest_by_thread, lane->thread + 1);
}

static void on_context(struct incoming at)
{
    enter_thread(at);
    lane_of(at)->owner = owner_keyed(at, at.numbers[1]);
}

static void on_thread_start(struct incoming at)
{
    /* The kernel reuses ids. */
    if (thread_of(at)->ended) {
        array_add(&at.image->process->threads);
        *map_slot(&at.image->thread_by_tid, (uint32_t)at.numbers[0]) =
            at.image->process->threads.count;
    }
    thread_of(at)->start_stamp = at.event->stamp;
    enter_thread(at);
}

static void on_thread_name(struct incoming at)
{
    if (at.note->size)
        thread_of(at)->name = text_of(at);
}

static void on_thread_end(struct incoming at)
{
    on_thread_name(at);
    struct thread *thread = thread_of(at);
    thread->ended = true;
    thread->end_stamp = at.event->stamp;
}

static void on_fork_begin(struct incoming at)
{
    fork_begin(at.image, at.event->stamp);
}

static void on_fork_end(struct incoming at)
{
    fork_end(at.image, at.numbers[0]);
}

static void on_fork_result(struct incoming at)
{
    fork_result(at.image, at.numbers[0], at.numbers[1]);
}

static void on_spawn(struct incoming at)
{
    array_push(&at.image->process->children, {at.numbers[0], text_of(at), at.numbers[1]});
}

static void on_spawn_failed(struct incoming at)
{
    struct process *process = at.image->process;
    for (size_t i = process->children.count; i--;) {
        if (process->children.items[i].pid == at.numbers[0]) {
            process->children.items[i] = process->children.items[--process->children.count];
            return;
        }
    }
}

static void on_unseen_child(struct incoming at)
{
    at.image->process->had_unseen_child = true;
}

static void on_exec(struct incoming at)
{
    at.image->process->exec = (struct launch){0, text_of(at), at.numbers[1]};
}

static void keep_time(struct image *image, uint64_t stamp, uint64_t time)
{
    replay_keep_time(image->replay, stamp, time);
    if (stamp > image->clock_stamp) {
        image->clock_stamp = stamp;
        image->clock_ns = time;
    }
}

static void on_clock(struct incoming at)
{
    keep_time(at.image, at.numbers[0], at.numbers[1]);
    if (at.numbers[2] && !run_of(at)->unix_offset_ns)
        run_of(at)->unix_offset_ns = at.numbers[2] - at.numbers[1];
}

static void on_usage(struct incoming at)
{
    struct image *image = at.image;
    struct process *process = image->process;
    uint64_t rss = at.numbers[2];
    image->usage = (struct usage){at.event->stamp, at.numbers[0],
                                  MAX(at.numbers[1], image->usage.cpu_ns), rss};
    if (at.note->type == NOTE_RSS || at.note->type == NOTE_PHASE_BEGIN)
        keep_time(image, at.event->stamp, at.numbers[0]);
    raise_to(&image->recent_rss, rss);
    raise_to(&array_last(&process->timeline.intervals)->rss_bytes, rss);
    raise_to(&process->totals.peak_rss_bytes, MAX(rss, at.numbers[3]));
    raise_to(&process->totals.tracer_bytes, at.numbers[4]);
    raise_to(&process->totals.stack_table_bytes, at.numbers[5]);
    raise_to(&process->last_time_ns, at.numbers[0]);
    process->timeline.last_rss = process->totals.end_rss_bytes = rss;
    emit(image, (struct replay_event){EVENT_RSS, .rss_bytes = rss});
}

static void on_phase_begin(struct incoming at)
{
    on_usage(at);
    phase_begin(at.image, text_of(at), at.image->usage);
}

static void on_phase_end(struct incoming at)
{
    on_usage(at);
    phase_end(at.image, at.image->usage);
}

static void on_retag(struct incoming at)
{
    heap_retag(at.image, at.numbers[0], owner_keyed(at, at.numbers[1]), at.event->stamp);
}

static void on_counter(struct incoming at)
{
    const char *name = text_of(at);
    int64_t value = unzigzag(at.numbers[0]);
    struct counter *counter =
        array_keyed(&at.image->process->counters, &at.image->counter_by_name, (uintptr_t)name);
    if (!counter->name)
        *counter = (struct counter){name, value, value, value, value};
    *counter = (struct counter){name, value, MIN(counter->min, value), MAX(counter->max, value),
                                MAX(counter->recent_max, value)};
    emit(at.image, (struct replay_event){EVENT_COUNTER, .counter = counter});
}

static void on_label(struct incoming at)
{
    struct names *names = &run_of(at)->names;
    size_t key_size = MIN(at.numbers[0], at.note->size);
    const char *bytes = at.note->bytes, *key = names_from(names, bytes, key_size);
    *array_named(&at.image->process->labels, key, key) =
        (struct label){key, names_from(names, bytes + key_size, at.note->size - key_size)};
    replay_allows(at.image->replay, LIMIT_LABELS, at.image->process->labels.count);
}

static void on_root(struct incoming at)
{
    heap_name_root(at.image, text_of(at), at.numbers[0]);
    replay_allows(at.image->replay, LIMIT_ROOTS, at.image->roots.count);
}

static void on_sentinel(struct incoming at)
{
    if (at.numbers[0] < SENTINELS_MAX)
        *array_at(&at.image->process->sentinels, at.numbers[0]) =
            dictionary_name(at.image, at.numbers[1]);
}

static void on_erased(struct incoming at)
{
    const struct process *process = at.image->process;
    if (at.numbers[0] < process->sentinels.count)
        residue_add_erased(&at.image->residue, process->sentinels.items[at.numbers[0]],
                           at.numbers[1], at.numbers[2]);
}

static void on_empty_array(struct incoming at)
{
    struct block *block = blocks_find(&at.image->blocks, at.numbers[0]);
    if (block)
        block->empty_array = true;
}

static void on_audit(struct incoming at)
{
    at.image->process->audit_faults += at.numbers[3];
    if (!at.image->process->sample_bytes)
        audit_compare(at.image, at.numbers[0], at.numbers[1], at.numbers[2]);
}

static void on_namespace(struct incoming at)
{
    at.image->process->had_other_namespace = true;
}

static struct mapping range_of(struct incoming at)
{
    return (struct mapping){at.numbers[0], at.numbers[0] + at.numbers[1],
                            .phase = array_last(&at.image->eras)->phase};
}

static void on_map(struct incoming at)
{
    struct mapping mapping = range_of(at);
    mapping.stack = dictionary_stack(at.image, at.numbers[2]);
    mapping.owner = lane_of(at)->owner;
    mapping.allocators = at.numbers[3];
    pools_release(at.image, mapping.start, mapping.end, at.event->stamp);
    mapped_add(at.image, mapping, at.event->stamp);
    if (!mapping.allocators)
        mapped_count_call(at.image, mapping.stack);
}

static void on_unmap(struct incoming at)
{
    struct mapping range = range_of(at);
    pools_release(at.image, range.start, range.end, at.event->stamp);
    mapped_remove(at.image, range.start, range.end, at.event->stamp);
}

static void on_remap_begin(struct incoming at)
{
    mapped_begin_move(at.image, lane_of(at), range_of(at), at.event->stamp);
}

static void on_remap_end(struct incoming at)
{
    mapped_end_move(at.image, lane_of(at), range_of(at), at.event->stamp);
}

static void on_pool_alloc(struct incoming at)
{
    pools_allocate(
        at.image, at.event,
        (struct record){RECORD_ALLOC, at.numbers[0], at.numbers[1], .stack = at.numbers[2]});
}

static void on_pool_free(struct incoming at)
{
    pools_free_piece(at.image, at.numbers[0], at.event->stamp);
}

static void on_destroyed(struct incoming at)
{
    heap_release_within(at.image, at.numbers[0], at.numbers[1], at.event->stamp);
}

static void on_scan_on(struct incoming at)
{
    at.image->process->scanning = true;
}

static void on_checkpoint(struct incoming at)
{
    if (at.note->type == NOTE_CHECKPOINT_THREAD)
        on_thread_name(at);
    snapshot_note(at.image, at.event, at.note);
}

static const struct handler {
    void (*handle)(struct incoming);
    bool changes_blocks; /* or searches them, so they cannot stay sorted */
} handlers[] = {
    [NOTE_CONTEXT] = {on_context, false},
    [NOTE_CLOCK] = {on_clock, false},
    [NOTE_NAME] = {on_name, false},
    [NOTE_MODULE] = {on_module, false},
    [NOTE_FRAME] = {on_frame, false},
    [NOTE_STACK] = {on_stack, false},
    [NOTE_COMMAND] = {on_command, false},
    [NOTE_PROBLEM] = {on_problem, false},
    [NOTE_MODE] = {on_mode, false},
    [NOTE_THREAD_START] = {on_thread_start, false},
    [NOTE_THREAD_NAME] = {on_thread_name, false},
    [NOTE_THREAD_END] = {on_thread_end, false},
    [NOTE_FORK_BEGIN] = {on_fork_begin, false},
    [NOTE_FORK_END] = {on_fork_end, false},
    [NOTE_FORK_RESULT] = {on_fork_result, false},
    [NOTE_SPAWN] = {on_spawn, false},
    [NOTE_SPAWN_FAILED] = {on_spawn_failed, false},
    [NOTE_EXEC] = {on_exec, false},
    [NOTE_UNSEEN_CHILD] = {on_unseen_child, false},
    [NOTE_PHASE_BEGIN] = {on_phase_begin, false},
    [NOTE_PHASE_END] = {on_phase_end, false},
    [NOTE_USAGE] = {on_usage, false},
    [NOTE_RSS] = {on_usage, false},
    [NOTE_RETAG] = {on_retag, true},
    [NOTE_COUNTER] = {on_counter, false},
    [NOTE_LABEL] = {on_label, false},
    [NOTE_ROOT] = {on_root, true},
    [NOTE_SENTINEL] = {on_sentinel, false},
    [NOTE_MAP] = {on_map, true},
    [NOTE_UNMAP] = {on_unmap, true},
    [NOTE_REMAP_BEGIN] = {on_remap_begin, false},
    [NOTE_REMAP_END] = {on_remap_end, true},
    [NOTE_POOL_ALLOC] = {on_pool_alloc, true},
    [NOTE_POOL_FREE] = {on_pool_free, true},
    [NOTE_DESTROYED] = {on_destroyed, true},
    [NOTE_SCAN_ON] = {on_scan_on, false},
    [NOTE_CHECKPOINT_BEGIN... NOTE_CHECKPOINT_END] = {on_checkpoint, false},
    [NOTE_UNALIGNED_POINTERS] = {on_checkpoint, false},
    [NOTE_KERNEL_POINTERS] = {on_checkpoint, false},
    [NOTE_ERASED] = {on_erased, false},
    [NOTE_EMPTY_ARRAY] = {on_empty_array, true},
    [NOTE_AUDIT] = {on_audit, false},
    [NOTE_NAMESPACE] = {on_namespace, false},
};

static void handle(const struct handler *handler, struct incoming at)
{
    if (handler->changes_blocks)
        image_unsort_blocks(at.image);
    handler->handle(at);
}

void image_note(void *context, const struct event *event, const struct note *note)
{
    struct image *image = context;
    bool known = note->type < COUNT_OF(handlers) && handlers[note->type].handle;
    if (!replay_allows(image->replay, LIMIT_NOTE_BYTES, known ? note->size : 0))
        return;
    image_reach(image, event->stamp);
    emit(image, (struct replay_event){.kind = EVENT_TIME});
    bool by_address = note->type == NOTE_ROOT ||
                      (note->type >= NOTE_POOL_ALLOC && note->type <= NOTE_EMPTY_ARRAY);
    image->process->needs_addresses |= by_address || note->type == NOTE_FORK_BEGIN;
    if (by_address && image->process->sample_bytes && note->type != NOTE_DESTROYED)
        image_warn(image,
                   "its pools, roots and checkpoints are left out, since its blocks were sampled");
    else if (known)
        handle(&handlers[note->type], (struct incoming){image, event, note, note->numbers});
    if (image->replay->forgets)
        image_forget(image);
}
