/* Formats and parses sizes, times and counts. A result is returned by value, so there is nothing to
 * free, and `human_bytes(n).text` can be passed straight to printf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct words {
    char text[64];
};

/* How a quantity is rounded. The viewer's page gets these tables for the sums that it makes itself,
 * and `scaled` in its base/format.js must round as `scaled` in units.c does. */
struct scale {
    uint64_t smallest;    /* the first unit, in bytes or nanoseconds; it has no decimals */
    uint64_t base;        /* from each unit to the next */
    const char *units[8]; /* null ends them */
};

extern const struct scale byte_scale, time_scale;

/* A value gets a decimal for each of these that it is below, which makes three digits. */
extern const double decimal_limits[2];

/* The units that parse_time reads. A null name ends them. */
extern const struct time_unit {
    const char *name;
    uint64_t nanoseconds;
} time_units[];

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
