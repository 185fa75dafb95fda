#include "writer/perf_map.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cache.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/text.h"

enum {
    PATH_BYTES = 32,
    BUFFER_BYTES = 16 << 10, /* a longer line is cut */
    TAIL_BYTES = 1024,
    ENTRIES_MAX = 1 << 22,
    ADDRESS_BITS = 57
};

_Atomic uint64_t perf_map_serial;

static int pid;
static char own_path[PATH_BYTES], *buffer;
static _Atomic uint64_t last_signature; /* of the file when it was last read; 0 if there was none */

static struct progress {
    uint64_t inode;
    uint64_t offset;    /* how much has been read or passed over */
    uint64_t tail_hash; /* of the bytes before that: it tells an append from a new start */
    bool inside_line;   /* one that was too long */
    bool trusted;
} file, file_at_start;

/* An entry's class is the logarithm of its size, and its cell is its start divided by that power of
 * two. Entries with the same class and cell overlap, so only the later one is kept, and a lookup
 * needs three cells of each class. */
static struct {
    struct cache by_cell; /* an index in `entries`, plus 1 */
    struct perf_entry *entries;
    size_t count, capacity;
    _Atomic uint64_t classes; /* a bit for each that is in use */
} table;

static uint64_t cell_key(unsigned class, uintptr_t cell)
{
    return (uint64_t)(class + 1) << ADDRESS_BITS ^ cell;
}

static void drop_entries(void)
{
    cache_reset(&table.by_cell);
    table.count = 0;
    table.classes = 0;
    perf_map_serial++;
}

static void add_entry(struct perf_entry entry)
{
    unsigned class = 63 - __builtin_clzll(entry.code.end - entry.code.start);
    uint64_t key = cell_key(class, entry.code.start >> class);
    size_t place = cache_get(&table.by_cell, key);
    if (!place && table.count < ENTRIES_MAX &&
        memory_grow(&table.entries, &table.capacity, table.count + 1, sizeof entry)) {
        cache_put(&table.by_cell, key, ++table.count);
        place = cache_get(&table.by_cell, key);
    }
    if (!place) { /* Without this entry, an older one could name its code. */
        drop_entries();
        return;
    }
    entry.serial = ++perf_map_serial;
    table.entries[place - 1] = entry;
    table.classes |= UINT64_C(1) << class;
}

bool perf_map_is_empty(void)
{
    return !table.classes;
}

struct perf_entry *perf_map_find(uintptr_t address)
{
    struct perf_entry *latest = NULL;
    for (uint64_t classes = table.classes; classes; classes &= classes - 1) {
        unsigned class = __builtin_ctzll(classes);
        for (uintptr_t back = 0; back < 3 && back <= address >> class; back++) {
            size_t place = cache_get(&table.by_cell, cell_key(class, (address >> class) - back));
            struct perf_entry *entry = place ? &table.entries[place - 1] : NULL;
            if (entry && span_has(entry->code, address) &&
                (!latest || entry->serial > latest->serial))
                latest = entry;
        }
    }
    return latest;
}

/* Moves past a hexadecimal number and the blanks around it. 0 if there is none. */
static uint64_t take_field(const char **line)
{
    *line += strspn(*line, " \t");
    if (!text_skip(line, "0x"))
        text_skip(line, "0X");
    uint64_t number = text_get_number(line, 16);
    size_t blanks = strspn(*line, " \t");
    *line += blanks;
    return blanks ? number : 0;
}

static void take_line(const char *line, uint64_t offset)
{
    const char *name = line;
    uint64_t start = take_field(&name), size = take_field(&name);
    size_t length = strlen(name);
    length -= length && name[length - 1] == '\r';
    if (start && size && !((start | size) >> ADDRESS_BITS))
        add_entry((struct perf_entry){{start, start + size},
                                      .name_offset = offset + (name - line),
                                      .name_hash = hash_bytes(0, name, length),
                                      .name_size = length,
                                      .pid = pid});
}

/* Fills the buffer with a string, and returns its size. */
static size_t read_at(int fd, uint64_t offset, size_t most)
{
    long size = SYS(SYS_pread64, fd, buffer, most, offset);
    size = size < 0 ? 0 : size;
    buffer[size] = '\0';
    return size;
}

