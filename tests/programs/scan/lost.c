/* Blocks that look held and are lost, and blocks that look lost and are held. Each block that is to
 * be judged has the owner "subject". */
#include <fcntl.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "cases.h"

static void *volatile kept[8];
static __thread void *volatile kept_by_thread;
static sem_t ready;
static volatile int in_place;

NOINLINE static uintptr_t make_subject(size_t size)
{
    heapsake_owner_push("subject");
    uintptr_t block = hide(malloc(size));
    heapsake_owner_pop();
    return block;
}

static void look(void)
{
    heapsake_checkpoint("now");
}

static void stale_in_hook_frames(void)
{
    heapsake_owner_push("subject");
    REQUIRE(realloc(malloc(10), 100));
    heapsake_checkpoint("now");
    heapsake_owner_pop();
}

/* Leaves the pointer all over the stack, where the frames of exit will lie. */
NOINLINE static void *litter(void *unused)
{
    void *volatile copies[1024];
    uintptr_t block = make_subject(100);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        copies[i] = reveal(block);
    return unused;
}

static void stale_in_dead_stack(void)
{
    litter(NULL);
    heapsake_checkpoint("now");
}

static void stale_in_joined_thread(void)
{
    pthread_join(start_thread(litter, NULL), NULL);
    look();
}

static void *keep_in_thread_local_data(void *unused)
{
    kept_by_thread = reveal(make_subject(100));
    return unused;
}

static void stale_in_joined_threads_data(void)
{
    pthread_join(start_thread(keep_in_thread_local_data, NULL), NULL);
    look();
}

NOINLINE static void litter_deep_down(uintptr_t block)
{
    void *volatile below[4096];
    below[0] = reveal(block);
    (void)below[0];
}

static void *litter_and_stay(void *block)
{
    litter_deep_down((uintptr_t)block);
    return sleep_for_ever(&ready);
}

static void stale_in_running_thread(void)
{
    uintptr_t block = make_subject(100);
    scrub_stack();
    start_thread(litter_and_stay, (void *)block);
    await(&ready);
    look();
}

NOINLINE static void free_the_holder(void)
{
    void *volatile *holder = malloc(200);
    holder[10] = reveal(make_subject(100));
    free((void *)holder);
}

static void stale_in_freed_block(void)
{
    free_the_holder();
    scrub_stack();
    look();
}

/* An allocator's libraries may have left small chunks free, which would be taken first. */
static void use_up_free_chunks(void)
{
    for (int i = 0; i < 200; i++) {
        void **block = malloc(24);
        *block = kept[7];
        kept[7] = block;
    }
}

static void before_top(void)
{
    use_up_free_chunks();
    make_subject(24);
    scrub_stack();
    look();
}

NOINLINE static void *lose_before_free_chunks(void *unused)
{
    void *next[2];
    use_up_free_chunks();
    for (size_t i = 0; i < COUNT_OF(next); i++) {
        make_subject(24);
        next[i] = malloc(2000);
        kept[i] = malloc(24);
    }
    /* The larger request sorts the first into a bin; the second stays unsorted. */
    free(next[0]);
    kept[2] = malloc(5000);
    free(next[1]);
    return unused;
}

static void before_free_chunks(void)
{
    lose_before_free_chunks(NULL);
    scrub_stack();
    look();
}

static void before_free_chunks_in_other_arena(void)
{
    pthread_join(start_thread(lose_before_free_chunks, NULL), NULL);
    look();
}

/* Whatever has been through an allocator's caches, or starts one of its pages. */
static void of_every_size(void)
{
    for (size_t size = 8; size < 8 << 20; size += size / 2) {
        free(reveal(make_subject(size)));
        make_subject(size);
    }
    scrub_stack();
    look();
}

static void held_by_its_last_word(void)
{
    use_up_free_chunks();
    kept[0] = (char *)reveal(make_subject(24)) + 16;
    scrub_stack();
    look();
}

static void held_though_empty(void)
{
    kept[0] = reveal(make_subject(0));
    scrub_stack();
    look();
}

static void held_from_slack(void)
{
    char *holder = kept[0] = malloc(129);
    *(void **)(holder + malloc_usable_size(holder) - sizeof(void *)) = reveal(make_subject(100));
    scrub_stack();
    look();
}

