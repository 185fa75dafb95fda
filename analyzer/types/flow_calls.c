/* What becomes of a followed pointer in the functions that it is passed to. */
#include "types/flow_search.h"

enum {
    CALLS_DEEP_MAX = 2
};

/* What an argument reaches in a function of this module. Null if that is not looked into. */
static const struct reach *reach_in_callee(struct search *search, struct callee *callee,
                                           unsigned argument)
{
    struct result_flow *flow = search->flow;
    if (callee->arguments[argument] || search->depth == CALLS_DEEP_MAX)
        return callee->arguments[argument];
    /* It stays empty meanwhile, for a function that calls itself. */
    struct reach *reach = callee->arguments[argument] = allocate(1, sizeof *reach);
    struct machine_state state;
    machine_start(&flow->machine, &state, callee->address);
    const struct calling_convention *convention = flow->machine.convention;
    state.cfa = value_plus(state.registers[convention->stack_pointer], convention->call_pushes);
    state.registers[convention->arguments[argument]] = FOLLOWED_VALUE;
    *reach = flow_search((struct moment){flow, flow_function(flow, callee->address), &state},
                         search->depth + 1);
    return reach;
}

/* `callee` may be null. */
static enum outcome pass_argument(struct search *search, struct callee *callee, unsigned argument)
{
    if (callee && callee->known) {
        bool comes_back = argument == 0 && has_effect(callee, EFFECT_RETURNS_FIRST);
        search->reach.is_used |= comes_back;
        return argument == 0 && has_effect(callee, EFFECT_FREES_FIRST) ? IS_RELEASED
               : comes_back                                            ? COMES_BACK
                                                                       : STAYS;
    }
    const struct reach *inner =
        callee && callee->address ? reach_in_callee(search, callee, argument) : NULL;
    /* A caller need not set an argument that is never read, so the pointer may be a leftover. */
    if (inner && !inner->is_used)
        return inner->is_released ? IS_RELEASED : inner->is_returned ? COMES_BACK : STAYS;
    share_pointer(search);
    if (!inner)
        return STAYS;
    search->reach.is_used = true;
    for (unsigned i = 0; i < inner->count && !search->depth; i++)
        reach_add(&search->reach, inner->types[i].type, LAST_RANK);
    return inner->is_released                                ? IS_RELEASED
           : inner->is_returned && !inner->is_returned_moved ? COMES_BACK
                                                             : STAYS;
}

enum outcome flow_make_call(struct search *search, struct path *path, struct callee *callee)
{
    struct machine *machine = &search->flow->machine;
    const struct calling_convention *convention = machine->convention;
    search->reach.may_be_cut_up |=
        path->is_watched && flow_callee_may_cut_up(moment_of(search, path), callee);
    enum outcome outcome = STAYS;
    for (unsigned i = 0; i < convention->argument_count; i++) {
        struct value argument = path->state.registers[convention->arguments[i]];
        enum outcome own = value_is_followed(argument) ? pass_argument(search, callee, i) : STAYS;
        outcome = MAX(outcome, own);
    }
    machine_call(machine, &path->state);
    if (outcome == COMES_BACK)
        path->state.registers[convention->result] = FOLLOWED_VALUE;
    return flow_never_returns(search->flow, callee) ? IS_RELEASED : outcome;
}
