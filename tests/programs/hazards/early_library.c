/* Linked with -z initfirst, so that its constructor runs before the shim's. */
#include <dlfcn.h>
#include <stdlib.h>

void *early_blocks[3];

__attribute__((constructor)) static void construct_early(void)
{
    /* A failure makes dlsym allocate its message. */
    if (dlsym(RTLD_DEFAULT, "no_such_symbol"))
        abort();
    early_blocks[0] = malloc(101);
    early_blocks[1] = calloc(2, 101);
    early_blocks[2] = aligned_alloc(64, 320);
}
