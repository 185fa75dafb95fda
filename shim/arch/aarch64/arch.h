/* All that the shim knows of the processor, apart from the vector search. */
#pragma once

#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

#include "arch/common.h"

enum {
    PAGE_BYTES_MIN = 4 << 10,
    PAGE_BYTES_MAX = 64 << 10,
    RED_ZONE_BYTES = 0,
};

/* The kernel may use pages of 4, 16 or 64 KiB, and one binary must work with each. */
static inline size_t page_bytes(void)
{
    return getpagesize();
}

/* DWARF's register numbers, which are also the order of the registers in a signal's context. */
enum {
    REGISTER_X8 = 8,
    REGISTER_X15 = 15,
    REGISTER_X19 = 19,
    REGISTER_BP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
    REGISTER_VECTOR_WORDS = 46,
};

struct registers {
    uintptr_t value[REGISTER_COUNT];
};

/* Unwind tables treat the SVE vector length as a register, since frame sizes depend on it. */
static inline bool arch_pseudo_register(uint64_t number, uintptr_t *value)
{
    if (number != REGISTER_VECTOR_WORDS || !(getauxval(AT_HWCAP) & HWCAP_SVE))
        return false;
    register uintptr_t x0 __asm__("x0");
    __asm__ volatile(".inst 0x04e0e3e0" : "=r"(x0)); /* cntd x0 */
    *value = x0;
    return true;
}

/* Strips the signature that pointer authentication may have put in a return address. An unsigned
 * address is unchanged, so no caller needs to know which ones are signed. */
static inline uintptr_t arch_code_address(uintptr_t return_address)
{
    register uintptr_t x30 __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(x30)); /* xpaclri, which is a no-op on older processors */
    return x30;
}

/* clang takes the frame pointer for the CFA, which here is at no fixed distance from it. */
#ifdef __clang__
#define CALLERS_SP() __builtin_sponentry()
#else
#define CALLERS_SP() __builtin_dwarf_cfa()
#endif

/* The caller's pc, sp and bp. Using this forces the enclosing function to have a frame pointer. */
#define THIS_CALL() \
    ((struct call){.pc = (uintptr_t)__builtin_return_address(0), \
                   .sp = (uintptr_t)CALLERS_SP(), \
                   .bp = *(uintptr_t *)__builtin_frame_address(0)})

/* Where a frame has saved the return address and the frame pointer, in words from its CFA. They
 * are close to each other, and to one end of the frame: gcc prefers the bottom and clang the top.
 * So they pack as a bit for the end, the step between them, and the distance from that end. */
enum {
    CFA_OFFSET_BITS = 18,
    SAVES_BITS = 15,
    SAVES_STEPS = 64,
};

static inline int64_t arch_pack_saves(int64_t cfa_words, int64_t pc_words, int64_t bp_words)
{
    bool from_bottom = -pc_words > cfa_words / 2;
    int64_t step = (bp_words - pc_words + SAVES_STEPS / 2) & (SAVES_STEPS - 1);
    return ((pc_words + (from_bottom ? cfa_words : 0)) * SAVES_STEPS + step) * 2 + from_bottom;
}

static inline int64_t arch_saved_pc_words(int64_t cfa_words, int64_t saves)
{
    return (saves >> 1 >> __builtin_ctz(SAVES_STEPS)) - (saves & 1 ? cfa_words : 0);
}

static inline int64_t arch_saved_bp_words(int64_t cfa_words, int64_t saves)
{
    return arch_saved_pc_words(cfa_words, saves) + (saves >> 1 & (SAVES_STEPS - 1)) -
           SAVES_STEPS / 2;
}

/* If `address` is in the signal trampoline, returns how far above its stack pointer the interrupted
 * registers are; else 0. The trampoline is recognized by its two instructions, because its unwind
 * entry is missing or, in some kernels, leaves out the frame that was interrupted. */
static inline size_t arch_signal_registers(uintptr_t address, bool (*readable)(uintptr_t))
{
    const uint32_t load_number = 0xd2801168, system_call = 0xd4000001;
    const uint32_t *code = (const uint32_t *)((address + 1) & -sizeof *code);
    if (!readable((uintptr_t)code))
        return 0;
    bool found = code[0] == system_call ? readable((uintptr_t)(code - 1)) && code[-1] == load_number
                                        : code[0] == load_number && code[1] == system_call;
    return found ? sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) : 0;
}

/* In captured registers, the slots of x8 to x15 hold d8 to d15 instead: those survive calls, and a
 * compiler may keep a pointer in them. */
static inline bool register_survives_calls(unsigned number)
{
    return (number >= REGISTER_X8 && number <= REGISTER_X15) ||
           (number >= REGISTER_X19 && number <= REGISTER_BP);
}

