#include "pack/packer.h"

#include "format/hash.h"
#include "format/packed.h"
#include "heap/address_table.h"
#include "symbolizer/symbolizer.h"
#include "trace/reader.h"
#include "trace/writer.h"

enum {
    COMPRESSION_LEVEL = 16,
    /* Room for the frame's number, and for the heads of the current entry and of one more. */
    FRAME_MARGIN = VARINT_MAX + 2 * NOTE_HEAD_MAX,
    /* A block's times are kept to about a millisecond. */
    STAMP_RESOLUTION = 1 << 21,
    ORDINALS_NEAR = 64,
    ORDINALS_FAR = 1 << 14,
};

struct packer {
    const struct run *run;
    struct map process_index;
    struct trace_writer writer;
    struct error *error;
    bool failed;
    uint64_t image_count;

    struct packed_state state;
    uint64_t image, lane;
    struct note entry; /* that is being filled */
    uint8_t *bytes, *cursor;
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
    packer->entry.size = packer->cursor - packer->bytes;
    if (packer->entry.size)
        trace_writer_put(&packer->writer, &packer->entry);
    packer->cursor = packer->bytes;
}

static void make_room(struct packer *packer, size_t size)
{
    size_t taken = packer->writer.frame.count + (packer->cursor - packer->bytes);
    if (taken + size + FRAME_MARGIN < TRACE_FRAME_MAX)
        return;
    close_entry(packer);
    trace_writer_flush(&packer->writer);
}

/* Writes an entry that is not a record, ahead of the records that are still buffered. Names only
 * have to come before their use, and this keeps the records together in large entries. */
static void put_other(void *context, const struct note *entry)
{
    struct packer *packer = context;
    if (entry->type == ENTRY_END)
        return;
    make_room(packer, entry->size);
    trace_writer_put(&packer->writer, entry);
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

static void end_image(void *context, struct image_end end)
{
    struct packed_image *image = context;
    close_entry(image->packer);
    if (end.recorded)
        put_other(image->packer, &(struct note){ENTRY_IMAGE_END,
                                                .numbers = {image->number, end.ending,
                                                            end.exit_status, end.lost, end.fate}});
    address_table_free(&image->ordinals);
    array_free(&image->resizing);
    free(image);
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
    make_room(packer, RECORD_MAX + NOTE_HEAD_MAX + 2 * (size_t)NOTE_BYTES_MAX);
    if (packer->cursor == packer->bytes) {
        *state = (struct packed_state){state->stamp, .ordinal = state->ordinal};
        packer->entry = (struct note){ENTRY_PACKED,
                                      {image->number, event->lane, state->stamp, state->ordinal},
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
    if (state->stamp != image->kept_stamp) {
        *tag |= TAG_STAMPED;
        packer->cursor =
            varint_put(packer->cursor, zigzag((int64_t)(image->kept_stamp - state->stamp)));
        state->stamp = image->kept_stamp;
    }
    return tag;
}

/* Picks the encoding that repeats most, for zstd. A young block is given by its age, and one near
 * the last by that distance. Otherwise it is a step from the last block freed of the same stack's
 * series, which repeats when a program walks a structure to free it. */
static void put_ordinal(struct packer *packer, uint8_t *tag, const struct packed_block *block,
                        bool allocates)
{
    struct packed_state *state = &packer->state;
    uint64_t ordinal = block->ordinal, *series = &state->series[block->slot];
    uint64_t age = state->ordinal - ordinal, step = zigzag((int64_t)(ordinal - state->nearby));
    bool by_age = !allocates && (age < ORDINALS_NEAR || age <= step);
    uint64_t number = by_age ? age : step;
    if (!allocates && number >= ORDINALS_FAR) {
        *tag |= PACKED_NEARBY | PACKED_IN_SERIES;
        packer->cursor = varint_put(packer->cursor, block->slot);
        number = zigzag((int64_t)(ordinal - *series));
        *series = ordinal;
    } else {
        *tag |= by_age ? PACKED_NEWEST : PACKED_NEARBY;
    }
    packer->cursor = varint_put(packer->cursor, number);
    state->nearby = ordinal;
}

static void put_new_block(struct packed_image *image, uint8_t *tag, const struct record *record)
{
    uint64_t address = record->address;
    /* A block at a live block's address takes its ordinal, so that the replay replaces it too. */
    const struct packed_block *displaced = address_table_find(&image->ordinals, address);
    if (displaced) {
        put_ordinal(image->packer, tag, displaced, true);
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
        put_ordinal(image->packer, tag, old, false);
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

static void put_events(void *context, const struct event *events, size_t count)
{
    struct packed_image *image = context;
    struct packer *packer = image->packer;
    struct packed_state *state = &packer->state;
    for (const struct event *event = events; event < events + count; event++) {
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
            continue;
        put_if_new(packer, tag, PACKED_NEW_STACK, &state->stack, record->stack);
        put_if_new(packer, tag, PACKED_NEW_SIZE, &state->sizes[record->stack % PACKED_SIZE_SLOTS],
                   record->size);
        if (keeps_addresses(image))
            packer->cursor = varint_put(packer->cursor, record->slack);
    }
}

static void put_note(void *context, const struct event *event, const struct note *original)
{
    struct packed_image *image = context;
    struct packer *packer = image->packer;
    struct note note = *original;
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
    trace_writer_start(&packer->writer, fd, COMPRESSION_LEVEL);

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
    trace_writer_put(&packer->writer, &(struct note){.type = ENTRY_END});
    if (!trace_writer_flush(&packer->writer))
        result = fail(error, "cannot write the packed trace: %s", strerror(packer->writer.error));
    trace_writer_free(&packer->writer);
    map_free(&packer->process_index);
    return packer->failed ? -1 : result;
}
