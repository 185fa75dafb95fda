/* Threads that wait while checkpoints are taken. Each case fails if a wait ends when it should not,
 * or goes on when it should end. WAIT names the kind. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "../scan/cases.h"

static int ends[2], set, queue, semaphores;
static char plenty[4 << 20];
static sem_t never;
static atomic_int waiter, wakings, handled;

static int is(const char *kind)
{
    return strcmp(setting("WAIT"), kind) == 0;
}

static void remove_queues(void)
{
    msgctl(queue, IPC_RMID, NULL);
    semctl(semaphores, 0, IPC_RMID);
}

static void prepare(void)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN});
    queue = is("msgrcv") ? msgget(IPC_PRIVATE, 0600) : -1;
    semaphores = is("semop") ? semget(IPC_PRIVATE, 1, 0600) : -1;
}

static long wait_once(void)
{
    struct pollfd polled = {ends[0], .events = POLLIN};
    struct epoll_event event;
    struct timespec later = {.tv_sec = time(NULL) + 100};
    sigset_t none;
    fd_set readable;
    sigemptyset(&none);
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    if (is("recv_all"))
        REQUIRE(write(ends[1], "x", 1) == 1);
    if (is("timed_read"))
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 100},
                   sizeof(struct timeval));
    return is("pause")             ? pause()
           : is("sigsuspend")      ? sigsuspend(&none)
           : is("poll")            ? poll(&polled, 1, -1)
           : is("ppoll")           ? ppoll(&polled, 1, NULL, &none)
           : is("select")          ? select(ends[0] + 1, &readable, NULL, NULL, NULL)
           : is("epoll_wait")      ? epoll_wait(set, &event, 1, -1)
           : is("epoll_pwait")     ? epoll_pwait(set, &event, 1, -1, NULL)
           : is("msgrcv")          ? msgrcv(queue, plenty, 8, 0, 0)
           : is("semop")           ? semop(semaphores, &(struct sembuf){.sem_op = -1}, 1)
           : is("sem_wait")        ? sem_wait(&never)
           : is("sem_timedwait")   ? sem_timedwait(&never, &later)
           : is("sleep")           ? -(sleep(100) > 0)
           : is("timed_poll")      ? poll(&polled, 1, 100000)
           : is("usleep")          ? usleep(100000000)
           : is("nanosleep")       ? nanosleep(&(struct timespec){100, 0}, NULL)
           : is("clock_nanosleep") ? clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){100, 0},
                                                     &(struct timespec){0})
           : is("bare_sleep")      ? syscall(SYS_nanosleep, &(struct timespec){100, 0}, NULL)
           : is("recv_all")        ? recv(ends[0], plenty, sizeof plenty, MSG_WAITALL)
           : is("write")           ? write(ends[1], plenty, sizeof plenty)
                                   : read(ends[0], plenty, 1);
}

static void *wait_for_ever(void *unused)
{
    for (waiter = gettid();; wakings++)
        REQUIRE(wait_once() == -1 && (errno == EINTR || errno == EIDRM || errno == EINVAL));
    return unused;
}

/* Until the waiter's status has some text. It allocates nothing, and so enters no hook. */
static void await_status(const char *wanted)
{
    for (char text[4096] = "", path[64]; !strstr(text, wanted); sched_yield()) {
        snprintf(path, sizeof path, "/proc/self/task/%d/status", waiter);
        int file = open(path, O_RDONLY);
        ssize_t size = read(file, text, sizeof text - 1);
        text[size > 0 ? size : 0] = '\0';
        close(file);
    }
}

static void await_sleep(void)
{
    await_status("State:\tS");
}

static void count_signal(int signal)
{
    (void)signal;
    handled++;
}

static void handle_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
}

static void checkpoints(int count)
{
    for (int i = 0; i < count; i++) {
        await_sleep();
        heapsake_checkpoint("now");
    }
    await_sleep();
}

static void goes_on(void)
{
    prepare();
    start_thread(wait_for_ever, NULL);
    checkpoints(3);
    handle_signal();
    checkpoints(30);
    int woken = wakings;
    remove_queues();
    REQUIRE(woken == 0);
    _exit(0);
}

static void *wait_for_data(void *unused)
{
    waiter = gettid();
    REQUIRE(wait_once() == 1);
    return unused;
}

