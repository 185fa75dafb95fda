#include "model/runtimes.h"

#include "model/stack_filter.h"

#define UNKNOWN "whether the hits in mappings are live is unknown: "

static const struct runtime {
    const char *programs[2]; /* patterns for the file name of its program or its library */
    const char *advice;
} runtimes[] = {
    {{"^python", "^libpython"},
     UNKNOWN
     "Python keeps small objects in arenas of its own; with PYTHONMALLOC=malloc each is a block"},
    {{"^beam"},
     UNKNOWN
     "Erlang keeps binaries and terms in carriers of its own; with `erl +Mea min` each is a block"},
    {{"^node$", "^libnode"},
     UNKNOWN
     "V8 keeps strings and objects in a collected heap of its own, and no setting changes that; "
     "the bytes of a Buffer are a block"},
    {{"^php", "^libphp"},
     UNKNOWN "PHP keeps values in chunks of its own; with USE_ZEND_ALLOC=0 each is a block"},
};

static const struct runtime *runtime_named(const char *name)
{
    for (const struct runtime *row = runtimes; row < runtimes + COUNT_OF(runtimes); row++)
        for (size_t i = 0; i < COUNT_OF(row->programs) && row->programs[i]; i++)
            if (pattern_matches(row->programs[i], name))
                return row;
    return NULL;
}

/* The code that mapped the memory tells best, since a runtime can be embedded or renamed. */
const char *runtime_advice(const struct run *run, const struct process *process,
                           const struct sentinel *sentinel)
{
    if (!sentinel->hits[PLACE_MAPPING])
        return NULL;
    const struct runtime *runtime = NULL;
    ARRAY_EACH (group, &sentinel->groups)
        if (group->place == PLACE_MAPPING && !runtime)
            runtime = runtime_named(stack_caller(&run->stacks, group->holder.stack)->name);
    runtime = runtime ?: runtime_named(process_name(process));
    return runtime ? runtime->advice
                   : UNKNOWN "the program manages that memory itself; heapsake_pool_alloc makes "
                             "its pieces blocks";
}
