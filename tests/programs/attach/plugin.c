/* Built twice, with frames of different sizes, so that the rules of one cannot unwind the other. */
#include <stdlib.h>

#ifndef ROOM
#define ROOM 8
#endif

void *plugin_allocate(void);

void *plugin_allocate(void)
{
    volatile char room[ROOM] = {0};
    void *block = malloc(ROOM);
    return room[0] ? NULL : block;
}
