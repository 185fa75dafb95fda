/* Follows a call's result through the machine code after it, to the typed places that it reaches.
 */
#pragma once

#include "symbols/symbol_file.h"
#include "types/call.h"
#include "types/type_reader.h"

struct result_flow;

/* One for each module. */
struct result_flow *result_flow_new(struct symbol_file *file, struct type_reader *reader);
void result_flow_free(struct result_flow *flow);

/* `address` is a frame's: the return address less 1. */
struct call_evidence result_flow_follow(struct result_flow *flow, uint64_t address);

/* Whether an inlined function that the call is in does nothing with the result but hand it on. */
bool result_flow_is_handed_on(struct result_flow *flow, uint64_t address, Dwarf_Die inlined);
