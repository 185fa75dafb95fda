#include "query/ranking.h"

#include "base/map.h"

enum {
    RANKING_LIVE = 3,
    RANKINGS
};

static uint64_t figure(const struct site *site, size_t ranking)
{
    const struct tally *tally = &site->tally;
    const uint64_t figures[RANKINGS] = {tally->at_peak.bytes, tally->allocated.bytes,
                                        tally->allocated.blocks, tally->live.bytes};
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

/* The first `top` by a ranking, in order. Most sites are turned away by one comparison. */
static site_list leaders(const struct process *process, size_t ranking, size_t top)
{
    site_list sites = {0};
    bool trimmed = false;
    ARRAY_EACH (site, &process->sites) {
        if (!figure(site, ranking) ||
            (trimmed && by_figure(site, &sites.items[top - 1], &ranking) > 0))
            continue;
        array_push(&sites, *site);
        if (sites.count / 2 >= top) {
            sort_by(&sites, ranking);
            sites.count = top;
            trimmed = true;
        }
    }
    sort_by(&sites, ranking);
    sites.count = MIN(sites.count, top);
    return sites;
}

site_list sites_rank(const struct process *process, size_t top)
{
    site_list chosen = {0};
    if (!top || top >= process->sites.count) {
        ARRAY_EACH (site, &process->sites)
            if (!tally_is_empty(&site->tally))
                array_push(&chosen, *site);
    } else {
        struct map index = {0};
        for (size_t ranking = 0; ranking < RANKINGS; ranking++) {
            site_list sites = leaders(process, ranking, top);
            ARRAY_EACH (site, &sites)
                *array_keyed(&chosen, &index, site->stack) = *site;
            array_free(&sites);
        }
        map_free(&index);
    }
    sort_by(&chosen, 0);
    return chosen;
}

site_list sites_rank_live(const struct process *process, size_t top)
{
    return leaders(process, RANKING_LIVE, top ? top : SIZE_MAX);
}
