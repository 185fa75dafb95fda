/* A template that is compiled into both of the files that have an init. */
#pragma once

#include <vector>

template <typename Item> std::vector<Item> *keep(unsigned count)
{
    return new std::vector<Item>(count);
}

void start_disk();
