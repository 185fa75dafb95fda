/* A wrapper that puts a header before what it gives out, as Python's debug allocator does. */
#include <stdlib.h>

#include <heapsake.h>

enum {
    HEADER_BYTES = 16
};

struct account {
    long id, balance, limit;
};

struct account *account;
unsigned char *bytes;

__attribute__((noinline)) void *guarded_malloc(size_t size)
{
    unsigned char *start = malloc(HEADER_BYTES + size);
    start[0] = size;
    return start + HEADER_BYTES;
}

int main(void)
{
    account = guarded_malloc(sizeof *account);
    bytes = malloc(100);
    heapsake_checkpoint("now");
}
