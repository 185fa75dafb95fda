/* The symptoms of what is held: growth, and holders. */
#include "explain/routing.h"
#include "explain/trend.h"
#include "model/user_frame.h"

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
    /* A program is idle once all but a 50th of its allocations are made. */
    IDLE_DIVISOR = 50,
    BUSY_SAMPLES_MIN = 12
};

/* What an import brings is held in thousands of places, so a path to one would mislead. */
static struct symptom describe(const struct run *run, const struct held_series *series,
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

static struct sightings sightings_of(const struct study *study, const struct held_series *series)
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
static bool confirm_growth(const struct sightings *seen, const struct held_series *series)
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

/* With only one sighting, a small part of a site is likelier to be work in hand than to have risen
 * with the rest. So it gets no more than it was seen to have. */
static void cap_minor_shares(struct routing *routing)
{
    ARRAY_EACH (series, &routing->series) {
        if (series->major_bytes >= series->minor_bytes)
            continue;
        struct sightings seen = sightings_of(routing->study, series);
        for (size_t i = 0; seen.count == 1 && i < routing->study->samples.count; i++)
            series->bytes[i] = MIN(series->bytes[i], (uint64_t)seen.at[0].fact);
    }
}

/* A series at the even samples. */
struct course {
    uint64_t bytes[EVEN_SAMPLES], work[EVEN_SAMPLES], stamps[EVEN_SAMPLES];
    size_t count;
};

static struct course course_of(const struct study *study, const struct held_series *series)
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

/* Whether it grew until the program all but stopped allocating, as a server does after a load test,
 * and was still there halfway through the idle time. */
static bool grew_until_idle(const struct study *study, const struct held_series *series)
{
    struct course course = course_of(study, series);
    size_t busy = 0;
    for (uint64_t all = course.count ? course.work[course.count - 1] : 0;
         busy < course.count && course.work[busy] < all - all / IDLE_DIVISOR;)
        busy++;
    return busy + 1 < course.count && busy >= BUSY_SAMPLES_MIN &&
           course.bytes[(busy + course.count) / 2] >= course.bytes[busy - 1] / 2 &&
           trend_find(course.bytes, course.work, busy + 1).last;
}

/* The program's first checkpoint after a stamp at which the whole heap is less than half of
 * `bytes`. An automatic one does not count, since it may fall among the destructors. */
static const struct checkpoint *find_freed(const struct study *study, uint64_t stamp,
                                           uint64_t bytes)
{
    ARRAY_EACH (checkpoint, &study->process->checkpoints)
        if (!checkpoint->automatic && !checkpoint->at_exit && !checkpoint->error &&
            checkpoint->stamp > stamp && checkpoint->live.bytes < bytes / 2)
            return checkpoint;
    return NULL;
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
        routing_add_site(routing, site, at_top);
    ARRAY_EACH (series, &routing->series) {
        uint64_t top = at_top[series - routing->series.items];
        series->is_told = top > (study->spike.peak_bytes - study->spike.base_bytes) / 8 &&
                          series->bytes[before] < top / 2 &&
                          (after == study->samples.count || series->bytes[after] < top / 16);
    }
}

static void find_growth(struct explanation *explanation, const struct study *study,
                        struct held_series *series)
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
    symptom.freed_by = find_freed(study, course.stamps[trend.last], trend.to_bytes);
    explanation_add(explanation, study, symptom);
}

/* Of those that are not yet told, the one with the most bytes at a sample. Null if it has less than
 * `least`. */
