#include <stdlib.h>

void *codec_open(void);
void *codec_open(void)
{
    return malloc(30000);
}
