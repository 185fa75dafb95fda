/* The symptoms of lost blocks: cycles, and the leaks that are in or behind no cycle. */
#include "explain/study.h"
#include "model/user_frame.h"

enum {
    MINOR_BYTES = 1 << 20,
    MINOR_IMPORT_BYTES = 16 << 20
};

/* Installed programs such as perl and sort leave a little behind, which their user cannot mend.
 * So does Python. From 3.12 on, that may be every name in the modules that it has imported. */
static void add_loss(struct explanation *explanation, const struct study *study,
                     struct symptom symptom)
{
    const struct stacks *stacks = &explanation->run.stacks;
    bool is_installed = user_frame(stacks, symptom.stack).role == ROLE_INSTALLED ||
                        is_interpreters_call(stacks, symptom.stack);
    if ((is_installed && symptom.bytes < MINOR_BYTES) ||
        (user_frame_imports(stacks, symptom.stack) && symptom.bytes < MINOR_IMPORT_BYTES))
        explanation->minor_loss_bytes += symptom.bytes;
    else
        explanation_add(explanation, study, symptom);
}

static void describe_leak(const struct run *run, const struct leaks *leaks, struct symptom *symptom)
{
    const struct leak *site = array_find(&leaks->sites, stack, symptom->stack);
    symptom->type = site ? site->type : NULL;
    ARRAY_EACH (chain, &leaks->chains.list) {
        if (!chain->closing.length && chain->steps.count > 1 &&
            step_has_line(run, chain->steps.items, symptom->stack)) {
            symptom->chain = chain;
            return;
        }
    }
}

void find_losses(struct explanation *explanation, const struct study *study)
{
    const struct checkpoint *checkpoint = process_last_checkpoint(study->process);
    if (!checkpoint || checkpoint_in_doubt(checkpoint))
        return;
    const struct leaks *leaks = &checkpoint->lost;
    /* Before exit, a block can look lost and yet be freed later, if its pointer is disguised. */
    struct map unfreed = {0};
    ARRAY_EACH (site, &study->process->sites)
        if (site->tally.live.blocks && leaks->sites.count)
            *map_slot(&unfreed, site->stack) = true;

    ARRAY_EACH (cycle, &leaks->cycles) {
        const struct step *first = cycle->steps.items;
        if (checkpoint->at_exit || map_get(&unfreed, first->origin.stack))
            add_loss(explanation, study,
                     (struct symptom){SYMPTOM_CYCLE, cycle->amount.bytes + cycle->behind.bytes,
                                      cycle->count, first->origin.stack, .checkpoint = checkpoint,
                                      .type = first->own_type, .cycle = cycle});
    }
    CLEANUP(line_sums_free) struct line_sums sums = {0};
    AUTO_FREE uint64_t *own_bytes =
        allocate(leaks->own.routes.count, sizeof *own_bytes); /* by sum */
    ARRAY_EACH (route, &leaks->own.routes) {
        if (route->cycle || !(checkpoint->at_exit || map_get(&unfreed, route->head_stack)))
            continue;
        struct line_sum *sum =
            line_sums_add(&sums, &explanation->run, route->head_stack, route->amount);
        own_bytes[sum - sums.list.items] +=
            route->stack == route->head_stack ? route->amount.bytes : 0;
    }
    ARRAY_EACH (sum, &sums.list) {
        struct symptom symptom = {
            SYMPTOM_LEAK, sum->amount.bytes,        sum->amount.blocks,
            sum->stack,   .checkpoint = checkpoint, .whole = own_bytes[sum - sums.list.items]};
        if (!study->process->no_stacks) /* or else it is all leaks, which no one path leads to */
            describe_leak(&explanation->run, leaks, &symptom);
        add_loss(explanation, study, symptom);
    }
    map_free(&unfreed);
}
