/* usage: heirs BLOCKS CHILDREN
 *
 * Block I has 16 * (I % 3 + 1) bytes. Each child in turn allocates 1 MB and frees it. Then, of the
 * first 100 blocks that it inherited, it hands every fifth to "heir", and frees every seventh. */
#include <heapsake.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *blocks[1 << 17];

static void inherit(void)
{
    free(malloc(1000000));
    for (size_t i = 0; i < 100; i++) {
        if (i % 5 == 0)
            heapsake_retag(blocks[i], "heir");
        if (i % 7 == 0)
            free(blocks[i]);
    }
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (size_t i = 0; i < strtoul(argv[1], NULL, 10); i++)
        blocks[i] = malloc(16 * (i % 3 + 1));
    for (size_t left = strtoul(argv[2], NULL, 10); left; left--) {
        if (fork() == 0)
            inherit();
        wait(NULL);
    }
    return 0;
}
