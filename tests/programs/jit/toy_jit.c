/* A JIT that obeys a command on each line of its input, and then answers with its pid. Its code
 * lies in numbered slots, and a chain of calls through them ends in an allocation. */
#include <fcntl.h>
#include <heapsake.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../hazards/expect.h"
#include "shapes.h"

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum {
    SLOT_BYTES = 64,
    CODE_BYTES = 64 << 10,
    CHAIN_MAX = 64,
    THREADS = 4,
    PAGE = 4096
};

static char *const code = (char *)0x2000000000; /* the same in each image, so a test can list it */
static __thread size_t size;

static NOINLINE void allocate(const link_t *rest, uintptr_t junk)
{
    (void)rest, (void)junk;
    free(malloc(size));
    NO_TAIL_CALL();
}

static NOINLINE void relay(const link_t *rest, uintptr_t junk)
{
    rest->run(rest + 1, junk);
    NO_TAIL_CALL();
}

/* Only this frame points to the block. */
static NOINLINE void hold(const link_t *rest, uintptr_t junk)
{
    void *volatile block = malloc(4321);
    rest->run(rest + 1, junk);
    free(block);
}

static NOINLINE void check(const link_t *rest, uintptr_t junk)
{
    (void)rest, (void)junk;
    heapsake_checkpoint("inside");
}

static const link_t *rest_in_handler;

static void on_signal(int number)
{
    (void)number;
    rest_in_handler->run(rest_in_handler + 1, 0);
    NO_TAIL_CALL();
}

