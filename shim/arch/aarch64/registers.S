/* The functions of arch.h that must see or leave a caller's registers untouched. */
#include <sys/syscall.h>

#define FRESH_STACK_BYTES 0x10000
#define SLOT(number) (8 * number)
#define FRAME_BYTES SLOT(34) /* a struct registers and the stack's address */

.macro begin name
    .balign 4
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
    hint 34 /* bti c */
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Fills the struct registers at \out for a call that was made with the stack pointer \entry. */
.macro capture out, entry
    .irp number, 0, 2, 4, 6, 16
    stp xzr, xzr, [\out, SLOT(\number)]
    .endr
    stp d8, d9, [\out, SLOT(8)]
    stp d10, d11, [\out, SLOT(10)]
    stp d12, d13, [\out, SLOT(12)]
    stp d14, d15, [\out, SLOT(14)]
    stp xzr, x19, [\out, SLOT(18)]
    stp x20, x21, [\out, SLOT(20)]
    stp x22, x23, [\out, SLOT(22)]
    stp x24, x25, [\out, SLOT(24)]
    stp x26, x27, [\out, SLOT(26)]
    stp x28, x29, [\out, SLOT(28)]
    stp x30, \entry, [\out, SLOT(30)]
    str x30, [\out, SLOT(32)]
.endm

    .text

begin arch_capture_registers
    mov x1, sp
    capture x0, x1
    ret
end arch_capture_registers

begin arch_call_on_fresh_stack
    mov x9, x0
    mov x10, x1
    mov x0, 0
    mov x1, FRESH_STACK_BYTES
    mov x2, 3    /* PROT_READ | PROT_WRITE */
    mov x3, 0x22 /* MAP_PRIVATE | MAP_ANONYMOUS */
    mov x4, -1
    mov x5, 0
    mov x8, SYS_mmap
    svc 0

    mov x11, sp
    .cfi_def_cfa_register x11
    add x12, x0, FRESH_STACK_BYTES
    cmp x0, 0
    csel x2, x0, xzr, ge
    csel x12, x12, x11, ge
    sub sp, x12, FRAME_BYTES
    capture sp, x11
    /* DW_CFA_def_cfa_expression and DW_CFA_expression: the caller's sp and x30 are in their slots. */
    .cfi_escape 0x0f, 4, 0x8f, SLOT(31), 1, 0x06
    .cfi_escape 0x10, 30, 3, 0x8f, SLOT(30), 1
    str x2, [sp, SLOT(33)]

    mov x0, x9
    mov x1, sp
    blr x10

    ldr x0, [sp, SLOT(33)]
    ldp x30, x11, [sp, SLOT(30)]
    mov sp, x11
    .cfi_def_cfa sp, 0
    .cfi_restore x30
    cbz x0, 1f
    mov x1, FRESH_STACK_BYTES
    mov x8, SYS_munmap
    svc 0
1:  ret
end arch_call_on_fresh_stack

    .section .note.GNU-stack, "", %progbits
