/* Events that are dealt out to lanes, cut into slices and written to a file come back through the
 * reader and the merge in their first order. */
#include <sys/mman.h>
#include <unistd.h>

#include "trace/merge.h"
#include "trace/reader.h"
#include "trace/writer.h"
#include "unit.h"

enum {
    IMAGES = 3,
    LANES = 4 * IMAGES,
    EVENTS = 20000,
    FIRST_PID = 100,
    FUTURE_TYPE = 999
};

struct source_lane {
    struct record_state state;
    uint64_t sequence, offset, base_stamp;
    ARRAY(uint8_t) unsent;
};

static struct trace_writer writer;
static struct source_lane lanes[LANES];
static uint64_t seed;

static struct {
    struct event event; /* a note has its number as the size */
    uint32_t pid;
} written[EVENTS];

static struct {
    uint32_t pids[IMAGES];
    size_t events, images, endings, future_entries, gaps;
} seen;

#define PUT(...) trace_writer_put(&writer, &(struct note){__VA_ARGS__})

static bool one_in(uint64_t count)
{
    return unit_random(&seed) % count == 0;
}

static void send_slice(size_t index)
{
    struct source_lane *lane = &lanes[index];
    if (!lane->unsent.count)
        return;
    /* A spool that is read after a killed `record` repeats what the file has. */
    for (int copies = 1 + one_in(10); copies--;)
        PUT(ENTRY_SLICE,
            .numbers = {1 + index % IMAGES, 1 + index, lane->sequence, lane->offset,
                        lane->offset ? 0 : lane->base_stamp},
            .bytes = lane->unsent.items, .size = lane->unsent.count);
    lane->offset += lane->unsent.count;
    lane->unsent.count = 0;
    if (one_in(3)) {
        lane->sequence++;
        lane->offset = 0;
        lane->base_stamp = lane->state.stamp;
        lane->state = (struct record_state){.stamp = lane->base_stamp};
    }
}

static void send_all(void)
{
    for (size_t lane = 0; lane < LANES; lane++)
        send_slice(lane);
}

static void write_event(size_t number, size_t lane, uint64_t stamp)
{
    struct record record = {one_in(20) ? RECORD_NOTE : RECORD_ALLOC, unit_random_number(&seed),
                            .size = number, .stack = unit_random(&seed) % 3};
    uint8_t bytes[RECORD_MAX + NOTE_HEAD_MAX];
    uint8_t *end = record_put(bytes, &lanes[lane].state, stamp, record);
    if (record.kind == RECORD_NOTE)
        end = note_put_head(end, &(struct note){FUTURE_TYPE, .numbers = {number}});
    array_append(&lanes[lane].unsent, bytes, end - bytes);
    written[number].event = (struct event){record, .stamp = lanes[lane].state.stamp};
    written[number].pid = FIRST_PID + lane % IMAGES;
}

/* Returns how many entries of an unknown type it wrote. */
static size_t write_trace(int fd)
{
    size_t future_entries = 0;
    trace_writer_start(&writer, fd, 1);
    for (uint64_t image = 0; image < IMAGES; image++)
        PUT(ENTRY_IMAGE, .numbers = {1 + image, FIRST_PID + image, 1, 1 + image});
    for (uint64_t number = 0, stamp = IMAGES, lane = 0; number < EVENTS; number++) {
        /* A lane that writes alone may go without stamps. */
        uint64_t previous = lane;
        lane = one_in(3) ? unit_random(&seed) % LANES : lane;
        stamp += 1 + unit_random_number(&seed) % 100000;
        write_event(number, lane, number && lane == previous && one_in(2) ? 0 : stamp);
        if (one_in(30))
            send_slice(unit_random(&seed) % LANES);
        if (one_in(500)) {
            send_all();
            PUT(ENTRY_WATERMARK, .numbers = {stamp - unit_random(&seed) % stamp / 8});
        }
        if (one_in(300)) {
            PUT(FUTURE_TYPE, .numbers = {1, 2, 3}, .bytes = "new", .size = 3);
            future_entries++;
        }
        if (one_in(1000))
            ck_assert(trace_writer_flush(&writer));
    }
    send_all();
    for (uint64_t image = 0; image < IMAGES; image++)
        PUT(ENTRY_IMAGE_END, .numbers = {1 + image, ENDING_EXIT, FIRST_PID + image});
    PUT(.type = ENTRY_END);
    ck_assert(trace_writer_flush(&writer));
    trace_writer_free(&writer);
    for (size_t lane = 0; lane < LANES; lane++)
        array_free(&lanes[lane].unsent);
    return future_entries;
}

static void *on_begin(void *context, const struct image_facts *facts)
{
    (void)context;
    ck_assert_uint_lt(seen.images, IMAGES);
    seen.pids[seen.images] = facts->pid;
    return &seen.pids[seen.images++];
}

static const struct record *expect_next(const uint32_t *pid, const struct event *event,
                                        uint64_t number)
{
    ck_assert_uint_eq(number, seen.events++);
    const struct event *expected = &written[number].event;
    ck_assert(*pid == written[number].pid && event->stamp == expected->stamp &&
              event->record.kind == expected->record.kind);
    return &expected->record;
}

static void on_events(void *image, const struct event *events, size_t count)
{
    for (const struct event *event = events; event < events + count; event++) {
        const struct record *expected = expect_next(image, event, event->record.size);
        ck_assert(event->record.address == expected->address &&
                  event->record.stack == expected->stack);
    }
}

static void on_note(void *image, const struct event *event, const struct note *note)
{
    ck_assert_uint_eq(note->type, FUTURE_TYPE);
    expect_next(image, event, note->numbers[0]);
}

static void on_end(void *image, struct image_end end)
{
    ck_assert(end.recorded && end.ending == ENDING_EXIT && end.fate == FATE_ENDED);
    ck_assert_int_eq(end.exit_status, *(uint32_t *)image);
    seen.endings++;
}

static void on_other(void *context, const struct note *entry)
{
    (void)context;
    seen.future_entries += entry->type == FUTURE_TYPE;
}

static void on_gap(void *context, const char *reason, bool events_lost)
{
    (void)context, (void)reason, (void)events_lost;
    seen.gaps++;
}

START_TEST(events_come_back_in_order)
{
    seed = _i;
    memset(lanes, 0, sizeof lanes);
    memset(&seen, 0, sizeof seen);
    int fd = memfd_create("trace", 0);
    size_t future_entries = write_trace(fd);

    struct merge *merge = merge_new(
        (struct merge_consumer){NULL, on_begin, on_events, on_note, on_end, {.put = on_other}});
    AUTO_FREE char *path = format_string("/proc/self/fd/%d", fd);
    ck_assert_int_eq(trace_read(path, &(struct trace_reading){merge_sink(merge), .on_gap = on_gap},
                                &(struct error){0}),
                     0);
    /* Watermarks let most of it through before the end, which is what keeps memory flat. */
    ck_assert_uint_gt(seen.events, EVENTS / 2);
    merge_finish(merge);
    close(fd);
    ck_assert_uint_eq(seen.events, EVENTS);
    ck_assert_uint_eq(seen.endings, IMAGES);
    ck_assert_uint_eq(seen.future_entries, future_entries);
    ck_assert_uint_eq(seen.gaps, 0);
}

SUITE(trace)
{
    tcase_add_loop_test(tests, events_come_back_in_order, 0, 3);
}
