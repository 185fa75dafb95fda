#include "output/chain_words.h"

#include <inttypes.h>

static char *describe_thread_part(const char *part, const struct holder *holder)
{
    if (!holder->tid)
        return format_string("%s of a thread that is not running", part);
    return holder->name ? format_string("%s of thread \"%s\" (%u)", part, holder->name, holder->tid)
                        : format_string("%s of thread %u", part, holder->tid);
}

char *describe_holder(const struct run *run, const struct holder *holder)
{
    AUTO_FREE char *site = holder->stack ? describe_site(run, holder->stack) : NULL;
    switch (holder->kind) {
    case HOLDER_NAMED:
        return format_string("root \"%s\"", holder->name);
    case HOLDER_GLOBAL:
        return holder->name ? format_string("global %s in %s", holder->name, holder->module ?: "?")
                            : format_string("static data of %s", holder->module ?: "?");
    case HOLDER_THREAD_LOCAL:
        return describe_thread_part("thread-local data", holder);
    case HOLDER_MAPPING:
        return site ? format_string("memory mapped by %s", site)
                    : format_string("mapped memory of unknown origin");
    case HOLDER_STACK:
        return describe_thread_part("stack", holder);
    case HOLDER_REGISTERS:
        return describe_thread_part("registers", holder);
    case HOLDER_KERNEL:
        return format_string("%s data in the kernel", holder->name ?: "event");
    case HOLDER_LOADER:
        return format_string("the dynamic loader");
    case HOLDER_PIECES:
        return format_string("the live pieces that are cut from it");
    default:
        return format_string("nothing (lost)");
    }
}

char *describe_chain(const struct chain *chain)
{
    bool varies = chain->longest > chain->shortest;
    return format_string("%s%s to %s%s%s", human_many(chain->ends.blocks, "chain").text,
                         chain->ends.blocks > 1 ? " of this shape" : "",
                         human_bytes(chain->ends.bytes).text, varies ? "; the longest passes " : "",
                         varies ? human_many(chain->longest, "block").text : "");
}

char *describe_chains_left_out(const struct chains *chains)
{
    if (chains->shapes <= chains->list.count)
        return NULL;
    struct amount rest = chains->ends;
    ARRAY_EACH (chain, &chains->list)
        rest = amount_less(rest, chain->ends);
    return format_string("Not shown: %s, to %s",
                         human_many(chains->shapes - chains->list.count, "more shape").text,
                         describe_amount(rest).text);
}

char *describe_step(const struct step *step)
{
    AUTO_FREE char *inside = format_string(" (at +%" PRIu64 ")", step->interior);
    AUTO_FREE char *repeats = format_string(" × %s", human_count(step->repeats).text);
    return format_string("%s B%s%s", human_count(step->size).text, step->interior ? inside : "",
                         step->repeats > 1 ? repeats : "");
}

bool step_shows_offset(const struct chain *chain, const struct step *step)
{
    enum holder_kind root = chain->root.kind;
    return step > chain->steps.items ||
           (step->offset && (root == HOLDER_GLOBAL || root == HOLDER_MAPPING));
}
