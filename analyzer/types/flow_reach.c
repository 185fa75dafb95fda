/* The list of types that a followed pointer reaches. */
#include "types/flow_state.h"

void reach_add_entry(struct reach *reach, struct reached_type reached)
{
    if (!reached.type)
        return;
    unsigned i = 0;
    while (i < reach->count && (!type_same(reach->types[i].type, reached.type) ||
                                reach->types[i].is_out_of_scope != reached.is_out_of_scope))
        i++;
    if (i == REACHED_TYPES_MAX) {
        reach->overflows = true;
        return;
    }
    if (i == reach->count)
        reach->types[reach->count++] = reached;
    reach->types[i].rank = MIN(reach->types[i].rank, reached.rank);
    reach->facts |= 1U << i;
}

void reach_add(struct reach *reach, struct type *type, uint32_t rank)
{
    reach_add_entry(reach, (struct reached_type){type, .rank = rank});
}

void reach_remove(struct reach *reach, unsigned index)
{
    memmove(&reach->types[index], &reach->types[index + 1],
            (--reach->count - index) * sizeof *reach->types);
}

void reach_add_declared(struct reach *reach, struct type *type, bool is_doubtful)
{
    unsigned known = reach->count;
    reach->facts = 0;
    reach_add(reach, type, 0);
    for (unsigned i = 0; i < reach->count; i++)
        if (reach->facts >> i & 1)
            reach->types[i].is_doubtful =
                is_doubtful && (i == known || reach->types[i].is_doubtful);
}

/* gcc lets a variable's places reach past its scope, onto paths where the source has no such
 * variable. So those count only for a type that is reached in no other way. */
void reach_prefer_scopes(struct reach *reach)
{
    for (unsigned i = reach->count; i--;) {
        struct reached_type *outside = &reach->types[i];
        for (unsigned j = 0; j < reach->count && outside->is_out_of_scope; j++) {
            if (j != i && type_same(reach->types[j].type, outside->type)) {
                reach->types[j].rank = MIN(reach->types[j].rank, outside->rank);
                reach_remove(reach, i);
                break;
            }
        }
    }
    for (unsigned i = 0; i < reach->count; i++)
        reach->types[i].is_out_of_scope = false;
}
