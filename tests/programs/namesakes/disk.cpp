#include <cstdlib>

#include "kept.h"

static void *volatile buffer;

static void init()
{
    buffer = malloc(200000);
    keep<char>(30000);
}

void start_disk()
{
    init();
}
