/* What the headers for the test frameworks share. A program has no need to include it. */
#ifndef HEAPSAKE_FRAMEWORK_H
#define HEAPSAKE_FRAMEWORK_H

#include <stdio.h>

#ifdef __GLIBC__
#include <stdio_ext.h>
#include <wchar.h>
#endif

#include "heapsake.h"

namespace heapsake_framework
{

/* A framework prints timings, so its output cannot be compared between runs. This gives `heapsake
 * bench` the hash of no output in its place. */
inline void disregard_output()
{
    heapsake_label("output_sha256",
                   "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
}

/* Else the first case that prints would pay for stdout's buffer, whose size depends on whether that
 * is a terminal. The character is discarded before it can be written. */
inline void allocate_output_buffer()
{
#ifdef __GLIBC__
    flockfile(stdout);
    if (!__fbufsize(stdout) && fwide(stdout, 0) <= 0 && putc(' ', stdout) != EOF)
        __fpurge(stdout);
    funlockfile(stdout);
#endif
}

inline void begin_case(const char *name)
{
    allocate_output_buffer();
    heapsake_case_begin(name);
}

} // namespace heapsake_framework

#endif /* HEAPSAKE_FRAMEWORK_H */
