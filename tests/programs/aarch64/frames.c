/* Allocates under frames whose layout only this machine has, each with a size of its own. */
#include <arm_sve.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

NOINLINE void allocate(size_t size)
{
    free(malloc(size));
    USE(size);
}

/* Its size depends on the length of the processor's vectors. */
NOINLINE void scalable(size_t size)
{
    svuint8_t vector = svdup_u8(1);
    USE(&vector);
    allocate(size);
    USE(&vector);
}

/* Too large for a cached rule. */
NOINLINE void vast(size_t size)
{
    char untouched[3 << 20];
    USE(untouched);
    allocate(size);
    USE(untouched);
}

/* It keeps the return address in another register, and has no frame. */
void in_register(size_t size);
__asm__(".text\n.balign 4\n.globl in_register\n.type in_register, %function\nin_register:\n"
        ".cfi_startproc\nstr x19, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x19, -16\n"
        "mov x19, x30\n.cfi_register x30, x19\nbl allocate\nmov x30, x19\nldr x19, [sp], 16\nret\n"
        ".cfi_endproc\n.size in_register, . - in_register");

int main(void)
{
    for (int i = 0; i < 3; i++) {
        scalable(10);
        vast(200);
        in_register(3000);
    }
    return 0;
}
