/* Evidence that the OOM killer ended a process. The kernel tells a victim's parent only "signal 9",
 * but it counts its kills, for each memory cgroup and for the machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each is -1 if it could not be read. */
struct oom_counts {
    int64_t of_cgroup, of_machine;
};

/* A zeroed one has not yet read anything. */
struct oom_watch {
    char *membership; /* the process's line in /proc/PID/cgroup, or null */
    char *counter;    /* the file with that cgroup's count, or null */
    uint64_t read_at;
    /* A kill is counted just before its victim dies, so the newer counts may already include it. */
    struct oom_counts older, newer;
};

/* Call it often, for as long as the process has its memory. */
void oom_watch_poll(struct oom_watch *watch, uint32_t pid, uint64_t now);

/* Once the process has died: whether a kill was counted in its last moments. */
bool oom_watch_saw_kill(const struct oom_watch *watch);

void oom_watch_free(struct oom_watch *watch);
