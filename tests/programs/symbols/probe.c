#define _GNU_SOURCE
#include "probe.h"

#include <link.h>
#include <stdio.h>

/* The weak attribute keeps link-time optimisation from looking inside. */
__attribute__((weak)) NOINLINE void probe(const char *label, int line)
{
    ElfW(Addr) address = (ElfW(Addr))__builtin_return_address(0) - 1;
    printf("%s %d %lx\n", label, line, address - _r_debug.r_map->l_addr);
}
