#include "record/proc.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

char *proc_status_text(pid_t pid, pid_t tid, const char *key)
{
    AUTO_FREE char *path = format_string("/proc/%d/task/%d/status", pid, tid), *line = NULL;
    FILE *file = fopen(path, "re");
    char *value = NULL;
    size_t length = strlen(key), capacity;
    while (file && !value && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (starts_with(line, key) && line[length] == ':')
            value = format_string("%s", text_trim(line + length + 1));
    }
    if (file)
        fclose(file);
    return value;
}

uint64_t proc_status_number(pid_t pid, pid_t tid, const char *key, int base)
{
    AUTO_FREE char *text = proc_status_text(pid, tid, key);
    return text ? strtoull(text, NULL, base) : 0;
}

bool proc_shares_namespace(pid_t pid, const char *kind)
{
    AUTO_FREE char *own = format_string("/proc/self/ns/%s", kind);
    AUTO_FREE char *other = format_string("/proc/%d/ns/%s", pid, kind);
    struct stat first, second;
    return stat(own, &first) != 0 || stat(other, &second) != 0 || first.st_ino == second.st_ino;
}

tid_list proc_threads(pid_t pid)
{
    AUTO_FREE char *path = format_string("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    tid_list threads = {0};
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        AUTO_FREE char *state = tid ? proc_status_text(pid, tid, "State") : NULL;
        if (state && !strchr("ZX", *state))
            array_push(&threads, tid);
    }
    if (folder)
        closedir(folder);
    return threads;
}
