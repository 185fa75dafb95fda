/* Replays the start of a trace, and writes what can stand in for it: the entries that belong to no
 * lane, such as names; the modules and frames that those are about; and a keyframe. */
#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "replay/keyframe.h"
#include "trace/writer.h"

enum {
    COMPRESSION_LEVEL = 3,
    PART_BYTES = TRACE_FRAME_MAX / 4,
    /* About how well a scan's notes compress, at best. */
    SCAN_COMPRESSION = 16
};

struct shortener_state {
    struct shortening *request;
    struct replay replay;
    struct sink next;
    entry_buffer entries, dictionary;
    struct map in_dictionary; /* by a note's hash */
    uint64_t next_frame;
    size_t processes_kept;
    struct error *error;
    bool failed;
};

static void keep_note(struct shortener_state *state, const struct note *note)
{
    uint64_t hash = hash_bytes(hash_bytes(note->type, note->numbers, sizeof note->numbers),
                               note->bytes, note->size);
    if ((*map_slot(&state->in_dictionary, hash))++)
        return;
    array_push(&state->dictionary, RECORD_NOTE);
    entry_add_note(&state->dictionary, note);
}

/* With one address a note, the places that many processes want are kept once. */
static void keep_wanted(struct shortener_state *state, struct note note)
{
    uint8_t step[VARINT_MAX];
    uint64_t address = 0;
    for (struct entry_bytes steps = entry_bytes_of(&note); steps.at < steps.end;) {
        address += unzigzag(entry_take_number(&steps));
        note.bytes = step;
        note.size = varint_put(step, zigzag((int64_t)address)) - step;
        keep_note(state, &note);
    }
}

/* They are what names can be added by, later. A frame's id means nothing outside its image. */
static void keep_dictionary(struct shortener_state *state, const struct note *slice)
{
    struct note note;
    for (struct entry_bytes bytes = entry_bytes_of(slice); entry_take_note(&bytes, &note);) {
        note.numbers[0] = note.type == NOTE_FRAME ? 0 : note.numbers[0];
        if (note.type == NOTE_WANTED)
            keep_wanted(state, note);
        else if (note.type == NOTE_MODULE || note.type == NOTE_FRAME ||
                 note.type == NOTE_GLOBALS_WANTED)
            keep_note(state, &note);
    }
}

static void take_entry(void *context, const struct note *entry)
{
    struct shortener_state *state = context;
    uint64_t type = entry->type;
    bool is_replaced = (type >= ENTRY_IMAGE && type <= ENTRY_WATERMARK) || type == ENTRY_PACKED ||
                       type == ENTRY_KEYFRAME || type == ENTRY_RESUME;
    if (type == ENTRY_SLICE && entry->numbers[SLICE_KIND] == LANE_DICTIONARY)
        keep_dictionary(state, entry);
    if (!is_replaced && type != ENTRY_ANSWERED)
        entry_add_note(&state->entries, entry);
    /* It builds no graph that needs types. */
    if (is_replaced || type == ENTRY_SYMBOL || type == ENTRY_GLOBAL || type == ENTRY_LAUNCH)
        state->next.put(state->next.context, entry);
}

static void on_gap(void *context, const char *reason, bool events_lost)
{
    (void)events_lost;
    struct shortener_state *state = context;
    state->failed = fail(state->error, "the trace could not be read back: %s", reason);
}

/* The scan before a fork cannot be kept, so the keyframe waits for its end if it can. */
static bool is_scanning_for_fork(const struct replay *replay)
{
    consumer_list images = merge_running(replay->merge);
    bool scanning = false;
    ARRAY_EACH (image, &images)
        scanning |= ((const struct image *)*image)->snapshot != NULL;
    array_free(&images);
    return scanning;
}

static bool stops_at(void *context, uint64_t position, uint64_t next_frame)
{
    struct shortener_state *state = context;
    struct shortening *request = state->request;
    struct replay *replay = &state->replay;
    request->position = position;
    state->next_frame = next_frame;
    if (replay->run->processes.count > state->processes_kept + replay->history) {
        replay_forget_processes(replay);
        state->processes_kept = replay->run->processes.count;
    }
    return request->cancelled || state->failed || position >= request->end ||
           (position >= request->cut && !is_scanning_for_fork(replay));
}

static void put(struct trace_writer *writer, const struct note *entry)
{
    if (writer->frame.count + entry->size > PART_BYTES)
        trace_writer_flush(writer);
    trace_writer_put(writer, entry);
}

static void put_names(struct trace_writer *writer, struct shortener_state *state)
{
    struct note note;
    const uint8_t *at = state->entries.items, *end = at + state->entries.count - DECODE_PADDING;
    while (at < end && note_get(&at, end, &note))
        put(writer, &note);

    const uint8_t *start = state->dictionary.items;
    struct entry_bytes rest = {start, start + state->dictionary.count - DECODE_PADDING};
    while (entry_take_note(&rest, &note)) {
        if (rest.at < rest.end && rest.at - start < PART_BYTES / 2)
            continue;
        put(writer, &(struct note){.type = ENTRY_ANSWERED});
        put(writer, &(struct note){ENTRY_SLICE,
                                   {KEYFRAME_IMAGE, [SLICE_KIND] = LANE_DICTIONARY},
                                   start,
                                   rest.at - start});
        start = rest.at;
    }
}

