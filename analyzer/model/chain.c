#include "model/chain.h"

void chains_free(struct chains *chains)
{
    ARRAY_EACH (chain, &chains->list) {
        array_free(&chain->other_roots);
        array_free(&chain->steps);
    }
    array_free(&chains->list);
    array_free(&chains->tree);
}

void cycle_list_free(cycle_list *cycles)
{
    ARRAY_EACH (cycle, cycles) {
        array_free(&cycle->types);
        array_free(&cycle->steps);
    }
    array_free(cycles);
}
