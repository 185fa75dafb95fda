/* Hundreds of roots and sentinels at each of 20 checkpoints. Root 123 is the largest, and holds the
 * only sentinel that occurs. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    for (int i = 0; i < 200; i++) {
        char name[16], *block = malloc(i == 123 ? 4096 : 64);
        snprintf(name, sizeof name, "item-%d", i);
        heapsake_root(name, block);
        /* Made in place, so that there is no other copy. */
        volatile char *text = block;
        for (int at = 0; at < 16; at++)
            text[at] = (char)(at % 2 ? i : 0xa0 + at);
        heapsake_sentinel(name, block, 16);
        text[0] = i == 123 ? text[0] : 0;
    }
    for (int i = 0; i < 20; i++) {
        char name[16];
        snprintf(name, sizeof name, "step-%d", i);
        heapsake_checkpoint(name);
    }
    return 0;
}
