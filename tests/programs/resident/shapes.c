/* Programs whose RSS has a known shape. The first argument names one. Each takes the checkpoint
 * "now", unless NO_CHECKPOINT is set, and prints the kernel's own figure of the RSS from just
 * before it. FOLLOW names the advice to follow, HUGE_PAGES asks for huge pages wherever they fit,
 * and HOLD_MS is how long to stay so afterwards. */
#include <fcntl.h>
#include <heapsake.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../scan/cases.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    BLOCKS = 64 * KIB,
    WORKERS = 8,
    REQUEST_PARTS = 4 * KIB
};

static void *blocks[BLOCKS], *kept[BLOCKS];
static char table[24 * MIB];

static bool follows(const char *advice)
{
    return strstr(getenv("FOLLOW") ?: "", advice);
}

static void *touched(void *memory, size_t size)
{
    return memset(memory, 'x', size);
}

static void *filled(size_t size)
{
    return touched(malloc(size), size);
}

/* Does at once what the kernel does in time where all memory may have huge pages. */
static void collapse_into_huge_pages(void)
{
    enum {
        COLLAPSE = 25 /* MADV_COLLAPSE, from Linux 6.1 */
    };
    static char maps[64 * KIB];
    int file = open("/proc/self/maps", O_RDONLY);
    for (ssize_t size = 0, more; (more = read(file, maps + size, sizeof maps - 1 - size)) > 0;)
        size += more;
    close(file);
    for (char *line = strtok(maps, "\n"); line; line = strtok(NULL, "\n")) {
        uintptr_t start = strtoul(line, &line, 16), end = strtoul(line + 1, &line, 16);
        if (strncmp(line, " rw-p 00000000 00:00", 20) == 0)
            madvise((void *)start, end - start, COLLAPSE);
    }
}

