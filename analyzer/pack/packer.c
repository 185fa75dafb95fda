#include "pack/packer.h"

#include "format/hash.h"
#include "heap/address_table.h"
#include "pack/ordinals.h"
#include "pack/output.h"
#include "symbolizer/symbolizer.h"
#include "trace/reader.h"

enum {
    /* A change of lane, a record, its stamp and its note. */
    RECORD_ROOM = 2 * RECORD_MAX + NOTE_HEAD_MAX + 2 * NOTE_BYTES_MAX,
    /* A block's times are kept to about a millisecond. */
    STAMP_RESOLUTION = 1 << 21,
    LOOKAHEAD_EVENTS = 16,
};

struct packer {
    const struct run *run;
    struct map process_index;
    struct pack_output output;
    struct error *error;
    bool failed;
    uint64_t image_count;

    /* The events that are not yet written, since the form of a free depends on those after it. */
    ARRAY(struct event) waiting;
    struct packed_image *waiting_image;

    struct packed_state state;
    struct recent_steps recent;
    uint64_t image, lane;
    struct note entry; /* that is being filled */
    uint8_t *bytes, *cursor;
    /* A rare stamp would interrupt the records' repeats, so those go at the end of the entry. */
    entry_buffer stamps;
    uint64_t unstamped_records;
};

/* A live block is named by its ordinal, which is smaller than its address. */
struct packed_block {
    uint64_t address, ordinal;
    uint32_t slot; /* of its stack, in the state's `series` */
};

struct packed_image {
    struct packer *packer;
    uint64_t number;
    const struct process *process;
    ADDRESS_TABLE(struct packed_block) ordinals;
    ARRAY(uint64_t) resizing; /* by lane: the address that is being resized, until reused */
    uint64_t kept_stamp;
};

static void close_entry(struct packer *packer)
{
    entry_buffer *stamps = &packer->stamps;
    if (stamps->count)
        packer->cursor = mempcpy(packer->cursor, stamps->items, stamps->count);
    packer->entry.numbers[PACKED_STAMP_BYTES] = stamps->count;
    packer->entry.size = packer->cursor - packer->bytes;
    if (packer->entry.size)
        pack_output_put(&packer->output, &packer->entry);
    packer->cursor = packer->bytes;
    stamps->count = packer->unstamped_records = 0;
}

static void make_room(struct packer *packer)
{
    size_t taken = packer->cursor - packer->bytes + packer->stamps.count;
    if (taken + RECORD_ROOM > OUTPUT_ENTRY_MAX || pack_output_is_full(&packer->output))
        close_entry(packer);
    if (pack_output_is_full(&packer->output))
        pack_output_release(&packer->output);
}

/* Writes an entry that is not a record, ahead of the records that are still buffered. Names only
 * have to come before their use, and this keeps the records together in large entries. */
static void put_other(void *context, const struct note *entry)
{
    struct packer *packer = context;
    if (entry->type == ENTRY_END)
        return;
    make_room(packer);
    pack_output_put(&packer->output, entry);
}

static void *begin_image(void *context, const struct image_facts *facts)
{
    struct packer *packer = context;
    struct packed_image *image = allocate(1, sizeof *image);
    uint32_t index = map_get(&packer->process_index, image_identity(facts));
    *image =
        (struct packed_image){packer, ++packer->image_count,
                              .process = index ? packer->run->processes.items[index - 1] : NULL};
    image_entry_put((struct sink){put_other, packer}, image->number, facts);
    return image;
}

static bool keeps_addresses(const struct packed_image *image)
{
    return !image->process || image->process->needs_addresses;
}

/* A report shows the time of the peak, of the end, and of each interval of the timeline. */
static bool stamp_matters(const struct packed_image *image, uint64_t stamp)
{
    const struct process *process = image->process;
    return keeps_addresses(image) || stamp == process->peak_stamp || stamp == process->last_stamp ||
           stamp - image->kept_stamp >= STAMP_RESOLUTION ||
           (stamp - process->timeline.start) / process->timeline.length !=
               (image->kept_stamp - process->timeline.start) / process->timeline.length;
}

