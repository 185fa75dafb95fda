/* Its checkpoint takes long to reach the first module, as many mappings lie below that. */
#include "../scan/cases.h"

struct kept {
    struct kept *next;
    long value;
};

void *volatile kept;

int main(void)
{
    for (uintptr_t page = 0; page < 50000; page++)
        REQUIRE(mmap((void *)(((uintptr_t)1 << 32) + 2 * page * getpagesize()), 1, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    struct kept *block = calloc(1, sizeof *block);
    kept = block;
    heapsake_checkpoint("first");
    _exit(0);
}
