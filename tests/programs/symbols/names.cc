/* C++ functions with and without linkage names, real and inlined. */
#include "probe.h"

#define ALWAYS_INLINE __attribute__((always_inline))

namespace shop
{
int stock[3];

template <typename Item> struct Cart {
    ALWAYS_INLINE void add(const Item &, unsigned long)
    {
        PROBE("method");
    }
};

typedef Cart<int> Basket;

namespace
{
ALWAYS_INLINE inline void hidden(const char *, Basket &)
{
    PROBE("anonymous");
}
} // namespace

INLINE void local(long)
{
    PROBE("static");
}

NOINLINE void checkout(int count)
{
    Basket basket;
    basket.add(count, 2);
    hidden("", basket);
    local(count);
    [](int) ALWAYS_INLINE { PROBE("lambda"); }(count);
}
} // namespace shop

int main(int count, char **)
{
    shop::checkout(count);
}
