/* Finds the call sites or the chains behind each broken rule. */
#include "gate/rule_check.h"

/* Whether the trace has the events that a broken rule's figure came from. */
static bool has_events(const struct run *run, const struct finding *finding)
{
    const struct observation *worst = &finding->worst;
    uint64_t from = worst->phase ? worst->phase->start.stamp : worst->process->facts.start_stamp;
    if (worst->checkpoint)
        from = worst->checkpoint->stamp;
    else if (finding->rule->figure->counted == COUNTS_UNFREED)
        from = worst->process->last_stamp;
    return !run_dropped(run, from);
}

static bool needs_probe(const struct finding *finding)
{
    const struct rule *rule = finding->rule;
    return finding->worst.verdict == VERDICT_BROKEN && !finding->is_past_blame && rule->figure &&
           rule->figure->counted != COUNTS_OTHER && !rule_counts_leaks(rule) &&
           rule->kind != RULE_AT_LEAST;
}

static bool needs_chains(const struct finding *finding)
{
    return finding->worst.verdict == VERDICT_BROKEN && finding->rule->root &&
           finding->rule->kind == RULE_AT_MOST;
}

static bool needs_freed_sites(const struct finding *finding)
{
    const struct sentinel *sentinel = finding->worst.sentinel;
    return finding->worst.verdict && sentinel && finding->rule->places & 1 << PLACE_RESIDUE &&
           sentinel_left_behind(sentinel);
}

static struct probe probe_for(const struct finding *finding)
{
    const struct observation *worst = &finding->worst;
    const struct process *process = worst->process;
    const struct rule *rule = finding->rule;
    struct probe probe = {process->facts.pid,
                          process->facts.start_stamp,
                          phase_numbers(process, worst->phase),
                          worst->checkpoint ? worst->checkpoint - process->checkpoints.items + 1
                                            : 0,
                          rule->owner,
                          rule->figure->counted,
                          .value = worst->grown_from + worst->value};
    if (probe.counted == COUNTS_ADDED_AT_PEAK)
        probe.value = worst->phase->peak_bytes;
    else if (probe.counted == COUNTS_EACH_ITERATION)
        probe.value = worst->phase->loop.number;
    /* For growth, blame the blocks that the phase allocated and kept. */
    if (rule->kind == RULE_GROWTH && probe.counted == COUNTS_LIVE_AT_END)
        probe.counted = COUNTS_RETAINED;
    return probe;
}

bool judgement_ask(const struct judgement *judgement, struct blame *blame)
{
    struct question *question = &blame->options.question;
    ARRAY_EACH (finding, &judgement->findings) {
        if (needs_probe(finding) && has_events(judgement->run, finding))
            probes_add(&blame->probes, probe_for(finding));
        /* A replay can follow only one root, so only the first such rule gets its chains. */
        if (needs_chains(finding) && !question->root) {
            question->root = finding->rule->root;
            filter_set(&question->blocks, FILTER_UNDER, "*");
            filter_set(&question->blocks, FILTER_OWNER, finding->rule->owner);
        }
        question->freed_sites |= needs_freed_sites(finding);
    }
    blame->observer = (struct observer){probes_on_event, &blame->probes, .wants_blocks = true};
    blame->options.observer = blame->probes.all.count ? &blame->observer : NULL;
    return blame->probes.all.count || question->root || question->freed_sites;
}

static bool is_same_probe(const struct probe *a, const struct probe *b)
{
    return a->pid == b->pid && a->start_stamp == b->start_stamp && a->phases.low == b->phases.low &&
           a->checkpoint == b->checkpoint && a->owner == b->owner && a->counted == b->counted;
}

static int by_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(b->amount.blocks, a->amount.blocks);
}

static void take_sites(struct finding *finding, const probe_list *probes)
{
    struct probe wanted = probe_for(finding);
    ARRAY_EACH (probe, &probes->all)
        if (is_same_probe(probe, &wanted) && !finding->sites.count)
            ARRAY_EACH (site, &probe->sites.list)
                array_push(&finding->sites,
                           {site->key, .amount = probe_amount(probe, &site->tally)});
    array_sort(&finding->sites, by_bytes);
}

