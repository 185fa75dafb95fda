/* Tells which allocator it has as programs do: by a weak reference, and by dlsym. */
#include <dlfcn.h>

#include "../hazards/expect.h"

void *mallocx(size_t size, int flags) __attribute__((weak));
void *mi_malloc(size_t size) __attribute__((weak));

int main(void)
{
    SAY("mallocx %d %d\n", mallocx != NULL, dlsym(RTLD_DEFAULT, "mallocx") != NULL);
    SAY("mi_malloc %d %d\n", mi_malloc != NULL, dlsym(RTLD_DEFAULT, "mi_malloc") != NULL);
    if (mallocx)
        free(mallocx(123, 0));
    if (mi_malloc)
        free(mi_malloc(123));
    return 0;
}