static void look(void)
{
    static char text[4096];
    if (follows("malloc_trim"))
        malloc_trim(0);
    if (getenv("HUGE_PAGES"))
        collapse_into_huge_pages();
    int file = open("/proc/self/smaps_rollup", O_RDONLY);
    REQUIRE(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    REQUIRE(!getenv("HUGE_PAGES") || strtol(strstr(text, "AnonHugePages:") + 14, NULL, 10) > 0);
    if (!getenv("NO_CHECKPOINT"))
        heapsake_checkpoint("now");
    printf("%ld\n", strtol(strstr(text, "Rss:") + 4, NULL, 10) * KIB);
    long hold_ms = strtol(getenv("HOLD_MS") ?: "0", NULL, 10);
    struct timespec left = {hold_ms / 1000, hold_ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0) {
    }
}

static void nothing(void)
{
    look();
}

static void dense(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = filled(1000);
    look();
}

/* Each size is a size class, which the shim's padding leaves. */
static void round_sizes(void)
{
    for (int i = 0; i < 8 * KIB; i++)
        blocks[i] = filled(4096);
    look();
}

static void tiny(void)
{
    for (int i = 0; i < MIB; i++)
        blocks[i % BLOCKS] = filled(1);
    look();
}

/* Pages that were only read are the kernel's page of zeros, and in no RSS. */
static void untouched(void)
{
    volatile char *block = blocks[0] = calloc(256, MIB);
    for (size_t at = 0; at < (size_t)64 * MIB; at += KIB)
        (void)block[at];
    touched((char *)blocks[0] + (size_t)128 * MIB, (size_t)16 * MIB);
    look();
}

static void thinned(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = filled(1000);
    for (int i = 0; i < BLOCKS; i++)
        if (i % 4)
            free(blocks[i]);
    look();
}

static void *remember(void)
{
    return filled(1000);
}

/* A block that stays comes between every three that go. */
static void interleaved(void)
{
    for (int i = 0; i < BLOCKS / 4 && follows("move_site"); i++)
        kept[i] = remember();
    for (int i = 0; i < BLOCKS; i++)
        if (i % 4)
            blocks[i] = filled(1000);
        else if (!follows("move_site"))
            kept[i] = remember();
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    look();
}

static void emptied(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = filled(1000);
    kept[0] = remember();
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    look();
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t together, served;
static bool take_turns;

static void *keep_summary(void)
{
    return filled(2000);
}

static void serve_in_parts(size_t worker)
{
    void **parts = &blocks[worker * REQUEST_PARTS];
    for (int i = 0; i < REQUEST_PARTS; i++)
        parts[i] = filled(4000);
    kept[worker] = keep_summary();
    if (!take_turns)
        pthread_barrier_wait(&together);
    for (int i = 0; i < REQUEST_PARTS; i++)
        free(parts[i]);
}

static void serve_whole(size_t worker)
{
    kept[worker] = keep_summary();
    free(filled((size_t)16 * MIB));
}

/* glibc keeps small chunks apart when they are freed, and so does not see that its heap is empty.
 */
static void serve_in_crumbs(size_t worker)
{
    kept[worker] = keep_summary();
    void *last = NULL;
    for (int i = 0; i < 100 * KIB; i++) {
        void **crumb = filled(100);
        *crumb = last;
        last = crumb;
    }
    for (void *next; last; last = next) {
        next = *(void **)last;
        free(last);
    }
}

static void (*serve)(size_t worker);

static void *work(void *worker)
{
    if (take_turns)
        pthread_mutex_lock(&turn);
    serve((size_t)worker);
    if (take_turns)
        pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&served);
    pthread_barrier_wait(&served);
    return NULL;
}

static void run_pool(void (*request)(size_t), bool in_turns)
{
    pthread_t threads[WORKERS];
    serve = request;
    take_turns = in_turns;
    pthread_barrier_init(&together, NULL, WORKERS);
    pthread_barrier_init(&served, NULL, WORKERS + 1);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    pthread_barrier_wait(&served);
    look();
    pthread_barrier_wait(&served);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void pool_in_turns(void)
{
    run_pool(serve_in_parts, true);
}

static void pool_at_once(void)
{
    run_pool(serve_in_parts, false);
}

static void pool_of_large_blocks(void)
{
    run_pool(serve_whole, true);
}

static void pool_of_small_blocks(void)
{
    run_pool(serve_in_crumbs, true);
}

static void *map(size_t size, int flags, int file)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
}

/* Each kind of memory outside the heap, in a size of its own. */
static void outside(void)
{
    char stack[4 * MIB];
    touched(stack, sizeof stack);
    touched(table, sizeof table);
    touched(map((size_t)64 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), (size_t)8 * MIB);
    touched(map((size_t)2 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), (size_t)2 * MIB);
    char name[] = "shapes-XXXXXX";
    int file = mkstemp(name);
    REQUIRE(unlink(name) == 0 && ftruncate(file, (off_t)32 * MIB) == 0);
    touched(map((size_t)32 * MIB, MAP_SHARED, file), (size_t)32 * MIB);
    look();
}

static void unseen(void)
{
    long address = syscall(SYS_mmap, NULL, 16 * MIB, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touched((void *)address, (size_t)16 * MIB);
    look();
}

/* Blocks of many sizes, of which a random half is freed. */
static void mixed(void)
{
    unsigned state = 1;
    for (int i = 0; i < BLOCKS / 2; i++)
        blocks[i] = filled(1 + rand_r(&state) % (i % 512 ? 2000 : 400000));
    for (int i = 0; i < BLOCKS / 2; i++)
        if (rand_r(&state) % 2)
            free(blocks[i]);
    look();
}

/* Such a process may not read its own list of pages. */
static void unprivileged(void)
{
    REQUIRE((getuid() || setuid(65534) == 0) && prctl(PR_SET_DUMPABLE, 0) == 0);
    touched(map((size_t)64 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), (size_t)8 * MIB);
    look();
}

MAIN(CASE(unprivileged), CASE(nothing), CASE(dense), CASE(round_sizes), CASE(tiny), CASE(untouched),
     CASE(thinned), CASE(interleaved), CASE(emptied), CASE(pool_in_turns), CASE(pool_at_once),
     CASE(pool_of_large_blocks), CASE(pool_of_small_blocks), CASE(outside), CASE(unseen),
     CASE(mixed))
