#include "replay/image.h"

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

/* The module that mapped the memory comes before the program's name, since a runtime can be
 * embedded or renamed. */
static const char *runtime_advice(const struct run *run, const struct process *process,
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

/* GLib before 2.76 cuts small objects from slabs, which its own lists keep reachable. A slab is 16
 * bytes short of a power of two, and is the one thing that g_slice_alloc gets past g_malloc. */
static bool makes_glib_slabs(const struct stacks *stacks, const struct site *site)
{
    enum {
        SLAB_BYTES_MIN = 128,
        SLAB_SHORTFALL = 16
    };
    if ((site->tally.allocated.bytes + SLAB_SHORTFALL * site->tally.allocated.blocks) %
            SLAB_BYTES_MIN ||
        !pattern_matches("^libglib-2", stack_caller(stacks, site->stack)->name ?: ""))
        return false;
    struct stack_pattern slices = {stacks, "^g_slice_alloc", .fields = FIELD_FUNCTION};
    struct stack_pattern plain = {stacks, "^g_malloc", .fields = FIELD_FUNCTION};
    bool slabs = stack_matches(&slices, site->stack) && !stack_matches(&plain, site->stack);
    stack_pattern_free(&slices);
    stack_pattern_free(&plain);
    return slabs;
}

static const char *runtime_hiding_leaks(const struct run *run, const struct process *process)
{
    ARRAY_EACH (site, &process->sites)
        if (site->tally.live.bytes && makes_glib_slabs(&run->stacks, site))
            return "GLib keeps small objects in slabs, where a lost one looks held: run the "
                   "program with G_SLICE=always-malloc, as --scan does";
    return NULL;
}

void runtimes_advise(const struct run *run, struct process *process)
{
    ARRAY_EACH (checkpoint, &process->checkpoints)
        ARRAY_EACH (sentinel, &checkpoint->sentinels)
            sentinel->advice = runtime_advice(run, process, sentinel);
    process->hidden_leaks = process->scanning ? runtime_hiding_leaks(run, process) : NULL;
}
