/* A chain of 200 blocks of 64 bytes from a global. Each has an owner of its own, so no two are
 * alike. The last has the text "THE END". */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *head;

int main(void)
{
    void **link = &head;
    for (int i = 0; i < 200; i++) {
        char owner[16];
        snprintf(owner, sizeof owner, "link-%d", i);
        heapsake_owner_push(owner);
        link = *link = calloc(1, 64);
        heapsake_owner_pop();
    }
    memcpy(link + 1, "THE END", sizeof "THE END");
    return 0;
}
