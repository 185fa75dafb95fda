/* usage: server [HABIT]
 * Knows nothing of heapsake. It waits in epoll_wait for a line, does as its first letter says, and
 * answers with its pid. It ends when stdin does. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../hazards/expect.h"

enum {
    BLOCK_BYTES = 1000,
    BLOCKS_MAX = 1000,
    WORKERS = 3
};

static char *blocks[BLOCKS_MAX];
static size_t block_count;
static _Atomic int caught[NSIG];
static const char *habit;

static bool has_habit(const char *name)
{
    return strcmp(habit, name) == 0;
}

/* Byte by byte, so that the block has the only copy of "payload". */
static void add_block(void)
{
    volatile char *block = blocks[block_count++] = calloc(1, BLOCK_BYTES);
    for (const char *letter = "PAYLOAD"; *letter; letter++)
        *block++ = (char)(*letter | ' ');
}

static void count_signal(int signal)
{
    caught[signal]++;
}

static void set_every_action(void (*handler)(int))
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void expect_signals_to_be_its_own(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        EXPECT(caught[number] == 0);
        if (number == SIGKILL || number == SIGSTOP || sigaction(number, NULL, &action) != 0)
            continue;
        EXPECT(action.sa_handler == (has_habit("handling") ? count_signal : SIG_DFL));
        if (has_habit("handling") && (number == SIGUSR1 || number >= SIGRTMIN))
            EXPECT(raise(number) == 0 && atomic_exchange(&caught[number], 0) == 1);
    }
    sigset_t pending;
    EXPECT(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *work(void *unused)
{
    for (;;) {
        churn(500, 1);
        usleep(100);
    }
    return unused;
}

static void fork_once(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    while (waitpid(child, NULL, 0) != child)
        EXPECT(errno == EINTR);
}

static void *fork_forever(void *unused)
{
    for (;;)
        fork_once();
    return unused;
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

static void cancel_a_thread(void)
{
    void *result;
    pthread_t thread = start(rest);
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    EXPECT(result == PTHREAD_CANCELED);
}

/* Past libc, which would leave out its own. */
static void mask_every_signal(int how)
{
    EXPECT(syscall(SYS_rt_sigprocmask, how, &(long){-1}, NULL, sizeof(long)) == 0);
}

/* All but an instant of this is spent inside the shim, where no checkpoint can begin. */
static void clear_large_blocks(void)
{
    churn(100, 20 << 20);
}

static void repeat_until_told(void (*task)(void))
{
    SAY("repeating\n");
    while (poll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0)
        task();
}

static void obey(char order)
{
    if (order == 'a')
        add_block();
    else if (order == 'f')
        free(blocks[--block_count]);
    else if (order == 'c')
        cancel_a_thread();
    else if (order == 's')
        expect_signals_to_be_its_own();
    else if (order == 'm' || order == 'u')
        mask_every_signal(order == 'm' ? SIG_BLOCK : SIG_UNBLOCK);
    else if (order == 'l' || order == 'k')
        repeat_until_told(order == 'l' ? clear_large_blocks : fork_once);
    else if (order == 'x')
        execl("/proc/self/exe", "successor", NULL);
}

static void *serve(void *unused)
{
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    EXPECT(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    for (char line[2];; obey(line[0])) {
        /* Not by stdio, which allocates. */
        char answer[16];
        EXPECT(write(STDOUT_FILENO, answer, snprintf(answer, sizeof answer, "%d\n", getpid())) > 0);
        while (epoll_wait(poller, &event, 1, -1) < 0)
            EXPECT(errno == EINTR);
        if (read(STDIN_FILENO, line, sizeof line) <= 0)
            exit(0);
    }
    return unused;
}

static pthread_t first_thread;

static void *serve_after_the_first(void *unused)
{
    EXPECT(pthread_join(first_thread, NULL) == 0);
    return serve(unused);
}

int main(int argc, char **argv)
{
    habit = argc > 1 ? argv[1] : "idle";
    sigset_t all;
    sigfillset(&all);
    set_every_action(has_habit("handling") ? count_signal : SIG_DFL);
    if (has_habit("blocking"))
        sigprocmask(SIG_BLOCK, &all, NULL);
    if (has_habit("handling") || has_habit("resetting"))
        start(rest);
    for (int i = 0; i < WORKERS && (has_habit("busy") || has_habit("forking")); i++)
        start(work);
    if (has_habit("forking"))
        start(fork_forever);
    if (has_habit("secretive"))
        EXPECT(prctl(PR_SET_DUMPABLE, 0) == 0);
    if (has_habit("daemon"))
        EXPECT(daemon(1, 1) == 0);
    if (has_habit("headless")) {
        first_thread = pthread_self();
        start(serve_after_the_first);
        pthread_exit(NULL);
    }
    serve(NULL);
}
