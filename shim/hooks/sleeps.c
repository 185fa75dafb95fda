/* Hooks the sleeps that give the kernel no place for the time that is left, or another place than
 * the request. While scanning, they pass one timespec for both, so that scan/waits.c can repeat the
 * call after a checkpoint and the sleep goes on. */
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/zero.h"

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *rest)
{
    if (!scanning || flags || !time)
        return REAL(clock_nanosleep)(clock, flags, time, rest);
    struct timespec left = *time;
    int error = real.clock_nanosleep(clock, flags, &left, &left);
    if (error == EINTR && rest)
        *rest = left;
    return error;
}

EXPORT int nanosleep(const struct timespec *time, struct timespec *rest)
{
    if (!scanning || !time)
        return REAL(nanosleep)(time, rest);
    struct timespec left = *time;
    int result = real.nanosleep(&left, &left);
    if (result && errno == EINTR && rest)
        *rest = left;
    return result;
}

EXPORT int usleep(useconds_t microseconds)
{
    if (!scanning)
        return REAL(usleep)(microseconds);
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    return real.nanosleep(&left, &left);
}
