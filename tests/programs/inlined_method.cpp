/* One block, from a method that is inlined into a function template. */
#include <cstdlib>

namespace store
{

struct Shelf {
    __attribute__((always_inline)) void grow(int size)
    {
        items = malloc(size); // the call
    }

  private:
    void *items;
};

template <typename T> __attribute__((noinline)) void stock(T &shelf)
{
    shelf.grow(777777); // the inlined call
}

} // namespace store

store::Shelf shelf;

int main()
{
    store::stock(shelf); // the outer call
}
