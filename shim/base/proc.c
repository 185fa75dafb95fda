#include "base/proc.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#include "base/text.h"

enum {
    TASK_PATH_BYTES = 64
};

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

static void name_task_file(char path[TASK_PATH_BYTES], int tid, const char *file)
{
    char *end = tid ? text_put_number(stpcpy(path, "/proc/self/task/"), tid, 10)
                    : stpcpy(path, "/proc/thread-self");
    stpcpy(stpcpy(end, "/"), file);
}

size_t proc_read_task(int tid, const char *file, char *text, size_t size)
{
    char path[TASK_PATH_BYTES];
    name_task_file(path, tid, file);
    return proc_read(path, text, size);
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
            if (*name != '.')
                visit((int)text_get_number(&name, 10), context);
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

/* A field of a `stat` file, counted from the end of the name. 0 if it cannot be read. */
static uint64_t stat_field(const char *path, int fields_after_name)
{
    char text[512];
    proc_read(path, text, sizeof text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < fields_after_name; i++)
        field = strchr(field + 1, ' ');
    return field ? text_get_number(&field, 10) : 0;
}

uint64_t proc_child_faults(void)
{
    return stat_field("/proc/thread-self/stat", 9);
}

uint64_t proc_age(void)
{
    struct timespec now = {0};
    uint64_t start = stat_field("/proc/self/stat", 20) * (SECONDS / getauxval(AT_CLKTCK));
    SYS(SYS_clock_gettime, CLOCK_BOOTTIME, &now);
    return start ? now.tv_sec * SECONDS + now.tv_nsec - start : 0;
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

static int each_line(const char *path, char *buffer, size_t capacity, line_callback *visit,
                     void *context)
{
    struct lines lines = {sys_open(path, O_RDONLY), 0, buffer, buffer, buffer, capacity};
    if (lines.fd < 0)
        return lines.fd;
    for (const char *line; (line = next_line(&lines)) && visit(line, context);) {
    }
    SYS(SYS_close, lines.fd);
    return lines.error;
}

int proc_each_line(const char *path, line_callback *visit, void *context)
{
    char buffer[768];
    return each_line(path, buffer, sizeof buffer, visit, context);
}

static bool take_status_line(const char *line, void *context)
{
    struct proc_status *status = context;
    if (text_skip(&line, "State:\t")) {
        status->state = *line;
    } else if (text_skip(&line, "FDSize:")) {
        status->descriptor_slots = text_get_number(&line, 10);
    } else if (text_skip(&line, "VmPeak:")) {
        status->peak_size = text_get_number(&line, 10) << 10;
    } else if (text_skip(&line, "VmSize:")) {
        status->size = text_get_number(&line, 10) << 10;
    } else if (text_skip(&line, "VmData:")) {
        status->data_size = text_get_number(&line, 10) << 10;
    } else if (text_skip(&line, "VmHWM:")) {
        status->peak_rss = text_get_number(&line, 10) << 10;
    } else if (text_skip(&line, "SigPnd:")) {
        status->pending = text_get_number(&line, 16);
    } else if (text_skip(&line, "ShdPnd:")) {
        status->pending_for_process = text_get_number(&line, 16);
    } else if (text_skip(&line, "SigBlk:")) {
        status->blocked = text_get_number(&line, 16);
        status->tells_signals = true;
    } else if (text_skip(&line, "SigCgt:")) {
        status->caught = text_get_number(&line, 16);
    } else if (text_skip(&line, "Seccomp:")) {
        status->filters = text_get_number(&line, 10) ? UINT_MAX : 0;
        return status->filters; /* Every other line that is needed comes before these two. */
    } else if (text_skip(&line, "Seccomp_filters:")) {
        status->filters = text_get_number(&line, 10) ?: UINT_MAX;
        return false;
    }
    return true;
}

struct proc_status proc_status(int tid)
{
    char path[TASK_PATH_BYTES];
    struct proc_status status = {.filters = UINT_MAX};
    name_task_file(path, tid, "status");
    proc_each_line(path, take_status_line, &status);
    return status;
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
    *vma = (struct vma){span,
                        .readable = line[1] == 'r',
                        .writable = line[2] == 'w',
                        .executable = line[3] == 'x',
                        .shared = line[4] == 's',
                        .path = path};
    line += sizeof " rwxp" - 1;
    text_get_number(&line, 16);
    line = strchrnul(line + 1, ' ');
    uint64_t inode = text_get_number(&line, 10);
    line += strspn(line, " ");
    vma->anonymous = !vma->shared && (!inode || strcmp(line, "/anon_hugepage (deleted)") == 0);
    *(char *)mempcpy(path, line, strnlen(line, path_size - 1)) = '\0';
    return true;
}

static void take_page_count(const char *line, struct vma *vma)
{
    bool swap = text_skip(&line, "Swap:"), anonymous = text_skip(&line, "Anonymous:");
    bool rss = text_skip(&line, "Rss:");
    bool shared = text_skip(&line, "Shared_Clean:") || text_skip(&line, "Shared_Dirty:");
    bool counts = swap || anonymous || rss || shared || text_skip(&line, "Private_Hugetlb:") ||
                  text_skip(&line, "Shared_Hugetlb:");
    size_t bytes = counts ? text_get_number(&line, 10) << 10 : 0;
    if (bytes) {
        vma->untouched = false;
        vma->swapped |= swap;
        vma->has_own_pages |= swap || anonymous;
        vma->shares_pages |= shared;
        vma->resident += rss ? bytes : 0;
    }
}

struct vma_listing {
    bool (*visit)(const struct vma *, void *context);
    void *context;
    bool residency;
    char *path;
    struct vma vma;
};

static bool take_vma_line(const char *line, void *context)
{
    struct vma_listing *listing = context;
    struct vma *vma = &listing->vma;
    if (parse_vma(line, vma, listing->path, PROC_BUFFER_BYTES / 2)) {
        vma->untouched = listing->residency;
        return listing->residency || listing->visit(vma, listing->context);
    }
    if (!text_skip(&line, "VmFlags:")) { /* the last line of each mapping */
        take_page_count(line, vma);
        return true;
    }
    vma->may_write = strstr(line, " mw");
    return listing->visit(vma, listing->context);
}

int proc_each_vma(char buffer[PROC_BUFFER_BYTES], bool residency,
                  bool (*visit)(const struct vma *, void *context), void *context)
{
    struct vma_listing listing = {visit, context, residency,
                                  .path = buffer + PROC_BUFFER_BYTES / 2};
    return each_line(residency ? "/proc/thread-self/smaps" : "/proc/thread-self/maps", buffer,
                     PROC_BUFFER_BYTES / 2, take_vma_line, &listing);
}
