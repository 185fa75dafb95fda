#pragma once

#include "../../net/socket.h"

static inline void *xmalloc(size_t size)
{
    return malloc(size);
}

static __attribute__((noinline)) void *table_open(void)
{
    void **table = xmalloc(2000);
    *table = socket_open();
    return table;
}
