/* The symptoms of what is held: growth, and holders.
 *
 * Checkpoints are few, but the live bytes of each site are known at every sample. So a checkpoint
 * says which containers a site fills, and the sites' bytes then give each container's over time. A
 * site that no checkpoint has seen stands for itself, by its line. */
#include "explain/study.h"
#include "explain/trend.h"
#include "model/user_frame.h"

/* A site counts as shared if no container has all but this much of it. */
#define SHARED 0.02

enum {
    HOLDERS_MAX = 4,
    /* A holder has a twentieth of the heap or, if it is this large, a hundredth. */
    HOLDER_DIVISOR = 20,
    LARGE_HOLDER_BYTES = 1 << 20,
    LARGE_HOLDER_DIVISOR = 100,
    GROWTH_BYTES_MIN = 256 << 10,
    /* A rise that is over this soon must be larger: any program's start looks like one. */
    BRIEF_NS = 250000000,
    BRIEF_GROWTH_BYTES_MIN = 1 << 20,
    /* A checkpoint speaks for a site if it saw this many blocks, or a 32nd of its most bytes. */
    EVIDENCE_BLOCKS_MIN = 16,
    EVIDENCE_DIVISOR = 32,
    /* A program is idle once all but a 50th of its allocations are made. */
    IDLE_DIVISOR = 50,
    BUSY_SAMPLES_MIN = 12,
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

/* The bytes of a container or a line, at each of the study's samples. */
struct series {
    uint64_t *bytes;
    uint64_t key;
    const struct checkpoint *checkpoint; /* this and the next are null for a line */
    const struct container_share *container;
    uint32_t stack;      /* of its largest site */
    uint64_t site_bytes; /* that site's most */
    bool is_estimate;    /* it shares a site with another */
    bool is_told;        /* as growth or as the spike */
};

struct routing {
    const struct run *run;
    const struct study *study;
    ARRAY(struct site_facts) sites;
    ARRAY(struct route) routes;
    ARRAY(struct series) series;
    struct map site_index, series_index;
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

static struct series *add_route(struct routing *routing, uint64_t key, uint32_t stack, double share)
{
    struct series *series = array_keyed(&routing->series, &routing->series_index, key);
    struct site_facts *facts = facts_of(routing, stack);
    series->key = key;
    series->is_estimate |=
        share > SHARED && share < 1 - SHARED && facts->most_bytes >= NOTABLE_BYTES;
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
            struct series *series =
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

/* `sums` is by series. */
static void add_to_series(struct routing *routing, const struct site_bytes *site, uint64_t *sums)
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
        if (checkpoint->containers.count)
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
            add_to_series(routing, site, sums);
        for (size_t i = 0; i < routing->series.count; sums[i++] = 0)
            routing->series.items[i].bytes[sample - study->samples.items] = sums[i];
    }
}

/* What an import brings is held in thousands of places, so a path to one would mislead. */
static struct symptom describe(const struct run *run, const struct series *series,
                               enum symptom_kind kind)
{
    struct symptom symptom = {kind, .stack = series->stack, .checkpoint = series->checkpoint,
                              .is_estimate = series->is_estimate};
    bool is_named = series->container && member_is_known(&series->container->member);
    if (!is_named && user_frame_imports(&run->stacks, series->stack)) {
        symptom.checkpoint = NULL;
    } else if (series->container && series->key) {
        const struct step *last = array_last(&series->container->chain.steps);
        symptom.stack = last->origin.stack;
        symptom.type = last->own_type;
        symptom.member = &series->container->member;
        symptom.chain = &series->container->chain;
    }
    return symptom;
}

/* A container's bytes at a checkpoint: by its sites, and in fact. */
struct sighting {
    double estimate, fact;
};

/* The last few that are well apart, the latest first. */
struct sightings {
    struct sighting at[3];
    size_t count;
};

static struct sightings sightings_of(const struct study *study, const struct series *series)
{
    struct sightings seen = {0};
    const struct sample *sample = study->samples.items, *end = sample + study->samples.count;
    ARRAY_EACH (checkpoint, &study->process->checkpoints) {
        const struct container_share *share = array_find(&checkpoint->containers, key, series->key);
        while (sample < end &&
               (sample->stamp < checkpoint->stamp || sample->purpose != SAMPLE_CHECKPOINT))
            sample++;
        if (!share || sample == end)
            continue;
        double estimate = (double)series->bytes[sample - study->samples.items];
        if (!seen.count || estimate > 1.1 * seen.at[0].estimate)
            seen = (struct sightings){
                {{estimate, (double)share->amount.bytes}, seen.at[0], seen.at[1]},
                MIN(seen.count + 1, COUNT_OF(seen.at))};
    }
    return seen;
}

/* How far it rose in fact, for each byte that its sites say. */
static double true_rate(const struct sighting *from, const struct sighting *to)
{
    return (to->fact - from->fact) / (to->estimate - from->estimate);
}

static bool has_kept_up(const struct sighting *from, const struct sighting *to)
{
    return true_rate(from, to) >= 2.0 / 3 &&
           from->fact * to->estimate <= 1.33 * to->fact * from->estimate;
}

/* One site may fill a bounded container and an unbounded one, and then both seem to grow. So the
 * container itself must have risen, and one that shares a site must have kept up with the others.
 * The last stretch alone may be too short to tell: one stale pointer can move a part of a container
 * to its neighbour. */
static bool confirm_growth(const struct sightings *seen, const struct series *series)
{
    if (!series->is_estimate)
        return seen->count < 2 || true_rate(&seen->at[1], &seen->at[0]) >= 1.0 / 3;
    for (size_t i = 1; i < seen->count; i++)
        if (!has_kept_up(&seen->at[i], &seen->at[0]))
            return false;
    return true;
}

/* A container that was gaining on the others of its site has gone on doing so since. */
static uint64_t extrapolate(const struct sightings *seen, uint64_t estimate)
{
    double since = (double)estimate - seen->at[0].estimate;
    double rate = seen->count < 2 ? 1 : true_rate(&seen->at[1], &seen->at[0]);
    return since <= 0 || rate <= 1 ? estimate
                                   : estimate + (uint64_t)MIN(since * (rate - 1), (double)estimate);
}

/* A series at the even samples. */
struct course {
    uint64_t bytes[EVEN_SAMPLES], work[EVEN_SAMPLES], stamps[EVEN_SAMPLES];
    size_t count;
};

static struct course course_of(const struct study *study, const struct series *series)
{
    struct course course = {0};
    ARRAY_EACH (sample, &study->samples) {
        if (sample->purpose == SAMPLE_EVEN) {
            course.stamps[course.count] = sample->stamp;
            course.work[course.count] =
                sample->allocations - MIN(sample->allocations, study->imports_work);
            course.bytes[course.count++] = series->bytes[sample - study->samples.items];
        }
    }
    return course;
}

/* Whether it grew until the program all but stopped allocating, as a server does after a load test.
 */
static bool grew_until_idle(const struct study *study, const struct series *series)
{
    struct course course = course_of(study, series);
    size_t busy = 0;
    for (uint64_t all = course.count ? course.work[course.count - 1] : 0;
         busy < course.count && course.work[busy] < all - all / IDLE_DIVISOR;)
        busy++;
    return busy + 1 < course.count && busy >= BUSY_SAMPLES_MIN &&
           trend_find(course.bytes, course.work, busy + 1).last;
}

/* What the spike is made of may show in the samples on its slopes. That is any series which makes
 * much of its height, and has little just before and after it. */
static void set_spike_aside(struct routing *routing)
{
    const struct study *study = routing->study;
    size_t before = 0, after = 0;
    for (size_t i = 0; i < study->samples.count; i++) {
        before = study->samples.items[i].purpose == SAMPLE_BEFORE_SPIKE ? i : before;
        after = study->samples.items[i].stamp < study->spike.end ? i + 1 : after;
    }
    AUTO_FREE uint64_t *at_top = allocate(routing->series.count, sizeof *at_top);
    ARRAY_EACH (site, &study->at_spike.sites)
        add_to_series(routing, site, at_top);
    ARRAY_EACH (series, &routing->series) {
        uint64_t top = at_top[series - routing->series.items];
        series->is_told = top > (study->spike.peak_bytes - study->spike.base_bytes) / 8 &&
                          series->bytes[before] < top / 2 &&
                          (after == study->samples.count || series->bytes[after] < top / 16);
    }
}

static void find_growth(struct explanation *explanation, const struct study *study,
                        struct series *series)
{
    struct course course = course_of(study, series);
    struct trend trend = trend_find(course.bytes, course.work, course.count);
    uint64_t duration = (trend.last - trend.first) * study->sample_gap_ns;
    if (trend.to_bytes - trend.from_bytes <
        (duration < BRIEF_NS ? BRIEF_GROWTH_BYTES_MIN : GROWTH_BYTES_MIN))
        return;
    struct sightings seen = sightings_of(study, series);
    if (!confirm_growth(&seen, series))
        return;
    if (series->is_estimate)
        trend.to_bytes = extrapolate(&seen, trend.to_bytes);
    series->is_told = true;
    struct symptom symptom = describe(&explanation->run, series, SYMPTOM_GROWTH);
    symptom.bytes = trend.to_bytes - trend.from_bytes;
    symptom.whole = trend.from_bytes;
    symptom.time_ns = process_time(study->process, course.stamps[trend.first]);
    symptom.duration_ns = duration;
    explanation_add(explanation, study, symptom);
}

/* Of those that are not yet told, the one with the most bytes at a sample. Null if it has less than
 * `least`. */
static struct series *largest_untold(struct routing *routing, size_t at, uint64_t least)
{
    struct series *largest = NULL;
    ARRAY_EACH (series, &routing->series)
        if (!series->is_told && (!largest || series->bytes[at] > largest->bytes[at]))
            largest = series;
    return largest && largest->bytes[at] >= least ? largest : NULL;
}

static void find_last_holders(struct explanation *explanation, struct routing *routing)
{
    const struct study *study = routing->study;
    const struct sample *end = array_find(&study->samples, purpose, SAMPLE_AT_END);
    for (int left = end ? HOLDERS_MAX : 0; left; left--) {
        size_t at = end - study->samples.items;
        struct series *largest = largest_untold(routing, at, end->live_bytes / HOLDER_DIVISOR + 1);
        if (!largest)
            return;
        struct symptom symptom = describe(routing->run, largest, SYMPTOM_HOLDER);
        symptom.bytes = largest->bytes[at];
        symptom.whole = end->live_bytes;
        symptom.process = study->process;
        symptom.is_lost = !largest->key;
        array_push(&explanation->last_holders, symptom);
        largest->is_told = true;
    }
}

static void find_holders(struct explanation *explanation, struct routing *routing)
{
    const struct study *study = routing->study;
    const struct sample *fullest = NULL;
    ARRAY_EACH (sample, &study->samples)
        if (!study_in_spike(study, sample->stamp) &&
            (!fullest || sample->live_bytes >= fullest->live_bytes))
            fullest = sample;
    if (!fullest)
        return;
    size_t at = fullest - study->samples.items;
    uint64_t large = MAX(LARGE_HOLDER_BYTES, fullest->live_bytes / LARGE_HOLDER_DIVISOR);
    uint64_t least = MAX(NOTABLE_BYTES, MIN(large, fullest->live_bytes / HOLDER_DIVISOR));
    for (int left = HOLDERS_MAX; left; left--) {
        struct series *largest = largest_untold(routing, at, least);
        if (!largest)
            return;
        struct symptom symptom = describe(routing->run, largest, SYMPTOM_HOLDER);
        symptom.bytes = largest->bytes[at];
        symptom.whole = fullest->live_bytes;
        symptom.time_ns = process_time(study->process, fullest->stamp);
        symptom.grew_until_idle = grew_until_idle(study, largest) &&
                                  !user_frame_imports(&routing->run->stacks, largest->stack);
        explanation_add(explanation, study, symptom);
        largest->is_told = true;
    }
}

void find_containers(struct explanation *explanation, const struct study *study)
{
    if (!study->samples.count)
        return;
    struct routing routing = {&explanation->run, .study = study};
    make_series(&routing);
    find_last_holders(explanation, &routing);
    set_spike_aside(&routing); /* which starts afresh on what is told */
    ARRAY_EACH (series, &routing.series) {
        series->is_told |= !series->key; /* lost blocks are told as leaks */
        if (!series->is_told && !user_frame_imports(&routing.run->stacks, series->stack))
            find_growth(explanation, study, series);
    }
    find_holders(explanation, &routing);

    ARRAY_EACH (series, &routing.series)
        free(series->bytes);
    array_free(&routing.sites);
    array_free(&routing.routes);
    array_free(&routing.series);
    map_free(&routing.site_index);
    map_free(&routing.series_index);
}
