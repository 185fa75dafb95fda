/* Allocates under an inlined C++ method, and under functions with both of Rust's manglings. */
#include <cstdlib>

#ifndef BYTES
#define BYTES 4321
#endif

namespace shop
{
template <typename T> struct Cart {
    __attribute__((always_inline)) static void *reserve()
    {
        return std::malloc(BYTES); // line of reserve
    }
};

void *fill(int)
{
    return Cart<int>::reserve(); // line of fill
}
} // namespace shop

extern "C" void *legacy() __asm__("_ZN5store5cache6insert17h0123456789abcdefE");
extern "C" void *modern() __asm__("_RNvNtCs1234_5store5index5build");

void *legacy()
{
    return shop::fill(0);
}

void *modern()
{
    return legacy();
}

int main()
{
    std::free(modern());
    return 0;
}
