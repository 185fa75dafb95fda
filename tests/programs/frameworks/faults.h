/* What the suites of each framework have in common. The variable FAULT chooses a regression. */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline bool has_fault(const char *name)
{
    const char *faults = std::getenv("FAULT");
    return faults && std::strstr(faults, name);
}

inline thread_local void *volatile escaped;

__attribute__((noinline)) inline void use(size_t size)
{
    escaped = std::malloc(size); // line: use
    std::free(escaped);
    escaped = nullptr;
}

__attribute__((noinline)) inline void lose(size_t size)
{
    escaped = std::malloc(size); // line: lose
    escaped = nullptr;
}

inline void small_case()
{
    use(has_fault("growth") ? 15000 : 100);
}

inline void tidy_case()
{
    if (has_fault("leak"))
        lose(40);
}
