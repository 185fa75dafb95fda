/* Allocates on coroutine stacks that are full of junk, and under generated code. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "expect.h"

enum {
    PAGE = 4096,
    STACK_BYTES = 16 * PAGE
};

static ucontext_t scheduler, coroutine;

static void in_coroutine(void)
{
    free(malloc(21));
    swapcontext(&coroutine, &scheduler);
    free(malloc(21));
}

static void between_switches(void)
{
    free(malloc(22));
}

/* The stack has unreadable pages on both sides, and is gone before the next allocation. */
static void run_coroutine(uintptr_t junk)
{
    char *area = mmap(NULL, STACK_BYTES + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *stack = (uintptr_t *)(area + PAGE);
    EXPECT(mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) == 0);
    for (size_t i = 0; i < STACK_BYTES / sizeof *stack; i++)
        stack[i] = junk;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, in_coroutine, 0);
    coroutine.uc_mcontext.gregs[REG_RBP] = (greg_t)junk;
    swapcontext(&scheduler, &coroutine);
    between_switches();
    swapcontext(&scheduler, &coroutine);
    munmap(area, STACK_BYTES + 2 * PAGE);
    between_switches();
}

static void under_generated_code(void)
{
    free(malloc(23));
}

static void run_generated_code(uintptr_t junk)
{
    /* push %rbp; mov %rsi, %rbp; call *%rdi; pop %rbp; ret */
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xf5, 0xff, 0xd7, 0x5d, 0xc3};
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    EXPECT(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void (*)(void), uintptr_t))page)(under_generated_code, junk);
    munmap(page, PAGE);
}

int main(void)
{
    const uintptr_t junk[] = {0,
                              UINTPTR_MAX,
                              0x4141414141414141,
                              0x10000,
                              (uintptr_t)run_coroutine + 40,
                              (uintptr_t)__builtin_frame_address(0)};
    for (size_t i = 0; i < sizeof junk / sizeof *junk; i++) {
        run_coroutine(junk[i]);
        run_generated_code(junk[i]);
    }
    return 0;
}
