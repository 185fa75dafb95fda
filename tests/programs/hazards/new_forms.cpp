// Every form of new and delete, and every way for new to fail.
#include <cstdint>
#include <new>

#include "expect.h"

// mimalloc 2.0.9 misaligns some blocks at 256 and above, traced or not.
static constexpr std::align_val_t wide{128};
static volatile size_t huge = SIZE_MAX / 2;
static int handler_calls;

static void *aligned(void *block)
{
    EXPECT(block && reinterpret_cast<uintptr_t>(block) % 128 == 0);
    return block;
}

// The sizes are powers of two, so their sum shows that each form counts once.
static void use_every_form()
{
    operator delete(operator new(0));
    operator delete(operator new(1));
    operator delete(operator new(2), 2);
    operator delete(operator new(4, std::nothrow), std::nothrow);
    operator delete(aligned(operator new(8, wide)), wide);
    operator delete(aligned(operator new(16, wide)), 16, wide);
    operator delete(aligned(operator new(32, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](operator new[](64));
    operator delete[](operator new[](128), 128);
    operator delete[](operator new[](256, std::nothrow), std::nothrow);
    operator delete[](aligned(operator new[](512, wide)), wide);
    operator delete[](aligned(operator new[](1024, wide)), 1024, wide);
    operator delete[](aligned(operator new[](2048, wide, std::nothrow)), wide, std::nothrow);
}

static void give_up_at_third_call()
{
    delete[] new char[10];
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

struct own_failure : std::bad_alloc {
};

static void throw_own()
{
    handler_calls++;
    throw own_failure();
}

static void fail(std::new_handler handler, void *(*form)())
{
    handler_calls = 0;
    std::set_new_handler(handler);
    const char *outcome;
    try {
        outcome = form() ? "block" : "null";
    } catch (const own_failure &) {
        outcome = "own";
    } catch (const std::bad_alloc &) {
        outcome = "bad_alloc";
    }
    SAY("%s:%d ", outcome, handler_calls);
}

static void fail_every_form(std::new_handler handler)
{
    fail(handler, [] { return operator new(huge); });
    fail(handler, [] { return operator new[](huge); });
    fail(handler, [] { return operator new(huge, wide); });
    fail(handler, [] { return operator new[](huge, wide); });
    fail(handler, [] { return operator new(huge, std::nothrow); });
    fail(handler, [] { return operator new[](huge, std::nothrow); });
    fail(handler, [] { return operator new(huge, wide, std::nothrow); });
    fail(handler, [] { return operator new[](huge, wide, std::nothrow); });
    SAY("\n");
}

int main()
{
    use_every_form();
    fail_every_form(nullptr);
    fail_every_form(give_up_at_third_call);
    fail_every_form(throw_own);
}
