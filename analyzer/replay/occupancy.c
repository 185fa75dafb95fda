#include "replay/occupancy.h"

#include <math.h>

static unsigned step_of(double used, double bytes)
{
    return MIN(ceil(used * OCCUPANCY_STEPS / bytes), OCCUPANCY_STEPS);
}

static unsigned step_of_fill(const struct fill *fill)
{
    return step_of((double)fill->used_bytes, (double)fill->bytes);
}

void occupancy_add(fill_list *fills, uint64_t bytes, uint64_t used_bytes)
{
    struct fill fill = {bytes, used_bytes};
    if (!bytes)
        return;
    if (!fills->count || step_of_fill(array_last(fills)) != step_of_fill(&fill))
        array_add(fills);
    array_last(fills)->bytes += bytes;
    array_last(fills)->used_bytes += used_bytes;
}

struct occupancy occupancy_draw(const fill_list *fills, uint64_t page_bytes)
{
    struct occupancy occupancy = {0};
    uint64_t total = 0;
    ARRAY_EACH (fill, fills) {
        occupancy.bytes_by_step[step_of_fill(fill)] += fill->bytes;
        total += fill->bytes;
    }
    uint64_t cell_bytes = occupancy.cell_bytes =
        ((total - !!total) / page_bytes / OCCUPANCY_CELLS + 1) * page_bytes;
    double used[OCCUPANCY_CELLS] = {0};
    uint64_t done = 0;
    ARRAY_EACH (fill, fills) {
        for (uint64_t end = done + fill->bytes, part; done < end; done += part) {
            part = MIN(end - done, cell_bytes - done % cell_bytes);
            used[done / cell_bytes] +=
                (double)fill->used_bytes * (double)part / (double)fill->bytes;
        }
    }
    for (done = 0; done < total; done += cell_bytes, occupancy.cell_count++)
        occupancy.cells[occupancy.cell_count] =
            step_of(used[occupancy.cell_count], (double)MIN(total - done, cell_bytes));
    return occupancy;
}
