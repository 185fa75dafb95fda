#include "output/chain_words.h"

#include <inttypes.h>

#include "base/short_name.h"

enum {
    LOOP_BLOCKS_MAX = 6
};

static char *describe_thread_part(const char *part, const struct holder *holder)
{
    if (!holder->tid)
        return format_string("%s of a thread that is not running", part);
    return holder->name ? format_string("%s of thread \"%s\" (%u)", part, holder->name, holder->tid)
                        : format_string("%s of thread %u", part, holder->tid);
}

static char *describe_place(const struct run *run, const struct holder *holder)
{
    AUTO_FREE char *site = holder->stack ? describe_site(run, holder->stack) : NULL;
    switch (holder->kind) {
    case HOLDER_NAMED:
        return format_string("root \"%s\"", holder->name);
    case HOLDER_GLOBAL:
        return holder->name ? format_string("global %s in %s", holder->name, holder->module ?: "?")
                            : format_string("static data of %s", holder->module ?: "?");
    case HOLDER_THREAD_LOCAL: {
        AUTO_FREE char *part = format_string("thread-local %s", holder->variable ?: "data");
        return describe_thread_part(part, holder);
    }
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

static const char *article_of(const char *name)
{
    return *name && strchr("AEIOaeio", *name) ? "an" : "a";
}

char *describe_holder(const struct run *run, const struct holder *holder)
{
    AUTO_FREE char *place = describe_place(run, holder);
    AUTO_FREE char *function = holder->function ? bare_function_name(holder->function) : NULL;
    AUTO_FREE char *name =
        holder->type && holder->type->name ? short_type_name(holder->type->name) : NULL;
    AUTO_FREE char *type = name ? format_string("%s %s", article_of(name), name) : NULL;
    if (function && (holder->variable || type))
        return format_string("%s: %s%s%s", function, holder->variable ?: "",
                             holder->variable && type ? ", " : "", type ?: "");
    if (function)
        return format_string("%s: unnamed, in the %s", function, place);
    return format_string("%s%s%s", place, type ? ", " : "", type ?: "");
}

char *describe_member_path(const char *path, bool in_container)
{
    bool is_indexed = *path == '[';
    return format_string("%s%s%s", in_container && !is_indexed ? "[·]" : "",
                         *path && !is_indexed ? "." : "", path);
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

char *describe_cycle_loss(const struct cycle *cycle)
{
    AUTO_FREE char *behind =
        format_string(" and %s behind %s", human_bytes(cycle->behind.bytes).text,
                      cycle->count > 1 ? "them" : "it");
    return format_string("%s lost in %s%s%s", human_bytes(cycle->amount.bytes).text,
                         human_many(cycle->count, "cycle").text, cycle->behind.blocks ? "," : "",
                         cycle->behind.blocks ? behind : "");
}

static void append(char **text, char *more)
{
    AUTO_FREE char *before = *text, *after = more;
    *text = format_string("%s%s", before ?: "", after);
}

static char *describe_block(const struct step *step)
{
    return step->own_type ? short_type_name(step->own_type)
                          : format_string("%s B", human_count(step->size).text);
}

/* Adds a pointer to the path that leads from one of the program's own blocks to the next. */
static void append_pointer(char **path, const struct pointer_facts *pointer, bool in_container)
{
    if (!pointer->pattern)
        append(path, format_string("+%" PRIu64, pointer->offset));
    else if (!pointer->is_link)
        append(path, describe_member_path(pointer->pattern, in_container));
}

char *describe_cycle_loop(const struct cycle *cycle)
{
    const struct step *first = cycle->steps.items, *last = array_last(&cycle->steps);
    char *text = describe_block(first);
    AUTO_FREE char *path = NULL;
    uint64_t left_out = 0;
    size_t shown = 1;
    for (const struct step *step = first + 1; step <= last; step++) {
        append_pointer(&path, &step->pointer, step[-1].is_inside);
        /* A smart pointer's control block may come between it and its object. */
        if (step->is_inside || (step < last && step[1].pointer.is_link))
            continue;
        AUTO_FREE char *block = describe_block(step);
        AUTO_FREE char *times = format_string("%s × ", human_count(step->repeats).text);
        if (shown++ < LOOP_BLOCKS_MAX)
            append(&text,
                   format_string(" ─%s→ %s%s", path ?: "", step->repeats > 1 ? times : "", block));
        else
            left_out += step->skipped + step->repeats;
        free(path);
        path = NULL;
    }
    if (left_out)
        append(&text, format_string(" → %s", human_many(left_out, "more block").text));
    append_pointer(&path, &cycle->closing.pointer, last->is_inside);
    append(&text, format_string(" ─%s→ ", path ?: ""));
    append(&text, describe_block(first));
    return text;
}
