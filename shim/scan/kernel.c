#include "scan/kernel.h"

#include <string.h>

#include "base/proc.h"
#include "base/text.h"

#define DESCRIPTORS "/proc/thread-self/fdinfo/"

/* "tfd: 5 events: 19 data: 55d0c0ffee00 ..." */
static bool take_watched(const char *line, void *visit)
{
    const char *data = text_skip(&line, "tfd:") ? strstr(line, " data:") : NULL;
    if (data && text_skip(&data, " data:"))
        ((kernel_pointer_callback *)visit)(KERNEL_EPOLL, text_get_number(&data, 16));
    return true;
}

/* "signal: 14/000055d0c0ffee00" */
static bool take_timer(const char *line, void *visit)
{
    const char *value = text_skip(&line, "signal:") ? strchr(line, '/') : NULL;
    if (value && text_skip(&value, "/"))
        ((kernel_pointer_callback *)visit)(KERNEL_TIMER, text_get_number(&value, 16));
    return true;
}

void kernel_each_pointer(unsigned descriptor_slots, kernel_pointer_callback *visit)
{
    char path[sizeof DESCRIPTORS "4294967295"] = DESCRIPTORS;
    for (unsigned descriptor = 0; descriptor < descriptor_slots; descriptor++) {
        text_put_number(path + strlen(DESCRIPTORS), descriptor, 10);
        proc_each_line(path, take_watched, visit);
    }
    proc_each_line("/proc/self/timers", take_timer, visit);
}