/* Defines an exported function of one argument that runs on a fresh stack, with no frame itself. */
#define ARCH_EXPORT_ON_FRESH_STACK(name, function) \
    __asm__(".pushsection .text\n.balign 4\n.globl " #name "\n.type " #name ", %function\n" #name \
            ":\n.cfi_startproc\nhint 34\nadrp x1, " #function "\nadd x1, x1, :lo12:" #function \
            "\nb arch_call_on_fresh_stack\n.cfi_endproc\n.size " #name ", . - " #name \
            "\n.popsection")

/* One of the records that follow the general registers in a signal's context, or null. */
static inline const void *arch_context_record(const ucontext_t *context, uint32_t magic)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != magic)
        record = record->magic == EXTRA_MAGIC
                     ? (const void *)((const struct extra_context *)record)->datap
                     : (const void *)((const char *)record + record->size);
    return record->magic ? record : NULL;
}

enum {
    CONTEXT_WORDS = 32 + 64
};

/* Every word that an interrupted thread has in its general and NEON registers. */
static inline void arch_context_words(const ucontext_t *context, uintptr_t words[CONTEXT_WORDS])
{
    for (int i = 0; i < REGISTER_SP; i++)
        words[i] = context->uc_mcontext.regs[i];
    words[REGISTER_SP] = context->uc_mcontext.sp;
    const struct fpsimd_context *vectors = arch_context_record(context, FPSIMD_MAGIC);
    if (vectors)
        __builtin_memcpy(words + 32, vectors->vregs, sizeof vectors->vregs);
}

static inline struct registers arch_context_registers(const ucontext_t *context)
{
    struct registers registers;
    for (int i = 0; i < REGISTER_SP; i++)
        registers.value[i] = context->uc_mcontext.regs[i];
    registers.value[REGISTER_SP] = context->uc_mcontext.sp;
    registers.value[REGISTER_PC] = context->uc_mcontext.pc;
    return registers;
}

/* v8 to v15 are callee-saved, so they hold nothing of a function that has returned. */
static inline void arch_clear_vectors(void)
{
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "movi v\\n\\().16b, 0\n"
                     ".endr" ::
                         : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18",
                           "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
                           "v29", "v30", "v31", "memory");
}

enum {
    WIDE_PARTS = 1,
    SYSCALL_BYTES = 4
};

/* The SVE registers. Returns how many words they have: none if the thread has not used them. */
static inline size_t arch_context_wide_words(const ucontext_t *context, unsigned part,
                                             const uintptr_t **words)
{
    (void)part;
    const struct sve_context *sve = arch_context_record(context, SVE_MAGIC);
    size_t size = sve ? (size_t)SVE_NUM_ZREGS * sve->vl : 0;
    if (!sve || sve->head.size < sizeof *sve + size)
        return 0;
    *words = (const uintptr_t *)(sve + 1);
    return size / sizeof **words;
}

/* A handler that is installed without libc needs no restorer: the kernel has its own trampoline. */
enum {
    ARCH_SA_RESTORER = 0
};
static void (*const arch_return_from_signal)(void) = NULL;

static inline bool arch_relocation_is_address(unsigned type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

static inline uintptr_t arch_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

static inline uintptr_t arch_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* What a system call has just returned. */
static inline long arch_context_result(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[0];
}

/* Whether a system call has just returned something other than its third argument. For most reads
 * and writes that is the size, so the transfer may have been cut short. */
static inline bool arch_context_may_be_short(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001, *next = (const uint32_t *)context->uc_mcontext.pc;
    return (uintptr_t)next % PAGE_BYTES_MIN && next[-1] == svc &&
           context->uc_mcontext.regs[0] != context->uc_mcontext.regs[2];
}

/* Whether the registers that survive a system call still match `call`. */
static inline bool arch_context_has_arguments(const ucontext_t *context,
                                              const struct system_call *call)
{
    for (int i = 1; i < SYSCALL_ARGUMENTS; i++)
        if (context->uc_mcontext.regs[i] != call->arguments[i])
            return false;
    return (long)context->uc_mcontext.regs[REGISTER_X8] == call->number;
}

/* Makes an interrupted thread continue at `pc`, as if its system call had returned `result`. */
static inline void arch_context_return(ucontext_t *context, uintptr_t pc, long result)
{
    context->uc_mcontext.pc = pc;
    context->uc_mcontext.regs[0] = result;
}

/* Makes an interrupted thread repeat its system call. */
static inline void arch_context_repeat(ucontext_t *context, const struct system_call *call)
{
    arch_context_return(context, call->pc - SYSCALL_BYTES, (long)call->arguments[0]);
}

static inline uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* Where a module's static thread-local data starts, given the offset that the loader chose. */
static inline intptr_t arch_thread_locals_start(intptr_t offset)
{
    return offset;
}

/* libc's thread descriptor lies just below the thread pointer. Above the pointer are two more words
 * that belong with the descriptor, and then the static thread-local data. */
static inline struct thread_layout arch_thread_layout(intptr_t descriptor_bytes,
                                                      intptr_t static_tls_bytes)
{
    return (struct thread_layout){-descriptor_bytes, 2 * sizeof(uintptr_t), -descriptor_bytes,
                                  static_tls_bytes};
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
}
