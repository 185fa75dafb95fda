#include "base/proc.h"

#include <dirent.h>
#include <string.h>

#include "base/text.h"

size_t proc_read(const char *path, char *text, size_t size)
{
    long length = 0;
    int fd = sys_open(path, O_RDONLY);
    if (fd >= 0) {
        length = SYS(SYS_read, fd, text, size - 1);
        SYS(SYS_close, fd);
    }
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return length;
}

size_t proc_read_task(int tid, const char *file, char *text, size_t size)
{
    char path[64];
    stpcpy(stpcpy(text_put_number(stpcpy(path, "/proc/self/task/"), tid, 10), "/"), file);
    return proc_read(path, text, size);
}

const char *proc_field(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

int proc_each_task(void (*visit)(int tid, void *context), void *context)
{
    int fd = sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    _Alignas(struct dirent64) char buffer[512] = "";
    long size;
    while ((size = SYS(SYS_getdents64, fd, buffer, sizeof buffer)) > 0) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
            const char *name = buffer + offset + offsetof(struct dirent64, d_name);
            int tid = (int)text_get_number(&name, 10);
            if (tid)
                visit(tid, context);
            offset += entry->d_reclen;
        }
    }
    SYS(SYS_close, fd);
    return (int)size;
}

uint64_t proc_rss(void)
{
    char text[64];
    const char *cursor = text;
    proc_read("/proc/thread-self/statm", text, sizeof text);
    text_get_number(&cursor, 10);
    return text_get_number(&cursor, 10) * page_bytes();
}

/* Not getrusage, whose figure survives exec and so includes the launcher's. */
uint64_t proc_peak_rss(void)
{
    char text[1024];
    proc_read("/proc/thread-self/status", text, sizeof text);
    const char *field = proc_field(text, "\nVmHWM:");
    return text_get_number(&field, 10) << 10;
}

uint64_t proc_child_faults(void)
{
    enum {
        FIELDS_AFTER_NAME = 9
    };
    char text[256];
    proc_read("/proc/thread-self/stat", text, sizeof text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    return field ? text_get_number(&field, 10) : 0;
}

struct lines {
    int fd, error;
    char *buffer, *next, *end;
    size_t capacity;
};

/* The next line, without its newline. One that does not fit the buffer comes in parts. */
static char *next_line(struct lines *lines)
{
    for (;;) {
        char *line = lines->next, *newline = memchr(line, '\n', lines->end - line);
        size_t kept = lines->end - line;
        if (newline || kept == lines->capacity - 1) {
            lines->next = newline ? newline + 1 : lines->end;
            *(newline ? newline : lines->end) = '\0';
            return line;
        }
        lines->next = memmove(lines->buffer, line, kept);
        long size = SYS(SYS_read, lines->fd, lines->buffer + kept, lines->capacity - 1 - kept);
        if (size <= 0) {
            lines->error = (int)size;
            return NULL;
        }
        lines->end = lines->buffer + kept + size;
    }
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". The path is copied, as more lines follow. */
static bool parse_vma(const char *line, struct vma *vma, char *path, size_t path_size)
{
    struct span span = {.start = text_get_number(&line, 16)};
    if (*line++ != '-')
        return false;
    span.end = text_get_number(&line, 16);
    if (strlen(line) < sizeof " rwxp 0 0:0 0" - 1)
        return false;
    *vma = (struct vma){span, .readable = line[1] == 'r', .writable = line[2] == 'w',
                        .shared = line[4] == 's', .path = path};
    line += sizeof " rwxp" - 1;
    text_get_number(&line, 16);
    line = strchrnul(line + 1, ' ');
    vma->anonymous = text_get_number(&line, 10) == 0 && !vma->shared;
    line += strspn(line, " ");
    *(char *)mempcpy(path, line, strnlen(line, path_size - 1)) = '\0';
    return true;
}

static bool counts_pages(const char *line)
{
    static const char *const keys[] = {"Rss:", "Swap:", "Private_Hugetlb:", "Shared_Hugetlb:"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = line + strlen(keys[i]);
        if (strncmp(line, keys[i], value - line) == 0)
            return text_get_number(&value, 10) != 0;
    }
    return false;
}

int proc_each_vma(char buffer[PROC_BUFFER_BYTES], bool residency,
                  bool (*visit)(const struct vma *, void *context), void *context)
{
    enum {
        HALF = PROC_BUFFER_BYTES / 2
    };
    struct lines lines = {.buffer = buffer, .next = buffer, .end = buffer, .capacity = HALF};
    lines.fd = sys_open(residency ? "/proc/thread-self/smaps" : "/proc/thread-self/maps", O_RDONLY);
    if (lines.fd < 0)
        return lines.fd;

    struct vma vma = {0};
    bool more = true;
    for (const char *line; more && (line = next_line(&lines));) {
        if (parse_vma(line, &vma, buffer + HALF, HALF)) {
            vma.untouched = residency;
            more = residency || visit(&vma, context);
        } else if (counts_pages(line)) {
            vma.untouched = false;
        } else if (strncmp(line, "VmFlags:", 8) == 0) { /* the last line of each */
            more = visit(&vma, context);
        }
    }
    SYS(SYS_close, lines.fd);
    return lines.error;
}
