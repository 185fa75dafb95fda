#include "writer/image.h"

#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "format/record.h"
#include "writer/broker.h"

enum {
    PAUSE_NS_MIN = 50000,
    PAUSE_NS_MAX = 2000000,
    /* `attach` cannot allow anything until the call that starts the trace has returned. */
    ATTACHED_BYTES = 256 << 10
};

/* It counts sleeps and reads no clock, so that Ctrl-Z, which stops `record` too, takes none of it.
 */
#define SILENCE_NS_MAX (3 * SECONDS)

static struct spool_control no_control;
static struct spool_shared no_shared_page = {.has_outsider = true};

struct tracing tracing;
struct spool_control *control = &no_control;
struct spool_shared *shared_page = &no_shared_page;

static char path[PATH_MAX];
static uint32_t own_pid, pid_in_name;

/* Allocates real disk space, so that no store through the mapping can raise SIGBUS. */
static long reserve(int fd, uint64_t offset, size_t size)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (offset + size > limit.rlim_cur)
        return -EFBIG; /* The kernel would say so with SIGXFSZ. */

    return SYS(SYS_fallocate, fd, 0, offset, size);
}

/* Puts a chunk's pages in the page cache all at once, which costs half of what faults do. */
static long write_zeros(int fd, uint64_t offset, size_t size)
{
    static char zeros[CHUNK_SIZE_MAX]; /* never written, so it takes no memory */
    long written = SYS(SYS_pwrite64, fd, zeros, size, offset);
    return written < 0 || (size_t)written == size ? written : -ENOSPC;
}

/* Threads that race here agree on the first key. */
static uint64_t broker_key(void)
{
    uint64_t key = 0;
    if (!control->broker_key && SYS(SYS_getrandom, &key, sizeof key, 0) == sizeof key)
        atomic_compare_exchange_strong(&control->broker_key, &(uint64_t){0}, key);
    return control->broker_key;
}

/* Whether the path fails for this process, though it may work for `record`. */
static bool is_out_of_reach(int fd)
{
    return fd == -EACCES || fd == -EPERM || fd == -ENOENT || fd == -ENOTDIR || fd == -EROFS;
}

static int open_file(enum broker_need need, uint64_t start_stamp)
{
    int flags = need == BROKER_NEW_FILE ? O_CREAT | O_EXCL : need == BROKER_OWN_FILE ? 0 : O_CREAT;
    int fd = host.attached ? -ENOENT : sys_open(path, O_RDWR | flags);
    if (!is_out_of_reach(fd) || !*host.broker.name)
        return fd;
    struct broker_request request = {need, pid_in_name, start_stamp,
                                     need == BROKER_OWN_FILE ? broker_key() : 0};
    int handed = broker_open(&request);
    if (need == BROKER_NEW_FILE)
        pid_in_name = request.pid;
    return handed < 0 && !host.attached ? fd : handed;
}

/* Returns an address or a negative errno. */
static long map_stretch(enum broker_need need, uint64_t start_stamp, uint64_t offset, size_t size)
{
    int fd = open_file(need, start_stamp);
    if (fd < 0)
        return fd;
    /* A mapping keeps the open file, and so its lock, after the descriptor is closed. */
    long result = need == BROKER_NEW_FILE ? SYS(SYS_flock, fd, LOCK_EX) : 0;
    if (result >= 0)
        result = reserve(fd, offset, size);
    /* Other processes may be using the shared page. The rest of its block gives it room too. */
    size_t in_use = need == BROKER_SHARED_PAGE ? sizeof *shared_page : 0;
    if (result == -EOPNOTSUPP)
        result = write_zeros(fd, offset + in_use, size - in_use);
    else if (result >= 0 && need == BROKER_OWN_FILE)
        write_zeros(fd, offset, size);
    if (result >= 0)
        result = SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    SYS(SYS_close, fd);
    if (result >= 0 && need != BROKER_SHARED_PAGE)
        SYS(SYS_madvise, result, size, MADV_DONTFORK);
    if (result >= 0 && need == BROKER_OWN_FILE)
        SYS(SYS_madvise, result, size, MADV_POPULATE_WRITE);
    return result;
}

/* "libjemalloc.so.2" is "jemalloc". */
static void name_allocator(char *name, size_t size)
{
    const char *slash = strrchr(host.allocator_path, '/');
    const char *file = host.allocator_is_libc ? "system" : slash ? slash + 1 : host.allocator_path;
    file += strncmp(file, "lib", 3) == 0 ? 3 : 0;
    size_t length = strcspn(file, ".");
    memcpy(name, file, length < size ? length : size - 1);
}

