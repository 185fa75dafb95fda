// Replaces only the plain new and delete, which the runtime's other forms must still lead to.
#include <new>

#include "expect.h"

static int news, deletes;

void *operator new(size_t size)
{
    news++;
    char *header = static_cast<char *>(malloc(size + 16));
    return header + 16;
}

void operator delete(void *block) noexcept
{
    deletes++;
    free(static_cast<char *>(block) - 16);
}

int main()
{
    operator delete(operator new(100), 100);
    operator delete[](operator new[](200));
    operator delete[](operator new[](300, std::nothrow), 300);
    SAY("%d %d\n", news, deletes);
}
