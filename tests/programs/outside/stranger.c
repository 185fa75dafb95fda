/* Preloaded, it makes a program take itself for another user. */
#include <unistd.h>

uid_t geteuid(void)
{
    return getuid() + 1;
}
