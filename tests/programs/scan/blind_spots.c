/* Memory that a checkpoint cannot read, and threads that it cannot stop. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "cases.h"

#define TERABYTE ((size_t)1 << 40)
#define NOBODY 65534

static void *volatile kept;
static sem_t ready;
static int channel[2], unprivileged;

static void look(void)
{
    watch_marker();
    heapsake_checkpoint("now");
}

static void forbidden_page_in_block(void)
{
    char *block = kept = valloc(3 * PAGE);
    for (size_t page = 0; page < 3; page++)
        put_marker(block + page * PAGE + 100);
    REQUIRE(mprotect(block + PAGE, PAGE, PROT_NONE) == 0);
    look();
}

static void forbidden_page_in_mapping(void)
{
    char *memory = map_private(3 * PAGE);
    for (size_t page = 0; page < 3; page++)
        put_marker(memory + page * PAGE + 100);
    REQUIRE(mprotect(memory + PAGE, PAGE, PROT_NONE) == 0);
    look();
}

/* The page has the only copy of the marker, and the only pointer to a block. */
NOINLINE static void seal_page(int protection)
{
    void **page = (void **)map_private(PAGE);
    page[0] = malloc(100);
    put_marker(page + 1);
    REQUIRE(mprotect(page, PAGE, protection) == 0);
}

static void sealed_mapping(void)
{
    seal_page(PROT_NONE);
    scrub_stack();
    look();
}

static void write_only_mapping(void)
{
    seal_page(PROT_WRITE);
    scrub_stack();
    look();
}

static void mapping_past_its_file(void)
{
    int file = fileno(tmpfile());
    REQUIRE(ftruncate(file, PAGE) == 0);
    put_marker(mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    look();
}

/* Reading a page, even one of zeros, would take page tables. */
static void look_without_touching(void)
{
    struct rusage usage;
    look();
    getrusage(RUSAGE_SELF, &usage);
    REQUIRE(usage.ru_minflt < 100000);
}

static void reserved_terabyte(void)
{
    map_memory(TERABYTE, PROT_NONE, MAP_PRIVATE);
    look_without_touching();
}

static void writable_terabyte(void)
{
    map_private(TERABYTE);
    look_without_touching();
}

static void sparse_gigabytes(void)
{
    put_marker(map_private(TERABYTE / 64) + TERABYTE / 100);
    look_without_touching();
}

/* As in a sandbox, or on a kernel that is older than PAGEMAP_SCAN. */
static void few_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(rules), rules}) == 0);
    map_memory(TERABYTE, PROT_NONE, MAP_PRIVATE);
    sparse_gigabytes();
}

static void no_descriptor_left(void)
{
    struct rlimit limit;
    watch_marker();
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    look();
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void wait_in_read(void)
{
    char byte;
    REQUIRE(read(channel[0], &byte, 1) == 1);
}

static void wait_in_loop(void)
{
    while (!kept)
        continue;
}

static void wait_for_signal(void)
{
    sigset_t all;
    sigfillset(&all);
    REQUIRE(sigwaitinfo(&all, NULL) == SIGUSR1);
}

struct waiter {
    void (*wait)(void);
    int how;
};

static void *hold_and_wait(void *context)
{
    const struct waiter *waiter = context;
    char bytes[MARKER_BYTES];
    void *volatile block = malloc(100);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(waiter->how, &all, NULL);
    put_marker(bytes);
    sem_post(&ready);
    waiter->wait();
    free(block);
    return NULL;
}

NOINLINE static void lose_a_block(void)
{
    REQUIRE(malloc(555));
}

static void look_while_waiting(void (*wait)(void), int how)
{
    REQUIRE(pipe(channel) == 0);
    pthread_t thread = start_thread(hold_and_wait, &(struct waiter){wait, how});
    pthread_setname_np(thread, "waiter");
    await(&ready);
    lose_a_block();
    scrub_stack();
    uid_t user = geteuid();
    if (unprivileged)
        REQUIRE((user || syscall(SYS_setfsuid, NOBODY) == 0) && prctl(PR_SET_DUMPABLE, 0) == 0);
    look();
    syscall(SYS_setfsuid, user);
    if (wait == wait_for_signal)
        pthread_kill(thread, SIGUSR1);
    kept = channel;
    REQUIRE(write(channel[1], "", 1) == 1);
    pthread_join(thread, NULL);
}

static void asleep(void)
{
    look_while_waiting(wait_in_read, SIG_UNBLOCK);
}

static void deaf_and_asleep(void)
{
    look_while_waiting(wait_in_read, SIG_BLOCK);
}

static void deaf_and_busy(void)
{
    look_while_waiting(wait_in_loop, SIG_BLOCK);
}

static void waiting_for_every_signal(void)
{
    look_while_waiting(wait_for_signal, SIG_BLOCK);
}

/* Such a process may not ask what its threads are waiting for, unless it is root's. */
static void waiting_without_privileges(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    unprivileged = 1;
    waiting_for_every_signal();
}

static void refuse_signal(int signal)
{
    REQUIRE(!signal);
}

static void every_signal_taken(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        signal(number, refuse_signal);
    asleep();
}

MAIN(CASE(forbidden_page_in_block), CASE(forbidden_page_in_mapping), CASE(sealed_mapping),
     CASE(write_only_mapping), CASE(mapping_past_its_file), CASE(reserved_terabyte),
     CASE(writable_terabyte), CASE(sparse_gigabytes), CASE(few_system_calls),
     CASE(no_descriptor_left), CASE(asleep), CASE(deaf_and_asleep), CASE(deaf_and_busy),
     CASE(waiting_for_every_signal), CASE(waiting_without_privileges), CASE(every_signal_taken))
