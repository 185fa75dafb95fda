/* For signal handlers that want to catch a thread inside the shim, or after every instruction. */
#pragma once

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "expect.h"

enum {
    TRAP_FLAG = 0x100
};

static struct dl_find_object shim;
static void (*in_shim_action)(void);
static volatile bool stepping;

/* A trap that is blocked kills the process. */
static bool will_block_signals(const greg_t *registers)
{
    return memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) == 0 &&
           registers[REG_RAX] == SYS_rt_sigprocmask && registers[REG_RDI] == SIG_BLOCK;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    void *instruction = (void *)registers[REG_RIP];
    if (instruction >= shim.dlfo_map_start && instruction < shim.dlfo_map_end)
        in_shim_action();
    if (stepping && !will_block_signals(registers))
        registers[REG_EFL] |= TRAP_FLAG;
    else
        registers[REG_EFL] &= ~TRAP_FLAG;
}

/* Calls `action` whenever SIGALRM or a step interrupts the shim's own code. */
static void when_shim_is_interrupted(void (*action)(void))
{
    EXPECT(_dl_find_object(dlsym(RTLD_DEFAULT, "heapsake_label"), &shim) == 0);
    in_shim_action = action;
    struct sigaction handler = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &handler, NULL);
    sigaction(SIGALRM, &handler, NULL);
}

static void step_through(void (*function)(void))
{
    stepping = true;
    raise(SIGTRAP);
    function();
    stepping = false;
}