#define WHILE_THREAD_SPINS(name) \
    static void name(void) \
    { \
        uintptr_t block = make_subject(100); \
        scrub_stack(); \
        start_thread(name##_thread, (void *)block); \
        while (!in_place) \
            sched_yield(); \
        look(); \
    }

#ifdef __aarch64__
#define SPIN_WITH_POINTER(name, place) \
    static void *name##_thread(void *hidden) \
    { \
        __asm__ volatile("mvn x2, %1\n" place "\nmov x2, 1\nstr w2, %0\n1: yield\nb 1b" \
                         : "=Q"(in_place) \
                         : "r"(hidden) \
                         : "x2", "x9", "x21", "v5", "v29"); \
        return NULL; \
    } \
    WHILE_THREAD_SPINS(name)

SPIN_WITH_POINTER(in_scratch_register, "mov x9, x2")
SPIN_WITH_POINTER(in_saved_register, "mov x21, x2")
SPIN_WITH_POINTER(in_neon_register, "mov v29.d[1], x2")
SPIN_WITH_POINTER(in_sve_register,
                  ".arch_extension sve\nmov z5.d, x2\ninsr z5.d, xzr\ninsr z5.d, xzr")

/* A compiler that is short of general registers keeps a pointer across a call in one of these. */
static void in_callers_float_register(void)
{
    uintptr_t block = make_subject(100);
    scrub_stack();
    __asm__ volatile("mvn x2, %0\nfmov d11, x2\nmov x2, 0" : : "r"(block) : "x2", "v11");
    look();
    __asm__ volatile("fmov x2, d11\nstr x2, %0" : "=Q"(kept[0]) : : "x2");
}

#define MACHINE_CASES CASE(in_neon_register), CASE(in_sve_register), CASE(in_callers_float_register)
#else
/* The pointer is made in rax and moved by `place`, so it is nowhere else. */
#define SPIN_WITH_POINTER(name, place) \
    static void *name##_thread(void *block) \
    { \
        __asm__ volatile("not %%rax\n" place "\nxor %%eax, %%eax\nmovl $1, %1\n1: pause\njmp 1b" \
                         : "+a"(block), "=m"(in_place)::"r9", "r14", "xmm5"); \
        return NULL; \
    } \
    WHILE_THREAD_SPINS(name)

SPIN_WITH_POINTER(in_scratch_register, "mov %%rax, %%r9")
SPIN_WITH_POINTER(in_saved_register, "mov %%rax, %%r14")
SPIN_WITH_POINTER(in_red_zone, "mov %%rax, -120(%%rsp)")
SPIN_WITH_POINTER(in_sse_register, "movq %%rax, %%xmm5")
SPIN_WITH_POINTER(in_avx_register, "vmovq %%rax, %%xmm5\nvperm2f128 $8, %%ymm5, %%ymm5, %%ymm5")
SPIN_WITH_POINTER(in_avx512_register, "vmovq %%rax, %%xmm20")

/* Where memmove has the pointers that it is moving. */
static void in_wide_register(void)
{
    if (__builtin_cpu_supports("avx"))
        in_avx_register();
    else
        in_sse_register();
}

static void in_last_registers(void)
{
    if (__builtin_cpu_supports("avx512f"))
        in_avx512_register();
    else
        in_wide_register();
}

static void *sleep_after_copying(void *block)
{
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("not %0\nvmovq %0, %%xmm5\nvperm2f128 $8, %%ymm5, %%ymm5, %%ymm5\nnot %0"
                         : "+r"(block)::"xmm5");
    in_place = gettid();
    while (pause())
        continue;
    return NULL;
}

static int is_in_pause(int tid)
{
    char path[64], call[16] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    int file = open(path, O_RDONLY);
    REQUIRE(read(file, call, sizeof call - 1) > 0 && close(file) == 0);
    return atoi(call) == SYS_pause;
}

static void stale_in_sleeping_threads_register(void)
{
    start_thread(sleep_after_copying, (void *)make_subject(100));
    while (!in_place || !is_in_pause(in_place))
        sched_yield();
    scrub_stack();
    look();
    while (!is_in_pause(in_place))
        sched_yield();
}

#define MACHINE_CASES \
    CASE(stale_in_sleeping_threads_register), CASE(in_red_zone), CASE(in_sse_register), \
        CASE(in_wide_register), CASE(in_last_registers)
#endif

static void in_thread_local_data(void)
{
    keep_in_thread_local_data(NULL);
    scrub_stack();
    look();
}

static void *keep_and_stay(void *block)
{
    kept_by_thread = reveal((uintptr_t)block);
    scrub_stack();
    return sleep_for_ever(&ready);
}

static void in_other_thread_local_data(void)
{
    uintptr_t block = make_subject(100);
    scrub_stack();
    start_thread(keep_and_stay, (void *)block);
    await(&ready);
    look();
}

static void in_thread_specific_data(void)
{
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, reveal(make_subject(100)));
    scrub_stack();
    look();
}

static void in_own_arena(void)
{
    ((void **)map_private(256 * PAGE))[9999] = reveal(make_subject(100));
    scrub_stack();
    look();
}

static void in_arena_mapped_behind_libc(void)
{
    void **arena = (void **)syscall(SYS_mmap, NULL, PAGE, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *arena = reveal(make_subject(100));
    scrub_stack();
    look();
}

static void look_and_exit(void)
{
    look();
    exit(0);
}

static void under_a_coroutine(void)
{
    static ucontext_t context;
    void *volatile block = reveal(make_subject(100));
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = kept[0] = malloc(16 * PAGE), .ss_size = 16 * PAGE};
    makecontext(&context, look_and_exit, 0);
    setcontext(&context);
    free(block);
}

static void *exit_from_thread(void *unused)
{
    look_and_exit();
    return unused;
}

static void on_main_stack_as_another_thread_exits(void)
{
    void *volatile block = reveal(make_subject(100));
    pthread_join(start_thread(exit_from_thread, NULL), NULL);
    free(block);
}

static void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    look();
    return NULL;
}

static void stale_in_ended_main_thread(void)
{
    start_thread(outlive_main, (void *)pthread_self());
    litter(NULL);
    pthread_exit(NULL);
}

MAIN(CASE(stale_in_hook_frames), CASE(stale_in_dead_stack), CASE(stale_in_joined_thread),
     CASE(stale_in_joined_threads_data), CASE(stale_in_running_thread), CASE(stale_in_freed_block),
     CASE(stale_in_ended_main_thread), CASE(before_top), CASE(before_free_chunks),
     CASE(before_free_chunks_in_other_arena), CASE(of_every_size), CASE(held_by_its_last_word),
     CASE(held_though_empty), CASE(held_from_slack), CASE(in_scratch_register),
     CASE(in_saved_register), CASE(in_thread_local_data), CASE(in_other_thread_local_data),
     CASE(in_thread_specific_data), CASE(in_own_arena), CASE(in_arena_mapped_behind_libc),
     CASE(under_a_coroutine), CASE(on_main_stack_as_another_thread_exits), MACHINE_CASES)
