/* libheapsake-lsan.so: LeakSanitizer's functions, which here do nothing. A program that calls them
 * links with this library. When it is traced, the shim's functions take their place. */
#include <stddef.h>

#define DOES_NOTHING(name, ...) \
    void name(__VA_ARGS__); \
    void name(__VA_ARGS__) \
    { \
    }
#define UNUSED __attribute__((unused))

DOES_NOTHING(__lsan_ignore_object, UNUSED const void *block)
DOES_NOTHING(__lsan_disable, void)
DOES_NOTHING(__lsan_enable, void)
DOES_NOTHING(__lsan_register_root_region, UNUSED const void *start, UNUSED size_t size)
DOES_NOTHING(__lsan_unregister_root_region, UNUSED const void *start, UNUSED size_t size)
DOES_NOTHING(__lsan_do_leak_check, void)

int __lsan_do_recoverable_leak_check(void);
int __lsan_do_recoverable_leak_check(void)
{
    return 0;
}

/* A program may define these two. A library's references make the linker export them, so that the
 * shim finds them even without -rdynamic. */
__attribute__((weak)) const char *__lsan_default_suppressions(void);
__attribute__((weak)) int __lsan_is_turned_off(void);
__attribute__((used)) static const void *const references[] = {__lsan_default_suppressions,
                                                               __lsan_is_turned_off};
