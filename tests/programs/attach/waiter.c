/* usage: waiter WAIT
 * Has one thread, which waits in one way, and ends with 99 if that fails or if anything about the
 * thread has changed. A byte on stdin ends the waits that watch it, and SIGUSR1 ends them all. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "../hazards/expect.h"

static volatile sig_atomic_t signalled;

static void on_signal(int signal)
{
    signalled = signal;
}

static long wait_in_epoll(int timeout)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    EXPECT(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    return epoll_wait(poller, &event, 1, timeout);
}

static long wait_in_pwait2(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    EXPECT(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    return epoll_pwait2(poller, &event, 1, &(struct timespec){1000, 0}, NULL);
}

/* Its stack pointer is below every page that the stack has so far. */
static long read_into_deep_frame(void)
{
    char buffer[1 << 20];
    long result = SYS_read;
#ifdef __x86_64__
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0), "S"(buffer + sizeof buffer - 1), "d"(1)
                     : "rcx", "r11", "memory");
#endif
    return result;
}

static void *forward_byte(void *end)
{
    char byte;
    EXPECT(read(STDIN_FILENO, &byte, 1) == 1 && write(*(int *)end, &byte, 1) == 1);
    return NULL;
}

static long wait_in_recv(struct timeval timeout, bool is_fed)
{
    static int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    EXPECT(!is_fed || pthread_create(&(pthread_t){0}, NULL, forward_byte, &ends[1]) == 0);
    errno = EDOM;
    return recv(ends[0], &(char){0}, 1, 0);
}

static long time_out_in_recv(void)
{
    EXPECT(wait_in_recv((struct timeval){1, 500000}, false) == -1 && errno == EAGAIN);
    errno = EDOM;
    return 1;
}

static long wait_in_sigsuspend(void)
{
    sigset_t one, old;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, &old);
    long result = sigsuspend(&old);
    sigprocmask(SIG_SETMASK, &old, &one);
    EXPECT(sigismember(&one, SIGUSR1));
    return result;
}

/* Never waits. It has a value in every kind of register, and one in the red zone. */
static long spin(void)
{
    long changed = 0;
#ifdef __x86_64__
    static const long values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    long upper;
    __asm__ volatile("vmovdqu (%[values]), %%ymm1\n"
                     "movq $77, -64(%%rsp)\n"
                     "mov $78, %%r11\n"
                     "fld1\n"
                     "std\n"
                     "1: cmpl $0, %[signalled]\n"
                     "je 1b\n"
                     "movq -64(%%rsp), %[changed]\n"
                     "add %%r11, %[changed]\n"
                     "fistpq -64(%%rsp)\n"
                     "add -64(%%rsp), %[changed]\n"
                     "pushf\n"
                     "pop %[upper]\n"
                     "cld\n"
                     "and $0x400, %[upper]\n"
                     "add %[upper], %[changed]\n"
                     "vextractf128 $1, %%ymm1, %%xmm1\n"
                     "vmovq %%xmm1, %[upper]\n"
                     : [changed] "=&r"(changed), [upper] "=&r"(upper)
                     : [values] "r"(values), [signalled] "m"(signalled)
                     : "r11", "xmm1", "cc", "memory");
    changed += upper - values[2] - (77 + 78 + 1 + 0x400);
#endif
    EXPECT(!changed && errno == EDOM);
    errno = EINTR;
    return -1;
}

static int read_byte(void)
{
    return (int)read(STDIN_FILENO, &(char){0}, 1);
}

static int read_in_callback(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    return read_byte();
}

static void read_in_handler(int signal)
{
    EXPECT(signal && read_byte() == 1);
}

static void read_in_coroutine(void)
{
    EXPECT(read_byte() == 1);
}

static long switch_stacks(void)
{
    static ucontext_t coroutine, back;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    coroutine.uc_link = &back;
    makecontext(&coroutine, read_in_coroutine, 0);
    return swapcontext(&back, &coroutine) + 1;
}

static void *read_and_exit(void *unused)
{
    (void)unused;
    exit(read_byte() != 1);
}

static long leave_to_thread(size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    EXPECT(pthread_create(&thread, &attributes, read_and_exit, NULL) == 0);
    pthread_exit(NULL);
}

static long wait_in(const char *way)
{
    struct timespec long_time = {1000, 0};
    fd_set input = {{1}};
    sem_t semaphore;
    sigset_t none;
    sem_init(&semaphore, 0, 0);
    sigemptyset(&none);
    signal(SIGUSR2, read_in_handler);
    errno = EDOM;
#define WAY(name, call) \
    if (strcmp(way, name) == 0) \
        return call;
    WAY("read", read_byte())
    WAY("epoll", wait_in_epoll(-1))
    WAY("timed epoll", wait_in_epoll(1000000))
    WAY("short epoll", wait_in_epoll(1500) + 1)
    WAY("timed poll", poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000000))
    WAY("select", select(1, &input, NULL, NULL, NULL))
    WAY("sleep", nanosleep(&long_time, NULL))
    WAY("semaphore", sem_wait(&semaphore))
    WAY("futex", syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &long_time))
    WAY("sigtimedwait", sigtimedwait(&none, NULL, &long_time))
    WAY("sigsuspend", wait_in_sigsuspend())
    WAY("timed recv", wait_in_recv((struct timeval){1000, 0}, false))
    WAY("fed recv", wait_in_recv((struct timeval){1000, 0}, true))
    WAY("short recv", time_out_in_recv())
    WAY("timed pwait2", wait_in_pwait2())
    WAY("deep frame", read_into_deep_frame())
    WAY("spin", spin())
    WAY("other thread", leave_to_thread(1 << 20))
    WAY("small stack", leave_to_thread(PTHREAD_STACK_MIN))
    WAY("callback", dl_iterate_phdr(read_in_callback, NULL))
    WAY("handler", raise(SIGUSR2) + 1)
    WAY("coroutine", switch_stacks())
    return 0;
}

int main(int argc, char **argv)
{
    static char room[1 << 16];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGWINCH);
    EXPECT(argc == 2 && !sigaltstack(&stack, NULL) && !sigprocmask(SIG_SETMASK, &mask, NULL));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    SAY("ready\n");
    long result = wait_in(argv[1]);
    EXPECT(signalled ? result == -1 && errno == EINTR : result == 1 && errno == EDOM);
    EXPECT(!sigaltstack(NULL, &stack) && stack.ss_sp == room && !stack.ss_flags);
    EXPECT(!sigprocmask(SIG_SETMASK, NULL, &mask) && sigismember(&mask, SIGWINCH) &&
           !sigismember(&mask, SIGTERM));
    return 0;
}
