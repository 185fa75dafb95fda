#include "record/proc.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/text_file.h"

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

/* "PID (NAME) STATE" and seven more fields come before the faults of its children. */
uint64_t proc_child_faults(pid_t pid, char name[PROC_NAME_BYTES])
{
    AUTO_FREE char *path = format_string("/proc/%d/stat", pid);
    char text[256] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char *start = strchr(text, '('), *rest = strrchr(text, ')'), *field = rest;
    for (int i = 0; field && i < 9; i++)
        field = strchr(field + 1, ' ');
    if (!start || !field)
        return 0;
    snprintf(name, PROC_NAME_BYTES, "%.*s", (int)(rest - start - 1), start + 1);
    return strtoull(field, NULL, 10);
}

bool proc_has_had_children(pid_t pid)
{
    CLEANUP(tid_list_free) tid_list threads = proc_threads(pid);
    ARRAY_EACH (tid, &threads) {
        AUTO_FREE char *path = format_string("/proc/%d/task/%d/children", pid, *tid);
        AUTO_FREE char *children = find_line(path, " ");
        if (children)
            return true;
    }
    return proc_child_faults(pid, (char[PROC_NAME_BYTES]){0});
}
