#include "model/python_arenas.h"

#include "model/user_frame.h"

enum {
    ARENA_BYTES_MIN = 1 << 20
};

/* The interpreter maps its first arena before it runs any Python, and nothing else so large. */
const char *describe_python_arenas(const struct run *run, const struct process *process)
{
    const struct stacks *stacks = &run->stacks;
    ARRAY_EACH (site, &process->mapping_sites)
        if (site->peak_bytes >= ARENA_BYTES_MIN && is_interpreters_call(stacks, site->stack) &&
            !stacks->nodes.items[site->stack].has_python)
            return "the heap's figures leave out the objects in Python's own arenas; "
                   "PYTHONMALLOC=malloc makes them blocks, except with -E, -I or a free-threaded "
                   "build";
    return NULL;
}