static void ends_with_data(void)
{
    prepare();
    handle_signal();
    pthread_t thread = start_thread(wait_for_data, NULL);
    checkpoints(3);
    REQUIRE(write(ends[1], "x", 1) == 1 && pthread_join(thread, NULL) == 0);
}

static void *transfer_plenty(void *unused)
{
    waiter = gettid();
    REQUIRE(wait_once() == sizeof plenty);
    return unused;
}

static void transfers_everything(void)
{
    static char other[sizeof plenty];
    prepare();
    pthread_t thread = start_thread(transfer_plenty, NULL);
    for (size_t left = sizeof other - is("recv_all"), part; left; left -= part) {
        checkpoints(2);
        part = left < sizeof other / 4 ? left : sizeof other / 4;
        REQUIRE((is("write") ? recv(ends[0], other, part, MSG_WAITALL)
                             : write(ends[1], other, part)) == (ssize_t)part);
    }
    pthread_join(thread, NULL);
}

static void *read_random_bytes(void *unused)
{
    for (waiter = gettid(); getrandom(plenty, sizeof plenty, 0) == sizeof plenty;)
        continue;
    syscall(SYS_exit_group, 9);
    return unused;
}

static void is_cancelled(void)
{
    prepare();
    handle_signal();
    void *result = NULL;
    pthread_t thread = start_thread(wait_for_ever, NULL);
    checkpoints(3);
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    REQUIRE(result == PTHREAD_CANCELED);
}

/* A checkpoint leaves this one running, since it blocks every signal. It sends one as soon as the
 * waiter is stopped, which shows in its mask. */
static void *signal_during_stop(void *to_process)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sem_post(&never);
    await_status("SigBlk:\tfffffff");
    REQUIRE((to_process ? kill(getpid(), SIGUSR1) : tgkill(getpid(), waiter, SIGUSR1)) == 0);
    return NULL;
}

static void *checkpoint_with_signal(void *to_process)
{
    await_sleep();
    pthread_t sender = start_thread(signal_during_stop, to_process);
    await(&never);
    heapsake_checkpoint("now");
    pthread_join(sender, NULL);
    for (int i = 0; i < 5000 && !wakings; i++)
        usleep(1000);
    REQUIRE(handled == 1 && wakings == 1);
    _exit(0);
}

static void signal_for_the_thread(void)
{
    prepare();
    handle_signal();
    start_thread(wait_for_ever, NULL);
    checkpoint_with_signal(NULL);
}

static void signal_for_the_process(void)
{
    prepare();
    handle_signal();
    start_thread(checkpoint_with_signal, "yes");
    wait_for_ever(NULL);
}

static void *watchdog(void *unused)
{
    waiter = gettid();
    wait_once();
    syscall(SYS_exit_group, 9);
    return unused;
}

static ssize_t flush_slowly(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    (void)bytes;
    usleep(getenv("VERY_SLOW") ? 1300000 : 50000);
    return (ssize_t)size;
}

/* libc flushes its streams after the checkpoint. */
static void exit_slowly(void)
{
    prepare();
    start_thread(is("getrandom") ? read_random_bytes : watchdog, NULL);
    await_status(is("getrandom") ? "State:\tR" : "State:\tS");
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = flush_slowly}));
}

static void *print_plenty(void *stream)
{
    waiter = gettid();
    fwrite(plenty, 1, sizeof plenty, stream);
    return NULL;
}

/* exit waits for the stream's lock, and another process reads the pipe only later. */
static void exit_while_printing(void)
{
    FILE *stream = popen("sleep 0.5; cat >/dev/null", "w"); /* NOLINT(cert-env33-c) */
    start_thread(print_plenty, stream);
    await_sleep();
}

/* It prints its pid, and ends with 0 if SIGUSR1 is the first thing to end its wait. */
static void until_signalled(void)
{
    prepare();
    handle_signal();
    printf("%d\n", getpid());
    fflush(stdout);
    REQUIRE(wait_once() == -1 && handled == 1);
}

MAIN(CASE(goes_on), CASE(ends_with_data), CASE(transfers_everything), CASE(is_cancelled),
     CASE(signal_for_the_thread), CASE(signal_for_the_process), CASE(exit_slowly),
     CASE(exit_while_printing), CASE(until_signalled))
