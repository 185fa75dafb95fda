/* Leaks through inlined, mangled and aliased functions, for valgrind's suppressions. */
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

static void *volatile kept;

namespace store
{
APART void open(int size)
{
    kept = new std::vector<std::string>(2, std::string(size, 'x'));
}
} // namespace store

extern "C" {
static inline __attribute__((always_inline)) void inner(void)
{
    kept = std::malloc(11);
}

APART void middle(void)
{
    inner();
    kept = nullptr;
}

void other_name(void) noexcept __attribute__((alias("middle")));

APART void outer(void)
{
    middle();
    kept = nullptr;
}
}

int main(int count, char **arguments)
{
    if (count == 1) {
        outer();
    } else {
        store::open(100);
        kept = strdup(arguments[1]);
        kept = std::realloc(nullptr, 7);
    }
    kept = nullptr;
}
