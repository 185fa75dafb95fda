/* Measures, resizes and frees blocks from before the shim's constructor. */
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

#include "expect.h"

extern void *early_blocks[3];
static char *preinit_block;

static void preinit(void)
{
    preinit_block = malloc(77);
}

__attribute__((section(".preinit_array"), used)) static void (*const run_preinit)(void) = preinit;

int main(void)
{
    EXPECT(malloc_usable_size(early_blocks[0]) >= 101);
    EXPECT(malloc_usable_size(early_blocks[1]) >= 202);
    EXPECT(malloc_usable_size(early_blocks[2]) >= 320);
    EXPECT(malloc_usable_size(preinit_block) >= 77);
    memset(early_blocks[0], 'x', 101);
    char *grown = realloc(early_blocks[0], 5000);
    EXPECT(grown && grown[0] == 'x' && grown[100] == 'x');
    free(early_blocks[1]);
    free(preinit_block);

    EXPECT(!dlsym(RTLD_DEFAULT, "nor_this_one"));
    EXPECT(strstr(dlerror(), "nor_this_one"));
    return 0;
}