static NOINLINE void interrupt(const link_t *rest, uintptr_t junk)
{
    (void)junk;
    rest_in_handler = rest;
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

static NOINLINE void start(const link_t *chain, size_t bytes, uintptr_t junk)
{
    size = bytes;
    chain->run(chain + 1, junk);
    NO_TAIL_CALL();
}

static const void *function_named(const char *name)
{
    const struct {
        const char *name;
        const void *function;
    } functions[] = {{"framed", framed},       {"trampoline", trampoline}, {"frameless", frameless},
                     {"borrowing", borrowing}, {"junky", junky},           {"relay", relay},
                     {"interrupt", interrupt}, {"jumping", jumping},       {"hold", hold},
                     {"check", check}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    return code + atol(name) * SLOT_BYTES;
}

static const char *map_path(void)
{
    static __thread char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return path;
}

static void write_map(int flags, const char *text, size_t length)
{
    int fd = open(map_path(), O_WRONLY | O_CREAT | flags, 0644);
    EXPECT(write(fd, text, length) == (ssize_t)length && close(fd) == 0);
}

static void emit(char *slot, const void *shape)
{
    memcpy(slot, shape, SLOT_BYTES);
    __builtin___clear_cache(slot, slot + SLOT_BYTES);
}

static void map_code(void)
{
    EXPECT(mmap(code, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == code);
}

/* Renames a slot before each call, so that the function "fN" allocates N bytes. */
static void *rename_and_call(void *number)
{
    char *slot = code + (size_t)number * PAGE, line[64];
    const link_t chain[] = {{(void *)slot}, {allocate}};
    emit(slot, framed);
    for (size_t bytes = 1 + (size_t)number; bytes <= 1000; bytes += THREADS) {
        write_map(O_APPEND, line, sprintf(line, "%p 40 f%zu\n", slot, bytes));
        start(chain, bytes, 0);
    }
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, rename_and_call, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* The frame pointer leads to each word of a false chain, on the stack or just above it, on a page
 * that is then taken away. */
static void *follow_junk(void *above)
{
    uintptr_t *words = above, here = (uintptr_t)words, after_call = (uintptr_t)code;
    const link_t chain[] = {{(void *)code}, {allocate}};
    uintptr_t near[] = {(uintptr_t)near, (uintptr_t)__builtin_return_address(0) + 1, 0, 0};
    while (memcmp((void *)after_call, "\x90\x5d", 2) != 0 &&
           memcmp((void *)after_call, "\x1f\x20", 2) != 0)
        after_call++;
    /* This one would lead on to real code, but first returns into data that looks like a call. */
    uintptr_t data[] = {(uintptr_t)__builtin_frame_address(0), (uintptr_t)&data[3], 0, 0};
#ifdef __x86_64__ /* Under qemu, /proc does not tell code from data. */
    memcpy(&data[2], (char *)after_call - sizeof *data, sizeof *data);
#endif
    uintptr_t loop[] = {(uintptr_t)loop, after_call, (uintptr_t)near, after_call, here, after_call};
    words[1] = after_call;
    const uintptr_t junk[] = {0,
                              8,
                              -1,
                              -16,
                              here,
                              here + 1,
                              here + PAGE - 8,
                              (uintptr_t)near,
                              (uintptr_t)data,
                              (uintptr_t)loop,
                              (uintptr_t)&loop[1],
                              (uintptr_t)&loop[2],
                              (uintptr_t)&loop[4]};
    for (int round = 0; round < 100; round++) {
        if (round == 50)
            EXPECT(mprotect(above, PAGE, PROT_NONE) == 0);
        for (size_t i = 0; i < sizeof junk / sizeof *junk; i++)
            start(chain, 7, junk[i]);
    }
    return NULL;
}

static char *above_stack;

static void follow_junk_in_handler(int number)
{
    (void)number;
    follow_junk(above_stack);
}

static void run_junk(void)
{
    size_t bytes = 64 * PAGE;
    char *area =
        mmap(NULL, bytes + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    above_stack = area + bytes;
    emit(code, junky);
    EXPECT(sigaltstack(&(stack_t){.ss_sp = area, .ss_size = bytes}, NULL) == 0);
    struct sigaction action = {.sa_handler = follow_junk_in_handler, .sa_flags = SA_ONSTACK};
    EXPECT(sigaction(SIGUSR2, &action, NULL) == 0 && raise(SIGUSR2) == 0);
}

static char *next_word(void)
{
    return strtok(NULL, " ");
}

/* "call TIMES BYTES FUNCTION..." */
static NOINLINE void call(void)
{
    link_t chain[CHAIN_MAX], *end = chain;
    long times = atol(next_word()), bytes = atol(next_word());
    for (const char *name; (name = next_word());)
        end++->run = function_named(name);
    end->run = allocate;
    while (times--)
        start(chain, bytes, 0);
}

/* The text is in hexadecimal, so that it may have any byte. */
static void write_decoded(int flags, char *text)
{
    size_t length = strlen(text) / 2;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    write_map(flags, text, length);
}

/* The child obeys until it is told to `exit`. */
static void fork_and_wait(void)
{
    pid_t child = fork();
    if (child)
        expect_exit(child, 0);
}

static void limit_descriptors(rlim_t most)
{
    struct rlimit limit;
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = most;
    EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static NOINLINE void obey(const char *command, char **arguments)
{
#define IS(name) (strcmp(command, name) == 0)
    if (IS("emit")) {
        char *slot = (char *)function_named(next_word());
        emit(slot, function_named(next_word()));
    } else if (IS("call")) {
        call();
    } else if (IS("append") || IS("rewrite")) {
        write_decoded(IS("append") ? O_APPEND : O_TRUNC, next_word());
    } else if (IS("remap")) {
        munmap(code, CODE_BYTES);
        map_code();
    } else if (IS("unlink")) {
        unlink(map_path());
    } else if (IS("limit")) {
        limit_descriptors(atol(next_word()));
    } else if (IS("threads")) {
        run_threads();
    } else if (IS("junk")) {
        run_junk();
    } else if (IS("fork")) {
        fork_and_wait();
    } else if (IS("exec")) {
        execv(arguments[0], arguments);
    } else {
        EXPECT(IS("exit"));
        unlink(map_path());
        exit(0);
    }
    NO_TAIL_CALL();
}

/* Unbuffered, since the input is shared with a child or the next program. */
static char *read_line(void)
{
    static char line[1 << 17];
    char *end = line;
    while (read(STDIN_FILENO, end, 1) == 1 && *end != '\n')
        end++;
    *end = '\0';
    return end == line ? "exit" : strtok(line, " ");
}

int main(int count, char **arguments)
{
    (void)count;
    map_code();
    for (;;) {
        SAY("%d\n", getpid());
        obey(read_line(), arguments);
    }
}
