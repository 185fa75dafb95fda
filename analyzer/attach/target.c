#include "attach/target.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/text_file.h"
#include "record/proc.h"

#define YAMA_SETTING "/proc/sys/kernel/yama/ptrace_scope"

enum {
    SPARE_DESCRIPTORS_MIN = 16
};

char *target_path(const struct target *target, const char *name)
{
    return format_string("/proc/%d/%s", target->tid, name);
}

int target_refuse(const struct target *target, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = vformat_string(format, arguments);
    va_end(arguments);
    return fail(error, "cannot attach to %s: %s", target->label, reason);
}

static char *label_of(pid_t pid)
{
    AUTO_FREE char *name = proc_status_text(pid, pid, "Name");
    return format_string("%s (pid %d)", name ?: "a process", pid);
}

static int refuse_if_debugged(const struct target *target, struct error *error)
{
    CLEANUP(tid_list_free) tid_list threads = proc_threads(target->pid);
    ARRAY_EACH (tid, &threads) {
        pid_t tracer = (pid_t)proc_status_number(target->pid, *tid, "TracerPid", 10);
        AUTO_FREE char *debugger = tracer ? label_of(tracer) : NULL;
        if (debugger)
            return target_refuse(target, error,
                                 "a debugger is already there, %s: detach that first", debugger);
    }
    return 0;
}

int target_explain_denial(const struct target *target, struct error *error)
{
    bool privileged = proc_status_number(getpid(), getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1;
    uid_t user = proc_status_number(target->pid, target->tid, "Uid", 10);
    AUTO_FREE char *setting = find_line(YAMA_SETTING, ""), *maps = target_path(target, "maps");
    long yama = setting ? strtol(setting, NULL, 10) : 0;
    struct stat status;
    if (refuse_if_debugged(target, error) < 0)
        return -1;
    if (yama == 3)
        return target_refuse(target, error,
                             "Yama forbids all attaching until the next boot (ptrace_scope is 3): "
                             "start the program under `heapsake record`");
    if (!privileged && user != getuid()) {
        const struct passwd *entry = getpwuid(user);
        AUTO_FREE char *name = entry ? format_string("%s", entry->pw_name)
                                     : format_string("uid %" PRIuMAX, (uintmax_t)user);
        return target_refuse(target, error,
                             "it belongs to another user, %s: run heapsake with sudo, or in a "
                             "container with the capability SYS_PTRACE",
                             name);
    }
    if (!privileged && stat(maps, &status) == 0 && status.st_uid != user)
        return target_refuse(target, error,
                             "it has changed its user or made itself undumpable, so only root may "
                             "trace it: run heapsake with sudo");
    if (!privileged && yama)
        return target_refuse(target, error,
                             "Yama forbids it (ptrace_scope is %ld): run heapsake with sudo, or "
                             "allow it with `sudo sysctl kernel.yama.ptrace_scope=0`",
                             yama);
    return target_refuse(target, error,
                         "a sandbox around heapsake itself forbids ptrace: run it as root outside "
                         "the container, or give that the capability SYS_PTRACE");
}

static void forget_mappings(struct target *target)
{
    ARRAY_EACH (mapping, &target->mappings)
        free(mapping->path);
    array_free(&target->mappings);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static void add_mapping(struct target *target, char *line)
{
    struct target_mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.executable = line[3] == 'x';
    mapping.offset = strtoull(line + sizeof " rwxp", &line, 16);
    mapping.inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    line[strcspn(line, "\n")] = '\0';
    mapping.path = format_string("%s", text_trim(line));
    array_push(&target->mappings, mapping);
}

bool target_refresh(struct target *target)
{
    CLEANUP(tid_list_free) tid_list threads = proc_threads(target->pid);
    target->tid = threads.count ? threads.items[0] : target->pid;
    forget_mappings(target);
    AUTO_FREE char *path = target_path(target, "maps"), *line = NULL;
    FILE *file = fopen(path, "re");
    for (size_t capacity; file && getline(&line, &capacity, file) > 0;)
        add_mapping(target, line);
    if (file)
        fclose(file);
    return threads.count;
}

bool target_is_stopped(const struct target *target)
{
    AUTO_FREE char *state = proc_status_text(target->pid, target->tid, "State");
    return state && *state == 'T';
}

/* The loader and the shim each open one or two for a moment, which the program must not miss. */
static bool lacks_descriptors(const struct target *target)
{
    AUTO_FREE char *limits = target_path(target, "limits"), *path = target_path(target, "fd");
    AUTO_FREE char *line = find_line(limits, "Max open files");
    long spare = line ? strtol(line + strlen("Max open files"), NULL, 10) : 0;
    DIR *folder = spare ? opendir(path) : NULL;
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        spare -= *entry->d_name != '.';
    closedir(folder);
    return spare < SPARE_DESCRIPTORS_MIN;
}

int target_open(struct target *target, pid_t pid, struct error *error)
{
    pid = (pid_t)proc_status_number(pid, pid, "Tgid", 10) ?: pid;
    *target = (struct target){pid, pid, .label = label_of(pid)};
    if (!target_refresh(target))
        return fail(error, "no process with pid %d is running", pid);
    if (!proc_status_number(pid, target->tid, "VmSize", 10))
        return target_refuse(target, error, "it is a thread of the kernel, and has no heap");
    if (pid == getpid())
        return target_refuse(target, error, "that is this command itself");
    if (!target->mappings.count ||
        (!target_read(target, target->mappings.items[0].start, &(char){0}, 1) && errno != EFAULT))
        return target_explain_denial(target, error);
    if (refuse_if_debugged(target, error) < 0)
        return -1;
    if (lacks_descriptors(target))
        return target_refuse(target, error,
                             "it has fewer than %d descriptors to spare: raise its limit with "
                             "`prlimit --pid %d --nofile=N`",
                             SPARE_DESCRIPTORS_MIN, pid);
    return target_is_stopped(target)
               ? target_refuse(target, error, "it is stopped: let it go on with `kill -CONT %d`",
                               pid)
               : 0;
}

void target_close(struct target *target)
{
    forget_mappings(target);
    free(target->label);
}

uint64_t target_auxiliary(const struct target *target, uint64_t type)
{
    AUTO_FREE char *path = target_path(target, "auxv");
    FILE *file = fopen(path, "re");
    uint64_t entry[2], value = 0;
    while (file && fread(entry, sizeof entry, 1, file))
        value = entry[0] == type ? entry[1] : value;
    if (file)
        fclose(file);
    return value;
}

const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address)
{
    const struct target_mapping *mapping = array_last_at_most(&target->mappings, start, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv(target->tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}
