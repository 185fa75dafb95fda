#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct words human_count(uint64_t count)
{
    struct words digits, grouped = {""};
    int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    char *out = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return grouped;
}

const struct scale byte_scale = {1, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}};
const struct scale time_scale = {1000, 1000, {"µs", "ms", "s"}};
const double decimal_limits[] = {99.95, 9.995};

static struct words scaled(uint64_t number, const struct scale *scale)
{
    uint64_t whole = number / scale->smallest;
    double value = (double)whole, base = (double)scale->base;
    size_t unit = 0;
    for (; value >= base - 0.5 && scale->units[unit + 1]; unit++)
        value /= base;
    struct words words;
    int decimals = unit ? (value < decimal_limits[0]) + (value < decimal_limits[1]) : 0;
    snprintf(words.text, sizeof words.text, "%.*f %s", decimals, value, scale->units[unit]);
    return words;
}

struct words human_bytes(uint64_t bytes)
{
    return scaled(bytes, &byte_scale);
}

struct words human_time(uint64_t nanoseconds)
{
    return scaled(nanoseconds, &time_scale);
}

struct words human_many(uint64_t count, const char *noun)
{
    struct words words;
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    snprintf(words.text, sizeof words.text, "%.26s %.30s%s", human_count(count).text, noun,
             count == 1 ? "" : plural);
    return words;
}

/* 0 if it is no unit. */
static uint64_t unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    uint64_t base = !unit[1] || strcasecmp(unit + 1, "iB") == 0 ? 1024
                    : strcasecmp(unit + 1, "B") == 0            ? 1000
                                                                : 0;
    uint64_t bytes = prefix ? base : 0;
    for (; prefix && prefix > prefixes; prefix--)
        bytes *= base;
    return bytes;
}

/* Integer arithmetic keeps 0.3MB at exactly 300,000 bytes, which floating point might not. */
bool parse_size(const char *text, uint64_t *bytes)
{
    enum {
        DIGITS_MAX = 24
    };
    __uint128_t number = 0, divisor = 1;
    int digits = 0;
    text += strspn(text, " \t");
    for (bool fraction = false; isdigit((unsigned char)*text) || (*text == '.' && !fraction);
         text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        number = number * 10 + (*text - '0');
        divisor *= fraction ? 10 : 1;
        digits++;
    }
    uint64_t unit = unit_bytes(text + strspn(text, " "));
    if (!digits || digits > DIGITS_MAX || !unit || (unit == 1 && number % divisor))
        return false;
    number = number * unit / divisor;
    *bytes = number;
    return number <= UINT64_MAX;
}

const struct time_unit time_units[] = {{"", 1e9},     {"ns", 1},  {"us", 1e3}, {"µs", 1e3},
                                       {"ms", 1e6},   {"s", 1e9}, {"m", 60e9}, {"min", 60e9},
                                       {"h", 3600e9}, {0}};

bool parse_time(const char *text, uint64_t *nanoseconds)
{
    char *end;
    double number = strtod(text, &end);
    for (const struct time_unit *unit = time_units; end != text && unit->name; unit++) {
        double time = number * (double)unit->nanoseconds;
        if (strcasecmp(end + strspn(end, " "), unit->name) == 0 && time >= 0 && time <= 0x1p62) {
            *nanoseconds = llround(time);
            return true;
        }
    }
    return false;
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    return parse_time(text, nanoseconds) && *nanoseconds >= 1000000 &&
           *nanoseconds <= UINT64_C(3600000000000000);
}

bool parse_count(const char *text, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}
