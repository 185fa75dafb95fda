#include "types/result_flow.h"

struct result_flow *result_flow_new(struct symbol_file *file, struct type_reader *reader)
{
    (void)file, (void)reader;
    return NULL;
}

void result_flow_free(struct result_flow *flow)
{
    (void)flow;
}

struct call_evidence result_flow_follow(struct result_flow *flow, uint64_t address)
{
    (void)flow, (void)address;
    return (struct call_evidence){0};
}
