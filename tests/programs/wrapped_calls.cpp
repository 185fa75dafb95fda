/* Blocks and a mapping that are made through wrappers and containers. */
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <vector>

#include "heapsake.h"

char last_name[32];

static void *xmalloc(size_t size)
{
    return malloc(size);
}

static char *copy_name()
{
    return static_cast<char *>(xmalloc(1152));
}

static char **table_zalloc()
{
    return static_cast<char **>(
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main()
{
    static const char secret[] = "a name that is kept";
    heapsake_sentinel("name", secret, sizeof secret);
    char **table = table_zalloc();
    table[2] = copy_name() + 16;
    memcpy(table[2], secret, sizeof secret);
    memcpy(last_name, secret, sizeof secret);
    std::vector<char> bytes;
    bytes.reserve(777);
    heapsake_checkpoint("full");
}
