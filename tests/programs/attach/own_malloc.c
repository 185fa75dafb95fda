/* Linked into a program, it gives that a malloc of its own. */
#include <stddef.h>

void *malloc(size_t size);
void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}
