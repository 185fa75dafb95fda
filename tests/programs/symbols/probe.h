/* A probe prints its label, its own line, and an address inside its call as the module counts
 * addresses. The compiler and the loader thus give the answers that the tests expect. */
#pragma once

#ifdef __cplusplus
extern "C"
#endif
    void
    probe(const char *label, int line);

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

/* The empty statement keeps the call from becoming a jump. */
#define PROBE(label) \
    do { \
        probe(label, __LINE__); \
        __asm__ volatile(""); \
    } while (0)
