/* Frees, resizes and retags blocks that the shim never saw, and frees others behind its back. */
#include <heapsake.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names. */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(void)
{
    for (size_t size = 1; size < 500; size++) {
        char *unseen = __libc_malloc(size);
        heapsake_retag(unseen, "nobody");
        free(size % 2 ? unseen : realloc(unseen, 2 * size));
        __libc_free(malloc(size));
        char *reused = malloc(size);
        heapsake_retag(reused, "heir");
        free(reused);
    }
    return 0;
}
