/* Knows nothing of heapsake. It waits in read for a line, does as that says, and answers with a
 * line. It ends when stdin does. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "../hazards/expect.h"

enum {
    BLOCKS_MAX = 1000,
    LINE_BYTES = 4096
};

struct job {
    struct job *next;
    char text[992];
};

struct queue {
    long length;
    struct job *first;
};

/* All of this is allocated at the start, and so before any attach. */
struct service {
    char name[24];
    struct queue *pending;
    void *anything[BLOCKS_MAX];
};

static struct service *service;
static void *unknown;
static void *early[BLOCKS_MAX], *kept[BLOCKS_MAX];
static size_t early_count, kept_count;

static void keep(void)
{
    kept[kept_count++] = malloc(1000);
}

static void enqueue(void)
{
    struct job *job = calloc(1, sizeof *job);
    job->next = service->pending->first;
    service->pending->first = job;
}

static void hide(void)
{
    *(void **)unknown = malloc(555);
}

static void lose(void)
{
    EXPECT(malloc(777));
}

/* Byte by byte, so that the block has the only copy of "payload". */
static void write_payload(volatile char *block)
{
    for (const char *letter = "PAYLOAD"; *letter; letter++)
        *block++ = (char)(*letter | ' ');
}

static void wipe_last(void)
{
    if (kept_count)
        explicit_bzero(kept[kept_count - 1], 1000);
}

static void every_way(void)
{
    void *aligned;
    EXPECT(posix_memalign(&aligned, 64, 100) == 0);
    free(aligned);
    free(realloc(calloc(10, 20), 300));
    free(strdup("through libc's own table"));
    free(aligned_alloc(64, 128));
    EXPECT(munmap(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20) ==
           0);
}

static void *in_thread(void *unused)
{
    keep();
    return unused;
}

static void use_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_LAZY);
    EXPECT(plugin);
    free(((void *(*)(void))dlsym(plugin, "plugin_allocate"))());
    EXPECT(dlclose(plugin) == 0);
}

static void wipe_stack(void)
{
    volatile char room[8192];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
}

/* Unlike dprintf, it allocates nothing. */
static void answer_with(const char *text)
{
    char line[LINE_BYTES];
    int size = snprintf(line, sizeof line, "%s\n", text);
    EXPECT(write(STDOUT_FILENO, line, size) == size);
}

/* Returns the answer. */
static const char *obey(const char *line)
{
    Dl_info place;
    pthread_t thread;
    if (!strcmp(line, "keep"))
        keep();
    else if (!strcmp(line, "drop"))
        free(kept[--kept_count]);
    else if (!strcmp(line, "drop early"))
        free(early[--early_count]);
    else if (!strcmp(line, "enqueue"))
        enqueue();
    else if (!strcmp(line, "hide"))
        hide();
    else if (!strcmp(line, "lose"))
        lose();
    else if (!strcmp(line, "mark"))
        write_payload(kept[kept_count - 1]);
    else if (!strcmp(line, "mark early"))
        write_payload(early[0]);
    else if (!strcmp(line, "every way"))
        every_way();
    else if (!strcmp(line, "churn"))
        churn(1000000, 24);
    else if (!strcmp(line, "thread"))
        EXPECT(!pthread_create(&thread, NULL, in_thread, NULL) && !pthread_join(thread, NULL));
    else if (!strncmp(line, "plugin ", 7))
        use_plugin(line + 7);
    else if (!strcmp(line, "exec"))
        execl("/proc/self/exe", "again", NULL);
    else if (!strcmp(line, "system"))
        EXPECT(system("exit 0") == 0); /* NOLINT(cert-env33-c) */
    else if (!strcmp(line, "whose malloc") && dladdr((void *)malloc, &place))
        return basename(place.dli_fname);
    else
        EXPECT(!"a known command");
    return "done";
}

int main(void)
{
    atexit(wipe_last);
    service = calloc(1, sizeof *service);
    service->pending = calloc(1, sizeof *service->pending);
    unknown = calloc(1, 4000);
    while (early_count < BLOCKS_MAX)
        early[early_count++] = calloc(1, 100);
    SAY("ready\n");
    char line[LINE_BYTES];
    for (ssize_t size; (size = read(STDIN_FILENO, line, sizeof line));) {
        EXPECT(size > 0);
        line[size - 1] = '\0';
        pid_t child = strcmp(line, "fork") ? -1 : fork();
        if (child > 0) { /* The child takes the next lines, up to "leave". */
            expect_exit(child, 0);
            answer_with("back");
        } else if (child == 0) {
            SAY("%d\n", getpid());
        } else if (!strcmp(line, "leave")) {
            break;
        } else {
            const char *answer = obey(line);
            wipe_stack();
            answer_with(answer);
        }
    }
    return 0;
}
