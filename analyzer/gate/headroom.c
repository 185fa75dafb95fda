#include "gate/headroom.h"

#include <inttypes.h>

/* A case that runs alone pays for what the framework sets up at first use. */
enum {
    ADDED_HEADROOM_BYTES_MIN = 512
};

static __uint128_t divide_up(__uint128_t value, __uint128_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static uint64_t round_up(__uint128_t value)
{
    __uint128_t step = 1;
    while (value / step >= 100)
        step *= 10;
    return MIN(divide_up(value, step) * step, INT64_MAX);
}

static json_object *rounded_size(__uint128_t bytes)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= (__uint128_t)10 * 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes = divide_up(bytes, 1024);
    AUTO_FREE char *text = format_string("%" PRIu64 "%s", round_up(bytes), units[unit]);
    return unit ? must_exist(json_object_new_string(text)) : json_new_decimal(round_up(bytes));
}

json_object *limit_with_headroom(const struct figure *figure, uint64_t value,
                                 struct headroom headroom)
{
    if (!headroom.percent)
        return json_new_decimal(figure_number(figure, MIN(value, INT64_MAX)));
    __uint128_t more = divide_up((__uint128_t)value * (100 + headroom.percent), 100);
    if (!figure)
        return rounded_size(more);
    if (!is_bytes_figure(figure->name))
        return json_new_decimal(figure_number(figure, round_up(more)));
    if (figure->counted == COUNTS_ADDED_AT_PEAK)
        raise_to(&more, (__uint128_t)value + (headroom.added_bytes ?: ADDED_HEADROOM_BYTES_MIN));
    return rounded_size(figure->counted == COUNTS_EACH_ITERATION ? divide_up(more, FRACTION_UNITS)
                                                                 : more);
}
