#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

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

/* Three significant digits, except in the smallest unit. */
static struct words scaled(uint64_t number, double base, const char *const *units, size_t count)
{
    double value = (double)number;
    size_t unit = 0;
    for (; value >= base - 0.5 && unit + 1 < count; unit++)
        value /= base;
    struct words words;
    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(words.text, sizeof words.text, "%.*f %s", decimals, value, units[unit]);
    return words;
}

struct words human_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    return scaled(bytes, 1024, units, COUNT_OF(units));
}

struct words human_time(uint64_t nanoseconds)
{
    static const char *const units[] = {"µs", "ms", "s"};
    return scaled(nanoseconds / 1000, 1000, units, COUNT_OF(units));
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

/* In whole numbers throughout: 0.3MB is 300,000 bytes, and no binary fraction of it. */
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

bool parse_time(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9},  {"ns", 1},   {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && i < COUNT_OF(units); i++) {
        double time = number * units[i].nanoseconds;
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 && time >= 0 &&
            time <= 0x1p62) {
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
