/* The functions of arch.h that must see or leave a caller's registers untouched. */
#include <sys/syscall.h>

#define FRESH_STACK_BYTES 0x10000
#define SLOT(number) (8 * number)
#define FRAME_BYTES 160 /* a struct registers and the stack's address, kept aligned */

.macro begin name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Fills the struct registers at \out for a call whose return address is at \entry. */
.macro capture out, entry
    .irp number, 0, 1, 2, 4, 5, 8, 9, 10, 11
    movq $0, SLOT(\number)(\out)
    .endr
    mov %rbx, SLOT(3)(\out)
    mov %rbp, SLOT(6)(\out)
    mov %r12, SLOT(12)(\out)
    mov %r13, SLOT(13)(\out)
    mov %r14, SLOT(14)(\out)
    mov %r15, SLOT(15)(\out)
    lea 8(\entry), %rcx
    mov %rcx, SLOT(7)(\out)
    mov (\entry), %rcx
    mov %rcx, SLOT(16)(\out)
.endm

    .text

begin arch_capture_registers
    capture %rdi, %rsp
    ret
end arch_capture_registers

begin arch_call_on_fresh_stack
    movq %rdi, %xmm0
    movq %rsi, %xmm1
    xor %edi, %edi
    mov $FRESH_STACK_BYTES, %esi
    mov $3, %edx     /* PROT_READ | PROT_WRITE */
    mov $0x22, %r10d /* MAP_PRIVATE | MAP_ANONYMOUS */
    mov $-1, %r8
    xor %r9d, %r9d
    mov $SYS_mmap, %eax
    syscall

    mov %rsp, %r8
    .cfi_def_cfa_register %r8
    test %rax, %rax
    js 1f
    lea FRESH_STACK_BYTES(%rax), %rsp
    jmp 2f
1:  xor %eax, %eax
    and $-16, %rsp
2:  sub $FRAME_BYTES, %rsp
    capture %rsp, %r8
    /* DW_CFA_def_cfa_expression: the caller's stack pointer is in slot 7. */
    .cfi_escape 0x0f, 3, 0x77, SLOT(7), 0x06
    mov %rax, SLOT(17)(%rsp)

    movq %xmm0, %rdi
    mov %rsp, %rsi
    mov %rax, %rdx
    movq %xmm1, %rax
    call *%rax

    mov SLOT(17)(%rsp), %rdi
    mov SLOT(7)(%rsp), %rax
    lea -8(%rax), %rsp
    .cfi_def_cfa %rsp, 8
    test %rdi, %rdi
    jz 3f
    mov $FRESH_STACK_BYTES, %esi
    mov $SYS_munmap, %eax
    syscall
3:  ret
end arch_call_on_fresh_stack

/* The signal trampoline. It and the nop have no unwind entry: unwinders match its instructions. */
    nop
    .globl arch_return_from_signal
    .hidden arch_return_from_signal
arch_return_from_signal:
    mov $SYS_rt_sigreturn, %rax
    syscall

    .section .note.GNU-stack, "", @progbits
