#include "symbolizer/module_types.h"

#include "types/library.h"

void module_types_open(struct module_types *types, struct symbol_file *file)
{
    if (types->reader)
        return;
    types->file = file;
    types->reader = type_reader_new(symbol_file_debug_info(file));
    types->flow = result_flow_new(file, types->reader);
}

void module_types_close(struct module_types *types)
{
    if (types->flow)
        result_flow_free(types->flow);
    type_reader_free(types->reader);
}

struct call_evidence module_types_of_call(struct module_types *types, uint64_t address)
{
    const struct debug_frames *frames = symbol_file_frames(types->file, address);
    struct call_evidence evidence = {0};
    if (rust_call_evidence(types->reader, frames, &evidence) ||
        cxx_call_evidence(types->reader, frames, 0, &evidence))
        return evidence;
    size_t inlined = cxx_inlined_allocator(types->reader, frames);
    if (inlined && cxx_call_evidence(types->reader, frames, inlined, &evidence)) {
        bool must_fit_exactly = evidence.types[0] && evidence.types[0]->size;
        if (must_fit_exactly ||
            result_flow_is_handed_on(types->flow, address, frames->scopes.items[inlined - 1]))
            return evidence;
        /* The result would lead to the container's elements, of which an arena's chunk is no array.
         */
        if (evidence.flags & CALL_UNLESS_CUT_UP)
            return (struct call_evidence){.flags = CALL_OF_LIBRARY};
    }
    return result_flow_follow(types->flow, address);
}
