/* Preloaded, it refuses every thread as RLIMIT_NPROC does, which would not hold for root. */
#include <errno.h>

int pthread_create(void)
{
    return EAGAIN;
}
