/* What the programs in this folder share. Each is a table of cases, chosen by the first argument.
 * A known answer needs a stack with no stale pointer on it, so these helpers leave none. */
#pragma once

#include <fcntl.h>
#include <heapsake.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

/* As a literal it is in read-only data, which is not searched. */
#define MARKER "a-marker-of-24-bytes-all"
#define MARKER_BYTES (sizeof MARKER - 1)
#define PAGE ((size_t)4096)

struct test_case {
    const char *name;
    void (*run)(void);
};

static inline void give_up(const char *condition)
{
    fprintf(stderr, "this does not hold: %s\n", condition);
    _exit(1);
}

static inline const char *setting(const char *name)
{
    const char *value = getenv(name);
    REQUIRE(value);
    return value ?: "";
}

/* An address in a form that no scan takes for a pointer. */
static inline uintptr_t hide(void *pointer)
{
    return ~(uintptr_t)pointer;
}

static inline void *reveal(uintptr_t hidden)
{
    return (void *)~hidden;
}

/* A byte at a time: memcpy leaves a copy in vector registers, which get spilled to the stack. */
static inline void put_bytes(void *to, const char *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const volatile char *)from)[i];
}

static inline void put_marker(void *to)
{
    put_bytes(to, MARKER, MARKER_BYTES);
}

static inline void watch_marker(void)
{
    heapsake_sentinel("marker", MARKER, MARKER_BYTES);
}

static inline char *map_memory(size_t size, int protection, int flags)
{
    void *memory = mmap(NULL, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return (char *)memory;
}

static inline char *map_private(size_t size)
{
    return map_memory(size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}

/* Overwrites what earlier calls left below the caller's frame. */
__attribute__((unused)) NOINLINE static void scrub_stack(void)
{
    volatile char below[16 << 10];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

/* A checkpoint's signal may interrupt the wait. */
static inline void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static inline void *sleep_for_ever(sem_t *asleep)
{
    sem_post(asleep);
    while (pause())
        continue;
    return NULL;
}

/* Returns once the process has just so many threads beside the caller. */
static inline void await_threads(int left)
{
    for (char text[4096];; usleep(1000)) {
        int file = open("/proc/self/status", O_RDONLY);
        ssize_t size = read(file, text, sizeof text - 1);
        REQUIRE(size > 0 && close(file) == 0);
        text[size] = '\0';
        if (strtol(strstr(text, "Threads:") + strlen("Threads:"), NULL, 10) == left + 1)
            return;
    }
}

static inline int run_case(const struct test_case *cases, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    fputs("there is no such case\n", stderr);
    return 2;
}

#define CASE(function) \
    { \
#function, function \
    }
#define MAIN(...) \
    int main(int argc, char **argv) \
    { \
        static const struct test_case cases[] = {__VA_ARGS__}; \
        return run_case(cases, COUNT_OF(cases), argc > 1 ? argv[1] : NULL); \
    }
