/* Address space outside the heap: mappings of files and shared memory, and threads' stacks. */
#include <fcntl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <threads.h>

#include "../scan/cases.h"

#define MIB ((size_t)1 << 20)

static char *map_descriptor(int file, size_t size, int flags)
{
    REQUIRE(ftruncate(file, (off_t)size) == 0);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
    REQUIRE(memory != MAP_FAILED && close(file) == 0);
    return memory;
}

static char *map_file(size_t size)
{
    return map_descriptor(open(".", O_TMPFILE | O_RDWR, 0600), size, MAP_PRIVATE);
}

static char *map_memfd(size_t size)
{
    return map_descriptor(memfd_create("frames", 0), size, MAP_SHARED);
}

static char *attach_segment(size_t size)
{
    int id = shmget(IPC_PRIVATE, size, 0600);
    char *memory = shmat(id, NULL, 0);
    REQUIRE(memory != MAP_FAILED && shmctl(id, IPC_RMID, NULL) == 0);
    return memory;
}

static void never_unmapped(void)
{
    for (int i = 0; i < 5; i++)
        map_file(10 * MIB);
    map_memfd(30 * MIB);
    attach_segment(20 * MIB);
}

static void unmapped(void)
{
    REQUIRE(munmap(map_file(10 * MIB) + MIB, 8 * MIB) == 0);
    REQUIRE(shmdt(attach_segment(20 * MIB)) == 0);
    char *moved = mremap(map_memfd(30 * MIB), 30 * MIB, 3 * MIB, MREMAP_MAYMOVE);
    REQUIRE(mmap(moved, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == moved);
    REQUIRE(shmdt(moved + PAGE) != 0);
}

static sem_t ending;

static void *end_at_once(void *unused)
{
    return unused;
}

static void *detach_itself(void *unused)
{
    pthread_detach(pthread_self());
    return unused;
}

static void *stay(void *unused)
{
    sem_wait(&ending);
    return unused;
}

static int end_c11(void *unused)
{
    return unused != NULL;
}

static pthread_t start(void *(*routine)(void *), size_t stack_bytes, int detach_state)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_attr_setdetachstate(&attributes, detach_state);
    REQUIRE(pthread_create(&thread, &attributes, routine, NULL) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static void forget_threads(void)
{
    for (int i = 0; i < 200; i++)
        start(end_at_once, 8 * MIB, PTHREAD_CREATE_JOINABLE);
}

/* Every way in which a thread's stack is given back, with stacks that libc reuses. */
static void release_threads(void)
{
    for (int i = 0; i < 50; i++) {
        pthread_join(start(end_at_once, 8 * MIB, PTHREAD_CREATE_JOINABLE), NULL);
        pthread_detach(start(end_at_once, 8 * MIB, PTHREAD_CREATE_JOINABLE));
        start(detach_itself, 8 * MIB, PTHREAD_CREATE_JOINABLE);
        start(end_at_once, 8 * MIB, PTHREAD_CREATE_DETACHED);
        thrd_t thread;
        REQUIRE(thrd_create(&thread, end_c11, NULL) == thrd_success);
        REQUIRE((i % 2 ? thrd_join(thread, NULL) : thrd_detach(thread)) == thrd_success);
    }
}

static void joined(void)
{
    release_threads();
    pthread_t late = start(end_at_once, MIB, PTHREAD_CREATE_JOINABLE);
    sem_init(&ending, 0, 0);
    start(stay, MIB, PTHREAD_CREATE_JOINABLE);
    await_threads(1);
    pthread_join(late, NULL);
}

static void unjoined(void)
{
    release_threads();
    forget_threads();
    start(end_at_once, MIB, PTHREAD_CREATE_JOINABLE);
    release_threads();
    await_threads(0);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

static void unjoined_by_default(void)
{
    thrd_t thread;
    pthread_attr_t defaults;
    size_t size;
    REQUIRE(thrd_create(&thread, end_c11, NULL) == thrd_success);
    await_threads(0);
    pthread_getattr_default_np(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    printf("%zu\n", size);
}

MAIN(CASE(never_unmapped), CASE(unmapped), CASE(joined), CASE(unjoined), CASE(unjoined_by_default))