/* A capped trace has each site's share of a whole process's figures, and of no others. */
static void take_stored_sites(struct judgement *judgement, struct finding *finding)
{
    const struct rule *rule = finding->rule;
    enum counted counted = rule->figure->counted;
    if (rule->phase || rule->owner || rule->checkpoint) {
        judgement_warn(judgement,
                       "a broken rule has no call sites, as --max-size dropped its events");
        return;
    }
    ARRAY_EACH (site, &finding->worst.process->sites) {
        struct amount amount = counted == COUNTS_ALLOCATED      ? site->tally.allocated
                               : counted == COUNTS_LIVE_AT_PEAK ? site->tally.at_peak
                                                                : site->tally.live;
        if (amount.blocks)
            array_push(&finding->sites, {site->stack, .amount = amount});
    }
    array_sort(&finding->sites, by_bytes);
}

static const struct chains *chains_of(const struct finding *finding,
                                      const struct question *question)
{
    const struct rule *rule = finding->rule;
    const struct observation *worst = &finding->worst;
    if (needs_chains(finding))
        return question->root == rule->root &&
                       filter_text(&question->blocks, FILTER_OWNER) == rule->owner
                   ? &worst->checkpoint->answer
                   : NULL;
    if (worst->verdict != VERDICT_BROKEN)
        return NULL;
    if (rule->kind == RULE_ABSENT && rule->root)
        return &worst->sentinel->roots
                    .items[checkpoint_root(worst->checkpoint, rule->root) -
                           worst->checkpoint->roots.items]
                    .chains;
    if (rule->kind == RULE_ABSENT)
        return rule->places & 1 << PLACE_LIVE ? &worst->sentinel->chains : NULL;
    bool about_lost =
        rule->kind == RULE_AT_MOST && rule->checkpoint && rule->figure->counted == COUNTS_OTHER;
    return about_lost ? &worst->checkpoint->lost.chains : NULL;
}

void judgement_take_answers(struct judgement *judgement, const struct blame *blame)
{
    ARRAY_EACH (finding, &judgement->findings) {
        if (needs_probe(finding) && has_events(judgement->run, finding))
            take_sites(finding, &blame->probes);
        else if (needs_probe(finding))
            take_stored_sites(judgement, finding);
        if (finding->rule->kind != RULE_LEAKS)
            finding->chains = chains_of(finding, &blame->options.question);
    }
}

static void hide_in_sites(struct finding *finding, struct hiding *hiding, struct stacks *stacks)
{
    CLEANUP(map_free) struct map index = {0};
    __typeof__(finding->sites) merged = {0};
    ARRAY_EACH (site, &finding->sites) {
        uint32_t stack = hiding_apply(hiding, stacks, site->stack);
        struct site_share *sum =
            array_keyed(&merged, &index, hash_number((uintptr_t)site->in_case) + stack);
        sum->in_case = site->in_case;
        sum->type = !sum->amount.blocks || sum->type == site->type ? site->type : NULL;
        sum->stack = stack;
        amount_add(&sum->amount, site->amount);
    }
    if (merged.count < finding->sites.count)
        array_sort(&merged, by_bytes);
    array_free(&finding->sites);
    finding->sites = merged;
}

static void hide_in_steps(const step_list *steps, struct hiding *hiding, struct stacks *stacks)
{
    ARRAY_EACH (step, steps)
        step->origin.stack = hiding_apply(hiding, stacks, step->origin.stack);
}

static void hide_in_chains(const struct chains *chains, struct hiding *hiding,
                           struct stacks *stacks)
{
    ARRAY_EACH (chain, &chains->list)
        hide_in_steps(&chain->steps, hiding, stacks);
    ARRAY_EACH (branch, &chains->tree)
        branch->step.origin.stack = hiding_apply(hiding, stacks, branch->step.origin.stack);
}

void judgement_hide(struct judgement *judgement, struct stacks *stacks, const filter *terms,
                    enum folding folding)
{
    CLEANUP(hiding_free) struct hiding hiding = hiding_of(terms);
    hiding.folding = folding;
    ARRAY_EACH (exempted, &judgement->exempted)
        exempted->stack = hiding_apply(&hiding, stacks, exempted->stack);
    ARRAY_EACH (finding, &judgement->findings) {
        hide_in_sites(finding, &hiding, stacks);
        if (finding->chains)
            hide_in_chains(finding->chains, &hiding, stacks);
        ARRAY_EACH (cycle, &finding->cycles)
            hide_in_steps(&cycle->steps, &hiding, stacks);
        if (finding->worst.sentinel)
            ARRAY_EACH (site, &finding->worst.sentinel->freed_sites)
                site->stack = hiding_apply(&hiding, stacks, site->stack);
    }
}

void blame_free(struct blame *blame)
{
    filter_free(&blame->options.question.blocks);
    probes_free(&blame->probes);
}
