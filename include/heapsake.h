/* heapsake's API: tell the tracer what the program is doing.
 *
 * This header is all that a program needs. There is nothing to link, and without the shim every
 * call is one untaken branch. Strings are copied, and no call allocates a traced block or changes
 * errno. The shim also exports each function by name, for callers that use an FFI. */
#ifndef HEAPSAKE_H
#define HEAPSAKE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The shim's entry points. Programs call the functions below, not this table. */
struct heapsake_api {
    void (*phase_begin)(const char *name);
    void (*phase_end)(void);
    void (*owner_push)(const char *name);
    void (*owner_pop)(void);
    void (*retag)(const void *block, const char *owner);
    void (*sentinel)(const char *name, const void *bytes, size_t size);
    void (*root)(const char *name, const void *block);
    void (*checkpoint)(const char *name);
    void (*counter)(const char *name, int64_t value);
    void (*label)(const char *key, const char *value);
    void (*pool_alloc)(const void *block, size_t size);
    void (*pool_free)(const void *block);
};

/* Later additions. They have a table of their own, so a program still runs under an older shim. */
struct heapsake_api_2 {
    void (*case_begin)(const char *name);
    void (*case_end)(void);
    void (*case_skip)(void);
    void (*loop_begin)(void);
    void (*loop_end)(void);
    void (*iterations)(uint64_t count);
    void (*expect_death)(void);
    void (*ignore)(const void *block);
    void (*ignore_begin)(void);
    void (*ignore_end)(void);
    void (*root_region_add)(const void *start, size_t size);
    void (*root_region_remove)(const void *start, size_t size);

    /* Only for the frameworks' headers. */
    void (*warn)(const char *text);
    void (*before_main)(void (*function)(void));
};

#ifndef HEAPSAKE_BUILDING_SHIM

/* Gets a table, or null without the shim. It is read from the GOT because the linker turns a plain
 * weak reference into a constant null in a program that is not position-independent. */
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
#define HEAPSAKE_LOAD_(table, symbol) \
    __asm__(".weak " symbol "\n\t" \
            "{movq " symbol "@GOTPCREL(%%rip), %0" \
            "|mov %0, QWORD PTR [rip + " symbol "@GOTPCREL]}" \
            : "=r"(table))
#elif defined(__linux__) && defined(__aarch64__) && defined(__LP64__)
#define HEAPSAKE_LOAD_(table, symbol) \
    __asm__(".weak " symbol "\n\t" \
            "adrp %0, :got:" symbol "\n\t" \
            "ldr %0, [%0, :got_lo12:" symbol "]" \
            : "=r"(table))
#else
#define HEAPSAKE_LOAD_(table, symbol) ((table) = NULL) /* There is no shim for this machine. */
#endif

static __inline__ __attribute__((__always_inline__)) const struct heapsake_api *heapsake_api_(void)
{
    const struct heapsake_api *api;
    HEAPSAKE_LOAD_(api, "heapsake_api_v1");
    return api;
}

static __inline__ __attribute__((__always_inline__)) const struct heapsake_api_2 *
heapsake_api_2_(void)
{
    const struct heapsake_api_2 *api;
    HEAPSAKE_LOAD_(api, "heapsake_api_v2");
    return api;
}

#define HEAPSAKE_CALL_IN_(table, call) \
    do { \
        if (__builtin_expect(table() != NULL, 0)) \
            table()->call; \
    } while (0)
#define HEAPSAKE_CALL_(call) HEAPSAKE_CALL_IN_(heapsake_api_, call)
#define HEAPSAKE_CALL_2_(call) HEAPSAKE_CALL_IN_(heapsake_api_2_, call)

/* Begins a phase of the whole process. Phases nest and repeat. */
static __inline__ void heapsake_phase_begin(const char *name)
{
    HEAPSAKE_CALL_(phase_begin(name));
}

/* Ends the innermost phase. */
static __inline__ void heapsake_phase_end(void)
{
    HEAPSAKE_CALL_(phase_end());
}

/* Gives the calling thread's new blocks to `name`, until the matching pop. */
static __inline__ void heapsake_owner_push(const char *name)
{
    HEAPSAKE_CALL_(owner_push(name));
}

static __inline__ void heapsake_owner_pop(void)
{
    HEAPSAKE_CALL_(owner_pop());
}

