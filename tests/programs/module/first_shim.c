/* Stands in for a shim that has phases and nothing else. */
#include <stdio.h>

void heapsake_phase_begin(const char *name)
{
    fprintf(stderr, "begin %s\n", name);
}

void heapsake_phase_end(void)
{
    fputs("end\n", stderr);
}
