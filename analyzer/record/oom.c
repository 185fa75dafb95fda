#include "record/oom.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/text_file.h"

/* The shorter it is, the less likely that a kill of some other process is taken for this one's. */
#define INTERVAL_NS UINT64_C(50000000)

#define KILLS_KEY "oom_kill "

/* A machine that has both versions of cgroups keeps the memory controller in the first. */
static const struct hierarchy {
    const char *member; /* in /proc/PID/cgroup, before the path */
    const char *type, *option, *counter;
} hierarchies[] = {{":memory:", " - cgroup ", "memory", "memory.oom_control"},
                   {"0::", " - cgroup2 ", "", "memory.events"}};

static int64_t read_kills(const char *path)
{
    AUTO_FREE char *line = path ? find_line(path, KILLS_KEY) : NULL;
    return line && starts_with(line, KILLS_KEY) ? strtoll(line + strlen(KILLS_KEY), NULL, 10) : -1;
}

/* The count of the cgroup itself or, if that has no memory controller, of the nearest that does.
 * A mount may show only a part of the hierarchy, from its `root` down, as in a container. */
static char *counter_under(const char *mount, const char *root, const char *cgroup,
                           const char *name)
{
    root = strcmp(root, "/") ? root : "";
    if (!starts_with(cgroup, root))
        return NULL;
    AUTO_FREE char *folder = format_string("%s", cgroup + strlen(root));
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        char *path = format_string("%s%s/%s", mount, folder, name);
        if (read_kills(path) >= 0)
            return path;
        free(path);
    }
    return NULL;
}

static char *find_counter(const struct hierarchy *hierarchy, const char *cgroup)
{
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    AUTO_FREE char *line = NULL;
    char *counter = NULL;
    for (size_t size = 0; mounts && !counter && getline(&line, &size, mounts) > 0;) {
        const char *type = strstr(line, hierarchy->type);
        AUTO_FREE char *root = NULL, *mount = NULL;
        if (type && strstr(type, hierarchy->option) &&
            sscanf(line, "%*s %*s %*s %ms %ms", &root, &mount) == 2)
            counter = counter_under(mount, root, cgroup, hierarchy->counter);
    }
    if (mounts)
        fclose(mounts);
    return counter;
}

/* Returns whether the process is in another cgroup than at the last call. */
static bool follow_cgroup(struct oom_watch *watch, uint32_t pid)
{
    AUTO_FREE char *path = format_string("/proc/%u/cgroup", pid);
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        AUTO_FREE char *line = find_line(path, hierarchies[i].member);
        if (!line)
            continue;
        line[strcspn(line, "\n")] = '\0';
        if (watch->membership && strcmp(line, watch->membership) == 0)
            return false;
        oom_watch_free(watch);
        watch->membership = format_string("%s", line);
        watch->counter = find_counter(&hierarchies[i], strchr(line, '/') ?: "");
        return true;
    }
    return false;
}

/* The machine's is long to read, so all the processes of one poll share a reading. */
static int64_t machine_kills(uint64_t now)
{
    static uint64_t read_at;
    static int64_t kills;
    if (!read_at || now - read_at >= INTERVAL_NS / 5) {
        kills = read_kills("/proc/vmstat");
        read_at = now;
    }
    return kills;
}

void oom_watch_poll(struct oom_watch *watch, uint32_t pid, uint64_t now)
{
    if (watch->read_at && now - watch->read_at < INTERVAL_NS)
        return;
    bool starts = follow_cgroup(watch, pid) || !watch->read_at;
    struct oom_counts counts = {read_kills(watch->counter), machine_kills(now)};
    watch->older = starts ? counts : watch->newer;
    watch->newer = counts;
    watch->read_at = now;
}

/* A service's manager removes its cgroup as soon as that is empty. */
bool oom_watch_saw_kill(const struct oom_watch *watch)
{
    int64_t of_cgroup = watch->older.of_cgroup < 0 ? -1 : read_kills(watch->counter);
    if (of_cgroup >= 0)
        return of_cgroup > watch->older.of_cgroup;
    return watch->read_at && watch->older.of_machine >= 0 &&
           read_kills("/proc/vmstat") > watch->older.of_machine;
}

void oom_watch_free(struct oom_watch *watch)
{
    free(watch->membership);
    free(watch->counter);
    *watch = (struct oom_watch){0};
}
