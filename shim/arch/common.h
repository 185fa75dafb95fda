/* The declarations that are the same in every machine's arch.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct registers;

/* Enough of a caller's state to unwind through ordinary frames. */
struct call {
    uintptr_t pc, sp, bp;
};

enum {
    CODE_BYTES_BEFORE = 8,
    CODE_BYTES_AFTER = 32
};

/* A copy of the machine code on both sides of an address. */
struct code_window {
    uint8_t bytes[CODE_BYTES_BEFORE + CODE_BYTES_AFTER];
};

/* The instructions that end a function: how many words they take off the stack, and which of those
 * are the return address and the caller's frame pointer. */
struct epilogue {
    uint32_t words, pc_word, bp_word;
    bool restores_bp;
};

/* Offsets from the thread pointer: of libc's thread descriptor, and of the range that covers both
 * the descriptor and the static thread-local data. */
struct thread_layout {
    intptr_t descriptor, descriptor_end, start, end;
};

enum {
    SYSCALL_ARGUMENTS = 6
};

/* A system call that a thread was seen in. `pc` is just after its instruction, or 0 for no call. */
struct system_call {
    long number;
    uintptr_t arguments[SYSCALL_ARGUMENTS], sp, pc;
};

/* Stores the caller's registers as they will be after this returns. Call-clobbered ones are 0. */
void arch_capture_registers(struct registers *registers);

/* Calls `function` on a stack mapped for the purpose, without writing to the caller's own, whose
 * dead part may hold what a checkpoint is looking for. `stack` is null if there was no memory. */
enum {
    FRESH_STACK_BYTES = 64 << 10
};
typedef void fresh_stack_function(const void *argument, const struct registers *caller,
                                  void *stack);
void arch_call_on_fresh_stack(const void *argument, fresh_stack_function *function);
