/* Functions with no unwind table, which can be called in place or copied. Each calls the next
 * function of a chain, as `relay` in toy_jit.c does. */
#pragma once

#include <stdint.h>

typedef struct link {
    void (*run)(const struct link *rest, uintptr_t junk);
} link_t;

#define SHAPE(name, before, after) \
    extern const char(name)[]; \
    __asm__(".pushsection .text\n.balign 64\n.globl " #name "\n.hidden " #name "\n.type " #name \
            ", %function\n" #name ":\n" before CALL_NEXT after "ret\n.size " #name ", . - " #name \
            "\n.balign 64\n.popsection")

/* `framed` has a frame pointer and locals. `trampoline` and `frameless` are Python's trampolines,
 * from 3.13 on and in 3.12. `borrowing` leaves its caller's frame pointer alone, and `junky` has
 * junk there. `jumping` sets a return address and jumps, as Java's interpreter does. A `nop` hides
 * the epilogue. */
#ifdef __x86_64__
#define CALL_NEXT "mov (%rdi), %rax\nadd $8, %rdi\ncall *%rax\n"
SHAPE(framed, "push %rbp\nmov %rsp, %rbp\nsub $4000, %rsp\n", "leave\n");
SHAPE(trampoline, "push %rbp\nmov %rsp, %rbp\n", "pop %rbp\n");
SHAPE(jumping,
      "push %rbp\nmov %rsp, %rbp\nlea 1f(%rip), %rax\npush %rax\nmov (%rdi), %rax\n"
      "add $8, %rdi\njmp *%rax\n",
      "nop\n1: leave\n");
SHAPE(frameless, "sub $8, %rsp\n", "add $8, %rsp\n");
SHAPE(borrowing, "sub $24, %rsp\n", "nop\nadd $24, %rsp\n");
SHAPE(junky, "push %rbp\nmov %rsi, %rbp\n", "nop\npop %rbp\n");
#else
#define CALL_NEXT "ldr x2, [x0], #8\nblr x2\n"
SHAPE(framed, "stp x29, x30, [sp, #-64]!\nmov x29, sp\nsub sp, sp, #4000\n",
      "mov sp, x29\nldp x29, x30, [sp], #64\n");
SHAPE(trampoline, "stp x29, x30, [sp, #-16]!\nmov x29, sp\n", "ldp x29, x30, [sp], #16\n");
SHAPE(jumping, "stp x29, x30, [sp, #-16]!\nmov x29, sp\nadr x30, 1f\nldr x2, [x0], #8\nbr x2\n",
      "nop\n1: ldp x29, x30, [sp], #16\n");
SHAPE(frameless, "stp x29, x30, [sp, #-48]!\nmov x29, sp\n", "ldp x29, x30, [sp], #48\n");
SHAPE(borrowing, "str x30, [sp, #-32]!\n", "ldr x30, [sp], #32\n");
SHAPE(junky, "stp x29, x30, [sp, #-16]!\nmov x29, x1\n", "nop\nldp x29, x30, [sp], #16\n");
#endif