static struct held_series *largest_untold(struct routing *routing, size_t at, uint64_t least)
{
    struct held_series *largest = NULL;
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
        struct held_series *largest =
            largest_untold(routing, at, end->live_bytes / HOLDER_DIVISOR + 1);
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

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* Of the checkpoints that saw nearly as much of the container, takes the nearest to a stamp. */
static void see_near(const struct study *study, struct held_series *series, uint64_t stamp)
{
    if (!series->container)
        return;
    uint64_t enough = series->container->amount.bytes / 5 * 4;
    ARRAY_EACH (checkpoint, &study->process->checkpoints) {
        const struct container_share *share = array_find(&checkpoint->containers, key, series->key);
        if (share && share->amount.bytes >= enough &&
            distance(checkpoint->stamp, stamp) < distance(series->checkpoint->stamp, stamp)) {
            series->checkpoint = checkpoint;
            series->container = share;
        }
    }
}

static uint64_t least_holder_bytes(uint64_t heap)
{
    uint64_t large = MAX(LARGE_HOLDER_BYTES, heap / LARGE_HOLDER_DIVISOR);
    return MAX(NOTABLE_BYTES, MIN(large, heap / HOLDER_DIVISOR));
}

static int by_share(const void *first, const void *second)
{
    const struct held_series *a = first, *b = second;
    return COMPARE(b->container->amount.bytes, a->container->amount.bytes)
               ?: COMPARE(a->key, b->key);
}

/* With no stacks, only a checkpoint knows a container's size. Returns whether one saw a holder. */
static bool find_seen_holders(struct explanation *explanation, const struct study *study)
{
    const struct checkpoint *fullest = NULL;
    ARRAY_EACH (checkpoint, &study->process->checkpoints)
        if (checkpoint->containers.count &&
            (!fullest || checkpoint->live.bytes > fullest->live.bytes))
            fullest = checkpoint;
    if (!fullest)
        return false;
    ARRAY(struct held_series) seen = {0};
    ARRAY_EACH (share, &fullest->containers)
        if (share->key && share->amount.bytes >= least_holder_bytes(fullest->live.bytes))
            array_push(&seen, {.key = share->key, .checkpoint = fullest, .container = share});
    array_sort(&seen, by_share);
    size_t count = MIN(seen.count, HOLDERS_MAX);
    for (size_t i = 0; i < count; i++) {
        struct symptom symptom = describe(&explanation->run, &seen.items[i], SYMPTOM_HOLDER);
        symptom.bytes = seen.items[i].container->amount.bytes;
        symptom.whole = fullest->live.bytes;
        symptom.stamp = fullest->stamp;
        symptom.time_ns = process_time(study->process, fullest->stamp);
        symptom.freed_by = find_freed(study, fullest->stamp, symptom.bytes);
        explanation_add(explanation, study, symptom);
    }
    array_free(&seen);
    return count;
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
    uint64_t least = least_holder_bytes(fullest->live_bytes);
    for (int left = HOLDERS_MAX; left; left--) {
        struct held_series *largest = largest_untold(routing, at, least);
        if (!largest)
            return;
        see_near(study, largest, fullest->stamp);
        struct symptom symptom = describe(routing->run, largest, SYMPTOM_HOLDER);
        symptom.bytes = largest->bytes[at];
        symptom.whole = fullest->live_bytes;
        symptom.stamp = fullest->stamp;
        symptom.time_ns = process_time(study->process, fullest->stamp);
        symptom.freed_by = find_freed(study, fullest->stamp, symptom.bytes);
        symptom.grew_until_idle = !symptom.freed_by && grew_until_idle(study, largest) &&
                                  !user_frame_imports(&routing->run->stacks, largest->stack);
        explanation_add(explanation, study, symptom);
        largest->is_told = true;
    }
}

void find_containers(struct explanation *explanation, const struct study *study)
{
    if (!study->samples.count)
        return;
    CLEANUP(routing_free) struct routing routing = routing_of(&explanation->run, study);
    cap_minor_shares(&routing);
    find_last_holders(explanation, &routing);
    set_spike_aside(&routing); /* which starts afresh on what is told */
    ARRAY_EACH (series, &routing.series) {
        series->is_told |= !series->key; /* lost blocks are told as leaks */
        if (!series->is_told && !user_frame_imports(&routing.run->stacks, series->stack))
            find_growth(explanation, study, series);
    }
    if (!study->process->no_stacks || !find_seen_holders(explanation, study))
        find_holders(explanation, &routing);
}
