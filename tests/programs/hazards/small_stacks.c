/* Allocates on the smallest stack that a thread can have, and in a handler on a small alternate
 * stack. Both have a guard page, and allocate enough to take the shim down its slow paths. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "expect.h"

enum {
    ROUNDS = 50000,
    /* Beyond the kernel's signal frame, whose size depends on the processor. */
    HANDLER_ROOM = 4096
};

static char *handler_frame;

static void *on_small_thread(void *unused)
{
    churn(ROUNDS, 11);
    return unused;
}

static void measure(int signal)
{
    (void)signal;
    handler_frame = __builtin_frame_address(0);
}

static void on_small_altstack(int signal)
{
    (void)signal;
    churn(ROUNDS, 13);
}

/* Returns the top of the stack. */
static char *raise_on_altstack(void (*handler)(int), size_t size)
{
    size_t page = getpagesize();
    char *guard =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(guard != MAP_FAILED && mprotect(guard, page, PROT_NONE) == 0);
    EXPECT(sigaltstack(&(stack_t){.ss_sp = guard + page, .ss_size = size}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    return guard + page + size;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    EXPECT(pthread_attr_setstacksize(&attributes, sysconf(_SC_THREAD_STACK_MIN)) == 0);
    EXPECT(pthread_create(&thread, &attributes, on_small_thread, NULL) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);

    free(malloc(13)); /* The allocator's own first call may need more. */
    char *top = raise_on_altstack(measure, 64 << 10);
    raise_on_altstack(on_small_altstack, top - handler_frame + HANDLER_ROOM);
    return 0;
}