/* Returns 0 or an errno, which is EFBIG if it needs more than `most_bytes`. */
static int write_head(struct shortener_state *state, uint64_t most_bytes)
{
    int fd = state->request->fd;
    if (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0)
        return errno;
    entry_buffer keyframe = {0};
    keyframe_write(&state->replay, &keyframe);
    struct trace_writer writer;
    trace_writer_start_as(&writer, fd, COMPRESSION_LEVEL, KEYFRAME_VERSION);
    writer.size_max = most_bytes;
    put_names(&writer, state);
    for (size_t done = 0; done < keyframe.count; done += PART_BYTES)
        put(&writer, &(struct note){ENTRY_KEYFRAME, .bytes = keyframe.items + done,
                                    .size = MIN(keyframe.count - done, PART_BYTES)});
    put(&writer, &(struct note){ENTRY_RESUME, .numbers = {state->next_frame, keyframe.count}});
    trace_writer_flush(&writer);
    trace_writer_free(&writer);
    array_free(&keyframe);
    return writer.error;
}

/* Returns a count of all that is left and could be dropped. */
static size_t forget(struct replay *replay, size_t scans)
{
    consumer_list images = merge_running(replay->merge);
    size_t left = 0;
    ARRAY_EACH (each, &images) {
        struct image *image = *each;
        snapshot_close(image);
        scans_drop(image, scans);
        image_forget(image);
        left += image->scans.count;
    }
    array_free(&images);
    replay_forget_processes(replay);
    ARRAY_EACH (each, &replay->run->processes)
        left += 1 + (*each)->phases.count + (*each)->threads.count + (*each)->checkpoints.count;
    return left;
}

static int explain_size(const struct shortener_state *state)
{
    uint64_t blocks = 0, waiting_bytes = 0, most_bytes = state->request->most_bytes;
    saved_streams streams = merge_save(state->replay.merge);
    ARRAY_EACH (stream, &streams) {
        blocks += stream->begun ? ((struct image *)stream->consumer)->blocks.count : 0;
        ARRAY_EACH (lane, &stream->lanes)
            ARRAY_EACH (slice, &lane->slices)
                waiting_bytes += slice->records.count;
        columns_free(&saved_stream_layout, stream);
    }
    array_free(&streams);
    if (waiting_bytes > most_bytes / 2)
        return fail(state->error, "it is too small for so many threads and processes");
    return fail(state->error, "%s, with %s and their names, need more than their share of it, %s",
                human_many(blocks, "live block").text,
                human_many(state->replay.run->stacks.nodes.count, "stack").text,
                human_bytes(most_bytes).text);
}

static int write_what_fits(struct shortener_state *state)
{
    /* Each step drops more: the history is divided, and fewer scans stay. The last scan is worth
     * all the room that there is, and goes only once the trace has none left. */
    static const struct {
        size_t divisor, scans;
        bool takes_most;
    } steps[] = {{1, KEPT_SCANS_MAX, false},
                 {1, 2, false},
                 {8, 1, true},
                 {8, 0, false},
                 {SIZE_MAX, 0, true}};
    const struct shortening *request = state->request;
    struct replay *replay = &state->replay;
    bool is_full = request->cut >= request->end;
    int result = EFBIG;
    for (size_t i = 0, before = 0;
         i < COUNT_OF(steps) && result == EFBIG && (steps[i].scans || is_full); i++) {
        replay->history = MAX(request->history / steps[i].divisor, 1);
        size_t left = forget(replay, steps[i].scans);
        if ((steps[i].takes_most || left != before) && !request->cancelled)
            result = write_head(state,
                                steps[i].takes_most ? request->most_bytes : request->wanted_bytes);
        before = left;
    }
    if (result != EFBIG)
        return result ? fail(state->error, "cannot write a shorter trace: %s", strerror(result))
                      : 0;
    return explain_size(state);
}

int trace_shorten(struct shortening *request, struct error *error)
{
    /* A key that is no stamp: only the scans before forks get a graph. */
    CLEANUP(map_free) struct map graphed = {0};
    *map_slot(&graphed, UINT64_MAX) = true;
    struct replay_options options = {
        .question = {1, .allows_killed_children = true, .graphed = &graphed}};
    CLEANUP(run_free) struct run run;
    struct shortener_state state = {request, .error = error};
    struct replay *replay = &state.replay;
    state.next = replay_start(replay, &run, &options);
    replay->history = request->history;
    replay->scan_bytes_max = SCAN_COMPRESSION * request->most_bytes + 1;

    enum limit *passed = merge_limit(replay->merge);
    int result = trace_read(
        request->path,
        &(struct trace_reading){
            {take_entry, &state}, on_gap, &state, .passed = passed, .stops_at = stops_at},
        error);
    if (result < 0 || state.failed)
        result = -1;
    else if (*passed)
        result = limit_explain(*passed, "the trace", error);
    else if (replay->keyframe.count || replay->has_damaged_keyframe)
        result = fail(error, "the trace could not be read back: its keyframe is damaged");
    array_extend(&state.entries, state.entries.count + DECODE_PADDING);
    array_extend(&state.dictionary, state.dictionary.count + DECODE_PADDING);
    run.dropped.max_bytes = request->max_bytes;
    result = result ?: write_what_fits(&state);

    *passed = LIMIT_LANES; /* Any limit keeps the merge from delivering the rest. */
    replay_finish(replay);
    array_free(&state.entries);
    array_free(&state.dictionary);
    map_free(&state.in_dictionary);
    return result;
}
