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

void monitor_poll(void *context, const struct spool_file *file)
{
    struct monitor *monitor = context;
    uint32_t number = file->number;
    struct monitored_image *image = array_at(&monitor->images, number);
    ask_for_checkpoint(monitor, image, file);
    uint64_t rss = process_rss(file->pid);
    if (!rss || rss == image->rss)
        return;
    image->rss = rss;

    uint8_t bytes[RECORD_MAX + NOTE_HEAD_MAX + DECODE_PADDING];
    struct record_state state = {.stamp = stamp_now(monitor->clock, clock_gettime)};
    struct note note = {NOTE_RSS, .numbers = {now_ns(), 0, rss}};
    uint8_t *end = record_put(bytes, &state, 0, (struct record){.kind = RECORD_NOTE});
    SINK_PUT(monitor->sink, ENTRY_SLICE,
             .numbers = {number, LANE_MONITOR, image->count++, 0, state.stamp}, .bytes = bytes,
             .size = note_put_head(end, &note) - bytes);
}