/* Returns the tag, for the caller to add to. */
static uint8_t *start_record(struct packed_image *image, const struct event *event)
{
    struct packer *packer = image->packer;
    struct packed_state *state = &packer->state;
    make_room(packer);
    if (packer->cursor == packer->bytes) {
        *state = (struct packed_state){state->stamp, .ordinal = state->ordinal};
        packer->entry = (struct note){ENTRY_PACKED,
                                      {image->number, event->lane, state->stamp, state->ordinal, 0,
                                       packer->output.jumps_number, packer->output.jumps.count},
                                      .bytes = packer->bytes};
    } else if (image->number != packer->image || event->lane != packer->lane) {
        *packer->cursor++ = PACKED_SWITCH;
        packer->cursor = varint_put(varint_put(packer->cursor, image->number), event->lane);
    }
    packer->image = image->number;
    packer->lane = event->lane;

    if (event->record.kind == RECORD_NOTE || stamp_matters(image, event->stamp))
        image->kept_stamp = event->stamp;
    uint8_t *tag = packer->cursor++;
    *tag = event->record.kind;
    uint64_t step = zigzag((int64_t)(image->kept_stamp - state->stamp));
    state->stamp = image->kept_stamp;
    packer->unstamped_records++;
    if (step && keeps_addresses(image)) {
        *tag |= TAG_STAMPED;
        packer->cursor = varint_put(packer->cursor, step);
    } else if (step) {
        entry_add_number(&packer->stamps, packer->unstamped_records - 1);
        entry_add_number(&packer->stamps, step);
        packer->unstamped_records = 0;
    }
    return tag;
}

static struct ordinal_writer ordinal_writer_of(struct packer *packer, uint8_t *tag)
{
    return (struct ordinal_writer){&packer->state, &packer->recent, &packer->output.jumps, tag,
                                   packer->cursor};
}

/* The lowest ordinal among a freed block and its neighbours that are freed just after it. */
static uint64_t cluster_of(struct packed_image *image, const struct event *event, uint64_t ordinal)
{
    const struct event *last = array_last(&image->packer->waiting);
    uint64_t lowest = ordinal;
    for (int i = 0; i < LOOKAHEAD_EVENTS && event++ < last && event->record.kind == RECORD_FREE;
         i++) {
        const struct packed_block *next =
            address_table_find(&image->ordinals, event->record.address);
        if (!next || !packed_are_near(ordinal, next->ordinal))
            break;
        ordinal = next->ordinal;
        lowest = MIN(lowest, ordinal);
    }
    return lowest;
}

static void put_old_block(struct packed_image *image, uint8_t *tag, const struct event *event,
                          const struct packed_block *block)
{
    struct ordinal_writer writer = ordinal_writer_of(image->packer, tag);
    if (!ordinal_put_near(&writer, block->ordinal))
        ordinal_put_far(&writer, block->ordinal, block->slot,
                        cluster_of(image, event, block->ordinal));
    image->packer->cursor = writer.cursor;
}

static void put_new_block(struct packed_image *image, uint8_t *tag, const struct record *record)
{
    uint64_t address = record->address;
    /* A block at a live block's address takes its ordinal, so that the replay replaces it too. */
    const struct packed_block *displaced = address_table_find(&image->ordinals, address);
    if (displaced) {
        struct ordinal_writer writer = ordinal_writer_of(image->packer, tag);
        ordinal_put_step(&writer, displaced->ordinal);
        image->packer->cursor = writer.cursor;
        ARRAY_EACH (resizing, &image->resizing)
            *resizing = *resizing == address ? 0 : *resizing;
    } else if (address) {
        address_table_put(&image->ordinals, {address, ++image->packer->state.ordinal,
                                             record->stack % PACKED_SIZE_SLOTS});
    } else {
        *tag |= PACKED_NOTHING;
    }
}

static void put_block(struct packed_image *image, uint8_t *tag, const struct event *event)
{
    const struct record *record = &event->record;
    uint64_t *resizing = array_at(&image->resizing, event->lane);
    bool names_old = record->kind == RECORD_FREE || record->kind == RECORD_RESIZE_BEGIN;
    struct packed_block *old =
        address_table_find(&image->ordinals, names_old                      ? record->address
                                             : record->kind == RECORD_ALLOC ? 0
                                                                            : *resizing);
    if (names_old && old)
        put_old_block(image, tag, event, old);
    else if (names_old)
        *tag |= PACKED_NOTHING;
    if (record->kind >= RECORD_RESIZE_BEGIN)
        *resizing = old && names_old ? record->address : 0;
    if (old && record->kind != RECORD_RESIZE_BEGIN && record->kind != RECORD_RESIZE_FAILED)
        address_table_remove(&image->ordinals, old);
    if (record->kind == RECORD_ALLOC || record->kind == RECORD_RESIZED)
        put_new_block(image, tag, record);
}

static void put_if_new(struct packer *packer, uint8_t *tag, uint8_t flag, uint64_t *last,
                       uint64_t value)
{
    if (value == *last)
        return;
    *tag |= flag;
    packer->cursor = varint_put(packer->cursor, *last = value);
}

