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

#ifndef HEAPSAKE_BUILDING_SHIM

/* The table, or null without the shim. It is read from the GOT because the linker turns a plain
 * weak reference into a constant null in a program that is not position-independent. */
static __inline__ __attribute__((__always_inline__)) const struct heapsake_api *heapsake_api_(void)
{
    const struct heapsake_api *api;
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
    __asm__(".weak heapsake_api_v1\n\t"
            "{movq heapsake_api_v1@GOTPCREL(%%rip), %0"
            "|mov %0, QWORD PTR [rip + heapsake_api_v1@GOTPCREL]}"
            : "=r"(api));
#elif defined(__linux__) && defined(__aarch64__) && defined(__LP64__)
    __asm__(".weak heapsake_api_v1\n\t"
            "adrp %0, :got:heapsake_api_v1\n\t"
            "ldr %0, [%0, :got_lo12:heapsake_api_v1]"
            : "=r"(api));
#else
    api = NULL; /* There is no shim for this machine. */
#endif
    return api;
}

#define HEAPSAKE_CALL_(call) \
    do { \
        if (__builtin_expect(heapsake_api_() != NULL, 0)) \
            heapsake_api_()->call; \
    } while (0)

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

#undef HEAPSAKE_CALL_

#endif /* HEAPSAKE_BUILDING_SHIM */

#ifdef __cplusplus
}
#endif

#endif /* HEAPSAKE_H */