/* Maps the page that the run's processes share. A forked child inherits the mapping. */
static void join_run(void)
{
    stpcpy(stpcpy(path, host.output), "/" SPOOL_SHARED_NAME);
    long address = shared_page != &no_shared_page
                       ? -EEXIST
                       : map_stretch(BROKER_SHARED_PAGE, 0, 0, page_up(SPOOL_PAGE));
    if (address < 0)
        return;
    shared_page = (struct spool_shared *)address;
    atomic_compare_exchange_strong(&shared_page->first_pid, &(uint32_t){0}, own_pid);
}

int image_create(struct image_facts facts)
{
    own_pid = pid_in_name = facts.pid = SYS(SYS_getpid);
    if (!facts.parent_pid)
        facts.parent_pid = SYS(SYS_getppid);
    facts.start_stamp = clock_stamp();
    facts.start_ns = clock_time();
    facts.clock = clocks.stamps;
    facts.flags |= IMAGE_FOLLOWS_JOINS | (host.malloc_bypassed ? IMAGE_BYPASSED : 0) |
                   (host.heap_is_glibcs ? IMAGE_GLIBC : 0);
    name_allocator(facts.allocator, sizeof facts.allocator);

    if (strlen(host.output) > sizeof path - sizeof "/4294967295-ffffffffffffffff" SPOOL_SUFFIX)
        return -ENAMETOOLONG;
    /* Under `record` a missing folder means that the run is over. */
    if (!host.recorded)
        SYS(SYS_mkdirat, AT_FDCWD, host.output, 0777);
    join_run();
    if (shared_page->recorder_is_gone)
        return -LOST_RECORDER;

    char *end = text_put_number(stpcpy(stpcpy(path, host.output), "/"), facts.pid, 10);
    stpcpy(text_put_number(stpcpy(end, "-"), facts.start_stamp, 16), SPOOL_SUFFIX);
    long address = map_stretch(BROKER_NEW_FILE, facts.start_stamp, 0, page_up(SPOOL_PAGE));
    if (address < 0)
        return (int)address;
    control = (struct spool_control *)address;
    control->version = FORMAT_VERSION;
    control->facts = facts;
    control->size = page_up(SPOOL_PAGE);
    control->size_allowed = host.capped && host.attached ? ATTACHED_BYTES : 0;
    control->magic = SPOOL_MAGIC;
    return 0;
}

/* A signal handler may still be looking at the page, so blank memory takes its place. */
static void retire_control(void)
{
    static void *retired;
    if (retired)
        SYS(SYS_munmap, retired, page_up(SPOOL_PAGE));
    retired = control;
    SYS(SYS_mmap, retired, page_up(SPOOL_PAGE), PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void image_close(bool is_forked)
{
    if (control != &no_control && !is_forked)
        retire_control();
    if (shared_page != &no_shared_page)
        SYS(SYS_munmap, shared_page, page_up(SPOOL_PAGE));
    control = &no_control;
    shared_page = &no_shared_page;
}

bool image_wait(struct patience *patience)
{
    uint32_t heartbeat = control->heartbeat;
    patience->silent_ns = heartbeat == patience->heartbeat ? patience->silent_ns : 0;
    patience->heartbeat = heartbeat;
    if (patience->silent_ns > SILENCE_NS_MAX)
        shared_page->recorder_is_gone = true;
    if (shared_page->recorder_is_gone || control->lost) {
        image_lose(LOST_RECORDER);
        return false;
    }
    if (patience->pause_ns < PAUSE_NS_MAX)
        patience->pause_ns += PAUSE_NS_MIN;
    sys_sleep(patience->pause_ns);
    patience->silent_ns += patience->pause_ns;
    return true;
}

void *image_extend(size_t size, uint64_t *offset)
{
    *offset = atomic_fetch_add(&control->size, size);
    for (struct patience patience = {0};
         image_is_capped() && *offset + size > control->size_allowed;)
        if (!image_wait(&patience))
            return NULL;
    long address = map_stretch(BROKER_OWN_FILE, control->facts.start_stamp, *offset, size);
    if (address >= 0)
        return (void *)address;
    image_lose((int)-address);
    return NULL;
}

void image_lose(int error)
{
    uint32_t none = 0;
    atomic_compare_exchange_strong(&control->lost, &none, error);
    tracing.state = TRACING_OFF;
}

bool image_is_own(void)
{
    return SYS(SYS_getpid) == own_pid;
}
