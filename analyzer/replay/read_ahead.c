/* Reads, decodes and merges a trace on a second thread. Each call that the merge makes of its
 * consumer becomes a message, and the replay's thread makes the same calls in the same order. */
#include <stdatomic.h>

#include "base/relay.h"
#include "replay/image.h"

enum message_kind {
    MESSAGE_BEGIN,
    MESSAGE_EVENTS,
    MESSAGE_NOTE,
    MESSAGE_END,
    MESSAGE_ENTRY
};

enum {
    ITEM_BYTES = 64,
    /* A larger note or entry is not copied. The reader waits until it has been replayed. */
    COPIED_BYTES_MAX = RELAY_BATCH_ITEMS * ITEM_BYTES / 4
};

struct message {
    enum message_kind kind;
    uint32_t items; /* of the relay, with those of `rest` */
    void *image;
    union {
        const struct image_facts *facts;
        size_t event_count;
        struct image_end end;
        struct {
            struct event event;
            struct note note;
        };
    };
    struct event rest[]; /* the events, or the note's bytes */
};

struct read_ahead {
    struct relay relay;
    struct replay *replay;
    struct merge_consumer consumer;
    const char *path;
    const struct trace_reading *reading;
    struct error *error;
    int result;
    void *begun;                /* the image that a MESSAGE_BEGIN made */
    enum limit passed;          /* by the replay */
    _Atomic enum limit refusal; /* the same, for the reader to see */
};

static void replay_message(struct read_ahead *ahead, const struct message *message)
{
    const struct merge_consumer *consumer = &ahead->consumer;
    if (message->kind == MESSAGE_BEGIN)
        ahead->begun = consumer->begin(consumer->context, message->facts);
    else if (message->kind == MESSAGE_END)
        consumer->end(message->image, message->end);
    else if (ahead->passed)
        return;
    else if (message->kind == MESSAGE_EVENTS)
        consumer->events(message->image, message->rest, message->event_count);
    else if (message->kind == MESSAGE_NOTE)
        consumer->note(message->image, &message->event, &message->note);
    else
        consumer->others.put(consumer->others.context, &message->note);
}

static void replay_messages(void *context, const void *items, size_t count)
{
    struct read_ahead *ahead = context;
    for (const char *at = items, *end = at + count * ITEM_BYTES; at < end;) {
        const struct message *message = (const struct message *)at;
        replay_message(ahead, message);
        at += (size_t)message->items * ITEM_BYTES;
    }
    if (ahead->passed)
        atomic_store(&ahead->refusal, ahead->passed);
}

/* All that follows runs on the reader's thread. */

static struct message *new_message(struct read_ahead *ahead, enum message_kind kind, void *image,
                                   size_t rest_bytes)
{
    enum limit refusal = atomic_load(&ahead->refusal);
    if (refusal)
        *merge_limit(ahead->replay->merge) = refusal;
    size_t items = howmany(sizeof(struct message) + rest_bytes, ITEM_BYTES);
    assert(items <= RELAY_BATCH_ITEMS);
    struct message *message = relay_room(&ahead->relay, items);
    message->kind = kind;
    message->items = items;
    message->image = image;
    return message;
}

static struct read_ahead *reader_of(const struct image *image)
{
    return image->replay->read_ahead;
}

static void *send_begin(void *context, const struct image_facts *facts)
{
    struct read_ahead *ahead = context;
    new_message(ahead, MESSAGE_BEGIN, NULL, 0)->facts = facts;
    relay_drain(&ahead->relay);
    return ahead->begun;
}

static void send_events(void *image, const struct event *events, size_t count)
{
    struct message *message =
        new_message(reader_of(image), MESSAGE_EVENTS, image, count * sizeof *events);
    message->event_count = count;
    memcpy(message->rest, events, count * sizeof *events);
}

/* A note's padding goes with it, since the last number of a damaged one may end there. */
static void send_note(void *image, const struct event *event, const struct note *note)
{
    struct read_ahead *ahead = reader_of(image);
    size_t copied = note->size > COPIED_BYTES_MAX ? 0 : note->size + DECODE_PADDING;
    struct message *message = new_message(ahead, MESSAGE_NOTE, image, copied);
    message->event = *event;
    message->note = *note;
    if (copied)
        message->note.bytes = memcpy(message->rest, note->bytes, copied);
    else
        relay_drain(&ahead->relay);
}

static void send_end(void *image, struct image_end end)
{
    new_message(reader_of(image), MESSAGE_END, image, 0)->end = end;
}

static void send_entry(void *context, const struct note *entry)
{
    struct read_ahead *ahead = context;
    /* Replaying a keyframe changes the merge, and its slices need their padding. */
    bool waits = entry->size > COPIED_BYTES_MAX || entry->type == ENTRY_KEYFRAME ||
                 entry->type == ENTRY_RESUME || entry->type == ENTRY_SLICE;
    size_t copied = waits ? 0 : entry->size;
    struct message *message = new_message(ahead, MESSAGE_ENTRY, NULL, copied + DECODE_PADDING);
    message->note = *entry;
    if (copied) {
        memset(mempcpy(message->rest, entry->bytes, copied), 0, DECODE_PADDING);
        message->note.bytes = message->rest;
    } else if (waits) {
        relay_drain(&ahead->relay);
    } else {
        message->note.bytes = memset(message->rest, 0, DECODE_PADDING);
    }
}

static void on_gap(void *context, const char *reason, bool events_lost)
{
    struct read_ahead *ahead = context;
    relay_drain(&ahead->relay);
    ahead->reading->on_gap(ahead->reading->context, reason, events_lost);
}

static void read_all(void *context)
{
    struct read_ahead *ahead = context;
    struct trace_reading reading = *ahead->reading;
    reading.on_gap = on_gap;
    reading.context = ahead;
    ahead->result = trace_read(ahead->path, &reading, ahead->error);
}

int read_ahead(struct replay *replay, const char *path, const struct trace_reading *reading,
               struct error *error)
{
    assert(!reading->following && !reading->stops_at);
    struct read_ahead ahead = {{ITEM_BYTES, replay_messages, .context = &ahead},
                               replay,
                               .path = path,
                               .reading = reading,
                               .error = error};
    ahead.consumer = merge_redirect(
        replay->merge, (struct merge_consumer){&ahead, send_begin, send_events, send_note, send_end,
                                               .others = {send_entry, &ahead}});
    replay->read_ahead = &ahead;
    replay->passed = &ahead.passed;
    bool has_read = relay_from(&ahead.relay, read_all);
    replay->read_ahead = NULL;
    replay->passed = merge_limit(replay->merge);
    /* The reader was further on, so a limit that it found comes second. */
    *replay->passed = ahead.passed ?: *replay->passed;
    merge_redirect(replay->merge, ahead.consumer);
    return has_read ? ahead.result : trace_read(path, reading, error);
}
