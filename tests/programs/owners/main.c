/* Allocates from two folders and a library, and never calls the API unless it has an argument. */
#include <heapsake.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net/socket.h"
#include "store/src/table.h"

void *codec_open(void);

static void *volatile kept[8];

static __attribute__((noinline)) void *map_arena(void)
{
    return mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **arguments)
{
    kept[0] = socket_open();
    kept[1] = table_open();
    kept[2] = codec_open();
    kept[3] = strdup("seven!");
    kept[4] = map_arena();
    if (count == 1)
        return 0;
    heapsake_owner_push(arguments[1]);
    kept[5] = socket_open();
    heapsake_owner_pop();
    kept[0] = realloc(kept[0], 150);
    if (fork() == 0)
        kept[6] = table_open();
    wait(NULL);
}