/* A last line that has no end yet is left for the next time. */
static void read_lines(int fd, uint64_t file_size)
{
    while (file.offset < file_size) {
        size_t size = read_at(fd, file.offset, BUFFER_BYTES);
        char *line = buffer;
        for (char *end; (end = memchr(line, '\n', buffer + size - line)); line = end + 1) {
            *end = '\0';
            if (!file.inside_line)
                take_line(line, file.offset + (line - buffer));
            file.inside_line = false;
        }
        if (line == buffer && size < BUFFER_BYTES)
            break;
        if (line == buffer) {
            if (!file.inside_line)
                take_line(line, file.offset);
            file.inside_line = true;
            line += size;
        }
        file.offset += line - buffer;
    }
}

static uint64_t hash_tail(int fd)
{
    size_t size = file.offset < TAIL_BYTES ? file.offset : TAIL_BYTES;
    return hash_bytes(0, buffer, read_at(fd, file.offset - size, size));
}

static void name_path(char path[PATH_BYTES], int process)
{
    stpcpy(text_put_number(stpcpy(path, "/tmp/perf-"), process, 10), ".map");
}

/* Anyone can put a link or a pipe in /tmp. Returns a negative number for all but a plain file. */
static int open_map(const char *path, struct stat *status)
{
    buffer = buffer ?: memory_take(BUFFER_BYTES + 1);
    int fd = buffer ? sys_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY) : -ENOMEM;
    if (fd < 0 ||
        (SYS(SYS_newfstatat, fd, "", status, AT_EMPTY_PATH) == 0 && S_ISREG(status->st_mode)))
        return fd;
    SYS(SYS_close, fd);
    return -EINVAL;
}

static uint64_t take_signature(void)
{
    struct stat status = {0};
    if (SYS(SYS_newfstatat, AT_FDCWD, own_path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return 0;
    uint64_t facts[] = {status.st_ino, status.st_size, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec};
    return hash_bytes(0, facts, sizeof facts) | 1;
}

bool perf_map_changed(void)
{
    return take_signature() != last_signature;
}

/* Lines may have been written that can no longer be read, so no earlier one can be relied on. */
static void lose_file(void)
{
    if (file.trusted)
        drop_entries();
    file = (struct progress){0};
}

void perf_map_read(void)
{
    uint64_t signature = take_signature();
    if (signature == last_signature)
        return;
    struct stat status = {0};
    int fd = open_map(own_path, &status);
    if (fd == -EMFILE || fd == -ENFILE) { /* All can be read again once a descriptor is free. */
        drop_entries();
        file = file_at_start;
        return;
    }
    if (fd < 0 || status.st_ino != file.inode || hash_tail(fd) != file.tail_hash)
        lose_file();
    if (fd >= 0) {
        /* A server may open its map as root, and then change its user. */
        file.trusted = file.trusted || !status.st_uid || status.st_uid == SYS(SYS_geteuid);
        file.inode = status.st_ino;
        if (file.trusted)
            read_lines(fd, status.st_size);
        file.tail_hash = hash_tail(fd);
        SYS(SYS_close, fd);
    }
    last_signature = signature;
}

char *perf_map_name(const struct perf_entry *entry)
{
    char path[PATH_BYTES];
    struct stat status = {0};
    name_path(path, entry->pid);
    int fd = open_map(path, &status);
    if (fd < 0)
        return NULL;
    size_t size = read_at(fd, entry->name_offset, entry->name_size);
    SYS(SYS_close, fd);
    return (uint32_t)hash_bytes(0, buffer, size) == entry->name_hash ? buffer : NULL;
}

static bool is_from_before_process(const struct stat *status)
{
    struct timespec now = {0};
    SYS(SYS_clock_gettime, CLOCK_REALTIME, &now);
    int64_t age = (now.tv_sec - status->st_mtim.tv_sec) * (int64_t)SECONDS + now.tv_nsec -
                  status->st_mtim.tv_nsec;
    /* A file's time comes from a clock that lags by up to a tick. */
    return age > (int64_t)(proc_age() + 20 * MILLISECONDS);
}

void perf_map_start(bool inherit)
{
    if (!inherit)
        drop_entries();
    pid = (int)SYS(SYS_getpid);
    name_path(own_path, pid);
    file = file_at_start = (struct progress){0};
    last_signature = 0;
    struct stat status = {0};
    int fd = take_signature() ? open_map(own_path, &status) : -ENOENT;
    if (fd < 0)
        return;
    if (!host.attached || is_from_before_process(&status)) {
        file = (struct progress){status.st_ino, .offset = status.st_size};
        file.tail_hash = hash_tail(fd);
        file_at_start = file;
    }
    SYS(SYS_close, fd);
}
