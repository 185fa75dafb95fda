#include "model/ranking.h"

#include "base/map.h"

enum {
    RANKING_LIVE = 3,
    RANKINGS
};

static uint64_t figure(const struct site *site, size_t ranking)
{
    const uint64_t figures[RANKINGS] = {site->bytes_at_peak, site->allocated_bytes,
                                        site->allocations, site->live_bytes};
    return figures[ranking % RANKINGS];
}

static int by_figure(const void *first, const void *second, void *ranking)
{
    const struct site *a = first, *b = second;
    for (size_t i = *(size_t *)ranking, end = i + RANKINGS; i < end; i++)
        if (figure(a, i) != figure(b, i))
            return COMPARE(figure(b, i), figure(a, i));
    return COMPARE(a->stack, b->stack);
}

static void sort_by(site_list *sites, size_t ranking)
{
    if (sites->count)
        qsort_r(sites->items, sites->count, sizeof *sites->items, by_figure, &ranking);
}

site_list sites_rank(const struct process *process, size_t top)
{
    site_list all = {0}, chosen = {0};
    array_append(&all, process->sites.items, process->sites.count);
    if (!top || top >= all.count) {
        sort_by(&all, 0);
        return all;
    }
    struct map index = {0};
    for (size_t ranking = 0; ranking < RANKINGS; ranking++) {
        sort_by(&all, ranking);
        for (size_t i = 0; i < top && figure(&all.items[i], ranking); i++)
            *array_keyed(&chosen, &index, all.items[i].stack) = all.items[i];
    }
    map_free(&index);
    array_free(&all);
    sort_by(&chosen, 0);
    return chosen;
}

site_list sites_rank_live(const struct process *process, size_t top)
{
    site_list sites = {0};
    ARRAY_EACH (site, &process->sites)
        if (site->live_bytes)
            array_push(&sites, *site);
    sort_by(&sites, RANKING_LIVE);
    sites.count = top ? MIN(top, sites.count) : sites.count;
    return sites;
}
