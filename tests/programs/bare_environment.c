/* Preloaded, it leaves only perl's own variables in the environment. Each tool adds some of its
 * own, and perl copies them all to the heap. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void strip_environment(void)
{
    /* valgrind's launchers need theirs. */
    if (strcmp(program_invocation_short_name, "perl") != 0)
        return;
    char **kept = environ;
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "PERL_", strlen("PERL_")) == 0)
            *kept++ = *variable;
    *kept = NULL;
}
