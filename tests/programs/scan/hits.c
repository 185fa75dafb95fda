/* Puts a sentinel in known places, and takes a checkpoint named "now". */
#include <malloc.h>
#include <sys/wait.h>

#include "cases.h"

static char static_bytes[64];
static __thread char thread_bytes[64];
static void *volatile kept[3];
static sem_t ready;

static void look(void)
{
    watch_marker();
    heapsake_checkpoint("now");
}

static void look_beside(void *(*routine)(void *))
{
    pthread_setname_np(start_thread(routine, NULL), "other");
    await(&ready);
    look();
}

static void live(void)
{
    put_marker((char *)(kept[0] = malloc(100)) + 3);
    look();
}

static void live_and_huge(void)
{
    put_marker((char *)(kept[0] = malloc(40 << 20)) + (40 << 20) - MARKER_BYTES);
    look();
}

/* Every allocator has a byte or more to spare at this size. */
static void slack(void)
{
    enum {
        SIZE = 97
    };
    char *block = kept[0] = malloc(SIZE);
    size_t usable = malloc_usable_size(block);
    REQUIRE(usable > SIZE);
    heapsake_sentinel("marker", MARKER, 7);
    REQUIRE(usable - 7 >= SIZE);
    put_bytes(block + usable - 7, MARKER, 7);
    heapsake_checkpoint("now");
}

static void stack(void)
{
    char bytes[64];
    put_marker(bytes + 1);
    look();
}

static void *hold_on_stack(void *unused)
{
    char bytes[64];
    put_marker(bytes);
    return sleep_for_ever(&ready) ?: unused;
}

static void other_stack(void)
{
    look_beside(hold_on_stack);
}

static void global(void)
{
    put_marker(static_bytes + 5);
    look();
}

static void thread_local_data(void)
{
    put_marker(thread_bytes);
    look();
}

static void *hold_in_thread_local_data(void *unused)
{
    put_marker(thread_bytes);
    return sleep_for_ever(&ready) ?: unused;
}

static void other_thread_local_data(void)
{
    look_beside(hold_in_thread_local_data);
}

static void mapping(void)
{
    put_marker(map_private(PAGE));
    look();
}

static void shared_mapping(void)
{
    put_marker(map_memory(PAGE, PROT_READ | PROT_WRITE, MAP_SHARED));
    look();
}

static void read_only_mapping(void)
{
    char *memory = map_private(PAGE);
    put_marker(memory);
    REQUIRE(mprotect(memory, PAGE, PROT_READ) == 0);
    look();
}

static void moved_mapping(void)
{
    char *memory = map_private(PAGE);
    put_marker(memory);
    REQUIRE(mremap(memory, PAGE, 1000 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    look();
}

static void file_mapping(void)
{
    int file = fileno(tmpfile());
    REQUIRE(ftruncate(file, PAGE) == 0);
    put_marker(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0));
    look();
}

static void program_break(void)
{
    kept[0] = malloc(100);
    put_marker(sbrk(PAGE));
    look();
}

static void *free_a_payload(void *unused)
{
    char *block = malloc(200);
    kept[0] = malloc(200);
    put_marker(block + 64);
    free(block);
    return unused;
}

static void freed_block(void)
{
    free_a_payload(NULL);
    look();
}

static void *free_a_payload_and_stay(void *unused)
{
    free_a_payload(unused);
    return sleep_for_ever(&ready);
}

static void freed_in_other_arena(void)
{
    look_beside(free_a_payload_and_stay);
}

/* Deep enough that neither later calls nor a signal's frame overwrite it. */
NOINLINE static void *leave_on_stack(void *unused)
{
    char bytes[15 << 10];
    put_marker(bytes);
    return unused;
}

static void dead_stack(void)
{
    watch_marker();
    leave_on_stack(NULL);
    look();
}

static void *leave_on_stack_and_stay(void *unused)
{
    leave_on_stack(unused);
    return sleep_for_ever(&ready);
}

static void other_dead_stack(void)
{
    look_beside(leave_on_stack_and_stay);
}

static void look_beside_thread_with(const pthread_attr_t *attributes)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attributes, leave_on_stack_and_stay, NULL) == 0);
    await(&ready);
    put_marker(kept[0] = kept[0] ?: map_private(16 * PAGE));
    look();
}

/* Nothing but the thread's attributes tells where these two stacks end, and a mapping begins. */
static void stack_without_guard(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, 0);
    look_beside_thread_with(&attributes);
}

