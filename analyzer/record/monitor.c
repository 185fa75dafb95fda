#include "record/monitor.h"

#include <dirent.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text_file.h"
#include "record/control.h"

static uint64_t read_rss(const char *path)
{
    AUTO_FREE char *line = find_line(path, " ");
    const char *resident = line ? strchr(line, ' ') : NULL;
    return resident ? strtoull(resident, NULL, 10) * getpagesize() : 0;
}

/* The process's own entry is empty once its first thread has ended. */
uint64_t process_rss(uint32_t pid)
{
    AUTO_FREE char *own = format_string("/proc/%u/statm", pid);
    AUTO_FREE char *threads = format_string("/proc/%u/task", pid);
    uint64_t rss = read_rss(own);
    DIR *folder = rss ? NULL : opendir(threads);
    for (const struct dirent *entry; folder && !rss && (entry = readdir(folder));) {
        AUTO_FREE char *path = format_string("%s/%s/statm", threads, entry->d_name);
        rss = read_rss(path);
    }
    if (folder)
        closedir(folder);
    return rss;
}

/* The interval runs from the end of one checkpoint, so that the program always gets time to run. */
static void ask_for_checkpoint(const struct monitor *monitor, struct monitored_image *image,
                               const struct spool_file *file)
{
    uint64_t now = now_ns();
    if (image->asked && !control_request_pending(file)) {
        image->asked = false;
        image->checkpoint_time = now;
    }
    uint64_t since = MAX(image->checkpoint_time, file->control->facts.start_ns);
    if (!image->asked && now >= since + monitor->checkpoint_interval_ns &&
        control_lock(file, false)) {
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
    if (monitor->checkpoint_interval_ns)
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
             .numbers = {number, LANE_OBSERVER, image->count++, 0, state.stamp}, .bytes = bytes,
             .size = note_put_head(end, &note) - bytes);
}
