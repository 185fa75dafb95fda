// Has a function whose symbol no demangler knows, as those of a new compiler may be.
#include <cstdlib>

namespace shop
{
void *open_till(int size) asm("_ZN4shop9open_tillI_EEvi");

void *open_till(int size)
{
    return std::malloc(size);
}
} // namespace shop

int main()
{
    std::free(shop::open_till(4321));
}
