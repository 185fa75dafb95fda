// Leaves allocating frames by throw and by longjmp, then allocates over what they left behind.
#include <csetjmp>
#include <cstdlib>

#define FRAME extern "C" __attribute__((noinline))
// Work after a call keeps the caller's frame on the stack.
#define STAY() __asm__ volatile("" ::: "memory")

static std::jmp_buf landing;
static void *volatile block;

FRAME void allocate(size_t size)
{
    block = malloc(size);
    free(block);
    STAY();
}

struct guard {
    __attribute__((always_inline)) ~guard()
    {
        allocate(2);
    }
};

FRAME void leave(bool by_throw)
{
    allocate(1);
    if (by_throw)
        throw 1;
    std::longjmp(landing, 1);
}

FRAME void guarded()
{
    const guard unwound;
    leave(true);
}

FRAME void catcher()
{
    try {
        guarded();
    } catch (int) {
        allocate(3);
    }
    STAY();
}

FRAME void unguarded()
{
    leave(false);
    STAY();
}

FRAME void jumper()
{
    if (!setjmp(landing))
        unguarded();
    allocate(4);
    STAY();
}

int main()
{
    for (int i = 0; i < 100; i++) {
        catcher();
        jumper();
        allocate(5);
    }
}
