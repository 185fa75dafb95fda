/* Numbers as people read and write them. A result is a value, so `.text` can be an argument. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct words {
    char text[64];
};

struct words human_count(uint64_t count); /* 1,234,567 */
struct words human_bytes(uint64_t bytes); /* 1.18 MiB */
struct words human_time(uint64_t nanoseconds);

/* "1 block", "1,200 blocks". */
struct words human_many(uint64_t count, const char *noun);

/* Reads 4096, 64KiB or 1.5 MB, in any letter case. KiB, MiB, GiB and TiB count in 1024s, as do the
 * bare K, M, G and T; KB, MB, GB and TB count in 1000s. */
bool parse_size(const char *text, uint64_t *bytes);

/* Reads 500ms, 2s, 1.5m or 1h, from 1ms to 1000h. A bare number is seconds. */
bool parse_duration(const char *text, uint64_t *nanoseconds);

/* The same from 0, and also with ns and us. */
bool parse_time(const char *text, uint64_t *nanoseconds);

bool parse_count(const char *text, uint64_t *count);