static void put_event(struct packed_image *image, const struct event *event)
{
    struct packer *packer = image->packer;
    struct packed_state *state = &packer->state;
    const struct record *record = &event->record;
    uint8_t *tag = start_record(image, event);
    if (!keeps_addresses(image)) {
        put_block(image, tag, event);
    } else if (record->kind <= RECORD_RESIZED) {
        *tag |= PACKED_ADDRESS;
        packer->cursor =
            varint_put(packer->cursor, zigzag((int64_t)(record->address - state->address)));
        state->address = record->address;
    }
    if (record->kind != RECORD_ALLOC && record->kind != RECORD_RESIZED)
        return;
    put_if_new(packer, tag, PACKED_NEW_STACK, &state->stack, record->stack);
    put_if_new(packer, tag, PACKED_NEW_SIZE, &state->sizes[record->stack % PACKED_SIZE_SLOTS],
               record->size);
    if (keeps_addresses(image))
        packer->cursor = varint_put(packer->cursor, record->slack);
}

/* Writes all but the last `kept` events. */
static void write_waiting(struct packer *packer, size_t kept)
{
    if (packer->waiting.count <= kept)
        return;
    struct event *events = packer->waiting.items;
    size_t count = packer->waiting.count - kept;
    for (size_t i = 0; i < count; i++)
        put_event(packer->waiting_image, &events[i]);
    memmove(events, events + count, kept * sizeof *events);
    packer->waiting.count = kept;
}

static void put_events(void *context, const struct event *events, size_t count)
{
    struct packed_image *image = context;
    struct packer *packer = image->packer;
    if (image != packer->waiting_image)
        write_waiting(packer, 0);
    packer->waiting_image = image;
    array_append(&packer->waiting, events, count);
    write_waiting(packer, LOOKAHEAD_EVENTS);
}

static void put_note(void *context, const struct event *event, const struct note *original)
{
    struct packed_image *image = context;
    struct packer *packer = image->packer;
    struct note note = *original;
    write_waiting(packer, 0);
    if (note.size > 2 * (size_t)NOTE_BYTES_MAX) {
        packer->failed =
            fail(packer->error, "it has a note that is longer than this heapsake can pack");
        return;
    }
    /* Drop the audit: it has passed, and cannot be checked again without the usable sizes. */
    if (note.type == NOTE_AUDIT && !keeps_addresses(image))
        return;
    if (note.type == NOTE_RETAG && note.numbers[0] && !keeps_addresses(image)) {
        const struct packed_block *block = address_table_find(&image->ordinals, note.numbers[0]);
        note.numbers[0] = block ? packed_address(block->ordinal) : 1; /* no block has 1 */
    }
    start_record(image, event);
    packer->cursor = mempcpy(note_put_head(packer->cursor, &note), note.bytes, note.size);
}

static void end_image(void *context, struct image_end end)
{
    struct packed_image *image = context;
    write_waiting(image->packer, 0);
    close_entry(image->packer);
    if (end.recorded)
        put_other(image->packer, &(struct note){ENTRY_IMAGE_END,
                                                .numbers = {image->number, end.ending,
                                                            end.exit_status, end.lost, end.fate}});
    address_table_free(&image->ordinals);
    array_free(&image->resizing);
    free(image);
}

static void on_gap(void *context, const char *reason, bool events_lost)
{
    (void)events_lost;
    struct packer *packer = context;
    packer->failed = fail(packer->error, "%s", reason);
}

int pack_trace(const char *path, const struct run *run, int fd,
               void (*on_progress)(uint64_t, uint64_t), struct error *error)
{
    if (run->dropped.max_bytes)
        return fail(error, "--max-size has replaced its first events by a keyframe");
    AUTO_FREE struct packer *packer = allocate(1, sizeof *packer);
    AUTO_FREE uint8_t *bytes = allocate(TRACE_FRAME_MAX + DECODE_PADDING, 1);
    *packer = (struct packer){run, .error = error, .bytes = bytes, .cursor = bytes};
    for (size_t i = 0; i < run->processes.count; i++)
        *map_slot(&packer->process_index, image_identity(&run->processes.items[i]->facts)) = i + 1;
    pack_output_start(&packer->output, fd);

    struct merge *merge = merge_new((struct merge_consumer){
        packer, begin_image, put_events, put_note, end_image, {put_other, packer}});
    struct symbolizer *symbolizer = symbolizer_new(merge_sink(merge));
    int result = trace_read(path,
                            &(struct trace_reading){symbolizer_sink(symbolizer), on_gap, packer,
                                                    .on_progress = on_progress},
                            error);
    symbolizer_free(symbolizer);
    merge_finish(merge);

    close_entry(packer);
    int write_error = pack_output_finish(&packer->output);
    if (write_error)
        result = fail(error, "cannot write the packed trace: %s", strerror(write_error));
    array_free(&packer->waiting);
    array_free(&packer->stamps);
    map_free(&packer->process_index);
    return packer->failed ? -1 : result;
}
