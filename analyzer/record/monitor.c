#include "record/monitor.h"

#include "base/now.h"
#include "record/control.h"

/* How long past its time the shim gets to take a checkpoint itself, which needs no signal. */
#define IDLE_NS UINT64_C(200000000)

/* An interval runs from the end of one checkpoint, so that the program always gets time to run. */
static bool is_due(const struct monitor *monitor, const struct monitored_image *image,
                   const struct spool_control *control, uint64_t now)
{
    uint64_t since = MAX(image->checkpoint_time, control->facts.start_ns);
    uint64_t interval = monitor->checkpoint_interval_ns, due = control->checkpoint_due_ns;
    return (interval && now >= since + interval) || (due && now >= MAX(due, since) + IDLE_NS);
}

static void ask_for_checkpoint(const struct monitor *monitor, struct monitored_image *image,
                               const struct spool_file *file)
{
    uint64_t now = now_ns();
    if (image->asked && !control_request_pending(file)) {
        image->asked = false;
        image->checkpoint_time = now;
    }
    if (!image->asked && is_due(monitor, image, file->control, now) && control_lock(file, false)) {
        control_cancel_request(file); /* left by a `ctl` that was killed */
        image->asked = !control_request_pending(file);
        if (image->asked)
            control_request_checkpoint(file, PERIODIC_CHECKPOINT);
        control_unlock(file);
    }
    if (image->asked)
        control_send_signal(file);
}

static void put_reading(struct monitor *monitor, struct monitored_image *image,
                        const struct note *note)
{
    uint8_t bytes[RECORD_MAX + NOTE_HEAD_MAX + DECODE_PADDING];
    struct record_state state = {.stamp = image->stamp};
    uint8_t *end = record_put(bytes, &state, 0, (struct record){.kind = RECORD_NOTE});
    SINK_PUT(monitor->sink, ENTRY_SLICE,
             .numbers = {image->number, LANE_MONITOR, image->count++, 0, state.stamp},
             .bytes = bytes, .size = note_put_head(end, note) - bytes);
}

void monitor_poll(void *context, const struct spool_file *file)
{
    struct monitor *monitor = context;
    struct monitored_image *image =
        array_keyed(&monitor->images, &monitor->image_by_number, file->number);
    image->number = file->number;
    ask_for_checkpoint(monitor, image, file);
    uint64_t cpu_ns = process_cpu_ns(file->pid), rss = process_rss(file->pid);
    if (!rss)
        return;
    image->stamp = stamp_now(monitor->clock, clock_gettime);
    image->time_ns = now_ns();
    image->cpu_ns = cpu_ns;
    oom_watch_poll(&image->oom, file->pid, image->time_ns);
    if (rss != image->rss)
        put_reading(monitor, image, &(struct note){NOTE_RSS, .numbers = {image->time_ns, 0, rss}});
    image->rss = rss;
}

static void pass_on(void *context, const struct note *entry)
{
    struct monitor *monitor = context;
    const uint64_t *n = entry->numbers;
    if (entry->type == ENTRY_IMAGE_END && map_get(&monitor->image_by_number, n[END_IMAGE])) {
        uint32_t place = map_remove(&monitor->image_by_number, n[END_IMAGE]);
        struct monitored_image *image = &monitor->images.items[place - 1];
        if (image->rss && n[END_ENDING] == ENDING_NONE && !n[END_LOST])
            put_reading(monitor, image,
                        &(struct note){NOTE_LAST_SEEN,
                                       .numbers = {image->time_ns, image->cpu_ns, image->rss,
                                                   n[END_FATE] == FATE_ENDED &&
                                                       oom_watch_saw_kill(&image->oom)}});
        oom_watch_free(&image->oom);
        *image = monitor->images.items[--monitor->images.count];
        if (place <= monitor->images.count)
            *map_slot(&monitor->image_by_number, image->number) = place;
    }
    monitor->sink.put(monitor->sink.context, entry);
}

struct sink monitor_sink(struct monitor *monitor)
{
    return (struct sink){pass_on, monitor};
}

void monitor_free(struct monitor *monitor)
{
    ARRAY_EACH (image, &monitor->images)
        oom_watch_free(&image->oom);
    array_free(&monitor->images);
    map_free(&monitor->image_by_number);
}
