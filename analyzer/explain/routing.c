#include "explain/routing.h"

#include "model/user_frame.h"

/* A site counts as shared if no container has all but this much of it. */
#define SHARED 0.02
#define FAIR_PART 0.1

enum {
    /* A checkpoint speaks for a site if it saw this many blocks, or a 32nd of its most bytes. */
    EVIDENCE_BLOCKS_MIN = 16,
    EVIDENCE_DIVISOR = 32,
    PYTHON_VALUE_BLOCKS_MAX = 8
};

/* A part of a site's bytes that goes to one series. */
struct route {
    uint32_t series;
    uint32_t next; /* the site's next route, plus one */
    double share;
};

struct site_facts {
    uint64_t most_bytes; /* at any sample */
    /* The checkpoint that speaks for it, and what that saw. */
    const struct checkpoint *checkpoint;
    uint64_t seen_bytes;
    bool skips_in_flight;
    uint64_t best_weight;
    /* At the checkpoint that is being weighed. */
    struct amount amount;
    uint64_t weight, in_flight_bytes;
    uint32_t first_route; /* plus one */
};

static struct site_facts *facts_of(struct routing *routing, uint32_t stack)
{
    return array_keyed(&routing->sites, &routing->site_index, stack);
}

/* A block that only a plain local points at may be on its way into a container. A vector's new
 * buffer is, at just the moment when the heap has grown. In Python one value can be several blocks,
 * and an operand is in memory that the interpreter has mapped. */
static bool is_in_flight(const struct routing *routing, const struct container_share *share,
                         uint32_t stack)
{
    const struct member_name *member = &share->member;
    bool is_local = holder_is_local(&member->holder);
    if (!share->key || member->owner)
        return false;
    return routing->run->stacks.nodes.items[stack].has_python
               ? share->amount.blocks <= PYTHON_VALUE_BLOCKS_MAX &&
                     (is_local || !member_is_known(member))
               : share->amount.blocks == 1 && !member->container && is_local;
}

/* Evidence counts for less if it names no member, and for least if it is of blocks that were lost
 * as `main` returned, having been held by its locals. */
static unsigned discount_of(const struct checkpoint *checkpoint,
                            const struct container_share *share)
{
    if (!share->key)
        return checkpoint_is_final(checkpoint) ? 8 : 1;
    return member_is_known(&share->member) ? 1 : 4;
}

/* The latest checkpoint that saw nearly the most of a site wins, since it shows who kept it. */
static void weigh(struct routing *routing, const struct checkpoint *checkpoint)
{
    ARRAY_EACH (share, &checkpoint->containers) {
        ARRAY_EACH (site, &share->sites) {
            struct site_facts *facts = facts_of(routing, site->stack);
            amount_add(&facts->amount, site->amount);
            facts->in_flight_bytes +=
                is_in_flight(routing, share, site->stack) ? site->amount.bytes : 0;
            facts->weight += site->amount.bytes / discount_of(checkpoint, share);
        }
    }
    ARRAY_EACH (facts, &routing->sites) {
        bool is_enough = facts->amount.blocks >= EVIDENCE_BLOCKS_MIN ||
                         facts->amount.bytes > facts->most_bytes / EVIDENCE_DIVISOR;
        if (is_enough && facts->amount.bytes &&
            facts->weight >= facts->best_weight - facts->best_weight / 5) {
            facts->checkpoint = checkpoint;
            facts->skips_in_flight = facts->in_flight_bytes < facts->amount.bytes;
            facts->seen_bytes =
                facts->amount.bytes - (facts->skips_in_flight ? facts->in_flight_bytes : 0);
            raise_to(&facts->best_weight, facts->weight);
        }
        facts->amount = (struct amount){0};
        facts->weight = facts->in_flight_bytes = 0;
    }
}

static struct held_series *add_route(struct routing *routing, uint64_t key, uint32_t stack,
                                     double share)
{
    struct held_series *series = array_keyed(&routing->series, &routing->series_index, key);
    struct site_facts *facts = facts_of(routing, stack);
    series->key = key;
    series->is_estimate |=
        share > SHARED && share < 1 - SHARED && facts->most_bytes >= NOTABLE_BYTES;
    *(share < FAIR_PART ? &series->minor_bytes : &series->major_bytes) +=
        share * (double)facts->most_bytes;
    series->bytes = series->bytes ?: allocate(routing->study->samples.count, sizeof *series->bytes);
    if (facts->most_bytes >= series->site_bytes) {
        series->stack = stack;
        series->site_bytes = facts->most_bytes;
    }
    array_push(&routing->routes, {series - routing->series.items, facts->first_route, share});
    facts->first_route = routing->routes.count;
    return series;
}

static void route_sites(struct routing *routing, const struct checkpoint *checkpoint)
{
    ARRAY_EACH (share, &checkpoint->containers) {
        ARRAY_EACH (site, &share->sites) {
            const struct site_facts *facts = facts_of(routing, site->stack);
            if (facts->checkpoint != checkpoint ||
                (facts->skips_in_flight && is_in_flight(routing, share, site->stack)))
                continue;
            struct held_series *series =
                add_route(routing, share->key, site->stack,
                          (double)site->amount.bytes / (double)facts->seen_bytes);
            if (!series->container ||
                share->amount.bytes >= series->container->amount.bytes / 5 * 4) {
                series->checkpoint = checkpoint;
                series->container = share;
            }
        }
    }
}

void routing_add_site(struct routing *routing, const struct site_bytes *site, uint64_t *sums)
{
    for (uint32_t next = facts_of(routing, site->stack)->first_route; next;) {
        const struct route *route = &routing->routes.items[next - 1];
        sums[route->series] += (uint64_t)MIN(route->share * (double)site->bytes + 0.5, 0x1p62);
        next = route->next;
    }
}

static void make_series(struct routing *routing)
{
    const struct study *study = routing->study;
    ARRAY_EACH (sample, &study->samples)
        ARRAY_EACH (site, &sample->sites)
            raise_to(&facts_of(routing, site->stack)->most_bytes, site->bytes);
    ARRAY_EACH (checkpoint, &study->process->checkpoints)
        if (checkpoint->containers.count && !study->process->no_stacks)
            weigh(routing, checkpoint);
    ARRAY_EACH (checkpoint, &study->process->checkpoints)
        route_sites(routing, checkpoint);

    ARRAY_EACH (sample, &study->samples)
        ARRAY_EACH (site, &sample->sites)
            if (!facts_of(routing, site->stack)->first_route)
                add_route(routing, user_frame_key(&routing->run->stacks, site->stack) | 1,
                          site->stack, 1);

    AUTO_FREE uint64_t *sums = allocate(routing->series.count, sizeof *sums);
    ARRAY_EACH (sample, &study->samples) {
        ARRAY_EACH (site, &sample->sites)
            routing_add_site(routing, site, sums);
        for (size_t i = 0; i < routing->series.count; sums[i++] = 0)
            routing->series.items[i].bytes[sample - study->samples.items] = sums[i];
    }
}

struct routing routing_of(const struct run *run, const struct study *study)
{
    struct routing routing = {run, .study = study};
    make_series(&routing);
    return routing;
}

void routing_free(struct routing *routing)
{
    ARRAY_EACH (series, &routing->series)
        free(series->bytes);
    array_free(&routing->sites);
    array_free(&routing->routes);
    array_free(&routing->series);
    map_free(&routing->site_index);
    map_free(&routing->series_index);
}
