#include "query/change.h"

#include "model/hiding.h"

static void finish(struct change *change, uint64_t sample_bytes)
{
    struct amount freed = amount_less(change->before.amount, change->survivors.amount);
    struct amount growth = amount_less(change->added.amount, freed);
    double freed_variance = change->before.variance - change->survivors.variance;
    change->bytes = (int64_t)growth.bytes;
    change->blocks = (int64_t)growth.blocks;
    change->margin = estimate_margin(change->added.variance + freed_variance, sample_bytes);
}

static int rank_of(const struct change *change)
{
    return change_is_clear(change) ? change->bytes < 0 : 2;
}

static int by_interest(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    return COMPARE(rank_of(a), rank_of(b)) ?: COMPARE(llabs(b->bytes), llabs(a->bytes)) ?: COMPARE(a->stack, b->stack);
}

struct changes changes_find(struct run *run, const struct process *process, struct mark_pair marks,
                            const filter *hidden)
{
    struct changes changes = {.marks = marks};
    struct hiding hiding = hiding_of(hidden);
    struct map index = {0};
    for (const struct mark *mark = marks.from; mark; mark = mark == marks.to ? NULL : marks.to) {
        ARRAY_EACH (share, &mark->shares) {
            uint32_t stack = hiding_apply(&hiding, &run->stacks, share->stack);
            struct change *sums[] = {array_keyed(&changes.sites, &index, stack), &changes.total};
            sums[0]->stack = stack;
            for (size_t i = 0; i < COUNT_OF(sums); i++)
                estimate_add(mark == marks.from                  ? &sums[i]->before
                             : share->after < marks.from->number ? &sums[i]->survivors
                                                                 : &sums[i]->added,
                             share->live);
        }
    }
    map_free(&index);
    hiding_free(&hiding);

    size_t kept = 0;
    finish(&changes.total, process->sample_bytes);
    ARRAY_EACH (site, &changes.sites) {
        finish(site, process->sample_bytes);
        if (site->bytes || site->added.amount.blocks)
            changes.sites.items[kept++] = *site;
    }
    changes.sites.count = kept;
    array_sort(&changes.sites, by_interest);
    return changes;
}
