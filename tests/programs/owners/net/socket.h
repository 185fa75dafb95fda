#pragma once

#include <stdlib.h>

static inline __attribute__((always_inline)) void *socket_open(void)
{
    return malloc(100);
}