static void stack_in_mapping(void)
{
    char *memory = map_private(128 * PAGE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory + 64 * PAGE, 64 * PAGE);
    kept[0] = memory + 64 * PAGE - MARKER_BYTES;
    look_beside_thread_with(&attributes);
}

static void ended_thread(void)
{
    pthread_join(start_thread(leave_on_stack, NULL), NULL);
    look();
}

static void *idle(void *unused)
{
    return sleep_for_ever(&ready) ?: unused;
}

/* Each checkpoint could find what the one before left behind. */
static void never_held(void)
{
    for (char **variable = environ; *variable; variable++)
        kept[0] = strdup(*variable);
    look_beside(idle);
    look();
    pid_t child = fork();
    if (child)
        REQUIRE(waitpid(child, NULL, 0) == child);
    look();
}

static void held_and_wiped(void)
{
    char *block = kept[0] = malloc(300);
    put_marker(block + 100);
    look_beside(idle);
    explicit_bzero(block, 300);
    look();
    look();
}

#define ZEROS_AROUND "\0\0\0mid\0\0dle\0\0\0"

/* Each of its 23 cuts, at each page of a stretch that is longer than any buffer of the scan's. */
static void straddling(void)
{
    enum {
        PAGES = 64
    };
    char *memory = map_private((PAGES + 1) * PAGE), *block = kept[0] = valloc((PAGES + 1) * PAGE);
    for (size_t cut = 1; cut < MARKER_BYTES; cut++) {
        for (size_t page = 1; page <= PAGES; page++) {
            put_marker(memory + page * PAGE - cut);
            put_marker(block + page * PAGE - cut);
        }
        look();
        explicit_bzero(memory, (PAGES + 1) * PAGE);
        explicit_bzero(block, (PAGES + 1) * PAGE);
    }
}

static void awkward_sentinels(void)
{
    heapsake_sentinel("zeros", ZEROS_AROUND, sizeof ZEROS_AROUND - 1);
    put_bytes((char *)(kept[0] = calloc(1, 100)) + 11, ZEROS_AROUND, sizeof ZEROS_AROUND - 1);
    /* Their zeros lie in pages that were never touched. */
    char *memory = map_private(8 * PAGE);
    put_bytes(memory + 2 * PAGE, &ZEROS_AROUND[3], 8);
    put_bytes(memory + 6 * PAGE - 8, &ZEROS_AROUND[3], 8);

    heapsake_sentinel("overlapping", "xyzxyzxyz", 9);
    put_bytes(kept[1] = calloc(1, 100), "xyzxyzxyzxyzxyz", 15);

    char *longest = kept[2] = calloc(100, PAGE);
    for (size_t i = 0; i < 90 * PAGE; i++)
        longest[i + 7] = (char)(i % PAGE * (i % PAGE) % 251 + 1);
    heapsake_sentinel("longest", longest + 7, PAGE);

    char *parted = map_private(2 * PAGE);
    put_marker(parted + PAGE - 9);
    REQUIRE(mprotect(parted, PAGE, PROT_READ) == 0);
    look();
}

/* Sentinel N is in N blocks. */
static void many_sentinels(void)
{
    for (int number = 1; number <= 40; number++) {
        char name[8], bytes[16];
        put_bytes(bytes, MARKER, sizeof bytes);
        bytes[number % 3] = (char)(128 + number);
        snprintf(name, sizeof name, "%d", number);
        heapsake_sentinel(name, bytes, sizeof bytes);
        for (int i = 0; i < number; i++)
            put_bytes(malloc(40), bytes, sizeof bytes);
    }
    heapsake_checkpoint("now");
}

MAIN(CASE(live), CASE(live_and_huge), CASE(slack), CASE(stack), CASE(other_stack), CASE(global),
     CASE(thread_local_data), CASE(other_thread_local_data), CASE(mapping), CASE(shared_mapping),
     CASE(read_only_mapping), CASE(moved_mapping), CASE(file_mapping), CASE(program_break),
     CASE(freed_block), CASE(freed_in_other_arena), CASE(dead_stack), CASE(other_dead_stack),
     CASE(stack_without_guard), CASE(stack_in_mapping), CASE(ended_thread), CASE(never_held),
     CASE(held_and_wiped), CASE(straddling), CASE(awkward_sentinels), CASE(many_sentinels))
