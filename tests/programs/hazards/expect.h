/* What the programs in this folder share. A broken expectation ends one with status 99. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) \
    do { \
        if (!(condition)) { \
            dprintf(STDERR_FILENO, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition); \
            _exit(99); \
        } \
    } while (0)

/* Unbuffered, so that the test sees it at once and a child does not repeat it. */
#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

static inline void expect_exit(pid_t child, int wanted)
{
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == wanted);
}

/* Returns when the test writes a byte to stdin, or closes it. */
static inline void await_test(void)
{
    char byte;
    EXPECT(read(STDIN_FILENO, &byte, 1) >= 0);
}

static inline void churn(long count, size_t size)
{
    for (long i = 0; i < count; i++)
        free(malloc(size));
}
