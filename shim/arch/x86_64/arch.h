/* All that the shim knows of the processor, apart from the vector search. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "arch/common.h"

enum {
    PAGE_BYTES_MIN = 4096,
    PAGE_BYTES_MAX = 4096,
    /* The bytes below the stack pointer that a running function may still use. */
    RED_ZONE_BYTES = 128,
};

static inline size_t page_bytes(void)
{
    return PAGE_BYTES_MIN;
}

/* DWARF's numbers. The return address has a column of its own. */
enum {
    REGISTER_RBX = 3,
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_R12 = 12,
    REGISTER_PC = 16,
    REGISTER_RETURN = REGISTER_PC,
    REGISTER_COUNT = 17,
};

struct registers {
    uintptr_t value[REGISTER_COUNT];
};

/* Unwind tables here use no register that is not a real one. */
static inline bool arch_pseudo_register(uint64_t number, uintptr_t *value)
{
    (void)number;
    *value = 0;
    return false;
}

/* Return addresses are not signed here. */
static inline uintptr_t arch_code_address(uintptr_t return_address)
{
    return return_address;
}

/* The caller's pc, sp and bp. Using this forces the enclosing function to have a frame pointer. */
#define THIS_CALL() \
    ((struct call){.pc = (uintptr_t)__builtin_return_address(0), \
                   .sp = (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t), \
                   .bp = *(uintptr_t *)__builtin_frame_address(0)})

/* Where a frame has saved the return address and the frame pointer, in words from its CFA. `call`
 * always pushes the return address in the same place, so only the frame pointer's is packed. */
enum {
    CFA_OFFSET_BITS = 22,
    SAVES_BITS = 11
};

static inline int64_t arch_pack_saves(int64_t cfa_words, int64_t pc_words, int64_t bp_words)
{
    (void)cfa_words;
    (void)pc_words;
    return bp_words;
}

static inline int64_t arch_saved_pc_words(int64_t cfa_words, int64_t saves)
{
    (void)cfa_words;
    (void)saves;
    return -1;
}

static inline int64_t arch_saved_bp_words(int64_t cfa_words, int64_t saves)
{
    (void)cfa_words;
    return saves;
}

/* The signal trampoline needs no special handling here: libc's has a full unwind entry. */
static inline size_t arch_signal_registers(uintptr_t address, bool (*readable)(uintptr_t))
{
    (void)address;
    (void)readable;
    return 0;
}

static inline bool register_survives_calls(unsigned number)
{
    return number == REGISTER_RBX || number == REGISTER_BP ||
           (number >= REGISTER_R12 && number < REGISTER_PC);
}

/* Defines an exported function of one argument that runs on a fresh stack, with no frame itself. */
#define ARCH_EXPORT_ON_FRESH_STACK(name, function) \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\nendbr64\nlea " #function "(%rip), %rsi\n" \
            "jmp arch_call_on_fresh_stack\n.cfi_endproc\n.size " #name ", . - " #name \
            "\n.popsection")

enum {
    CONTEXT_WORDS = 16 + 32
};

/* Every word that an interrupted thread has in its general and SSE registers. */
static inline void arch_context_words(const ucontext_t *context, uintptr_t words[CONTEXT_WORDS])
{
    for (int i = 0; i < 16; i++)
        words[i] = context->uc_mcontext.gregs[i];
    __builtin_memcpy(words + 16, context->uc_mcontext.fpregs->_xmm, 32 * sizeof *words);
}

static inline struct registers arch_context_registers(const ucontext_t *context)
{
    static const int places[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    struct registers registers;
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers.value[i] = context->uc_mcontext.gregs[places[i]];
    return registers;
}

/* Clears the registers through which a compiler copies structs. */
static inline void arch_clear_vectors(void)
{
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                     "pxor %%xmm\\n, %%xmm\\n\n"
                     ".endr" ::
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                           "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory");
}

enum {
    WIDE_PARTS = 3,
    SYSCALL_BYTES = 2
};

/* Finds one part of the AVX and AVX-512 registers, and returns its number of words. That is 0 in a
 * system call, where they hold only what the last memcpy left. Not thread-safe. */
static inline size_t arch_context_wide_words(const ucontext_t *context, unsigned part,
                                             const uintptr_t **words)
{
    enum {
        XSAVE_LEAF = 0xd,
        SOFTWARE_BYTES_OFFSET = 464
    };
    static struct {
        unsigned component, size, offset;
    } parts[WIDE_PARTS] = {{.component = 2}, {.component = 6}, {.component = 7}};
    const struct _xstate *state = (const struct _xstate *)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *software = (const void *)((char *)state + SOFTWARE_BYTES_OFFSET);
    /* `syscall` leaves the next instruction's address in rcx. A restart moves rip back by 2. */
    uintptr_t step = context->uc_mcontext.gregs[REG_RCX] - context->uc_mcontext.gregs[REG_RIP];
    if (!step || step == SYSCALL_BYTES || software->magic1 != FP_XSTATE_MAGIC1 ||
        !(state->xstate_hdr.xstate_bv >> parts[part].component & 1))
        return 0;
    unsigned leaf = XSAVE_LEAF, subleaf = parts[part].component;
    if (!parts[part].size)
        __asm__("cpuid"
                : "=a"(parts[part].size), "=b"(parts[part].offset), "+c"(subleaf)
                : "a"(leaf)
                : "rdx");
    *words = (const uintptr_t *)((const char *)state + parts[part].offset);
    return parts[part].size / sizeof **words;
}

/* A handler that is installed without libc must bring its own signal trampoline. */
enum {
    ARCH_SA_RESTORER = 0x04000000
};
void arch_return_from_signal(void);

static inline bool arch_relocation_is_address(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

static inline uintptr_t arch_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t arch_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

/* What a system call has just returned. */
static inline long arch_context_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

/* Whether a system call has just returned something other than its third argument. For most reads
 * and writes that is the size, so the transfer may have been cut short. */
static inline bool arch_context_may_be_short(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    /* `syscall` leaves the next instruction's address in rcx. */
    return registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] != registers[REG_RDX];
}

/* Whether the registers that survive a system call still match `call`. */
static inline bool arch_context_has_arguments(const ucontext_t *context,
                                              const struct system_call *call)
{
    static const int places[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
        if ((uintptr_t)context->uc_mcontext.gregs[places[i]] != call->arguments[i])
            return false;
    return true;
}

/* Makes an interrupted thread continue at `pc`, as if its system call had returned `result`. */
static inline void arch_context_return(ucontext_t *context, uintptr_t pc, long result)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
    context->uc_mcontext.gregs[REG_RAX] = result;
}

/* Makes an interrupted thread repeat its system call. */
static inline void arch_context_repeat(ucontext_t *context, const struct system_call *call)
{
    arch_context_return(context, call->pc - SYSCALL_BYTES, call->number);
}

static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* Where a module's static thread-local data starts, given the offset that the loader chose. */
static inline intptr_t arch_thread_locals_start(intptr_t offset)
{
    return -offset;
}

/* libc's thread descriptor starts at the thread pointer, and the static thread-local data lies just
 * below. libc includes the descriptor in static_tls_bytes. */
static inline struct thread_layout arch_thread_layout(intptr_t descriptor_bytes,
                                                      intptr_t static_tls_bytes)
{
    return (struct thread_layout){0, descriptor_bytes, descriptor_bytes - static_tls_bytes,
                                  descriptor_bytes};
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