/* Hands a live block over to `owner`. */
static __inline__ void heapsake_retag(const void *block, const char *owner)
{
    HEAPSAKE_CALL_(retag(block, owner));
}

/* Makes every later checkpoint search memory for these bytes. */
static __inline__ void heapsake_sentinel(const char *name, const void *bytes, size_t size)
{
    HEAPSAKE_CALL_(sentinel(name, bytes, size));
}

/* Names a block, so that checkpoints measure what it holds. Null withdraws the name. */
static __inline__ void heapsake_root(const char *name, const void *block)
{
    HEAPSAKE_CALL_(root(name, block));
}

/* Stops the other threads and searches memory for sentinels and pointers. Always inlined: a frame
 * of its own would bring stale words back into the part of the stack that is in use. */
static __inline__ __attribute__((__always_inline__)) void heapsake_checkpoint(const char *name)
{
    HEAPSAKE_CALL_(checkpoint(name));
}

/* Sets a gauge, such as a queue's length. */
static __inline__ void heapsake_counter(const char *name, int64_t value)
{
    HEAPSAKE_CALL_(counter(name, value));
}

/* Attaches a fact to the process. The last value of a key counts. */
static __inline__ void heapsake_label(const char *key, const char *value)
{
    HEAPSAKE_CALL_(label(key, value));
}

/* Declares a piece of one of the program's own pools as a block. Always inlined, so that the
 * piece's stack starts in the caller. */
static __inline__ __attribute__((__always_inline__)) void heapsake_pool_alloc(const void *block,
                                                                              size_t size)
{
    HEAPSAKE_CALL_(pool_alloc(block, size));
}

static __inline__ void heapsake_pool_free(const void *block)
{
    HEAPSAKE_CALL_(pool_free(block));
}

/* Begins a phase that is one case of a test suite. A policy lets a run leave cases out. */
static __inline__ void heapsake_case_begin(const char *name)
{
    HEAPSAKE_CALL_2_(case_begin(name));
}

/* Ends the innermost case, and any phase that it has left open. */
static __inline__ void heapsake_case_end(void)
{
    HEAPSAKE_CALL_2_(case_end());
}

/* Says that the innermost case is skipped. It then counts as not having run. */
static __inline__ void heapsake_case_skip(void)
{
    HEAPSAKE_CALL_2_(case_skip());
}

/* These two mark a benchmark's loop in the innermost phase. Of several, the last one counts. */
static __inline__ void heapsake_loop_begin(void)
{
    HEAPSAKE_CALL_2_(loop_begin());
}

static __inline__ void heapsake_loop_end(void)
{
    HEAPSAKE_CALL_2_(loop_end());
}

/* Says how often that loop ran, or with no loop, how often the innermost phase repeated its work.
 * The phase then has figures for each iteration. */
static __inline__ void heapsake_iterations(uint64_t count)
{
    HEAPSAKE_CALL_2_(iterations(count));
}

/* Says that the calling child process is meant to crash or fail, as a death test's is. */
static __inline__ void heapsake_expect_death(void)
{
    HEAPSAKE_CALL_2_(expect_death());
}

/* Says that the block which this points into is no leak, nor is anything that it leads to. */
static __inline__ void heapsake_ignore(const void *block)
{
    HEAPSAKE_CALL_2_(ignore(block));
}

/* Does the same for each block that the calling thread allocates until the matching end. */
static __inline__ void heapsake_ignore_begin(void)
{
    HEAPSAKE_CALL_2_(ignore_begin());
}

static __inline__ void heapsake_ignore_end(void)
{
    HEAPSAKE_CALL_2_(ignore_end());
}

/* Makes the pointers in a range of memory hold their blocks, whatever holds the range itself. */
static __inline__ void heapsake_root_region_add(const void *start, size_t size)
{
    HEAPSAKE_CALL_2_(root_region_add(start, size));
}

/* Withdraws a range that was added with this very start and size. */
static __inline__ void heapsake_root_region_remove(const void *start, size_t size)
{
    HEAPSAKE_CALL_2_(root_region_remove(start, size));
}

#undef HEAPSAKE_CALL_
#undef HEAPSAKE_CALL_2_
#undef HEAPSAKE_CALL_IN_
#undef HEAPSAKE_LOAD_

#endif /* HEAPSAKE_BUILDING_SHIM */

#ifdef __cplusplus
}
#endif

#endif /* HEAPSAKE_H */
