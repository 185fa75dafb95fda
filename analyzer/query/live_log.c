#include "query/live_log.h"

void live_log_count(struct live_log *log, uint32_t stack, struct amount amount)
{
    struct live_site *site = array_keyed(&log->sites, &log->site_by_stack, stack);
    site->stack = stack;
    amount_add(&site->now, amount);
}

void live_log_end_moment(struct live_log *log, uint32_t index)
{
    ARRAY_EACH (site, &log->sites) {
        struct amount added = amount_less(site->now, site->before);
        if (added.bytes || added.blocks)
            array_push(&log->changes, {site - log->sites.items, added});
        *site = (struct live_site){site->stack, .before = site->now};
    }
    array_push(&log->moments, {index, log->changes.count});
}

struct live_log live_log_of_marks(const struct marks *marks)
{
    struct live_log log = {0};
    ARRAY_EACH (mark, &marks->list) {
        ARRAY_EACH (share, &mark->shares)
            live_log_count(&log, share->stack, share->live.amount);
        live_log_end_moment(&log, mark - marks->list.items);
    }
    return log;
}

void live_log_free(struct live_log *log)
{
    array_free(&log->sites);
    map_free(&log->site_by_stack);
    array_free(&log->changes);
    array_free(&log->moments);
}
