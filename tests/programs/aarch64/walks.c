/* Is linked with the shim's unwinder. Walks out of frames of many shapes, twice from each, and
 * prints how many shapes there were. None may need the general unwinder, which keeps nothing. */
#include <alloca.h>

#include "../hazards/expect.h"
#include "base/host.h"
#include "unwind/walker.h"

#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

struct host host;
static struct walker walker;
static int shapes;

static void ignore_frame(uint32_t frame, const struct dl_find_object *module, uintptr_t address)
{
    (void)frame, (void)module, (void)address;
}

/* The last two arguments are passed on the stack, below what a caller has saved. */
NOINLINE void walk(uintptr_t return_address, ...)
{
    const struct call call = THIS_CALL();
    walker_walk(&walker, &call);
    EXPECT(walker.reusable && !walker.truncated && walker.depth > 2);
    EXPECT(arch_code_address(walker.frames[walker.depth - 2].call.pc) == return_address);
    size_t depth = walker.depth;
    EXPECT(walker_walk(&walker, &call) == depth);
    shapes++;
}

#define SHAPE(name, storage, ...) \
    static NOINLINE void name(void) \
    { \
        char *volatile bytes = (storage); \
        __asm__ volatile("" : : : __VA_ARGS__); \
        walk((uintptr_t)__builtin_return_address(0), 1, 2, 3, 4, 5, 6, 7, 8, 9); \
        USE(bytes); \
    }
#define KEPT_REGISTERS \
    "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9", "d10", "d11", \
        "d12", "d13", "d14", "d15"

SHAPE(small, (char[8]){0}, "memory")
SHAPE(middling, (char[3000]){0}, "memory")
SHAPE(large, (char[900000]){0}, "memory")
SHAPE(small_and_busy, (char[8]){0}, KEPT_REGISTERS)
SHAPE(large_and_busy, (char[100000]){0}, KEPT_REGISTERS)
SHAPE(varying, alloca(shapes * 100 + 1), KEPT_REGISTERS)

int main(void)
{
    rules_start(ignore_frame);
    small();
    middling();
    large();
    small_and_busy();
    large_and_busy();
    varying();
    SAY("%d\n", shapes);
    return 0;
}
