/* The symptoms that a call site accounts for: a spike, and churn. */
#include "explain/study.h"

#include "model/user_frame.h"

enum {
    CHURN_BLOCKS_MIN = 10000,
    /* Churn must be a tenth of all allocations. */
    CHURN_DIVISOR = 10,
    SMALL_OBJECT_BYTES = 512
};

struct line_sum *line_sums_add(struct line_sums *sums, const struct run *run, uint32_t stack,
                               struct amount amount)
{
    struct line_sum *sum =
        array_keyed(&sums->list, &sums->index, user_frame_key(&run->stacks, stack));
    if (!sum->amount.blocks || amount.bytes > sum->stack_bytes)
        *sum = (struct line_sum){stack, amount.bytes, sum->amount};
    amount_add(&sum->amount, amount);
    return sum;
}

void line_sums_free(struct line_sums *sums)
{
    array_free(&sums->list);
    map_free(&sums->index);
}

bool step_has_line(const struct run *run, const struct step *step, uint32_t stack)
{
    return user_frame_key(&run->stacks, step->origin.stack) == user_frame_key(&run->stacks, stack);
}

/* The line whose live bytes rose the most from before the spike to its top. */
static struct line_sum find_rise(const struct run *run, const struct study *study)
{
    const struct sample *before = array_find(&study->samples, purpose, SAMPLE_BEFORE_SPIKE);
    struct map index = {0};
    ARRAY_EACH (site, &before->sites)
        *map_slot(&index, site->stack) = site - before->sites.items + 1;
    CLEANUP(line_sums_free) struct line_sums sums = {0};
    struct line_sum largest = {0};
    ARRAY_EACH (site, &study->at_spike.sites) {
        uint32_t number = map_get(&index, site->stack);
        uint64_t earlier = number ? before->sites.items[number - 1].bytes : 0;
        if (site->bytes <= earlier)
            continue;
        const struct line_sum *sum = line_sums_add(
            &sums, run, site->stack, (struct amount){site->blocks, site->bytes - earlier});
        largest = sum->amount.bytes > largest.amount.bytes ? *sum : largest;
    }
    map_free(&index);
    return largest;
}

/* Gives it the container whose chain leads to a block of its line, at the fullest checkpoint that
 * has one. */
static void name_spike(const struct run *run, const struct study *study, struct symptom *symptom)
{
    uint64_t most = 0;
    ARRAY_EACH (checkpoint, &study->process->checkpoints) {
        ARRAY_EACH (share, &checkpoint->containers) {
            const struct step *last = share->key ? array_last(&share->chain.steps) : NULL;
            if (!last || share->amount.bytes <= most || !study_in_spike(study, checkpoint->stamp) ||
                !step_has_line(run, last, symptom->stack))
                continue;
            most = share->amount.bytes;
            symptom->checkpoint = checkpoint;
            symptom->type = last->own_type;
            symptom->member = &share->member;
            symptom->chain = &share->chain;
        }
    }
}

void find_spike(struct explanation *explanation, const struct study *study)
{
    const struct process *process = study->process;
    const struct spike *spike = &study->spike;
    if (!study->at_spike.live_bytes)
        return;
    struct line_sum line = find_rise(&explanation->run, study);
    if (!line.amount.bytes)
        return;
    struct symptom symptom = {
        SYMPTOM_SPIKE,
        spike->peak_bytes - spike->base_bytes,
        spike->count,
        line.stack,
        .whole = spike->base_bytes,
        .time_ns = process_time(process, spike->top),
        .duration_ns = time_between(0, (uint64_t)MIN(spike->time, 0x1p62), process->ns_per_stamp),
        .is_peak = spike->peak_bytes == process->totals.peak_bytes};
    if (!process->no_stacks)
        name_spike(&explanation->run, study, &symptom);
    explanation_add(explanation, study, symptom);
}

/* Python makes a small object for nearly every step, and without PYTHONMALLOC none is a block. */
static bool is_pythons_own(const struct stacks *stacks, const struct site *site)
{
    const struct amount *allocated = &site->tally.allocated;
    return user_frame_imports(stacks, site->stack) ||
           (is_interpreters_call(stacks, site->stack) &&
            allocated->bytes / allocated->blocks <= SMALL_OBJECT_BYTES);
}

void find_churn(struct explanation *explanation, const struct study *study)
{
    const struct process *process = study->process;
    const struct totals *totals = &process->totals;
    uint64_t least = MAX(MAX(CHURN_BLOCKS_MIN, totals->allocations / CHURN_DIVISOR),
                         totals->short_lived / 2 + 1);
    if (!process_knows_short_lived(process) || process->no_stacks || totals->short_lived < least)
        return;
    CLEANUP(line_sums_free) struct line_sums sums = {0};
    ARRAY_EACH (site, &process->sites) {
        const struct tally *tally = &site->tally;
        if (tally->short_lived && tally->allocated.blocks &&
            !is_pythons_own(&explanation->run.stacks, site))
            line_sums_add(&sums, &explanation->run, site->stack,
                          (struct amount){tally->short_lived, (__uint128_t)tally->allocated.bytes *
                                                                  tally->short_lived /
                                                                  tally->allocated.blocks});
    }
    ARRAY_EACH (sum, &sums.list)
        if (sum->amount.blocks >= least)
            explanation_add(explanation, study,
                            (struct symptom){SYMPTOM_CHURN, sum->amount.bytes, sum->amount.blocks,
                                             sum->stack, .whole = totals->short_lived});
}
