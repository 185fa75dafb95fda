/* Maps at most 10 MiB at once and leaves 3, beside a file's mapping and a block of 64 MiB. */
#include <fcntl.h>
#include <sys/mman.h>

#include "expect.h"

#define MIB ((size_t)1 << 20)

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    void *block = malloc(64 * MIB);
    void *file = mmap(NULL, 32 * MIB, PROT_READ, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);
    file = mremap(file, 32 * MIB, 48 * MIB, MREMAP_MAYMOVE);
    EXPECT(block && file != MAP_FAILED);

    char *holed = map(3 * MIB), *moved = map(MIB);
    EXPECT(munmap(holed + MIB, MIB) == 0);
    moved = mremap(moved, MIB, 8 * MIB, MREMAP_MAYMOVE);
    EXPECT(moved != MAP_FAILED && mremap(moved, 8 * MIB, MIB, 0) == moved);

    EXPECT(map((size_t)1 << 60) == MAP_FAILED);
    EXPECT(munmap(holed + 1, MIB) == -1);
    EXPECT(mremap(moved, MIB, (size_t)1 << 60, MREMAP_MAYMOVE) == MAP_FAILED);
    free(block);
    return 0;
}
